//! Hearing of changes to paths that may be absent, replaced or behind symbolic links.
//!
//! A watch follows an inode, not a name. So on Linux every folder on the way to a target is watched
//! too. Elsewhere that is costly (FSEvents) or blocks renames (Windows), and a slow timer stands in.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    time::Duration,
};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::Notify;

const WATCHES_THE_WAY: bool = cfg!(target_os = "linux");
const POLL_INSTEAD_OF_WATCHING: Duration = Duration::from_millis(500);
const POLL_BESIDE_WATCHING: Duration = Duration::from_secs(2);
/// With more changes than this waiting, looking at everything is no slower.
const CHANGES_WAITING: usize = 4_096;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// A path and the way to it.
    Path(PathBuf),
    /// A path, the way to it, and the entries directly inside it.
    Folder(PathBuf),
    /// A name in a folder, but not the way there, whose other entries may be busy.
    Entry(PathBuf),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Change {
    /// Only these entries of [`Target::Folder`]s, by their paths under the targets.
    Entries(BTreeSet<PathBuf>),
    /// Anything may have changed: call [`PathWatcher::watch`] again, then look at everything.
    Unknown,
}

/// Why any live watcher has had to fall back on polling.
#[derive(Default)]
pub struct PollingNotices(Mutex<Vec<Weak<Shared>>>);

impl PollingNotices {
    pub fn current(&self) -> Option<String> {
        self.0.lock().iter().find_map(|shared| shared.upgrade()?.state.lock().failure.clone())
    }
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    wake: Notify,
}

#[derive(Default)]
struct State {
    plan: Plan,
    entries: BTreeSet<PathBuf>,
    unknown: bool,
    /// Paths that may lead to another inode now, so that watches under them must be renewed.
    moved: HashSet<PathBuf>,
    failure: Option<String>,
}

/// What to listen for, by paths that have no symbolic link before their last part.
#[derive(Default, Clone, PartialEq)]
struct Plan {
    steps: HashSet<PathBuf>,
    /// Each watched folder, with the names that targets give it.
    folders: HashMap<PathBuf, Vec<PathBuf>>,
}

pub struct PathWatcher {
    watcher: Option<RecommendedWatcher>,
    watched: HashSet<PathBuf>,
    shared: Arc<Shared>,
}

impl PathWatcher {
    pub fn new(notices: &PollingNotices) -> Self {
        let shared = Arc::<Shared>::default();
        let mut watchers = notices.0.lock();
        watchers.retain(|other| other.strong_count() > 0);
        watchers.push(Arc::downgrade(&shared));
        Self { watcher: None, watched: HashSet::new(), shared }
    }

    /// Replaces the targets. A change is only sure to be reported once this has returned, so look
    /// at the targets afterwards.
    pub async fn watch(mut self, targets: Vec<Target>) -> kit_protocol::Result<Self> {
        super::off_thread(move || {
            let mut plan = Plan::of(&targets);
            // A folder that appears while its parent's watch is being set would go unnoticed.
            for _ in 0..8 {
                self.follow(&plan);
                let earlier = std::mem::replace(&mut plan, Plan::of(&targets));
                if earlier == plan {
                    return Ok(self);
                }
            }
            self.shared.state.lock().unknown = true;
            Ok(self)
        })
        .await
    }

    /// Waits for a change. Safe to use in `select!`.
    pub async fn changed(&self) -> Change {
        loop {
            let period = {
                let mut state = self.shared.state.lock();
                let entries = std::mem::take(&mut state.entries);
                if std::mem::take(&mut state.unknown) {
                    return Change::Unknown;
                } else if !entries.is_empty() {
                    return Change::Entries(entries);
                }
                match state.failure {
                    Some(_) => POLL_INSTEAD_OF_WATCHING,
                    None if WATCHES_THE_WAY => Duration::MAX,
                    None => POLL_BESIDE_WATCHING,
                }
            };
            if tokio::time::timeout(period, self.shared.wake.notified()).await.is_err() {
                if cfg!(windows) {
                    // Nothing is said there when a watched folder is itself moved or deleted.
                    let State { plan, moved, .. } = &mut *self.shared.state.lock();
                    moved.extend(plan.folders.keys().cloned());
                }
                return Change::Unknown;
            }
        }
    }

