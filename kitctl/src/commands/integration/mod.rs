//! Commands that put tools into the coding agents.

mod install;
mod plugin;
mod report;
mod status;
mod uninstall;

use kit_protocol::Result;

use crate::app::{App, Exit};

commands! {
    /// Install a tool into the coding agents, take it out, or check on it
    #[command(subcommand)]
    Integration(Integration),
    /// Install or uninstall a Claude Code plugin
    #[command(subcommand)]
    Plugin(plugin::Command),
}

#[derive(clap::Subcommand)]
pub enum Integration {
    Install(install::Install),
    Uninstall(uninstall::Uninstall),
    Status(status::Status),
}

impl Integration {
    fn run(self, app: &mut App) -> Result<Exit> {
        match self {
            Self::Install(command) => command.run(app),
            Self::Uninstall(command) => command.run(app),
            Self::Status(command) => command.run(app),
        }
    }
}
