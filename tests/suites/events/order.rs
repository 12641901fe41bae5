//! One queue for each subscriber.

use serde_json::json;

use crate::stage::{Stage, event};

fn in_turn(event: &str, ids: std::ops::Range<usize>) -> Vec<String> {
    ids.flat_map(|id| ["begin", "end"].map(|step| format!("{step} {event} {id}"))).collect()
}

#[test]
fn a_slow_subscriber_holds_up_only_itself() {
    let stage = Stage::with_recap(&[]);
    stage.subscribe("tally", &["start", "stop"], &[]);
    stage.hold("recap", "start");
    let emitted = stage.emit_with(json!({ "events": [event("start", 1), event("stop", 2)] }));
    assert_eq!(
        (emitted.launched, emitted.ordered, emitted.seqs),
        (4, true, vec![Some(1), Some(2)])
    );
    stage.await_state("2.2", "finished");
    assert_eq!(stage.delivery("1.1")["state"], "running");
    assert_eq!(stage.delivery("2.1")["state"], "queued");
    stage.release("recap", "start");
    stage.await_state("2.1", "finished");
}

#[test]
fn emits_pipelined_on_one_connection_keep_their_order() {
    let stage = Stage::with_recap(&[]);
    let mut wire = stage.wire();
    let request = |id: usize| {
        let mut start = event("start", id);
        // So that some take much longer to accept than the ones behind them.
        start["document"]["padding"] =
            "x".repeat(if id.is_multiple_of(7) { 50_000 } else { 0 }).into();
        let params = json!({ "events": [start], "ctx": stage.ctx() });
        json!({ "jsonrpc": "2.0", "id": id, "method": "events.emit", "params": params })
    };
    let lines: Vec<_> = (0..100).map(|id| request(id).to_string()).collect();
    wire.send_line(lines.join("\n"));
    for _ in 0..100 {
        let answer = wire.message();
        assert_eq!(answer["result"]["seqs"][0], answer["id"].as_u64().unwrap() + 1);
    }
    wire.send_line(json!((100..150).map(request).collect::<Vec<_>>()).to_string());
    stage.await_step("recap", "end start 149");
    assert_eq!(stage.trace("recap"), in_turn("start", 0..150));
}

#[test]
fn the_queue_waits_for_the_handler_itself_and_not_for_what_it_leaves_running() {
    let stage = Stage::default();
    let subscription = |event, words| json!({ "tool": "bita", "events": [event], "command": stage.handler("recap", words) });
    stage.install("recap", json!([subscription("start", &["leave"]), subscription("stop", &[])]));
    stage.hold("recap", "child");
    stage.emit_with(json!({ "events": [event("start", 1), event("stop", 2)] }));
    stage.await_step("recap", "end stop 2");
    stage.await_step("recap", "begin child null");
    stage.release("recap", "child");
    stage.await_step("recap", "end child null");
}

#[test]
fn a_handler_that_overstays_its_turn_is_passed_and_not_killed() {
    let mut stage = Stage::with_recap(&["fail"]);
    stage.set("KIT_HANDLER_WAIT_SECONDS", "0.2");
    stage.hold("recap", "start");
    stage.emit_with(json!({ "events": [event("start", 1), event("stop", 2)] }));
    stage.await_state("2.1", "finished");
    assert_eq!(stage.delivery("1.1")["state"], "running");
    stage.release("recap", "start");
    let finished = stage.await_state("1.1", "finished");
    assert_eq!((&finished["exitCode"], &finished["outstanding"]), (&json!(3), &json!(false)));
    assert!(finished["durationMs"].as_u64().unwrap() >= 200, "{finished}");
}

#[test]
fn an_unordered_subscription_neither_waits_nor_is_waited_for() {
    let stage = Stage::default();
    let subscription = |events: &[&str], ordered| {
        let command = stage.handler("recap", &[]);
        json!({ "tool": "bita", "events": events, "command": command, "ordered": ordered })
    };
    stage
        .install("recap", json!([subscription(&["start"], true), subscription(&["amend"], false)]));
    stage.hold("recap", "start");
    stage.hold("recap", "amend");
    let events = [event("amend", 1), event("start", 2), event("amend", 3)];
    stage.emit_with(json!({ "events": events }));
    for step in ["begin amend 1", "begin start 2", "begin amend 3"] {
        stage.await_step("recap", step);
    }
}

#[test]
fn a_missing_program_is_not_counted_even_behind_a_busy_queue() {
    let stage = Stage::default();
    let subscription =
        |event, command| json!({ "tool": "bita", "events": [event], "command": command });
    let gone = json!([stage.root.join("gone")]);
    let both = [subscription("start", stage.handler("recap", &[])), subscription("stop", gone)];
    stage.install("recap", json!(both));
    stage.hold("recap", "start");
    let emitted = stage.emit_with(json!({ "events": [event("start", 1), event("stop", 2)] }));
    assert_eq!((emitted.launched, emitted.failed.len()), (1, 1));
}

#[test]
fn without_the_daemon_handlers_start_at_once_and_the_result_says_so() {
    let mut stage = Stage::with_recap(&[]);
    stage.set("KIT_NO_DAEMON", "1");
    stage.hold("recap", "start");
    let emitted = stage.emit_with(json!({ "events": [event("start", 1), event("stop", 2)] }));
    assert_eq!((emitted.launched, emitted.ordered, emitted.warnings.len()), (2, false, 1));
    stage.await_step("recap", "end stop 2");
    assert_eq!(
        (stage.delivery("1.1")["state"].as_str(), stage.daemon_pid()),
        (Some("running"), None)
    );
    stage.release("recap", "start");
    assert_eq!(stage.await_state("1.1", "unknown")["outstanding"], false);
    assert_eq!(stage.findings(), [""; 0]);
}

#[test]
fn the_daemon_waits_for_a_handler_that_was_started_without_it() {
    let mut stage = Stage::with_recap(&[]);
    stage.let_time_pass();
    stage.hold("recap", "start");
    stage.set("KIT_NO_DAEMON", "1");
    stage.emit("start", 1);
    stage.set("KIT_NO_DAEMON", "0");
    stage.emit("start", 2);
    stage.let_time_pass();
    assert_eq!(stage.delivery("5.1")["state"], "queued");
    stage.release("recap", "start");
    stage.await_step("recap", "end start 2");
    assert_eq!(stage.trace("recap"), in_turn("start", 1..3));
}
