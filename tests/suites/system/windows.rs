//! What only Windows has: named pipes, job objects, `.cmd` files, the Credential Manager and the
//! Startup folder.

use std::{fs, os::windows::process::CommandExt, path::Path};

use kit_protocol::daemon::Mode;
use kit_tests::{Outcome, World, eventually, is_alive, kill_hard, program, wait_for, write};
use serde_json::json;
use windows_sys::Win32::Security::Credentials::{
    CRED_PERSIST_LOCAL_MACHINE, CRED_TYPE_GENERIC, CredFree, CredReadW,
};

/// The stand-in tool and the child that it left running.
fn pids(world: &World) -> Vec<u32> {
    wait_for("the tool to start its child", || {
        let pids = fs::read_to_string(world.home.join("demo.pids")).ok()?;
        let pids: Vec<u32> = pids.lines().filter_map(|pid| pid.parse().ok()).collect();
        (pids.len() == 2).then_some(pids)
    })
}

#[test]
fn the_daemon_starts_on_demand_on_a_named_pipe() {
    let world = World::with_home("José Pérez");
    world.put(&world.manifest("demo"));
    assert_eq!(world.daemon_pid(), None);
    // This returns only if the daemon has kept none of the command's pipes.
    assert_eq!(world.data(&["ls"])["tools"][0]["name"], "demo");
    let status = world.data(&["daemon", "status"]);
    assert!(status["socket"].as_str().unwrap().starts_with(r"\\.\pipe\kit-"), "{status}");
    assert_eq!(status["polling"], json!(null));

    let watch = world.follow(&["--json", "watch"]);
    watch.line_with("demo");
    world.put(&world.manifest("other"));
    watch.line_with("other");
}

#[test]
fn a_job_ends_the_whole_tree_when_the_caller_or_the_daemon_dies() {
    for kills_daemon in [false, true] {
        let world = World::new();
        world.put(&world.manifest("demo"));
        let caller = world.follow(&["invoke", "demo", "--", "wait"]);
        let pids = pids(&world);
        assert!(pids.iter().all(|pid| is_alive(*pid)));
        kill_hard(if kills_daemon { world.daemon_pid().unwrap() } else { caller.child.id() });
        eventually("the tree to die", || !pids.iter().any(|pid| is_alive(*pid)));
    }
}

#[test]
fn a_daemon_that_is_finishing_its_work_does_not_hold_up_the_next() {
    let world = World::new();
    world.put(&world.manifest("demo"));
    let caller = world.follow(&["--json", "invoke", "demo", "--", "wait"]);
    pids(&world);
    let old = world.wire().call("daemon.stop", json!({}))["pid"].clone();
    let new = world.client().start_daemon().unwrap().pid;
    assert_ne!(old, new);
    write(world.home.join("demo.go"), "");
    caller.line_with("done");
    fs::remove_file(world.home.join("demo.lingering")).unwrap();
}

#[test]
fn arguments_reach_a_cmd_shim_as_text() {
    let mut world = World::new();
    world.set("SECRET", "expanded");
    let shim = world.root.join("Program Files (x86)").join("demo.cmd");
    write(&shim, format!("@\"{}\" demo %*\r\n", program("stand-in-tool").display()));
    let mut manifest = world.manifest("demo");
    manifest["bin"] = json!([shim]);
    world.put(&manifest);
    for arg in [
        "plain",
        "",
        "two words",
        "José 😀",
        r"C:\dir\",
        r#"say "hi""#,
        r#"\"odd"#,
        "a^b",
        "(a)[b];c,d*?`",
        "%SECRET%",
        "%SECRET:z=y%",
        "!SECRET!",
        "100%",
        "a & echo x > made",
        r#""& echo x > made &""#,
        "a | b < c",
    ] {
        let outcome = world.kitctl(&["--json", "invoke", "demo", "--", "echo", arg, "end"]);
        let args = &outcome.data()["args"];
        assert!(!args.to_string().contains("expanded"), "{args}");
        // Wine's cmd drops whatever stands between percent signs, where Windows's keeps it.
        if !(arg.contains('%') && std::env::var_os("WINEHOMEDIR").is_some()) {
            assert_eq!((&args[0], &args[1]), (&json!(arg), &json!("end")), "{args}");
        }
    }
    assert!(!world.root.join("made").exists());
    let error = world.kitctl(&["--json", "invoke", "demo", "--", "echo", "a\nb"]).error();
    assert!(error["message"].as_str().unwrap().contains("line break"), "{error}");
}

#[test]
fn the_logon_entry_takes_over_now_and_starts_the_daemon_later() {
    let mut world = World::with_home("R&D 100% (x)");
    let folder = world.home.join("bin");
    crate::Installed::new(&mut world, &folder);
    let before = world.client().start_daemon().unwrap().pid;
    let installed = world.data(&["service", "install"]);
    assert_eq!(installed["daemon"]["mode"], "foreground");
    eventually("the first daemon to exit", || !is_alive(before));
    let script = Path::new(installed["file"].as_str().unwrap());
    let startup = world.home.join(r"AppData\Roaming\Microsoft\Windows\Start Menu\Programs\Startup");
    assert_eq!(script, startup.join("kitd.cmd"));

    world.client().stop_daemon().unwrap();
    let logon =
        Outcome::of(world.command("cmd").raw_arg(r"/d /c .\kitd.cmd").current_dir(&startup));
    assert_eq!(logon.status, 0, "{logon:?}");
    assert_eq!(world.client().daemon_status().unwrap().unwrap().mode, Mode::Foreground);

    assert_eq!(world.data(&["service", "uninstall"])["state"], "removed");
    assert!(!script.exists());
    assert_eq!(world.daemon_pid(), None);
}

#[test]
fn a_secret_is_stored_as_the_node_library_stores_it() {
    let wide = |text: &str| text.encode_utf16().collect::<Vec<_>>();
    let (world, service) = (World::new(), format!("kit-names-{}", std::process::id()));
    world.kitctl_with_input(&["--json", "secret", "set", &service, "me"], "año").data();
    let (target, mut found) = (wide(&format!("{service}:me\0")), std::ptr::null_mut());
    // SAFETY: the name is terminated, and the credential is read only if there is one, then freed.
    let stored = unsafe {
        (CredReadW(target.as_ptr(), CRED_TYPE_GENERIC, 0, &mut found) != 0).then(|| {
            let it = *found;
            let user = (0..).map(|at| *it.UserName.add(at)).take_while(|unit| *unit != 0).collect();
            let blob =
                std::slice::from_raw_parts(it.CredentialBlob, it.CredentialBlobSize as usize);
            let stored = (user, blob.to_vec(), it.Persist);
            CredFree(found.cast());
            stored
        })
    };
    world.data(&["secret", "delete", &service, "me"]);
    assert_eq!(stored, Some((wide("me"), b"a\0\xf1\0o\0".to_vec(), CRED_PERSIST_LOCAL_MACHINE)));
}
