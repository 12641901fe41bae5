//! What is under `.tambo/`.

mod history;
mod key;
mod prune;
mod queue;
mod sessions;
mod slug;
mod state;
mod tambo;

pub use history::Narrative;
pub use key::Key;
pub use queue::{Held, Place, Queues};
pub use sessions::{Cursor, Session, Sessions};
pub use state::{
    BackgroundTask, Captured, Command, Conclusion, Gap, Limit, Reply, STATE_FILE, State, Trust,
};
pub use tambo::{Durability, FOLDER, Tambo};

/// Of the files that kit writes. chaski's are 1.
const VERSION: u64 = 2;
