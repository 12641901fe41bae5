//! The constants of the Node client, under the names that it gives them.

use kit_protocol::{
    PROTOCOL_VERSION, agent::AgentId, envelope::ENVELOPE_VERSION, limits,
    manifest::MANIFEST_VERSION,
};
use serde_json::{Map, Value, json};

use crate::os::process::cmd;

pub fn all() -> Map<String, Value> {
    let constants = [
        ("PROTOCOL_VERSION", json!(PROTOCOL_VERSION)),
        ("REQUEST_BYTES", json!(limits::REQUEST_BYTES)),
        ("ENVELOPE_VERSION", json!(ENVELOPE_VERSION)),
        ("MANIFEST_VERSION", json!(MANIFEST_VERSION)),
        ("AGENTS", json!(AgentId::ALL)),
        ("WINDOWS_COMMAND_LINE_LIMIT", json!(cmd::COMMAND_LINE_LIMIT)),
    ];
    constants.into_iter().map(|(name, value)| (name.into(), value)).collect()
}
