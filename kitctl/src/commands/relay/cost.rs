use kit_protocol::{
    Result,
    relay::{RelayCost, RelayCosts},
};

use crate::{
    app::{App, Exit},
    text::{Table, Tone},
};

/// Count the requests for a narrative, which are all that the relay spends
#[derive(clap::Args)]
pub struct Cost {}

impl Cost {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let costs = app.call(&RelayCost {})?;
        app.done(&costs, render)
    }
}

fn render(costs: &RelayCosts) -> String {
    let mut table = Table::new(["", "EXTRA TURNS", "ASKS WITH A PROMPT", "NARRATIVES"]);
    let periods = [("last 7 days", &costs.last_week), ("overall", &costs.overall)];
    let agents = costs.agents.iter().map(|(agent, tally)| (agent.as_str(), tally));
    for (name, tally) in periods.into_iter().chain(agents) {
        let counts =
            [tally.asks_at_stop, tally.deferred_asks, tally.narratives].map(|it| it.to_string());
        let [turns, asks, narratives] =
            counts.each_ref().map(|count| (Tone::Plain, count.as_str()));
        table.row([(Tone::Strong, name), turns, asks, narratives]);
    }
    format!("The relay calls no model itself: 0 tokens, $0.00.\n\n{}", table.render())
}
