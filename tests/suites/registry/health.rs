use std::{env::consts::EXE_SUFFIX, fs};

use kit_tests::{World, copy_program, eventually, is_alive, write};
use serde_json::{Value, json};

use crate::{Subscriber, lines_in};

fn status(world: &World, params: Value) -> Value {
    world.data(&["call", "registry.status", &params.to_string()])["tools"].clone()
}

#[test]
fn each_state_has_its_cause_and_live_answers_beat_the_manifest() {
    let world = World::new();
    let mut broken = world.manifest("broken");
    broken["bin"] = json!([world.root.join("absent")]);
    [broken, world.manifest("mute"), world.manifest("stale")]
        .iter()
        .for_each(|manifest| world.put(manifest));
    write(world.home.join("mute.mute"), "");
    write(world.home.join("stale.version"), "2.0.0");
    let tools = status(
        &world,
        json!({ "expected": ["absent"], "overrides": { "own": world.manifest("own")["bin"] } }),
    );
    let summary = |tool: &Value| {
        json!([tool["name"], tool["state"], tool["verified"], tool["version"], tool["origin"]])
    };
    let expect = json!([
        ["absent", "missing", false, null, null],
        ["broken", "broken-bin", false, "1.0.0", "registry"],
        ["mute", "unresponsive", false, "1.0.0", "registry"],
        ["own", "ready", true, "1.0.0", "override"],
        ["stale", "ready", true, "2.0.0", "registry"],
    ]);
    assert_eq!(tools.as_array().unwrap().iter().map(summary).collect::<Value>(), expect);
    assert_eq!(tools[4]["capabilities"], json!(["demo.read", "demo.live"]));

    world.data(&["unregister", "broken"]);
    let expect = "\
! mute: does not answer capabilities --json
  `capabilities --json` exited with status 1: Error: muted
  hint: reinstall it, or forget it with `kitctl unregister mute`
! stale: registry is stale; run its setup again
  1.0.0 is registered, and 2.0.0 runs
  hint: run `stale setup`
[exit 1]";
    assert_eq!(world.kitctl(&["doctor"]).shown(), expect);
    ["mute.mute", "stale.version"]
        .iter()
        .for_each(|file| fs::remove_file(world.home.join(file)).unwrap());
    assert_eq!(world.kitctl(&["doctor"]).shown(), "- mute: ok\n- stale: ok\n[exit 0]");
}

#[test]
fn an_answer_is_kept_until_something_that_it_depends_on_changes() {
    let mut world = World::new();
    let (mut manifest, script) = (world.manifest("a"), world.root.join("script"));
    let program = world.root.join(format!("tool{EXE_SUFFIX}"));
    copy_program("stand-in-tool", &program);
    manifest["bin"][0] = json!(program);
    world.put(&manifest);
    let probes = |world: &World, params: Value| {
        status(world, params);
        lines_in(world, "a.probes").len()
    };
    assert_eq!([probes(&world, json!({})), probes(&world, json!({}))], [1, 1]);
    world.put(&manifest);
    world.put(&world.manifest("other"));
    assert_eq!(probes(&world, json!({})), 1);
    assert_eq!(probes(&world, json!({ "refresh": true })), 2);
    manifest["description"] = "new".into();
    world.put(&manifest);
    assert_eq!(probes(&world, json!({})), 3);
    copy_program("stand-in-tool", &program);
    assert_eq!(probes(&world, json!({})), 4);
    let path = world.env["PATH"].clone();
    assert_eq!(probes(world.set("PATH", script), json!({})), 5);
    assert_eq!(probes(world.set("PATH", path), json!({})), 5, "callers do not evict each other");
    write(world.home.join("a.mute"), "");
    assert_eq!([probes(&world, json!({ "refresh": true })), probes(&world, json!({}))], [6, 7]);
}

#[test]
fn probes_run_side_by_side_hold_up_no_lookup_and_die_with_their_caller() {
    let world = World::new();
    let names = ["a", "b", "c"];
    for name in names {
        world.put(&world.manifest(name));
        write(world.home.join(format!("{name}.hang")), "");
    }
    let mut asking = world.wire();
    asking.send(1, "registry.status", json!({ "ctx": world.ctx() }));
    let pids = || names.map(|name| lines_in(&world, &format!("{name}.probes"))).concat();
    eventually("all three to be running", || pids().len() == 3);
    assert_eq!(asking.call("registry.find", json!({ "name": "a" }))["manifest"]["name"], "a");
    assert!(pids().into_iter().all(is_alive));
    drop(asking);
    eventually("the probes to die", || !pids().into_iter().any(is_alive));
}

#[test]
fn a_subscriber_hears_of_probes_of_retries_and_of_an_upgrade_in_place() {
    let world = World::new();
    let (mut manifest, program) =
        (world.manifest("a"), world.root.join(format!("tool{EXE_SUFFIX}")));
    copy_program("stand-in-tool", &program);
    manifest["bin"][0] = json!(program);
    write(world.home.join("a.mute"), "");
    let mut events = Subscriber::new(&world, json!({ "ctx": world.ctx() }));
    world.put(&manifest);
    assert_eq!([events.next(), events.next()], ["a ready", "a unresponsive"]);
    fs::remove_file(world.home.join("a.mute")).unwrap();
    assert_eq!(events.next(), "a verified 1.0.0");

    write(world.home.join("a.version"), "2.0.0");
    status(&world, json!({ "refresh": true }));
    assert_eq!(events.next(), "a verified 2.0.0");
    write(world.home.join("a.version"), "3.0.0");
    copy_program("stand-in-tool", &program);
    while events.next() != "a verified 3.0.0" {}
}
