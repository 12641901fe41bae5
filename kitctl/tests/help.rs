//! What `kitctl` prints without a daemon. The other suites are in the workspace's `tests` folder.

use std::process::Command;

fn stdout(args: &[&str]) -> String {
    let output =
        Command::new(env!("CARGO_BIN_EXE_kitctl")).env_clear().args(args).output().unwrap();
    assert!(output.status.success(), "{args:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn help_and_version_are_text_even_with_json() {
    for args in [&[][..], &["help"], &["-h"], &["--help", "--json"], &["--json"]] {
        assert!(stdout(args).contains("Usage: kitctl"), "{args:?}");
    }
    for args in [&["-v"][..], &["--json", "--version"], &["version"]] {
        assert_eq!(stdout(args), format!("kitctl {}\n", env!("CARGO_PKG_VERSION")));
    }
}

#[test]
fn every_command_is_described_and_in_the_manual() {
    let manual = include_str!("../../docs/cli.md");
    let help = stdout(&["--help"]);
    let commands = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    assert!(commands.lines().count() > 10);
    let is_command = |line: &&str| !line.starts_with("  help") && !line.starts_with("   ");
    for line in commands.lines().filter(is_command) {
        let (name, description) = line.trim().split_once(' ').unwrap_or_else(|| panic!("{line}"));
        assert!(!description.trim().is_empty());
        assert!(manual.contains(&format!("`{name}")), "docs/cli.md lacks {name}");
        assert!(stdout(&[name, "--help"]).contains("Usage:"));
    }
}

#[test]
fn each_shell_gets_completions() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(stdout(&["completions", shell]).contains("conformance"), "{shell}");
    }
}
