//! What agents run on every turn. It always exits 0, says nothing on stderr, and keeps to its budget.

use std::{
    ffi::OsString,
    io::{IsTerminal, Read, Write},
    process::ExitCode,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use kit_protocol::{
    Context, ErrorCode, Result,
    agent::AgentId,
    client::blocking::Client,
    paths::DaemonPaths,
    relay::{RelayHook, hook_budget, record_hook_failure},
};

use crate::app::{App, Exit};

/// Take an event from a coding agent, with its payload on stdin
///
/// `kitctl relay init` registers this with each agent. It always exits 0, and its failures show in
/// `kitctl relay doctor`.
#[derive(clap::Args)]
pub struct Hook {
    agent: String,
    /// The agent's own name for the event
    event: String,
}

impl Hook {
    pub fn run(self, _: &mut App) -> Result<Exit> {
        run(&self.agent, &self.event);
        Ok(Exit::Success)
    }
}

/// Runs a hook before the command line is parsed, which takes time and can fail.
pub fn run_if_hook(args: &[OsString]) -> Option<ExitCode> {
    let word = |index: usize| args.get(index).and_then(|arg| arg.to_str()).unwrap_or_default();
    if word(1) != "hook" || ["-h", "--help"].contains(&word(2)) {
        return None;
    }
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    run(word(2), word(3));
    Some(ExitCode::SUCCESS)
}

fn run(agent: &str, event: &str) {
    let ctx = Context::current();
    let (Ok(agent), Ok(paths)) = (agent.parse::<AgentId>(), DaemonPaths::of(&ctx)) else { return };
    let is_answered = Arc::new(AtomicBool::new(ctx.flag("KIT_HEADLESS")));
    let budget = hook_budget(event, &ctx);
    let watched = (paths.clone(), event.to_owned(), is_answered.clone());
    // A thread bounds every wait at once: for stdin, for a daemon to start, and for its answer.
    let _ = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(budget);
        let (paths, event, is_answered) = watched;
        if !is_answered.load(Ordering::Relaxed) {
            record_hook_failure(
                &paths,
                agent,
                &event,
                &format!("no answer came within {budget:?}"),
            );
        }
        std::process::exit(0);
    });

    // Read even when it will not be used, since an agent can fail on a closed pipe.
    let (mut payload, mut stdin) = (Vec::new(), std::io::stdin());
    if !stdin.is_terminal() {
        let _ = stdin.read_to_end(&mut payload);
    }
    if ctx.flag("KIT_HEADLESS") {
        return;
    }
    let payload = String::from_utf8_lossy(&payload).into_owned();
    let mut client = Client::new(ctx);
    let answer = client.call(&RelayHook { agent, event: event.into(), payload });
    is_answered.store(true, Ordering::Relaxed);
    match answer {
        Ok(answer) if answer.output.is_empty() => {}
        Ok(answer) => drop(std::io::stdout().write_all((answer.output + "\n").as_bytes())),
        // Where kit has been removed, a record would bring its state folder back.
        Err(error) if error.code == ErrorCode::DAEMON_MISSING && !paths.state_dir.is_dir() => {}
        Err(error) => record_hook_failure(&paths, agent, event, &error.message),
    }
}
