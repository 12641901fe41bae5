//! A sandbox may leave only a linked worktree or a subfolder writable. A narrative then waits in
//! an inbox there, and the next hook, which runs outside the sandbox, moves it into the relay.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use indexmap::IndexSet;
use kit_protocol::{IoContext, Result, text};

use super::{Durability, Held, Narrative, Sessions, Tambo};
use crate::relay::{json, site::Site};

const INBOX: &str = "inbox";

impl Site {
    fn inbox_folders(&self, sessions: &Sessions) -> IndexSet<PathBuf> {
        let own = [&self.project.worktree, &self.project.cwd];
        let others = sessions.list.iter().flat_map(|session| [&session.worktree, &session.cwd]);
        own.into_iter().chain(others).cloned().collect()
    }

    pub fn has_inbox(&self) -> bool {
        self.inbox_folders(&Sessions::default()).iter().any(|folder| Tambo::under(folder).exists())
    }

    /// Gives the file, if one of the caller's folders could take it.
    pub fn post_to_inbox(&self, narrative: &Narrative) -> Option<PathBuf> {
        let (time, unique) = (narrative.at.0.as_millisecond(), getrandom::u32().ok()?);
        let name = format!("{INBOX}/{time}-{unique:08x}.json");
        let post = |tambo: Tambo| {
            tambo.prepare()?;
            tambo.write(&name, &json::pretty(narrative), Durability::Precious)?;
            tambo.path(&name)
        };
        let folders = self.inbox_folders(&Sessions::default());
        folders.iter().find_map(|folder| post(Tambo::under(folder)).ok())
    }

    /// The narratives that are waiting, with their files. One that cannot be read waits on.
    pub fn inbox(&self, sessions: &Sessions, deadline: Instant) -> Vec<(PathBuf, Narrative)> {
        let folders = self.inbox_folders(sessions);
        folders.iter().flat_map(|folder| self.waiting_in(folder, deadline)).collect()
    }

    fn waiting_in(&self, folder: &Path, deadline: Instant) -> Vec<(PathBuf, Narrative)> {
        let tambo = Tambo::under(folder);
        let names = tambo.list(INBOX).unwrap_or_default();
        if names.is_empty() || self.is_tracked(folder, deadline).unwrap_or(true) {
            return Vec::new();
        }
        let read = |name: &String| {
            let name = format!("{INBOX}/{name}");
            let narrative: Narrative = text::decode_json(&tambo.read(&name).ok()??).ok()?;
            // A signature that fails may be a nested project's, whose inbox this then is.
            let is_ours = narrative.signature.is_none() || narrative.is_signed(&self.key);
            Some((tambo.path(&name).ok()?, narrative.made_safe(self))).filter(|_| is_ours)
        };
        names.iter().filter(|name| name.ends_with(".json")).filter_map(read).collect()
    }

    pub fn collect_inbox(&self, held: &Held, sessions: &Sessions, deadline: Instant) -> Result<()> {
        for (file, narrative) in self.inbox(sessions, deadline) {
            self.store_narrative(held, narrative)?;
            std::fs::remove_file(&file).at("remove", &file)?;
        }
        Ok(())
    }
}
