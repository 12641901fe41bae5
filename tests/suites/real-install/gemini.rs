use crate::*;

const LOADED: &[&str] = &[
    "mk-plain",
    "mk-sloppy",
    "mk-mixed",
    "MK_SUBAGENT",
    "MK_MEMORY",
    "MK_CONTEXT",
    "MK_HOOK",
    "MK_COMMAND here",
    "mk_by_stdio",
    "mk_by_http",
];

/// A command is expanded only in a prompt that is an argument.
fn ask(rig: &Rig, prompt: &str) -> String {
    rig.requests(&["--approval-mode", "yolo", "-p", prompt], "")
}

#[test]
fn loads_everything_until_it_is_uninstalled() {
    let mut rig = Rig::new("gemini");
    rig.world.set("GEMINI_CLI_TRUST_WORKSPACE", "true");
    rig.install("codex,gemini");
    assert_has(&ask(&rig, "/mk-go here"), LOADED);
    let requests = ask(&rig, "/mk-manual\nTOOL: activate_skill {\"name\": \"mk-mixed\"}");
    assert_has(&requests, &["MK_MANUAL", "MK_FOR_OTHERS"]);
    assert_lacks(&requests, &["MK_FOR_CODEX"]);

    rig.uninstall();
    assert_lacks(&ask(&rig, "/mk-go here"), LOADED);
}
