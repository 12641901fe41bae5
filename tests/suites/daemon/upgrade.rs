use std::{env::consts::EXE_SUFFIX, path::PathBuf};

use kit_protocol::health::{RegistryEvent, Watch};
use kit_tests::{World, copy_program, eventually, is_alive, kitd_of_version};
use serde_json::Value;

use crate::{finish_slow_call, start_slow_call};

fn place(world: &World, folder: &str) -> PathBuf {
    world.root.join(folder).join(format!("kitd{EXE_SUFFIX}"))
}

fn status(world: &World) -> Value {
    world.data(&["call", "daemon.status"])
}

#[test]
fn a_newer_kitd_takes_the_socket_while_the_old_one_finishes() {
    let mut world = World::new();
    let kitd = place(&world, "installed");
    copy_program("kitd", &kitd);
    world.set("KIT_DAEMON", &kitd);
    let mut slow = start_slow_call(&world);
    let mut events = world.client().subscribe(Watch::default()).unwrap().map(Result::unwrap);
    let old = world.daemon_pid().unwrap();
    events.next();

    kitd_of_version("9.0.0", &kitd);
    assert_eq!(status(&world)["version"], "9.0.0");
    assert!(events.any(|event| matches!(event, RegistryEvent::Snapshot(_))));
    assert!(is_alive(old));
    finish_slow_call(&world, &mut slow);
    eventually("the old daemon to exit", || !is_alive(old));
    assert_eq!(status(&world)["version"], "9.0.0");
}

#[test]
fn an_older_or_equal_copy_never_replaces_the_daemon() {
    let mut world = World::new();
    let [newer, twin, older] = ["newer", "twin", "older"].map(|folder| place(&world, folder));
    kitd_of_version("9.0.0", &newer);
    kitd_of_version("9.0.0", &twin);
    copy_program("kitd", &older);
    let pid = status(world.set("KIT_DAEMON", &newer))["pid"].clone();
    for kitd in [&older, &twin, &newer, &older] {
        assert_eq!(status(world.set("KIT_DAEMON", kitd))["pid"], pid);
    }
    copy_program("kitd", &newer);
    assert_eq!(
        status(world.set("KIT_DAEMON", &newer))["pid"],
        pid,
        "nor does a downgrade in place"
    );
}

#[test]
fn the_same_version_built_again_in_place_replaces_it_once() {
    let mut world = World::new();
    let kitd = place(&world, "installed");
    copy_program("kitd", &kitd);
    let first = status(world.set("KIT_DAEMON", &kitd))["pid"].clone();
    copy_program("kitd", &kitd);
    let second = status(&world)["pid"].clone();
    assert_ne!(second, first);
    assert_eq!(status(&world)["pid"], second);
}
