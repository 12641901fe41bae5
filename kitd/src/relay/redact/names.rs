//! Values that their name gives away: assignments, flags, headers and a few turns of phrase.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::AhoCorasick;

use super::{
    Label, Span,
    shape::{
        self, is_base64url, is_blank, is_newline, is_one_of, is_quote, is_random, run_end,
        run_start, starts_with,
    },
    values::{self, Value},
};

/// Part of every name that `kind` knows.
const KEYWORDS: &str =
    "pass pw contrase clave secret token key cred auth bearer cookie sig sess salt pat identified";

static SEARCHER: LazyLock<AhoCorasick> =
    LazyLock::new(|| shape::searcher(KEYWORDS.split(' '), true));

/// Last words that make a name describe a secret rather than hold one, as in `TOKEN_FILE`.
const DESCRIPTIONS: &str = "file files path dir folder url uri endpoint name names id ids arn type kind length len \
    size count limit ttl expiry expires expiration at timeout lifetime env var stdin fd header field prefix policy \
    helper store provider manager command cmd mode method format ref version enabled required usage budget error \
    label prompt placeholder user username scope scopes region encoding algorithm authentication rotation location";

/// Words that make a key an ordinary one.
const OPEN_KEYS: &str =
    "public pub publishable cache primary foreign sort partition idempotency object row recv gpg";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Password,
    Secret,
    /// Such as `APP_KEY`: a secret if the value looks generated, hexadecimal included.
    Key,
    /// Such as `key` or `TOKEN_ID`: a secret if the value looks random and is no hash.
    Hint,
    Authorization,
    Cookie,
}

/// How a value is tied to its name.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    /// `NAME=value` or `--name value`.
    Tight,
    /// `name: value` or `name = value`, which may be code.
    Spaced,
    /// `name value` or `name is value`, which is mostly prose.
    Loose,
}

pub fn find(text: &[u8], spans: &mut Vec<Span>) {
    let in_name =
        |byte: u8| is_base64url(byte) || byte == b'.' || matches!(byte, 0xc3 | 0xb1 | 0x91); // ñ and Ñ
    let mut done = 0;
    for keyword in SEARCHER.find_iter(text) {
        if keyword.start() < done {
            continue;
        }
        let name = run_start(text, keyword.start(), in_name)..run_end(text, keyword.end(), in_name);
        done = name.end;
        if let Some(span) = secret_after(text, name) {
            done = span.range.end;
            spans.push(span);
        }
    }
}

fn secret_after(text: &[u8], at: Range<usize>) -> Option<Span> {
    let name = &text[at.clone()];
    let (start, tie) = tie(text, &at)?;
    let kind = kind(name)?;
    // `src/token.rs:12:text` is a search result, and `/etc/passwd` a file.
    let in_path = text[..at.start].ends_with(b"/") && text.get(at.end) != Some(&b'=');
    if in_path || values::is_location(name) && !shape::ends_with(name, ".key") {
        return None;
    }
    let range = match kind {
        Kind::Authorization if tie != Tie::Loose => authorization(text, start)?,
        Kind::Cookie if tie != Tie::Loose => cookies(text, start)?,
        _ => values::secret(text, start, |seen, value| {
            let is_argument =
                !value.quoted && matches!(text.get(value.range.end), Some(b',' | b';' | b')'));
            let passes_variable =
                is_argument && self::kind(seen).is_some() && !seen.iter().any(u8::is_ascii_digit);
            !passes_variable && is_secret(name, kind, tie, seen, value)
        })?,
    };
    Some(Span {
        range,
        label: if kind == Kind::Password { Label::Password } else { Label::Secret },
    })
}

fn kind(name: &[u8]) -> Option<Kind> {
    let name = &name[name.len().saturating_sub(shape::SIGHT)..];
    let joined = String::from_utf8_lossy(name).to_lowercase().replace(['_', '-', '.'], "");
    let holds = |parts: &str| parts.split(' ').any(|part| joined.contains(part));
    let has_word = |list: &str| shape::words(name).any(|word| is_one_of(word, list));
    let last = shape::words(name).filter(|word| !word[0].is_ascii_digit()).last()?;
    let compound = shape::words(name).count() > 1;

    let password = holds("password passwd passphrase passcode contraseña contrasena")
        || is_one_of(last, "pass pwd pw clave") && !is_one_of(name, "pwd")
        || is_one_of(
            name,
            "sshpass pgpass requirepass masterauth storepass -storepass -keypass identified",
        )
        || name == b"Pwd";
    let secret = holds("secret token credential apikey privatekey accesskey accountkey")
        || holds("masterkey encryptionkey signingkey licensekey authkey clientkey")
        || is_one_of(name, "_auth bearer rediscli_auth");
    if password || secret {
        let describes = is_one_of(last, DESCRIPTIONS)
            || holds("tokeniz secretar secretlint passwordless")
            || starts_with(name, "--no-")
            || is_one_of(name, "proxy_pass fastcgi_pass uwsgi_pass grpc_pass");
        return Some(match () {
            () if joined.ends_with("secretid") => Kind::Key,
            () if describes => Kind::Hint,
            () if password => Kind::Password,
            () => Kind::Secret,
        });
    }
    match () {
        () if is_one_of(last, "authorization") => Some(Kind::Authorization),
        () if is_one_of(last, "cookie") => Some(Kind::Cookie),
        () if has_word(OPEN_KEYS) => None,
        () if is_one_of(last, "auth salt pat creds")
            || compound && is_one_of(last, "key signature") =>
        {
            Some(Kind::Key)
        }
        () => is_one_of(last, "key sig signature session sessionid jsessionid phpsessid")
            .then_some(Kind::Hint),
    }
}

