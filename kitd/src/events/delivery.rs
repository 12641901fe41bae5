//! One event on its way to one handler.

use std::{
    io,
    path::{Component, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use kit_protocol::{
    Context,
    daemon::Mode,
    events::{DEPTH_VARIABLE, DeliveryState, EventListener},
    os::is_executable,
};
use tokio::{process::Child, sync::oneshot, time::sleep};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    Events,
    history::{Header, Slot},
    log,
};
use crate::{
    host::{Busy, Host, StopReason},
    os::{
        off_thread,
        process::{Spec, detached},
        search,
    },
};

/// How long a stop waits to see how a handler ends, when nothing is queued behind it.
const LAST_LOOK: Duration = Duration::from_secs(1);

/// What the deliveries of one event share.
pub struct Flight {
    pub events: Arc<Events>,
    /// Nothing if the event could not be recorded.
    pub seq: Option<u64>,
    pub header: Header,
    pub document: Vec<u8>,
    /// The event's size in memory.
    pub bytes: usize,
    /// Shared by the events of one request.
    pub caller: Arc<Context>,
    /// How long each handler holds up its queue at most.
    pub turn: Duration,
    pub unconcluded: AtomicUsize,
}

/// Whether a delivery was started or queued, or else why not.
pub type Receipt = oneshot::Receiver<Result<(), String>>;

pub struct Delivery {
    pub flight: Arc<Flight>,
    index: usize,
    receipt: Option<oneshot::Sender<Result<(), String>>>,
    /// Fires when the subscriber's next handler may start.
    pub over: CancellationToken,
    _over_when_dropped: DropGuard,
    busy: Option<Busy>,
}

impl Delivery {
    pub fn new(flight: &Arc<Flight>, index: usize) -> (Self, Receipt) {
        let ((sender, receipt), over) = (oneshot::channel(), CancellationToken::new());
        let delivery = Self {
            flight: flight.clone(),
            index,
            receipt: Some(sender),
            _over_when_dropped: over.clone().drop_guard(),
            over,
            busy: Some(flight.events.host.busy()),
        };
        (delivery, receipt)
    }

    pub fn listener(&self) -> &EventListener {
        &self.flight.header.listeners[self.index]
    }

    /// Whether its program is there to be started.
    pub fn can_start(&self) -> bool {
        self.spec().is_ok_and(|spec| is_executable(&spec.program))
    }

    /// Tells the emitter how things stand. Only the first answer counts.
    pub fn answer(&mut self, answer: Result<(), String>) {
        if let Some(receipt) = self.receipt.take() {
            let _ = receipt.send(answer);
        }
    }

    /// Starts the handler, and leaves a task to see how it ends. It blocks.
    pub fn launch(mut self) {
        let flight = self.flight.clone();
        let (start, now) = (Instant::now(), jiff::Timestamp::now().as_millisecond());
        let turn = i64::try_from(flight.turn.as_millis()).unwrap_or(i64::MAX);
        let mut slot = Slot {
            started_at_ms: Some(now),
            turn_ends_at_ms: Some(now.saturating_add(turn)),
            ..Slot::new(DeliveryState::Running)
        };
        let spawned = self.spec().and_then(|spec| {
            let output = log::starting(&flight.header, &self.listener().command);
            // First, so that a crash cannot leave a handler that ran looking undelivered.
            self.record(&slot);
            detached::spawn(&spec, &flight.document, output, &flight.events.history.dir)
        });
        match spawned {
            Ok(child) => {
                (slot.pid, slot.birth) = (child.id(), child.id().and_then(detached::birth));
                self.record(&slot);
                self.answer(Ok(()));
                tokio::spawn(self.watch(child, slot, start));
            }
            Err(cause) => self.give_up(&cause.to_string()),
        }
    }

    /// Leaves it undelivered. It blocks.
    pub fn give_up(mut self, problem: &str) {
        log::not_started(&self.flight.header, &self.listener().command, problem);
        self.conclude(&Slot::undelivered(problem));
        if self.flight.seq.is_none() {
            self.flight.events.record_drop();
        }
        self.answer(Err(problem.into()));
    }

    fn spec(&self) -> io::Result<Spec> {
        Spec::new(
            &self.listener().command,
            &handlers_world(&self.flight.caller, &self.flight.header),
        )
    }

    async fn watch(mut self, mut child: Child, running: Slot, start: Instant) {
        let (over, busy) = (self.over.clone(), self.busy.take());
        let (host, turn) = (self.flight.events.host.clone(), self.flight.turn);
        let end = async {
            let status = child.wait().await.ok();
            let finished = Slot {
                state: DeliveryState::Finished,
                duration_ms: Some(start.elapsed().as_millis() as u64),
                exit_code: status.and_then(|status| status.code()),
                signal: status.and_then(detached::signal_of),
                ..running
            };
            let conclude = move || {
                self.conclude(&finished);
                Ok(())
            };
            let _ = off_thread(conclude).await;
        };
        let end_turn = async {
            over.run_until_cancelled(sleep(turn)).await;
            over.cancel();
        };
        let keep_daemon = async {
            over.run_until_cancelled(impatience(&host)).await;
            drop(busy);
        };
        tokio::join!(end, end_turn, keep_daemon);
    }

    fn record(&self, slot: &Slot) {
        if let Some(seq) = self.flight.seq {
            self.flight.events.record(seq, self.index, slot);
        }
    }

    fn conclude(&self, slot: &Slot) {
        let Flight { events, seq: Some(seq), unconcluded, .. } = &*self.flight else { return };
        self.record(slot);
        if unconcluded.fetch_sub(1, Ordering::AcqRel) == 1 {
            events.history.settle(*seq);
        }
        events.audience.delivery_ended(*seq);
    }
}

/// The caller's variables, then the event's, then kit's; and the root folder, so that no handler
/// depends on, or holds on to, the folder that its emitter happened to be in.
fn handlers_world(caller: &Context, header: &Header) -> Context {
    let home = caller.home().ok();
    let drive = home.iter().flat_map(|home| home.components());
    let drive = drive.take_while(|part| matches!(part, Component::Prefix(_)));
    let root: PathBuf = drive.chain([Component::RootDir]).collect();
    let mut ctx = Context { cwd: Some(root), home, ..caller.clone() };
    let own = [
        ("KIT_EVENT", &header.event),
        ("KIT_EVENT_SOURCE", &header.tool),
        (DEPTH_VARIABLE, &header.depth.to_string()),
    ];
    for (name, value) in header.env.iter().map(|(name, value)| (name.as_str(), value)).chain(own) {
        search::set_var(&mut ctx.env, name, value.clone());
    }
    ctx
}

/// Returns when the daemon will no longer stay for a running handler. A successor does not need it
/// to: the history has the handler's pid.
async fn impatience(host: &Host) {
    host.stopping.cancelled().await;
    if host.stop_reason() == Some(StopReason::Replaced) {
        host.overdue.cancelled().await;
    } else if host.mode != Mode::Stdio {
        host.overdue.run_until_cancelled(sleep(LAST_LOOK)).await;
    }
}
