//! JSON that agents wrote, and JSON that the relay writes.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::Serialize;
use serde_json::Value;

use super::redact::Redactor;

/// An agent that cuts a JavaScript string in the middle of an emoji writes half a surrogate pair,
/// which is no reason to lose the record.
pub fn parse(bytes: &[u8]) -> Option<Value> {
    static SURROGATE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)\\ud[89a-f][0-9a-f]{2}").expect("it is valid"));
    serde_json::from_slice(bytes).ok().or_else(|| {
        let mended = SURROGATE.replace_all(bytes, br"\ufffd");
        serde_json::from_str(String::from_utf8_lossy(&mended).trim_start_matches('\u{feff}')).ok()
    })
}

pub fn redact_strings(value: &mut Value, redactor: &Redactor) {
    match value {
        Value::String(text) => *text = redactor.redact(text).text,
        Value::Array(items) => items.iter_mut().for_each(|item| redact_strings(item, redactor)),
        Value::Object(map) => map.values_mut().for_each(|item| redact_strings(item, redactor)),
        _ => {}
    }
}

/// What a file holds for `value`, whose type cannot fail to serialise.
pub fn pretty(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(value).unwrap_or_default();
    bytes.push(b'\n');
    bytes
}
