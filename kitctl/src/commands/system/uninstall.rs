use std::{fs, io::ErrorKind, path::Path};

use kit_protocol::{
    IoContext, Result,
    client::blocking::Client,
    paths::DaemonPaths,
    relay::{RelayOutcome, RelayScope, RelayStep, RelayUninstall},
};
use serde_json::json;

use super::service;
use crate::{
    app::{App, Exit},
    text::{self, Tone},
};

/// What kit installed into agents for other tools, without which it could not be taken out again.
const INSTALL_RECORDS: &str = "integrations";

/// Remove kit's own hooks and service, and stop its daemon
///
/// Tools' manifests, integrations and credentials stay, and so do stored relays. Remove the two
/// programs afterwards, the way that you installed them.
#[derive(clap::Args)]
pub struct Uninstall {
    /// Also delete kit's state: logs, event history, caches and the relay's signing key
    #[arg(long)]
    purge: bool,
}

impl Uninstall {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let state_dir = DaemonPaths::of(app.client.context())?.state_dir;
        // Hooks go first, as any that fires would start the daemon again.
        let hooks = app.call_slow("removing hooks", &RelayUninstall { scope: RelayScope::User })?;
        // If this client has a daemon to itself, that one exits here.
        app.client = Client::new(app.client.context().clone());
        let service = service::remove(app)?;
        let progress = app.progress("waiting for the daemon to finish its work");
        app.client.stop_daemon()?;
        drop(progress);

        let complete = hooks.steps.iter().all(|step| step.outcome != RelayOutcome::Failed);
        // A second try needs the record of what was installed.
        let purged = self.purge && complete;
        if purged {
            purge(&state_dir)?;
        }
        let data = json!({ "hooks": hooks.steps, "service": service, "state": state_dir, "purged": purged });
        app.print(&data, |_| {
            let folder = text::line(&state_dir.to_string_lossy());
            let state = match (complete, purged) {
                (false, _) => text::hint("put that right, and run this again"),
                (_, true) => format!("deleted kit's state in {folder}"),
                (_, false) => format!("kept kit's state in {folder}; --purge deletes it"),
            };
            let hooks: String = hooks.steps.iter().filter_map(describe).collect();
            format!("{hooks}{}kitd is stopped\n{state}", service.render())
        });
        Ok(Exit::success_if(complete))
    }
}

fn describe(step: &RelayStep) -> Option<String> {
    let tone = match step.outcome {
        RelayOutcome::Changed => Tone::Plain,
        RelayOutcome::Failed => Tone::Bad,
        RelayOutcome::Unchanged | RelayOutcome::Skipped => return None,
    };
    Some(tone.paint(&format!("{}: {}", step.subject, step.detail)) + "\n")
}

/// The daemons of other registries exit by themselves when their folders go.
fn purge(state_dir: &Path) -> Result<()> {
    let entries = match fs::read_dir(state_dir) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries.at("read", state_dir)?,
    };
    for entry in entries {
        let path = entry.at("read", state_dir)?.path();
        if path.ends_with(INSTALL_RECORDS) {
            // It goes only if it is empty.
            let _ = fs::remove_dir(&path);
        } else if path.is_dir() {
            fs::remove_dir_all(&path).at("delete", &path)?;
        } else {
            fs::remove_file(&path).at("delete", &path)?;
        }
    }
    let _ = fs::remove_dir(state_dir);
    Ok(())
}
