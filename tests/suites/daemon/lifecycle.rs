use std::{fs, process::Stdio};

use kit_protocol::registry::List;
use kit_tests::{Following, Outcome, World, eventually, is_alive, kill_hard, program, write};
use serde_json::json;

use crate::{finish_slow_call, start_slow_call};

#[test]
fn fifty_clients_at_once_leave_one_daemon_and_fifty_answers() {
    let world = World::new();
    let start = |_| {
        world
            .kitctl_command(&["--json", "call", "daemon.status"])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let clients: Vec<_> = (0..50).map(start).collect();
    for client in clients {
        let daemon = Outcome::from(client.wait_with_output().unwrap()).data();
        assert_eq!(
            (&daemon["pid"], &daemon["mode"]),
            (&json!(world.daemon_pid()), &json!("onDemand"))
        );
    }
    let log = fs::read_to_string(world.paths().log_file()).unwrap();
    assert_eq!(log.matches("listening").count(), 1, "{log}");
}

#[test]
fn after_kill_9_the_next_call_works_even_on_an_open_client() {
    let world = World::new();
    let mut client = world.client();
    client.call(&List {}).unwrap();
    for _ in 0..2 {
        let killed = world.daemon_pid().unwrap();
        kill_hard(killed);
        assert_eq!(world.data(&["ls"])["tools"], json!([]));
        assert_ne!(world.daemon_pid().unwrap(), killed);
    }
    client.call(&List {}).unwrap();
}

#[test]
fn status_and_stop_start_nothing_and_restart_changes_the_pid() {
    let world = World::new();
    assert_eq!(world.data(&["daemon", "status"])["running"], false);
    assert_eq!(world.kitctl(&["daemon", "stop"]).shown(), "kitd is not running\n[exit 0]");
    assert!(!world.paths().state_dir.exists());
    let first = world.data(&["daemon", "start"]);
    assert_eq!(world.data(&["daemon", "status"])["pid"], first["pid"]);
    assert_eq!((&first["version"], &first["protocol"]), (&json!(kit_protocol::VERSION), &json!(1)));
    assert_ne!(world.data(&["daemon", "restart"])["pid"], first["pid"]);
    assert!(world.kitctl(&["daemon", "logs"]).stdout.contains("stopped"));
}

#[test]
fn a_stop_gives_up_the_socket_and_finishes_the_work_in_flight() {
    let world = World::new();
    let mut slow = start_slow_call(&world);
    let (pid, mut idle) = (world.daemon_pid().unwrap(), world.wire());
    idle.call("daemon.hello", json!({}));
    let mut stop = world.follow(&["daemon", "stop"]);
    assert_eq!(idle.message()["method"], "daemon.goodbye");
    eventually("the socket to go", || world.daemon_pid().is_none());
    slow.send(2, "registry.list", json!({}));
    assert_eq!(slow.message()["error"]["data"]["code"], "DAEMON_STOPPING");
    assert_eq!(world.data(&["daemon", "status"])["running"], false);
    assert!(stop.child.try_wait().unwrap().is_none(), "stop waits for the exit");
    finish_slow_call(&world, &mut slow);
    assert_eq!(stop.line().unwrap(), format!("stopped kitd (pid {pid})"));
    eventually("the daemon to exit", || !is_alive(pid));
}

#[test]
fn an_on_demand_daemon_exits_once_it_has_no_client() {
    let mut world = World::new();
    world.set("KIT_IDLE_SECONDS", "0.3");
    let mut client = world.client();
    let status = |client: &mut kit_protocol::client::blocking::Client| {
        client.call(&kit_protocol::daemon::DaemonStatus {})
    };
    let mut held = status(&mut client).unwrap();
    while held.mode != kit_protocol::daemon::Mode::OnDemand {
        client = world.client();
        held = status(&mut client).unwrap();
    }

    // A daemon started later has idled out, so this one has had longer, and kept its client.
    let mut other = World::new();
    other.set("KIT_IDLE_SECONDS", "0.6");
    let later = status(&mut other.client()).unwrap().pid;
    eventually("the later daemon to exit", || !is_alive(later));
    assert_eq!(status(&mut client).unwrap().pid, held.pid);
    drop(client);
    eventually("the daemon to exit", || !is_alive(held.pid));
}

#[test]
fn a_foreground_daemon_refuses_to_be_the_second_unless_it_takes_over() {
    let world = World::new();
    let first = world.client().start_daemon().unwrap().pid;
    let second = Outcome::of(&mut world.command(program("kitd")));
    assert!(second.status == 1 && second.stderr.contains("already serving"), "{second:?}");
    let service = Following::start(world.command(program("kitd")).arg("--take-over"));
    eventually("the takeover", || {
        world.daemon_pid() == Some(service.child.id()) && !is_alive(first)
    });
    assert_eq!(world.data(&["daemon", "status"])["mode"], "foreground");
}

#[test]
fn callers_that_differ_in_their_temporary_folders_meet_and_other_registries_do_not() {
    let mut world = World::new();
    let pid = |world: &World| world.data(&["call", "daemon.status"])["pid"].clone();
    let (first, root) = (pid(&world), world.root.clone());
    world.put(&world.manifest("a"));
    world.set("TMPDIR", root.join("tmp")).set("XDG_RUNTIME_DIR", root.join("run"));
    assert_eq!(pid(&world), first);
    world.set("KIT_REGISTRY_DIR", root.join("other"));
    assert_ne!(pid(&world), first);
    assert_eq!(world.data(&["ls"])["tools"], json!([]));
    world.data(&["daemon", "stop"]);
    world.set("KIT_REGISTRY_DIR", "");
    assert_eq!(world.data(&["ls"])["tools"][0]["name"], "a");
}

#[test]
fn the_shared_daemon_is_not_started_when_unwanted() {
    for variable in ["KIT_NO_DAEMON", "KIT_HEADLESS"] {
        let mut world = World::new();
        world.set(variable, "1");
        world.put(&world.manifest("a"));
        assert_eq!(world.data(&["ls"])["tools"][0]["name"], "a");
        assert_eq!(world.data(&["call", "daemon.status"])["mode"], "stdio");
        assert_eq!(world.daemon_pid(), None);
    }
}

#[test]
fn a_state_folder_that_cannot_be_made_leaves_stdio() {
    let world = World::new();
    world.put(&world.manifest("a"));
    write(&world.paths().state_dir, "a file in the way");
    assert_eq!(world.data(&["ls"])["tools"][0]["name"], "a");
    assert_eq!(world.kitctl(&["--json", "daemon", "start"]).error()["code"], "DAEMON_UNAVAILABLE");
}

#[test]
fn without_kitd_the_error_says_what_to_do() {
    let mut world = World::new();
    world.set("KIT_DAEMON", "nowhere");
    let error = world.kitctl(&["ls", "--json"]).error();
    assert_eq!(
        (&error["code"], &error["hint"]),
        (&json!("DAEMON_MISSING"), &json!("point it at kitd, or unset it"))
    );
    world.env.remove("KIT_DAEMON");
    assert_eq!(world.data(&["ls"])["tools"], json!([]), "it is found beside kitctl");
}

#[test]
fn the_log_is_bounded_and_holds_nothing_of_a_caller() {
    let mut world = World::new();
    world.set("KIT_LOG", "trace").set("API_TOKEN", "hunter2");
    world.put(&world.manifest("a"));
    let log = world.paths().log_file();
    write(&log, vec![b'\n'; 1 << 20]);
    let echoed =
        world.kitctl_with_input(&["--json", "invoke", "a", "--", "echo"], "hunter2").stdout;
    assert_eq!(echoed.matches("hunter2").count(), 2);
    world.data(&["daemon", "stop"]);
    assert!(fs::metadata(&log).unwrap().len() < 10_000 && log.with_extension("log.1").exists());
    for file in walkdir::WalkDir::new(world.paths().state_dir) {
        assert!(!fs::read_to_string(file.unwrap().path()).unwrap_or_default().contains("hunter2"));
    }
}
