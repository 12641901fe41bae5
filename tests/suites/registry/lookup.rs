use std::fs;

use kit_protocol::registry::Find;
use kit_tests::{World, write};
use serde_json::{Value, json};

const REAL: [&str; 6] = [
    include_str!("../../data/manifests/atl.json"),
    include_str!("../../data/manifests/bita.json"),
    include_str!("../../data/manifests/gaze.json"),
    include_str!("../../data/manifests/inkwell.json"),
    include_str!("../../data/manifests/recap.json"),
    include_str!("../../data/manifests/tally.json"),
];

#[test]
fn the_six_real_manifests_list_whole_and_in_order() {
    let world = World::new();
    let moved = |text: &str| {
        serde_json::from_str::<Value>(&text.replace("/usr/local/", "/nowhere/")).unwrap()
    };
    let mut expect: Vec<Value> = REAL.map(moved).into();
    expect.iter().rev().for_each(|manifest| world.put(manifest));
    expect.iter_mut().for_each(|manifest| manifest["installed"] = false.into());
    let data = world.data(&["ls"]);
    assert_eq!(data["tools"].to_string(), json!(expect).to_string());
    assert_eq!(data["registry"], json!(world.paths().registry_dir));

    let doctor = world.kitctl(&["doctor", "--json"]);
    assert_eq!((doctor.status, &doctor.envelope()["ok"]), (1, &json!(true)));
    let row = doctor.envelope()["data"]["tools"][1].to_string();
    let expect = r#"{"name":"bita","registered":"1.0.0","running":null,"ok":false,"detail":"does not answer capabilities --json","#;
    assert!(row.starts_with(expect), "{row}");
}

#[test]
fn ls_is_an_aligned_table() {
    let world = World::new();
    assert!(world.kitctl(&["ls"]).stdout.starts_with("No tools are registered in "));
    let mut gone = world.manifest("long-gone");
    gone["bin"] = json!([world.root.join("absent")]);
    gone["installed"] = true.into();
    world.put(&gone);
    world.put(&world.manifest("a"));
    let expect = "\
TOOL       VERSION  CAPABILITIES
a          1.0.0    demo.read
long-gone  1.0.0    (binary missing) demo.read
[exit 0]";
    assert_eq!(world.kitctl(&["ls"]).shown(), expect);
}

#[test]
fn find_applies_each_condition() {
    let world = World::new();
    let mut manifest = world.manifest("a");
    manifest["version"] = "1.10.0-beta".into();
    manifest["capabilities"] = json!(["x.read", "x.write"]);
    world.put(&manifest);
    write(world.home.join("a.version"), "2.0.0");
    let mut wire = world.wire();
    let mut check = |mut params: Value, found: bool| {
        params["name"] = params.get("name").cloned().unwrap_or("a".into());
        params["ctx"] = json!(world.ctx());
        assert_eq!(!wire.call("registry.find", params.clone()).is_null(), found, "{params}");
    };
    check(json!({ "capability": "x.read" }), true);
    check(json!({ "capability": ["x.read", "x.write"] }), true);
    check(json!({ "capability": ["x.read", "x"] }), false);
    check(json!({ "minVersion": "v1.9.9" }), true);
    check(json!({ "minVersion": "1.10.0" }), true);
    check(json!({ "minVersion": "1.10.1" }), false);
    check(json!({ "name": "../tools.d/a" }), false);
    assert!(crate::lines_in(&world, "a.probes").is_empty(), "a plain lookup runs nothing");
    check(json!({ "verify": true, "minVersion": "2.0.0", "capability": "demo.live" }), true);
    check(json!({ "verify": true, "capability": "x.read" }), false);
    write(world.home.join("a.mute"), "");
    check(json!({ "verify": true }), false);
    assert_eq!(crate::lines_in(&world, "a.probes").len(), 3);
    assert_eq!(
        world.kitctl(&["--json", "find", "a", "--min-version", "2"]).error()["code"],
        "INVALID_PARAMS"
    );
}

