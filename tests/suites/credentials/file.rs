use std::{fs, io::Write, path::PathBuf, process::Stdio};

use kit_protocol::credentials::{
    DeleteSecret, DescribeStore, GetSecret, SecretAddress, SecretText, SetSecret,
};
use kit_tests::{Outcome, World, write};
use serde_json::{Value, json};

fn world() -> World {
    let mut world = World::new();
    world.set("KIT_CREDENTIALS", "file");
    world
}

fn file(world: &World) -> PathBuf {
    world.ctx().config_home().unwrap().join("kikedealba").join("credentials.json")
}

fn set(world: &World, account: &str, secret: &str) -> Outcome {
    world.kitctl_with_input(&["--json", "secret", "set", "atl", account], secret)
}

fn get(world: &World, account: &str) -> Outcome {
    world.kitctl(&["--json", "secret", "get", "atl", account])
}

#[test]
fn the_file_is_the_node_librarys() {
    let world = world();
    write(file(&world), "{\n  \"atl\\u0000zoe\": \"first\",\n  \"atl\\u0000none\": \"\"\n}\n");
    assert_eq!(get(&world, "zoe").data(), json!({ "secret": "first", "backend": "file" }));
    assert_eq!(get(&world, "none").data()["secret"], "");
    assert_eq!(set(&world, "https://x|a@b", "ñ\"1").data()["backend"], "file");
    assert_eq!(world.data(&["secret", "delete", "atl", "none"])["deleted"], true);
    let expected =
        "{\n  \"atl\\u0000zoe\": \"first\",\n  \"atl\\u0000https://x|a@b\": \"ñ\\\"1\"\n}\n";
    assert_eq!(fs::read_to_string(file(&world)).unwrap(), expected);
}

#[test]
fn the_commands_store_what_was_meant_and_print_it_exactly() {
    let world = world();
    let check = |input: &str, expect: &str| {
        let stored = world.kitctl_with_input(&["secret", "set", "atl", "me"], input);
        assert_eq!(stored.shown(), "stored atl / me (file, not encrypted)\n[exit 0]");
        assert_eq!(world.kitctl(&["secret", "get", "atl", "me"]).stdout, expect);
    };
    check("token\n", "token");
    check("\u{feff}token\r\n", "token");
    check(" two  words \t", " two  words \t");
    check("-----BEGIN\nkey\n-----END\n", "-----BEGIN\nkey\n-----END\n");
    check("\u{1b}[31m€", "\u{1b}[31m€");
    assert_eq!(set(&world, "me", "\n").error()["code"], "INVALID_INPUT");
    let delete = || world.kitctl(&["secret", "delete", "atl", "me"]).shown();
    assert_eq!(delete(), "deleted atl / me (file)\n[exit 0]");
    assert_eq!(delete(), "there is no secret for atl / me\n[exit 0]");
    assert_eq!(get(&world, "me").error()["code"], "NOT_FOUND");
    assert_eq!(get(&world, "").error()["code"], "INVALID_PARAMS");
}

#[test]
fn any_text_comes_back_as_it_went_in() {
    let (world, mut random) = (world(), fastrand::Rng::with_seed(3));
    let mut client = world.client();
    let mut text = |letters: &[&str]| -> String {
        (0..random.usize(1..12)).map(|_| *random.choice(letters).unwrap()).collect()
    };
    let letters =
        ["\0", "a", "é", "😀", "\"", "\\", "\n", "\r\n", " ", "//", "/*", "*/", ",}", "#"];
    let mut stored = std::collections::HashMap::new();
    for _ in 0..40 {
        let (names, secret) =
            ((text(&letters[1..]), text(&letters[1..])), SecretText(text(&letters)));
        let address = SecretAddress::new(&names.0, &names.1);
        client.call(&SetSecret { address, secret: secret.clone() }).unwrap();
        stored.insert(names, secret);
    }
    for ((service, account), secret) in stored {
        let found = client.call(&GetSecret { address: SecretAddress::new(service, account) });
        assert_eq!(found.unwrap().secret.unwrap().0, secret.0);
    }
}

#[test]
fn a_variable_comes_first_unless_it_is_empty() {
    let mut world = world();
    set(&world, "me", "stored").data();
    let args = ["secret", "get", "atl", "me", "--env-var", "ATL_TOKEN"];
    for (value, secret, backend) in [("", "stored", "file"), ("0", "0", "env")] {
        world.set("ATL_TOKEN", value);
        assert_eq!(world.data(&args), json!({ "secret": secret, "backend": backend }));
    }
}

