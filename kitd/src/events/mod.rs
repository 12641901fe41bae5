//! Events between tools.
//!
//! An event is matched against its [`listeners`], written to the [`history`], and handed to each
//! subscriber's queue. The history is also all that daemons know of each other: one that takes
//! over from another reads there which handlers it must still wait for.

mod arrears;
mod delivery;
mod emit;
mod history;
mod intake;
mod listeners;
mod live;
mod log;
mod queues;
mod remedies;
mod report;
mod size;

use std::sync::Arc;

use kit_protocol::daemon::Mode;
use parking_lot::Mutex;

use crate::{host::Host, registry::Registry};

pub struct Events {
    host: Arc<Host>,
    registry: Arc<Registry>,
    history: history::History,
    arrears: arrears::Arrears,
    intake: Arc<tokio::sync::Mutex<intake::Intake>>,
    queues: queues::Queues,
    audience: live::Audience,
    /// Why the latest event could not be recorded.
    recording_failure: Mutex<Option<String>>,
}

impl Events {
    pub fn new(host: &Arc<Host>, registry: &Arc<Registry>) -> Arc<Self> {
        let dir = host.paths.instance_dir.join("events");
        Arc::new(Self {
            host: host.clone(),
            registry: registry.clone(),
            history: history::History::new(dir, host.mode != Mode::Stdio),
            arrears: Mutex::default(),
            intake: Arc::default(),
            queues: queues::Queues::new(host),
            audience: live::Audience::default(),
            recording_failure: Mutex::default(),
        })
    }
}
