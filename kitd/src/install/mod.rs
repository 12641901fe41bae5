//! Installing tools into agents and taking them out. Each agent says what it wants on disk; this
//! compares that with the disk and the record, plans the difference, and carries it out.
//!
//! Everything here blocks.

mod cli;
mod diff;
mod draft;
mod foreign;
mod plan;
mod put;
mod record;
mod scene;
mod status;
mod steps;
mod sweep;
mod take;
mod validate;

pub use foreign::{Foreign, remove_foreign_hooks};
use indexmap::IndexSet;
use kit_protocol::{
    Context, Result,
    agent::AgentId,
    install::{
        AgentGroup, AgentIntegration, ClaudePluginSpec, InstallClaudePlugin, InstallIntegration,
        InstallOptions, InstallReport, InstallStep, RemoveLegacyClaude, StepState,
        UninstallClaudePlugin, UninstallIntegration,
    },
};
pub use status::{findings, status};

use self::{cli::AgentCli, plan::Plan, scene::Scene, take::Tally};
use crate::{
    agents::{
        self,
        install::{Cli, Installable, Site},
    },
    host::Host,
};

pub fn install(host: &Host, request: &InstallIntegration, ctx: &Context) -> Result<InstallReport> {
    let integration =
        validate::integration(&request.integration, request.base_dir.as_deref(), ctx)?;
    let scene = Scene::new(&request.options, AgentGroup::Detected, ctx)?;
    let mut report = plan::run(host, request.options.dry_run, |plan| {
        plan.record.tools.insert(integration.tool.clone(), integration.version.clone());
        for &agent in &scene.agents {
            let Some(site) = scene.site(agent, &integration.tool) else {
                plan.report(steps::without_home(agent));
                continue;
            };
            let earlier = plan.record.owned(&site);
            for item in installer(&site).items(&site, &integration) {
                plan.put(&site, &item, earlier.get(&item.name).map_or(&[], Vec::as_slice));
            }
        }
    })?;
    report.steps = steps::joined(report.steps);
    for step in &mut report.steps {
        if let Some(site) = scene.site(step.agent, &integration.tool) {
            installer(&site).register(&site, step, &AgentCli::new(&site));
        }
    }
    Ok(report)
}

pub fn uninstall(
    host: &Host,
    request: &UninstallIntegration,
    ctx: &Context,
) -> Result<InstallReport> {
    let tool = validate::tool_to_uninstall(request)?;
    let checked =
        |integration| validate::integration(integration, request.base_dir.as_deref(), ctx);
    let integration = request.integration.as_ref().map(checked).transpose()?;
    let options = InstallOptions { skip_mcp: false, skip_hooks: false, ..request.options.clone() };
    let scene = Scene::new(&options, AgentGroup::All, ctx)?;
    let unregister = |site: Site| installer(&site).unregister(&site, &AgentCli::new(&site));
    let by_agents: Vec<_> = scene.sites(tool).filter_map(unregister).collect();
    let mut report = plan::run(host, options.dry_run, |plan| {
        for site in scene.sites(tool) {
            let own_step = by_agents.iter().find(|step| step.agent == site.agent);
            take_all(plan, &site, integration.as_ref(), own_step);
        }
    })?;
    report.steps = steps::joined(report.steps);
    for step in by_agents {
        match report.steps.iter_mut().find(|it| (it.agent, &it.item) == (step.agent, &step.item)) {
            Some(files) if files.state == StepState::Failed => {}
            Some(files) => *files = step,
            None => report.steps.push(step),
        }
    }
    report.steps.sort_by_key(|step| step.agent);
    Ok(report)
}

