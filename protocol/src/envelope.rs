//! The one line of JSON that a tool prints under `--json`.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json, value::RawValue};

use crate::{Error, text};

/// The version of the envelope's shape, which a manifest states as `envelope`.
pub const ENVELOPE_VERSION: u32 = 1;

/// An envelope to print.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope<'a, T> {
    pub schema_version: u32,
    pub ok: bool,
    pub command: &'a str,
    pub generated_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meta: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<&'a Error>,
}

impl<'a, T> Envelope<'a, T> {
    pub fn new(schema_version: u32, command: &'a str, outcome: Result<T, &'a Error>) -> Self {
        let (ok, error) = (outcome.is_ok(), outcome.as_ref().err().copied());
        let (generated_at, data) = (text::now(), outcome.ok());
        Self { schema_version, ok, command, generated_at, meta: None, data, error }
    }
}

/// An envelope that some tool printed.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Received<'a> {
    /// The envelope exactly as it was printed.
    #[serde(skip)]
    pub json: &'a str,
    pub schema_version: f64,
    pub ok: bool,
    pub command: String,
    pub generated_at: String,
    #[serde(borrow)]
    pub data: Option<&'a RawValue>,
    /// Only its `code`, `message` and `hint`, each a string or null.
    #[serde(default, deserialize_with = "explanation")]
    pub error: Value,
}

/// The rest of an error can be of any size, and is never built.
fn explanation<'de, D: Deserializer<'de>>(error: D) -> Result<Value, D::Error> {
    #[derive(Default, Deserialize)]
    struct Fields<'a> {
        #[serde(borrow)]
        code: Option<&'a RawValue>,
        message: Option<&'a RawValue>,
        hint: Option<&'a RawValue>,
    }
    let object = Some(<&RawValue>::deserialize(error)?.get()).filter(|json| json.starts_with('{'));
    let Fields { code, message, hint } =
        object.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    let text = |field: Option<&RawValue>| text::parse_json::<String>(field?.get()).ok();
    Ok(json!({ "code": text(code), "message": text(message), "hint": text(hint) }))
}

impl<'a> Received<'a> {
    /// `json` as an envelope, if it is a valid one.
    pub fn parse(json: &'a str) -> Option<Self> {
        let json = json.trim_start_matches('\u{feff}').trim();
        let envelope: Self = json.starts_with('{').then(|| serde_json::from_str(json))?.ok()?;
        let explained = envelope.error["code"].is_string() && envelope.error["message"].is_string();
        (envelope.ok || explained).then_some(Self { json, ..envelope })
    }

    /// The last line of a tool's output that is a valid envelope.
    pub fn find(stdout: &'a str) -> Option<Self> {
        stdout.lines().rev().find_map(Self::parse)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_valid_line_wins_among_any_noise() {
        let head = r#""schemaVersion":3,"command":"ls","generatedAt":"t""#;
        let valid = [
            format!(r#"{{{head},"ok":true}}"#),
            format!(r#"{{{head},"ok":false,"error":{{"code":"X","message":"m"}},"data":1}}"#),
        ];
        let noise = ["", "{", "text", "[3,true]", r#"{"ok":true}"#].map(String::from);
        let noise =
            [&noise[..], &[format!(r#"{{{head},"ok":false}}"#), format!(r#"{{{head},"ok":1}}"#)]]
                .concat();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1_000 {
            let (mut stdout, mut expect) = (String::new(), None);
            for _ in 0..random.usize(..6) {
                let is_valid = random.bool();
                let line = random.choice(if is_valid { &valid[..] } else { &noise[..] }).unwrap();
                expect = is_valid.then_some(line.as_str()).or(expect);
                stdout += &format!(
                    "{}{line}{}",
                    " ".repeat(random.usize(..2)),
                    ["\n", "\r\n"][random.usize(..2)]
                );
            }
            assert_eq!(Received::find(&stdout).map(|envelope| envelope.json), expect, "{stdout}");
        }
    }
}
