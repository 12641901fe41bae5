//! A subagent's restrictions, in every agent.

use kit_tests::write;
use serde_json::json;

use crate::support::*;

const GEMINI: &str = ".gemini/extensions/demo/agents/helper.md";
const OPENCODE: &str = ".config/opencode/agents/helper.md";

fn convert(attributes: &str) -> (Home, Steps) {
    let home = Home::new();
    write(
        home.source("helper.md"),
        format!("---\ndescription: Helps\n{attributes}\n---\nSay '''.\n"),
    );
    let steps = home.install(
        &tool(json!({ "subagents": [{ "name": "helper", "file": "helper.md" }] })),
        "opencode,codex,gemini,antigravity",
    );
    (home, steps)
}

/// Whether each agent's version has a shell, and whether it can edit.
fn powers(home: &Home) -> [(bool, bool); 4] {
    let (opencode, gemini) = (home.read(OPENCODE), home.read(GEMINI));
    let (codex, antigravity) = (
        home.toml(".codex/agents/helper.toml"),
        home.read(home.generated("antigravity/demo/agents/helper.md")),
    );
    assert_eq!(codex["developer_instructions"].as_str(), Some("Say '''.\n"));
    let in_gemini = |tool| !gemini.contains("tools:") || gemini.contains(tool);
    [
        (!opencode.contains("bash: deny"), !opencode.contains("edit: deny")),
        (!codex.contains_key("features"), !codex.contains_key("sandbox_mode")),
        (in_gemini("run_shell_command"), in_gemini("write_file") || in_gemini("replace")),
        (antigravity.contains("run_command"), antigravity.contains("write_to_file")),
    ]
}

#[test]
fn every_way_to_allow_everything_does() {
    for attributes in ["model: haiku", "tools:", "tools: *", "tools: Read, Bash, Write"] {
        assert_eq!(powers(&convert(attributes).0), [(true, true); 4], "{attributes}");
    }
}

#[test]
fn no_way_to_restrict_is_widened() {
    for attributes in [
        "tools: Read, Grep",
        "tools: [Read, Grep]",
        "tools:\n  - Read\n  - Grep",
        "tools: >\n  Read,\n  Grep\nnote: a: b",
        "tools: Read, Bash(git log, Write), Bash(git diff:*)",
        "disallowedTools: Write, Edit, Bash(rm:*)",
        "permissionMode: plan",
    ] {
        assert_eq!(powers(&convert(attributes).0), [(false, false); 4], "{attributes}");
    }
}

#[test]
fn a_list_that_an_agent_cannot_express_fails_there() {
    for attributes in ["tools: mcp__db__query", "tools: []"] {
        let (home, steps) = convert(attributes);
        assert!(
            steps.detail("gemini subagent helper: failed").contains("none of the subagent's tools")
        );
        steps.detail("antigravity plugin: failed");
        assert!(!home.at(GEMINI).exists());
        let opencode = home.read(OPENCODE);
        assert!(opencode.contains("read: deny") && opencode.contains("\"*_*\": deny"));
        assert_eq!(opencode.contains("\"db_query\": allow"), attributes.contains("db"));
    }
}

#[test]
fn no_kind_of_line_end_hides_a_restriction() {
    for end in ["\r\n", "\r"] {
        let home = Home::new();
        write(home.source("helper.md"), ["---", "tools: Read", "---", "Help."].join(end));
        home.install(
            &tool(json!({ "subagents": [{ "name": "helper", "file": "helper.md" }] })),
            "opencode",
        );
        assert!(home.read(OPENCODE).contains("bash: deny"));
    }
}