/// Takes the tool out of one agent. If the agent's own command failed at `own_step`, the files of
/// that step stay, so that the next uninstall tries again.
fn take_all(
    plan: &mut Plan,
    site: &Site,
    integration: Option<&AgentIntegration>,
    own_step: Option<&InstallStep>,
) {
    let (agent, recorded) = (installer(site), plan.record.owned(site));
    let items = integration.map(|it| agent.items(site, it)).unwrap_or_default();
    let failed =
        own_step.filter(|step| step.state == StepState::Failed).map(|step| step.item.as_str());
    let names = items
        .iter()
        .filter(|it| !it.parts.is_empty())
        .map(|item| &item.name)
        .chain(recorded.keys());
    let mut names: IndexSet<_> =
        names.filter(|it| failed.is_none() || agent.joint_step(it) != failed).collect();
    names.sort_by_key(|name| *name == "memory");
    for name in names {
        let claims = recorded.get(name).map_or(&[][..], Vec::as_slice);
        let item = items.iter().find(|item| item.name == *name);
        let tally = plan.retire_all(site, name, claims).and_then(|mut tally| {
            item.map_or(Ok(()), |item| plan.sweep_all(site, item, &mut tally)).map(|()| tally)
        });
        let in_record =
            claims.iter().map(|(path, _)| path).min_by_key(|it| it.starts_with(&site.generated));
        let path = item.and_then(|item| item.parts.last()).map(|part| &part.path).or(in_record);
        plan.report(InstallStep { path: path.cloned(), ..removal(site, name, tally) });
    }
    if integration.is_some()
        && failed.is_none()
        && let Err(error) = plan.clear_generated(site)
    {
        plan.report(site.step("integration", StepState::Failed, error.message));
    }
    let elsewhere = plan.record.owners().map(|(_, owner)| owner).filter(|owner| {
        (&*owner.tool, owner.agent) == (site.tool, site.agent)
            && owner.home != crate::os::edit::resolve(site.home)
    });
    for home in elsewhere.map(|owner| owner.home.clone()).collect::<IndexSet<_>>() {
        let detail =
            format!("it is also in {}; uninstall with that as the agent's home", home.display());
        plan.report(site.step("integration", StepState::Skipped, detail));
    }
}

pub fn remove_legacy_claude(
    host: &Host,
    request: &RemoveLegacyClaude,
    ctx: &Context,
) -> Result<InstallReport> {
    let checked = validate::integration(&request.integration, None, ctx)?;
    let integration = AgentIntegration { memory: None, subagents: Vec::new(), ..checked };
    let scene = Scene::only(AgentId::Claude, &request.options, ctx)?;
    plan::run(host, request.options.dry_run, |plan| {
        for site in scene.sites(&integration.tool) {
            let recorded = plan.record.owned(&site);
            for item in installer(&site).items(&site, &integration) {
                let tally =
                    plan.take(&site, &item, recorded.get(&item.name).map_or(&[], Vec::as_slice));
                let path = item.parts.last().map(|part| part.path.clone());
                plan.report(InstallStep { path, ..removal(&site, &item.name, tally) });
            }
        }
    })
}

pub fn install_plugin(request: &InstallClaudePlugin, ctx: &Context) -> Result<InstallReport> {
    validate::marketplace(&request.spec)?;
    with_plugin(&request.spec, &request.options, ctx, <dyn Installable>::install_plugin)
}

pub fn uninstall_plugin(request: &UninstallClaudePlugin, ctx: &Context) -> Result<InstallReport> {
    with_plugin(&request.spec, &request.options, ctx, <dyn Installable>::uninstall_plugin)
}

fn with_plugin(
    spec: &ClaudePluginSpec,
    options: &InstallOptions,
    ctx: &Context,
    work: fn(&(dyn Installable + 'static), &Site, &ClaudePluginSpec, &dyn Cli) -> Vec<InstallStep>,
) -> Result<InstallReport> {
    validate::plugin(spec)?;
    let scene = Scene::only(AgentId::Claude, options, ctx)?;
    let sites = scene.sites(&spec.plugin);
    let steps =
        sites.flat_map(|site| work(installer(&site), &site, spec, &AgentCli::new(&site))).collect();
    Ok(InstallReport { steps, changes: Vec::new() })
}

fn removal(site: &Site, item: &str, tally: Result<Tally>) -> InstallStep {
    let (state, detail) =
        tally.map_or_else(|error| (StepState::Failed, error.message), Tally::outcome);
    site.step(item, state, detail)
}

fn installer(site: &Site) -> &'static dyn Installable {
    agents::agent(site.agent).install
}
