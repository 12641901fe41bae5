use kit_protocol::{
    IoContext, Result,
    agent::AgentId,
    relay::{RelayInit, RelayOutcome, RelayScope, RelaySetup, RelayUninstall},
};

use crate::{
    app::{App, Exit},
    text::{self, Table, Tone},
};

/// Register the hooks with your agents, and add the skill and the AGENTS.md block to this project
#[derive(clap::Args)]
pub struct Init {
    /// Only this agent, even if it is not detected (repeatable)
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',')]
    agents: Vec<AgentId>,
}

impl Init {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let kitctl = std::env::current_exe().at("find", "kitctl")?;
        let setup =
            app.call_slow("registering hooks", &RelayInit { kitctl, agents: self.agents })?;
        finish(app, &setup)
    }
}

/// Take away what `init` added. The ignore lines and the stored relays stay
///
/// With no option, it does so for your agents and for this project.
#[derive(clap::Args)]
pub struct Uninstall {
    /// Only the hooks in your agents
    #[arg(long)]
    user: bool,
    /// Only this project's skill and AGENTS.md block
    #[arg(long, visible_alias = "repo")]
    project: bool,
}

impl Uninstall {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let mut setup = RelaySetup::default();
        if self.user || !self.project {
            setup = app.call(&RelayUninstall { scope: RelayScope::User })?;
        }
        if self.project || !self.user {
            match app.call(&RelayUninstall { scope: RelayScope::Project }) {
                Err(error) if error.code == kit_protocol::relay::NO_PROJECT && !self.project => {}
                answer => {
                    let project = answer?;
                    setup = RelaySetup { steps: [setup.steps, project.steps].concat(), ..project };
                }
            }
        }
        finish(app, &setup)
    }
}

fn finish(app: &App, setup: &RelaySetup) -> Result<Exit> {
    app.print(setup, render);
    Ok(Exit::success_if(setup.steps.iter().all(|step| step.outcome != RelayOutcome::Failed)))
}

fn render(setup: &RelaySetup) -> String {
    let mut table = Table::without_headings();
    for step in &setup.steps {
        let outcome = match step.outcome {
            RelayOutcome::Changed => (Tone::Good, "done"),
            RelayOutcome::Unchanged => (Tone::Faint, "same"),
            RelayOutcome::Skipped => (Tone::Warn, "skipped"),
            RelayOutcome::Failed => (Tone::Bad, "failed"),
        };
        table.row([outcome, (Tone::Strong, &step.subject), (Tone::Plain, &step.detail)]);
    }
    let project =
        setup.project.iter().map(|it| text::line(&format!("Project: {}", it.display())) + "\n");
    let mut report = String::from_iter(project) + &table.render();
    if !setup.todo.is_empty() {
        report += "\nLeft to do:\n";
        report.extend(setup.todo.iter().map(|item| format!("- {}\n", text::line(item))));
    }
    if report.is_empty() { "Nothing was installed.".into() } else { report }
}
