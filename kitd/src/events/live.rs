//! Subscribers on a connection.
//!
//! Each reads the history from its own place in it. So one that is slow holds up nobody and costs
//! no memory, and each hears of the events that other processes add.

use std::sync::{Arc, Weak};

use kit_protocol::{
    Result,
    events::{EventNotice, FollowEvents, RecordedEvent},
};
use parking_lot::Mutex;
use tokio::sync::{broadcast, broadcast::error::RecvError, mpsc, watch};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Events, history::Header, listeners};
use crate::os::{
    off_thread,
    watch::{Change, PathWatcher, Target},
};

/// The most that is read for a subscriber before it has been sent.
const PAGE_EVENTS: usize = 256;
const PAGE_BYTES: usize = 1 << 20;

pub struct Audience {
    history_grew: watch::Sender<()>,
    unrecorded: broadcast::Sender<Arc<RecordedEvent>>,
    ended: broadcast::Sender<u64>,
    /// The watch on the history's folder, which lasts while anyone is subscribed.
    watcher: Mutex<Weak<DropGuard>>,
}

impl Default for Audience {
    fn default() -> Self {
        Self {
            history_grew: watch::Sender::new(()),
            unrecorded: broadcast::Sender::new(16),
            ended: broadcast::Sender::new(64),
            watcher: Mutex::default(),
        }
    }
}

impl Audience {
    pub fn announce(&self, seq: Option<u64>, header: &Header, document: &[u8]) {
        if seq.is_some() {
            self.history_grew.send_replace(());
        } else if self.unrecorded.receiver_count() > 0 {
            let document = serde_json::from_slice(document).ok();
            let event = RecordedEvent { document, ..header.describe(None, &[]) };
            let _ = self.unrecorded.send(Arc::new(event));
        }
    }

    pub fn delivery_ended(&self, seq: u64) {
        let _ = self.ended.send(seq);
    }
}

impl Events {
    pub async fn follow(
        self: Arc<Self>,
        request: FollowEvents,
    ) -> Result<mpsc::Receiver<EventNotice>> {
        let (sender, receiver) = mpsc::channel(1);
        let (watcher, audience) = (self.watch_history(), &self.audience);
        let mut history_grew = audience.history_grew.subscribe();
        let mut unrecorded = audience.unrecorded.subscribe();
        let mut ended = audience.ended.subscribe();
        let events = self.clone();
        let latest = off_thread(move || events.history.head()).await?.next.saturating_sub(1);
        let seq = request.after.unwrap_or(latest);
        let mut follower = Follower { events: self, request: Arc::new(request), seq, sender };
        tokio::spawn(async move {
            let _watcher = watcher;
            follower.send(0, None).await?;
            loop {
                follower.catch_up().await?;
                tokio::select! {
                    biased;
                    () = follower.sender.closed() => return None::<()>,
                    _ = history_grew.changed() => {}
                    event = unrecorded.recv() => match event {
                        Ok(event) if !is_wanted(&follower.request, &event) => {}
                        Ok(event) => follower.send(0, Some(Arc::unwrap_or_clone(event))).await?,
                        Err(RecvError::Lagged(missed)) => follower.send(missed, None).await?,
                        Err(RecvError::Closed) => return None,
                    },
                    Ok(seq) = ended.recv(), if follower.request.deliveries => {
                        follower.send_again(seq).await?;
                    }
                }
            }
        });
        Ok(receiver)
    }

    fn watch_history(self: &Arc<Self>) -> Arc<DropGuard> {
        let mut shared = self.audience.watcher.lock();
        shared.upgrade().unwrap_or_else(|| {
            let (events, unwanted) = (self.clone(), CancellationToken::new());
            let guard = Arc::new(unwanted.clone().drop_guard());
            *shared = Arc::downgrade(&guard);
            tokio::spawn(unwanted.run_until_cancelled_owned(async move {
                let mut watcher = PathWatcher::new(&events.host.polling);
                let targets = vec![Target::Folder(events.history.dir.clone())];
                while let Ok(armed) = watcher.watch(targets.clone()).await {
                    events.audience.history_grew.send_replace(());
                    while armed.changed().await != Change::Unknown {
                        events.audience.history_grew.send_replace(());
                    }
                    watcher = armed;
                }
            }));
            guard
        })
    }
}

/// Its methods give nothing once the subscription is over.
struct Follower {
    events: Arc<Events>,
    request: Arc<FollowEvents>,
    /// Events up to this one have been looked at.
    seq: u64,
    sender: mpsc::Sender<EventNotice>,
}

impl Follower {
    async fn send(&self, missed: u64, event: Option<RecordedEvent>) -> Option<()> {
        self.sender.send(EventNotice { seq: self.seq, missed, event }).await.ok()
    }

    async fn catch_up(&mut self) -> Option<()> {
        loop {
            let (events, request, after) = (self.events.clone(), self.request.clone(), self.seq);
            let page = off_thread(move || Page::read(&events, &request, after)).await.ok()?;
            for notice in page.notices {
                self.sender.send(notice).await.ok()?;
            }
            self.seq = page.seq;
            if page.is_last {
                return Some(());
            }
        }
    }

    async fn send_again(&self, seq: u64) -> Option<()> {
        let events = self.events.clone();
        let read = move || Ok(events.history.read_if_whole(seq).map(|record| record.describe()));
        match off_thread(read).await.ok()? {
            Some(event) if seq <= self.seq && is_wanted(&self.request, &event) => {
                self.send(0, Some(event)).await
            }
            _ => Some(()),
        }
    }
}

struct Page {
    notices: Vec<EventNotice>,
    seq: u64,
    is_last: bool,
}

impl Page {
    fn read(events: &Events, request: &FollowEvents, after: u64) -> Result<Self> {
        let head = events.history.head()?;
        // A place beyond the end is in a history that has since been deleted: all of this is new.
        let after = if after < head.next { after } else { 0 };
        let mut seq = after.max(head.oldest.saturating_sub(1));
        let (mut notices, mut missed, mut bytes) = (Vec::new(), seq - after, 0);
        while seq + 1 < head.next && notices.len() < PAGE_EVENTS && bytes < PAGE_BYTES {
            seq += 1;
            match events.history.read_if_whole(seq) {
                Some(record) if !is_wanted(request, &record.describe()) => {}
                record => match record.and_then(|mut one| one.describe_with_document().ok()) {
                    None => missed += 1,
                    Some(event) => {
                        bytes += event.document.as_ref().map_or(0, |all| all.json().len());
                        let missed = std::mem::take(&mut missed);
                        notices.push(EventNotice { seq, missed, event: Some(event) });
                    }
                },
            }
        }
        notices.extend((missed > 0).then_some(EventNotice { seq, missed, event: None }));
        Ok(Self { notices, seq, is_last: seq + 1 >= head.next })
    }
}

fn is_wanted(request: &FollowEvents, event: &RecordedEvent) -> bool {
    (request.deliveries || (!event.refused && event.redelivery_of.is_none()))
        && request.tool.as_ref().is_none_or(|tool| *tool == event.tool)
        && request.events.as_ref().is_none_or(|names| names.contains(&event.event))
        && listeners::filter_test(&event.attributes)(request.filter.as_ref())
}
