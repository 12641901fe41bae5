//! Passing arguments through `cmd.exe` to a `.cmd` or `.bat` file, so that they stay text.

use std::{
    io::{self, ErrorKind},
    path::Path,
};

use kit_protocol::{Env, env_var};

/// `cmd.exe` reads no longer command line, in UTF-16 units.
pub const COMMAND_LINE_LIMIT: usize = 8_191;

pub fn is_batch_file(program: &Path) -> bool {
    let is = |extension| program.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    is("cmd") || is("bat")
}

/// The system's own `cmd.exe`, never one that `ComSpec` or `PATH` offers.
pub fn interpreter(env: &Env) -> String {
    format!(r"{}\System32\cmd.exe", env_var(env, "SystemRoot").unwrap_or(r"C:\Windows"))
}

/// The arguments of [`interpreter`], to be passed as they are.
///
/// A line break is `InvalidInput`, since `cmd.exe` ends the command there, and a line over the
/// limit is `ArgumentListTooLong`.
pub fn arguments(program: &str, args: &[String]) -> io::Result<[String; 4]> {
    if args.iter().any(|arg| arg.contains(['\r', '\n', '\0'])) {
        let message = "an argument with a line break cannot be passed to a .cmd or .bat file";
        return Err(io::Error::new(ErrorKind::InvalidInput, message));
    }
    let mut line = format!("\"{}", escape(program, "^"));
    for arg in args {
        line.push(' ');
        // Parsed twice: by `cmd /c`, and again where the file expands `%*`.
        line.push_str(&escape(&quote_for_c_runtime(arg), "^^^"));
    }
    line.push('"');
    if line.encode_utf16().count() > COMMAND_LINE_LIMIT {
        let message = format!("the command line is over cmd.exe's {COMMAND_LINE_LIMIT} characters");
        return Err(io::Error::new(ErrorKind::ArgumentListTooLong, message));
    }
    Ok(["/d".into(), "/s".into(), "/c".into(), line])
}

/// One argument, as a C runtime will read it back.
pub fn quote_for_c_runtime(arg: &str) -> String {
    let (mut quoted, mut backslashes) = (String::from('"'), 0);
    for character in arg.chars() {
        if character == '"' {
            quoted.extend(std::iter::repeat_n('\\', backslashes + 1));
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
        quoted.push(character);
    }
    quoted.extend(std::iter::repeat_n('\\', backslashes));
    quoted + "\""
}

fn escape(text: &str, carets: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if " ()[]%!^\"`<>&|;,*?".contains(character) {
            escaped.push_str(carets);
        }
        escaped.push(character);
    }
    escaped
}
