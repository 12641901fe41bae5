//! What the registry is measured against.

use std::{
    io::{Read, Write},
    path::PathBuf,
    process::Command,
};

use interprocess::local_socket::{ListenerOptions, prelude::*};
use kit_tests::{Following, Wire, World, eventually, write};
use serde_json::json;

use crate::measure::node;

/// The least that a Node program can do to print what `kitctl ls` prints.
pub fn node_scan(world: &World) -> Command {
    let source = r#"const fs = require("node:fs"), dir = process.argv[2];
for (const file of fs.readdirSync(dir).sort()) {
  const tool = JSON.parse(fs.readFileSync(`${dir}/${file}`, "utf8"));
  const installed = tool.bin.every((part) => !part.startsWith("/") || fs.existsSync(part));
  console.log(tool.name, tool.version, installed, tool.capabilities.join(", "));
}"#;
    write(world.root.join("scan.cjs"), source);
    let mut command = world.command(node());
    command.env_clear().arg("scan.cjs").arg(world.paths().registry_dir);
    command
}

/// A connection to a thread that sends back what it gets.
pub fn echo_server(world: &World) -> Wire {
    let socket = world.root.join("echo.sock");
    let name = kit_protocol::os::socket_name(&socket).unwrap();
    let listener = ListenerOptions::new().name(name).create_sync().unwrap();
    std::thread::spawn(move || {
        let (mut stream, mut buffer) = (listener.accept().unwrap(), [0; 4096]);
        while let Ok(length @ 1..) = stream.read(&mut buffer) {
            stream.write_all(&buffer[..length]).unwrap();
        }
    });
    Wire::connect(&socket)
}

/// A private Watchman server that watches the world's registry.
pub struct Watchman {
    server: Following,
    socket: PathBuf,
    registry: PathBuf,
}

impl Watchman {
    pub fn start(world: &World) -> Self {
        let socket = world.root.join("watchman.sock");
        let mut command = world.command("watchman");
        command.args(["--foreground", "--no-save-state"]).arg("--sockname").arg(&socket);
        for file in ["logfile", "pidfile", "statefile"] {
            command.arg(format!("--{file}")).arg(world.root.join(file));
        }
        let watchman = Self {
            server: Following::start(&mut command),
            socket,
            registry: world.paths().registry_dir,
        };
        eventually("Watchman to listen", || kit_protocol::os::connect(&watchman.socket).is_ok());
        let mut wire = watchman.connect();
        wire.send_line(json!(["watch", watchman.registry]).to_string());
        assert_eq!(wire.message()["watch"], json!(watchman.registry));
        watchman
    }

    pub fn pid(&self) -> u32 {
        self.server.child.id()
    }

    pub fn connect(&self) -> Wire {
        Wire::connect(&self.socket)
    }

    pub fn find_command(&self) -> Command {
        let root = self.socket.parent().unwrap();
        let mut command = Command::new("/usr/bin/watchman");
        command
            .env_clear()
            .env("HOME", root)
            .args(["--no-spawn", "--no-local", "--sockname"])
            .arg(&self.socket);
        for file in ["logfile", "pidfile", "statefile"] {
            command.arg(format!("--{file}")).arg(root.join(file));
        }
        command.arg("find").arg(&self.registry);
        command
    }

    pub fn query(&self, file: &str) -> String {
        json!(["query", self.registry, { "expression": ["name", file], "fields": ["name"] }])
            .to_string()
    }

    pub fn subscribe(&self) -> Wire {
        let mut wire = self.connect();
        wire.send_line(
            json!(["subscribe", self.registry, "bench", { "fields": ["name"] }]).to_string(),
        );
        while !wire.line().contains("files") {}
        wire
    }
}
