use std::path::{Path, PathBuf};

use kit_protocol::{
    Error, Result,
    agent::AgentId,
    install::{AgentIntegration, AgentSelection, InstallIntegration, InstallOptions},
};
use serde_json::Value;

use super::report;
use crate::{
    app::{App, Exit},
    input,
};

/// Install a tool's skills, commands, subagents, memory, hooks and MCP servers
#[derive(clap::Args)]
pub struct Install {
    /// The integration as JSON, or - for stdin; its paths are relative to it
    file: PathBuf,
    #[command(flatten)]
    scope: Scope,
    /// Leave out the MCP servers
    #[arg(long)]
    skip_mcp: bool,
    /// Leave out the hooks
    #[arg(long)]
    skip_hooks: bool,
    /// Whether opencode already runs Claude Code's hooks and commands [default: look for the plugin]
    #[arg(long, value_name = "BOOL")]
    claude_compat: Option<bool>,
}

#[derive(clap::Args)]
pub struct Scope {
    /// Only this agent, by its id in `kitctl agents`
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',')]
    agents: Vec<AgentId>,
    /// Print what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Scope {
    pub fn options(self) -> InstallOptions {
        let agents = (!self.agents.is_empty()).then_some(AgentSelection::Listed(self.agents));
        InstallOptions { agents, dry_run: self.dry_run, ..InstallOptions::default() }
    }
}

impl Install {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let Self { file, scope, skip_mcp, skip_hooks, claude_compat } = self;
        let options = InstallOptions { skip_mcp, skip_hooks, claude_compat, ..scope.options() };
        let (integration, base_dir) = read_integration(&file)?;
        let request = InstallIntegration { integration, base_dir, options };
        let report = app.call_slow("installing", &request)?;
        report::print(
            app,
            &report,
            &request.options,
            "Nothing to install: no agent that takes any of it was found.",
        )
    }
}

/// The integration in `file`, and the folder that its paths lead from.
pub fn read_integration(file: &Path) -> Result<(AgentIntegration, Option<PathBuf>)> {
    let given: Value = input::read_json(file)?;
    let invalid = |problem| {
        Error::invalid_input(format!("{} is not an integration: {problem}", file.display()))
    };
    let integration: AgentIntegration = serde::Deserialize::deserialize(&given)
        .map_err(|it: serde_json::Error| invalid(it.to_string()))?;
    // A misspelt key would otherwise install less than was meant, and say nothing.
    if let Some(key) = unknown_key(&given, &serde_json::json!(integration)) {
        return Err(invalid(format!("kit does not know `{key}`")));
    }
    Ok((integration, file.parent().map(Into::into)))
}

/// The first key of `given` that did not survive being `understood`.
fn unknown_key(given: &Value, understood: &Value) -> Option<String> {
    match given {
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(index, it)| unknown_key(it, &understood[index]))
        }
        Value::Object(entries) => {
            entries.iter().find_map(|(key, value)| match understood.get(key) {
                Some(known) => unknown_key(value, known).map(|inner| format!("{key}.{inner}")),
                None => (!value.is_null() && !key.starts_with('$')).then(|| key.clone()),
            })
        }
        _ => None,
    }
}
