use kit_protocol::{
    Result,
    events::{EventEmitter, EventGraph, EventListener, GetEventGraph, ListListeners, ListenerList},
};

use crate::{
    app::{App, Exit},
    text::{self, Table, Tone},
};

/// Show who listens to a tool's events, or who listens to whom
#[derive(clap::Args)]
pub struct Events {
    /// The tool that emits them
    tool: Option<String>,
}

impl Events {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        match self.tool {
            Some(tool) => {
                let list = app.call(&ListListeners { tool })?;
                app.done(&list, render_listeners)
            }
            None => {
                let graph = app.call(&GetEventGraph {})?;
                app.done(&graph, render_graph)
            }
        }
    }
}

fn render_listeners(ListenerList { tool, listeners }: &ListenerList) -> String {
    if listeners.is_empty() {
        return text::line(&format!("No installed tool listens to {tool}."));
    }
    let row = |listener: &EventListener| {
        let (events, command) = (listener.events.join(","), listener.command.join(" "));
        let rest = text::line(&format!("{events} -> {command}{}", conditions(listener)));
        format!("{}: {rest}\n", Tone::Strong.paint(&listener.owner))
    };
    listeners.iter().map(row).collect()
}

fn render_graph(graph: &EventGraph) -> String {
    if graph.sources.is_empty() {
        return "No installed tool emits or listens to events.".into();
    }
    graph.sources.iter().map(render_source).collect()
}

fn render_source(source: &EventEmitter) -> String {
    let mut table = Table::without_headings();
    for (place, audience) in source.events.iter().enumerate() {
        let branch = if place + 1 == source.events.len() { "└─" } else { "├─" };
        let listeners = audience.listeners.iter().map(|one| one.owner.clone() + &conditions(one));
        let listeners = match listeners.collect::<Vec<_>>().join(", ") {
            nobody if nobody.is_empty() => (Tone::Faint, "nobody".into()),
            owners => (Tone::Plain, owners),
        };
        let (tone, mark) = match audience.declared || !source.installed {
            true => (Tone::Plain, ""),
            false => (Tone::Warn, " (not declared)"),
        };
        table.row([
            (tone, &format!("{branch} {}{mark}", audience.event)),
            (listeners.0, &format!("-> {}", listeners.1)),
        ]);
    }
    let mark = if source.installed { String::new() } else { Tone::Warn.paint(" (not installed)") };
    format!("{}{mark}\n{}", Tone::Strong.paint(&source.tool), table.render())
}

fn conditions(listener: &EventListener) -> String {
    let filter = listener.filter.iter().flatten();
    let filter = filter.map(|(name, values)| format!(" [{name}={}]", values.join("|")));
    filter.chain((listener.ordered == Some(false)).then(|| " [unordered]".into())).collect()
}
