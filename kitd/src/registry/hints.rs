//! One watcher for all subscribers, alive only while there are any. It says where to look; each
//! subscriber then reads the disk itself.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
    sync::{Arc, Weak},
};

use kit_protocol::{Result, manifest::bin_files};
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, broadcast},
    time::{Duration, Instant, sleep_until},
};

use super::store::{Entry, Store, entry_name};
use crate::{
    host::Host,
    os::watch::{Change, PathWatcher, Target},
};

/// The pause before everything is looked at again, after the daemon was unable to read.
const RETRY: Duration = Duration::from_millis(500);

#[derive(Debug, Clone)]
pub enum Hint {
    Tool(Arc<str>),
    Everything,
}

pub struct Hints {
    host: Arc<Host>,
    store: Arc<Store>,
    sender: broadcast::Sender<Hint>,
    /// Each subscriber's own files to watch. Not empty exactly while the watcher runs.
    listeners: Mutex<Vec<Weak<Vec<PathBuf>>>>,
    listeners_changed: Notify,
}

pub struct Listener {
    pub hints: broadcast::Receiver<Hint>,
    files: Option<Arc<Vec<PathBuf>>>,
    source: Arc<Hints>,
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.files = None;
        self.source.listeners_changed.notify_one();
    }
}

impl Hints {
    pub fn new(host: Arc<Host>, store: Arc<Store>) -> Arc<Self> {
        let (listeners, listeners_changed) = Default::default();
        Arc::new(Self {
            host,
            store,
            sender: broadcast::Sender::new(1_024),
            listeners,
            listeners_changed,
        })
    }

    pub fn send(&self, hint: Hint) {
        let _ = self.sender.send(hint);
    }

    /// Every change from now on, to the registry, its tools' files or `files`, leads to a hint.
    pub fn listen(self: &Arc<Self>, files: Vec<PathBuf>) -> Listener {
        let (files, mut listeners) = (Arc::new(files), self.listeners.lock());
        if listeners.is_empty() {
            let this = self.clone();
            tokio::spawn(async move {
                this.watch().await.inspect_err(|error| tracing::error!("{error}"))
            });
        }
        listeners.push(Arc::downgrade(&files));
        self.listeners_changed.notify_one();
        Listener { hints: self.sender.subscribe(), files: Some(files), source: self.clone() }
    }

    /// Nothing once the last listener has gone.
    fn listeners_files(&self) -> Option<BTreeSet<PathBuf>> {
        let mut listeners = self.listeners.lock();
        listeners.retain(|files| files.strong_count() > 0);
        let files = listeners.iter().filter_map(Weak::upgrade).flat_map(|files| files.to_vec());
        (!listeners.is_empty()).then(|| files.collect())
    }

    async fn watch(&self) -> Result<()> {
        let mut watcher = PathWatcher::new(&self.host.polling);
        let mut files_by_tool = HashMap::<String, Vec<PathBuf>>::new();
        let (mut watched, mut own_files) = (BTreeSet::new(), BTreeSet::new());
        let mut change = Change::Unknown;
        loop {
            let targets = |files: &BTreeSet<PathBuf>| {
                let files = files.iter().cloned().map(Target::Path);
                files.chain([Target::Folder(self.store.dir.clone())]).collect()
            };
            let mut hints = Vec::new();
            let (mut grew, mut could_not_read) = (false, false);
            match change {
                Change::Entries(files) => {
                    for name in files.iter().filter_map(|file| entry_name(file)) {
                        hints.push(Hint::Tool(name.into()));
                        self.send(Hint::Tool(name.into()));
                    }
                    // Subscribers go first.
                    tokio::task::yield_now().await;
                    for name in files.iter().filter_map(|file| entry_name(file)) {
                        match self.store.read(name) {
                            Ok(Some(entry)) => {
                                let files = files_of(&entry);
                                grew |= files.iter().any(|file| !watched.contains(file));
                                files_by_tool.insert(name.into(), files);
                            }
                            Ok(None) => drop(files_by_tool.remove(name)),
                            Err(_) => could_not_read = true,
                        }
                    }
                }
                Change::Unknown => {
                    watcher = watcher.watch(targets(&watched)).await?;
                    let entries = self.store.scan_off_thread().await;
                    could_not_read = entries.is_err();
                    let entries = entries.unwrap_or_default();
                    files_by_tool =
                        entries.iter().map(|entry| (entry.name.clone(), files_of(entry))).collect();
                    hints.push(Hint::Everything);
                    grew = true;
                }
            }
            if grew {
                let wanted = files_by_tool.values().flatten().chain(&own_files).cloned().collect();
                if wanted != watched {
                    watched = wanted;
                    watcher = watcher.watch(targets(&watched)).await?;
                }
                // Only now is a file that vanished while its watch was being set sure to be seen.
                hints.into_iter().for_each(|hint| self.send(hint));
            }
            let retry_at = Instant::now() + RETRY;
            change = loop {
                tokio::select! {
                    change = watcher.changed(), if !could_not_read => break change,
                    () = sleep_until(retry_at), if could_not_read => break Change::Unknown,
                    () = self.listeners_changed.notified() => {
                        let Some(files) = self.listeners_files() else { return Ok(()) };
                        own_files = files;
                        if !own_files.is_subset(&watched) {
                            break Change::Unknown;
                        }
                    }
                }
            };
        }
    }
}

/// The files outside the registry that a tool's state depends on.
fn files_of(entry: &Entry) -> Vec<PathBuf> {
    let bin = entry.manifest.iter().flat_map(|manifest| bin_files(&manifest.bin));
    let link = entry.file.is_symlink().then_some(entry.file.as_path());
    bin.chain(link).map(PathBuf::from).collect()
}
