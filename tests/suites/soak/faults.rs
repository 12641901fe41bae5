//! What is done to the daemon and its machine.

use std::{fs, io::Write, sync::atomic::Ordering::SeqCst, thread::sleep, time::Duration};

use kit_tests::{kill_hard, wait_for};
use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::Soak;

const LASTS: Duration = Duration::from_millis(1_000);
const CALM: Duration = Duration::from_millis(2_000);
const WATCH_LIMIT: &str = "/proc/sys/user/max_inotify_watches";

pub enum Fault {
    Kill,
    FullDisk,
    FewDescriptors,
    NoWatches,
}

fn daemon_pid(soak: &Soak) -> u32 {
    wait_for("a daemon", || soak.world.daemon_pid())
}

impl Fault {
    pub fn inflict(&self, soak: &Soak) {
        sleep(CALM);
        let daemon = daemon_pid(soak);
        soak.epoch.fetch_add(1, SeqCst);
        match self {
            Self::Kill => kill_hard(daemon),
            Self::FullDisk => {
                let mut filler = tempfile::tempfile_in(&soak.world.root).unwrap();
                for size in [1 << 20, 1 << 12] {
                    while filler.write_all(&vec![0; size]).is_ok() {}
                }
                sleep(LASTS);
            }
            Self::FewDescriptors => {
                let limit =
                    |limit| prlimit(Pid::from_raw(daemon as i32), Resource::Nofile, limit).unwrap();
                let maximum = rustix::process::getrlimit(Resource::Nofile).maximum;
                // Every client holds one, so from here on some requests get theirs and some do not.
                let open = fs::read_dir(format!("/proc/{daemon}/fd")).unwrap().count() as u64;
                let usual =
                    limit(Rlimit { current: Some(open - fastrand::u64(..open / 4)), maximum });
                sleep(LASTS);
                limit(usual);
            }
            Self::NoWatches => {
                let usual = fs::read(WATCH_LIMIT).unwrap();
                fs::write(WATCH_LIMIT, "0").unwrap();
                sleep(LASTS);
                fs::write(WATCH_LIMIT, usual).unwrap();
            }
        }
        soak.epoch.fetch_add(1, SeqCst);
    }
}
