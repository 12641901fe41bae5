//! The installer's limits, from both sides.

use std::fs;

use kit_tests::write;
use serde_json::{Value, json};

use crate::support::*;

const MIB: usize = 1 << 20;

/// Why the integration is refused as a whole, if it is.
fn refusal(home: &Home, fields: Value) -> Option<String> {
    let file = home.file(&tool(fields));
    let args = ["--json", "integration", "install", &file, "--agent=claude-desktop", "--dry-run"];
    home.kitctl(&args).envelope()["error"]["message"].as_str().map(Into::into)
}

#[test]
fn a_list_has_a_thousand_items() {
    let home = Home::new();
    let kinds = |count: usize| {
        let each = |item: fn(String) -> Value| -> Value {
            (0..count).map(|number| item(format!("n{number}"))).collect()
        };
        let files = each(|name| json!({ "name": name, "file": "go.md" }));
        let skills = each(|name| json!({ "name": name, "dir": "plain" }));
        let servers = each(|name| json!({ "name": name, "command": ["x"] }));
        let hooks =
            json!({ "hooks": { "Stop": each(|name| hooks("Stop", &name)["Stop"][0].take()) } });
        [
            json!({ "skills": skills }),
            json!({ "userSkills": skills }),
            json!({ "commands": files }),
            json!({ "subagents": files }),
            json!({ "opencode": { "plugins": files } }),
            json!({ "mcp": servers }),
            json!({ "claudeDesktop": { "mcp": servers } }),
            json!({ "claude": { "permissions": { "allow": each(Value::from) } } }),
            json!({ "claude": hooks }),
            json!({ "codex": hooks }),
            json!({ "gemini": hooks }),
            json!({ "antigravity": hooks }),
        ]
    };
    for (at, over) in kinds(1_000).into_iter().zip(kinds(1_001)) {
        assert_eq!(refusal(&home, at), None);
        assert!(refusal(&home, over).unwrap().ends_with("over the limit of 1000"));
    }
}

#[test]
fn a_thousand_servers_go_in() {
    let home = Home::new();
    let server = |number| json!({ "name": format!("n{number}"), "command": ["x"] });
    let integration = tool(json!({ "mcp": (0..1_000).map(server).collect::<Value>() }));
    home.install(&integration, FOUR).all_are("installed");
    home.install(&integration, FOUR).all_are("present");
    assert_eq!(home.toml(CODEX_CONFIG)["mcp_servers"].as_table().unwrap().len(), 1_000);
}

#[test]
fn a_name_has_128_bytes() {
    let home = Home::new();
    let named = |name: String| json!({ "commands": [{ "name": name, "file": "go.md" }] });
    home.install(&tool(named("é".repeat(64))), "claude").all_are("installed");
    assert!(refusal(&home, named("é".repeat(64) + "x")).unwrap().contains("cannot be"));
}

#[test]
fn a_source_has_16_mib() {
    let home = Home::new();
    let install = |size: usize| {
        write(home.source("go.md"), "x".repeat(size));
        home.install(&tool(json!({ "commands": [{ "name": "go", "file": "go.md" }] })), "claude")
    };
    install(16 * MIB).all_are("installed");
    assert!(install(16 * MIB + 1).detail("claude command go: failed").ends_with("limit of 16 MiB"));
}

/// Antigravity's copy needs no link to a folder, and a dry run writes none of it.
fn plan_copy(home: &Home) -> Steps {
    let skill = tool(json!({ "skills": [{ "name": "plain", "dir": home.source("plain") }] }));
    let request = json!({ "integration": skill, "agents": ["antigravity"], "located": { "agy": null }, "dryRun": true });
    Steps(home.data(&["call", "integration.install", &request.to_string()]))
}

#[test]
fn a_copied_skill_has_5000_files() {
    let home = Home::new();
    (1..5_000).for_each(|number| write(home.source(&format!("plain/{number}")), ""));
    plan_copy(&home).all_are("unavailable");
    write(home.source("plain/one more"), "");
    assert!(plan_copy(&home).detail("antigravity plugin: failed").contains("limit of 5000 files"));
}

#[test]
fn a_copied_skill_has_64_mib() {
    let home = Home::new();
    let text = "---\nname: plain\ndescription: \"Plain\"\n---\n";
    write(home.source("plain/SKILL.md"), text);
    let fill = |name: &str, size: usize| write(home.source(name), vec![0xff; size]);
    ["plain/a", "plain/b", "plain/c"].iter().for_each(|name| fill(name, 16 * MIB));
    fill("plain/d", 16 * MIB - text.len());
    plan_copy(&home).all_are("unavailable");
    fill("plain/e", 1);
    assert!(plan_copy(&home).detail("antigravity plugin: failed").ends_with("or 64 MiB"));
}

#[test]
fn a_memory_file_has_64_mib_before_and_after_the_edit() {
    const BLOCK: &str = "\n\n<!-- kit:demo:begin -->\nRemember.\n<!-- kit:demo:end -->";
    let (home, memory) = (Home::new(), tool(json!({ "memory": "memory.md" })));
    let install = |size: usize| {
        home.write(".claude/CLAUDE.md", "x\n".to_owned() + &"x".repeat(size - 2));
        let steps = home.install(&memory, "claude");
        (steps, fs::metadata(home.at(".claude/CLAUDE.md")).unwrap().len() as usize - size)
    };
    for size in [64 * MIB + 1, 64 * MIB - BLOCK.len() + 1] {
        let (steps, growth) = install(size);
        assert!(steps.detail("claude memory: failed").ends_with("limit of 64 MiB") && growth == 0);
    }
    assert_eq!(install(64 * MIB - BLOCK.len()).1, BLOCK.len());
    home.uninstall("demo").all_are("removed");
}
