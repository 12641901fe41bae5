//! A queue for each subscriber, whose next handler starts when the previous one's turn is over.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use kit_protocol::events::{EventListener, ListenerSource, QUEUE_BYTES, QUEUE_EVENTS};
use parking_lot::Mutex;
use tokio::{
    sync::Semaphore,
    task::spawn_blocking,
    time::{Instant, sleep, timeout_at},
};
use tokio_util::sync::CancellationToken;

use super::{
    Events,
    delivery::Delivery,
    history::{History, STOPPED},
    size,
};
use crate::{host::Host, os::off_thread};

/// How long a daemon that has been replaced goes on with its queues. Any other stop is overdue first.
const DRAIN: Duration = Duration::from_secs(600);
/// How long another daemon's deliveries are waited for, in case it is suspended.
const FOREIGN_WAIT: Duration = Duration::from_secs(720);
/// Nothing tells of the exit of another process's child, so it is looked for.
const FOREIGN_CHECK: Duration = Duration::from_millis(20);
/// The threads that may be starting handlers at once.
const LAUNCHERS: usize = 16;

/// Whose queue a delivery joins.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Subscriber {
    owner: String,
    /// Two emitters' own listeners are strangers, even if both call their owner `config.json`.
    configured_in: Option<String>,
}

impl Subscriber {
    /// Nobody's if the listener has opted out of order.
    pub fn of(listener: &EventListener, emitter: &str) -> Option<Self> {
        (listener.ordered != Some(false)).then(|| Self {
            owner: listener.owner.clone(),
            configured_in: (listener.source == ListenerSource::Config).then(|| emitter.into()),
        })
    }
}

/// An earlier delivery that another process answers for, or has left running.
#[derive(Clone, Copy)]
pub struct Foreign {
    seq: u64,
    index: usize,
    deadline: Instant,
}

impl Foreign {
    pub fn new(seq: u64, index: usize) -> Self {
        Self { seq, index, deadline: Instant::now() + FOREIGN_WAIT }
    }

    pub fn holds_queue(&self, history: &History) -> bool {
        let record = history.read_if_whole(self.seq);
        record.is_some_and(|record| record.slots.get(self.index).is_some_and(|s| s.holds_queue()))
    }
}

enum Waiting {
    /// With what it adds to its queue's `bytes`.
    Own(Delivery, usize),
    Foreign(Foreign),
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Waiting>,
    bytes: usize,
}

impl Queue {
    /// A request's environment is held once, so only the first of its deliveries answers for it.
    fn cost_of(&self, delivery: &Delivery) -> usize {
        let caller = &delivery.flight.caller;
        let is_counted = matches!(
            self.waiting.back(),
            Some(Waiting::Own(last, _)) if Arc::ptr_eq(&last.flight.caller, caller)
        );
        let env = if is_counted { 0 } else { size::of_env(&caller.env) };
        delivery.flight.bytes + size::of_delivery(delivery.listener()) + env
    }
}

pub struct Queues {
    /// A subscriber is here only while a task works through its queue.
    active: Mutex<HashMap<Subscriber, Queue>>,
    /// Fires when a stop can wait no longer for the queues.
    closed: CancellationToken,
    launchers: Arc<Semaphore>,
}

impl Queues {
    pub fn new(host: &Host) -> Self {
        let launchers = Arc::new(Semaphore::new(LAUNCHERS));
        Self { active: Mutex::default(), closed: host.overdue.child_token(), launchers }
    }

    /// Starts a handler on another thread, outside any queue.
    pub fn start(&self, delivery: Delivery) {
        let launch = move |permit| {
            spawn_blocking(move || {
                delivery.launch();
                drop(permit);
            });
        };
        match self.launchers.clone().try_acquire_owned() {
            Ok(permit) => launch(Some(permit)),
            Err(_) => {
                let permit = self.launchers.clone().acquire_owned();
                tokio::spawn(async { launch(permit.await.ok()) });
            }
        }
    }

    /// Starts a handler after its subscriber's earlier ones, `foreign` included. It may block.
    pub fn push(&self, subscriber: Subscriber, foreign: Vec<Foreign>, mut delivery: Delivery) {
        let events = delivery.flight.events.clone();
        let must_wait = !foreign.is_empty() || self.active.lock().contains_key(&subscriber);
        // One that is sure to fail fails now, while its emitter can still be told.
        let is_hopeless = must_wait && !delivery.can_start();

        let mut active = self.active.lock();
        if self.closed.is_cancelled() {
            drop(active);
            return delivery.give_up(STOPPED);
        }
        let was_idle = !active.contains_key(&subscriber);
        let queue = active.entry(subscriber.clone()).or_default();
        queue.waiting.extend(foreign.into_iter().map(Waiting::Foreign));
        let (mut turn, mut overflow, size) = (None, None, queue.cost_of(&delivery));
        if was_idle && queue.waiting.is_empty() {
            turn = Some(delivery.over.clone());
            self.start(delivery);
        } else if is_hopeless {
            self.start(delivery);
        } else if queue.waiting.len() >= QUEUE_EVENTS || queue.bytes + size > QUEUE_BYTES {
            overflow = Some(delivery);
        } else {
            delivery.answer(Ok(()));
            queue.bytes += size;
            queue.waiting.push_back(Waiting::Own(delivery, size));
        }
        drop(active);
        if was_idle {
            tokio::spawn(serve(events, subscriber, turn));
        }
        if let Some(delivery) = overflow {
            let mebibytes = QUEUE_BYTES >> 20;
            let limit = format!("{QUEUE_EVENTS} events or {mebibytes} MiB");
            delivery.give_up(&format!("its queue is at the limit of {limit}"));
        }
    }

    /// Nothing once the queue is empty, which also ends it.
    fn pop(&self, subscriber: &Subscriber) -> Option<Waiting> {
        let mut active = self.active.lock();
        let queue = active.get_mut(subscriber)?;
        let next = queue.waiting.pop_front();
        match &next {
            Some(Waiting::Own(_, size)) => queue.bytes -= size,
            Some(Waiting::Foreign(_)) => {}
            None => drop(active.remove(subscriber)),
        }
        next
    }
}

async fn serve(events: Arc<Events>, subscriber: Subscriber, turn: Option<CancellationToken>) {
    let queues = &events.queues;
    let work = async {
        if let Some(turn) = turn {
            turn.cancelled().await;
        }
        while let Some(next) = queues.pop(&subscriber) {
            match next {
                Waiting::Own(delivery, _) => {
                    let turn = delivery.over.clone();
                    queues.start(delivery);
                    turn.cancelled().await;
                }
                Waiting::Foreign(foreign) => {
                    let _ = timeout_at(foreign.deadline, outwait(&events, foreign)).await;
                }
            }
        }
    };
    let drain_deadline = async {
        events.host.stopping.cancelled().await;
        sleep(DRAIN).await;
        queues.closed.cancel();
    };
    tokio::select! {
        biased;
        () = queues.closed.cancelled() => {}
        () = drain_deadline => {}
        () = work => return,
    }
    let left = queues.active.lock().remove(&subscriber).unwrap_or_default().waiting;
    spawn_blocking(|| {
        for waiting in left {
            if let Waiting::Own(delivery, _) = waiting {
                delivery.give_up(STOPPED);
            }
        }
    });
}

async fn outwait(events: &Arc<Events>, foreign: Foreign) {
    loop {
        let events = events.clone();
        if off_thread(move || Ok(foreign.holds_queue(&events.history))).await != Ok(true) {
            return;
        }
        sleep(FOREIGN_CHECK).await;
    }
}
