use kit_protocol::{
    Result,
    relay::{RelayDecisions, RelayWhy},
};

use crate::{
    app::{App, Exit},
    text::{self, Tone},
};

/// Search past narratives and decisiones/
#[derive(clap::Args)]
pub struct Why {
    /// Words that must all occur, in any case and with or without accents
    topic: Vec<String>,
}

impl Why {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let decisions = app.call(&RelayWhy { topic: self.topic.join(" ") })?;
        app.done(&decisions, render)
    }
}

fn render(RelayDecisions { total, matches }: &RelayDecisions) -> String {
    let entries = matches.iter().map(|it| {
        let branch = it.branch.as_ref().map(|branch| format!(" · {branch}")).unwrap_or_default();
        let heading = Tone::Strong.paint(&format!("{:.10}{branch} · {}", it.at, it.author));
        format!("{heading}\n{}\n", text::lines(it.text.trim_end()))
    });
    let mut parts: Vec<_> = entries.collect();
    if *total == 0 {
        parts.push("Nothing was found.".into());
    } else if *total > matches.len() {
        parts.push(format!(
            "{} older match(es); add a word to narrow the search.",
            total - matches.len()
        ));
    }
    parts.join("\n")
}
