//! Asking a tool what it is.

use std::time::Duration;

use kit_protocol::{
    Context, envelope::Received, manifest::Manifest, registry::StableBin, tool::Capabilities,
};

use crate::os::{
    process::{Output, Run, RunError, Spec},
    search,
};

const TIMEOUT: Duration = Duration::from_secs(15);

/// The tool's answer, or why there is none.
pub type Outcome = Result<Capabilities, String>;

pub async fn probe(bin: &[String], ctx: &Context) -> Outcome {
    let fail = |how: &dyn std::fmt::Display| format!("`capabilities --json` {how}");
    let output = ask(bin, "capabilities", ctx, TIMEOUT).await.map_err(|error| fail(&error))?;
    if !output.status.success() {
        return Err(fail(&failure_summary(&output)));
    }
    let stdout = String::from_utf8_lossy(&output.stdout);
    let envelope =
        super::invoke::find_envelope(&stdout).ok_or_else(|| fail(&"printed no envelope"))?;
    capabilities_in(&envelope).ok_or_else(|| fail(&"gave no name, version and capabilities"))
}

/// Runs `bin COMMAND --json`.
pub(super) async fn ask(
    bin: &[String],
    command: &str,
    ctx: &Context,
    timeout: Duration,
) -> Result<Output, RunError> {
    let mut spec = Spec::new(bin, ctx).map_err(RunError::Spawn)?;
    spec.args.extend([command.into(), "--json".into()]);
    Run::brief(timeout).output(&spec).await
}

pub(super) fn capabilities_in(envelope: &Received<'_>) -> Option<Capabilities> {
    let data = envelope.data.filter(|_| envelope.ok)?;
    Capabilities::from_data(&serde_json::from_str(data.get()).ok()?)
}

/// How a child ended, with the line of its stderr that most likely says why.
pub(super) fn failure_summary(output: &Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let mut lines = stderr.lines().map(str::trim).filter(|line| !line.is_empty());
    let reason = lines.clone().find(|line| line.contains("Error:")).or_else(|| lines.next_back());
    let ending = match output.status.code() {
        Some(code) => format!("exited with status {code}"),
        None => format!("was killed ({})", output.status),
    };
    reason.map_or(ending.clone(), |reason| format!("{ending}: {reason:.300}"))
}

/// The manifest with what the tool says of itself in place of what was registered.
pub(super) fn as_reported(manifest: &Manifest, live: Capabilities) -> Option<Manifest> {
    let mut document = manifest.document().clone();
    document.insert("version".into(), live.version.trim().trim_start_matches('v').into());
    document.insert("capabilities".into(), live.capabilities.into());
    document.insert("emits".into(), live.emits.into());
    Manifest::from_json(document.into()).ok()
}

pub async fn stable_bin(request: StableBin, ctx: &Context) -> Vec<String> {
    let launcher =
        search::which(&request.name, ctx).and_then(|path| path.into_os_string().into_string().ok());
    let Some(bin) = launcher.map(|launcher| vec![launcher]) else { return request.fallback };
    match probe(&bin, ctx).await {
        Ok(live) if live.name == request.name && live.version == request.version => bin,
        _ => request.fallback,
    }
}
