use kit_protocol::{Result, events};

use crate::app::{App, Exit};

/// Send an event again, to handlers that run in this shell's environment
#[derive(clap::Args)]
pub struct Redeliver {
    /// An event such as 12, for its undelivered handlers, or one delivery such as 12.1
    id: String,
}

impl Redeliver {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let emitted = app.call(&events::Redeliver { id: self.id })?;
        Ok(super::emit::print(app, &emitted))
    }
}
