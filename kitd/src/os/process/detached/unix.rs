use std::{fs::File, io, os::unix::process::ExitStatusExt, process::ExitStatus, sync::LazyLock};

use tokio::process::{Child, Command};

static HAS_TERMINAL: LazyLock<bool> = LazyLock::new(|| File::open("/dev/tty").is_ok());

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    // Only a new session leaves a terminal behind, but it takes a whole fork, which is slower.
    if *HAS_TERMINAL {
        // SAFETY: `setsid` is safe between fork and exec.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    } else {
        command.process_group(0);
    }
    command.spawn()
}

pub fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Tells a running process from any other that has had its pid. Nothing once it has exited.
#[cfg(not(target_os = "macos"))]
pub fn birth(pid: u32) -> Option<u64> {
    const START_TIME: usize = 19;
    let (state, start) = crate::os::process::imp::stat_field(pid, START_TIME)?;
    (!['Z', 'X'].contains(&state)).then_some(start)
}

/// Tells a running process from any other that has had its pid. Nothing once it has exited.
#[cfg(target_os = "macos")]
pub fn birth(pid: u32) -> Option<u64> {
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    // SAFETY: the structure is plain numbers, and the pointer and the size describe it.
    let (filled, info) = unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        let buffer = (&raw mut info).cast();
        (libc::proc_pidinfo(pid as i32, libc::PROC_PIDTBSDINFO, 0, buffer, size), info)
    };
    (filled == size && info.pbi_status != libc::SZOMB)
        .then(|| info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec)
}
