//! `kitctl daemon`.

use kit_protocol::{
    IoContext, Result,
    daemon::{DaemonInfo, Mode},
    paths::DaemonPaths,
};
use serde_json::json;

use crate::{
    app::{App, Exit},
    text::{self, Table, Tone},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start the daemon unless it is running
    Start,
    /// Let the daemon finish its work, and wait for it to exit
    Stop,
    /// Stop the daemon and start it again
    Restart,
    /// Say whether the daemon is running, without starting it
    Status,
    /// Print the end of the daemon's log
    Logs {
        /// How many lines
        #[arg(short = 'n', long, default_value_t = 100)]
        lines: usize,
    },
}

impl Command {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        match self {
            Self::Start => app.done(&app.client.start_daemon()?, describe),
            Self::Stop => {
                let pid = stop(app)?.map(|daemon| daemon.pid);
                let data = json!({ "running": false, "stopped": pid.is_some(), "pid": pid });
                app.done(&data, |_| {
                    pid.map_or(NOT_RUNNING.into(), |pid| format!("stopped kitd (pid {pid})"))
                })
            }
            Self::Restart => stop(app).and_then(|_| Self::Start.run(app)),
            Self::Status => match app.client.daemon_status()? {
                Some(daemon) => app.done(&daemon, describe),
                None => {
                    let socket = DaemonPaths::of(app.client.context())?.socket;
                    let data =
                        json!({ "running": false, "pid": null, "socket": socket, "version": null });
                    app.done(&data, |_| format!("{NOT_RUNNING}; it starts when it is first needed"))
                }
            },
            Self::Logs { lines } => logs(app, lines),
        }
    }
}

const NOT_RUNNING: &str = "kitd is not running";

fn stop(app: &App) -> Result<Option<DaemonInfo>> {
    let _progress = app.progress("waiting for the daemon to finish its work");
    app.client.stop_daemon()
}

fn describe(daemon: &DaemonInfo) -> String {
    let lifetime =
        if daemon.mode == Mode::OnDemand { "exits when idle" } else { "runs until stopped" };
    let mut table = Table::without_headings();
    let mut row = |label, value: &str| table.row([(Tone::Faint, label), (Tone::Plain, value)]);
    row("started", &format!("{}; {lifetime}", daemon.started_at));
    row("socket", &daemon.socket.to_string_lossy());
    row("registry", &daemon.registry.to_string_lossy());
    row("log", &daemon.log.to_string_lossy());
    row("clients", &daemon.connections.to_string());
    if let Some(reason) = &daemon.polling {
        row("polling", reason);
    }
    format!(
        "kitd {} is {} (pid {})\n{}",
        daemon.version,
        Tone::Good.paint("running"),
        daemon.pid,
        table.render()
    )
}

fn logs(app: &App, count: usize) -> Result<Exit> {
    let file = DaemonPaths::of(app.client.context())?.log_file();
    let mut log = Vec::new();
    for part in [file.with_extension("log.1"), file.clone()].iter().filter(|part| part.exists()) {
        log.extend(std::fs::read(part).at("read", part)?);
    }
    let log = String::from_utf8_lossy(&log);
    let lines: Vec<_> = log.lines().collect();
    let lines = &lines[lines.len().saturating_sub(count)..];
    app.done(&json!({ "file": file, "lines": lines }), |_| text::lines(&lines.join("\n")))
}
