//! What handlers written for the Node library rely on.

use std::fs;

use kit_tests::{Outcome, eventually, program, write};
use serde_json::{Value, json};

use crate::stage::{Stage, event};

fn owners(emitted: &kit_protocol::events::Emitted) -> Vec<&str> {
    assert_eq!(emitted.launched, emitted.listeners.len());
    emitted.listeners.iter().map(|listener| listener.owner.as_str()).collect()
}

fn of_kind(name: &str, id: usize, kind: Value) -> Value {
    let mut event = event(name, id);
    event["attributes"] = json!({ "kind": kind });
    json!({ "events": [event] })
}

#[test]
fn a_meeting_reaches_recap_in_order_and_gaze_through_inkwell() {
    let stage = Stage::with_real_manifests();
    stage.hold("recap", "start");
    let started = stage.emit_with(of_kind("start", 1, json!(["remote-meeting", null])));
    assert_eq!(owners(&started), ["inkwell", "recap"]);
    // It is no meeting any more, and recap hears of it by the previous kind.
    let stopped = stage.emit_with(of_kind("stop", 2, json!([null, "remote-meeting"])));
    assert_eq!(owners(&stopped), ["gaze", "inkwell", "recap"]);

    stage.await_step("inkwell", "end stop 2");
    let changes = || stage.trace("gaze").iter().filter(|s| *s == "end docs.changed null").count();
    eventually("gaze to hear of both changes", || changes() == 2);
    let given = stage.given("gaze", "docs.changed");
    assert_eq!(given["args"][0], "inkwell-hook");
    assert_eq!(given["env"]["KIT_EVENT_SOURCE"], "inkwell");
    stage.await_step("recap", "begin start 1");
    assert_eq!(stage.trace("recap"), ["begin start 1"]);

    stage.release("recap", "start");
    stage.await_step("recap", "end stop 2");
    assert_eq!(
        stage.trace("recap"),
        ["begin start 1", "end start 1", "begin stop 2", "end stop 2"]
    );
}

#[test]
fn a_null_or_missing_attribute_matches_nothing() {
    let stage = Stage::with_real_manifests();
    for kind in [json!([null, null]), json!([]), json!(["coding"])] {
        assert_eq!(owners(&stage.emit_with(of_kind("cancel", 1, kind))), ["inkwell"]);
    }
    assert_eq!(owners(&stage.emit("cancel", 1)), ["inkwell"]);
    let meeting = stage.emit_with(of_kind("cancel", 1, json!(["meeting"])));
    assert_eq!(owners(&meeting), ["inkwell", "recap"]);
    stage.await_state(&format!("{}.1", meeting.seqs[0].unwrap()), "finished");
}

#[test]
fn subscriptions_that_differ_only_by_filter_both_work_and_run_once() {
    let stage = Stage::default();
    let subscription = |kind| {
        let (filter, command) = (json!({ "kind": [kind] }), stage.handler("recap", &[]));
        json!({ "tool": "bita", "events": ["start"], "filter": filter, "command": command })
    };
    stage.install("recap", json!([subscription("a"), subscription("b")]));
    for (id, kind) in [json!(["a"]), json!(["b"]), json!(["a", "b"])].into_iter().enumerate() {
        assert_eq!(stage.emit_with(of_kind("start", id, kind)).launched, 1);
    }
    stage.await_step("recap", "end start 2");
    assert_eq!(stage.trace("recap").len(), 6);
}

#[test]
fn extra_listeners_come_first_and_hide_their_duplicates() {
    let stage = Stage::with_recap(&[]);
    stage.subscribe("gaze", &["start"], &[]);
    let extra = |owner, events, command| json!({ "source": "config", "owner": owner, "events": events, "command": command });
    let extras = [
        extra("config.json", json!(["start", "stop"]), stage.handler("recap", &[])),
        extra("other", json!(["stop"]), stage.handler("other", &[])),
    ];
    let emitted =
        stage.emit_with(json!({ "events": [event("start", 1)], "extraListeners": extras }));
    assert_eq!(owners(&emitted), ["config.json", "gaze"]);
}

#[test]
fn a_tool_that_is_not_installed_does_not_subscribe() {
    let stage = Stage::with_recap(&[]);
    assert_eq!(stage.emit("start", 1).launched, 1);
    let file = stage.manifest_file("recap");
    let mut manifest: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    manifest["bin"] = json!([stage.root.join("gone")]);
    stage.put(&manifest);
    assert_eq!(stage.emit("start", 2).launched, 0);
    assert_eq!(stage.data(&["events", "bita"])["listeners"], json!([]));
}

