use kit_protocol::{
    Result,
    relay::{RelayAdvice, RelayNext},
};

use crate::{
    app::{App, Exit},
    text::{self, Table, Tone},
};

/// Say which agent to carry on in, and what is pending
#[derive(clap::Args)]
pub struct Next {}

impl Next {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let advice = app.call_slow("catching up", &RelayNext {})?;
        app.done(&advice, render)
    }
}

fn render(advice: &RelayAdvice) -> String {
    let mut table = Table::without_headings();
    for it in &advice.agents {
        let (tone, state) = match (&it.exhausted_until, &it.message) {
            (Some(until), Some(message)) => (
                Tone::Bad,
                format!("exhausted until {:.16} UTC: {message}", until.replace('T', " ")),
            ),
            _ if it.installed => (Tone::Good, "available".into()),
            _ => (Tone::Faint, "not installed".into()),
        };
        let mark = if advice.next == Some(it.agent) { "→" } else { " " };
        table.row([(Tone::Strong, &format!("{mark} {}", it.agent)), (tone, &state)]);
    }
    let mut lines =
        Vec::from_iter(advice.next.is_none().then(|| "No agent is available.".to_owned()));
    lines.extend(advice.summary.iter().cloned());
    lines.extend(advice.pending.iter().map(|pending| format!("Pending: {pending}")));
    table.render() + &String::from_iter(lines.iter().map(|line| format!("\n{}", text::line(line))))
}
