//! Commands on events, and notifications.

mod dismiss;
mod emit;
mod graph;
mod history;
mod notify;
mod redeliver;

commands! {
    Events(graph::Events),
    Emit(emit::Emit),
    History(history::History),
    Redeliver(redeliver::Redeliver),
    Dismiss(dismiss::Dismiss),
    Notify(notify::Notify),
}
