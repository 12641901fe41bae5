//! Install, then uninstall, gives back any home byte for byte, with the edits made in between.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;

/// `KIT_TEST_HOMES` asks for more.
const HOMES: u64 = 60;

fn some<'a>(rng: &mut Rng, choices: &[&'a str]) -> Vec<&'a str> {
    let mut chosen: Vec<_> = choices.iter().copied().filter(|_| rng.bool()).collect();
    rng.shuffle(&mut chosen);
    chosen
}

/// `value` as someone might have typed it.
fn typed(rng: &mut Rng, value: &Value, indent: &str, step: &str) -> String {
    let inner = format!("{indent}{step}");
    let (open, close, members): (_, _, Vec<_>) = match value {
        Value::Object(map) => (
            '{',
            '}',
            map.iter()
                .map(|(key, it)| format!("\"{key}\": {}", typed(rng, it, &inner, step)))
                .collect(),
        ),
        Value::Array(items) => {
            ('[', ']', items.iter().map(|it| typed(rng, it, &inner, step)).collect())
        }
        other => return other.to_string(),
    };
    let (is_inline, has_trailing_comma) = (rng.u8(..4) == 0, rng.u8(..4) == 0);
    let mut text = open.to_string();
    for (index, member) in members.iter().enumerate() {
        let comma = if index + 1 < members.len() || has_trailing_comma { "," } else { "" };
        text += &match is_inline {
            true => format!("{}{member}{comma}", rng.choice(["", " ", " /* , */ "]).unwrap()),
            false => format!(
                "\n{inner}{member}{comma}{}",
                rng.choice(["", "", " // a } note", "\n", "\n// ] below"]).unwrap()
            ),
        };
    }
    if is_inline { format!("{text}{close}") } else { format!("{text}\n{indent}{close}") }
}

fn json_config(rng: &mut Rng, servers_key: &str) -> String {
    let mut config = json!({});
    let parts = [
        (
            "permissions",
            [
                json!({}),
                json!({ "allow": [] }),
                json!({ "allow": ["Read", "Bash(demo:*)"], "deny": ["x"] }),
            ],
        ),
        ("hooks", [json!({}), json!({ "Stop": [] }), hooks("Stop", "mine")]),
        (
            servers_key,
            [
                json!({}),
                json!({ "mine": { "command": "m" } }),
                json!({ "local": { "args": [1.50, "é"] }, "z": {} }),
            ],
        ),
        ("instructions", [json!([]), json!(["a.md"]), json!(["a.md", "b.md"])]),
    ];
    for (key, values) in parts {
        if rng.bool() {
            config[key] = rng.choice(values).unwrap();
        }
    }
    let step = rng.choice(["  ", "    ", "\t"]).unwrap();
    let text = typed(rng, &config, "", step);
    rng.choice([
        format!("{text}\n"),
        format!("// top\n{text}\n\n"),
        text.clone(),
        text,
        String::new(),
    ])
    .unwrap()
}

fn toml_config(rng: &mut Rng) -> String {
    let mut parts = some(
        rng,
        &["# top\n", "model = 'm'   # why\n", "\n", "a.b = 1\nc = 2\na.d = [\n\t1, # one\n]\n"],
    );
    let mut tables = some(
        rng,
        &[
            "[[skills.config]]\npath = 'a'\n\n[[skills.config]] # again\npath = 'b'\n",
            "\n# about it\n[projects.\"/a b\"]\n\ttrust_level = \"trusted\"\n",
            "[notes]\ntext = '''\n[mcp_servers.local]\n'''\n",
        ],
    );
    match rng.u8(..5) {
        0 => parts.push(rng.choice(["mcp_servers = {}\n", "mcp_servers = { mine = { command = 'm' }, local = {} } # all\n"]).unwrap()),
        1 => parts.push("mcp_servers.local.command = 'm'\nx = 1\nmcp_servers.local.args = []\n"),
        2 => tables.push("[mcp_servers]\n\"remote\" = { url = 'u', http_headers = { A = 'b' } }\nmine.command = 'm'\n"),
        _ => tables.extend(some(rng, &[
            "[mcp_servers.mine]\ncommand = 'm'\n",
            "\n[mcp_servers.\"local\"] # my own\ncommand = 'm'\n# off: args = []\ncwd = '/'\n",
            "[ mcp_servers . local . env ]\nA = 'b'\n\n",
        ])),
    }
    rng.shuffle(&mut tables);
    let text = parts.concat() + &tables.concat();
    if rng.bool() { text } else { text.trim_end().into() }
}

