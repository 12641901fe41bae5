//! Order and history across a restart, a take-over, an upgrade and a crash.

use kit_tests::{Following, eventually, is_alive, kill_hard, program, wait_for};
use serde_json::json;

use crate::stage::{Stage, event};

const IN_ORDER: [&str; 6] =
    ["begin start 1", "end start 1", "begin stop 2", "end stop 2", "begin stop 3", "end stop 3"];

/// A slow `start` is running and a `stop` is queued. Gives the daemon's pid.
fn mid_meeting(stage: &Stage) -> u32 {
    stage.hold("recap", "start");
    stage.emit_with(json!({ "events": [event("start", 1), event("stop", 2)] }));
    stage.await_step("recap", "begin start 1");
    stage.daemon_pid().unwrap()
}

#[test]
fn a_handler_lives_through_a_restart_and_stop_does_not_overtake_it() {
    let stage = Stage::with_recap(&["dump"]);
    stage.hold("recap", "start");
    stage.emit("start", 1);
    let (handler, old) =
        (stage.given("recap", "start")["pid"].clone(), stage.daemon_pid().unwrap());
    stage.data(&["daemon", "restart"]);
    eventually("the old daemon to be gone", || !is_alive(old));
    assert_eq!(stage.emit("stop", 2).launched, 1);
    stage.let_time_pass();
    let running = stage.delivery("1.1");
    assert_eq!((&running["state"], &running["pid"]), (&json!("running"), &handler));
    assert_eq!(stage.delivery("2.1")["state"], "queued");

    stage.release("recap", "start");
    stage.await_state("2.1", "finished");
    assert_eq!(stage.trace("recap"), IN_ORDER[..4]);
    assert_eq!(
        (stage.delivery("1.1")["state"].as_str(), stage.findings()),
        (Some("unknown"), vec![])
    );
}

#[test]
fn a_successor_stops_waiting_when_the_handlers_turn_is_over() {
    let mut stage = Stage::with_recap(&[]);
    stage.set("KIT_HANDLER_WAIT_SECONDS", "1");
    stage.hold("recap", "start");
    stage.emit("start", 1);
    stage.await_step("recap", "begin start 1");
    kill_hard(stage.daemon_pid().unwrap());
    stage.emit("stop", 2);
    stage.await_step("recap", "end stop 2");
}

/// The old daemon is still draining, and its successor gets a third event.
fn check_handover(stage: &Stage, old: u32) {
    assert_eq!(stage.emit("stop", 3).seqs, [Some(3)]);
    assert_ne!(stage.daemon_pid(), Some(old));
    let history = stage.data(&["history"]);
    let states = history["events"].as_array().unwrap().iter().map(|e| &e["deliveries"][0]["state"]);
    assert!(states.eq(["running", "queued", "queued"].iter()), "{history}");
    assert_eq!(stage.data(&["dismiss", "all"])["dismissed"], json!([]));
    stage.release("recap", "start");
    stage.await_step("recap", "end stop 3");
    assert_eq!(stage.trace("recap"), IN_ORDER);
    eventually("the old daemon to exit", || !is_alive(old));
    assert_eq!(stage.delivery("1.1")["exitCode"], 0);
}

#[test]
fn a_daemon_that_takes_over_queues_behind_the_one_that_is_draining() {
    let stage = Stage::with_recap(&[]);
    let old = mid_meeting(&stage);
    let successor = Following::start(stage.command(program("kitd")).arg("--take-over"));
    eventually("the take-over", || stage.daemon_pid() == Some(successor.child.id()));
    check_handover(&stage, old);
}

#[cfg(unix)]
#[test]
fn an_upgraded_daemon_queues_behind_the_one_that_is_draining() {
    let mut stage = Stage::with_recap(&[]);
    let kitd = stage.root.join("bin/kitd");
    // By another process, as a file that this one has open for writing cannot be run.
    let install = |stage: &Stage| {
        let _ = std::fs::remove_file(&kitd);
        assert!(stage.command("cp").arg(program("kitd")).arg(&kitd).status().unwrap().success());
    };
    install(&stage);
    stage.set("KIT_DAEMON", &kitd);
    let old = mid_meeting(&stage);
    install(&stage);
    check_handover(&stage, old);
}