/// Where the value of the name starts.
fn tie(text: &[u8], name: &Range<usize>) -> Option<(usize, Tie)> {
    let text = shape::in_sight(text, name.end);
    let skip_blanks = |at: usize| run_end(text, at, is_blank);
    // Past the end of `"name"`, `env["name"]` or `**name**`.
    let closed = run_end(text, name.end, |byte| is_quote(byte) || matches!(byte, b']' | b'*'));
    let at = skip_blanks(closed);

    // `name: DB_PASSWORD` and then `value: …`, as in Kubernetes and .NET.
    let next =
        run_end(text, closed, |byte| byte.is_ascii_whitespace() || is_quote(byte) || byte == b',');
    if next > closed && starts_with(&text[next..], "value") {
        let after = run_end(text, next + "value".len(), is_quote);
        if matches!(text.get(after), Some(b':' | b'=')) {
            return Some((skip_blanks(after + 1), Tie::Spaced));
        }
    }
    match &text[at..] {
        [b'=', b'=' | b'~', ..] | [b':', b':', ..] => None,
        [b'=', b'>', ..] | [b':' | b'?' | b'+', b'=', ..] => {
            Some((skip_blanks(at + 2), Tie::Spaced))
        }
        [b'=', ..] if at == name.end => Some((at + 1, Tie::Tight)),
        [b'=', ..] => Some((skip_blanks(at + 1), Tie::Spaced)),
        // `${TOKEN:-default}` and `${TOKEN:?message}`
        [b':', sign, ..] if text[..name.start].ends_with(b"${") => {
            (*sign == b'-').then_some((at + 2, Tie::Tight))
        }
        [b':', ..] => Some(after_colon(text, at)),
        [b'>', ..] if text[..name.start].ends_with(b"<") => {
            let end = run_end(text, at, |byte| byte != b'<' && !is_newline(byte));
            (end == text.len() || text[end..].starts_with(b"</")).then_some((at + 1, Tie::Tight))
        }
        [b',' | b'(', ..] if text.get(skip_blanks(at + 1)).is_some_and(|&byte| is_quote(byte)) => {
            let is_flag = text[name.start..].starts_with(b"--");
            Some((skip_blanks(at + 1), if is_flag { Tie::Tight } else { Tie::Loose }))
        }
        [b'-' | b'<' | b'>' | b'|', ..] => None,
        _ if at == closed => None,
        _ if text[name.start] == b'-' && closed == name.end => {
            let continued = run_end(text, at, |byte| byte == b'\\' || byte.is_ascii_whitespace());
            let start = if text[at..continued].starts_with(b"\\\n") { continued } else { at };
            (text.get(start) != Some(&b'-')).then_some((start, Tie::Tight))
        }
        rest => {
            let verb = ["is ", "is: ", "was ", "to ", "es ", "by "]
                .into_iter()
                .find(|verb| starts_with(rest, verb));
            Some((skip_blanks(at + verb.map_or(0, str::len)), Tie::Loose))
        }
    }
}

fn after_colon(text: &[u8], colon: usize) -> (usize, Tie) {
    let bold = if text[colon + 1..].starts_with(b"** ") { 2 } else { 0 };
    let at = run_end(text, colon + 1 + bold, is_blank);
    // A declaration with a type: `token: &str = "…"`.
    let typed =
        run_end(text, at, |byte| byte.is_ascii_alphanumeric() || b"&<>[]?_".contains(&byte));
    if typed > at && text[typed..].starts_with(b" = ") {
        return (typed + 3, Tie::Spaced);
    }
    // The value may be on the next line: after YAML's `|` or `>`, or wrapped by a formatter.
    let marker = run_end(text, at, |byte| matches!(byte, b'|' | b'>' | b'-'));
    if text.get(marker).is_some_and(|&byte| is_newline(byte)) {
        let next = run_end(text, marker, |byte| byte.is_ascii_whitespace());
        return (next, if marker > at { Tie::Spaced } else { Tie::Loose });
    }
    // Without a space it may as well be `npm run token:refresh`.
    let packed = at == colon + 1 && !text.get(at).is_some_and(|&byte| is_quote(byte));
    (at, if packed && !is_quote(text[colon - 1]) { Tie::Loose } else { Tie::Spaced })
}

