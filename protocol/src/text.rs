//! Files' bytes as text, and times as text.

use std::borrow::Cow;

use serde::de::{DeserializeOwned, Error as _};

use crate::limits::JSON_VALUES;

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
    check_values(json.as_bytes())?;
    parse_json(&json).map_err(|cause| format!("not valid JSON: {cause}"))
}

/// JSON as JavaScript may write it. What is kept raw stays as written if the rest can be read.
pub fn parse_json<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    check_values(json.as_bytes()).map_err(serde_json::Error::custom)?;
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&whole_characters(json)))
}

/// Refuses JSON with more than [`JSON_VALUES`], without building any. The error completes "it is…".
pub fn check_values(json: &[u8]) -> Result<(), String> {
    // Each value but the first takes a character of its own and a separator.
    if json.len() / 2 < JSON_VALUES || count_values(json) <= JSON_VALUES {
        return Ok(());
    }
    Err(format!("over the limit of {JSON_VALUES} values"))
}

/// It stops once past the limit.
fn count_values(json: &[u8]) -> usize {
    let (mut count, mut at, mut has_just_opened) = (1, 0, false);
    while at < json.len() && count <= JSON_VALUES {
        let byte = json[at];
        at += 1;
        if byte.is_ascii_whitespace() {
            continue;
        } else if byte == b',' || (has_just_opened && !matches!(byte, b']' | b'}')) {
            count += 1;
        }
        has_just_opened = matches!(byte, b'[' | b'{');
        if byte == b'"' {
            at = end_of_string(json, at);
        }
    }
    count
}

fn end_of_string(json: &[u8], mut at: usize) -> usize {
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += found + 1;
        if json[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    json.len()
}

/// JavaScript writes half a character as an escape when it cuts a string inside an emoji, and a
/// JSON text that has one is not UTF-8. Such halves become U+FFFD, and no offset moves.
pub fn whole_characters(json: &str) -> Cow<'_, str> {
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

#[cfg(test)]
mod tests {
    #[test]
    fn values_are_counted_and_punctuation_in_strings_is_not() {
        let check = |json: &str, expect| assert_eq!(super::count_values(json.as_bytes()), expect);
        check("0", 1);
        check("[ ]", 1);
        check("[[], {}, [ 0 ]]", 5);
        check(r#"{"a,[": "\",{", "b\\": [null, "é"]}"#, 5);
        check(r#"["cut, \"#, 2);
    }
}
