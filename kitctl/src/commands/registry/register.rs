use std::path::PathBuf;

use kit_protocol::{Result, registry};

use crate::{
    app::{App, Exit},
    input, text,
};

/// Add a tool to the registry, or update it
#[derive(clap::Args)]
pub struct Register {
    /// The tool's manifest, or - for stdin
    file: PathBuf,
}

impl Register {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let registered =
            app.call(&registry::Register { manifest: input::read_json(&self.file)? })?;
        app.done(&registered, |tool| {
            text::line(&format!("registered {} in {}", tool.name, tool.path.display()))
        })
    }
}
