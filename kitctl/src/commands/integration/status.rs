use kit_protocol::{
    Result,
    install::{InstalledTool, ListIntegrations},
};

use crate::{
    app::{App, Exit},
    text::{self, Table, Tone},
};

/// List what kit has installed, with anything that has changed, gone or awaits trust
#[derive(clap::Args)]
pub struct Status {
    /// Only this tool
    tool: Option<String>,
}

impl Status {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let tools = app.call(&ListIntegrations { tool: self.tool })?;
        app.done(&tools, |tools| render(tools))
    }
}

fn render(tools: &[InstalledTool]) -> String {
    if tools.is_empty() {
        return "Nothing is installed.".into();
    }
    let (mut table, mut notes) =
        (Table::new(["TOOL", "VERSION", "AGENT", "ITEM", "STATE"]), String::new());
    for tool in tools {
        for item in &tool.items {
            let kinds: Vec<_> =
                item.problems.iter().map(|problem| problem.kind.to_string()).collect();
            let (tone, state) = if kinds.is_empty() {
                (Tone::Good, "ok".into())
            } else {
                (Tone::Warn, kinds.join(", "))
            };
            table.row([
                (Tone::Strong, &tool.tool),
                (Tone::Plain, &tool.version),
                (Tone::Plain, item.agent.as_str()),
                (Tone::Plain, &item.item),
                (tone, &state),
            ]);
            for problem in &item.problems {
                let message =
                    format!("{}'s {} in {}: {}", tool.tool, item.item, item.agent, problem.message);
                notes += &format!("\n{}\n{}", text::line(&message), text::hint(&problem.hint));
            }
        }
    }
    table.render() + &notes
}
