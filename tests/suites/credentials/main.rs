//! The file of secrets, and notifications where there is no desktop. No test here has a session bus.

mod file;
mod notifications;
#[cfg(windows)]
mod windows;
