//! A notification's text, and the command that shows it on each system with the text still text.

use base64::{Engine, prelude::BASE64_STANDARD};
use kit_protocol::{
    Env, Platform,
    desktop::{NOTIFY_BODY_LIMIT, NOTIFY_TITLE_LIMIT, NotifyCommand},
    env_var,
};

/// Windows shows toasts only for an application that it knows, and it knows PowerShell.
const POWERSHELL_ID: &str =
    r"{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe";

pub struct Notification {
    pub title: String,
    body: String,
}

impl Notification {
    pub fn new(title: &str, body: &str) -> Self {
        // No system shows control characters, and a NUL fits in neither argv nor D-Bus.
        let clip = |text: &str, limit| {
            let shown = text.chars().filter(|one| !one.is_control() || "\n\t".contains(*one));
            shown.take(limit).collect()
        };
        Self { title: clip(title, NOTIFY_TITLE_LIMIT), body: clip(body, NOTIFY_BODY_LIMIT) }
    }

    /// Linux desktops read the body as markup, and the title as it is.
    pub fn body_as_markup(&self) -> String {
        self.body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    }

    pub fn command(&self, platform: Platform, env: &Env) -> NotifyCommand {
        let command = |command: &str, args: &[&str]| NotifyCommand {
            command: command.into(),
            args: args.iter().map(ToString::to_string).collect(),
        };
        match platform {
            Platform::Linux => {
                // notify-send expands the backslash escapes of its body.
                let body = self.body_as_markup().replace('\\', r"\\");
                command("notify-send", &["--", &self.title, &body])
            }
            Platform::Darwin => {
                let show = "display notification (item 2 of argv) with title (item 1 of argv)";
                let script = ["-e", "on run argv", "-e", show, "-e", "end run"];
                let text = ["--", &self.title, &self.body];
                command("/usr/bin/osascript", &[&script[..], &text].concat())
            }
            Platform::Win32 => {
                let root = env_var(env, "SystemRoot").unwrap_or(r"C:\Windows");
                let script = self.toast_script();
                let script: Vec<u8> = script.encode_utf16().flat_map(u16::to_le_bytes).collect();
                let script = BASE64_STANDARD.encode(script);
                command(
                    &format!(r"{root}\System32\WindowsPowerShell\v1.0\powershell.exe"),
                    &["-NoProfile", "-NonInteractive", "-EncodedCommand", &script],
                )
            }
        }
    }

    fn toast_script(&self) -> String {
        let [title, body] = [&self.title, &self.body].map(|text| {
            // Encoded twice, the widest text would overflow the 32,767 characters of a command line.
            BASE64_STANDARD.encode(&text[..text.floor_char_boundary(6_000)])
        });
        format!(
            "$ErrorActionPreference = 'Stop'
$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$xml = $manager::GetTemplateContent('ToastText02')
$place = 0
foreach ($encoded in '{title}', '{body}') {{
$text = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($encoded))
$null = $xml.GetElementsByTagName('text').Item($place).AppendChild($xml.CreateTextNode($text))
$place++
}}
$manager::CreateToastNotifier('{POWERSHELL_ID}').Show([Windows.UI.Notifications.ToastNotification]::new($xml))"
        )
    }
}
