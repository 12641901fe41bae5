//! How far a relay can be relied on, and what else is going on in the project.

use jiff::SignedDuration;

use super::fit::{Section, code, quote};
use crate::{
    agents,
    relay::{
        capture::{View, summary::shorten},
        git::Git,
        site::Site,
        store::{Session, State, Trust},
        time::RECENT,
    },
};

const LISTED: usize = 3;

pub fn trust(state: &State) -> Option<String> {
    (state.trust == Trust::Unverified).then(|| {
        "UNVERIFIED: these facts lack a valid signature. They were edited, or come from chaski, \
         another folder or another machine. Check them before relying on them."
            .into()
    })
}

pub fn standing(site: &Site, view: &View) -> Section {
    let (state, captured) = (&view.state, &view.state.captured);
    let mut lines = Vec::from_iter(trust(state));
    if state.trust != Trust::Absent {
        let is_old = !captured.written_at.is_within(SignedDuration::from_hours(24));
        let warning = if is_old { " It is old: check that it still applies." } else { "" };
        lines.push(format!("Captured {}.{warning}", captured.written_at.ago()));
    }
    if let Some(narrative) = &state.narrative
        && captured.written_at.0.duration_since(narrative.at.0) >= SignedDuration::from_hours(1)
    {
        lines.push(format!(
            "The narrative is older than the facts: written {}.",
            narrative.at.ago()
        ));
    }
    lines.extend(staleness(site, view));
    Section::facts("", 600, lines)
}

pub fn staleness(site: &Site, view: &View) -> Option<String> {
    let cause = site.redact(view.staleness.as_ref()?);
    Some(format!("The latest turn may be missing: {}", shorten(&cause, 160)))
}

pub fn open_turns(site: &Site, view: &View, own: Option<&Session>) -> Vec<String> {
    let others = view.sessions.list.iter().rev().filter(|session| Some(*session) != own);
    let open =
        others.filter(|session| session.is_open && session.worktree == site.project.worktree);
    let describe = |session: &Session| {
        let agent = agents::agent(session.agent).title;
        let when = session.prompted_at.unwrap_or(session.seen_at).ago();
        format!(
            "{agent} began a turn {when} that has not ended: it was cut off, or is still running."
        )
    };
    open.take(LISTED).map(describe).collect()
}

pub fn other_worktrees(site: &Site, view: &View) -> Section {
    let sessions = view.sessions.list.iter().rev().filter(|session| {
        session.worktree != site.project.worktree && session.seen_at.is_within(RECENT)
    });
    let lines: indexmap::IndexSet<_> = sessions
        .filter(|session| session.worktree.is_dir())
        .map(|session| {
            let branch = code(session.branch.as_deref().unwrap_or_default());
            format!("- {branch} in {}", code(&session.worktree.to_string_lossy()))
        })
        .collect();
    Section::facts(
        "Other worktrees with a relay (`kitctl relay show` there)",
        250,
        lines.into_iter().take(LISTED),
    )
}

/// Work often goes on from where a branch was merged and deleted.
pub fn gone_branch(site: &Site, state: &State, git: &Git<'_>) -> Section {
    let lines = site.narrative_of_gone_branch(state, git).map(|narrative| {
        let trust = if narrative.is_signed(&site.key) { "" } else { " UNVERIFIED." };
        let branch = code(&shorten(narrative.branch.as_deref().unwrap_or_default(), 120));
        let label = format!("Written on {branch}, {}.{trust}", narrative.at.ago());
        let text = shorten(&narrative.shown(site).text, 900);
        [label].into_iter().chain(quote(&text)).collect::<Vec<_>>()
    });
    Section::prose("The last narrative of a branch that is gone", 400, lines.unwrap_or_default())
}

/// For a branch that was made in the middle of a task.
pub fn newest_elsewhere(site: &Site) -> Section {
    let time = |state: &State| {
        state.narrative.as_ref().map(|it| it.at).max(Some(state.captured.written_at))
    };
    let newest = site.all_states().max_by_key(time).and_then(|state| state.branch);
    let line = newest
        .map(|branch| format!("This branch has no relay yet. The newest is on {}.", code(&branch)));
    Section::facts("", 300, line)
}
