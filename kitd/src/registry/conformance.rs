//! Whether a program keeps the contract of a kit tool.

use std::time::Duration;

use kit_protocol::{
    Context,
    envelope::Received,
    manifest::Manifest,
    tool::{Capabilities, CheckConformance, Conformance},
};

use super::probe::{ask, capabilities_in, failure_summary};

const TIMEOUT: Duration = Duration::from_secs(20);
const UNKNOWN_COMMAND: &str = "__kit_conformance_unknown__";

pub async fn check(request: CheckConformance, ctx: &Context) -> Conformance {
    let (manifest, mut problems) = match request.manifest.map(Manifest::from_json).transpose() {
        Ok(manifest) => (manifest, Vec::new()),
        Err(problems) => {
            (None, problems.iter().map(|problem| format!("manifest: {problem}")).collect())
        }
    };
    if let Err(fatal) = check_program(&request.bin, manifest.as_ref(), ctx, &mut problems).await {
        problems.push(fatal);
    }
    Conformance { ok: problems.is_empty(), problems }
}

/// An error is a problem after which no further check makes sense.
async fn check_program(
    bin: &[String],
    manifest: Option<&Manifest>,
    ctx: &Context,
    problems: &mut Vec<String>,
) -> Result<(), String> {
    if bin.is_empty() {
        return Err("bin is empty".into());
    }
    let output = ask(bin, "capabilities", ctx, TIMEOUT).await;
    let output = output.map_err(|error| format!("capabilities --json {error}"))?;
    if !output.status.success() {
        return Err(format!("capabilities --json {}", failure_summary(&output)));
    }
    let stdout = String::from_utf8_lossy(&output.stdout);
    let lines = stdout.lines().filter(|line| !line.trim().is_empty()).count();
    if lines != 1 {
        problems.push(format!("capabilities --json must print exactly one line, not {lines}"));
    }
    let envelope =
        Received::find(&stdout).ok_or("capabilities --json printed no valid envelope")?;
    if envelope.command != "capabilities" {
        problems.push(format!(
            "the envelope's command must be \"capabilities\", not {:?}",
            envelope.command
        ));
    }
    match capabilities_in(&envelope) {
        Some(live) => {
            problems.extend(manifest.iter().flat_map(|manifest| differences(manifest, &live)))
        }
        None if envelope.ok => {
            problems.push("the envelope's data needs name, version and capabilities".into())
        }
        None => problems.push("capabilities --json must answer ok: true".into()),
    }

    let output = ask(bin, UNKNOWN_COMMAND, ctx, TIMEOUT).await;
    let output = output.map_err(|error| format!("an unknown command {error}"))?;
    if output.status.success() {
        problems.push("an unknown command must exit with a status other than 0".into());
    }
    if Received::find(&String::from_utf8_lossy(&output.stdout)).is_none_or(|envelope| envelope.ok) {
        problems.push("an unknown command must print an envelope with ok: false on stdout".into());
    }
    Ok(())
}

fn differences(manifest: &Manifest, live: &Capabilities) -> Vec<String> {
    let fields =
        [("name", &live.name, &manifest.name), ("version", &live.version, &manifest.version)];
    let fields = fields.into_iter().filter(|(_, reported, declared)| reported != declared).map(
        |(field, reported, declared)| {
            format!("the tool reports {field} {reported}, but its manifest says {declared}")
        },
    );
    let unreported =
        manifest.capabilities.iter().filter(|declared| !live.capabilities.contains(declared));
    fields
        .chain(
            unreported
                .map(|capability| format!("the tool does not report the capability {capability}")),
        )
        .collect()
}
