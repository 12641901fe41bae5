//! The large files that an install reads and edits.

use std::fs;

use serde_json::{Value, json};

use crate::{MIB, capped::Capped, filled};

/// The one step of installing these fields for Claude Code.
fn install(kit: &Capped, mut integration: Value) -> Value {
    integration["tool"] = "demo".into();
    integration["version"] = "1.0.0".into();
    let params =
        json!({ "integration": integration, "agents": ["claude"], "located": { "claude": null } });
    kit.call("integration.install", params).unwrap()["steps"][0].take()
}

#[track_caller]
fn assert_failed(step: &Value, limit: &str) {
    assert!(step["state"] == "failed" && step["detail"].to_string().contains(limit), "{step}");
}

fn permission(rule: &str) -> Value {
    json!({ "claude": { "permissions": { "allow": [rule] } } })
}

const SETTINGS: &str = "home/.claude/settings.json";

#[test]
fn a_config_of_64_mib() {
    let kit = Capped::at(512);
    let just_over = filled(r#"{"own":"…"}"#, 64 * MIB + 1);
    let file = kit.file(SETTINGS, &just_over);
    assert_failed(&install(&kit, permission("Read")), "64 MiB");
    assert!(fs::read_to_string(&file).unwrap() == just_over);

    let with_room = filled(r#"{"own":"…"}"#, 64 * MIB - 100);
    kit.file(SETTINGS, &with_room);
    assert_eq!(install(&kit, permission("Read"))["state"], "installed");
    let edited = fs::read_to_string(&file).unwrap();
    assert!(edited.strip_prefix(with_room.trim_end_matches('}')).unwrap().contains("Read"));
}

#[test]
fn a_memory_file_of_64_mib_from_a_source_of_16_mib() {
    let kit = Capped::at(384);
    let lines = |bytes: usize| (filled("…", 63) + "\n").repeat(bytes / 64);
    let (own, source) = (lines(48 * MIB - 1_024), lines(16 * MIB));
    let file = kit.file("home/.claude/CLAUDE.md", &own);
    let memory = |text: &str| json!({ "memory": kit.file("memory.md", text) });
    assert_failed(&install(&kit, memory(&format!("{source}x"))), "16 MiB");
    assert_eq!(install(&kit, memory(&source))["state"], "installed");
    let edited = fs::read_to_string(file).unwrap();
    assert!(edited.strip_prefix(&own).unwrap().len() > source.len());
}

#[test]
fn a_skill_of_5000_files_and_64_mib() {
    let kit = Capped::at(192);
    // A skill with a part for one agent is copied, not linked.
    let text = "---\nname: big\ndescription: Big\n---\n::: agent codex\nFor Codex.\n:::\n";
    kit.file("big/SKILL.md", text);
    let contents = "x".repeat(64 * MIB / 5_000);
    (1..5_000).for_each(|number| drop(kit.file(&format!("big/{number}"), &contents)));
    let skill = json!({ "skills": [{ "name": "big", "dir": "big" }] });
    assert_eq!(install(&kit, skill.clone())["state"], "installed");

    let extra = kit.file("big/extra", "");
    assert_failed(&install(&kit, skill.clone()), "5000 files");
    fs::remove_file(extra).unwrap();
    kit.file("big/1", contents.repeat(3));
    assert_failed(&install(&kit, skill), "64 MiB");
    let copy = kit.home.join(".claude/skills/big");
    assert_eq!(fs::read_dir(&copy).unwrap().count(), 5_000);
    assert!(fs::read_to_string(copy.join("1")).unwrap() == contents);
}
