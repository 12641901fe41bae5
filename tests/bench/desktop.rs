//! Secrets in a real keyring beside `secret-tool`, and notifications beside a bare D-Bus call.

use std::process::Command;

use kit_protocol::credentials::{GetSecret, SecretAddress};
use kit_tests::{Outcome, desktop::Desktop};

use crate::measure::{Report, Target, medians, time};

pub fn run(report: &mut Report) {
    let desktop = Desktop::start();
    let _services = [desktop.keyring(), desktop.pose_as("org.freedesktop.Notifications", "echo")];
    let command = |program: &str, args: &[&str]| {
        let mut command = desktop.world.command(program);
        command.args(args);
        command
    };
    let secret_tool =
        |args: &[&str]| command("secret-tool", &[args, &["service", "s", "account", "a"]].concat());
    let whole = |command: &mut Command| {
        time(|| assert_eq!(Outcome::with_input(command, b"secret").status, 0, "{command:?}"))
    };
    let notify = ["--session", "--dest=org.freedesktop.Notifications", "--print-reply"];
    for (work, ours, baseline, mut theirs) in [
        ("secret set", ["s", "a"], "`secret-tool store`", secret_tool(&["store", "--label=s"])),
        ("secret get", ["s", "a"], "`secret-tool lookup`", secret_tool(&["lookup"])),
        (
            "notify",
            ["Title", "Body"],
            "`dbus-send`, with an empty message",
            command("dbus-send", &[&notify[..], &["/", "a.b.c"]].concat()),
        ),
    ] {
        let args: Vec<_> = work.split(' ').chain(ours).collect();
        let mut ours = desktop.world.kitctl_command(&args);
        let [ours, theirs] = medians(100, [&mut || whole(&mut ours), &mut || whole(&mut theirs)]);
        report.row(&format!("`kitctl {work}`"), ours, baseline, theirs, Target::None);
    }

    let address = SecretAddress { service: "s".into(), account: "a".into(), ..Default::default() };
    let (request, mut client) = (GetSecret { address }, desktop.world.client());
    let [ours, theirs] = medians(
        100,
        [&mut || time(|| assert!(client.call(&request).unwrap().secret.is_some())), &mut || {
            whole(&mut secret_tool(&["lookup"]))
        }],
    );
    let work = "`credentials.get` on an open socket";
    report.row(work, ours, "`secret-tool lookup`", theirs, Target::None);
}
