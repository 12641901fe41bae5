//! Saving a narrative, from inside an agent's sandbox too.
//!
//! A sandbox may leave only a linked worktree or a subfolder writable. The narrative then waits in
//! an inbox there, and the next hook, which runs outside the sandbox, moves it into the relay.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use kit_protocol::{
    Context, Error, ErrorCode, IoContext, Result,
    relay::{RelaySave, RelaySaved},
    text,
};

use super::{
    Relay,
    activity::Spent,
    capture::summary,
    json,
    site::{Site, patiently},
    store::{Durability, Held, Narrative, Sessions, Tambo},
    time::Time,
};
use crate::agents;

const NARRATIVE_BYTES: usize = 64 << 10;
const INBOX: &str = "inbox";

impl Relay {
    pub fn save(self: &Arc<Self>, request: RelaySave, ctx: &Context) -> Result<RelaySaved> {
        let given = request.narrative.trim();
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
        let given = given.replace("\r\n", "\n").replace('\r', "\n");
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
            site.collect_inbox(&held, &site.sessions(), deadline)?;
            site.store_narrative(&held, narrative.clone())
        });
        let file = match stored {
            Err(error) if error.code == ErrorCode::IO || error.code == ErrorCode::TIMEOUT => {
                let folders = site.inbox_folders(&Sessions::default());
                let posted = folders.iter().find_map(|folder| post(folder, &narrative).ok());
                notes
                    .push(format!("it waits for the next hook to move it into the relay: {error}"));
                posted.ok_or(error)?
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

fn post(folder: &Path, narrative: &Narrative) -> Result<PathBuf> {
    let tambo = Tambo::under(folder);
    let unique = getrandom::u32().map_err(Error::internal)?;
    let name = format!("{INBOX}/{}-{unique:08x}.json", narrative.at.0.as_millisecond());
    tambo.prepare()?;
    tambo.write(&name, &json::pretty(narrative), Durability::Precious)?;
    tambo.path(&name)
}

impl Site {
    fn inbox_folders(&self, sessions: &Sessions) -> indexmap::IndexSet<PathBuf> {
        let own = [&self.project.worktree, &self.project.cwd];
        let others = sessions.list.iter().flat_map(|session| [&session.worktree, &session.cwd]);
        own.into_iter().chain(others).cloned().collect()
    }

    pub fn has_inbox(&self) -> bool {
        self.inbox_folders(&Sessions::default()).iter().any(|folder| Tambo::under(folder).exists())
    }

    /// The narratives that are waiting, with their files.
    pub fn inbox(&self, sessions: &Sessions, deadline: Instant) -> Vec<(PathBuf, Narrative)> {
        let mut waiting = Vec::new();
        for folder in self.inbox_folders(sessions) {
            let tambo = Tambo::under(&folder);
            let names = tambo.list(INBOX);
            if names.is_empty() || self.is_tracked(&folder, deadline) {
                continue;
            }
            waiting.extend(names.iter().filter(|name| name.ends_with(".json")).filter_map(
                |name| {
                    let name = format!("{INBOX}/{name}");
                    let narrative: Narrative = text::decode_json(&tambo.read(&name).ok()??).ok()?;
                    // A signature that fails may be a nested project's, whose inbox this then is.
                    let is_ours = narrative.signature.is_none() || narrative.is_signed(&self.key);
                    Some((tambo.path(&name).ok()?, narrative.made_safe(self))).filter(|_| is_ours)
                },
            ));
        }
        waiting
    }

    pub fn collect_inbox(&self, held: &Held, sessions: &Sessions, deadline: Instant) -> Result<()> {
        for (file, narrative) in self.inbox(sessions, deadline) {
            self.store_narrative(held, narrative)?;
            std::fs::remove_file(&file).at("remove", &file)?;
        }
        Ok(())
    }
}
