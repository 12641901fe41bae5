//! What an agent must say for kit to run it headless.

pub trait Headless: Sync {}
