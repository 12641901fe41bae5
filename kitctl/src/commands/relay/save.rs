use std::io::IsTerminal;

use kit_protocol::{Result, relay::RelaySave};

use crate::{
    app::{App, Exit, note},
    input, text,
};

/// Save this branch's narrative, read from stdin
///
/// In 120 to 200 words: the task, the decisions and their reasons, what is unfinished, and the next
/// step. The narrative that it replaces stays in the history.
#[derive(clap::Args)]
pub struct Save {
    /// Who wrote it. By default the agent that runs this command, or "user"
    #[arg(long)]
    author: Option<String>,
}

impl Save {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        if std::io::stdin().is_terminal() {
            let key = if cfg!(windows) { "Ctrl-Z" } else { "Ctrl-D" };
            note(&format!("Type the narrative, then {key} on a line of its own."));
        }
        let narrative = input::read_text(input::STDIN)?;
        let saved = app.call(&RelaySave { narrative, author: self.author })?;
        app.done(&saved, |saved| {
            let mut report = match &saved.branch {
                Some(branch) => format!("Saved the narrative of {branch}"),
                None => "Saved the narrative".into(),
            };
            if saved.redactions > 0 {
                report += &format!(", with {} possible secret(s) redacted", saved.redactions);
            }
            report.extend(saved.notes.iter().map(|note| format!("\nnote: {note}")));
            text::lines(&report)
        })
    }
}
