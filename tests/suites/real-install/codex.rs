use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use kit_tests::write;
use serde_json::{Value, json};

use crate::*;

const EXEC: &[&str] = &["exec", "--skip-git-repo-check", "-"];
const LOADED: &[&str] = &[
    "mk-plain",
    "mk-sloppy",
    "MK_FOR_CODEX",
    "MK_COMMAND",
    "MK_MANUAL",
    "MK_MEMORY",
    "MK_HOOK",
    "MK_SUBAGENT",
];
const PROMPT: &str = "$mk-go and $mk-manual and $mk-mixed";

/// The hooks as Codex lists them.
fn hooks(rig: &Rig) -> Vec<Value> {
    let mut command = rig.world.command("codex");
    command
        .arg("app-server")
        .current_dir(&rig.project)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let (mut stdin, stdout) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let mut lines =
        stdout.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let mut call = |id: u32, method: &str, params: Value| {
        writeln!(stdin, "{}", json!({ "id": id, "method": method, "params": params })).unwrap();
        lines.find(|line| line["id"] == id).unwrap()["result"].take()
    };
    call(1, "initialize", json!({ "clientInfo": { "name": "test", "version": "1" } }));
    let list = call(2, "hooks/list", json!({}))["data"][0].take();
    drop(stdin);
    server.wait().unwrap();
    assert_eq!((&list["warnings"], &list["errors"]), (&json!([]), &json!([])));
    list["hooks"].as_array().unwrap().clone()
}

/// What the user does under `/hooks`.
fn trust_all(rig: &Rig) {
    let mut config = fs::File::options().append(true).open(rig.home(".codex/config.toml")).unwrap();
    for hook in hooks(rig).iter().filter(|hook| hook["trustStatus"] == "untrusted") {
        writeln!(config, "\n[hooks.state.{}]\ntrusted_hash = {}", hook["key"], hook["currentHash"])
            .unwrap();
    }
}

fn awaits_trust(rig: &Rig) -> bool {
    rig.world.data(&["integration", "status"]).to_string().contains("needsTrust")
}

#[test]
fn loads_everything_until_it_is_uninstalled() {
    let rig = Rig::new("codex");
    rig.install("codex");
    assert!(awaits_trust(&rig));
    assert_lacks(&rig.requests(EXEC, "hello"), &["MK_HOOK", "MK_COMMAND", "mk-manual"]);
    trust_all(&rig);
    assert!(!awaits_trust(&rig));
    assert_has(&rig.requests(EXEC, PROMPT), LOADED);
    assert_has(&rig.run(&["mcp", "list", "--json"], ""), &["mk_by_stdio", "mk_by_http"]);

    rig.uninstall();
    assert_lacks(&rig.requests(EXEC, PROMPT), LOADED);
    assert_lacks(&rig.run(&["mcp", "list", "--json"], ""), &["mklocal", "mkremote"]);
}

#[test]
fn the_users_hooks_stay_trusted_on_both_sides_of_kits() {
    let rig = Rig::new("codex");
    let (file, group) = (
        rig.home(".codex/hooks.json"),
        |it: &str| json!({ "hooks": [{ "type": "command", "command": it }] }),
    );
    let trusted = || {
        let trusted = hooks(&rig).into_iter().filter(|hook| hook["trustStatus"] == "trusted");
        trusted.map(|hook| hook["command"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    write(&file, json!({ "hooks": { "SessionStart": [group("before")] } }).to_string());
    trust_all(&rig);
    rig.install("codex");
    assert_eq!(trusted(), ["before"]);

    let mut all: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    all["hooks"]["SessionStart"].as_array_mut().unwrap().push(group("after"));
    write(&file, all.to_string());
    trust_all(&rig);
    rig.uninstall();
    assert_eq!((trusted(), hooks(&rig).len()), (vec!["before".into(), "after".into()], 2));
}

#[test]
fn kit_agrees_with_codex_on_what_is_trusted() {
    let rig = Rig::new("codex");
    let group = |extra: Value| {
        let mut handler = json!({ "type": "command", "command": "echo \"é\"" });
        handler.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        json!([{ "matcher": "x", "hooks": [handler, { "type": "command", "command": "second" }] }])
    };
    let hooks = json!({
        "Stop": group(json!({ "statusMessage": "busy" })),
        "SessionEnd": group(json!({})),
        "UserPromptSubmit": group(json!({ "timeout": 7 })),
        "PostToolUse": group(json!({ "async": true, "commandWindows": "echo" })),
    });
    let integration = json!({ "tool": "demo", "version": "1", "codex": { "hooks": hooks } });
    rig.world
        .kitctl_with_input(
            &["--json", "integration", "install", "-", "--agent=codex"],
            integration.to_string(),
        )
        .data();
    assert!(awaits_trust(&rig));
    trust_all(&rig);
    assert!(!awaits_trust(&rig));
}

/// Has a subagent of this role follow a step of a script, and gives the requests.
fn spawn(rig: &Rig, role: &str, step: &str) -> String {
    let message = format!("go\n{step}");
    let task =
        json!({ "task_name": "t", "message": message, "agent_type": role, "fork_turns": "none" });
    let script = format!(
        "TOOL: collaboration.spawn_agent {task}\nTOOL: collaboration.wait_agent {{\"timeout_ms\": 60000}}"
    );
    rig.requests(&["exec", "--skip-git-repo-check", "-s", "danger-full-access", "-"], &script)
}

#[test]
fn a_subagent_without_bash_has_no_shell() {
    let rig = Rig::new("codex");
    rig.install("codex");
    spawn(&rig, "default", "RUN: touch default");
    assert_has(&spawn(&rig, "mk-helper", "RUN: touch mk-helper"), &["MK_HELPER_PROMPT"]);
    assert!(rig.project.join("default").exists() && !rig.project.join("mk-helper").exists());
}

/// Once this fails, Codex honours a role's `sandbox_mode`, and kit should write it.
#[test]
fn codex_lets_a_read_only_subagent_patch_files() {
    let rig = Rig::new("codex");
    let role = "name = 'strict'\ndescription = 'MK_STRICT'\ndeveloper_instructions = 'Read.'\n\
        sandbox_mode = 'read-only'\n[features]\nshell_tool = false\n";
    write(rig.home(".codex/agents/strict.toml"), role);
    let patch = json!("*** Begin Patch\n*** Add File: patched\n+x\n*** End Patch");
    spawn(
        &rig,
        "strict",
        &format!("TOOL: exec {}", json!(format!("await tools.apply_patch({patch})"))),
    );
    assert!(rig.project.join("patched").exists());
}
