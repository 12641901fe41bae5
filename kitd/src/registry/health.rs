//! Each tool's state: ready, unresponsive, broken-bin or missing.

use std::{collections::BTreeMap, sync::Arc};

use futures_util::future::join_all;
use kit_protocol::{
    Context, Error, Result,
    health::{RegistryStatus, Scope, Status, ToolOrigin, ToolState, ToolStatus},
    manifest::bin_files,
};

use super::{Registry, hints::Hint, probe::Outcome, probe_cache::Subject, store::Entry};

impl Registry {
    pub async fn status(&self, request: Status, ctx: &Context) -> Result<RegistryStatus> {
        let Status { scope, refresh } = request;
        check_scope(&scope)?;
        let entries = self.store.scan_off_thread().await?;
        let invalid = entries.iter().filter_map(|entry| entry.invalid()).collect();
        let entries = with_scope(entries, &scope);
        let tools =
            entries.iter().filter_map(|(name, entry)| unprobed(name, entry.as_deref(), &scope));
        let tools = join_all(tools.map(|mut tool| async move {
            if let Some(subject) = subject(&tool, ctx) {
                apply(&mut tool, self.probe(&subject, ctx, refresh).await);
            }
            tool
        }));
        let registry_dir = self.store.dir.clone();
        Ok(RegistryStatus { revision: 0, registry_dir, tools: tools.await, invalid })
    }

    /// Probes through the cache, and lets subscribers know if the outcome is news.
    pub(super) async fn probe(&self, subject: &Subject, ctx: &Context, refresh: bool) -> Outcome {
        let before = self.probes.peek(subject);
        let outcome = self.probes.get(subject, ctx, refresh).await;
        if before.as_ref() != Some(&outcome) {
            self.hints.send(Hint::Tool(subject.name().into()));
        }
        outcome
    }
}

pub fn check_scope(scope: &Scope) -> Result<()> {
    match scope.overrides.iter().find(|(_, bin)| bin.is_empty()) {
        Some((name, _)) => Err(Error::invalid_params(format!("the override of {name} is empty"))),
        None => Ok(()),
    }
}

/// The entries by name, and the names that only the scope has.
pub fn with_scope(entries: Vec<Arc<Entry>>, scope: &Scope) -> BTreeMap<String, Option<Arc<Entry>>> {
    let named =
        scope.expected.iter().chain(scope.overrides.keys()).map(|name| (name.clone(), None));
    named.chain(entries.into_iter().map(|entry| (entry.name.clone(), Some(entry)))).collect()
}

/// A tool's state as far as the disk tells it, or nothing if there is no such tool to report.
pub fn unprobed(name: &str, entry: Option<&Entry>, scope: &Scope) -> Option<ToolStatus> {
    let manifest = entry.and_then(|entry| entry.manifest.clone().ok());
    let (origin, bin) = match (scope.overrides.get(name), &manifest) {
        (Some(bin), _) => (Some(ToolOrigin::Override), bin.clone()),
        (None, Some(manifest)) => (Some(ToolOrigin::Registry), manifest.bin.clone()),
        (None, None) if scope.expected.iter().any(|expected| expected == name) => {
            (None, Vec::new())
        }
        (None, None) => return None,
    };
    let (state, problem) = match (origin, bin_files(&bin).find(|file| !file.exists())) {
        (None, _) if entry.is_some() => {
            (ToolState::Missing, Some("its manifest is invalid".into()))
        }
        (None, _) => (ToolState::Missing, Some("it is not registered".into())),
        (_, Some(file)) => {
            (ToolState::BrokenBin, Some(format!("{} does not exist", file.display())))
        }
        (_, None) => (ToolState::Ready, None),
    };
    let fields = manifest.as_deref();
    Some(ToolStatus {
        name: name.into(),
        state,
        verified: false,
        version: fields.map(|manifest| manifest.version.clone()),
        capabilities: fields.map(|manifest| manifest.capabilities.clone()).unwrap_or_default(),
        origin,
        bin,
        manifest_path: entry.map(|entry| entry.file.clone()),
        install: fields.and_then(|manifest| manifest.install.clone()),
        description: fields.and_then(|manifest| manifest.description.clone()),
        manifest,
        problem,
    })
}

/// What to probe for an [`unprobed`] tool, unless it cannot be run at all.
pub fn subject(tool: &ToolStatus, ctx: &Context) -> Option<Subject> {
    (tool.state == ToolState::Ready)
        .then(|| Subject::new(&tool.name, &tool.bin, tool.manifest.clone(), ctx))
}

pub fn apply(tool: &mut ToolStatus, outcome: Outcome) {
    match outcome {
        Ok(live) => {
            (tool.verified, tool.version, tool.capabilities) =
                (true, Some(live.version), live.capabilities)
        }
        Err(problem) => (tool.state, tool.problem) = (ToolState::Unresponsive, Some(problem)),
    }
}
