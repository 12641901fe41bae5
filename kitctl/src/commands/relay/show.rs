use kit_protocol::{Result, relay::RelayShow};

use crate::{
    app::{App, Exit},
    text,
};

/// Print this branch's relay, after catching up on any turn that was cut off
#[derive(clap::Args)]
pub struct Show {}

impl Show {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let view = app.call_slow("catching up", &RelayShow {})?;
        app.done(&view, |view| match view.text.is_empty() {
            true => "There is no relay here yet.".into(),
            false => text::lines(&view.text),
        })
    }
}
