use kit_tests::write;
use serde_json::Value;

use crate::*;

const LOADED: &[&str] = &[
    "mk-plain",
    "mk-sloppy",
    "mk-mixed",
    "MK_SUBAGENT",
    "MK_MEMORY",
    "MK_PLUGIN",
    "mk_by_stdio",
    "mk_by_http",
];

#[test]
fn loads_everything_until_it_is_uninstalled() {
    let rig = Rig::new("opencode");
    write(rig.home(".claude/CLAUDE.md"), "MK_USERS_OWN\n");
    rig.install("codex,opencode");
    let requests = rig.requests(&["run", "--command", "mk-go", "here"], "");
    assert_has(&requests, &[LOADED, &["MK_COMMAND here", "MK_USERS_OWN"]].concat());
    assert_has(&rig.run(&["debug", "config"], ""), &["MK_MANUAL"]);

    rig.uninstall();
    let requests = rig.requests(&["run"], "hello");
    assert_lacks(&requests, LOADED);
    assert_has(&requests, &["MK_USERS_OWN"]);
    assert_lacks(&rig.run(&["debug", "config"], ""), &["MK_MANUAL", "MK_COMMAND"]);
}

#[test]
fn a_subagent_gets_only_its_tools_and_a_skill_only_its_variant() {
    let rig = Rig::new("opencode");
    rig.install("codex,opencode");
    let task = r#"TOOL: task {"description": "d", "prompt": "help", "subagent_type": "mk-helper"}"#;
    let requests =
        rig.requests(&["run"], &format!("TOOL: skill {{\"name\": \"mk-mixed\"}}\n{task}"));
    assert_has(&requests, &["MK_FOR_OTHERS"]);
    assert_lacks(&requests, &["MK_FOR_CODEX"]);
    let request: Value =
        serde_json::from_str(requests.lines().find(|it| it.contains("MK_HELPER_PROMPT")).unwrap())
            .unwrap();
    let mut tools: Vec<_> = request["body"]["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["function"]["name"].as_str().unwrap())
        .collect();
    tools.sort();
    assert_eq!(tools, ["grep", "read"]);
}
