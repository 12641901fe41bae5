//! The registry and its tools, through the built programs.

mod conformance;
mod health;
mod invoke;
mod lookup;
mod manifest_files;
mod subscription;
#[cfg(unix)]
mod watcher_unix;

use kit_tests::{Wire, World};
use serde_json::{Value, json};

/// A subscription that checks the numbering of all that it receives.
struct Subscriber {
    wire: Wire,
    revision: u64,
    snapshot: Value,
}

impl Subscriber {
    fn new(world: &World, params: Value) -> Self {
        let mut wire = world.wire();
        wire.call("registry.subscribe", params);
        let snapshot = wire.item();
        assert_eq!((&snapshot["type"], &snapshot["revision"]), (&json!("snapshot"), &json!(1)));
        Self { wire, revision: 1, snapshot }
    }

    #[track_caller]
    fn event(&mut self) -> Value {
        let event = self.wire.item();
        self.revision += 1;
        assert_eq!(event["revision"], self.revision, "{event}");
        event
    }

    /// The next event in a few words.
    #[track_caller]
    fn next(&mut self) -> String {
        let event = self.event();
        let (text, tool) = (|value: &Value| value.as_str().unwrap().to_owned(), &event["tool"]);
        match event["type"].as_str().unwrap() {
            "changed" if tool["verified"] == true => {
                format!("{} verified {}", text(&tool["name"]), text(&tool["version"]))
            }
            "changed" => format!("{} {}", text(&tool["name"]), text(&tool["state"])),
            "removed" => format!("{} removed", text(&event["name"])),
            "invalid" => format!("{} invalid", event["invalid"].as_array().unwrap().len()),
            other => other.into(),
        }
    }
}

fn lines_in(world: &World, file: &str) -> Vec<u32> {
    let text = std::fs::read_to_string(world.home.join(file)).unwrap_or_default();
    text.lines().map(|pid| pid.parse().unwrap()).collect()
}
