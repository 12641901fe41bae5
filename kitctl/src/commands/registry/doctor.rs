use kit_protocol::{
    Result,
    daemon::{self, Diagnosis, Severity},
};

use crate::{
    app::{App, Exit},
    text::{self, Tone},
};

/// Check every tool and everything else that kit looks after, and say how to put problems right
#[derive(clap::Args)]
pub struct Doctor {}

impl Doctor {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let diagnosis = app.call_slow("asking each tool", &daemon::Doctor {})?;
        app.print(&diagnosis, render);
        let is_minor = |finding: &daemon::Finding| finding.severity == Severity::Warning;
        Ok(Exit::success_if(
            diagnosis.tools.iter().all(|tool| tool.ok) && diagnosis.problems.iter().all(is_minor),
        ))
    }
}

fn render(diagnosis: &Diagnosis) -> String {
    let mut report = String::new();
    let mut add =
        |tone: Tone, subject: &str, summary: &str, cause: Option<&str>, hint: Option<&str>| {
            let mark = tone.paint(if tone == Tone::Good { "-" } else { "!" });
            report += &format!("{mark} {}: {}\n", Tone::Strong.paint(subject), text::line(summary));
            report.extend(cause.map(|cause| format!("  {}\n", text::line(cause))));
            report.extend(hint.map(|hint| format!("  {}", text::hint(hint))));
        };
    for tool in &diagnosis.tools {
        let tone = if tool.ok { Tone::Good } else { Tone::Bad };
        add(tone, &tool.name, &tool.detail, tool.problem.as_deref(), tool.hint.as_deref());
    }
    for finding in &diagnosis.problems {
        let tone = if finding.severity == Severity::Warning { Tone::Warn } else { Tone::Bad };
        add(tone, &finding.area, &finding.message, None, Some(&finding.hint));
    }
    if report.is_empty() { "No tools are registered, and nothing is wrong.".into() } else { report }
}
