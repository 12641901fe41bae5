//! Processes that a test started, by pid.

#[cfg(unix)]
mod imp {
    use rustix::process::{self, Pid, Signal};

    pub fn is_alive(pid: u32) -> bool {
        // A container may have no init to reap the dead.
        let is_zombie = std::fs::read_to_string(format!("/proc/{pid}/stat"))
            .is_ok_and(|stat| stat.contains(") Z "))
            // Its files stay open until its last thread has gone.
            && std::fs::read_dir(format!("/proc/{pid}/task")).map_or(0, Iterator::count) <= 1;
        !is_zombie && process::test_kill_process(Pid::from_raw(pid as i32).unwrap()).is_ok()
    }

    pub fn kill(pid: u32) {
        let _ = process::kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL);
    }
}

#[cfg(windows)]
mod imp {
    use windows_sys::Win32::{
        Foundation::{CloseHandle, HANDLE, WAIT_TIMEOUT},
        System::Threading::{
            OpenProcess, PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, TerminateProcess,
            WaitForSingleObject,
        },
    };

    fn with_process(pid: u32, act: impl FnOnce(HANDLE) -> bool) -> bool {
        // SAFETY: the handle is used only if it is valid, and closed once.
        unsafe {
            let process = OpenProcess(PROCESS_SYNCHRONIZE | PROCESS_TERMINATE, 0, pid);
            !process.is_null() && (act(process), CloseHandle(process)).0
        }
    }

    pub fn is_alive(pid: u32) -> bool {
        // SAFETY: the handle is open.
        with_process(pid, |process| unsafe { WaitForSingleObject(process, 0) } == WAIT_TIMEOUT)
    }

    pub fn kill(pid: u32) {
        // SAFETY: the handle is open.
        with_process(pid, |process| unsafe { TerminateProcess(process, 1) } != 0);
    }
}

pub use imp::is_alive;

/// `kill -9`, returning once the process is gone.
pub fn kill_hard(pid: u32) {
    imp::kill(pid);
    crate::eventually("the process to die", || !is_alive(pid));
}

/// Runs `work` while the process can open no descriptor numbered `limit` or higher.
#[cfg(target_os = "linux")]
pub fn with_descriptors<T>(pid: u32, limit: u64, work: impl FnOnce() -> T) -> T {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
    let set = |limit| prlimit(Pid::from_raw(pid as i32), Resource::Nofile, limit).unwrap();
    let usual = set(Rlimit { current: Some(limit), ..getrlimit(Resource::Nofile) });
    let outcome = work();
    set(usual);
    outcome
}
