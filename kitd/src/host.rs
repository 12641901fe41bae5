//! What every feature may know of the process that it runs in: its paths, and its life.

use std::sync::{Arc, OnceLock};

use kit_protocol::{daemon::Mode, paths::DaemonPaths};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::os::{lock::Locks, watch::PollingNotices};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StopReason {
    /// `daemon.stop`, a signal, or the end of a `--stdio` client's input.
    Asked,
    /// A newer daemon takes over, and this one may take its time to finish.
    Replaced,
    Idle,
    FolderGone,
}

pub struct Host {
    pub paths: DaemonPaths,
    pub mode: Mode,
    pub locks: Locks,
    pub polling: PollingNotices,
    /// Fires when the daemon stops taking requests. Another may be serving from then on.
    pub stopping: CancellationToken,
    /// Fires when a stop has waited long enough, and work that can be cut short must be.
    pub overdue: CancellationToken,
    stop_reason: OnceLock<StopReason>,
    busy: watch::Sender<usize>,
}

/// While one exists the daemon is not idle, and a stop waits.
pub struct Busy(watch::Sender<usize>);

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

impl Host {
    pub fn new(paths: DaemonPaths, mode: Mode) -> Arc<Self> {
        Arc::new(Self {
            locks: Locks::new(paths.state_dir.join("locks")),
            paths,
            mode,
            polling: PollingNotices::default(),
            stopping: CancellationToken::new(),
            overdue: CancellationToken::new(),
            stop_reason: OnceLock::new(),
            busy: watch::Sender::new(0),
        })
    }

    /// Marks work that goes on after its request has been answered.
    pub fn busy(&self) -> Busy {
        self.busy.send_modify(|count| *count += 1);
        Busy(self.busy.clone())
    }

    /// How many [`Busy`] there are.
    pub fn activity(&self) -> watch::Receiver<usize> {
        self.busy.subscribe()
    }

    pub fn stop(&self, reason: StopReason) {
        if self.stop_reason.set(reason).is_ok() {
            tracing::info!(?reason, "stopping");
        }
        self.stopping.cancel();
    }

    pub fn stop_reason(&self) -> Option<StopReason> {
        self.stop_reason.get().copied()
    }
}
