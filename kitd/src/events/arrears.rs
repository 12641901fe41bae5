//! Writing how far a delivery has got, and writing it later when that fails, as it does while
//! descriptors have run out. Left unwritten, it would read as queued or running for ever.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::time::sleep;

use super::{Events, history::Slot};
use crate::{host::Busy, os::off_thread};

const PAUSE: Duration = Duration::from_millis(250);
/// Ten minutes' worth, after which the history is taken to be gone for good.
const ATTEMPTS: usize = 2_400;

/// There is something in it exactly while a task is paying it.
pub type Arrears = Mutex<Option<Owed>>;

#[derive(Default)]
pub struct Owed {
    /// By event and delivery.
    slots: BTreeMap<(u64, usize), Slot>,
    dropped: u64,
}

impl Events {
    /// It blocks.
    pub(super) fn record(self: &Arc<Self>, seq: u64, index: usize, slot: &Slot) {
        // First, so that the older state cannot be written after this one.
        if let Some(owed) = &mut *self.arrears.lock() {
            owed.slots.remove(&(seq, index));
        }
        if let Err(error) = self.history.write_slot(seq, index, slot) {
            tracing::warn!("{error}");
            self.owed().slots.insert((seq, index), slot.clone());
        }
    }

    /// Counts a delivery that never started, of an event that is not in the history.
    pub(super) fn record_drop(self: &Arc<Self>) {
        self.owed().dropped += 1;
    }

    fn owed(self: &Arc<Self>) -> MappedMutexGuard<'_, Owed> {
        MutexGuard::map(self.arrears.lock(), |arrears| {
            arrears.get_or_insert_with(|| {
                tokio::spawn(self.clone().keep_paying(self.host.busy()));
                Owed::default()
            })
        })
    }

    async fn keep_paying(self: Arc<Self>, _busy: Busy) {
        for attempt in 1..=ATTEMPTS {
            let is_stopping = self.host.stopping.run_until_cancelled(sleep(PAUSE)).await.is_none();
            let (events, is_last) = (self.clone(), is_stopping || attempt == ATTEMPTS);
            if off_thread(move || Ok(events.pay(is_last))).await != Ok(false) {
                return;
            }
        }
    }

    /// Whether nothing is owed any more.
    fn pay(&self, is_last: bool) -> bool {
        let (mut arrears, history) = (self.arrears.lock(), &self.history);
        let Some(Owed { slots, dropped }) = &mut *arrears else { return true };
        let paid: Vec<_> = slots
            .extract_if(.., |&(seq, index), slot| history.write_slot(seq, index, slot).is_ok())
            .collect();
        if *dropped > 0 && history.ledger().and_then(|mut all| all.add_dropped(*dropped)).is_ok() {
            *dropped = 0;
        }
        let is_over = is_last || (slots.is_empty() && *dropped == 0);
        arrears.take_if(|_| is_over);
        drop(arrears);
        for ((seq, _), _) in paid.into_iter().filter(|(_, slot)| !slot.is_active()) {
            history.settle(seq);
            self.audience.delivery_ended(seq);
        }
        is_over
    }
}
