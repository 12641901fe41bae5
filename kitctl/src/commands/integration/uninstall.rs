use std::path::PathBuf;

use kit_protocol::{Result, install::UninstallIntegration};

use super::{
    install::{Scope, read_integration},
    report,
};
use crate::app::{App, Exit};

/// Take out what kit installed for a tool, and put back what that displaced
#[derive(clap::Args)]
pub struct Uninstall {
    /// The tool's name, or its integration as a .json file
    #[arg(required_unless_present = "file", conflicts_with = "file")]
    tool: Option<String>,
    /// The tool's integration, to remove what the Node library installed as well
    #[arg(long)]
    file: Option<PathBuf>,
    #[command(flatten)]
    scope: Scope,
}

impl Uninstall {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let tool = self.tool.unwrap_or_default();
        let file = self.file.or_else(|| tool.ends_with(".json").then(|| tool.clone().into()));
        let mut request =
            UninstallIntegration { tool, options: self.scope.options(), ..Default::default() };
        if let Some(file) = file {
            let (integration, base_dir) = read_integration(&file)?;
            (request.tool, request.base_dir) = (integration.tool.clone(), base_dir);
            request.integration = Some(integration);
        }
        let report = app.call_slow("uninstalling", &request)?;
        report::print(
            app,
            &report,
            &request.options,
            &format!("kit has installed nothing for {}.", request.tool),
        )
    }
}