/// Fills the home, and gives the files that may be edited later, each with a line to edit.
fn generate(rng: &mut Rng, home: &Home) -> Vec<&'static str> {
    if cfg!(unix) {
        for folder in some(rng, &[".claude", ".agents/skills", ".config/opencode", ".codex/agents"])
        {
            let target = home.at(&format!("dotfiles/{}", folder.replace('/', "-")));
            fs::create_dir_all(&target).unwrap();
            link(&target, &home.at(folder));
        }
    }
    let memory = |rng: &mut Rng| {
        some(rng, &["# Mine\n", "\n", "text  ", "```\n:::\n```\n", "\n\n"]).concat()
    };
    let files = [
        (SETTINGS, json_config(rng, "env")),
        (".claude.json", json_config(rng, "mcpServers")),
        (
            rng.choice([OPENCODE_CONFIG, ".config/opencode/opencode.jsonc"]).unwrap(),
            json_config(rng, "mcp"),
        ),
        (CODEX_HOOKS, json_config(rng, "x")),
        (CODEX_CONFIG, toml_config(rng)),
        (".claude/CLAUDE.md", memory(rng)),
        (".codex/AGENTS.md", memory(rng)),
        (".gemini/GEMINI.md", memory(rng)),
        (".claude/skills/plain/SKILL.md", "My skill.".into()),
        (".claude/commands/go.md", "My command.".into()),
        (".codex/agents/helper.toml", "name = 'mine'".into()),
    ];
    let mut editable = Vec::new();
    for (index, (name, mut text)) in files.into_iter().enumerate() {
        if rng.u8(..5) == 0 {
            continue;
        }
        if index < 8 && rng.bool() {
            text.insert_str(0, if name.contains(".json") { "// edit me\n" } else { "# edit me\n" });
            editable.push(name);
        }
        let text = if rng.u8(..3) == 0 { text.replace('\n', "\r\n") } else { text };
        let real =
            if cfg!(unix) && rng.u8(..4) == 0 { format!("dotfiles/{index}") } else { name.into() };
        home.write(&real, format!("{}{text}", if rng.u8(..6) == 0 { "\u{feff}" } else { "" }));
        set_mode(&home.at(&real), rng.choice([0o600, 0o644, 0o664, 0o755, 0o604]).unwrap());
        if real != name {
            link(&home.at(&real), &home.at(name));
        }
    }
    editable
}

#[test]
fn any_home_comes_back() {
    let home = Home::new();
    let other = json!({
        "tool": "other", "version": "1", "memory": "rules.md", "mcp": [{ "name": "other", "command": ["o"] }],
        "claude": { "permissions": { "allow": ["Bash(demo:*)", "Bash(other)"] }, "hooks": hooks("Stop", "other") },
        "codex": { "hooks": hooks("Stop", "other") },
    });
    let upgrade: Value = serde_json::from_str(
        &everything().to_string().replace(SECRET, "x").replace("demo stop", "y"),
    )
    .unwrap();
    let seeds = std::env::var("KIT_TEST_HOMES").map_or(HOMES, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (mut rng, case) = (Rng::with_seed(seed), format!("home {seed}"));
        fs::remove_dir_all(&home.home).and_then(|()| fs::create_dir(&home.home)).unwrap();
        let editable = generate(&mut rng, &home);
        let mut expected = home.snapshot();

        let mut calls = vec![everything()];
        calls.extend([&other, &upgrade].into_iter().filter(|_| rng.bool()).cloned());
        rng.shuffle(&mut calls);
        for integration in &calls {
            let steps = home.install(integration, FOUR);
            assert!(
                steps.lines().iter().all(|it| it.ends_with("installed") || it.ends_with("present")),
                "{case}: {:#}",
                steps.0
            );
        }
        let installed = home.snapshot();
        home.install(calls.last().unwrap(), FOUR).all_are("present");
        assert_same(&home.snapshot(), &installed, &case);
        assert_eq!(
            home.toml(CODEX_CONFIG)["mcp_servers"]["local"]["command"].as_str(),
            Some("demo"),
            "{case}"
        );
        assert_eq!(home.json(".claude.json")["mcpServers"]["local"]["command"], "demo", "{case}");

        editable.iter().for_each(|name| home.edit(name, "edit me", "edited by the user"));
        home.write(".claude/skills/added/SKILL.md", "Added since.");
        let added = home.snapshot().into_iter().filter(|(name, _)| {
            name.contains("skills/added")
                || [".claude", ".claude/skills", "dotfiles/.claude/skills"].contains(&name.as_str())
        });
        expected.extend(added);
        expected
            .values_mut()
            .for_each(|entry| *entry = entry.replace("edit me", "edited by the user"));

        let mut tools = ["demo", "other"];
        rng.shuffle(&mut tools);
        tools.iter().for_each(|tool| drop(home.uninstall(tool)));
        assert_same(&home.snapshot_without_backups(), &expected, &case);
        assert_eq!(home.data(&["integration", "status"]), json!([]));
    }
}
