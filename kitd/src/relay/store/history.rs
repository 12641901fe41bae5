//! Narratives, and the history that keeps every one.

use kit_protocol::{IoContext, Result, relay::RelayNarrative};
use serde::{Deserialize, Serialize};

use super::{Durability, Held, Key};
use crate::relay::{json, site::Site, time::Time};

const FOLDER: &str = "historia";
const CURRENT: &str = "historia/entries.jsonl";
/// Past this the file is set aside under another name, where `why` still finds it.
const ROTATE_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Narrative {
    #[serde(default)]
    pub at: Time,
    pub author: Option<String>,
    pub branch: Option<String>,
    /// The commit that was checked out when it was written.
    pub head: Option<String>,
    #[serde(rename = "narrative")]
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

impl Narrative {
    pub fn sign(&mut self, key: &Key) -> Result<()> {
        self.signature = Some(key.sign("narrative", &self.body())?);
        Ok(())
    }

    pub fn is_signed(&self, key: &Key) -> bool {
        let verify = |given: &String| key.verifies("narrative", &self.body(), given);
        self.signature.as_ref().is_some_and(|given| verify(given).unwrap_or(false))
    }

    fn body(&self) -> Vec<u8> {
        let Self { at, author, branch, head, text, .. } = self;
        serde_json::to_vec(&(at, author, branch, head, text)).unwrap_or_default()
    }

    pub fn author(&self) -> &str {
        self.author.as_deref().unwrap_or("unknown")
    }

    /// One that kit did not sign may never have been redacted.
    pub fn made_safe(mut self, site: &Site) -> Self {
        if !self.is_signed(&site.key) {
            self.text = site.redact(&self.text);
            self.author = self.author.map(|author| site.redact(&author));
        }
        self
    }

    /// Redacted again, since the user may have added patterns.
    pub fn shown(&self, site: &Site) -> RelayNarrative {
        RelayNarrative {
            at: self.at.to_string(),
            author: site.redact(self.author()),
            branch: self.branch.clone(),
            text: site.redact(&self.text),
        }
    }
}

fn entries(bytes: &[u8]) -> impl DoubleEndedIterator<Item = Narrative> {
    bytes
        .split(|byte| *byte == b'\n')
        .filter(|line| !line.is_empty())
        .filter_map(|line| serde_json::from_value(json::parse(line)?).ok())
}

impl Site {
    /// The newest `count` that are wanted, newest first. Older files are read only if need be.
    pub fn history(
        &self,
        count: usize,
        is_wanted: impl Fn(&Narrative) -> bool,
    ) -> Result<Vec<Narrative>> {
        let mut found = Vec::new();
        // `entries-<time>.jsonl` sorts before `entries.jsonl`.
        for name in self.tambo.list(FOLDER)?.iter().rev().filter(|it| it.ends_with(".jsonl")) {
            if found.len() < count {
                let bytes = self.tambo.read(&format!("{FOLDER}/{name}"))?.unwrap_or_default();
                found.extend(entries(&bytes).rev().filter(&is_wanted).take(count - found.len()));
            }
        }
        Ok(found)
    }

    /// The history's last line alone, which is all that a session start has time for.
    pub fn latest_narrative(&self) -> Option<Narrative> {
        entries(&self.tambo.read(CURRENT).ok()??).next_back()
    }

    /// Adds a narrative to the history, unless it is already its branch's last.
    pub fn keep_in_history(&self, _: &Held, narrative: &Narrative) -> Result<()> {
        let mut bytes = self.tambo.read(CURRENT)?.unwrap_or_default();
        let last = entries(&bytes).rfind(|entry| entry.branch == narrative.branch);
        if last.is_some_and(|last| last.text == narrative.text) {
            return Ok(());
        }
        if bytes.len() > ROTATE_BYTES {
            let name = format!("{FOLDER}/entries-{}.jsonl", Time::now().0.as_millisecond());
            let aside = self.tambo.path(&name)?;
            kit_protocol::os::rename(&self.tambo.path(CURRENT)?, &aside).at("write", &aside)?;
            bytes.clear();
        }
        bytes.extend(bytes.last().is_some_and(|byte| *byte != b'\n').then_some(b'\n'));
        bytes.extend(serde_json::to_vec(narrative).unwrap_or_default());
        bytes.push(b'\n');
        self.tambo.write(CURRENT, &bytes, Durability::Precious)
    }
}
