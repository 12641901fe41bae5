//! What is under `.tambo/`.

mod history;
mod inbox;
mod key;
mod prune;
mod queue;
mod sessions;
mod slug;
mod state;
mod tambo;
mod tracked;

pub use history::Narrative;
pub use key::Key;
pub use queue::{Held, Place, Queues};
pub use sessions::{Cursor, Session, Sessions};
pub use state::{
    BackgroundTask, Captured, Command, Conclusion, Gap, Limit, Reply, STATE_FILE, State, Trust,
};
pub use tambo::{Durability, Tambo};
pub use tracked::TrackedCache;

/// Of the files that kit writes. chaski's are 1.
const VERSION: u64 = 2;
