use kit_protocol::{PROTOCOL_VERSION, Result, VERSION};
use serde_json::json;

use crate::app::{App, Exit};

/// Print the version
#[derive(clap::Args)]
pub struct Version {}

impl Version {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let data = json!({ "version": VERSION, "protocol": PROTOCOL_VERSION });
        app.done(&data, |_| format!("kitctl {VERSION}"))
    }
}
