//! The sections that come from a branch's state alone.

use super::{
    agent_title,
    fit::{Section, code, quote},
};
use crate::relay::{
    capture::summary::shorten,
    git::{Change, Facts},
    site::Site,
    store::{Captured, Command, Reply, State, Trust},
    time::RECENT,
};

pub fn title(state: &State) -> Section {
    let Captured { written_at, agent, .. } = &state.captured;
    let mut parts = vec!["# Relay".to_owned()];
    if !agent.is_empty() {
        parts.extend([written_at.clock(), shorten(agent_title(agent), 40)]);
    }
    parts.push(
        state.branch.as_ref().map_or("no git".into(), |it| format!("branch {}", shorten(it, 120))),
    );
    Section::facts("", 300, [parts.join(" · ")])
}

pub fn sections(site: &Site, state: &State) -> Vec<Section> {
    let captured = &state.captured;
    let bullet = |text: &String| format!("- {text}");
    let limit = captured.sealed_at_limit.iter().map(|limit| {
        let agent =
            agent_title(if limit.agent.is_empty() { &captured.agent } else { &limit.agent });
        let (at, message) = (limit.at.clock(), code(&limit.message));
        format!("{agent} hit its quota or rate limit at {at}, so work may be half done: {message}")
    });
    let gaps = captured.gaps.iter().map(|gap| &gap.text);
    let skipped = captured.trimmed.iter().chain(gaps).chain(&site.config().problems).map(bullet);
    let facts = captured.facts.as_ref();
    let files = facts.iter().flat_map(|facts| &facts.dirty).map(change);
    let commits = facts.iter().flat_map(|facts| &facts.commits);
    let tasks = captured.background_tasks.iter();
    let subagents =
        captured.subagents.iter().rev().filter(|it| it.at.is_within(RECENT)).flat_map(|it| {
            let reason = it.reason.as_ref().filter(|reason| *reason != "end_turn");
            let reason = reason.map(|reason| format!(", may not have finished ({reason})"));
            let label =
                format!("{}, {}{}:", code(&it.kind), it.at.ago(), reason.unwrap_or_default());
            [label].into_iter().chain(quote(&it.conclusion))
        });
    let others = captured.other_replies.iter().flat_map(|it| reply(it, 240));
    let redactions = (captured.redactions > 0).then(|| {
        format!("{} possible secret(s) were redacted from this relay.", captured.redactions)
    });
    vec![
        Section::facts("Cut off by quota", 400, limit),
        Section::facts("Not captured", 400, skipped),
        Section::prose("What is being done", 1500, narrative(site, state)),
        Section::facts("Commands, newest first", 1300, captured.commands.iter().rev().map(command)),
        Section::facts("State of the code", 900, [changed_files(state)].into_iter().chain(files)),
        Section::facts("Upstream", 300, facts.and_then(upstream)),
        Section::facts("Recent commits", 300, commits.map(|it| bullet(&code(&shorten(it, 100))))),
        Section::facts(
            "Left running in the background",
            200,
            tasks.map(|task| format!("- {} ({})", code(&task.description), task.kind)),
        ),
        Section::prose("Last reply", 400, captured.last_reply.iter().flat_map(|it| reply(it, 800))),
        Section::prose("Subagents' conclusions, unchecked", 300, subagents),
        Section::prose("Replies in other sessions on this branch", 150, others),
        Section::facts("Redactions", 100, redactions),
    ]
}

fn narrative(site: &Site, state: &State) -> Vec<String> {
    let Some(narrative) = &state.narrative else {
        return vec![
            "No narrative has been saved. The user can say \"handoff\" to have one.".into(),
        ];
    };
    let shown = narrative.shown(site);
    let trust =
        if narrative.is_signed(&site.key) { "" } else { " UNVERIFIED: kit did not save it here." };
    let author = shorten(agent_title(&shown.author), 60);
    let label = format!("Written by {author} at {}.{trust}", narrative.at.clock());
    [label].into_iter().chain(quote(&shown.text)).collect()
}

/// One sentence, which says "clean" only of a worktree that was looked at.
pub fn changed_files(state: &State) -> String {
    match state.captured.facts.as_ref().filter(|_| state.trust != Trust::Absent) {
        _ if state.branch.is_none() => {
            "Changed files were not checked: this is not a git repository.".into()
        }
        None | Some(Facts { dirty_unknown: true, .. }) => "Changed files were not checked.".into(),
        Some(facts) if facts.dirty_total == 0 && facts.dirty.is_empty() => {
            let is_whole = state.captured.trimmed.is_empty();
            if is_whole { "The working tree is clean." } else { "No changes in what was checked." }
                .into()
        }
        Some(Facts { dirty_total, dirty_excluded, dirty, .. }) => {
            let mut sentence = format!("{dirty_total} uncommitted file(s)");
            if *dirty_excluded > 0 {
                sentence += &format!(", {dirty_excluded} of them excluded and not named");
            }
            if *dirty_total > dirty.len() + dirty_excluded {
                sentence += &format!(", {} listed", dirty.len());
            }
            let last = dirty.first().map(|it| format!("; last edited: {}", code(&it.path)));
            sentence + &last.unwrap_or_default()
        }
    }
}

pub fn upstream(facts: &Facts) -> Option<String> {
    let upstream = facts.upstream.as_ref().filter(|it| it.incoming + it.outgoing > 0)?;
    let (name, behind, ahead) = (code(&upstream.name), upstream.incoming, upstream.outgoing);
    let mut sentence =
        format!("{behind} commit(s) behind {name} and {ahead} ahead, as of the last fetch.");
    if !upstream.collisions.is_empty() {
        let files: Vec<_> = upstream.collisions.iter().map(|path| code(path)).collect();
        sentence += &format!(" Changed both here and there: {}", files.join(", "));
    }
    Some(sentence)
}

fn change(change: &Change) -> String {
    let counts =
        change.added.zip(change.removed).map(|(added, removed)| format!("+{added} -{removed}"));
    let details = [counts, change.is_new.then(|| "new".into()), change.note.clone()];
    let parts: Vec<_> = [Some(code(&change.path))].into_iter().chain(details).flatten().collect();
    format!("- {}", parts.join(" "))
}

fn command(command: &Command) -> String {
    let outcome = match command.exit {
        Some(0) => "ok".into(),
        Some(code) => format!("exit {code}"),
        None => "result unknown".into(),
    };
    format!("- {} → {outcome}", code(&command.cmd))
}

fn reply(reply: &Reply, limit: usize) -> Vec<String> {
    let label = format!("{} at {}:", agent_title(&reply.agent), reply.at.clock());
    let text = shorten(&reply.text, limit);
    [label.trim().into()]
        .into_iter()
        .chain(quote(&text))
        .filter(|_| reply.at.is_within(RECENT))
        .collect()
}
