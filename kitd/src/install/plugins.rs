//! Tools that come as a plugin of an agent's, and what they installed before they did.

use kit_protocol::{
    Context, Result,
    install::{
        AgentIntegration, ClaudePluginSpec, InstallClaudePlugin, InstallOptions, InstallReport,
        InstallStep, RemoveLegacyClaude, UninstallClaudePlugin,
    },
};

use super::{cli::AgentCli, installer, plan, scene::Scene, take::removal, validate};
use crate::{agents::Plugin, host::Host};

pub fn install_plugin(request: &InstallClaudePlugin, ctx: &Context) -> Result<InstallReport> {
    validate::marketplace(&request.spec)?;
    with_plugin(&request.spec, &request.options, ctx, |plugin| plugin.install())
}

pub fn uninstall_plugin(request: &UninstallClaudePlugin, ctx: &Context) -> Result<InstallReport> {
    with_plugin(&request.spec, &request.options, ctx, |plugin| vec![plugin.uninstall()])
}

fn with_plugin(
    spec: &ClaudePluginSpec,
    options: &InstallOptions,
    ctx: &Context,
    work: fn(Plugin) -> Vec<InstallStep>,
) -> Result<InstallReport> {
    validate::plugin(spec)?;
    let scene = Scene::only(Plugin::AGENT, options, ctx)?;
    let sites = scene.sites(&spec.plugin);
    let steps = sites.flat_map(|site| work(Plugin::new(&site, spec, &AgentCli::new(&site))));
    Ok(InstallReport { steps: steps.collect(), changes: Vec::new() })
}

pub fn remove_legacy_claude(
    host: &Host,
    request: &RemoveLegacyClaude,
    ctx: &Context,
) -> Result<InstallReport> {
    let checked = validate::integration(&request.integration, None, ctx)?;
    let integration = AgentIntegration { memory: None, subagents: Vec::new(), ..checked };
    let scene = Scene::only(Plugin::AGENT, &request.options, ctx)?;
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
