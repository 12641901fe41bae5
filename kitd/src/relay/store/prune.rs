//! Branches that are gone, and removing their relays in time.

use std::collections::HashSet;

use kit_protocol::{IoContext, Result};

use super::{Held, Narrative, State, slug};
use crate::{
    os::files,
    relay::{
        git::Git,
        project::DETACHED,
        site::{Site, patiently},
        time::Time,
    },
};

impl Site {
    /// The relays whose branch is gone, or nothing if git cannot say.
    pub fn orphans(&self) -> Option<Vec<State>> {
        self.project.git_dir.as_ref()?;
        let live = self.live_branches(&self.git(patiently()))?;
        let names = live.iter().flat_map(|branch| [slug::slug(Some(branch)), slug::hashed(branch)]);
        let kept: HashSet<_> =
            names.chain([slug::NO_BRANCH.into()]).map(|name| name.to_lowercase()).collect();
        let is_kept = |state: &State| {
            state.folder.rsplit('/').next().is_some_and(|name| kept.contains(&name.to_lowercase()))
                || state.branch.as_ref().is_some_and(|branch| live.contains(branch))
        };
        Some(self.all_states().filter(|state| !is_kept(state)).collect())
    }

    /// With the branches that have no commit yet, and what stands for each worktree's `HEAD`.
    fn live_branches(&self, git: &Git<'_>) -> Option<HashSet<String>> {
        let refs = git.text(&["for-each-ref", "--format=branch %(refname)", "refs/heads"]).ok()?;
        let worktrees = git.text(&["worktree", "list", "--porcelain"]).ok()?;
        let lines = refs.lines().chain(worktrees.lines());
        let mut live: HashSet<_> = lines
            .filter_map(|line| Some(line.strip_prefix("branch refs/heads/")?.into()))
            .collect();
        let linked = self.project.root.join(".git").join("worktrees").read_dir();
        if linked.as_ref().is_err_and(|error| !files::is_absent(error)) {
            return None;
        }
        let linked = linked.into_iter().flatten().flatten();
        live.extend(linked.map(|entry| format!("{DETACHED}-{}", entry.file_name().display())));
        live.extend(self.branch.clone().into_iter().chain([DETACHED.into()]));
        Some(live)
    }

    pub fn prune(&self, held: &Held) -> Result<()> {
        let config = self.config();
        if config.prune_after_days == 0.0 || self.all_states().nth(1).is_none() {
            return Ok(());
        }
        for state in self.orphans().unwrap_or_default() {
            let days = match state.narrative {
                Some(_) => config.prune_narrative_after_days,
                None => config.prune_after_days,
            };
            let folder = self.tambo.path(&state.folder)?;
            let changed = folder.metadata().and_then(|it| it.modified()).at("read", &folder)?;
            if days > 0.0 && Time::from(changed).age().as_secs_f64() > days * 86_400.0 {
                self.keep_unsigned(held, &state)?;
                std::fs::remove_dir_all(&folder).at("remove", &folder)?;
            }
        }
        Ok(())
    }

    /// The history's last entry, if it is recent, newer than `state`'s, and its branch is gone.
    pub fn narrative_of_gone_branch(&self, state: &State, git: &Git<'_>) -> Option<Narrative> {
        let last = self.latest_narrative().filter(|last| {
            last.branch != self.branch
                && last.at.is_within(jiff::SignedDuration::from_hours(14 * 24))
                && state.narrative.as_ref().is_none_or(|own| own.at < last.at)
        })?;
        let (branch, git_dir) = (last.branch.as_ref()?, self.project.git_dir.as_ref()?);
        // A loose ref answers for most branches without running git.
        let is_gone = !git_dir.join("refs/heads").join(branch).is_file()
            && !self.live_branches(git)?.contains(branch);
        is_gone.then_some(last)
    }
}
