//! Homes that the Node library has installed into. It keeps no record.

#![cfg(unix)]

use kit_protocol::install::RemoveLegacyClaude;
use serde_json::json;

use crate::support::*;

fn as_the_node_library_leaves_it() -> Home {
    let home = Home::new();
    link(&home.source("plain"), &home.at(".claude/skills/plain"));
    home.write(".claude/skills/plain.backup/SKILL.md", "My skill.");
    for (agent, folder) in [("claude", ".claude/skills/mixed"), ("codex", ".agents/skills/mixed")] {
        kit_tests::write(home.generated(&format!("{agent}/demo/skills/mixed/SKILL.md")), "Older.");
        link(&home.generated(&format!("{agent}/demo/skills/mixed")), &home.at(folder));
    }
    link("/lib/node_modules/@kikedealba/demo/go.md".as_ref(), &home.at(".claude/commands/go.md"));
    home.write(".claude/agents/helper.md", "My subagent.");
    home.write(
        ".config/opencode/agents/helper.md",
        "---\ndescription: \"Helps\"\nmode: subagent\nsteps: 7\npermission:\n  edit: deny\n  \
         bash: deny\n  webfetch: deny\n  websearch: deny\n---\nHelp.\n",
    );
    home.write(
        ".codex/agents/helper.toml",
        "name = \"helper\"\ndescription = \"Helps\"\nmodel_reasoning_effort = \"xhigh\"\n\
         developer_instructions = '''\nHelp.\n'''\n\n[features]\nshell_tool = false\n",
    );
    home.write(
        ".claude/CLAUDE.md",
        "Mine.\n\n<!-- kit:demo:begin -->\nOlder.\n<!-- kit:demo:end -->\n",
    );
    let mut settings = json!({ "permissions": { "allow": ["Read", "Bash(demo:*)"], "ask": ["Bash(demo rm:*)"] }, "hooks": hooks("Stop", "demo stop") });
    settings["hooks"]["Stop"][0]["hooks"][0]["timeout"] = json!(3);
    home.write(SETTINGS, format!("{settings:#}\n"));
    let local =
        json!({ "type": "stdio", "command": "demo", "args": ["mcp"], "env": { "TOKEN": SECRET } });
    home.write(
        ".claude.json",
        json!({ "mcpServers": { "local": local, "remote": { "url": "mine" } } }).to_string(),
    );
    home.write(
        ".gemini/extensions/demo/gemini-extension.json",
        r#"{"name": "demo", "version": "0.9.0"}"#,
    );
    home.write(".gemini/extensions/demo/commands/go.toml", "prompt = 'older'");
    home.write(
        ".gemini/extensions/demo/hooks/hooks.json",
        json!({ "hooks": hooks("AfterAgent", "demo stop") }).to_string(),
    );
    home
}

#[track_caller]
fn assert_only_the_users_are_left(home: &Home) {
    let files = home
        .snapshot_without_backups()
        .into_keys()
        .filter(|it| home.at(it).is_file() || home.at(it).is_symlink());
    let expected = [
        ".claude.json",
        ".claude/CLAUDE.md",
        ".claude/agents/helper.md",
        SETTINGS,
        ".claude/skills/plain/SKILL.md",
    ];
    assert_eq!(files.collect::<Vec<_>>(), expected);
    assert_eq!(home.read(".claude/CLAUDE.md"), "Mine.\n");
    assert_eq!(
        home.json(SETTINGS),
        json!({ "permissions": { "allow": ["Read"], "ask": [] }, "hooks": {} })
    );
    assert_eq!(home.json(".claude.json"), json!({ "mcpServers": { "remote": { "url": "mine" } } }));
}

#[test]
fn the_name_alone_removes_nothing_and_the_integration_removes_it_all() {
    let home = as_the_node_library_leaves_it();
    let before = home.snapshot();
    assert_eq!(home.uninstall("demo").lines(), [""; 0]);
    assert_eq!(home.snapshot(), before);
    home.uninstall(&home.file(&everything()));
    assert_only_the_users_are_left(&home);
    assert!(!home.at(".gemini/extensions/demo").exists() && !home.generated("").exists());
}

#[test]
fn kit_takes_over_without_doubling_anything() {
    let home = as_the_node_library_leaves_it();
    home.install(&everything(), FOUR);
    assert_eq!(home.json(SETTINGS)["hooks"], hooks("Stop", "demo stop"));
    assert!(!home.at(".agents/skills/mixed").is_symlink());
    home.uninstall(&home.file(&everything()));
    assert_only_the_users_are_left(&home);
    assert!(!home.generated("").exists());
}

#[test]
fn legacy_claude_files_go_and_the_memory_stays() {
    let home = as_the_node_library_leaves_it();
    let ctx = kit_protocol::Context { cwd: Some(home.source("")), ..home.ctx() };
    let request: RemoveLegacyClaude =
        serde_json::from_value(json!({ "integration": everything(), "skipMcp": true })).unwrap();
    let steps =
        Steps(json!(kit_protocol::client::blocking::Client::new(ctx).call(&request).unwrap()));
    let removed = ["skill plain", "skill mixed", "command go", "settings"];
    assert_eq!(steps.lines(), removed.map(|item| format!("claude {item}: removed")));
    assert!(
        home.read(".claude/CLAUDE.md").contains("Older.")
            && home.read(".claude.json").contains(SECRET)
    );
    assert!(home.at(".agents/skills/mixed").exists());
}
