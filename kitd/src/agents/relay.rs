//! What an agent must say to take part in the relay.

pub trait Relayed: Sync {}
