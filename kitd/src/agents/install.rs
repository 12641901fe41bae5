//! What an agent must say for kit to install a tool into it.

pub trait Installable: Sync {}
