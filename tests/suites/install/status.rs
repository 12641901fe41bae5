//! What `integration status` and `doctor` notice.

use std::fs;

use serde_json::json;

use crate::support::*;

#[test]
fn drift_and_dead_links_are_reported_and_a_rerun_mends_them() {
    let home = Home::new();
    home.install(&everything(), "claude");
    assert_eq!(home.problems(), [""; 0]);
    fs::rename(home.source("plain"), home.source("moved")).unwrap();
    home.edit(".claude/CLAUDE.md", "Remember.", "Forget.");
    home.edit(SETTINGS, "Bash(demo:*)", "Read");
    assert_eq!(
        home.problems(),
        ["claude memory: changed", "claude settings: missing", "claude skill plain: deadLink"]
    );
    for command in [&["doctor"][..], &["integration", "status"]] {
        let said = home.kitctl(command).stdout;
        assert!(
            said.contains("demo's skill plain in claude: ")
                && said.contains("run demo's setup again"),
            "{said}"
        );
    }
    let mut moved = everything();
    moved["skills"][0]["dir"] = json!("moved");
    home.install(&moved, "claude");
    assert_eq!(home.problems(), [""; 0]);
}

#[test]
fn settings_that_claude_code_would_ignore_are_pointed_out() {
    let home = Home::new();
    home.write(SETTINGS, "{\n  // mine\n}\n");
    assert!(
        home.install(&everything(), "claude")
            .detail("claude settings: installed")
            .contains("line 2 is not plain JSON")
    );
    assert_eq!(home.problems(), ["claude settings: unreadable"]);
}

#[test]
fn what_opencode_may_take_from_claude_code_is_pointed_out() {
    let mut home = Home::new();
    kit_tests::write(home.source("mixed/SKILL.md"), "::: agent claude\nClaude.\n:::\nAll.\n");
    home.install(&everything(), "claude,opencode");
    assert_eq!(home.problems(), ["opencode skill mixed: shadowed"]);
    assert!(home.kitctl(&["doctor"]).stdout.contains("OPENCODE_DISABLE_EXTERNAL_SKILLS=1"));
    home.set("OPENCODE_DISABLE_EXTERNAL_SKILLS", "1");
    home.edit(".claude/CLAUDE.md", "<!--", "Mine, written later.\n<!--");
    assert_eq!(home.problems(), ["opencode memory: shadowed"]);
    home.install(&everything(), "opencode");
    assert_eq!(home.problems(), [""; 0]);
}
