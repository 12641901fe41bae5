//! Events, through the built programs and a stand-in handler.

mod commands;
mod contract;
mod history;
mod live;
mod load;
mod order;
mod restarts;
mod stage;
