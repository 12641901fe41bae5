//! What a person can do about a delivery: send it again, or give up on it.

use std::sync::Arc;

use kit_protocol::{
    Context, Error, ErrorCode, IoContext, Result,
    events::{DeliveryState, Dismissed, Emitted, EventListener, ListenerSource},
};

use super::{
    Events,
    emit::depth_of,
    history::{Header, Record, Slot, delivery_id},
    intake::Admission,
    listeners,
    report::no_such_event,
};

/// An event, or one of its deliveries by index.
#[derive(Clone, Copy)]
struct Id {
    seq: u64,
    index: Option<usize>,
}

impl Id {
    fn parse(id: &str) -> Result<Self> {
        let parsed = || match id.split_once('.') {
            None => Some(Self { seq: id.parse().ok()?, index: None }),
            Some((seq, place)) => {
                let index = place.parse::<usize>().ok()?.checked_sub(1)?;
                Some(Self { seq: seq.parse().ok()?, index: Some(index) })
            }
        };
        parsed().ok_or_else(|| {
            Error::invalid_params(format!("{id:?} is not an event's or a delivery's id"))
                .with_hint("they look like 12 and 12.1; `kitctl history` lists them")
        })
    }

    /// The event, and the indexes of the deliveries that this names. Call it under the lock.
    fn look_up(self, events: &Events) -> Result<(Record, Vec<usize>)> {
        let record = events.history.read(self.seq)?.ok_or_else(|| no_such_event(self.seq))?;
        let count = record.slots.len();
        match self.index {
            None => Ok((record, (0..count).collect())),
            Some(index) if index < count => Ok((record, vec![index])),
            Some(index) => {
                let message = format!("there is no delivery {}", delivery_id(self.seq, index));
                let hint = format!("`kitctl history {}` lists that event's", self.seq);
                Err(Error::new(ErrorCode::NOT_FOUND, message).with_hint(hint))
            }
        }
    }
}

impl Events {
    pub async fn redeliver(self: Arc<Self>, id: &str, ctx: Context) -> Result<Emitted> {
        let id = Id::parse(id)?;
        self.admit(move |admission| redeliver(admission, id, &ctx.into())).await
    }

    pub fn dismiss(&self, id: &str) -> Result<Dismissed> {
        let (history, mut dismissed) = (&self.history, Vec::new());
        let ids = if id == "all" {
            history.ledger()?.forget_dropped()?;
            let open = history.unsettled(0..history.head()?.next)?;
            let open = open.filter(|record| record.outstanding() > 0);
            open.map(|record| Id { seq: record.seq, index: None }).collect()
        } else {
            vec![Id::parse(id)?]
        };
        for id in ids {
            let ledger = history.ledger()?;
            let (record, indexes) = id.look_up(self)?;
            for index in indexes.into_iter().filter(|index| record.slots[*index].is_outstanding()) {
                let slot = Slot { state: DeliveryState::Dismissed, ..record.slots[index].clone() };
                history.write_slot(id.seq, index, &slot)?;
                dismissed.push(delivery_id(id.seq, index));
            }
            drop(ledger);
            history.settle(id.seq);
        }
        Ok(Dismissed { dismissed })
    }
}

fn redeliver(admission: &mut Admission<'_>, id: Id, ctx: &Arc<Context>) -> Result<()> {
    let events = admission.events;
    // Held from the reading to the marking, so that two people cannot both send one delivery.
    let mut ledger = events.history.ledger()?;
    let (mut record, mut indexes) = id.look_up(events)?;
    indexes.retain(|index| match record.slots[*index].state {
        DeliveryState::Undelivered => true,
        DeliveryState::Queued | DeliveryState::Running | DeliveryState::Redelivered => false,
        // One that may have run goes again only if it is asked for by its own id.
        _ => id.index.is_some(),
    });
    if indexes.is_empty() {
        return Err(nothing_to_send(id, &record));
    }
    let document = record.take_document().at("read an event in", &events.history.dir)?;
    let (old, current) = (&record.header, events.listeners(&record.header.tool)?);
    let current = listeners::matching(&current, &old.event, &old.attributes);
    let listeners = indexes.iter().filter_map(|index| old.listeners.get(*index));
    let header = Header {
        depth: depth_of(ctx),
        refused: false,
        redelivery_of: Some(id.seq),
        listeners: listeners.map(|listener| brought_up_to_date(listener, &current)).collect(),
        ..old.clone()
    };
    let seq = ledger.append(&header, &Slot::new(DeliveryState::Queued), &document)?;
    for index in indexes {
        let slot = Slot { state: DeliveryState::Redelivered, ..record.slots[index].clone() };
        if let Err(error) = events.history.write_slot(id.seq, index, &slot) {
            admission.warnings.push(format!("the first delivery is not marked as sent: {error}"));
        }
    }
    drop(ledger);
    events.history.settle(id.seq);
    events.audience.announce(Some(seq), &header, &document);
    admission.dispatch(Some(seq), header, document, ctx);
    Ok(())
}

/// A handler that failed to start is often put right by reinstalling its tool somewhere else.
fn brought_up_to_date(recorded: &EventListener, current: &[EventListener]) -> EventListener {
    let own: Vec<_> = current.iter().filter(|other| other.owner == recorded.owner).collect();
    match own[..] {
        [only] if recorded.source == ListenerSource::Registry && only.events == recorded.events => {
            only.clone()
        }
        _ => recorded.clone(),
    }
}

fn nothing_to_send(Id { seq, index }: Id, record: &Record) -> Error {
    match index {
        Some(index) => {
            let (id, state) = (delivery_id(seq, index), record.slots[index].state);
            Error::invalid_params(format!("delivery {id} is already {state}"))
                .with_hint("`kitctl history` shows what became of it")
        }
        None => Error::invalid_params(format!("event {seq} has nothing undelivered")).with_hint(
            format!("to run a handler that may have run already, give its own id, such as {seq}.1"),
        ),
    }
}
