//! An event handler: `stand-in-handler FOLDER NAME [WORD]... [-- COMMAND...]`.
//!
//! It appends `begin EVENT ID` to `FOLDER/NAME.trace`, where ID is the document's `id`; waits for as
//! long as `FOLDER/NAME.EVENT.hold` exists; runs the command; and appends `end EVENT ID`.
//!
//! | Word | Effect |
//! |---|---|
//! | `dump` | Writes all that it was given to `FOLDER/NAME.EVENT.json`, and prints two lines |
//! | `deaf` | Never reads stdin |
//! | `fail` | Exits with 3 |
//! | `leave` | Leaves a child running for as long as `FOLDER/NAME.child.hold` exists |
//!
//! With a single argument it only prints the time, in nanoseconds.

use std::{
    env, fs,
    io::{self, Write},
    path::Path,
    process::{Command, ExitCode},
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};

fn main() -> ExitCode {
    let started = SystemTime::UNIX_EPOCH.elapsed().unwrap();
    let args: Vec<String> = env::args().skip(1).collect();
    let [folder, name, rest @ ..] = &args[..] else {
        println!("{}", started.as_nanos());
        return ExitCode::SUCCESS;
    };
    let mut parts = rest.splitn(2, |arg| arg == "--");
    let (words, command) = (parts.next().unwrap_or_default(), parts.next());
    let has = |word: &str| words.iter().any(|other| other == word);
    let file = |suffix: &str| Path::new(folder).join(format!("{name}.{suffix}"));

    let event = env::var("KIT_EVENT").unwrap();
    let stdin = if has("deaf") { String::new() } else { io::read_to_string(io::stdin()).unwrap() };
    let id = serde_json::from_str::<Value>(&stdin).unwrap_or_default()["id"].to_string();
    let trace = |step: &str| {
        let trace = fs::File::options().append(true).create(true).open(file("trace"));
        // The folder is gone once the test is over.
        let _ =
            trace.and_then(|mut all| all.write_all(format!("{step} {event} {id}\n").as_bytes()));
    };
    if has("dump") {
        let env: serde_json::Map<_, _> =
            env::vars().map(|(key, text)| (key, text.into())).collect();
        let (cwd, pid) = (env::current_dir().unwrap(), std::process::id());
        let dump = json!({ "stdin": stdin, "env": env, "cwd": cwd, "args": words, "pid": pid });
        fs::write(file(&format!("{event}.json")), dump.to_string()).unwrap();
        println!("{name} on stdout");
        eprintln!("{name} on stderr");
    }
    trace("begin");
    if has("leave") {
        let mut child = Command::new(env::current_exe().unwrap());
        #[expect(clippy::zombie_processes, reason = "it is meant to outlive this process")]
        child.args([folder, name, "deaf"]).env("KIT_EVENT", "child").spawn().unwrap();
    }
    while file(&format!("{event}.hold")).exists() {
        std::thread::sleep(Duration::from_millis(5));
    }
    if let Some([program, args @ ..]) = command {
        Command::new(program).args(args).status().unwrap();
    }
    trace("end");
    ExitCode::from(if has("fail") { 3 } else { 0 })
}
