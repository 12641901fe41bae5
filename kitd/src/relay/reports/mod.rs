//! What the relay tells a person.

mod decisions;
mod doctor;
mod next;

use std::sync::Arc;

use kit_protocol::{
    Context, Result,
    relay::{RelayCommand, RelayView},
};

use super::{
    Relay, render,
    site::patiently,
    store::{Command, STATE_FILE, Trust},
};

impl Relay {
    pub fn show(self: &Arc<Self>, ctx: &Context) -> Result<RelayView> {
        let site = self.site(ctx)?;
        let view = site.view(patiently())?;
        let state = &view.state;
        let command = |it: &Command| RelayCommand { cmd: it.cmd.clone(), exit: it.exit };
        let file = site.tambo.path(&format!("{}/{STATE_FILE}", state.folder))?;
        Ok(RelayView {
            project: site.project.root.clone(),
            branch: site.branch.clone(),
            file: file.is_file().then_some(file),
            verified: state.trust == Trust::Verified,
            narrative: state.narrative.as_ref().map(|narrative| narrative.shown(&site)),
            commands: state.captured.commands.iter().map(command).collect(),
            text: render::unabridged(&site, &view, patiently()).unwrap_or_default(),
        })
    }
}
