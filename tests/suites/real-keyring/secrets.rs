use std::fs;

use kit_protocol::credentials::{CredentialBackend, DescribeStore};
use kit_tests::desktop::{Desktop, SECRETS};
use kit_tests::{Outcome, write};
use serde_json::json;

const STORE: [&str; 2] = ["store", "--label=x"];

#[track_caller]
fn assert_fails(outcome: &Outcome, saying: &str) {
    let error = outcome.error();
    assert_eq!(error["code"], "CREDENTIAL_STORE_FAILED");
    assert!(error["message"].as_str().unwrap().contains(saying), "{error}");
    assert!(error["hint"].is_string() && !outcome.stdout.contains("hunter2"), "{error}");
}

#[test]
fn secret_tool_and_kitctl_read_each_others_secrets() {
    let desktop = Desktop::start();
    let _keyring = desktop.keyring();
    let (long, account) = ("x".repeat(8_000), "https://año.example|zoë@example.org");
    for secret in ["plain", "contraseña 秘密 😀", "one\ntwo", "-----BEGIN\r\nkey\n", " a ", &long]
    {
        assert_eq!(desktop.secret_tool(&STORE, account, secret).status, 0);
        let found = desktop.secret("get", account, "").data();
        assert_eq!(found, json!({ "secret": secret, "backend": "secret-service" }));

        let secret = format!("new {secret}");
        for account in [account, "made by kit"] {
            assert_eq!(desktop.secret("set", account, &secret).data()["backend"], "secret-service");
            assert_eq!(desktop.secret_tool(&["lookup"], account, "").stdout, secret);
        }
    }
    assert_eq!(desktop.secret_tool(&STORE, "made by kit", "echoed\n").status, 0);
    assert_eq!(desktop.secret("get", "made by kit", "").data()["secret"], "echoed");
    for account in [account, "made by kit"] {
        let all = desktop.secret_tool(&["search", "--all"], account, "").stdout;
        assert_eq!(all.matches("label = ").count(), 1, "{all}");
        assert_eq!(desktop.secret("delete", account, "").data()["deleted"], true);
        assert_eq!(desktop.secret_tool(&["lookup"], account, "").status, 1);
        assert_eq!(desktop.secret("delete", account, "").data()["deleted"], false);
    }
    assert!(!desktop.file().exists());
}

#[test]
fn a_keyring_that_has_been_restarted_is_reached_afresh() {
    let desktop = Desktop::start();
    let keyring = desktop.keyring();
    desktop.secret("set", "me", "kept").data();
    drop(keyring);
    let _keyring = desktop.keyring();
    assert_eq!(desktop.secret("get", "me", "").data()["secret"], "kept");
}

#[test]
fn an_item_has_the_node_librarys_label_and_attributes() {
    let desktop = Desktop::start();
    let _keyring = desktop.keyring();
    desktop.secret("set", "me", "x").data();
    let item = desktop.secret_tool(&["search"], "me", "");
    assert!(item.stdout.contains("label = atl (me)\n"), "{item:?}");
    let shown = item.stdout + &item.stderr;
    let mut attributes: Vec<_> = shown.lines().filter(|line| line.starts_with("attr")).collect();
    attributes.sort_unstable();
    assert_eq!(attributes, ["attribute.account = me", "attribute.service = atl"]);
}

#[test]
fn the_files_copy_is_found_and_then_cleared() {
    let mut desktop = Desktop::start();
    // A bus with no Secret Service on it.
    for account in ["a", "b"] {
        assert_eq!(desktop.secret("set", account, "old").data()["backend"], "file");
    }
    let _keyring = desktop.keyring();
    assert_eq!(
        desktop.secret("get", "a", "").data(),
        json!({ "secret": "old", "backend": "file" })
    );
    assert_eq!(desktop.secret("set", "a", "new").data()["backend"], "secret-service");
    assert_eq!(fs::read_to_string(desktop.file()).unwrap(), "{\n  \"atl\\u0000b\": \"old\"\n}\n");
    assert_eq!(desktop.secret("delete", "b", "").data()["deleted"], true);
    assert_eq!(fs::read_to_string(desktop.file()).unwrap(), "{}\n");

    write(desktop.file(), "{");
    let stored = desktop.secret("set", "a", "newer").data();
    assert!(stored["warning"].as_str().unwrap().contains("not valid JSON"), "{stored}");
    assert_eq!(desktop.secret("get", "a", "").data()["secret"], "newer");
    assert_eq!(fs::read_to_string(desktop.file()).unwrap(), "{");

    fs::remove_file(desktop.file()).unwrap();
    desktop.world.set("KIT_CREDENTIALS", "file");
    assert_eq!(desktop.secret("get", "a", "").error()["code"], "NOT_FOUND");
    desktop.world.set("KIT_CREDENTIALS", "FILE");
    assert_eq!(desktop.secret("get", "a", "").data()["secret"], "newer");
}

