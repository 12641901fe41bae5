//! The history as people ask for it, and the events' part of `kitctl doctor`.

use std::collections::BTreeMap;

use kit_protocol::{
    Error, ErrorCode, IoContext, Result,
    daemon::{Finding, Severity},
    events::{EventHistory, ListHistory, RecordedEvent},
};

use super::{
    Events,
    history::{Record, delivery_id},
};

const USUAL_LIMIT: usize = 20;

impl Events {
    pub fn list(&self, request: &ListHistory) -> Result<EventHistory> {
        let (head, limit) = (self.history.head()?, request.limit.unwrap_or(USUAL_LIMIT));
        let is_wanted =
            |record: &Record| request.tool.as_ref().is_none_or(|tool| *tool == record.header.tool);
        let (mut events, mut outstanding) = (BTreeMap::new(), 0);
        for record in self.history.unsettled(0..head.next)?.filter(is_wanted) {
            if record.outstanding() > 0 {
                outstanding += record.outstanding();
                events.insert(record.seq, record.describe());
            }
            if events.len() > limit {
                events.pop_first();
            }
        }
        if !request.undelivered {
            let latest = (head.oldest..head.next).rev();
            let latest = latest.filter_map(|seq| self.history.read_if_whole(seq));
            let latest = latest.filter(is_wanted).take(limit);
            events.extend(latest.map(|record| (record.seq, record.describe())));
        }
        let events = events.into_values().collect();
        Ok(EventHistory { events, outstanding, dropped: head.dropped })
    }

    pub fn get(&self, seq: u64) -> Result<RecordedEvent> {
        let mut record = self.history.read(seq)?.ok_or_else(|| no_such_event(seq))?;
        let event = record.describe_with_document().at("read an event in", &self.history.dir)?;
        Ok(RecordedEvent { env: Some(record.header.env), ..event })
    }

    /// Only warnings: the exit status of `doctor` follows the tools' own health.
    pub fn findings(&self) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        let mut warn = |message: String, hint: String| {
            findings.push(Finding {
                area: "events".into(),
                severity: Severity::Warning,
                message,
                hint,
            });
        };
        if let Some(failure) = self.recording_failure.lock().clone() {
            warn(failure, "free some space, or make that folder writable".into());
        }
        let head = self.history.head()?;
        for (owner, (count, id, latest)) in self.outstanding_by_owner(head.next)? {
            let amount = if count == 1 { "1 event".into() } else { format!("{count} events") };
            warn(
                format!("{amount} undelivered to {owner}; the latest is {latest}"),
                format!(
                    "see `kitctl history --undelivered`, then `kitctl redeliver {id}` or \
                     `kitctl dismiss {id}`"
                ),
            );
        }
        if head.dropped > 0 {
            warn(
                format!("the history had no room to keep {} undelivered events", head.dropped),
                "they cannot be sent again; `kitctl dismiss all` clears this".into(),
            );
        }
        Ok(findings)
    }

    /// How many each subscriber has, and the id and the story of the latest.
    fn outstanding_by_owner(&self, next: u64) -> Result<BTreeMap<String, (usize, String, String)>> {
        let mut owners = BTreeMap::<_, (usize, _, _)>::new();
        for Record { seq, header, slots, .. } in self.history.unsettled(0..next)? {
            let deliveries = header.listeners.iter().zip(&slots).enumerate();
            for (index, (listener, slot)) in deliveries.filter(|(_, (_, s))| s.is_outstanding()) {
                let problem = slot.problem.as_deref().unwrap_or_default();
                let story = format!("{}:{} ({problem})", header.tool, header.event);
                let tally = owners.entry(listener.owner.clone()).or_default();
                *tally = (tally.0 + 1, delivery_id(seq, index), story);
            }
        }
        Ok(owners)
    }
}

pub fn no_such_event(seq: u64) -> Error {
    Error::new(ErrorCode::NOT_FOUND, format!("event {seq} is not in the history"))
        .with_hint("`kitctl history` lists the events that are")
}
