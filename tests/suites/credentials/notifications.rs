use base64::{Engine, prelude::BASE64_STANDARD};
use kit_protocol::{
    Platform,
    desktop::{GetNotifyCommand, NotifyCommand},
};
use kit_tests::World;

const TRICKY: &str = "-a \"$(b)\" 'c' <d> & \\n";

fn command(platform: Platform, title: &str, body: &str) -> NotifyCommand {
    let request =
        GetNotifyCommand { title: title.into(), body: body.into(), platform: Some(platform) };
    World::new().client().call(&request).unwrap()
}

#[test]
fn on_linux_the_body_is_escaped_after_it_is_clipped() {
    let NotifyCommand { command: program, args } = command(Platform::Linux, TRICKY, TRICKY);
    assert_eq!(program, "notify-send");
    assert_eq!(args, ["--", TRICKY, "-a \"$(b)\" 'c' &lt;d&gt; &amp; \\\\n"]);
    let args = command(Platform::Linux, &"😀\0".repeat(300), &"&".repeat(3_000)).args;
    assert_eq!(args[1..], ["😀".repeat(256), "&amp;".repeat(2_000)]);
}

#[test]
fn on_macos_the_text_is_in_argv_and_never_in_the_script() {
    let args = command(Platform::Darwin, TRICKY, "body").args;
    let (script, text) = args.split_at(args.len() - 3);
    assert_eq!(text, ["--", TRICKY, "body"]);
    assert!(!script.concat().contains("$(b)"));
}

#[test]
fn on_windows_the_text_is_base64_and_the_longest_fits_a_command_line() {
    let args = command(Platform::Win32, TRICKY, "é").args;
    assert_eq!(args[..3], ["-NoProfile", "-NonInteractive", "-EncodedCommand"]);
    let script = BASE64_STANDARD.decode(&args[3]).unwrap();
    let script: Vec<u16> =
        script.chunks(2).map(|unit| u16::from_le_bytes([unit[0], unit[1]])).collect();
    let script = String::from_utf16(&script).unwrap();
    assert!(script.contains(&format!("'{}', 'w6k='", BASE64_STANDARD.encode(TRICKY))), "{script}");
    assert!(!script.contains("$(b)"));
    let widest = "😀".repeat(5_000);
    assert!(command(Platform::Win32, &widest, &widest).args.concat().len() < 32_000);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_bus_the_command_is_tried_and_a_failure_is_only_false() {
    use std::{fs, os::unix::fs::PermissionsExt};

    let world = World::new();
    let install = |script: &str| {
        let program = world.root.join("bin/notify-send");
        kit_tests::write(&program, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    };
    let mut client = world.client();
    let mut notify = |timeout_ms| {
        let (title, body) = ("Hi".into(), "a<b".into());
        client.call(&kit_protocol::desktop::Notify { title, body, timeout_ms }).unwrap()
    };
    install("printf '%s|' \"$@\" >\"$HOME/shown\"");
    // A file that was just written is busy while another test's child still has it open.
    kit_tests::eventually("the notification", || notify(None).shown);
    assert_eq!(fs::read_to_string(world.home.join("shown")).unwrap(), "--|Hi|a&lt;b|");

    install("exec sleep 600");
    assert!(!notify(Some(100)).shown);
    install("echo no display >&2; exit 1");
    let expected = "[stderr]\nnot shown: no session bus offers notifications, and notify-send failed: \
                    no display\n[exit 1]";
    kit_tests::eventually(expected, || world.kitctl(&["notify", "Hi"]).shown() == expected);
}
