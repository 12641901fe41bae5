//! Events, through the built programs and a stand-in handler.

mod commands;
mod contract;
mod history;
mod live;
#[cfg(unix)] // Wine takes minutes over these.
mod load;
mod order;
mod restarts;
mod stage;
