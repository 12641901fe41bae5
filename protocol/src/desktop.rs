//! Desktop notifications.

use crate::Platform;

/// In characters. Longer text is clipped.
pub const NOTIFY_TITLE_LIMIT: usize = 256;
pub const NOTIFY_BODY_LIMIT: usize = 2_000;
pub const NOTIFY_TIMEOUT_MS: u64 = 10_000;

method!(Notify => Notified, "desktop.notify", Once, context);
method!(GetNotifyCommand => NotifyCommand, "desktop.notifyCommand", Repeatable, context);

wire! {
    /// Shows a notification. Being unable to is a result, and no error.
    #[derive(Default)]
    pub struct Notify {
        pub title: String,
        #[serde(default)]
        pub body: String,
        /// 10,000 if absent.
        pub timeout_ms: Option<u64>,
    }

    pub struct Notified {
        /// Whether the system took it.
        pub shown: bool,
        /// Why not.
        pub problem: Option<String>,
    }

    /// Gives a command that shows a notification, without running it.
    #[derive(Default)]
    pub struct GetNotifyCommand {
        pub title: String,
        #[serde(default)]
        pub body: String,
        /// The system that is to run it. This one if absent.
        pub platform: Option<Platform>,
    }

    pub struct NotifyCommand {
        pub command: String,
        pub args: Vec<String>,
    }
}
