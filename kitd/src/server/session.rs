//! What the requests of one connection share.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, Ordering},
};

use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::host::Host;

pub struct Session {
    /// The calls and subscriptions that the connection stays open for.
    pub in_flight: TaskTracker,
    /// Fires when nobody is left to answer, or a stop can wait no longer.
    pub abandoned: CancellationToken,
    /// Fires when subscriptions that have no end of their own must end.
    pub winding_up: CancellationToken,
    /// The calls that can be cancelled, by the JSON of their id.
    cancellable: Mutex<HashMap<String, CancellationToken>>,
    awaits_exit: AtomicBool,
}

impl Session {
    pub fn new(host: &Host) -> Self {
        Self {
            in_flight: TaskTracker::new(),
            abandoned: host.overdue.child_token(),
            winding_up: host.stopping.child_token(),
            cancellable: Mutex::default(),
            awaits_exit: AtomicBool::new(false),
        }
    }

    /// Waits until the call with this id is cancelled or abandoned.
    pub async fn cancellation(&self, id: Option<Value>) {
        struct Entry<'a>(&'a Session, String);
        impl Drop for Entry<'_> {
            fn drop(&mut self) {
                self.0.cancellable.lock().remove(&self.1);
            }
        }
        let token = self.abandoned.child_token();
        let _entry = id.map(|id| {
            self.cancellable.lock().insert(id.to_string(), token.clone());
            Entry(self, id.to_string())
        });
        token.cancelled().await;
    }

    pub fn cancel(&self, id: &Value) -> bool {
        self.cancellable.lock().get(&id.to_string()).inspect(|token| token.cancel()).is_some()
    }

    /// Keeps the connection open until the process exits, so that the client can wait for that.
    pub fn await_exit(&self) {
        self.awaits_exit.store(true, Ordering::Relaxed);
    }

    pub fn awaits_exit(&self) -> bool {
        self.awaits_exit.load(Ordering::Relaxed)
    }
}
