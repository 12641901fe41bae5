//! Files' bytes as text, and times as text.

use std::borrow::Cow;

use serde::de::DeserializeOwned;

/// UTF-8, or whichever encoding a byte-order mark announces. The error completes "the file is…".
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (_, encoding, true) => Err(format!("not valid {} text; save it as UTF-8", encoding.name())),
    }
}

/// [`decode`], then JSON in which comments and trailing commas are allowed. The error completes
/// "the file is…" and names the line.
pub fn decode_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let mut json = decode(bytes)?.into_owned();
    if json_strip_comments::strip(&mut json).is_err() {
        // The parser will say where the text stops being JSON.
        json = decode(bytes)?.into_owned();
    }
    parse_json(&json).map_err(|cause| format!("not valid JSON: {cause}"))
}

/// JSON as JavaScript may write it. What is kept raw stays as written if the rest can be read.
pub fn parse_json<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&whole_characters(json)))
}

/// JavaScript writes half a character as an escape when it cuts a string inside an emoji, and a
/// JSON text that has one is not UTF-8. Such halves become U+FFFD.
fn whole_characters(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut next) = (Cow::Borrowed(json), 0);
    while let Some(at) = json.as_bytes().get(next..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        let at = next + at;
        next = at + 2;
        match (unit(at), unit(at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => next = at + 12,
            (Some(0xd800..=0xdfff), _) => mended.to_mut().replace_range(at + 2..at + 6, "fffd"),
            _ => {}
        }
    }
    mended
}

/// The present moment, as [`timestamp`] writes it.
pub fn now() -> String {
    timestamp(jiff::Timestamp::now())
}

/// UTC ISO 8601 with milliseconds, the form of every time that kit prints or stores.
pub fn timestamp(time: jiff::Timestamp) -> String {
    format!("{time:.3}")
}
