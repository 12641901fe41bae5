//! `kitctl service`.

use std::{
    fs,
    io::ErrorKind,
    path::PathBuf,
    process::Stdio,
    time::{Duration, Instant},
};

use kit_protocol::{
    Error, ErrorCode, IoContext, Result,
    client::find_kitd,
    daemon::{DaemonInfo, Mode},
    paths::DaemonPaths,
};
use serde::Serialize;
use serde_json::json;

use super::manager::{self, Argv, MARKER, Manager};
use crate::{
    app::{App, Exit},
    text::{self, Tone},
};

const SERVICE_FAILED: ErrorCode = ErrorCode::new("SERVICE_FAILED");
const START_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start the daemon now and at each login, in place of one that is running
    Install,
    /// Stop the service and remove it; the daemon then starts when it is needed
    Uninstall,
}

impl Command {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        match self {
            Self::Install => install(app),
            Self::Uninstall => app.done(&remove(app)?, Removal::render),
        }
    }
}

fn install(app: &App) -> Result<Exit> {
    let ctx = app.client.context();
    if ctx.flag("KIT_HEADLESS") {
        let message = "the daemon is never started from inside a headless run";
        return Err(Error::new(SERVICE_FAILED, message).with_hint("run this in your own terminal"));
    }
    let (manager, paths) = (manager::of(ctx)?, DaemonPaths::of(ctx)?);
    let (file, argv) = (manager.file(), manager::daemon_argv(&find_kitd(ctx)?, &paths)?);
    if remove(app)?.state == State::Foreign {
        let message = format!("{} was not written by kit", file.display());
        return Err(Error::new(SERVICE_FAILED, message).with_hint("move it away, and try again"));
    }
    let progress = app.progress("starting the service");
    let previous = app.client.daemon_status()?.map(|daemon| daemon.pid);
    file.parent().map_or(Ok(()), fs::create_dir_all).at("make the folder of", file)?;
    fs::write(file, manager.definition(&argv)).at("write", file)?;
    let daemon = run_all(&manager.start(&argv)).and_then(|()| await_service(app, previous));
    drop(progress);
    let daemon = daemon.inspect_err(|_| drop(forget(&*manager)))?;
    let data = json!({ "manager": manager.name(), "file": file, "daemon": daemon });
    app.done(&data, |_| {
        let (version, pid, file) = (&daemon.version, daemon.pid, file.to_string_lossy());
        format!(
            "kitd {version} is running (pid {pid}), and starts at login from {}",
            text::line(&file)
        )
    })
}

/// A manager only says that the program was started, not that it serves.
fn await_service(app: &App, previous: Option<u32>) -> Result<DaemonInfo> {
    let start = Instant::now();
    while start.elapsed() < START_TIMEOUT {
        match app.client.daemon_status()? {
            Some(daemon) if daemon.mode == Mode::Foreground && Some(daemon.pid) != previous => {
                return Ok(daemon);
            }
            _ => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    Err(Error::new(SERVICE_FAILED, "the service was started, but its daemon does not answer")
        .with_hint("`kitctl daemon logs` may say why"))
}

#[derive(Serialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum State {
    Removed,
    Absent,
    /// Someone else wrote the file, so it is left alone.
    Foreign,
}

#[derive(Serialize)]
pub struct Removal {
    manager: &'static str,
    file: PathBuf,
    state: State,
    /// What the manager said, if it could not be told. The definition is removed regardless.
    warning: Option<String>,
}

impl Removal {
    pub fn render(&self) -> String {
        let file = text::line(&self.file.to_string_lossy());
        let line = match self.state {
            State::Removed => format!("removed the service ({file})\n"),
            State::Absent => "no service is installed\n".into(),
            State::Foreign => format!("left {file} alone, since kit did not write it\n"),
        };
        let warn = |warning| format!("{} {}\n", Tone::Warn.paint("warning:"), text::line(warning));
        line + &self.warning.as_deref().map(warn).unwrap_or_default()
    }
}

/// Troubles the manager only if kit's definition is there.
pub fn remove(app: &App) -> Result<Removal> {
    let manager = manager::of(app.client.context())?;
    let state = match fs::read(manager.file()) {
        Ok(bytes) if String::from_utf8_lossy(&bytes).contains(MARKER) => State::Removed,
        Ok(_) => State::Foreign,
        Err(cause) if cause.kind() == ErrorKind::NotFound => State::Absent,
        Err(cause) => return Err(cause).at("read", manager.file()),
    };
    let mut warning = None;
    if state == State::Removed {
        let _progress = app.progress("stopping the service");
        // Windows has no manager to do this, and launchd does not wait for it. A daemon that does
        // not answer is left to the manager.
        if matches!(app.client.daemon_status(), Ok(Some(it)) if it.mode == Mode::Foreground) {
            app.client.stop_daemon()?;
        }
        warning = forget(&*manager)?;
    }
    Ok(Removal { manager: manager.name(), file: manager.file().into(), state, warning })
}

/// Removes the definition, and gives the manager's complaint if it had one.
fn forget(manager: &dyn Manager) -> Result<Option<String>> {
    let complaint = run_all(&manager.forget()).err().map(|error| error.message);
    fs::remove_file(manager.file()).at("remove", manager.file())?;
    Ok(complaint)
}

fn run_all(commands: &[Argv]) -> Result<()> {
    for argv in commands {
        let mut command = std::process::Command::new(&argv[0]);
        let reason = match command.args(&argv[1..]).stdin(Stdio::null()).output() {
            Ok(output) if output.status.success() => continue,
            Ok(output) if output.stderr.is_empty() => output.status.to_string(),
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Err(cause) => cause.to_string(),
        };
        return Err(Error::new(SERVICE_FAILED, format!("`{}` failed: {reason}", argv.join(" ")))
            .with_hint("kit works without a service: the daemon starts when it is first needed"));
    }
    Ok(())
}
