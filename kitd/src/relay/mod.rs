//! The relay.

pub mod redact;
