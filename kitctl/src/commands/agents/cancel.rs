use kit_protocol::{Result, headless::CancelRun};

use crate::app::{App, Exit};

/// End a run, with everything that it started
#[derive(clap::Args)]
pub struct Cancel {
    /// As `kitctl runs` shows it
    id: String,
}

impl Cancel {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let run = app.call_slow("waiting for the run to end", &CancelRun { id: self.id })?;
        app.done(&run, |run| format!("Cancelled {} ({})", run.id, run.agent))
    }
}
