//! The folder of manifests.
//!
//! A file is read on every query, because no timestamp shows a rewrite of the same size within one
//! tick of the clock. Only the parsing is cached, keyed by the bytes themselves.

use std::{
    collections::HashMap,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use kit_protocol::{
    Error, IoContext, Result, limits, manifest::Manifest, registry::InvalidManifest, text,
};
use parking_lot::Mutex;

use crate::os::{files, off_thread};

pub struct Entry {
    /// The file's name without `.json`, which is what identifies a tool.
    pub name: String,
    pub file: PathBuf,
    pub manifest: Result<Arc<Manifest>, Vec<String>>,
    bytes: Vec<u8>,
}

impl Entry {
    /// What to report of it. Editors and file managers leave hidden files that are nobody's manifest.
    pub fn invalid(&self) -> Option<InvalidManifest> {
        let problems = self.manifest.as_ref().err().filter(|_| !self.name.starts_with('.'))?;
        Some(InvalidManifest { file: self.file.clone(), problems: problems.clone() })
    }
}

pub struct Store {
    pub dir: PathBuf,
    parsed: Mutex<HashMap<String, Arc<Entry>>>,
    last_count: AtomicUsize,
}

/// The name of the entry that a file in the folder would be.
pub fn entry_name(file: &Path) -> Option<&str> {
    file.file_name()?.to_str()?.strip_suffix(".json")
}

impl Store {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, parsed: Mutex::default(), last_count: AtomicUsize::new(usize::MAX) }
    }

    /// Nothing for a name that would lead out of the folder.
    pub fn file(&self, name: &str) -> Option<PathBuf> {
        let plain = !name.contains(['/', '\\', ':', '\0']) && (1..=250).contains(&name.len());
        plain.then(|| self.dir.join(format!("{name}.json")))
    }

    /// An error is the daemon's own trouble, such as having no descriptor left, and not the file's.
    pub fn read(&self, name: &str) -> Result<Option<Arc<Entry>>> {
        let Some(file) = self.file(name) else { return Ok(None) };
        let unreadable = |file, problem: String| {
            let manifest = Err(vec![problem]);
            Ok(Some(Arc::new(Entry { name: name.into(), file, manifest, bytes: Vec::new() })))
        };
        let bytes = match files::read(&file, limits::MANIFEST_BYTES) {
            Ok(Some(bytes)) => bytes,
            Ok(None) if file.is_symlink() => {
                return unreadable(file, "the link leads to nothing".into());
            }
            Ok(None) => {
                self.parsed.lock().remove(name);
                return Ok(None);
            }
            Err(cause) if is_about_the_file(&cause, &file) => {
                return unreadable(file, format!("the file cannot be read: {cause}"));
            }
            Err(cause) => return Err(cause).at("read", &file),
        };
        if let Some(known) = self.parsed.lock().get(name).filter(|known| known.bytes == bytes) {
            return Ok(Some(known.clone()));
        }
        let json =
            text::decode_json(&bytes).map_err(|problem| vec![format!("the file is {problem}")]);
        let manifest = json.and_then(Manifest::from_json).map(Arc::new);
        let entry = Arc::new(Entry { name: name.into(), file, manifest, bytes });
        self.parsed.lock().insert(name.into(), entry.clone());
        Ok(Some(entry))
    }

    /// Every entry, by file name.
    pub fn scan(&self) -> Result<Vec<Arc<Entry>>> {
        let mut files = Vec::new();
        match fs::read_dir(&self.dir) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            listing => {
                for file in listing.at("list", &self.dir)? {
                    let name = file.at("list", &self.dir)?.file_name().into_string();
                    files.extend(name.ok().filter(|name| name.ends_with(".json")));
                    if files.len() > limits::MANIFESTS {
                        let (dir, limit) = (self.dir.display(), limits::MANIFESTS);
                        let message = format!("{dir} is over the limit of {limit} manifests");
                        return Err(Error::limit(message).with_hint("remove some of its files"));
                    }
                }
            }
        }
        self.last_count.store(files.len(), Ordering::Relaxed);
        files.sort_unstable();
        let names = files.iter().filter_map(|file| entry_name(Path::new(file)));
        let entries =
            names.filter_map(|name| self.read(name).transpose()).collect::<Result<Vec<_>>>()?;
        let mut parsed = self.parsed.lock();
        if parsed.len() > entries.len() {
            parsed.retain(|name, _| files.binary_search(&format!("{name}.json")).is_ok());
        }
        Ok(entries)
    }

    /// Whether the last scan took less time than handing it to another thread would.
    pub fn is_small(&self) -> bool {
        self.last_count.load(Ordering::Relaxed) <= 32
    }

    pub async fn scan_off_thread(self: &Arc<Self>) -> Result<Vec<Arc<Entry>>> {
        let store = self.clone();
        off_thread(move || store.scan()).await
    }
}

fn is_about_the_file(cause: &std::io::Error, file: &Path) -> bool {
    matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::FileTooLarge)
        || file.metadata().map_or_else(|_| file.is_symlink(), |found| !found.is_file())
}
