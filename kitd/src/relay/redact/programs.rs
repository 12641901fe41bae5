//! Passwords in short options, which mean one only to certain programs.

use std::ops::Range;

use super::{
    Label, Span,
    shape::{self, is_blank, is_quote, run_end},
    urls::is_password,
    values,
};

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    /// `-p secret` or `-psecret`.
    Password,
    /// Only `-psecret`: with a space, the next word is something else.
    Attached,
    /// `user:secret`.
    Pair,
}

/// The option that carries a password for a program, or after a subcommand such as `docker login`.
fn option(word: &[u8]) -> Option<(&'static [&'static str], Takes)> {
    let name =
        word.rsplit(|&byte| matches!(byte, b'/' | b'\\' | b'(' | b'=') || is_quote(byte)).next()?;
    Some(match name.strip_suffix(b".exe").unwrap_or(name) {
        b"mysql" | b"mysqldump" | b"mysqladmin" | b"mariadb" | b"mariadb-dump" => {
            (&["-p"], Takes::Attached)
        }
        b"7z" | b"7za" | b"rar" | b"unrar" => (&["-p"], Takes::Attached),
        b"sshpass" | b"login" | b"mongo" | b"mongosh" | b"mongodump" | b"mongorestore" => {
            (&["-p"], Takes::Password)
        }
        b"sqlcmd" | b"bcp" | b"zip" | b"unzip" | b"mosquitto_pub" | b"mosquitto_sub" => {
            (&["-P"], Takes::Password)
        }
        b"redis-cli" | b"valkey-cli" => (&["-a"], Takes::Password),
        b"ldapsearch" | b"ldapadd" | b"ldapmodify" => (&["-w"], Takes::Password),
        b"secret" => (&["--body"], Takes::Password),
        b"openssl" => (&["-k"], Takes::Password),
        b"curl" => {
            (&["-u", "-su", "-sSu", "-ku", "-sku", "-U", "--user", "--proxy-user"], Takes::Pair)
        }
        b"http" | b"https" | b"xh" => (&["-a", "--auth"], Takes::Pair),
        _ => return None,
    })
}

pub fn find(text: &[u8], spans: &mut Vec<Span>) {
    let (mut program, mut echoed) = (None, None);
    let (mut done, mut previous) = (0, 0..0);
    for at in shape::runs(text, |byte| !byte.is_ascii_whitespace()) {
        let (word, last) = (&text[at.clone()], &text[previous.clone()]);
        let new_line = text[previous.end..at.start].contains(&b'\n') && last != b"\\";
        if new_line || matches!(last, b"&&" | b"||") || last.ends_with(b";") {
            (program, echoed) = (None, None);
        } else if last == b"|" {
            program = None;
        }
        previous = at.clone();
        if at.start < done {
            continue;
        }
        let mut found = None;
        if matches!(
            (last, word),
            (_, b"--password-stdin" | b"--with-token" | b"chpasswd") | (b"sudo", b"-S")
        ) {
            found = echoed.take().and_then(|start| values::secret(text, start, |_, _| true));
        } else if last.eq_ignore_ascii_case(b"ConvertTo-SecureString") && !word.starts_with(b"-") {
            found = values::secret(text, at.start, |_, _| true);
        } else if !word.starts_with(b"-") {
            program = option(word).or(program.filter(|_| word != b"ssh" && word != b"scp"));
            if matches!(last, b"echo" | b"-n") {
                echoed = Some(at.start);
            }
        } else if let Some((options, takes)) = program {
            found = options.iter().find_map(|option| password(text, &at, option, takes));
        }
        if let Some(range) = found {
            done = range.end;
            spans.push(Span { range, label: Label::Password });
        }
    }
}

fn password(text: &[u8], word: &Range<usize>, option: &str, takes: Takes) -> Option<Range<usize>> {
    let start = match text[word.clone()].strip_prefix(option.as_bytes())? {
        [] if takes == Takes::Attached => return None,
        [] => run_end(text, word.end, is_blank),
        [b'=', ..] => word.start + option.len() + 1,
        _ if option.starts_with("--") => return None,
        _ => word.start + option.len(),
    };
    if takes != Takes::Pair {
        // `openssl -keyout` is no `-k`.
        let other_option = option == "-k" && start < word.end;
        return values::secret(text, start, |seen, _| !other_option && !seen.starts_with(b"-"));
    }
    let sight = shape::in_sight(text, start);
    let colon = run_end(sight, start, |byte| byte != b':' && !byte.is_ascii_whitespace());
    if text.get(colon) != Some(&b':') {
        return None;
    }
    // Read as a whole, the pair keeps a quoted password's spaces; the user alone may be a variable.
    let pair = values::secret(text, start, |_, _| true).filter(|pair| pair.end > colon + 1);
    match pair {
        Some(pair) => is_password(&text[colon + 1..pair.end]).then_some(colon + 1..pair.end),
        None => values::secret(text, colon + 1, |seen, _| is_password(seen)).or_else(|| {
            // Some services take the key as the user, with no password.
            let user = run_end(sight, start, is_quote)..colon;
            (shape::is_random(&text[user.clone()], 12) && is_password(&text[user.clone()]))
                .then_some(user)
        }),
    }
}
