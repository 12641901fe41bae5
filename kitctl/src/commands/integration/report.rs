//! How the steps and the diffs of a run are shown.

use kit_protocol::{
    Result,
    install::{InstallOptions, InstallReport, StepState},
};

use crate::{
    app::{App, Exit},
    text::{self, Table, Tone},
};

pub fn print(
    app: &App,
    report: &InstallReport,
    options: &InstallOptions,
    if_empty: &str,
) -> Result<Exit> {
    app.print(report, |report| match (report.steps.is_empty(), options.dry_run) {
        (true, _) => text::line(if_empty),
        (false, true) => {
            format!("{}{}\nThis was a dry run: nothing was changed.", plan(report), steps(report))
        }
        (false, false) => steps(report),
    });
    Ok(Exit::success_if(report.is_ok()))
}

fn steps(report: &InstallReport) -> String {
    let mut table = Table::new(["AGENT", "ITEM", "STATE", "DETAIL"]);
    for step in &report.steps {
        let tone = match step.state {
            StepState::Installed | StepState::Removed => Tone::Good,
            StepState::Present => Tone::Faint,
            StepState::Skipped | StepState::Unavailable => Tone::Warn,
            StepState::Failed => Tone::Bad,
        };
        let state = step.state.to_string();
        let detail = step.detail.strip_prefix(&format!("{state}; ")).unwrap_or(&step.detail);
        let path =
            step.path.as_ref().filter(|_| detail == state).map(|path| path.to_string_lossy());
        table.row([
            (Tone::Plain, step.agent.as_str()),
            (Tone::Strong, &step.item),
            (tone, &state),
            (Tone::Plain, path.as_deref().unwrap_or(detail)),
        ]);
    }
    table.render()
}

fn plan(report: &InstallReport) -> String {
    let diffs = report.changes.iter().flat_map(|change| change.diff.lines()).map(|line| {
        let tone = match line.as_bytes() {
            [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => Tone::Strong,
            [b'+', ..] => Tone::Good,
            [b'-', ..] => Tone::Bad,
            [b'@', ..] => Tone::Faint,
            _ => Tone::Plain,
        };
        // Painting would turn a tab into a space.
        text::lines(line).split('\t').map(|part| tone.paint(part)).collect::<Vec<_>>().join("\t")
    });
    let runs = report.steps.iter().filter(|step| step.state != StepState::Unavailable);
    let commands =
        runs.flat_map(|step| &step.commands).map(|command| format!("run {}", text::line(command)));
    let plan: String = diffs.chain(commands).map(|line| line + "\n").collect();
    if plan.is_empty() { plan } else { plan + "\n" }
}
