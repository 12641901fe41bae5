//! Writing how far a delivery has got, and writing it later when that fails, as it does while
//! descriptors have run out. Left unwritten, it would read as queued or running for ever.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::sleep;

use super::{Events, history::Slot};
use crate::{host::Busy, os::off_thread};

const PAUSE: Duration = Duration::from_millis(250);
/// Ten minutes' worth, after which the history is taken to be gone for good.
const ATTEMPTS: usize = 2_400;

/// The slots that are owed, by event and delivery. There is a map exactly while a task pays them.
pub type Arrears = Mutex<Option<BTreeMap<(u64, usize), Slot>>>;

impl Events {
    /// It blocks.
    pub(super) fn record(self: &Arc<Self>, seq: u64, index: usize, slot: &Slot) {
        // First, so that the older state cannot be written after this one.
        if let Some(owed) = &mut *self.arrears.lock() {
            owed.remove(&(seq, index));
        }
        let Err(error) = self.history.write_slot(seq, index, slot) else { return };
        tracing::warn!("{error}");
        let mut arrears = self.arrears.lock();
        let owed = arrears.get_or_insert_with(|| {
            tokio::spawn(self.clone().keep_paying(self.host.busy()));
            BTreeMap::new()
        });
        owed.insert((seq, index), slot.clone());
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
        let (mut arrears, mut paid) = (self.arrears.lock(), Vec::new());
        if let Some(owed) = &mut *arrears {
            let write = |&(seq, index): &(u64, usize), slot: &mut Slot| {
                self.history.write_slot(seq, index, slot).is_ok()
            };
            paid.extend(owed.extract_if(.., write));
        }
        let is_over = arrears.take_if(|owed| is_last || owed.is_empty()).is_some();
        drop(arrears);
        for ((seq, _), _) in paid.into_iter().filter(|(_, slot)| !slot.is_active()) {
            self.history.settle(seq);
            self.audience.delivery_ended(seq);
        }
        is_over
    }
}
