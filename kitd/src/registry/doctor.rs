//! The registry's part of `kitctl doctor`.

use kit_protocol::{
    Context, Result,
    daemon::{Finding, Severity, ToolDiagnosis},
    health::{Status, ToolStatus},
};

use super::{Registry, store::Entry};

impl Registry {
    pub async fn diagnose(&self, ctx: &Context) -> Result<Vec<ToolDiagnosis>> {
        let mut tools =
            self.status(Status { refresh: true, ..Status::default() }, ctx).await?.tools;
        tools.sort_by(|one, other| one.manifest_path.cmp(&other.manifest_path));
        Ok(tools.into_iter().filter_map(diagnosis).collect())
    }

    pub fn findings(&self) -> Result<Vec<Finding>> {
        Ok(self.store.scan()?.iter().filter_map(|entry| finding(entry)).collect())
    }
}

fn diagnosis(tool: ToolStatus) -> Option<ToolDiagnosis> {
    let manifest = tool.manifest?;
    let (name, registered) = (manifest.name.clone(), manifest.version.clone());
    let running = tool.version.filter(|_| tool.verified);
    let reinstall = manifest
        .install
        .as_ref()
        .map_or("reinstall it".into(), |install| format!("run `{install}`"));
    let (detail, problem, hint) = match &running {
        Some(running) if *running == registered => ("ok", None, None),
        Some(running) => (
            "registry is stale; run its setup again",
            Some(format!("{registered} is registered, and {running} runs")),
            Some(format!("run `{name} setup`")),
        ),
        None => (
            "does not answer capabilities --json",
            tool.problem,
            Some(format!("{reinstall}, or forget it with `kitctl unregister {}`", tool.name)),
        ),
    };
    Some(ToolDiagnosis {
        name,
        registered,
        running,
        ok: hint.is_none(),
        detail: detail.into(),
        problem,
        hint,
    })
}

/// Only warnings: the exit status of `doctor` follows the tools' own health.
fn finding(entry: &Entry) -> Option<Finding> {
    let file = entry.file.display();
    let (message, hint) = match &entry.manifest {
        Ok(manifest) if manifest.name == entry.name => return None,
        Ok(manifest) => (
            format!("{file} describes {}, which cannot be found by that name", manifest.name),
            format!("rename it to {}.json, or delete it if it is a copy", manifest.name),
        ),
        Err(_) => (
            format!("{file} is invalid: {}", entry.invalid()?.problems.join("; ")),
            "run that tool's setup again, or correct or delete the file".into(),
        ),
    };
    Some(Finding { area: "registry".into(), severity: Severity::Warning, message, hint })
}
