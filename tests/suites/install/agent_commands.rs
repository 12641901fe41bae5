//! The steps that run `claude` or `agy`.

use std::fs;

use serde_json::json;

use crate::support::*;

const INSTALL: &[&str] = &["plugin", "install", "demo@market", "--marketplace", "someone/market"];

/// The calls since the last look, without those that only list.
fn calls(home: &Home) -> Vec<String> {
    let calls = fs::read_to_string(home.at("calls")).unwrap_or_default();
    let _ = fs::remove_file(home.at("calls"));
    let root = home.generated("").join("antigravity").join("demo");
    let root = root.components().collect::<std::path::PathBuf>();
    calls
        .lines()
        .filter(|call| !call.contains(" list "))
        .map(|it| it.replace(root.to_str().unwrap(), "ROOT"))
        .collect()
}

#[test]
fn a_claude_plugin_is_installed_updated_and_uninstalled() {
    let home = Home::new().with_command("claude");
    let plan = home.kitctl(&[INSTALL, &["--dry-run"]].concat()).stdout;
    assert!(
        plan.contains("run claude plugin install demo@market --scope user\n")
            && !home.at("calls").exists(),
        "{plan}"
    );

    assert_eq!(
        home.run(INSTALL).lines(),
        ["claude marketplace market: installed", "claude plugin demo@market: installed"]
    );
    let refresh = "claude plugin marketplace update market";
    assert_eq!(
        calls(&home),
        [
            "claude plugin marketplace add someone/market",
            refresh,
            "claude plugin install demo@market --scope user"
        ]
    );
    assert_eq!(
        home.run(INSTALL).lines(),
        ["claude marketplace market: present", "claude plugin demo@market: installed"]
    );
    assert_eq!(calls(&home), [refresh, "claude plugin update demo@market --scope user"]);
    home.run(&["plugin", "uninstall", "demo@market"]).all_are("removed");
    home.run(&["plugin", "uninstall", "demo@market"]).all_are("skipped");
    assert!(home.at(".claude/plugins/marketplaces/market").exists());
}

#[test]
fn each_failure_of_claude_is_handled_as_far_as_it_can_be() {
    let mut home = Home::new().with_command("claude");
    let mut states = |failing: &str| {
        let steps =
            home.set("STAND_IN_FAILS", failing).kitctl(&[&["--json"], INSTALL].concat()).envelope();
        steps["data"]["steps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|step| step["state"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(states("plugin marketplace add"), ["failed"]);
    assert_eq!(states("plugin install"), ["installed", "failed"]);
    assert_eq!(states("plugin marketplace update"), ["failed", "installed"]);
    assert_eq!(states("plugin marketplace list"), ["present", "installed"]);
    assert_eq!(states("plugin list"), ["present", "installed"]);
}

#[test]
fn without_the_command_the_step_says_what_to_run() {
    let home = Home::new();
    let call = |method: &str, mut params: serde_json::Value| {
        params["located"] = json!({ "claude": null, "agy": null });
        Steps(home.data(&["call", method, &params.to_string()]))
    };
    let steps = call(
        "plugin.install",
        json!({ "spec": { "marketplace": "a/b", "marketplaceName": "b", "plugin": "p", "scope": "local" } }),
    );
    assert!(
        steps
            .detail("claude plugin p@b: unavailable")
            .contains("run: claude plugin marketplace add a/b --scope local && ")
    );
    let steps = call(
        "integration.install",
        json!({ "integration": tool(json!({})), "agents": ["antigravity"] }),
    );
    assert!(steps.detail("antigravity plugin: unavailable").contains("run: agy plugin install "));
    assert!(home.generated("antigravity/demo/plugin.json").exists());
}

#[test]
fn agy_validates_installs_and_uninstalls_the_plugin() {
    let mut home = Home::new().with_command("agy");
    let rules = tool(json!({ "antigravity": { "rules": "rules.md" } }));
    let plan = home
        .kitctl(&["integration", "install", &home.file(&rules), "--agent=antigravity", "--dry-run"])
        .stdout;
    assert!(plan.contains("run agy plugin install ") && !home.at("calls").exists(), "{plan}");

    home.set("STAND_IN_FAILS", "plugin validate");
    assert!(
        home.install(&rules, "antigravity")
            .detail("antigravity plugin: failed")
            .ends_with("it went wrong")
    );
    assert_eq!(calls(&home), ["agy plugin validate ROOT --strict --json"]);
    home.set("STAND_IN_FAILS", "plugin uninstall");
    home.install(&rules, "antigravity").all_are("installed");
    assert_eq!(calls(&home)[1], "agy plugin install ROOT");
    home.install(&rules, "antigravity").all_are("present");
    assert_eq!(calls(&home), [""; 0]);

    home.uninstall("demo").all_are("failed");
    home.env.remove("STAND_IN_FAILS");
    home.uninstall("demo").all_are("removed");
    assert!(!home.at(".gemini/config/plugins/demo").exists() && !home.generated("").exists());
}
