//! Secrets, and their file.

use std::fs;

use serde_json::{Value, json};

use crate::{MIB, assert_refused, capped::Capped};

fn set(kit: &Capped, service: &str, account: &str, secret: &str) -> Result<Value, Value> {
    kit.call("credentials.set", json!({ "service": service, "account": account, "secret": secret }))
}

fn get(kit: &Capped, service: &str, account: &str) -> Result<Value, Value> {
    let found = kit.call("credentials.get", json!({ "service": service, "account": account }));
    found.map(|mut found| found["secret"].take())
}

#[test]
fn a_secret_of_1_mib_under_names_of_4_kib() {
    let kit = Capped::at(32);
    // JSON takes six bytes for each of these.
    let (name, secret) = ("n".repeat(4_096), "\u{1}".repeat(MIB));
    set(&kit, &name, &name, &secret).unwrap();
    let error = set(&kit, &name, &name, &"x".repeat(MIB + 1)).unwrap_err();
    assert_refused(&error, "LIMIT_EXCEEDED", "1 MiB");
    let longer = "n".repeat(4_097);
    for (service, account) in [(&longer, &name), (&name, &longer)] {
        let error = set(&kit, service, account, "x").unwrap_err();
        assert_refused(&error, "INVALID_PARAMS", "4096 bytes");
    }
    assert!(get(&kit, &name, &name).unwrap() == secret);
}

#[test]
fn a_file_of_16_mib_of_short_secrets() {
    let kit = Capped::at(128);
    // As kit lays them out, so that rewriting them changes no size.
    let entry = |account: usize| format!("  \"s\\u0000{account:06}\": \"{account:040}\",\n");
    let entries: String = (0..16 * MIB / entry(0).len() - 1).map(entry).collect();
    let with_last = |secret: &str| format!("{{\n{entries}  \"s\\u0000last\": \"{secret}\"\n}}\n");
    let file = kit.file("home/.config/kikedealba/credentials.json", with_last(""));
    let fitting = "x".repeat(16 * MIB - with_last("").len());

    set(&kit, "s", "last", &fitting).unwrap();
    let error = set(&kit, "s", "last", &format!("{fitting}x")).unwrap_err();
    assert_refused(&error, "LIMIT_EXCEEDED", "16 MiB");
    assert!(fs::read_to_string(&file).unwrap() == with_last(&fitting));

    fs::write(&file, with_last(&fitting) + " ").unwrap();
    assert_refused(&get(&kit, "s", "last").unwrap_err(), "CREDENTIAL_STORE_FAILED", "16 MiB");
}
