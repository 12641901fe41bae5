//! One caller at work in one project.

use std::{
    path::Path,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use kit_protocol::{Context, Error, ErrorCode, Result, relay::NO_PROJECT};

use super::{
    Relay,
    config::Config,
    git::Git,
    project::Project,
    store::{Held, Key, Place, Tambo},
};

/// How long a command waits for a capture, and a capture for git.
const PATIENCE: Duration = Duration::from_secs(20);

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
    pub(super) fn site_at(self: &Arc<Self>, cwd: &Path, ctx: &Context) -> Result<Option<Site>> {
        let project = Project::find(cwd, ctx, |root| self.setup_file(root).is_file())?;
        project.map(|project| self.site_in(project, ctx)).transpose()
    }

    pub(super) fn site_in(self: &Arc<Self>, project: Project, ctx: &Context) -> Result<Site> {
        let mut site = Site {
            relay: self.clone(),
            ctx: ctx.clone(),
            tambo: Tambo::under(&project.root),
            key: Key::new(self.own_file("key"), &project.root),
            project,
            branch: None,
            config: OnceLock::new(),
        };
        site.branch = site.current_branch()?;
        Ok(site)
    }

    pub(super) fn site(self: &Arc<Self>, ctx: &Context) -> Result<Site> {
        self.site_at(ctx.cwd(), ctx)?.ok_or_else(|| {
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

    pub fn current_branch(&self) -> Result<Option<String>> {
        let mut branch = self.project.branch_in_files()?;
        // A repository that keeps its refs in a reftable has this in every HEAD file.
        if branch.as_deref() == Some(".invalid") {
            let named = self.git(patiently()).text(&["branch", "--show-current"]);
            let unknown =
                |cause| Error::new(ErrorCode::IO, format!("the branch is unknown: {cause}"));
            branch = Some(named.map_err(unknown)?).filter(|name| !name.is_empty());
        }
        Ok(branch.or_else(|| self.project.git_dir.as_ref().map(|_| self.project.detached_name())))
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