#[test]
fn the_file_is_the_callers_and_may_be_named() {
    let mut world = world();
    set(&world, "me", "one").data();
    let mut ctx = world.ctx();
    for name in ["XDG_CONFIG_HOME", "APPDATA"] {
        ctx.env.insert(name.into(), world.root.join("other").to_str().unwrap().into());
    }
    let found = world
        .wire()
        .call("credentials.get", json!({ "service": "atl", "account": "me", "ctx": ctx }));
    assert_eq!(found["secret"], Value::Null);
    assert_eq!(world.client().call(&DescribeStore {}).unwrap().file, file(&world));

    world.set("KIT_CREDENTIALS", "");
    let address = SecretAddress { file: Some("own.json".into()), ..SecretAddress::new("a", "b") };
    let mut client = world.client();
    assert!(!client.call(&DeleteSecret { address: address.clone() }).unwrap().deleted);
    assert!(!world.root.join("own.json").exists());
    client.call(&SetSecret { address, secret: SecretText("two".into()) }).unwrap();
    assert!(fs::read_to_string(world.root.join("own.json")).unwrap().contains("two"));
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_session_bus_the_file_is_used() {
    let mut world = World::new();
    let stale = format!("unix:path={}", world.root.join("no-bus").display());
    for address in ["", &stale, "autolaunch:", "disabled:", "nonsense"] {
        world.set("DBUS_SESSION_BUS_ADDRESS", address);
        assert_eq!(set(&world, "me", "x").data()["backend"], "file", "{address}");
    }
}

#[test]
fn fifty_sets_at_once_with_and_without_the_daemon_lose_none() {
    let world = world();
    world.client().start_daemon().unwrap();
    let start = |n: usize| {
        let mut command = world.kitctl_command(&["secret", "set", "atl", &n.to_string()]);
        command.env("KIT_NO_DAEMON", (n % 2).to_string());
        if n % 4 == 1 {
            command.env("XDG_STATE_HOME", world.root.join("another-state"));
        }
        command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap()
    };
    let mut children: Vec<_> = (0..50).map(start).collect();
    for (n, child) in children.iter_mut().enumerate() {
        write!(child.stdin.take().unwrap(), "secret {n}").unwrap();
    }
    assert!(children.iter_mut().all(|child| child.wait().unwrap().success()));
    let stored: Value = serde_json::from_slice(&fs::read(file(&world)).unwrap()).unwrap();
    assert!((0..50).all(|n| stored[format!("atl\0{n}")] == format!("secret {n}")), "{stored}");
}

#[test]
fn a_corrupt_file_is_reported_without_its_contents_and_left_alone() {
    let world = world();
    let corrupt: [&[u8]; 4] = [
        b"{\"atl\\u0000me\": \"hunter2\"",
        b"\"hunter2\"",
        b"[\"hunter2\"]",
        b"{\"a\":\"hunter2\xe9\"}",
    ];
    for contents in corrupt {
        write(file(&world), contents);
        let delete = world.kitctl(&["--json", "secret", "delete", "atl", "me"]);
        for outcome in [get(&world, "me"), set(&world, "me", "new"), delete] {
            assert_eq!(outcome.error()["code"], "CREDENTIAL_STORE_FAILED");
            assert!(outcome.stdout.contains("credentials.json is not "), "{outcome:?}");
            assert!(!outcome.stdout.contains("hunter2"));
        }
        assert!(world.kitctl(&["doctor"]).stdout.contains("credentials.json is not "));
        assert_eq!(fs::read(file(&world)).unwrap(), contents);
    }
}

#[test]
fn a_file_as_an_editor_saves_it_is_read_and_its_comments_are_never_lost() {
    let world = world();
    let plain = "\u{feff}{\r\n\t\"atl\\u0000me\": \"é\"\r\n}";
    let utf16: Vec<u8> = plain.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for contents in [plain.as_bytes(), &utf16] {
        write(file(&world), contents);
        set(&world, "you", "x").data();
        assert_eq!(get(&world, "me").data()["secret"], "é");
    }
    write(file(&world), "\n");
    set(&world, "me", "x").data();

    let commented = "{\n  // for work\n  \"atl\\u0000me\": \"é\",\n}";
    write(file(&world), commented);
    assert_eq!(get(&world, "me").data()["secret"], "é");
    assert!(set(&world, "you", "x").error()["message"].as_str().unwrap().contains("at line 2"));
    assert_eq!(fs::read_to_string(file(&world)).unwrap(), commented);
}

#[cfg(unix)]
#[test]
fn the_file_is_private_and_a_link_to_it_stays_a_link() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    let world = world();
    let (file, real) = (file(&world), world.root.join("dotfiles.json"));
    let mode = |path: &std::path::Path| path.metadata().unwrap().mode() & 0o777;
    set(&world, "me", "one").data();
    assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700));
    fs::rename(&file, &real).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o644)).unwrap();
    symlink(&real, &file).unwrap();
    assert!(world.kitctl(&["doctor"]).stdout.contains("is open to other users"));
    set(&world, "you", "two").data();
    assert_eq!((file.is_symlink(), mode(&real)), (true, 0o600));
    assert_eq!(get(&world, "me").data()["secret"], "one");
}

#[test]
fn no_secret_reaches_a_log_or_an_error() {
    let mut world = world();
    world.set("KIT_LOG", "trace");
    set(&world, "me", "hunter2").data();
    let mut wire = world.wire();
    let too_long = json!("hunter2".repeat(200_000));
    for (secret, code) in [(json!(4_242_424), "INVALID_PARAMS"), (too_long, "LIMIT_EXCEEDED")] {
        let params =
            json!({ "service": "a", "account": "b", "secret": secret, "ctx": world.ctx() });
        wire.send(1, "credentials.set", params);
        let answer = wire.line();
        assert!(
            answer.contains(code) && !answer.contains("hunter2") && !answer.contains("4242424")
        );
    }
    let log = fs::read_to_string(world.paths().log_file()).unwrap();
    assert!(log.contains("listening") && !log.contains("hunter2"), "{log}");
}
