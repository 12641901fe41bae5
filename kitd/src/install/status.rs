//! Comparing the record with the disk.

use std::{collections::BTreeMap, path::Path};

use kit_protocol::{
    Context, Result,
    agent::AgentId,
    daemon::{Finding, Severity},
    install::{
        AgentGroup, InstallOptions, InstallProblem, InstallProblemKind as Kind, InstalledItem,
        InstalledTool, ListIntegrations,
    },
};

use super::{
    draft::{Draft, Node},
    installer,
    plan::record_file,
    record::{Claim, Digest, Record, Slot},
    scene::Scene,
};
use crate::{
    agents::install::{Placed, Site},
    host::Host,
};

pub fn status(
    host: &Host,
    request: &ListIntegrations,
    ctx: &Context,
) -> Result<Vec<InstalledTool>> {
    let (record, options) = (Record::load(&record_file(host))?, InstallOptions::default());
    let (scene, mut draft) = (Scene::new(&options, AgentGroup::All, ctx)?, Draft::default());
    let mut tools = BTreeMap::<&str, BTreeMap<(AgentId, &Path, &str), InstalledItem>>::new();
    let asked_for = |tool: &String| request.tool.as_ref().is_none_or(|only| only == tool);
    for ((path, index), owner) in record.owners().filter(|(_, owner)| asked_for(&owner.tool)) {
        let site = scene.site_in(owner.agent, &owner.tool, &owner.home);
        let item =
            tools.entry(&owner.tool).or_default().entry((owner.agent, &owner.home, &owner.item));
        let (agent, name) = (owner.agent, owner.item.clone());
        let item = item.or_insert_with(|| InstalledItem {
            agent,
            item: name,
            path: path.into(),
            problems: vec![],
        });
        // The link says more than the copy behind it.
        if item.path.starts_with(draft.folders.resolve(&site.generated)) {
            item.path = path.into();
        }
        let problem = check(&mut draft, &site, &owner.item, path, record.claims(path), index);
        let problem = problem.unwrap_or_else(|error| {
            Some(InstallProblem {
                kind: Kind::Unreadable,
                message: error.message,
                hint: "correct the file".into(),
            })
        });
        // One of each kind, since a skill may have thousands of files.
        item.problems
            .extend(problem.filter(|new| item.problems.iter().all(|old| old.kind != new.kind)));
    }
    let tool = |(tool, items): (&str, BTreeMap<_, _>)| InstalledTool {
        tool: tool.into(),
        version: record.tools.get(tool).cloned().unwrap_or_default(),
        items: items.into_values().collect(),
    };
    Ok(tools.into_iter().map(tool).collect())
}

/// The installer's part of `kitctl doctor`. Only warnings, as a change may be just what is wanted.
pub fn findings(host: &Host, ctx: &Context) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for tool in status(host, &ListIntegrations::default(), ctx)? {
        for InstalledItem { agent, item, problems, .. } in tool.items {
            findings.extend(problems.into_iter().map(|problem| Finding {
                area: "integration".into(),
                severity: Severity::Warning,
                message: format!("{}'s {item} in {agent}: {}", tool.tool, problem.message),
                hint: problem.hint,
            }));
        }
    }
    Ok(findings)
}

fn check(
    draft: &mut Draft,
    site: &Site,
    item: &str,
    path: &Path,
    claims: &[Claim],
    index: usize,
) -> Result<Option<InstallProblem>> {
    let (claim, name, tool) = (&claims[index], path.display(), site.tool);
    let problem = |kind, message, first: &str| {
        let hint =
            format!("{first}run {tool}'s setup again, or `kitctl integration uninstall {tool}`");
        Ok(Some(InstallProblem { kind, message, hint }))
    };
    let is_spoken_for = |digest: &Digest| claims.iter().any(|other| other.knows(digest));
    let seen = match draft.look(path, claim, &is_spoken_for)? {
        _ if claim.pending => {
            return problem(Kind::Unfinished, format!("a change to {name} was not finished"), "");
        }
        None if claim.slot == Slot::Whole => {
            return problem(Kind::Missing, format!("{name} is gone"), "");
        }
        None => return problem(Kind::Missing, format!("it is gone from {name}"), ""),
        Some(seen) if !seen.is_known_to(claim) => {
            let first = "to undo that, delete the changed part and ";
            return problem(Kind::Changed, format!("it has been changed in {name}"), first);
        }
        Some(seen) => seen,
    };
    if claim.slot == Slot::Whole
        && let Node::Link(target) = draft.node(path)?
        && !path.exists()
    {
        return problem(
            Kind::DeadLink,
            format!("{name} leads to {}, which is gone", target.display()),
            "",
        );
    }
    let value = claim
        .slot
        .syntax()
        .map(|syntax| draft.config(path, syntax, |it| Ok(it.get(&seen.keys)?.cloned())));
    let value = value.transpose()?.flatten();
    let placed = Placed { item, path, entry: value.as_ref().map(|value| (&seen.keys[..], value)) };
    Ok(installer(site).review(site, &placed))
}
