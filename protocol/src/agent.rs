//! The names of the coding agents.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;

/// Hands the table of agents to the macro `$then`. A line has an agent's id, its folder among the
/// daemon's `agents` and, if it has a headless mode, its place in the order of picking.
#[doc(hidden)]
#[macro_export]
macro_rules! with_agents {
    ($then:ident) => {
        $then! {
            Claude = "claude" in claude, picked 1;
            Opencode = "opencode" in opencode, picked 5;
            Codex = "codex" in codex, picked 2;
            Gemini = "gemini" in gemini, picked 3;
            Antigravity = "antigravity" in antigravity, picked 4;
            ClaudeDesktop = "claude-desktop" in claude_desktop;
        }
    };
}

macro_rules! agent_ids {
    ($($variant:ident = $id:literal in $folder:ident $(, picked $place:literal)?;)*) => {
        /// A coding agent.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        pub enum AgentId {
            $(#[serde(rename = $id)] $variant,)*
        }

        impl AgentId {
            /// In the order in which agents are detected and installed into.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Those that have a headless mode, in the order in which one is picked.
            pub fn headless() -> Vec<Self> {
                let mut places = [$($(($place, Self::$variant),)?)*];
                places.sort();
                places.map(|(_, agent)| agent).into()
            }

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $id,)*
                }
            }
        }
    };
}

with_agents!(agent_ids);

impl fmt::Display for AgentId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl FromStr for AgentId {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|agent| agent.as_str() == id).ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(|agent| agent.as_str()).collect();
            Error::invalid_params(format!("the agents are {}, not {id:?}", known.join(", ")))
        })
    }
}

wire! {
    /// The folders in which the agents keep their settings. In a request, those given replace the
    /// ones that the caller's environment implies.
    #[derive(Default, PartialEq, Eq)]
    #[serde(transparent)]
    pub struct AgentHomes(pub indexmap::IndexMap<String, Option<std::path::PathBuf>>);
}
