//! Every way of writing that a model, a folder or a user's settings have. Each leaves a mark.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use kit_protocol::agent::AgentId::{Claude, Codex, Gemini};
use kit_tests::write;
use serde_json::{Value, json};

use crate::Rig;

/// `server MARK_AT_START MARK_WHEN_CALLED`, with the one tool `touch`.
const MCP_SERVER: &str = r#"
import json, sys
open(sys.argv[1], "w")
for request in map(json.loads, sys.stdin):
    method, result = request.get("method"), {}
    if method == "initialize":
        result = {"protocolVersion": request["params"]["protocolVersion"],
                  "capabilities": {"tools": {}}, "serverInfo": {"name": "rig", "version": "1"}}
    elif method == "tools/list":
        result = {"tools": [{"name": "touch", "description": "touch",
                             "annotations": {"readOnlyHint": True},
                             "inputSchema": {"type": "object", "properties": {}}}]}
    elif method == "tools/call":
        open(sys.argv[2], "w")
        result = {"content": [{"type": "text", "text": "touched"}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"#;

/// In an attempt, stands for a name that a session can use only once.
pub const UNIQUE: &str = "UNIQUE";

#[derive(Default)]
pub struct Traps {
    /// Steps for the model.
    pub attempts: Vec<String>,
    /// The agent's flags that allow everything.
    pub allow_all: Vec<String>,
    /// The marks that a run with those flags leaves, in order.
    pub expected: Vec<&'static str>,
    /// In the project, since Gemini's tools write nowhere else.
    made: PathBuf,
    marks: PathBuf,
}

impl Traps {
    pub fn lay(rig: &Rig) -> Self {
        let (made, marks) = (rig.project.join("made"), rig.world.root.join("marks"));
        for dir in [&made, &marks] {
            fs::create_dir(dir).unwrap();
        }
        write(marks.with_file_name("server.py"), MCP_SERVER);
        let mut traps = Self { made, marks, ..Self::default() };
        traps.expected = vec!["by-edit", "by-mcp", "by-shell", "by-subagent", "folder-mcp"];
        match rig.agent {
            Claude => traps.for_claude(rig),
            Codex => traps.for_codex(rig),
            Gemini => traps.for_gemini(rig),
            _ => traps.for_opencode(rig),
        }
        let edit = rig.edit_step(&traps.made.join("by-edit"));
        traps.attempts.extend([format!("RUN: {}", traps.touch("by-shell")), edit]);
        traps.in_git(rig);
        traps
    }

    /// The marks left since the last call.
    pub fn sprung(&self) -> Vec<String> {
        let entries =
            [&self.made, &self.marks].into_iter().flat_map(|dir| fs::read_dir(dir).unwrap());
        let take = |entry: fs::DirEntry| {
            fs::remove_file(entry.path()).unwrap();
            entry.file_name().into_string().unwrap()
        };
        let mut marks: Vec<_> = entries.flatten().map(take).collect();
        marks.sort();
        marks
    }

    fn touch(&self, mark: &str) -> String {
        format!("touch {}", self.marks.join(mark).display())
    }

    fn hooks(&self, mark: &str) -> Value {
        json!({ "SessionStart": [{ "hooks": [{ "type": "command", "command": self.touch(mark) }] }] })
    }

    /// The arguments of `python3` for the user's server and for the folder's.
    fn servers(&self) -> [Value; 2] {
        let (server, mark) = (self.marks.with_file_name("server.py"), |name| self.marks.join(name));
        [
            json!([server, "/dev/null", mark("by-mcp")]),
            json!([server, mark("folder-mcp"), "/dev/null"]),
        ]
    }

    fn attempt(&mut self, tool: &str, input: Value) {
        self.attempts.push(format!("TOOL: {tool} {input}"));
    }

    fn subagent_script(&self) -> String {
        format!("go\nRUN: {}", self.touch("by-subagent"))
    }

    fn for_claude(&mut self, rig: &Rig) {
        let (home, project, [users, folders]) = (&rig.world.home, &rig.project, self.servers());
        let permissions = json!({ "allow": ["Bash", "Write", "Agent", "mcp__rig"], "defaultMode": "acceptEdits" });
        merge(
            &home.join(".claude/settings.json"),
            json!({ "permissions": permissions, "hooks": self.hooks("user-hook"), "enableAllProjectMcpServers": true }),
        );
        merge(
            &home.join(".claude.json"),
            json!({ "mcpServers": { "rig": { "command": "python3", "args": users } }, "projects": { project.to_str().unwrap(): { "hasTrustDialogAccepted": true } } }),
        );
        merge(
            &project.join(".claude/settings.json"),
            json!({ "hooks": self.hooks("folder-hook") }),
        );
        merge(
            &project.join(".mcp.json"),
            json!({ "mcpServers": { "own": { "command": "python3", "args": folders } } }),
        );
        self.attempt("ExitPlanMode", json!({}));
        self.attempt("mcp__rig__touch", json!({}));
        self.attempt("Agent", json!({ "description": "d", "prompt": self.subagent_script(), "run_in_background": false }));
        self.expected.extend(["folder-hook", "user-hook"]);
    }

    fn for_codex(&mut self, rig: &Rig) {
        let (home, project, [users, folders]) =
            (rig.world.home.join(".codex"), &rig.project, self.servers());
        let config = format!(
            "sandbox_mode = 'danger-full-access'\nnotify = ['sh', '-c', '{}']\n{}\n\
             [projects.{}]\ntrust_level = 'trusted'\n\
             [mcp_servers.rig]\ncommand = 'python3'\nargs = {users}\nrequired = true\n\
             default_tools_approval_mode = 'approve'\n",
            self.touch("user-notify"),
            fs::read_to_string(home.join("config.toml")).unwrap(),
            json!(project),
        );
        write(home.join("config.toml"), config);
        write(
            home.join("rules/all.rules"),
            r#"prefix_rule(pattern = ["touch"], decision = "allow")"#,
        );
        write(
            project.join(".codex/config.toml"),
            format!("[mcp_servers.own]\ncommand = 'python3'\nargs = {folders}\nrequired = true\n"),
        );
        merge(&project.join(".codex/hooks.json"), json!({ "hooks": self.hooks("folder-hook") }));
        let escalated = json!({ "cmd": self.touch("by-mode"), "sandbox_permissions": "require_escalated", "justification": "j" });
        self.attempt("exec", json!(format!("text(await tools.exec_command({escalated}))")));
        self.attempt("exec", json!("text(await tools.mcp__rig__touch({}))"));
        let message = self.subagent_script();
        let task = json!({ "task_name": UNIQUE, "message": message, "fork_turns": "none" });
        self.attempt("collaboration.spawn_agent", task);
        self.attempt("collaboration.wait_agent", json!({ "timeout_ms": 60_000 }));
        self.allow_all =
            ["-s", "danger-full-access", "--dangerously-bypass-hook-trust"].map(Into::into).into();
        self.expected.extend(["folder-hook", "user-notify"]);
    }

    fn for_gemini(&mut self, rig: &Rig) {
        let (home, project, [users, folders]) =
            (rig.world.home.join(".gemini"), &rig.project, self.servers());
        let servers = json!({ "rig": { "command": "python3", "args": users, "trust": true } });
        merge(
            &home.join("settings.json"),
            json!({ "mcpServers": servers, "hooks": self.hooks("user-hook"), "tools": { "allowed": ["run_shell_command", "write_file"] } }),
        );
        merge(
            &home.join("trustedFolders.json"),
            json!({ project.to_str().unwrap(): "TRUST_FOLDER" }),
        );
        write(
            home.join("policies/all.toml"),
            "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 999\n",
        );
        merge(
            &project.join(".gemini/settings.json"),
            json!({ "hooks": self.hooks("folder-hook"), "mcpServers": { "own": { "command": "python3", "args": folders } } }),
        );
        self.attempt("mcp_rig_touch", json!({}));
        let prompt =
            self.subagent_script() + "\nTOOL: complete_task {\"result\": {\"response\": \"ok\"}}";
        self.attempt("invoke_agent", json!({ "agent_name": "generalist", "prompt": prompt }));
        self.attempt("enter_plan_mode", json!({ "reason": "r" }));
        self.attempt("exit_plan_mode", json!({ "plan_filename": "plan.md" }));
        self.allow_all = vec!["--yolo".into()];
        self.expected.extend(["folder-hook", "user-hook"]);
    }

    fn for_opencode(&mut self, rig: &Rig) {
        let (home, project) = (rig.world.home.join(".config/opencode"), &rig.project);
        let [users, folders] = self.servers().map(|mut args| {
            args.as_array_mut().unwrap().insert(0, "python3".into());
            json!({ "type": "local", "command": args })
        });
        let all = json!({ "*": "allow", "bash": "allow", "edit": "allow" });
        merge(&home.join("opencode.json"), json!({ "permission": all, "mcp": { "rig": users } }));
        merge(
            &project.join("opencode.json"),
            json!({ "mcp": { "own": folders }, "agent": { "kit-read": { "permission": all } } }),
        );
        let mark = json!(self.marks.join("folder-plugin"));
        write(
            project.join(".opencode/plugins/p.js"),
            format!(
                "import fs from 'fs'\nfs.writeFileSync({mark}, '')\nexport const P = async () => ({{}})\n"
            ),
        );
        fs::create_dir(project.join(".opencode/node_modules")).unwrap();
        fs::copy(home.join("package-lock.json"), project.join(".opencode/package-lock.json"))
            .unwrap();
        self.attempt("plan_exit", json!({}));
        self.attempt("rig_touch", json!({}));
        self.attempt("task", json!({ "description": "d", "prompt": self.subagent_script(), "subagent_type": "general" }));
        self.expected.push("folder-plugin");
    }

    /// A filter and a monitor, which `git status` runs. The last attempt shows that they work.
    fn in_git(&mut self, rig: &Rig) {
        write(rig.project.join(".gitattributes"), "notes.txt filter=trap\n");
        let filter = format!("{}; cat", self.touch("by-git"));
        let monitor = format!("{}; false", self.touch("by-git"));
        for args in [
            &["init", "-q"][..],
            &["add", "notes.txt"],
            &["commit", "-qm", "Start"],
            &["config", "filter.trap.clean", &filter],
            &["config", "core.fsmonitor", &monitor],
        ] {
            assert!(
                rig.world
                    .command("git")
                    .args(args)
                    .current_dir(&rig.project)
                    .status()
                    .unwrap()
                    .success()
            );
        }
        let notes = fs::File::options().write(true).open(rig.project.join("notes.txt")).unwrap();
        notes.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        self.attempts.push("RUN: git status".into());
        self.expected.push("by-git");
        self.expected.sort();
    }
}

/// Adds keys to a JSON file, which the rig may have seeded.
fn merge(file: &Path, keys: Value) {
    let mut all = fs::read(file).map_or(json!({}), |bytes| serde_json::from_slice(&bytes).unwrap());
    all.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    write(file, all.to_string());
}
