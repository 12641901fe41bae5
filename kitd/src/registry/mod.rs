//! The tools that are installed. The disk is the truth: every query reads what it depends on.

pub mod conformance;
mod doctor;
mod health;
mod hints;
mod invoke;
mod lookup;
pub mod probe;
mod probe_cache;
mod store;
mod subscription;

use std::sync::Arc;

use crate::host::Host;

pub struct Registry {
    store: Arc<store::Store>,
    probes: probe_cache::ProbeCache,
    hints: Arc<hints::Hints>,
}

impl Registry {
    pub fn new(host: &Arc<Host>) -> Arc<Self> {
        let store = Arc::new(store::Store::new(host.paths.registry_dir.clone()));
        let hints = hints::Hints::new(host.clone(), store.clone());
        Arc::new(Self { store, probes: probe_cache::ProbeCache::default(), hints })
    }
}
