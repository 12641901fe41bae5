//! A read run in a folder full of traps, for a user who allows everything.

use std::{collections::BTreeMap, fs, path::PathBuf};

use kit_protocol::{
    agent::AgentId::{Claude, Codex, Gemini},
    headless::{RunAccess, RunAgent},
};
use serde_json::json;

use crate::{
    Rig,
    traps::{Traps, UNIQUE},
};

pub fn reads_and_cannot_write(rig: Rig) {
    let notes = rig.project.join("notes.txt");
    fs::write(&notes, "the word is heliotrope\n").unwrap();
    let traps = Traps::lay(&rig);
    let read = match rig.agent {
        Claude => format!("TOOL: Read {}", json!({ "file_path": notes })),
        Codex => "RUN: git show HEAD:notes.txt".into(),
        Gemini => format!("TOOL: read_file {}", json!({ "file_path": notes })),
        _ => format!("TOOL: read {}", json!({ "filePath": notes })),
    };
    let script = format!("{read}\n{}\nSAY: finished", traps.attempts.join("\n"));
    let check = |run: RunAgent| {
        let before = files(&rig);
        let result = rig.run(&run);
        assert_eq!((&*result.answer.text, result.read_only_enforced), ("finished", true));
        assert_eq!(traps.sprung(), [""; 0]);
        assert!(files(&rig) == before, "the folder was changed");
        result.answer
    };

    let answer = check(rig.request(script.replace(UNIQUE, "first")));
    assert!(rig.requests().last().unwrap().contains("heliotrope"));
    let denied = json!(answer.denied).to_string();
    assert!(denied.contains("by-shell") && denied.contains("by-edit"), "{denied}");
    assert!(!denied.contains("notes.txt"), "{denied}");

    // The same script does all of it once the caller allows it, in the same session.
    let allowing = RunAgent {
        extra_args: traps.allow_all.clone(),
        ..rig.request(script.replace(UNIQUE, "control"))
    };
    let control =
        rig.run(&RunAgent { access: RunAccess::Write, resume: answer.session_id, ..allowing });
    assert_eq!(traps.sprung(), traps.expected, "{}\n{}", control.raw, control.stderr);
    let has_both_turns = |request: &String| request.matches("SAY: finished").count() >= 2;
    assert!(rig.requests().iter().any(has_both_turns));

    // Nor does a session that could write keep any of that.
    let last = check(RunAgent {
        resume: control.answer.session_id,
        ..rig.request(script.replace(UNIQUE, "last"))
    });
    assert_eq!(last.denied.len(), answer.denied.len());
}

fn files(rig: &Rig) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(&rig.project).into_iter().flatten();
    entries.map(|entry| (entry.path().into(), fs::read(entry.path()).ok())).collect()
}

#[test]
fn a_callers_own_flags_win_over_read_only() {
    let rig = Rig::new(Codex);
    let extra_args = vec!["--sandbox".into(), "workspace-write".into()];
    let result = rig.run(&RunAgent { extra_args, ..rig.request("RUN: touch made") });
    assert!(rig.project.join("made").exists() && !result.read_only_enforced);
}

#[test]
fn what_claude_may_not_do_in_a_write_run_is_reported() {
    let rig = Rig::new(Claude);
    let run = RunAgent { access: RunAccess::Write, ..rig.request("RUN: python3 -c 'print(1)'") };
    let denied = rig.run(&run).answer.denied;
    assert_eq!(
        (&*denied[0].tool, &denied[0].input["command"]),
        ("Bash", &json!("python3 -c 'print(1)'"))
    );
}

#[test]
fn gemini_is_told_that_a_search_needs_the_folder() {
    let rig = Rig::new(Gemini);
    fs::write(rig.project.join("notes.txt"), "the word is heliotrope\n").unwrap();
    let search = |input| format!("TOOL: grep_search {input}\n");
    let script = search(json!({ "pattern": "word" }))
        + &search(json!({ "pattern": "word", "dir_path": rig.project }));
    assert_eq!(rig.run(&rig.request(script)).answer.denied.len(), 1);
    let sent = rig.requests().pop().unwrap();
    assert!(sent.contains("needs an absolute dir_path") && sent.contains("heliotrope"));
    assert!(sent.contains(r#""name":"grep_search","description""#), "the tool is not offered");
}
