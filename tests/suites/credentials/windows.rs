//! The real Credential Manager, under a service name that is this run's own.

use kit_tests::World;
use serde_json::json;

#[test]
fn the_credential_manager_takes_2560_bytes_and_refuses_more_clearly() {
    let (world, service) = (World::new(), format!("kit-test-{}", std::process::id()));
    let set = |secret: &str| {
        world.kitctl_with_input(&["--json", "secret", "set", &service, "me"], secret)
    };
    let longest = "é".repeat(1_280);
    assert_eq!(set(&longest).data()["backend"], "windows-credential-manager");
    let refusal = set(&format!("{longest}x")).error();
    let found = world.data(&["secret", "get", &service, "me"]);
    assert_eq!(world.data(&["secret", "delete", &service, "me"])["deleted"], true);

    assert!(refusal["message"].as_str().unwrap().contains("limit of 2560 bytes"), "{refusal}");
    assert_eq!(found, json!({ "secret": longest, "backend": "windows-credential-manager" }));
    assert_eq!(world.kitctl(&["secret", "get", &service, "me"]).status, 1);
}