#[test]
fn the_bus_is_the_callers_or_else_the_standard_one() {
    let (mut desktop, other) = (Desktop::start(), Desktop::start());
    let _keyrings = [desktop.keyring(), other.keyring()];
    desktop.secret("set", "me", "own").data();
    other.secret("set", "me", "other").data();
    let stale = format!("unix:path={}", desktop.world.root.join("gone").display());
    let theirs = &other.world.env["DBUS_SESSION_BUS_ADDRESS"];
    let listed = format!("{stale};{theirs}");
    for (address, expect) in
        [(theirs.as_str(), "other"), (&listed, "other"), ("", "own"), (&stale, "own")]
    {
        desktop.world.set("DBUS_SESSION_BUS_ADDRESS", address);
        assert_eq!(desktop.secret("get", "me", "").data()["secret"], expect, "{address}");
    }
}

#[test]
fn a_keyring_that_is_locked_and_cannot_ask_is_an_error_and_never_the_file() {
    let desktop = Desktop::start();
    let _keyring = desktop.keyring();
    desktop.secret("set", "me", "hunter2").data();
    desktop.lock_keyring();
    for (verb, account) in [("get", "me"), ("set", "me"), ("set", "new"), ("delete", "me")] {
        assert_fails(&desktop.secret(verb, account, "hunter2"), "the keyring is locked");
    }
    assert!(!desktop.file().exists());
    let store = desktop.world.client().call(&DescribeStore {}).unwrap();
    assert_eq!(store.backend, CredentialBackend::SecretService);
}

#[test]
fn a_prompt_that_nobody_answers_ends_at_the_deadline_while_lookups_go_on() {
    let mut desktop = Desktop::start();
    let _keyring = desktop.keyring();
    desktop.secret("set", "me", "hunter2").data();
    desktop.lock_keyring();
    let _prompter = desktop.pose_as("org.gnome.keyring.SystemPrompter", "black-hole");
    let prompts = desktop.monitor("org.freedesktop.Secret.Prompt");
    let mut patient = desktop.world.follow(&["secret", "get", "atl", "me"]);
    prompts.line_with("member=Prompt");

    desktop.world.put(&desktop.world.manifest("atl"));
    assert_eq!(desktop.world.data(&["ls"])["tools"][0]["name"], "atl");
    assert_eq!(desktop.secret("get", "nobody", "").error()["code"], "NOT_FOUND");
    desktop.world.set("KIT_KEYRING_SECONDS", "0.5");
    assert_fails(&desktop.secret("set", "me", "hunter2"), "within 500ms; it may be locked");
    assert!(patient.child.try_wait().unwrap().is_none() && !desktop.file().exists());
}

#[test]
fn a_keyring_that_hangs_or_cannot_start_is_an_error_and_never_the_file() {
    let desktop = Desktop::start();
    let hung = desktop.pose_as(SECRETS, "black-hole");
    let args = ["--json", "secret", "set", "atl", "me", "--timeout", "0.2"];
    assert_fails(&desktop.world.kitctl_with_input(&args, "hunter2"), "within 200ms");

    let service = format!("[D-BUS Service]\nName={SECRETS}\nExec=/bin/false\n");
    write(desktop.world.root.join(format!("services/{SECRETS}.service")), service);
    drop(hung);
    let mut reload = desktop.world.command("dbus-send");
    reload.args(["--session", "--print-reply", "--dest=org.freedesktop.DBus", "/"]);
    assert_eq!(Outcome::of(reload.arg("org.freedesktop.DBus.ReloadConfig")).status, 0);
    assert_fails(&desktop.secret("set", "me", "hunter2"), "the keyring failed");
    assert!(!desktop.file().exists());
}
