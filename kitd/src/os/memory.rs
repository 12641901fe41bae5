//! Shrinking again after a burst. Left alone, glibc keeps an arena for each worker thread and holds
//! on to as much as the largest request ever took.

/// Call it before any thread starts.
pub fn keep_little() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the process has one thread.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}

/// Returns the free pages in the middle of the heap to the system.
pub fn give_back() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call has no precondition.
    unsafe {
        libc::malloc_trim(0);
    }
}