fn is_secret(name: &[u8], kind: Kind, tie: Tie, seen: &[u8], value: &Value) -> bool {
    let opens_structure = matches!(seen, [b'{' | b'[', b'"' | b'\'' | b'{', ..]);
    if values::is_location(seen) || !value.quoted && (opens_structure || values::is_code(seen)) {
        return false;
    }
    let is_one_word = seen.len() >= 16 && !seen.contains(&b' ');
    let random = is_one_word && is_random(seen, 8);
    let hex = seen.len() >= 32 && shape::is_hex(seen);
    let has_digit = seen.iter().any(u8::is_ascii_digit);
    match (kind, tie) {
        (Kind::Password, Tie::Loose) => {
            let is_sql =
                value.quoted && matches!(name, b"PASSWORD" | b"IDENTIFIED" | b"identified");
            let is_mixed =
                has_digit && seen.iter().any(u8::is_ascii_alphabetic) && !seen.contains(&b' ');
            let is_named = is_one_of(name, "pass clave identified")
                || shape::is_phrase(seen)
                || shape::is_hex(seen);
            is_sql || random || seen.len() >= 6 && is_mixed && !is_named
        }
        (Kind::Secret, Tie::Loose) => {
            random || hex && !is_one_of(name, "token secret tokens secrets")
        }
        (Kind::Password, _) if is_one_of(name, "pass") => {
            seen.len() >= 6 && (value.quoted || !shape::is_phrase(seen))
        }
        (Kind::Password, Tie::Tight) => seen.len() >= 4,
        (Kind::Password, Tie::Spaced) => {
            seen.len() >= if value.quoted || has_digit { 4 } else { 6 }
        }
        (Kind::Secret, _) => {
            let is_count = shape::ends_with(name, "tokens")
                && seen.iter().all(|byte| b"0123456789_,.".contains(byte));
            // Docker's `--secret id=name,src=file` only names one.
            seen.len() >= 8 && !is_count && !seen.starts_with(b"id=")
        }
        (Kind::Key, Tie::Tight | Tie::Spaced) => random || hex,
        _ => random && (tie != Tie::Loose || kind != Kind::Hint || is_one_of(name, "key")),
    }
}

/// The credential in `Bearer …`, `Basic …` or a header with no scheme.
fn authorization(text: &[u8], start: usize) -> Option<Range<usize>> {
    let sight = shape::in_sight(text, start);
    let scheme = run_end(sight, start, is_quote);
    let scheme_end = run_end(sight, scheme, is_base64url);
    let credential = run_end(sight, scheme_end, is_blank);
    let schemes = "bearer basic token bot apikey api-key key oauth negotiate ntlm ssws splunk dpop jwt sharedkey";
    if credential > scheme_end && is_one_of(&text[scheme..scheme_end], schemes) {
        return values::secret(text, credential, |seen, _| {
            let is_word = seen.len() < 16 && seen.iter().all(u8::is_ascii_lowercase);
            seen.len() >= 8 && !is_word
        });
    }
    values::secret(text, start, |seen, _| {
        seen.len() >= 16 && (is_random(seen, 8) || shape::is_hex(seen))
    })
}

/// All the cookies of a header, since any of them may be the session.
fn cookies(text: &[u8], start: usize) -> Option<Range<usize>> {
    let sight = shape::in_sight(text, start);
    let start = run_end(sight, start, is_quote);
    let equals = run_end(sight, start, |byte| is_base64url(byte) || byte == b'.');
    if text.get(equals) != Some(&b'=') {
        return values::secret(text, start, |seen, _| seen.len() >= 16 && is_random(seen, 8));
    }
    let in_cookie = |byte: u8| !byte.is_ascii_whitespace() && !is_quote(byte) && byte != b'\\';
    let header_end = |text: &[u8]| {
        let mut end = run_end(text, start, in_cookie);
        while text[..end].ends_with(b";") && text[end..].starts_with(b" ") {
            end = run_end(text, end + 1, in_cookie);
        }
        end
    };
    let mut values =
        text[start..header_end(sight)].split(|&byte| byte == b';').filter_map(|pair| {
            let equals = memchr::memchr(b'=', pair)?;
            Some(&pair[equals + 1..])
        });
    values
        .any(|value| value.len() >= 8 && !values::is_placeholder(value))
        .then(|| start..header_end(text))
}
