//! Short forms of text. They are given text that is already redacted, since a cut could leave half
//! a secret that no rule would know.

use std::collections::HashMap;

const COMMAND_CHARS: usize = 200;

/// A script on one line. Its exit code is the whole script's, so every step is shown but for
/// preparations and the contents of here-documents.
pub fn command(script: &str) -> String {
    let joined = script.replace("\\\r\n", " ").replace("\\\n", " ");
    let lines: Vec<_> = joined.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let last_at: HashMap<_, _> = lines.iter().zip(0..).map(|(line, at)| (*line, at)).collect();
    let (mut lines, mut steps) = (lines.into_iter().enumerate(), Vec::new());
    while let Some((at, line)) = lines.next() {
        steps.push(without_cd(line));
        // `<<` is also a shift, which no line ends.
        if let Some(end) = here_document_end(line).filter(|end| last_at.get(end) > Some(&at)) {
            lines.find(|(_, line)| *line == end);
        }
    }
    if !steps.iter().all(|step| is_preparation(step)) {
        steps.retain(|step| !is_preparation(step));
    }
    shorten(&steps.join(" ⏎ "), COMMAND_CHARS)
}

fn without_cd(line: &str) -> &str {
    match line.split_once("&&") {
        Some((first, rest)) if first.starts_with("cd ") && !first.contains([';', '|']) => {
            rest.trim()
        }
        _ => line,
    }
}

fn is_preparation(step: &str) -> bool {
    let starts = ["cd ", "set -", "export ", "source ", ". ", "echo ===", "echo \"==="];
    step.starts_with('#')
        || (starts.iter().any(|start| step.starts_with(start)) && !step.contains([';', '&', '|']))
}

fn here_document_end(line: &str) -> Option<&str> {
    let after = line.split_once("<<")?.1.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    let word = after.split(|it: char| !it.is_alphanumeric() && it != '_').next()?;
    (!word.is_empty()).then_some(word)
}

/// An answer without its code, which is in the files.
pub fn prose(text: &str, limit: usize) -> String {
    let mut is_code = false;
    let lines = text.trim().lines().filter_map(|line| {
        if line.trim_start().starts_with("```") && line.matches("```").count() == 1 {
            is_code = !is_code;
            return is_code.then_some("[code block]");
        }
        (!is_code).then_some(line)
    });
    shorten(&lines.collect::<Vec<_>>().join("\n"), limit)
}

/// At most `limit` characters, taken from both ends, since the outcome tends to come last.
pub fn shorten(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.into();
    }
    let (head, tail) = (limit / 2, limit - limit / 2 - 3);
    text.chars().take(head).chain(" … ".chars()).chain(text.chars().skip(length - tail)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_its_steps() {
        let check = |script: &str, expect: &str| assert_eq!(command(script), expect);
        check("cd /app && npm test", "npm test");
        check("set -e\ncd /app\nexport A=1\n# build\nmake", "make");
        check("make\nmake check", "make ⏎ make check");
        check("export A=1 && make", "export A=1 && make");
        check("cat > a <<'END'\nbody\nEND\nsh a", "cat > a <<'END' ⏎ sh a");
        check("echo $((1<<4))\nmake", "echo $((1<<4)) ⏎ make");
        check("cd /app", "cd /app");
    }

    /// Quadratic work would take minutes.
    #[test]
    fn a_long_script_full_of_shifts_finishes() {
        assert!(command(&"out << x;\n".repeat(100_000)).ends_with("⏎ out << x;"));
    }
}
