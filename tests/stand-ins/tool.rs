//! A tool that keeps kit's contract, and misbehaves on request: `stand-in-tool NAME COMMAND ...`.
//!
//! In HOME, `NAME.version` sets its version, `NAME.mute` makes `capabilities` fail and
//! `NAME.hang` makes it hang. Each probe adds the prober's pid as a line of `NAME.probes`.

use std::{
    fs,
    io::{Read, Write},
    path::PathBuf,
    process::{self, Command, ExitCode},
    time::Duration,
};

use serde_json::{Value, json};

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (name, command) = (args[0].as_str(), args[1].as_str());
    let file = |kind: &str| {
        PathBuf::from(std::env::var("HOME").unwrap_or_default()).join(format!("{name}.{kind}"))
    };
    let note_pid = |kind: &str, pid: u32| {
        let log = fs::File::options().create(true).append(true).open(file(kind));
        let _ = log.and_then(|mut log| log.write_all(format!("{pid}\n").as_bytes()));
    };
    let hang_while = |holds: &dyn Fn() -> bool| {
        // Bounded, so that a failed test leaves nothing behind for long.
        for _ in (0..12_000).take_while(|_| holds()) {
            std::thread::sleep(Duration::from_millis(10));
        }
    };
    let answer = |ok: bool, rest: Value| {
        let mut envelope =
            json!({ "schemaVersion": 1, "ok": ok, "command": command, "generatedAt": "now" });
        envelope.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
        println!("{envelope}");
        ExitCode::from(if ok { 0 } else { 2 })
    };
    match command {
        "capabilities" => {
            note_pid("probes", process::id());
            hang_while(&|| file("hang").exists());
            if file("mute").exists() {
                eprintln!("Error: muted");
                return ExitCode::FAILURE;
            }
            let version = fs::read_to_string(file("version")).unwrap_or("1.0.0".into());
            answer(
                true,
                json!({ "data": { "name": name, "version": version, "capabilities": ["demo.read", "demo.live"] } }),
            )
        }
        "echo" => {
            let mut input = String::new();
            std::io::stdin().read_to_string(&mut input).unwrap();
            let (env, cwd) =
                (kit_protocol::Context::current().env, std::env::current_dir().unwrap());
            answer(
                true,
                json!({ "data": { "args": args[2..], "input": input, "env": env, "cwd": cwd } }),
            )
        }
        "print" => {
            println!("{}", args[2]);
            ExitCode::from(3)
        }
        "flood" => loop {
            print!("{}", "x".repeat(1 << 20));
        },
        // Each leaves a child of its own running, in another process group and deaf to SIGTERM.
        "leave" | "wait" => {
            let child =
                Command::new(std::env::current_exe().unwrap()).args([name, "linger"]).spawn();
            hang_while(&|| !file("lingering").exists());
            note_pid("pids", process::id());
            note_pid("pids", child.unwrap().id());
            hang_while(&|| command == "wait" && !file("go").exists());
            answer(true, json!({ "data": "done" }))
        }
        "linger" => {
            #[cfg(unix)]
            // SAFETY: neither call has a precondition.
            unsafe {
                libc::setsid();
                libc::signal(libc::SIGTERM, libc::SIG_IGN);
            }
            note_pid("lingering", process::id());
            hang_while(&|| file("lingering").exists());
            ExitCode::SUCCESS
        }
        _ => answer(
            false,
            json!({ "meta": { "page": 1 }, "error": { "code": "UNKNOWN_COMMAND", "message": "no such command", "hint": "read the manual", "status": 404 } }),
        ),
    }
}
