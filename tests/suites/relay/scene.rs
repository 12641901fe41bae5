//! A repository in a world of its own, and agents' sessions acted out in it.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use kit_tests::{Outcome, World, write};
use serde_json::{Value, json};

pub struct Scene {
    pub world: World,
    /// Where commands and sessions run.
    pub cwd: PathBuf,
}

impl Scene {
    /// On `main` with one commit, or on Windows with just enough of `.git` to be found.
    pub fn new() -> Self {
        let scene = Self::without_git();
        #[cfg(unix)]
        {
            scene.git(&["init", "-q", "-b", "main"]);
            scene.commit("src/auth.rs", "one\ntwo\n", "Add auth");
        }
        #[cfg(windows)]
        scene.write(".git/HEAD", "ref: refs/heads/main\n");
        scene
    }

    pub fn without_git() -> Self {
        let mut world = World::new();
        let (cwd, temporary) = (world.root.join("mi proyecto é"), world.root.join("tmp"));
        fs::create_dir_all(&cwd).unwrap();
        fs::create_dir_all(&temporary).unwrap();
        world
            .set("KIT_HOOK_BUDGET_MS", "60000")
            .set("GIT_CONFIG_NOSYSTEM", "1")
            .set("TMPDIR", temporary);
        write(world.home.join(".gitconfig"), "[user]\nname = Tester\nemail = tester@example.com\n");
        Self { world, cwd }
    }

    #[cfg(unix)]
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let outcome = Outcome::of(self.world.command("git").current_dir(&self.cwd).args(args));
        assert_eq!(outcome.status, 0, "{outcome:?}");
        outcome.stdout.trim().into()
    }

    #[cfg(unix)]
    pub fn commit(&self, file: &str, contents: &str, subject: &str) {
        self.write(file, contents);
        self.git(&["add", "--", file]);
        self.git(&["commit", "-qm", subject]);
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        write(self.cwd.join(file), contents);
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.cwd.join(file)).unwrap()
    }

    pub fn run(&self, args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        Outcome::with_input(self.world.kitctl_command(args).current_dir(&self.cwd), input.as_ref())
    }

    #[track_caller]
    pub fn relay(&self, args: &[&str]) -> Value {
        self.run(&[&["--json", "relay"], args].concat(), "").data()
    }

    #[track_caller]
    pub fn show(&self) -> String {
        self.relay(&["show"])["text"].as_str().unwrap().into()
    }

    /// Each stored command with its exit code, oldest first.
    pub fn commands(&self) -> Value {
        let view = self.relay(&["show"]);
        view["commands"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["cmd"], it["exit"]]))
            .collect()
    }

    #[track_caller]
    pub fn save(&self, narrative: &str) -> Value {
        self.run(&["--json", "relay", "save"], narrative).data()
    }

    pub fn problems(&self) -> String {
        self.relay(&["doctor"])["problems"].to_string()
    }

    pub fn session<'a>(&'a self, agent: &'a str, id: &'a str) -> Session<'a> {
        Session {
            scene: self,
            agent,
            id,
            transcript: self.world.root.join(format!("{agent}-{id}.jsonl")),
        }
    }

    /// What an agent that starts now is given.
    pub fn injected(&self) -> String {
        self.session("codex", "newcomer").hook("SessionStart", json!({ "source": "startup" }))
    }

    /// Changes `main`'s state as an editor would, once no capture is under way.
    pub fn edit_state(&self, change: impl FnOnce(&mut Value)) {
        self.show();
        let mut state = kit_protocol::text::decode_json(self.read(STATE).as_bytes()).unwrap();
        change(&mut state);
        self.write(STATE, format!("{state:#}"));
    }
}

pub const STATE: &str = ".tambo/branches/main/estado.json";

pub struct Session<'a> {
    scene: &'a Scene,
    agent: &'a str,
    id: &'a str,
    pub transcript: PathBuf,
}

impl Session<'_> {
    /// What the hook printed. It must have succeeded in silence.
    #[track_caller]
    pub fn hook(&self, event: &str, mut payload: Value) -> String {
        payload["session_id"] = self.id.into();
        payload["cwd"] = json!(self.scene.cwd);
        if self.agent != "opencode" {
            payload["transcript_path"] = json!(self.transcript);
        }
        let outcome =
            self.scene.world.kitctl_with_input(&["hook", self.agent, event], payload.to_string());
        assert_eq!((outcome.status, &*outcome.stderr), (0, ""));
        outcome.stdout
    }

    pub fn prompt(&self) -> String {
        let event = match self.agent {
            "gemini" => "BeforeAgent",
            "antigravity" => "PreInvocation",
            _ => "UserPromptSubmit",
        };
        self.hook(event, json!({}))
    }

    pub fn stop(&self) -> String {
        self.hook(if self.agent == "gemini" { "AfterAgent" } else { "Stop" }, json!({}))
    }

    pub fn append(&self, text: impl AsRef<[u8]>) {
        let mut file =
            fs::File::options().create(true).append(true).open(&self.transcript).unwrap();
        file.write_all(text.as_ref()).unwrap();
    }

    pub fn log(&self, records: impl IntoIterator<Item = Value>) {
        self.append(String::from_iter(records.into_iter().map(|record| format!("{record}\n"))));
    }

    /// A whole turn of Claude Code's that runs one command. Gives what its prompt hook printed.
    pub fn turn(&self, command: &str, exit: i64) -> String {
        let printed = self.prompt();
        self.log(claude_command(command, exit));
        assert_eq!(self.stop(), "");
        printed
    }
}

pub fn claude_call(id: &str, command: &str) -> Value {
    let call =
        json!({ "type": "tool_use", "id": id, "name": "Bash", "input": { "command": command } });
    json!({ "type": "assistant", "message": { "content": [call] } })
}

pub fn claude_result(id: &str, content: &str, is_error: bool, details: Value) -> Value {
    let result = json!({ "type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error });
    json!({ "type": "user", "message": { "content": [result] }, "toolUseResult": details })
}

pub fn claude_command(command: &str, exit: i64) -> [Value; 2] {
    let id = format!("toolu_{}", fastrand::u64(..));
    let content = if exit == 0 { "fine".into() } else { format!("Exit code {exit}\nbad") };
    [claude_call(&id, command), claude_result(&id, &content, exit != 0, json!({}))]
}

/// A time so many minutes before now.
pub fn minutes_ago(minutes: i64) -> String {
    (jiff::Timestamp::now() - jiff::SignedDuration::from_mins(minutes)).to_string()
}

/// A record of exactly `size` bytes.
pub fn padded(record: &Value, size: usize) -> String {
    let text = record.to_string();
    " ".repeat(size - text.len()) + &text
}

/// Claude Code's record of a quota error.
pub fn claude_limit(message: &str, at: &str) -> Value {
    json!({
        "type": "assistant", "timestamp": at, "isApiErrorMessage": true, "apiErrorStatus": 429,
        "message": { "content": message },
    })
}

/// A file recorded from a real agent.
pub fn sample(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("rig/samples").join(name))
        .unwrap()
}

/// Every file under a folder, by its path from there, with nothing for a folder.
pub fn files_under(folder: &Path) -> std::collections::BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries
        .map(|it| (it.path().strip_prefix(folder).unwrap().into(), fs::read(it.path()).ok()))
        .collect()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}
