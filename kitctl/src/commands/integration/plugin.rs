//! `kitctl plugin`.

use kit_protocol::{
    Result,
    install::{
        ClaudePluginScope, ClaudePluginSpec, InstallClaudePlugin, InstallOptions,
        UninstallClaudePlugin,
    },
};

use super::report;
use crate::app::{App, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Install or update a plugin, adding its marketplace if need be
    Install {
        #[command(flatten)]
        plugin: Plugin,
        /// Where the marketplace is: OWNER/REPOSITORY, a URL or a folder
        #[arg(long, value_name = "SOURCE")]
        marketplace: String,
    },
    /// Uninstall a plugin, and leave its marketplace
    Uninstall(Plugin),
}

#[derive(clap::Args)]
pub struct Plugin {
    /// The plugin and its marketplace's name
    #[arg(value_name = "PLUGIN@MARKETPLACE", value_parser = id)]
    id: (String, String),
    /// user, project or local [default: user]
    #[arg(long, value_parser = scope)]
    scope: Option<ClaudePluginScope>,
    /// Print the commands, and run none
    #[arg(long)]
    dry_run: bool,
}

impl Command {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let (Self::Install { plugin, .. } | Self::Uninstall(plugin)) = &self;
        let (name, market) = &plugin.id;
        let options = InstallOptions { dry_run: plugin.dry_run, ..InstallOptions::default() };
        let spec = |marketplace: &str| ClaudePluginSpec {
            marketplace: marketplace.into(),
            marketplace_name: market.into(),
            plugin: name.into(),
            scope: plugin.scope,
        };
        let report = match &self {
            Self::Install { marketplace, .. } => {
                let request =
                    InstallClaudePlugin { spec: spec(marketplace), options: options.clone() };
                app.call_slow("waiting for claude", &request)?
            }
            Self::Uninstall(_) => {
                let request = UninstallClaudePlugin { spec: spec(""), options: options.clone() };
                app.call_slow("waiting for claude", &request)?
            }
        };
        report::print(app, &report, &options, "Nothing to do.")
    }
}

fn id(id: &str) -> Result<(String, String), &'static str> {
    let parts = id.split_once('@').ok_or("add @ and the name of the plugin's marketplace")?;
    Ok((parts.0.into(), parts.1.into()))
}

fn scope(name: &str) -> serde_json::Result<ClaudePluginScope> {
    serde_json::from_value(name.into())
}
