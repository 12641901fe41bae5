use std::collections::BTreeMap;

use jiff::{Timestamp, tz::TimeZone};
use kit_protocol::{
    Result,
    events::{
        DeliveryState, EventDelivery, EventHistory, FollowEvents, GetEvent, ListHistory,
        RecordedEvent,
    },
};

use crate::{
    app::{App, Exit, note, write_text},
    text::{self, Table, Tone},
};

const HEADINGS: [&str; 6] = ["ID", "TIME", "EVENT", "HANDLER", "STATE", "DETAIL"];

/// List the latest events and what became of each delivery
#[derive(clap::Args)]
pub struct History {
    /// One event to show whole, with its document
    #[arg(conflicts_with_all = ["tool", "limit", "undelivered", "follow"], value_parser = event_id)]
    id: Option<u64>,
    /// Only this tool's events
    #[arg(long)]
    tool: Option<String>,
    /// How many events [default: 20]
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<usize>,
    /// Only those that wait to be redelivered or dismissed
    #[arg(long)]
    undelivered: bool,
    /// Print events and their outcomes from now on, until interrupted
    #[arg(short, long, conflicts_with_all = ["limit", "undelivered"])]
    follow: bool,
}

impl History {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let Self { id, tool, limit, undelivered, follow: is_following } = self;
        if is_following {
            return follow(app, tool);
        } else if let Some(seq) = id {
            let event = app.call(&GetEvent { seq })?;
            return app.done(&event, render_event);
        }
        let history = app.call(&ListHistory { tool, undelivered, limit })?;
        app.done(&history, |history| render_history(history, undelivered))
    }
}

/// The table's ids are those of deliveries, and each names its event too.
fn event_id(id: &str) -> Result<u64, &'static str> {
    id.split('.').next().and_then(|seq| seq.parse().ok()).ok_or("give an id such as 12")
}

fn follow(app: &App, tool: Option<String>) -> Result<Exit> {
    let request = FollowEvents { tool, deliveries: true, ..FollowEvents::default() };
    // An event comes again whenever one of its deliveries ends, and only that row is news.
    let mut shown = BTreeMap::new();
    for (count, notice) in app.client.subscribe(request)?.enumerate() {
        let notice = notice?;
        if count == 0 {
            note(&Tone::Faint.paint(&format!("following the events after {}", notice.seq)));
        }
        if notice.missed > 0 {
            note(&Tone::Warn.paint(&format!("{} events went by unread", notice.missed)));
        }
        match notice.event {
            None => {}
            Some(event) if app.json => app.print(&event, |_| String::new()),
            Some(event) => {
                for [id, time, name, owner, state, detail] in rows(&event) {
                    let key = (event.seq, id.1.clone());
                    if event.seq.is_none()
                        || shown.insert(key, state.clone()) != Some(state.clone())
                    {
                        let cells = [(id, 7), (time, 0), (name, 20), (owner, 10), (state, 11)];
                        let cells =
                            cells.map(|((tone, text), n)| tone.paint(&format!("{text:n$}  ")));
                        write_text(&(cells.concat() + &detail.0.paint(&detail.1)));
                    }
                }
                while shown.len() > 10_000 {
                    shown.pop_first();
                }
            }
        }
    }
    Ok(Exit::Success)
}

fn render_history(history: &EventHistory, only_undelivered: bool) -> String {
    let mut text = match (history.events.is_empty(), only_undelivered) {
        (true, true) => "Nothing is undelivered.\n".into(),
        (true, false) => "No events have been recorded.\n".into(),
        (false, _) => table(&history.events),
    };
    if history.outstanding > 0 {
        let remedy =
            "`kitctl redeliver ID` sends one again, and `kitctl dismiss ID` gives up on it";
        text += &text::hint(&format!("{} undelivered; {remedy}", history.outstanding));
    }
    if history.dropped > 0 {
        text += &text::hint(&format!("{} more undelivered events did not fit", history.dropped));
    }
    text
}

fn render_event(event: &RecordedEvent) -> String {
    let mut facts = Table::without_headings();
    let mut fact = |label, value: &str| facts.row([(Tone::Faint, label), (Tone::Plain, value)]);
    for (name, values) in &event.attributes {
        fact("attribute", &format!("{name}={}", serde_json::json!(values)));
    }
    for (name, value) in event.env.iter().flatten() {
        fact("variable", &format!("{name}={value}"));
    }
    for delivery in &event.deliveries {
        fact("command", &format!("{}: {}", delivery.id, delivery.command.join(" ")));
    }
    fact("depth", &event.depth.to_string());
    fact("log", &event.log_path.to_string_lossy());
    let document = event.document.as_ref().map_or("", |document| document.json());
    format!("{}\n{}\n{}", table(std::slice::from_ref(event)), facts.render(), text::line(document))
}

fn table(events: &[RecordedEvent]) -> String {
    let mut table = Table::new(HEADINGS);
    for row in events.iter().flat_map(rows) {
        table.row(row.each_ref().map(|(tone, text)| (*tone, text.as_str())));
    }
    table.render()
}

/// A row for each delivery, or one for an event that has none.
fn rows(event: &RecordedEvent) -> Vec<[(Tone, String); 6]> {
    let local = |time: Timestamp| time.to_zoned(TimeZone::system()).strftime("%F %T").to_string();
    let time = event.fired_at.parse().map_or_else(|_| event.fired_at.clone(), local);
    let again = event.redelivery_of.map(|seq| format!(" ({seq} again)")).unwrap_or_default();
    let row = |id: &str, owner: &str, state: (Tone, String), detail: String| {
        [
            (Tone::Strong, id.into()),
            (Tone::Faint, time.clone()),
            (Tone::Plain, format!("{}:{}{again}", event.tool, event.event)),
            (Tone::Plain, owner.into()),
            state,
            (Tone::Plain, detail),
        ]
    };
    if event.deliveries.is_empty() {
        let (id, state) = match event.seq {
            None => ("-".into(), "unrecorded"),
            Some(seq) => (seq.to_string(), if event.refused { "refused" } else { "no handler" }),
        };
        return vec![row(&id, "-", (Tone::Faint, state.into()), String::new())];
    }
    let delivery = |one: &EventDelivery| {
        row(&one.id, &one.owner, (tone(one), one.state.to_string()), detail(one))
    };
    event.deliveries.iter().map(delivery).collect()
}

fn tone(delivery: &EventDelivery) -> Tone {
    match delivery.state {
        _ if delivery.outstanding => Tone::Bad,
        DeliveryState::Finished if delivery.exit_code == Some(0) => Tone::Good,
        DeliveryState::Finished => Tone::Warn,
        DeliveryState::Queued | DeliveryState::Running => Tone::Plain,
        _ => Tone::Faint,
    }
}

fn detail(delivery: &EventDelivery) -> String {
    let took = match delivery.duration_ms.unwrap_or_default() {
        ms @ ..1_000 => format!("{ms} ms"),
        ms => format!("{:.1} s", ms as f64 / 1e3),
    };
    match delivery {
        EventDelivery { problem: Some(problem), .. } => problem.clone(),
        EventDelivery { exit_code: Some(code), .. } => format!("exit {code} in {took}"),
        EventDelivery { signal: Some(signal), .. } => format!("signal {signal} after {took}"),
        EventDelivery { pid: Some(pid), .. } => format!("pid {pid}"),
        _ => String::new(),
    }
}
