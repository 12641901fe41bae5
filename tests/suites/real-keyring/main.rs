//! Secrets and notifications on a private D-Bus, with the real gnome-keyring and `secret-tool`.
#![cfg(target_os = "linux")]

mod notifications;
mod secrets;
