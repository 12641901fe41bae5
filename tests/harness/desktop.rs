//! A world with a session bus of its own.

use std::{io::Write, path::PathBuf, process::Stdio};

use crate::{Following, Outcome, World, eventually, write};

pub const SECRETS: &str = "org.freedesktop.secrets";

pub struct Desktop {
    pub world: World,
    _bus: Following,
}

impl Desktop {
    /// The bus is at the user's standard place, and can start only what is in `services`.
    pub fn start() -> Self {
        let mut world = World::new();
        let (runtime, config) = (world.root.join("run"), world.root.join("bus.conf"));
        let address = format!("unix:path={}/bus", runtime.display());
        let services = world.root.join("services");
        for folder in [&runtime, &services] {
            let mut builder = std::fs::DirBuilder::new();
            std::os::unix::fs::DirBuilderExt::mode(builder.recursive(true), 0o700);
            builder.create(folder).unwrap();
        }
        let policy = r#"<allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/>"#;
        write(
            &config,
            format!(
                r#"<busconfig><type>session</type><listen>{address}</listen><auth>EXTERNAL</auth>
<servicedir>{}</servicedir><policy context="default">{policy}</policy></busconfig>"#,
                services.display()
            ),
        );
        world.set("XDG_RUNTIME_DIR", runtime).set("DBUS_SESSION_BUS_ADDRESS", address);
        world.set("LANG", "C.UTF-8");
        let mut bus = world.command("dbus-daemon");
        bus.args(["--nofork", "--print-address", "--config-file"])
            .arg(config)
            .stderr(Stdio::null());
        let bus = Following::start(&mut bus);
        bus.line_with("unix:");
        Self { world, _bus: bus }
    }

    /// Starts gnome-keyring, with its login keyring unlocked.
    pub fn keyring(&self) -> Following {
        let mut command = self.world.command("gnome-keyring-daemon");
        command.args(["--foreground", "--unlock", "--components=secrets"]);
        let mut keyring = Following::start(command.stdin(Stdio::piped()).stderr(Stdio::null()));
        keyring.child.stdin.take().unwrap().write_all(b"password").unwrap();
        let read_alias = ["org.freedesktop.Secret.Service.ReadAlias", "string:default"];
        eventually("the keyring", || self.call_secrets(&read_alias).stdout.contains("login"));
        keyring
    }

    pub fn lock_keyring(&self) {
        let login = "array:objpath:/org/freedesktop/secrets/collection/login";
        assert_eq!(self.call_secrets(&["org.freedesktop.Secret.Service.Lock", login]).status, 0);
    }

    /// Takes `name` on the bus, and answers every call (`echo`) or none (`black-hole`).
    pub fn pose_as(&self, name: &str, manner: &str) -> Following {
        let mut command = self.world.command("dbus-test-tool");
        let service = Following::start(command.args([manner, &format!("--name={name}")]));
        let ask = ["/", "org.freedesktop.DBus.NameHasOwner", &format!("string:{name}")];
        eventually(name, || self.send("org.freedesktop.DBus", &ask).stdout.contains("true"));
        service
    }

    /// Prints the calls to an interface, from the moment this returns.
    pub fn monitor(&self, interface: &str) -> Following {
        let mut command = self.world.command("dbus-monitor");
        let monitor = Following::start(command.arg(format!("interface='{interface}'")));
        monitor.line_with("NameLost");
        monitor
    }

    pub fn secret_tool(&self, args: &[&str], account: &str, input: &str) -> Outcome {
        let mut command = self.world.command("secret-tool");
        command.args(args).args(["service", "atl", "account", account]);
        Outcome::with_input(&mut command, input.as_bytes())
    }

    pub fn secret(&self, verb: &str, account: &str, input: &str) -> Outcome {
        self.world.kitctl_with_input(&["--json", "secret", verb, "atl", account], input)
    }

    pub fn file(&self) -> PathBuf {
        self.world.home.join(".config/kikedealba/credentials.json")
    }

    fn call_secrets(&self, call: &[&str]) -> Outcome {
        self.send(SECRETS, &[&["/org/freedesktop/secrets"], call].concat())
    }

    fn send(&self, name: &str, call: &[&str]) -> Outcome {
        let mut command = self.world.command("dbus-send");
        Outcome::of(
            command.args(["--session", "--print-reply", &format!("--dest={name}")]).args(call),
        )
    }
}
