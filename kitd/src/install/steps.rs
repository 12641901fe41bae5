//! Turning a step for each item into the steps that callers know.

use indexmap::IndexSet;
use kit_protocol::{
    agent::AgentId,
    install::{InstallStep, StepState},
};

use crate::agents;

/// The one step that lists its members' names: `mcp a, b`.
const LISTING: &str = "mcp";
/// A joint step has the first of these that one of its members has.
const PRECEDENCE: [StepState; 6] = [
    StepState::Failed,
    StepState::Unavailable,
    StepState::Installed,
    StepState::Removed,
    StepState::Present,
    StepState::Skipped,
];

/// The only agent that some system lacks takes nothing but MCP servers.
pub fn without_home(agent: AgentId) -> InstallStep {
    let detail = format!("{} has no settings on this system", agents::agent(agent).title);
    let (item, state) = (LISTING.into(), StepState::Unavailable);
    InstallStep { agent, item, state, detail, path: None, commands: Vec::new() }
}

/// Puts together the steps that their agent reports as one, where the first of them stood.
pub fn joined(steps: Vec<InstallStep>) -> Vec<InstallStep> {
    let mut groups: Vec<(Option<&str>, Vec<InstallStep>)> = Vec::new();
    for step in steps {
        let joint = agents::agent(step.agent).install.joint_step(&step.item);
        let is_its_group = |(name, members): &&mut (_, Vec<InstallStep>)| {
            *name == joint && members[0].agent == step.agent
        };
        match joint.and_then(|_| groups.iter_mut().find(is_its_group)) {
            Some((_, members)) => members.push(step),
            None => groups.push((joint, vec![step])),
        }
    }
    groups.into_iter().filter_map(|(name, members)| join(name, members)).collect()
}

fn join(name: Option<&str>, mut members: Vec<InstallStep>) -> Option<InstallStep> {
    let Some(name) = name else { return members.pop() };
    let state = PRECEDENCE.into_iter().find(|state| members.iter().any(|it| it.state == *state))?;
    let listed: Vec<_> =
        members.iter().filter_map(|it| it.item.strip_prefix(LISTING)?.strip_prefix(' ')).collect();
    let item = match name {
        LISTING if !listed.is_empty() => format!("{LISTING} {}", listed.join(", ")),
        _ => name.into(),
    };
    let details = members.iter().filter_map(|member| match member.state {
        own if own == state => Some(member.detail.clone()),
        StepState::Skipped => Some(format!("{}: {}", member.item, member.detail)),
        _ => None,
    });
    let detail = details.collect::<IndexSet<_>>().into_iter().collect::<Vec<_>>().join("; ");
    Some(InstallStep { item, state, detail, ..members.pop()? })
}
