//! One writer at a time for each project: in order of arrival within the daemon, and by a file
//! lock across processes. The lock is in `.tambo/`, where a sandboxed `kitd --stdio` can take it.

use std::{
    collections::{HashMap, VecDeque},
    path::PathBuf,
    sync::Arc,
    time::Instant,
};

use kit_protocol::{Error, ErrorCode, IoContext, Result};
use parking_lot::{Condvar, Mutex};

use super::Tambo;
use crate::os::lock::FileLock;

const LOCK_FILE: &str = "kit.lock";
const WAITING: usize = 128;

#[derive(Default)]
pub struct Queues(Arc<Shared>);

#[derive(Default)]
struct Shared {
    lines: Mutex<HashMap<PathBuf, VecDeque<u64>>>,
    moved: Condvar,
}

/// A place in a project's line, given up when dropped.
pub struct Place {
    shared: Arc<Shared>,
    folder: PathBuf,
    number: u64,
    lock: Option<FileLock>,
}

/// The right to change a project's `.tambo/`.
pub struct Held(#[expect(dead_code, reason = "held to be dropped")] Place);

impl Queues {
    /// Never waits. The file lock is taken at once if it can be, so that other processes too see
    /// that work has been accepted.
    pub fn join(&self, tambo: &Tambo) -> Result<Place> {
        let folder = tambo.folder().to_owned();
        let (number, is_first) = {
            let mut lines = self.0.lines.lock();
            let line = lines.entry(folder.clone()).or_default();
            if line.len() >= WAITING {
                return Err(Error::limit(format!("{WAITING} calls are waiting for this project")));
            }
            let number = line.back().map_or(0, |last| last + 1);
            line.push_back(number);
            (number, line.len() == 1)
        };
        let file = tambo.path(LOCK_FILE).ok();
        let file = file.filter(|it| is_first && it.symlink_metadata().is_ok_and(|it| it.is_file()));
        let lock = file.and_then(|file| FileLock::try_take(&file).ok()?);
        Ok(Place { shared: self.0.clone(), folder, number, lock })
    }
}

impl Place {
    /// Waits for those ahead in this process.
    pub fn wait_in_line(&self, deadline: Instant) -> Result<()> {
        let mut lines = self.shared.lines.lock();
        while lines[&self.folder].front() != Some(&self.number) {
            if self.shared.moved.wait_until(&mut lines, deadline).timed_out() {
                let message = "an earlier capture has not finished";
                return Err(Error::new(ErrorCode::TIMEOUT, message).with_hint("try again"));
            }
        }
        Ok(())
    }

    pub fn wait(mut self, tambo: &Tambo, deadline: Instant) -> Result<Held> {
        self.wait_in_line(deadline)?;
        if self.lock.is_none() {
            let file = tambo.path(LOCK_FILE)?;
            if file.symlink_metadata().is_ok_and(|found| !found.is_file()) {
                std::fs::remove_file(&file).at("remove", &file)?;
            }
            let wait = deadline.saturating_duration_since(Instant::now());
            self.lock = Some(FileLock::take(&file, wait)?);
        }
        tambo.prepare()?;
        Ok(Held(self))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.lock = None;
        let mut lines = self.shared.lines.lock();
        lines.entry(self.folder.clone()).or_default().retain(|number| *number != self.number);
        lines.retain(|_, line| !line.is_empty());
        self.shared.moved.notify_all();
    }
}