#[test]
fn a_miss_names_the_tool_the_conditions_and_the_remedy() {
    let world = World::new();
    let mut manifest = world.manifest("my-tool");
    manifest["install"] = "npm i -g my-tool".into();
    world.put(&manifest);
    let args =
        ["find", "my-tool", "--min-version", "2.0.0", "--capability", "a", "--capability", "b"];
    let expect = "[stderr]\nerror: my-tool is not installed (>= 2.0.0 with a, b).\nhint: npm i -g my-tool\n[exit 1]";
    assert_eq!(world.kitctl(&args).shown(), expect);
    world.put(&world.manifest("my-tool"));
    assert!(world.kitctl(&args).stderr.ends_with("hint: my-tool 1.0.0 is installed; upgrade it\n"));
    let error = world
        .kitctl(&["--json", "call", "registry.require", r#"{"name":"no-one","hint":"get it"}"#])
        .error();
    assert_eq!(
        error,
        json!({ "code": "NO_ONE_MISSING", "message": "no-one is not installed.", "hint": "get it" })
    );
}

#[test]
fn a_capability_finds_only_installed_tools() {
    let world = World::new();
    let mut gone = world.manifest("b");
    gone["bin"] = json!(["relative-is-ignored", world.root.join("absent")]);
    [world.manifest("c"), gone, world.manifest("a")]
        .iter()
        .for_each(|manifest| world.put(manifest));
    let tools = world.data(&["find", "--capability", "demo.read"])["tools"].clone();
    let names: Vec<_> =
        tools.as_array().unwrap().iter().map(|tool| &tool["manifest"]["name"]).collect();
    assert_eq!(names, ["a", "c"]);
    assert_eq!(
        world.kitctl(&["--json", "find", "--capability", "demo"]).error()["code"],
        "NOT_FOUND"
    );
}

#[test]
fn register_writes_what_the_node_library_would_and_unregister_stays_in_its_folder() {
    let world = World::new();
    let mut manifest = world.manifest("a");
    manifest["own"] = json!({ "z": [], "a": "é", "n": 0.1 });
    let registered =
        world.kitctl_with_input(&["--json", "register", "-"], manifest.to_string()).data();
    assert_eq!(registered["path"], json!(world.manifest_file("a")));
    let text = fs::read_to_string(world.manifest_file("a")).unwrap();
    manifest["installedAt"] =
        serde_json::from_str::<Value>(&text).unwrap()["installedAt"].as_str().unwrap().into();
    assert_eq!(text, format!("{manifest:#}\n"));
    assert_eq!(fs::read_dir(world.paths().registry_dir).unwrap().count(), 1);

    manifest["name"] = "../b".into();
    assert_eq!(
        world.kitctl_with_input(&["--json", "register", "-"], manifest.to_string()).error()["code"],
        "INVALID_MANIFEST"
    );
    assert_eq!(
        world.kitctl(&["--json", "unregister", "../tools.d/a"]).error()["code"],
        "INVALID_PARAMS"
    );
    assert_eq!(world.data(&["unregister", "a"])["removed"], true);
    assert_eq!(world.data(&["unregister", "a"])["removed"], false);
}

#[test]
fn ten_thousand_rounds_of_write_then_query_give_no_stale_answer() {
    let world = World::new();
    let (mut client, file) = (world.client(), world.manifest_file("a"));
    let (mut manifest, mut random) = (world.manifest("a"), fastrand::Rng::with_seed(1));
    // Wine would take over a minute.
    for round in (10_000..20_000).take(if cfg!(windows) { 1_000 } else { 10_000 }) {
        let version = format!("1.0.{round}");
        manifest["version"] = version.clone().into();
        let way = random.u8(..4);
        match way {
            0 => drop(fs::remove_file(&file)),
            1 => world.put(&manifest),
            _ => write(&file, format!("{manifest:#}\n")),
        }
        let seen = match round % 10 {
            0 => client
                .call(&kit_protocol::registry::List {})
                .unwrap()
                .tools
                .pop()
                .map(|tool| tool.manifest),
            _ => client.call(&Find::named("a")).unwrap().map(|tool| tool.manifest),
        };
        assert_eq!(seen.map(|manifest| manifest.version.clone()), (way != 0).then_some(version));
    }
}

#[cfg(unix)]
#[test]
fn stable_bin_prefers_a_launcher_that_is_the_same_tool() {
    let world = World::new();
    let stable = |version: &str| {
        let params = json!({ "name": "a", "version": version, "fallback": ["fallback"] });
        world.data(&["call", "registry.stableBin", &params.to_string()])
    };
    assert_eq!(stable("1.0.0"), json!(["fallback"]));
    let launcher = world.root.join("bin/a");
    let tool = kit_tests::program("stand-in-tool");
    kit_tests::write_script(&launcher, &format!("#!/bin/sh\nexec '{}' a \"$@\"\n", tool.display()));
    assert_eq!(stable("1.0.0"), json!([launcher]));
    assert_eq!(stable("1.0.1"), json!(["fallback"]));
}

#[test]
fn a_mistyped_name_gets_the_near_one_and_an_absent_tool_does_not() {
    let world = World::new();
    world.put(&world.manifest("inkwell"));
    let hint = |args: &[&str]| world.kitctl(&[&["--json"], args].concat()).error()["hint"].take();
    for args in [["find", "inkwlel"], ["find", "Inkwel"], ["invoke", "inkwel"]] {
        assert_eq!(hint(&args), "did you mean inkwell?");
    }
    assert_eq!(hint(&["find", "recap"]), "install recap and run its setup");
    let outdated = hint(&["find", "inkwell", "--min-version", "2.0.0"]);
    assert_eq!(outdated, "inkwell 1.0.0 is installed; upgrade it");
}
