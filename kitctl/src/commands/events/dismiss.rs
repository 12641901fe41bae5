use kit_protocol::{Result, events};

use crate::app::{App, Exit};

/// Give up on undelivered events, so that history and doctor stop pointing them out
#[derive(clap::Args)]
pub struct Dismiss {
    /// An event such as 12, one delivery such as 12.1, or all
    id: String,
}

impl Dismiss {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let result = app.call_slow("dismissing", &events::Dismiss { id: self.id })?;
        app.done(&result, |result| match &result.dismissed[..] {
            [] => "nothing there is undelivered".into(),
            [id] => format!("dismissed {id}"),
            ids => format!("dismissed {} deliveries", ids.len()),
        })
    }
}
