//! `kitctl service`, against a stand-in for the manager: `PATH` holds nothing else.

use std::{fs, path::PathBuf, process::Command};

use kit_tests::{Following, World, eventually, is_alive, wait_for, write, write_script};
use serde_json::Value;

const MANAGER: &str = if cfg!(target_os = "macos") { "launchctl" } else { "systemctl" };

pub struct Machine {
    pub world: World,
}

impl Machine {
    pub fn new(mut world: World) -> Self {
        let (bin, calls) = (world.root.join("bin"), world.root.join("calls"));
        world.set("PATH", &bin).set("CALLS", calls);
        let script = r#"#!/bin/sh
echo "$*" >>"$CALLS"
[ -z "$REFUSAL" ] || { echo "$REFUSAL" >&2; exit 1; }
"#;
        write_script(bin.join(MANAGER), script);
        Self { world }
    }

    pub fn file(&self) -> PathBuf {
        self.world.home.join(if cfg!(target_os = "macos") {
            "Library/LaunchAgents/com.kikedealba.kitd.plist"
        } else {
            ".config/systemd/user/kitd.service"
        })
    }

    /// What the manager has been asked since the last look.
    fn calls(&self) -> Vec<String> {
        let calls = fs::read_to_string(&self.world.env["CALLS"]).unwrap_or_default();
        write(&self.world.env["CALLS"], "");
        calls.lines().map(String::from).collect()
    }

    /// Runs `service install`, and plays the manager: once asked, starts what the file says, in an
    /// empty environment. Gives the command's data and the daemon.
    pub fn install(&self) -> (Value, Following) {
        self.calls();
        let install = self.world.follow(&["--json", "service", "install"]);
        eventually("the manager to be asked", || {
            let calls = fs::read_to_string(&self.world.env["CALLS"]).unwrap();
            calls.contains("--user restart") || calls.contains("bootstrap gui/")
        });
        let argv = argv_in(&fs::read_to_string(self.file()).unwrap());
        let daemon = Following::start(Command::new(&argv[0]).args(&argv[1..]).env_clear());
        let mut envelope: Value = serde_json::from_str(&install.line().unwrap()).unwrap();
        assert_eq!(envelope["data"]["daemon"]["pid"], daemon.child.id(), "{envelope}");
        (envelope["data"].take(), daemon)
    }
}

fn argv_in(definition: &str) -> Vec<String> {
    if let Some(line) = definition.lines().find_map(|line| line.strip_prefix("ExecStart=:")) {
        // The quoting that kit uses is also JSON's.
        let words = serde_json::Deserializer::from_str(line).into_iter::<String>();
        return words.map(|word| word.unwrap().replace("%%", "%")).collect();
    }
    let array = definition.lines().skip_while(|line| !line.contains("<array>")).skip(1);
    let words =
        array.map_while(|line| line.trim().strip_prefix("<string>")?.strip_suffix("</string>"));
    words.map(|word| word.replace("&amp;", "&")).collect()
}

fn exit_code(daemon: &mut Following) -> Option<i32> {
    wait_for("the daemon to exit", || daemon.child.try_wait().unwrap()).code()
}

#[test]
fn the_service_takes_over_from_a_running_daemon() {
    let mut world = World::with_home("José O'Neil & 100% $HOME");
    let folder = world.home.join("bin");
    crate::Installed::new(&mut world, &folder);
    let machine = Machine::new(world);
    let before = machine.world.client().start_daemon().unwrap();

    let (data, _daemon) = machine.install();
    assert_eq!(data["file"], machine.file().to_str().unwrap());
    assert_eq!(data["daemon"]["mode"], "foreground");
    assert_eq!(data["daemon"]["registry"], before.registry.to_str().unwrap());
    eventually("the first daemon to exit", || !is_alive(before.pid));
    if cfg!(target_os = "linux") {
        let enable = format!("--user enable {}", machine.file().display());
        assert_eq!(machine.calls(), [&enable, "--user restart kitd.service"]);
    }
}

