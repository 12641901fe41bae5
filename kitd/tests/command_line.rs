//! `kitd`'s own arguments. The suites that drive it are in the workspace's `tests` folder.

use std::process::Command;

fn kitd(argument: &str) -> std::process::Output {
    Command::new(env!("CARGO_BIN_EXE_kitd")).env_clear().arg(argument).output().unwrap()
}

/// Older daemons read this line to decide whether to make way.
#[test]
fn the_version_line_keeps_its_form() {
    let line = String::from_utf8(kitd("--version").stdout).unwrap();
    assert_eq!(line, format!("kitd {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn an_unknown_argument_is_a_usage_error() {
    assert_eq!(kitd("--nonsense").status.code(), Some(2));
}
