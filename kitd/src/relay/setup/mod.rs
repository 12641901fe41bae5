//! `init` and `uninstall`.

mod hooks;
mod project;

use std::sync::Arc;

use kit_protocol::{
    Context, Result,
    relay::{RelayInit, RelayOutcome, RelayScope, RelaySetup, RelayStep},
};

use super::{Relay, project::Project};

impl Relay {
    pub fn init(self: &Arc<Self>, request: &RelayInit, ctx: &Context) -> Result<RelaySetup> {
        let mut setup = RelaySetup::default();
        self.add_hooks(request, ctx, &mut setup)?;
        let here = || Some(self.site_in(Project::here(ctx)?, ctx));
        match self.site_at(ctx.cwd(), ctx).transpose().or_else(here) {
            Some(site) => site?.add_project_files(&mut setup),
            None => setup
                .todo
                .push("Run `kitctl relay init` in a project to add the skill there.".into()),
        }
        Ok(setup)
    }

    pub fn uninstall(self: &Arc<Self>, scope: RelayScope, ctx: &Context) -> Result<RelaySetup> {
        let mut setup = RelaySetup::default();
        match scope {
            RelayScope::User => self.remove_hooks(ctx, &mut setup)?,
            RelayScope::Project => {
                self.site(ctx)?.remove_project_files(&mut setup);
                let hooks_stay = "The hooks still capture in every git repository. \
                    `kitctl relay uninstall --user` removes them.";
                setup.todo.extend(self.registered_kitctl().map(|_| hooks_stay.into()));
            }
        }
        Ok(setup)
    }
}

fn step(subject: impl ToString, outcome: RelayOutcome, detail: impl Into<String>) -> RelayStep {
    RelayStep { subject: subject.to_string(), outcome, detail: detail.into() }
}
