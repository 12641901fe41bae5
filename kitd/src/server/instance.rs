//! Being the one daemon. A lock decides it: never a pid, and never a peer that is slow to answer.

use std::{
    fs,
    time::{Duration, Instant},
};

use interprocess::local_socket::tokio::Listener;
use kit_protocol::{
    Error, ErrorCode, IoContext, Result,
    client::Link,
    daemon::{DaemonInfo, Stop},
    paths::DaemonPaths,
};

use crate::os::{files::Stamp, lock::FileLock, system, watch::Target};

/// How long the lock may be held by a daemon that is not listening yet, or not any more.
const HANDOVER: Duration = Duration::from_secs(5);

/// The lock and the socket, both given up when this is dropped.
pub struct Instance {
    pub listener: Listener,
    socket_identity: Option<(u64, u64)>,
    paths: DaemonPaths,
    lock: FileLock,
}

impl Instance {
    /// Nothing if another daemon is serving, unless `take_over` has that one stopped.
    pub fn claim(paths: &DaemonPaths, take_over: bool) -> Result<Option<Self>> {
        let (lock_file, start) = (paths.lock_file(), Instant::now());
        while start.elapsed() < HANDOVER {
            if let Some(lock) = FileLock::try_take(&lock_file).at("lock", &lock_file)? {
                let listener = system::listen(paths).at("listen on", &paths.socket)?;
                let socket_identity = system::socket_identity(&paths.socket);
                return Ok(Some(Self { listener, socket_identity, paths: paths.clone(), lock }));
            }
            match Link::connect(&paths.socket)? {
                Some(mut other) if take_over => {
                    drop(other.call_promptly::<_, DaemonInfo>(&Stop {}))
                }
                Some(_) => return Ok(None),
                None => {}
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        let message = format!("another kitd holds {} and is not serving", lock_file.display());
        Err(Error::new(ErrorCode::DAEMON_UNAVAILABLE, message))
    }

    /// The files whose loss [`repair`](Self::repair) deals with.
    pub fn files(&self) -> Vec<Target> {
        let socket = self.socket_identity.map(|_| self.paths.socket.clone());
        socket.into_iter().chain([self.paths.lock_file()]).map(Target::Entry).collect()
    }

    /// Listens again if a cleaner has swept the socket away. False if the lock file is gone too,
    /// when another daemon is free to start and this one must leave.
    pub fn repair(&mut self) -> bool {
        let held = self.lock.file().metadata().map(|file| Stamp::from(&file).identity);
        if Stamp::of(&self.paths.lock_file()).map(|file| file.identity) != held.ok() {
            return false;
        }
        if !self.owns_socket() {
            tracing::warn!("the socket was removed; listening again");
            let Ok(listener) = system::listen(&self.paths) else { return false };
            self.listener = listener;
            self.socket_identity = system::socket_identity(&self.paths.socket);
        }
        true
    }

    fn owns_socket(&self) -> bool {
        system::socket_identity(&self.paths.socket) == self.socket_identity
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if self.socket_identity.is_some() && self.owns_socket() {
            let _ = fs::remove_file(&self.paths.socket);
        }
    }
}
