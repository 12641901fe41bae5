//! A branch's `estado.json`: what was captured, under one signature, and the narrative, under
//! another. Saving a narrative copies the captured part as it is, so it can never write a fact.

use std::path::PathBuf;

use kit_protocol::{Error, Result, text};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Durability, Held, Narrative, VERSION, slug};
use crate::relay::{git::Facts, json, render, site::Site, time::Time};

pub const STATE_FILE: &str = "estado.json";
/// The second is where chaski once kept them.
const FOLDERS: [&str; 2] = ["branches", "ramas"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Captured {
    pub version: u64,
    pub written_at: Time,
    pub agent: String,
    pub session: Option<String>,
    pub worktree: Option<PathBuf>,
    pub head: Option<String>,
    pub facts: Option<Facts>,
    /// What git could not tell.
    pub trimmed: Vec<String>,
    /// What transcripts could not tell.
    pub gaps: Vec<Gap>,
    /// Oldest first.
    pub commands: Vec<Command>,
    pub subagents: Vec<Conclusion>,
    pub last_reply: Option<Reply>,
    /// The last replies of other sessions, newest first.
    pub other_replies: Vec<Reply>,
    pub background_tasks: Vec<BackgroundTask>,
    pub sealed_at_limit: Option<Limit>,
    pub redactions: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Command {
    pub cmd: String,
    /// Text, though chaski also wrote numbers.
    pub id: Value,
    pub exit: Option<i64>,
    pub agent: String,
    pub session: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conclusion {
    pub kind: String,
    pub conclusion: String,
    pub at: Time,
    /// Why the subagent stopped, if not because it had finished.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub text: String,
    pub at: Time,
    pub agent: String,
    pub session: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BackgroundTask {
    pub description: String,
    pub kind: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Limit {
    pub at: Time,
    pub agent: String,
    #[serde(rename = "motivo")]
    pub message: String,
    pub resets_at: Option<Time>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Gap {
    pub at: Time,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// Nothing has been captured.
    Absent,
    Verified,
    /// Edited, damaged, chaski's, or from another project or user.
    Unverified,
}

pub struct State {
    pub branch: Option<String>,
    /// Under `.tambo/`.
    pub folder: String,
    pub captured: Captured,
    pub trust: Trust,
    pub narrative: Option<Narrative>,
    /// The captured part as it is on the disk.
    sealed: Map<String, Value>,
}

impl State {
    pub fn exists(&self) -> bool {
        self.trust != Trust::Absent || self.narrative.is_some()
    }

    fn purpose(&self) -> String {
        format!("facts of {}", self.branch.as_deref().unwrap_or_default())
    }
}

impl Site {
    /// A branch's relay, which is empty if it has none.
    pub fn state(&self, branch: Option<&str>) -> Result<State> {
        let usual = slug::slug(branch);
        let apart = branch.map(slug::hashed).filter(|apart| *apart != usual);
        let names =
            apart.iter().map(|name| (FOLDERS[0], name)).chain(FOLDERS.map(|it| (it, &usual)));
        let mut free = &usual;
        for (parent, name) in names {
            let Some(mut state) = self.state_in(&format!("{parent}/{name}"), branch)? else {
                continue;
            };
            if state.branch.as_deref() == branch {
                state.folder = format!("{}/{name}", FOLDERS[0]);
                return Ok(state);
            }
            // Where the disk ignores case, `Fix` has the folder that `fix` would.
            free = apart.as_ref().unwrap_or(free);
        }
        Ok(empty(branch, format!("{}/{free}", FOLDERS[0])))
    }

    /// Every branch's relay that can be read.
    pub fn all_states(&self) -> impl Iterator<Item = State> {
        let folders = FOLDERS.into_iter().flat_map(|parent| {
            self.tambo
                .list(parent)
                .into_iter()
                .flatten()
                .map(move |name| format!("{parent}/{name}"))
        });
        folders.filter_map(|folder| self.state_in(&folder, None).ok()?)
    }

    /// A file that names a branch unlike `wanted` in more than case was edited, and is `wanted`'s.
    fn state_in(&self, folder: &str, wanted: Option<&str>) -> Result<Option<State>> {
        let name = format!("{folder}/{STATE_FILE}");
        let Some(bytes) = self.tambo.read(&name)? else { return Ok(None) };
        let Ok(whole @ Value::Object(_)) = text::decode_json(&bytes) else {
            let narrative = self.history(1, |entry| entry.branch.as_deref() == wanted)?.pop();
            let narrative = narrative.map(|narrative| narrative.made_safe(self));
            let state = empty(wanted, folder.into());
            return Ok(Some(State { narrative, trust: Trust::Unverified, ..state }));
        };
        if whole["version"].as_u64() > Some(VERSION) {
            let message =
                format!("{} was written by a newer kit", self.tambo.path(&name)?.display());
            return Err(Error::invalid_input(message).with_hint("upgrade kit"));
        }
        let named = whole["narrativeBranch"].as_str().or(whole["facts"]["branch"].as_str());
        let branch = named.filter(|named| wanted.is_none_or(|it| it.eq_ignore_ascii_case(named)));
        let branch = branch.filter(|_| !folder.ends_with(&format!("/{}", slug::NO_BRANCH)));
        let mut state = empty(branch.or(wanted), folder.into());
        state.narrative = narrative_in(&whole, &state).map(|narrative| narrative.made_safe(self));
        state.sealed = whole.as_object().cloned().unwrap_or_default();
        state.sealed.retain(|key, _| !key.starts_with("narrative"));
        let mut captured = Value::Object(state.sealed.clone());
        if self.key.is_sealed(&state.purpose(), &state.sealed)? {
            state.trust = Trust::Verified;
        } else if state.sealed.keys().any(|key| key != "version") {
            state.trust = Trust::Unverified;
            json::redact_strings(&mut captured, &self.config().redactor);
            state.sealed = captured.as_object().cloned().unwrap_or_default();
        }
        state.captured = serde_json::from_value(captured).unwrap_or_default();
        Ok(Some(state))
    }

    /// Signs what was captured, and stores it with the narrative that was there.
    pub fn store_capture(&self, held: &Held, state: &mut State) -> Result<()> {
        state.captured.version = VERSION;
        state.sealed = self.key.seal(&state.purpose(), &state.captured)?;
        state.trust = Trust::Verified;
        self.write_state(held, state)
    }

    /// The history is written first and reaches the disk, so whatever befalls the state, the
    /// narrative can be found again.
    pub fn store_narrative(&self, held: &Held, narrative: Narrative) -> Result<PathBuf> {
        let mut state = self.state(narrative.branch.as_deref())?;
        self.keep_unsigned(held, &state)?;
        self.keep_in_history(held, &narrative)?;
        if state.narrative.as_ref().is_none_or(|old| old.at <= narrative.at || old.at > Time::now())
        {
            state.narrative = Some(narrative);
            self.write_state(held, &state)?;
        }
        self.tambo.path(&format!("{}/{STATE_FILE}", state.folder))
    }

    /// A narrative that did not come through `save`, such as chaski's last, may be nowhere else.
    pub fn keep_unsigned(&self, held: &Held, state: &State) -> Result<()> {
        let unsigned = state.narrative.as_ref().filter(|it| !it.is_signed(&self.key));
        unsigned.map_or(Ok(()), |narrative| self.keep_in_history(held, narrative))
    }

    fn write_state(&self, _: &Held, state: &State) -> Result<()> {
        let mut whole = state.sealed.clone();
        whole.entry("version").or_insert(VERSION.into());
        if let Some(narrative) = &state.narrative {
            let fields = [
                ("narrative", json!(narrative.text)),
                ("narrativeAuthor", json!(narrative.author)),
                ("narrativeWrittenAt", json!(narrative.at)),
                ("narrativeBranch", json!(narrative.branch)),
                ("narrativeHead", json!(narrative.head)),
                ("narrativeSignature", json!(narrative.signature)),
            ];
            whole.extend(fields.map(|(key, value)| (key.into(), value)));
        }
        let write = |file: &str, bytes: &[u8]| {
            self.tambo.write(&format!("{}/{file}", state.folder), bytes, Durability::Rebuildable)
        };
        write(STATE_FILE, &json::pretty(&whole))?;
        write("relevo.md", render::page(self, state).as_bytes())
    }
}

fn empty(branch: Option<&str>, folder: String) -> State {
    let (captured, narrative, sealed) = Default::default();
    State {
        branch: branch.map(Into::into),
        folder,
        captured,
        trust: Trust::Absent,
        narrative,
        sealed,
    }
}

fn narrative_in(whole: &Value, state: &State) -> Option<Narrative> {
    let text = |key: &str| whole[key].as_str().map(String::from);
    let at = ["narrativeWrittenAt", "writtenAt"].iter().find_map(|key| text(key)?.parse().ok());
    Some(Narrative {
        text: text("narrative").filter(|text| !text.trim().is_empty())?,
        at: Time(at.unwrap_or_default()),
        author: text("narrativeAuthor"),
        branch: state.branch.clone(),
        head: text("narrativeHead"),
        signature: text("narrativeSignature"),
    })
}
