use crate::*;

const LOADED: &[&str] = &[
    "mk-plain",
    "mk-sloppy",
    "mk-mixed",
    "MK_SUBAGENT",
    "MK_MEMORY",
    "MK_CONTEXT",
    "MK_HOOK",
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
    let requests = ask(&rig, "hello\nTOOL: activate_skill {\"name\": \"mk-mixed\"}");
    assert_has(&requests, &[LOADED, &["MK_FOR_OTHERS"]].concat());
    assert_lacks(&requests, &["MK_FOR_CODEX"]);
    // A hook's context goes in front of the prompt, which is then no longer a command.
    rig.world.set("MK_QUIET", "1");
    assert_has(&ask(&rig, "/mk-go here"), &["MK_COMMAND here"]);
    assert_has(&ask(&rig, "/mk-manual"), &["MK_MANUAL"]);
    rig.world.env.remove("MK_QUIET");

    rig.uninstall();
    assert_lacks(&ask(&rig, "/mk-go here"), &[LOADED, &["MK_COMMAND"]].concat());
}