    fn follow(&mut self, plan: &Plan) {
        let moved = {
            let mut state = self.shared.state.lock();
            state.plan = plan.clone();
            std::mem::take(&mut state.moved)
        };
        let failure = self.set_watches(plan, &moved).err().map(|error| match error.kind {
            notify::ErrorKind::MaxFilesWatch => "the limit on file watches is reached".into(),
            _ => format!("files cannot be watched: {error}"),
        });
        let mut state = self.shared.state.lock();
        if let (None, Some(failure)) = (&state.failure, &failure) {
            tracing::warn!("polling, because {failure}");
        }
        state.failure = failure;
    }

    fn set_watches(&mut self, plan: &Plan, moved: &HashSet<PathBuf>) -> notify::Result<()> {
        let ways = plan.steps.iter().filter(|_| WATCHES_THE_WAY).filter_map(|step| step.parent());
        let wanted: HashSet<&Path> = ways.chain(plan.folders.keys().map(AsRef::as_ref)).collect();
        let watcher = match &mut self.watcher {
            Some(watcher) => watcher,
            absent => {
                let shared = Arc::downgrade(&self.shared);
                let handler = move |event| {
                    if let Some(shared) = shared.upgrade() {
                        shared.note(event);
                    }
                };
                // Reads are events too, and reloading on them would never end.
                let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
                absent.insert(RecommendedWatcher::new(handler, config)?)
            }
        };
        self.watched.retain(|dir| {
            let keep =
                wanted.contains(dir.as_path()) && !dir.ancestors().any(|up| moved.contains(up));
            if !keep {
                let _ = watcher.unwatch(dir);
            }
            keep
        });
        for dir in wanted {
            if self.watched.contains(dir) {
                continue;
            }
            match watcher.watch(dir, RecursiveMode::NonRecursive) {
                Ok(()) => drop(self.watched.insert(dir.to_owned())),
                Err(error) if is_harmless(&error) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// A folder that has just gone is reported by its parent, and one that may only be passed through
/// is not the user's to change.
fn is_harmless(error: &notify::Error) -> bool {
    match &error.kind {
        notify::ErrorKind::PathNotFound => true,
        notify::ErrorKind::Io(error) => {
            super::files::is_absent(error) || error.kind() == ErrorKind::PermissionDenied
        }
        _ => false,
    }
}

impl Shared {
    fn note(&self, event: notify::Result<notify::Event>) {
        let State { plan, entries, unknown, moved, .. } = &mut *self.state.lock();
        match event {
            Ok(event) if !event.need_rescan() && entries.len() < CHANGES_WAITING => {
                for path in event.paths {
                    let names = path.parent().and_then(|folder| plan.folders.get(folder));
                    if let Some((names, file)) = names.zip(path.file_name()) {
                        entries.extend(names.iter().map(|name| name.join(file)));
                    }
                    if plan.steps.contains(&path) {
                        *unknown = true;
                        moved.insert(path);
                    }
                }
            }
            _ => {
                *unknown = true;
                moved.extend(plan.steps.iter().chain(plan.folders.keys()).cloned());
            }
        }
        if *unknown || !entries.is_empty() {
            self.wake.notify_one();
        }
    }
}

impl Plan {
    fn of(targets: &[Target]) -> Self {
        let (mut plan, mut known) = (Self::default(), HashMap::new());
        for target in targets {
            match target {
                Target::Path(path) => drop(plan.trace(path, &mut known, 0)),
                Target::Folder(path) => {
                    if let Some(real) = plan.trace(path, &mut known, 0).filter(|dir| dir.is_dir()) {
                        plan.folders.entry(real).or_default().push(path.clone());
                    }
                }
                Target::Entry(path) => {
                    let folder = path.parent().and_then(|dir| dunce::canonicalize(dir).ok());
                    plan.steps
                        .extend(folder.zip(path.file_name()).map(|(dir, name)| dir.join(name)));
                }
            }
        }
        plan
    }

    /// Resolves `path` as the kernel would, noting each name that the result depends on.
    fn trace(
        &mut self,
        path: &Path,
        known: &mut HashMap<PathBuf, Option<PathBuf>>,
        links: u8,
    ) -> Option<PathBuf> {
        if let Some(real) = known.get(path) {
            return real.clone();
        }
        let Some(parent) = path.parent() else { return Some(path.to_owned()) };
        let real = self.trace(parent, known, links).and_then(|folder| {
            let Some(name) = path.file_name() else {
                return Some(folder.parent().unwrap_or(&folder).to_owned());
            };
            let step = folder.join(name);
            self.steps.insert(step.clone());
            if !step.symlink_metadata().ok()?.is_symlink() {
                return Some(step);
            }
            let target = folder.join(step.read_link().ok().filter(|_| links < 40)?);
            self.trace(&target, known, links + 1)
        });
        known.insert(path.to_owned(), real.clone());
        real
    }
}
