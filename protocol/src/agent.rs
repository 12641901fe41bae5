//! The names of the coding agents.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;

macro_rules! agent_ids {
    ($($variant:ident = $id:literal,)*) => {
        /// A coding agent.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        pub enum AgentId {
            $(#[serde(rename = $id)] $variant,)*
        }

        impl AgentId {
            /// In the order in which agents are detected and installed into.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $id,)*
                }
            }
        }
    };
}

agent_ids! {
    Claude = "claude",
    Opencode = "opencode",
    Codex = "codex",
    Gemini = "gemini",
    Antigravity = "antigravity",
    ClaudeDesktop = "claude-desktop",
}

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
