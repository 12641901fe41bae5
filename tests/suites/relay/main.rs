//! The relay, through `kitctl hook` and `kitctl relay`. What needs a real git is for Unix only.

mod asking;
mod commands;
#[cfg(unix)]
mod crashes;
#[cfg(unix)]
mod git;
mod hooks;
mod inject;
mod limits;
mod narrative;
#[cfg(unix)]
mod no_agent;
mod quota;
mod scene;
mod secrets;
mod setup;
mod transcripts;
mod trust;
mod unreadable;
