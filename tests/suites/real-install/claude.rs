use kit_tests::write;
use serde_json::json;

use crate::*;

const LOADED: &[&str] = &[
    "mk-plain",
    "mk-sloppy",
    "mk-mixed",
    "MK_SUBAGENT",
    "MK_MEMORY",
    "MK_HOOK",
    "MK_COMMAND here",
    "mk_by_stdio",
    "mk_by_http",
];

#[test]
fn loads_everything_until_it_is_uninstalled() {
    let rig = Rig::new("claude");
    let is_allowed = || {
        rig.requests(
            &["-p", "--permission-mode", "dontAsk"],
            "RUN: python3 -c 'print(7000 + 1001)'",
        )
        .contains("8001\"")
    };
    rig.install("claude");
    assert_has(&rig.requests(&["-p"], "/mk-go here"), LOADED);
    assert_has(&rig.requests(&["-p"], "/mk-mixed"), &["MK_FOR_OTHERS"]);
    assert!(is_allowed());

    rig.uninstall();
    assert_lacks(&rig.requests(&["-p"], "hello"), LOADED);
    assert_lacks(
        &rig.run(&["-p", "--output-format", "stream-json", "--verbose"], "hello"),
        &["mk-go", "mklocal"],
    );
    assert!(!is_allowed());
}

#[test]
fn a_plugin_is_installed_updated_and_uninstalled() {
    let rig = Rig::new("claude");
    let market = rig.world.root.join("market");
    let publish = |version: &str| {
        let plugins = json!([{ "name": "demo", "source": "./" }]);
        let listing = json!({ "name": "shop", "owner": { "name": "Demo" }, "plugins": plugins });
        write(market.join(".claude-plugin/marketplace.json"), listing.to_string());
        write(
            market.join(".claude-plugin/plugin.json"),
            json!({ "name": "demo", "version": version }).to_string(),
        );
        write(market.join("skills/mk-shipped/SKILL.md"), "---\ndescription: Shipped\n---\nText.\n");
    };
    let states = |args: &[&str]| {
        let steps = rig.world.data(args)["steps"].take();
        steps
            .as_array()
            .unwrap()
            .iter()
            .map(|step| step["state"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let install = ["plugin", "install", "demo@shop", "--marketplace", market.to_str().unwrap()];
    publish("1.0.0");
    assert_eq!(states(&install), ["installed", "installed"]);
    assert_has(&rig.requests(&["-p"], "hello"), &["demo:mk-shipped"]);
    publish("1.1.0");
    assert_eq!(states(&install), ["present", "installed"]);
    assert_has(&rig.run(&["plugin", "list", "--json"], ""), &["\"version\": \"1.1.0\""]);
    assert_eq!(states(&["plugin", "uninstall", "demo@shop"]), ["removed"]);
    assert_lacks(&rig.requests(&["-p"], "hello"), &["demo:mk-shipped"]);

    for name in ["one", "another"] {
        let project = rig.world.root.join(name);
        std::fs::create_dir(&project).unwrap();
        let mut command = rig.world.kitctl_command(&[&install[..], &["--scope=project"]].concat());
        assert!(command.current_dir(&project).output().unwrap().status.success());
        let settings = std::fs::read_to_string(project.join(".claude/settings.json")).unwrap();
        assert_has(&settings, &["extraKnownMarketplaces", "\"demo@shop\": true"]);
    }
}
