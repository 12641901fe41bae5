//! Saving a narrative, from inside an agent's sandbox too.

use std::sync::Arc;

use kit_protocol::{
    Context, Error, ErrorCode, Result,
    relay::{RelaySave, RelaySaved},
};

use super::{
    Relay, activity::Spent, capture::summary, site::patiently, store::Narrative, time::Time,
};
use crate::agents;

const NARRATIVE_BYTES: usize = 64 << 10;

impl Relay {
    pub fn save(self: &Arc<Self>, request: RelaySave, ctx: &Context) -> Result<RelaySaved> {
        let given = request.narrative.trim().replace("\r\n", "\n").replace('\r', "\n");
        if given.is_empty() {
            return Err(Error::invalid_input("the narrative is empty, so the saved one was kept")
                .with_hint("pipe the text to `kitctl relay save`"));
        } else if given.len() > NARRATIVE_BYTES {
            let message =
                format!("the narrative is over the limit of {} KiB", NARRATIVE_BYTES >> 10);
            return Err(Error::limit(message).with_hint("120 to 200 words are enough"));
        }
        let (site, deadline) = (self.site(ctx)?, patiently());
        site.config().refuse_if_patterns_are_lost()?;
        let redacted = site.config().redactor.redact(&given);
        let author = request.author.unwrap_or_else(|| calling_agent(ctx).into());
        let mut narrative = Narrative {
            at: Time::now(),
            author: Some(summary::shorten(&site.redact(&author), 60)),
            branch: site.branch.clone(),
            head: site.project.git_dir.as_ref().and_then(|_| site.git(deadline).head()),
            text: redacted.text,
            signature: None,
        };
        let mut notes = site.config().problems.clone();
        if let Err(error) = narrative.sign(&site.key) {
            notes.push(format!("it will be shown as unverified: {error}"));
        }
        let stored = site.hold(site.join_queue()?, deadline).and_then(|held| {
            site.collect_inbox(&held, &site.sessions()?, deadline)?;
            site.store_narrative(&held, narrative.clone())
        });
        let file = match stored {
            Err(error) if error.code == ErrorCode::IO || error.code == ErrorCode::TIMEOUT => {
                notes
                    .push(format!("it waits for the next hook to move it into the relay: {error}"));
                site.post_to_inbox(&narrative).ok_or(error)?
            }
            stored => stored?,
        };
        self.note_spent(narrative.author(), Spent::Narrative, narrative.at);
        Ok(RelaySaved { branch: narrative.branch, file, redactions: redacted.count, notes })
    }
}

fn calling_agent(ctx: &Context) -> &'static str {
    let variable = |agent: &agents::Agent| agent.relay?.marker_variable();
    let caller =
        agents::all().filter(|agent| variable(agent).is_some_and(|it| ctx.flag(it))).last();
    caller.map_or("user", |agent| agent.id.as_str())
}