#[test]
fn stdin_is_the_document_as_it_was_written_with_three_keys_laid_over_it() {
    let stage = Stage::with_recap(&["dump"]);
    let document = "{\r\n  \"z\": null, \"event\": \"old\",\n \"big\": 12345678901234567890123, \"cut\": \"\\ud83d\", \"é\": \"a\\nb\"\n}";
    let args = ["--json", "emit", "bita", "start", "--attr", "kind=x", "--data", "-"];
    stage.kitctl_with_input(&args, format!("\u{feff}{document}")).data();
    let fired_at = &stage.data(&["history"])["events"][0]["firedAt"];
    let own = r#""z":null,"event":"start","big":12345678901234567890123,"cut":"\ud83d","é":"a\nb""#;
    let expected = format!("{{{own},\"source\":\"bita\",\"firedAt\":{fired_at}}}\n");
    assert_eq!(stage.given("recap", "start")["stdin"], expected);
}

#[test]
fn a_5_mb_document_arrives_whole_and_a_handler_that_never_reads_it_harms_nothing() {
    let stage = Stage::with_recap(&["dump"]);
    stage.subscribe("deaf", &["start", "stop"], &["deaf"]);
    stage.hold("deaf", "start");
    let mut big = event("start", 1);
    big["document"]["text"] = "añ€😀".repeat(500_000).into();
    assert_eq!(stage.emit_with(json!({ "events": [big, event("stop", 2)] })).launched, 4);
    stage.await_step("recap", "end stop 2");
    let given = stage.given("recap", "start");
    let document: Value = serde_json::from_str(given["stdin"].as_str().unwrap()).unwrap();
    assert!(document["text"] == big["document"]["text"]);
    stage.release("deaf", "start");
    assert_eq!(stage.await_state("2.1", "finished")["exitCode"], 0);
}

#[cfg(unix)]
#[test]
fn a_script_can_open_its_stdin_by_name() {
    let stage = Stage::default();
    let command = json!(["sh", "-c", "cat /dev/stdin"]);
    stage.install("shell", json!([{ "tool": "bita", "events": ["start"], "command": command }]));
    stage.data(&["emit", "bita", "start", "--log", "out.log"]);
    stage.await_state("1.1", "finished");
    let log = fs::read_to_string(stage.root.join("out.log")).unwrap();
    assert!(log.contains("\n{\"event\":\"start\",\"source\":\"bita\","), "{log}");
}