#[cfg(unix)]
#[test]
fn what_a_stop_has_no_time_for_is_undelivered() {
    use rustix::process::{Pid, Signal, kill_process};

    let stage = Stage::with_recap(&[]);
    let old = mid_meeting(&stage);
    // The first signal asks for a stop, and the next ends its patience.
    eventually("the daemon to exit", || {
        let _ = kill_process(Pid::from_raw(old as i32).unwrap(), Signal::TERM);
        !is_alive(old)
    });
    assert_eq!(stage.delivery("1.1")["state"], "running");
    assert_eq!(stage.delivery("2.1")["problem"], "kitd stopped before its turn came");
    let log = std::fs::read_to_string(stage.paths().instance_dir.join("events.log")).unwrap();
    assert!(log.ends_with("did not start: kitd stopped before its turn came\n"), "{log}");
}

#[test]
fn a_stop_drains_the_queue_in_order() {
    let stage = Stage::with_recap(&[]);
    mid_meeting(&stage);
    stage.emit("stop", 3);
    let stop = stage.follow(&["daemon", "stop"]);
    wait_for("the socket to be given up", || stage.daemon_pid().is_none().then_some(()));
    stage.release("recap", "start");
    stop.line_with("stopped kitd");
    stage.await_step("recap", "end stop 3");
    assert_eq!(stage.trace("recap"), IN_ORDER);
}

#[test]
fn after_a_crash_nothing_is_replayed_until_someone_asks() {
    let mut stage = Stage::with_recap(&["dump"]);
    stage.set("TOKEN", "first").set("ENTRY", "old");
    stage.hold("recap", "start");
    stage.emit("start", 1);
    stage.data(&["emit", "bita", "stop", "--data", r#"{"id":2}"#, "--env", "ENTRY=7"]);
    stage.await_step("recap", "begin start 1");
    kill_hard(stage.daemon_pid().unwrap());
    stage.release("recap", "start");
    stage.await_state("1.1", "unknown");
    stage.let_time_pass();
    assert_eq!(stage.trace("recap"), IN_ORDER[..2]);
    let finding =
        "1 event undelivered to recap; the latest is bita:stop (kitd stopped before its turn came)";
    assert_eq!(stage.findings(), [finding]);

    stage.set("TOKEN", "second");
    assert_eq!(stage.kitctl(&["redeliver", "2"]).shown(), "event 6 went to recap\n[exit 0]");
    stage.await_state("6.1", "finished");
    let given = stage.given("recap", "stop");
    assert_eq!((&given["env"]["TOKEN"], &given["env"]["ENTRY"]), (&json!("second"), &json!("7")));
    assert_eq!(given["stdin"], format!("{}\n", stage.data(&["history", "2"])["document"]));
    assert_eq!(
        (stage.delivery("2.1")["state"].as_str(), stage.findings()),
        (Some("redelivered"), vec![])
    );
    for id in ["2", "2.1"] {
        assert_eq!(stage.kitctl(&["--json", "redeliver", id]).error()["code"], "INVALID_PARAMS");
    }
    assert_eq!(stage.trace("recap"), IN_ORDER[..4]);
}

#[test]
fn a_process_without_the_daemon_leaves_the_daemons_deliveries_alone() {
    let mut stage = Stage::with_recap(&[]);
    mid_meeting(&stage);
    stage.set("KIT_NO_DAEMON", "1");
    assert_eq!(stage.emit("other", 0).seqs, [Some(3)]);
    assert_eq!(
        (stage.delivery("2.1")["state"].as_str(), stage.findings()),
        (Some("queued"), vec![])
    );
    assert_eq!(stage.kitctl(&["--json", "redeliver", "2.1"]).error()["code"], "INVALID_PARAMS");
    stage.release("recap", "start");
    stage.await_state("2.1", "finished");
    assert_eq!(stage.trace("recap"), IN_ORDER[..4]);
}

#[test]
fn an_idle_daemon_stays_for_its_queues() {
    let mut stage = Stage::with_recap(&[]);
    stage.set("KIT_IDLE_SECONDS", "1");
    let daemon = mid_meeting(&stage);
    // Another, with a longer period and nothing to do, is the clock.
    let mut clock = Stage::default();
    clock.set("KIT_IDLE_SECONDS", "1.5");
    let other = clock.client().start_daemon().unwrap().pid;
    eventually("the other daemon to go idle", || !is_alive(other));
    assert_eq!(stage.daemon_pid(), Some(daemon));
    stage.release("recap", "start");
    eventually("the daemon to go idle", || !is_alive(daemon));
    assert_eq!(stage.trace("recap"), IN_ORDER[..4]);
}
