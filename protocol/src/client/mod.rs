//! The Rust clients. Both start the daemon on first use, fall back to `kitd --stdio` where it
//! cannot be reached, and send a request again only when that is safe.

mod asynchronous;
pub mod blocking;
mod launch;
mod link;
mod message;
mod transport;

pub use asynchronous::{Client, Subscription};
pub use launch::find_kitd;
pub use link::Link;

use crate::{Effect, Error, ErrorCode};

/// How often a request is sent in all, while daemons keep going away under it.
const ATTEMPTS: u32 = 4;

fn may_send_again(effect: Effect, error: &Error) -> bool {
    error.code == ErrorCode::DAEMON_STOPPING
        || (error.code == ErrorCode::CONNECTION_LOST && effect == Effect::Repeatable)
}

fn connection_lost() -> Error {
    Error::new(ErrorCode::CONNECTION_LOST, "the daemon went away before it answered")
        .with_hint("the request may have taken effect; `kitctl daemon logs` may say what happened")
}

fn not_started() -> Error {
    Error::new(ErrorCode::DAEMON_STOPPING, "the daemon stopped before it took the request")
        .with_hint("try again")
}
