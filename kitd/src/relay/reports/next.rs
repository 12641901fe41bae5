//! Which agent to carry on in.

use std::sync::Arc;

use kit_protocol::{
    Context, Result,
    agent::AgentId,
    relay::{RelayAdvice, RelayAvailability},
};

use crate::{
    agents, detect,
    relay::{
        Relay,
        capture::View,
        render,
        site::{Site, patiently},
        store::State,
        time::RECENT,
    },
};

const PENDING_CHARS: usize = 120;
/// How a narrative's lines on what is pending begin, the most telling first.
const LABELS: [&str; 8] = [
    "next step",
    "siguiente paso",
    "pending",
    "pendiente",
    "unfinished",
    "a medias",
    "en vuelo",
    "falta",
];

impl Relay {
    pub fn next(self: &Arc<Self>, ctx: &Context) -> Result<RelayAdvice> {
        let site = self.site_at(ctx.cwd(), ctx)?;
        let view = site.as_ref().map(|site| site.view(patiently()));
        let limits = self.activity()?.limits;
        let current = view.as_ref().and_then(|view| view.as_ref().ok());
        let seal = current.and_then(|view| view.state.captured.sealed_at_limit.as_ref());
        let availability = |agent: &agents::Agent| {
            let limit = limits.get(&agent.id).filter(|limit| limit.lasts_until().is_some());
            RelayAvailability {
                agent: agent.id,
                installed: detect::find_binary(agent, ctx).is_some(),
                exhausted_until: limit.and_then(|it| it.lasts_until()).map(|at| at.to_string()),
                message: limit.map(|limit| limit.message.clone()),
            }
        };
        let agents: Vec<_> =
            agents::all().filter(|it| it.relay.is_some()).map(availability).collect();

        // The agent that was cut off comes last. So does, less surely, one whose turn never ended.
        let is_in_turn = |id: AgentId| {
            current
                .iter()
                .flat_map(|view| &view.sessions.list)
                .any(|it| it.agent == id && it.is_open)
        };
        // An agent without the hooks would start with no relay.
        let installed = self.installed_hooks(ctx).unwrap_or_default();
        let lacks_hooks = |id: AgentId| installed.iter().all(|item| item.agent != id);
        let usable = agents.iter().filter(|it| it.installed && it.exhausted_until.is_none());
        let next = usable.map(|it| it.agent).min_by_key(|id| {
            (seal.is_some_and(|seal| seal.agent == id.as_str()), lacks_hooks(*id), is_in_turn(*id))
        });
        let (summary, pending) = match site.zip(view) {
            Some((site, Ok(view))) => (summary(&site, &view), pending(&site, &view.state)),
            Some((_, Err(error))) => (vec![error.message], None),
            None => (Vec::new(), None),
        };
        Ok(RelayAdvice { next, agents, summary, pending })
    }
}

fn summary(site: &Site, view: &View) -> Vec<String> {
    let (state, captured) = (&view.state, &view.state.captured);
    if !state.exists() {
        return vec!["There is no relay here yet.".into()];
    }
    let mut lines = Vec::from_iter(state.branch.as_ref().map(|branch| format!("Branch {branch}")));
    lines.extend(render::trust(state));
    lines.push(render::changed_files(state));
    lines.extend(captured.facts.as_ref().and_then(render::upstream));
    let tasks = captured.background_tasks.iter();
    lines.extend(tasks.map(|task| format!("Left running: {}", task.description)));
    lines.extend(render::open_turns(site, view, None));
    lines.extend(render::staleness(site, view));
    lines
}

fn pending(site: &Site, state: &State) -> Option<String> {
    let narrative = state.narrative.as_ref().map(|narrative| narrative.shown(site).text);
    let reply = state.captured.last_reply.as_ref().filter(|reply| reply.at.is_within(RECENT));
    let text = narrative.or_else(|| Some(reply?.text.clone()))?;
    let line = pending_line(&text)?;
    let cut = if line.chars().count() > PENDING_CHARS { "…" } else { "" };
    Some(line.chars().take(PENDING_CHARS).chain(cut.chars()).collect())
}

fn pending_line(text: &str) -> Option<String> {
    let bare = |line: &str| line.replace("**", "").trim_matches(['#', '-', '*', ' ']).to_owned();
    let lines: Vec<_> = text.lines().map(bare).filter(|line| !line.is_empty()).collect();
    let labelled = LABELS.iter().find_map(|label| {
        let index = lines.iter().position(|line| line.to_lowercase().starts_with(label))?;
        let is_heading = lines[index].trim_end_matches([':', '.', 's']).len() <= label.len();
        lines.get(index + usize::from(is_heading)).cloned()
    });
    let is_prose = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
    labelled.or_else(|| text.lines().find(is_prose).map(bare))
}
