//! Checking a request before anything is touched.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use kit_protocol::{
    Context, Error, Result,
    install::{AgentIntegration, ClaudePluginSpec, HookMap, McpServer, UninstallIntegration},
};

/// For each list of an integration.
const ITEMS: usize = 1_000;
const NAME_BYTES: usize = 128;

/// The integration, with its paths made absolute.
pub fn integration(
    given: &AgentIntegration,
    base: Option<&Path>,
    ctx: &Context,
) -> Result<AgentIntegration> {
    tool(&given.tool)?;
    if given.version.trim().is_empty() {
        return Err(Error::invalid_input("the integration's version is empty"));
    }
    let mut it = given.clone();
    let plugins = it.opencode.as_mut().map_or(&mut [][..], |own| &mut own.plugins);
    names("skill", it.skills.iter().chain(&it.user_skills).map(|it| &it.name))?;
    names(
        "command",
        it.commands.iter().map(|it| &it.name).chain(it.user_skills.iter().map(|it| &it.name)),
    )?;
    names("subagent", it.subagents.iter().map(|it| &it.name))?;
    names("plugin", plugins.iter().map(|it| &it.name))?;
    servers(&it.mcp)?;
    it.claude_desktop.iter().try_for_each(|own| servers(&own.mcp))?;
    if let Some(rules) = it.claude.as_ref().and_then(|own| own.permissions.as_ref()) {
        within_limit("permission rule", rules.allow.len() + rules.ask.len() + rules.deny.len())?;
    }
    let hook_maps = [
        it.claude.as_ref().map(|own| &own.hooks),
        it.codex.as_ref().map(|own| &own.hooks),
        it.gemini.as_ref().map(|own| &own.hooks),
    ];
    hook_maps.into_iter().flatten().flatten().try_for_each(hooks)?;
    let by_event = it.antigravity.iter().flat_map(|own| &own.hooks).flatten();
    within_limit("hook", by_event.map(|(_, handlers)| handlers.len()).sum())?;

    let base = ctx.absolute(base.unwrap_or(Path::new("")));
    let folders = it.skills.iter_mut().chain(&mut it.user_skills).map(|skill| &mut skill.dir);
    let files =
        it.commands.iter_mut().chain(&mut it.subagents).chain(plugins).map(|it| &mut it.file);
    let others = [
        it.memory.as_mut(),
        it.gemini.as_mut().and_then(|own| own.context_file.as_mut()),
        it.antigravity.as_mut().and_then(|own| own.rules.as_mut()),
    ];
    for path in folders.chain(files).chain(others.into_iter().flatten()) {
        *path = base.join(&*path).components().collect::<PathBuf>();
    }
    Ok(it)
}

pub fn tool_to_uninstall(request: &UninstallIntegration) -> Result<&str> {
    tool(&request.tool)?;
    match request.integration.as_ref().filter(|it| it.tool != request.tool) {
        Some(other) => Err(Error::invalid_params(format!(
            "the integration is {:?}'s, not {:?}'s",
            other.tool, request.tool
        ))),
        None => Ok(&request.tool),
    }
}

pub fn plugin(spec: &ClaudePluginSpec) -> Result<()> {
    name("plugin", &spec.plugin).and_then(|()| name("marketplace", &spec.marketplace_name))
}

pub fn marketplace(spec: &ClaudePluginSpec) -> Result<()> {
    if spec.marketplace.is_empty() || spec.marketplace.starts_with('-') {
        return Err(Error::invalid_input(format!("{:?} is not a marketplace", spec.marketplace))
            .with_hint("give OWNER/REPOSITORY, a URL or a folder"));
    }
    Ok(())
}

/// A tool's name also goes into markers.
fn tool(tool: &str) -> Result<()> {
    name("tool", tool)?;
    let is_plain = tool.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    is_plain.then_some(()).ok_or_else(|| {
        Error::invalid_input(format!("{tool:?} cannot be a tool's name"))
            .with_hint("use letters, digits, `.`, `_` and `-`")
    })
}

/// A name becomes one part of a path, and an argument.
fn name(kind: &str, name: &str) -> Result<()> {
    let barred = if cfg!(windows) { "/\\<>:\"|?*" } else { "/\\" };
    let is_safe = (1..=NAME_BYTES).contains(&name.len())
        && !name.starts_with(['.', '-', ' '])
        && !name.ends_with(['.', ' '])
        && !name.contains(|it: char| it.is_control() || barred.contains(it));
    is_safe.then_some(()).ok_or_else(|| {
        Error::invalid_input(format!("{name:?} cannot be a {kind}'s name")).with_hint(format!(
            "a name has 1 to {NAME_BYTES} bytes and none of {barred}, and does not begin with `.` or `-`"
        ))
    })
}

fn names<'a>(kind: &str, all: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    for one in all {
        name(kind, one)?;
        // macOS and Windows would give both one file.
        if !seen.insert(one.to_lowercase()) {
            return Err(Error::invalid_input(format!("two {kind}s are called {one:?}")));
        }
    }
    within_limit(kind, seen.len())
}

fn servers(servers: &[McpServer]) -> Result<()> {
    names("server", servers.iter().map(|server| &server.name))?;
    for McpServer { name, command, env, url, headers } in servers {
        let is_whole = match (command.as_deref(), url.as_deref()) {
            (Some([program, ..]), None) => !program.is_empty() && headers.is_none(),
            (None, Some(url)) => !url.is_empty() && env.is_none(),
            _ => false,
        };
        if !is_whole {
            let message = format!(
                "the server {name:?} needs either `command` (and `env`) or `url` (and `headers`)"
            );
            return Err(Error::invalid_input(message));
        }
    }
    Ok(())
}

fn hooks(hooks: &HookMap) -> Result<()> {
    within_limit("hook", hooks.values().map(Vec::len).sum())?;
    for (event, groups) in hooks {
        let mut handlers = groups.iter().flat_map(|group| &group.hooks);
        if event.is_empty() || handlers.any(|handler| handler.command.trim().is_empty()) {
            return Err(Error::invalid_input(format!(
                "a hook for {event:?} lacks its event or its command"
            )));
        }
    }
    Ok(())
}

fn within_limit(kind: &str, count: usize) -> Result<()> {
    let message = || format!("the integration has {count} {kind}s, over the limit of {ITEMS}");
    (count <= ITEMS).then_some(()).ok_or_else(|| Error::limit(message()))
}
