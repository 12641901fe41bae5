//! The one way in: events pass here one request at a time, so that the order in which they came is
//! their order in the history and in every queue.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::AtomicUsize},
    time::Duration,
};

use kit_protocol::{
    Context, Result,
    daemon::Mode,
    events::{Emitted, EventListener, FailedDelivery},
};
use tokio::time::{Instant, timeout_at};

use super::{
    Events,
    delivery::{Delivery, Flight, Receipt},
    history::Header,
    queues::{Foreign, Subscriber},
    size,
};
use crate::os::off_thread;

/// How long a handler holds up its queue at most, unless [`TURN_VARIABLE`] says otherwise.
const TURN: Duration = Duration::from_secs(120);
const TURN_VARIABLE: &str = "KIT_HANDLER_WAIT_SECONDS";
/// How long an emitter waits to hear whether the handlers that are first in line have started.
const LAUNCH_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Intake {
    /// Events up to this one are this process's own, or have been looked at.
    seen: u64,
    /// What each subscriber's next delivery must wait for, besides this process's own.
    foreign: HashMap<Subscriber, Vec<Foreign>>,
}

/// One request's time at the intake.
pub struct Admission<'a> {
    pub events: &'a Arc<Events>,
    pub warnings: &'a mut Vec<String>,
    intake: &'a mut Intake,
    seqs: &'a mut Vec<Option<u64>>,
    receipts: &'a mut Vec<(EventListener, Receipt)>,
}

impl Events {
    /// Runs `work`, which may block, after that of every request whose future was first polled
    /// before this one's. Then gathers what became of its deliveries.
    pub(super) async fn admit(
        self: Arc<Self>,
        work: impl FnOnce(&mut Admission<'_>) -> Result<()> + Send + 'static,
    ) -> Result<Emitted> {
        // Unconstrained, as the runtime could otherwise put it off before it has a place in line.
        let mut intake = tokio::task::unconstrained(self.intake.clone().lock_owned()).await;
        let mut emitted = Emitted { ordered: self.host.mode != Mode::Stdio, ..Emitted::default() };
        let (mut emitted, receipts) = off_thread(move || {
            let mut receipts = Vec::new();
            work(&mut Admission {
                events: &self,
                warnings: &mut emitted.warnings,
                intake: &mut intake,
                seqs: &mut emitted.seqs,
                receipts: &mut receipts,
            })?;
            Ok((emitted, receipts))
        })
        .await?;
        let deadline = Instant::now() + LAUNCH_WAIT;
        for (listener, receipt) in receipts {
            match timeout_at(deadline, receipt).await {
                Ok(Ok(Err(problem))) => emitted.failed.push(FailedDelivery { listener, problem }),
                _ => emitted.listeners.push(listener),
            }
        }
        emitted.launched = emitted.listeners.len();
        if !emitted.ordered && emitted.launched > 0 {
            let warning = "without the daemon, no handler waits for its subscriber's previous one";
            emitted.warnings.push(warning.into());
        }
        Ok(emitted)
    }
}

impl Admission<'_> {
    /// Hands an event to its listeners, in the world of `caller`.
    pub fn dispatch(
        &mut self,
        seq: Option<u64>,
        header: Header,
        document: Vec<u8>,
        caller: &Arc<Context>,
    ) {
        let events = self.events;
        let is_daemon = events.host.mode != Mode::Stdio;
        self.seqs.push(seq);
        if is_daemon {
            self.intake.look_back(events, seq);
        }
        if header.refused || header.listeners.is_empty() {
            return seq.into_iter().for_each(|seq| events.history.settle(seq));
        }
        let seconds = caller.var(TURN_VARIABLE).and_then(|seconds| seconds.parse().ok());
        let flight = Arc::new(Flight {
            events: events.clone(),
            seq,
            caller: caller.clone(),
            bytes: size::of_event(&header, &document),
            turn: seconds.and_then(|s| Duration::try_from_secs_f64(s).ok()).unwrap_or(TURN),
            unconcluded: AtomicUsize::new(header.listeners.len()),
            header,
            document,
        });
        for (index, listener) in flight.header.listeners.iter().enumerate() {
            let (delivery, receipt) = Delivery::new(&flight, index);
            self.receipts.push((listener.clone(), receipt));
            match Subscriber::of(listener, &flight.header.tool) {
                _ if !is_daemon => delivery.launch(),
                None => events.queues.start(delivery),
                Some(subscriber) => {
                    let mut foreign = self.intake.foreign.remove(&subscriber).unwrap_or_default();
                    let over = foreign.iter().take_while(|one| !one.holds_queue(&events.history));
                    foreign.drain(..over.count());
                    events.queues.push(subscriber, foreign, delivery);
                }
            }
        }
    }
}

impl Intake {
    /// Notes the deliveries in flight among the events that other processes added before this
    /// process's latest, `own`.
    fn look_back(&mut self, events: &Events, own: Option<u64>) {
        let Some(end) = own.or_else(|| Some(events.history.head().ok()?.next)) else { return };
        let seen = own.unwrap_or(end.saturating_sub(1));
        let unseen = std::mem::replace(&mut self.seen, seen) + 1..end;
        if unseen.is_empty() {
            return;
        }
        self.foreign.retain(|_, all| all.iter().rev().any(|one| one.holds_queue(&events.history)));
        for record in events.history.unsettled(unseen).into_iter().flatten() {
            let deliveries = record.header.listeners.iter().zip(&record.slots).enumerate();
            for (index, (listener, _)) in deliveries.filter(|(_, (_, slot))| slot.holds_queue()) {
                if let Some(subscriber) = Subscriber::of(listener, &record.header.tool) {
                    let foreign = self.foreign.entry(subscriber).or_default();
                    foreign.push(Foreign::new(record.seq, index));
                }
            }
        }
    }
}
