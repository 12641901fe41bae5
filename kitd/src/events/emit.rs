//! Accepting events: match, record, dispatch.

use std::{path::Path, sync::Arc};

use indexmap::IndexMap;
use kit_protocol::{
    Context, Error, Result,
    events::{
        CHAIN_DEPTH, CHAIN_TOO_DEEP, DEPTH_VARIABLE, DeliveryState, EMIT_DELIVERY_BYTES,
        EVENTS_PER_EMIT, Emit, Emitted, EventListener, EventOccurrence, NO_EVENTS_VARIABLE,
    },
    text,
};
use serde_json::{json, value::RawValue};

use super::{
    Events,
    history::{Header, Slot},
    intake::Admission,
    listeners, size,
};

const NAME_BYTES: usize = 256;

impl Events {
    pub async fn emit(self: Arc<Self>, emit: Emit, ctx: Context) -> Result<Emitted> {
        if ctx.flag(NO_EVENTS_VARIABLE) || emit.suppress_env_vars.iter().any(|name| ctx.flag(name))
        {
            return Ok(Emitted { suppressed: true, ordered: true, ..Emitted::default() });
        }
        if emit.events.len() > EVENTS_PER_EMIT {
            let message = format!("the batch is over the limit of {EVENTS_PER_EMIT} events");
            return Err(Error::limit(message));
        }
        let is_refused = depth_of(&ctx) > CHAIN_DEPTH && !emit.events.is_empty();
        let emitted = self.admit(move |admission| accept(admission, emit, &ctx.into())).await?;
        if is_refused {
            return Err(Error::new(CHAIN_TOO_DEEP, too_deep())
                .with_hint("handlers are emitting in a loop; `kitctl history` shows which")
                .with_details(json!({ "seqs": emitted.seqs })));
        }
        Ok(emitted)
    }
}

/// The depth of an event that this caller emits.
pub fn depth_of(ctx: &Context) -> u32 {
    ctx.var(DEPTH_VARIABLE).and_then(|depth| depth.parse().ok()).unwrap_or(0_u32).saturating_add(1)
}

fn too_deep() -> String {
    format!("the chain of events is over the limit of {CHAIN_DEPTH}")
}

fn accept(admission: &mut Admission<'_>, emit: Emit, ctx: &Arc<Context>) -> Result<()> {
    let events = admission.events;
    let own_log = || events.host.paths.instance_dir.join("events.log");
    let log_path = emit.log_path.map_or_else(own_log, |path| ctx.absolute(path));
    // Everything that can be refused is, before anything is done.
    let registered = events.listeners_of_each(emit.events.iter().map(|event| &*event.tool))?;
    let (mut prepared, mut delivery_bytes) = (Vec::new(), 0);
    for occurrence in emit.events {
        let candidates = emit.extra_listeners.iter().chain(&registered[&occurrence.tool]);
        let listeners = listeners::matching(candidates, &occurrence.event, &occurrence.attributes);
        delivery_bytes += listeners.iter().map(size::of_delivery).sum::<usize>();
        if delivery_bytes > EMIT_DELIVERY_BYTES {
            let limit = EMIT_DELIVERY_BYTES >> 20;
            let message = format!("the batch's deliveries are over the limit of {limit} MiB");
            return Err(Error::limit(message).with_hint("emit fewer events at a time"));
        }
        prepared.push(prepare(occurrence, listeners, &log_path, ctx)?);
    }

    let (mut failure, mut needs_trimming) = (None::<Error>, false);
    for (header, document) in prepared {
        let first = match header.refused {
            true => Slot::undelivered(&too_deep()),
            false => Slot::new(DeliveryState::Queued),
        };
        let mut record = || {
            let mut ledger = events.history.ledger()?;
            let seq = ledger.append(&header, &first, &document)?;
            needs_trimming = ledger.needs_trimming();
            Ok(seq)
        };
        // The event goes out regardless: the disk may be full of the recording that it stops.
        let seq = match failure {
            Some(_) => None,
            None => record().map_err(|error| failure = Some(error)).ok(),
        };
        events.audience.announce(seq, &header, &document);
        admission.dispatch(seq, header, document, ctx);
    }
    if needs_trimming && let Err(error) = events.history.ledger().and_then(|mut all| all.trim()) {
        tracing::warn!("{error}");
    }
    let failure = failure.map(|error| format!("events are not being recorded: {error}"));
    admission.warnings.extend(failure.clone());
    *events.recording_failure.lock() = failure;
    Ok(())
}

/// The event's header, and the line that its handlers read.
fn prepare(
    occurrence: EventOccurrence,
    listeners: Vec<EventListener>,
    log_path: &Path,
    ctx: &Context,
) -> Result<(Header, Vec<u8>)> {
    let EventOccurrence { tool, event, attributes, document, mut env } = occurrence;
    for (what, name) in [("tool", &tool), ("event", &event)] {
        if name.is_empty() || name.len() > NAME_BYTES || name.contains(char::is_control) {
            let rule = format!("1 to {NAME_BYTES} bytes with no control characters");
            return Err(Error::invalid_params(format!("the {what}'s name must be {rule}")));
        }
    }
    let fired_at = text::now();
    let added = [("event", &event), ("source", &tool), ("firedAt", &fired_at)];
    let line = overlay(document.json(), added)
        .map_err(|cause| Error::invalid_params(format!("the event's document is bad: {cause}")))?;
    env.retain(|name, value| ctx.var(name) != Some(value));
    let depth = depth_of(ctx);
    let header = Header {
        tool,
        event,
        fired_at,
        attributes,
        depth,
        refused: depth > CHAIN_DEPTH,
        redelivery_of: None,
        log_path: log_path.into(),
        env,
        listeners,
    };
    Ok((header, line))
}

/// The object with these keys set, as a line. Its own values pass through unparsed.
fn overlay(object: &str, added: [(&str, &String); 3]) -> serde_json::Result<Vec<u8>> {
    let values = added.iter().map(|(_, value)| serde_json::value::to_raw_value(value));
    let values = values.collect::<Result<Vec<_>, _>>()?;
    let mut members: IndexMap<String, &RawValue> = serde_json::from_str(object)?;
    members.extend(added.iter().zip(&values).map(|((key, _), value)| (key.to_string(), &**value)));
    let mut line = Vec::with_capacity(object.len() + 128);
    serde_json::to_writer(&mut line, &members)?;
    line.push(b'\n');
    Ok(line)
}
