//! One caller at work in one project.

use std::{
    path::Path,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use kit_protocol::{
    Context, Error, Result,
    relay::{NO_PROJECT, RELAY_TRACKED},
};

use super::{
    Relay,
    config::Config,
    git::Git,
    project::Project,
    store::{Held, Key, Place, Tambo},
};

/// How long a command waits for a capture, and a capture for git.
pub const PATIENCE: Duration = Duration::from_secs(20);

pub struct Site {
    pub relay: Arc<Relay>,
    pub ctx: Context,
    pub project: Project,
    pub tambo: Tambo,
    /// Nothing without git.
    pub branch: Option<String>,
    pub key: Key,
    config: OnceLock<Config>,
}

impl Relay {
    pub(super) fn site_at(self: &Arc<Self>, cwd: &Path, ctx: &Context) -> Option<Site> {
        let project = Project::find(cwd, ctx, |root| self.setup_file(root).is_file())?;
        Some(self.site_in(project, ctx))
    }

    pub(super) fn site_in(self: &Arc<Self>, project: Project, ctx: &Context) -> Site {
        let mut site = Site {
            relay: self.clone(),
            ctx: ctx.clone(),
            tambo: Tambo::under(&project.root),
            key: Key::new(self.own_file("key"), &project.root),
            project,
            branch: None,
            config: OnceLock::new(),
        };
        site.branch = site.current_branch();
        site
    }

    pub(super) fn site(self: &Arc<Self>, ctx: &Context) -> Result<Site> {
        self.site_at(ctx.cwd(), ctx).ok_or_else(|| {
            Error::new(NO_PROJECT, format!("{} is not in a git repository", ctx.cwd().display()))
                .with_hint(match Project::here(ctx) {
                    Some(_) => {
                        "go to one, or run `kitctl relay init` to keep a relay in this folder"
                    }
                    None => "go to a project's folder",
                })
        })
    }
}

impl Site {
    pub fn config(&self) -> &Config {
        self.config.get_or_init(|| Config::load(Some(&self.project), &self.ctx))
    }

    pub fn redact(&self, text: &str) -> String {
        self.config().redactor.redact(text).text
    }

    pub fn git(&self, deadline: Instant) -> Git<'_> {
        Git::new(&self.project.worktree, &self.ctx, deadline)
    }

    pub fn current_branch(&self) -> Option<String> {
        self.project.git_dir.as_ref()?;
        let branch = match self.project.branch_in_files() {
            // A repository that keeps its refs in a reftable has this in every HEAD file.
            Some(name) if name == ".invalid" => {
                let named = self.git(patiently()).text(&["branch", "--show-current"]).ok();
                named.filter(|name| !name.is_empty())
            }
            named => named,
        };
        Some(branch.unwrap_or_else(|| self.project.detached_name()))
    }

    /// A `.tambo/` that came with the repository is someone else's text.
    pub fn refuse_if_tracked(&self, deadline: Instant) -> Result<()> {
        if !self.is_tracked(&self.project.root, deadline) {
            return Ok(());
        }
        let message = "git tracks files under .tambo/, so kit neither reads nor writes the relay";
        Err(Error::new(RELAY_TRACKED, message).with_hint(
            "run `git rm -r --cached .tambo`, and delete the folder if it is not your own",
        ))
    }

    pub fn is_tracked(&self, folder: &Path, deadline: Instant) -> bool {
        self.project.git_dir.is_some()
            && Tambo::under(folder).exists()
            && self.relay.tracked.check(folder, &Git::new(folder, &self.ctx, deadline))
    }

    /// A place in the line for this project's files, behind every capture accepted so far.
    pub fn join_queue(&self) -> Result<Place> {
        self.relay.queues.join(&self.tambo)
    }

    /// The right to write, making `.tambo/` if need be.
    pub fn hold(&self, place: Place, deadline: Instant) -> Result<Held> {
        self.refuse_if_tracked(deadline)?;
        place.wait(&self.tambo, deadline)
    }
}

pub fn patiently() -> Instant {
    Instant::now() + PATIENCE
}