#[test]
fn a_handler_has_the_emitters_variables_and_none_of_the_daemons() {
    let mut stage = Stage::with_recap(&["dump"]);
    let mut daemon = stage.command(program("kitd"));
    daemon.arg("--detach").env("DAEMONS_OWN", "1").env("KIT_NO_EVENTS", "1");
    assert_eq!(Outcome::of(&mut daemon).status, 0);
    stage.set("TOKEN", "hunter2").set("ENTRY", "old").set("KIT_EVENT", "outer");
    let mut start = event("start", 1);
    start["env"] = json!({ "TOKEN": "hunter2", "ENTRY": "new", "KIT_EVENT_SOURCE": "forged" });
    stage.emit_with(json!({ "events": [start] }));

    let mut given = stage.given("recap", "start");
    let mut expected = json!(stage.env);
    let own = [("KIT_EVENT", "start"), ("KIT_EVENT_SOURCE", "bita"), ("KIT_EVENT_DEPTH", "1")];
    for (name, value) in own.into_iter().chain([("ENTRY", "new")]) {
        expected[name] = value.into();
    }
    // Node's folder may be put before the emitter's own.
    assert!(given["env"]["PATH"].take().as_str().unwrap().ends_with(&stage.env["PATH"]));
    expected["PATH"].take();
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&given["env"][name], value, "{name}");
    }
    assert_eq!(given["env"].get("DAEMONS_OWN").or(given["env"].get("KIT_NO_EVENTS")), None);
    if cfg!(target_os = "linux") {
        assert_eq!(given["env"], expected);
    }
    assert_eq!(given["cwd"], json!(stage.home.ancestors().last()));

    stage.await_state("1.1", "finished");
    let files = walkdir::WalkDir::new(stage.paths().state_dir).into_iter().flatten();
    let stored: String = files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect();
    assert!(stored.contains(r#""ENTRY":"new""#) && !stored.contains("hunter2"), "{stored}");
}

#[test]
fn the_emitters_switches_turn_events_off_unless_they_are_empty_or_0() {
    let mut stage = Stage::with_recap(&[]);
    let params = json!({ "events": [event("start", 1)], "suppressEnvVars": ["BITA_NO_HOOKS"] });
    for name in ["KIT_NO_EVENTS", "BITA_NO_HOOKS"] {
        for (value, is_off) in [("1", true), ("false", true), ("", false), ("0", false)] {
            stage.set(name, value);
            let emitted = stage.emit_with(params.clone());
            assert_eq!((emitted.suppressed, emitted.launched), (is_off, usize::from(!is_off)));
        }
    }
    assert_eq!(stage.data(&["history"])["events"].as_array().unwrap().len(), 4);
}

#[test]
fn the_log_has_a_line_for_each_handler_and_then_its_output() {
    let stage = Stage::with_recap(&["dump"]);
    let gone = stage.root.join("gone");
    stage.install("tally", json!([{ "tool": "bita", "events": ["stop"], "command": [gone, "x"] }]));
    let emit =
        |name| stage.emit_with(json!({ "events": [event(name, 1)], "logPath": "a b/é/h.log" }));
    let log = || fs::read_to_string(stage.root.join("a b/é/h.log")).unwrap();
    emit("start");
    stage.await_state("1.1", "finished");
    let command: Vec<String> = serde_json::from_value(stage.handler("recap", &["dump"])).unwrap();
    let (time, rest) = log().split_once(' ').map(|(a, b)| (a.to_owned(), b.to_owned())).unwrap();
    assert!(time.len() == 24 && time.parse::<jiff::Timestamp>().is_ok(), "{time}");
    let output = "recap on stdout\nrecap on stderr\n";
    assert_eq!(rest, format!("bita:start -> {}\n{output}", command.join(" ")));

    let emitted = emit("stop");
    assert_eq!((owners(&emitted), emitted.failed.len()), (vec!["recap"], 1));
    assert!(log().contains(&format!("Z bita:stop: {} did not start: ", gone.display())));
}

#[test]
fn a_long_log_is_set_aside_and_one_that_cannot_be_written_stops_no_handler() {
    let stage = Stage::with_recap(&["dump"]);
    write(stage.root.join("long.log"), vec![b'x'; 16 << 20]);
    stage.data(&["emit", "bita", "start", "--log", "long.log"]);
    stage.await_state("1.1", "finished");
    let size = |name| fs::metadata(stage.root.join(name)).unwrap().len();
    assert_eq!((size("long.log") < 1_000, size("long.log.1")), (true, 16 << 20));

    stage.data(&["emit", "bita", "stop", "--log", "long.log/under-a-file"]);
    assert_eq!(stage.await_state("2.1", "finished")["exitCode"], 0);
}

#[test]
fn a_loop_ends_at_the_limit_and_is_recorded() {
    let kitctl = program("kitctl");
    let stage = Stage::with_recap(&["--", kitctl.to_str().unwrap(), "emit", "bita", "start"]);
    stage.data(&["emit", "bita", "start"]);
    let ends = || stage.trace("recap").iter().filter(|step| step.starts_with("end")).count();
    eventually("the eighth handler to end", || ends() == 8);
    let history = stage.data(&["history"]);
    let events = history["events"].as_array().unwrap();
    let summary = events.iter().map(|event| json!([event["depth"], event["refused"]]));
    assert!(summary.eq((1..=9).map(|depth| json!([depth, depth == 9]))), "{history}");
    assert_eq!(stage.delivery("9.1")["state"], "undelivered");
    let log = fs::read_to_string(events[0]["logPath"].as_str().unwrap()).unwrap();
    assert!(log.contains("error: the chain of events is over the limit of 8"), "{log}");
    assert!(stage.findings()[0].contains("over the limit of 8"));
}

#[test]
fn one_bad_event_refuses_its_whole_batch() {
    let stage = Stage::with_recap(&[]);
    let mut wire = stage.wire();
    let listed = json!({ "tool": "bita", "event": "stop", "document": [] });
    for bad in [event("", 2), event("a\nb", 2), listed] {
        wire.send(
            1,
            "events.emit",
            json!({ "events": [event("start", 1), bad], "ctx": stage.ctx() }),
        );
        assert_eq!(wire.message()["error"]["data"]["code"], "INVALID_PARAMS");
    }
    wire.send(1, "events.emit", json!({ "events": [event("start", 1)] }));
    assert_eq!(wire.message()["error"]["data"]["code"], "CONTEXT_REQUIRED");
    assert_eq!(stage.emit("start", 1).seqs, [Some(1)]);
}
