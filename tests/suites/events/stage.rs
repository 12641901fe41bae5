//! A world with stand-in handlers in it.

use std::{
    fs,
    ops::{Deref, DerefMut},
    path::PathBuf,
};

use kit_protocol::events::{DeliveryState, Emit, Emitted, EventHistory, ListHistory};
use kit_tests::{World, eventually, program, wait_for, write};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Stage(World);

impl Deref for Stage {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl DerefMut for Stage {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.0
    }
}

/// Sees the handlers out, so that none starts another daemon once this one has been stopped.
impl Drop for Stage {
    fn drop(&mut self) {
        for file in fs::read_dir(&self.root).unwrap().flatten() {
            if file.path().extension().is_some_and(|extension| extension == "hold") {
                let _ = fs::remove_file(file.path());
            }
        }
        if !std::thread::panicking() && self.daemon_pid().is_some() {
            self.at_rest(20);
        }
    }
}

/// An event of bita's, whose handlers trace this id.
pub fn event(name: &str, id: usize) -> Value {
    json!({ "tool": "bita", "event": name, "document": { "id": id } })
}

impl Stage {
    /// With `recap` subscribed to bita's `start` and `stop`.
    pub fn with_recap(words: &[&str]) -> Self {
        let stage = Self::default();
        stage.subscribe("recap", &["start", "stop"], words);
        stage
    }

    pub fn handler(&self, name: &str, words: &[&str]) -> Value {
        let own = [json!(program("stand-in-handler")), json!(self.root), json!(name)];
        own.into_iter().chain(words.iter().map(|word| json!(word))).collect()
    }

    pub fn subscribe(&self, name: &str, events: &[&str], words: &[&str]) {
        let command = self.handler(name, words);
        self.install(name, json!([{ "tool": "bita", "events": events, "command": command }]));
    }

    pub fn install(&self, name: &str, subscribes: Value) {
        let mut manifest = self.manifest(name);
        manifest["subscribes"] = subscribes;
        self.put(&manifest);
    }

    /// The real manifests, with stand-ins for their programs. inkwell's emits `docs.changed`.
    pub fn with_real_manifests() -> Self {
        let (stage, kitctl) = (Self::default(), program("kitctl"));
        let manifests = [
            include_str!("../../data/manifests/bita.json"),
            include_str!("../../data/manifests/gaze.json"),
            include_str!("../../data/manifests/inkwell.json"),
            include_str!("../../data/manifests/recap.json"),
            include_str!("../../data/manifests/tally.json"),
        ];
        for manifest in manifests {
            let mut manifest: Value = serde_json::from_str(manifest).unwrap();
            let name = manifest["name"].as_str().unwrap().to_owned();
            manifest["bin"] = stage.manifest(&name)["bin"].take();
            for subscription in manifest["subscribes"].as_array_mut().unwrap() {
                let verb = subscription["command"].as_array().unwrap().last().unwrap().clone();
                let mut words = vec![verb.as_str().unwrap(), "dump"];
                if name == "inkwell" {
                    words.extend([
                        "--",
                        kitctl.to_str().unwrap(),
                        "emit",
                        "inkwell",
                        "docs.changed",
                    ]);
                }
                subscription["command"] = stage.handler(&name, &words);
            }
            stage.put(&manifest);
        }
        stage
    }

    #[track_caller]
    pub fn emit_with(&self, params: Value) -> Emitted {
        self.client().call(&serde_json::from_value::<Emit>(params).unwrap()).unwrap()
    }

    #[track_caller]
    pub fn emit(&self, name: &str, id: usize) -> Emitted {
        self.emit_with(json!({ "events": [event(name, id)] }))
    }

    /// Keeps that handler from ending on that event.
    pub fn hold(&self, name: &str, event: &str) {
        write(self.root.join(format!("{name}.{event}.hold")), "");
    }

    pub fn release(&self, name: &str, event: &str) {
        fs::remove_file(self.root.join(format!("{name}.{event}.hold"))).unwrap();
    }

    pub fn trace(&self, name: &str) -> Vec<String> {
        let trace = fs::read_to_string(self.root.join(format!("{name}.trace")));
        trace.unwrap_or_default().lines().map(Into::into).collect()
    }

    #[track_caller]
    pub fn await_step(&self, name: &str, step: &str) {
        eventually(step, || self.trace(name).iter().any(|line| line == step));
    }

    /// What a handler with the word `dump` was given, once it has begun.
    #[track_caller]
    pub fn given(&self, name: &str, event: &str) -> Value {
        let file = self.root.join(format!("{name}.{event}.json"));
        wait_for("the handler's dump", || serde_json::from_slice(&fs::read(&file).ok()?).ok())
    }

    /// A delivery such as `2.1`, as the history has it.
    #[track_caller]
    pub fn delivery(&self, id: &str) -> Value {
        let mut event = self.data(&["history", id]);
        let deliveries = event["deliveries"].as_array_mut().unwrap();
        deliveries.iter_mut().find(|delivery| delivery["id"] == id).unwrap().take()
    }

    #[track_caller]
    pub fn await_state(&self, id: &str, state: &str) -> Value {
        wait_for(state, || Some(self.delivery(id)).filter(|delivery| delivery["state"] == state))
    }

    /// Gives another subscriber an event and sees it through. By then a handler that was wrongly
    /// started before it has left its mark.
    #[track_caller]
    pub fn let_time_pass(&self) {
        self.subscribe("witness", &["tick"], &[]);
        for _ in 0..3 {
            let seq = self.emit("tick", 0).seqs[0].unwrap();
            self.await_state(&format!("{seq}.1"), "finished");
        }
    }

    /// The latest events, once none of their deliveries is queued or running.
    #[track_caller]
    pub fn at_rest(&self, limit: usize) -> EventHistory {
        let request = ListHistory { limit: Some(limit), ..Default::default() };
        let mut client = self.client();
        wait_for("every handler to end", || {
            let history = client.call(&request).unwrap();
            let mut states = history.events.iter().flat_map(|e| &e.deliveries).map(|d| d.state);
            let is_active = |state| matches!(state, DeliveryState::Queued | DeliveryState::Running);
            (!states.any(is_active)).then_some(history)
        })
    }

    /// What `doctor` says of events.
    pub fn findings(&self) -> Vec<String> {
        let diagnosis = self.kitctl(&["doctor", "--json"]).envelope();
        let problems = diagnosis["data"]["problems"].as_array().unwrap().iter();
        let own = problems.filter(|problem| problem["area"] == "events");
        own.map(|problem| problem["message"].as_str().unwrap().into()).collect()
    }

    pub fn history_dir(&self) -> PathBuf {
        self.paths().instance_dir.join("events")
    }
}