#[test]
fn installing_again_restarts_it_and_uninstalling_stops_it() {
    let machine = Machine::new(World::new());
    let (_, mut first) = machine.install();
    let (_, mut second) = machine.install();
    // Any other status would have the manager start it again.
    assert_eq!(exit_code(&mut first), Some(0));

    machine.calls();
    assert_eq!(machine.world.data(&["service", "uninstall"])["state"], "removed");
    assert_eq!(exit_code(&mut second), Some(0));
    assert!(!machine.file().exists());
    let calls = machine.calls();
    assert!(calls == ["--user disable --now kitd.service"] || calls[0].starts_with("bootout gui/"));

    assert_eq!(machine.world.data(&["service", "uninstall"])["state"], "absent");
    assert!(machine.calls().is_empty());
}

#[test]
fn a_manager_that_refuses_leaves_nothing_installed() {
    let mut machine = Machine::new(World::new());
    let running = machine.world.client().start_daemon().unwrap().pid;
    machine.world.set("REFUSAL", "Failed to connect to bus");
    let error = machine.world.kitctl(&["--json", "service", "install"]).error();
    assert_eq!(error["code"], "SERVICE_FAILED");
    assert!(error["message"].as_str().unwrap().ends_with("Failed to connect to bus"), "{error}");
    assert!(!machine.file().exists());

    fs::remove_file(machine.world.root.join("bin").join(MANAGER)).unwrap();
    let error = machine.world.kitctl(&["--json", "service", "install"]).error();
    assert!(error["message"].as_str().unwrap().contains(MANAGER), "{error}");
    assert!(!machine.file().exists());
    assert_eq!(machine.world.daemon_pid(), Some(running));
}

#[test]
fn the_service_is_removed_even_if_the_manager_cannot_be_told() {
    let mut machine = Machine::new(World::new());
    let _installed = machine.install();
    machine.world.set("REFUSAL", "Failed to connect to bus");
    let removal = machine.world.data(&["service", "uninstall"]);
    assert!(removal["warning"].as_str().unwrap().ends_with("Failed to connect to bus"));
    assert!(!machine.file().exists());
}

#[test]
fn a_definition_that_someone_else_wrote_is_left_alone() {
    let machine = Machine::new(World::new());
    write(machine.file(), "mine\n");
    let error = machine.world.kitctl(&["--json", "service", "install"]).error();
    assert_eq!(error["code"], "SERVICE_FAILED");
    assert_eq!(machine.world.data(&["service", "uninstall"])["state"], "foreign");
    assert_eq!(fs::read_to_string(machine.file()).unwrap(), "mine\n");
    assert!(machine.calls().is_empty());
}

#[test]
fn no_service_is_installed_from_a_headless_run_or_for_a_path_with_a_line_break() {
    for (variable, value) in [("KIT_HEADLESS", "1"), ("KIT_REGISTRY_DIR", "a\nExecStop=b")] {
        let mut machine = Machine::new(World::new());
        machine.world.set(variable, value);
        assert_eq!(machine.world.kitctl(&["service", "install"]).status, 1);
        assert!(!machine.file().exists() && machine.calls().is_empty());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_unit_spares_handlers_and_shares_the_users_mounts() {
    let machine = Machine::new(World::new());
    let _installed = machine.install();
    let unit = fs::read_to_string(machine.file()).unwrap();
    let service =
        unit.lines().skip_while(|line| *line != "[Service]").take_while(|line| !line.is_empty());
    let settings =
        service.filter(|line| !line.starts_with(['#', '[']) && !line.starts_with("ExecStart="));
    // The whole list, since dozens of options imply a mount namespace.
    assert_eq!(
        settings.collect::<Vec<_>>().join(" "),
        "Type=exec Restart=on-failure RestartSec=1 KillMode=process OOMPolicy=continue TimeoutStopSec=20"
    );
}
