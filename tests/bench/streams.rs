//! What the table of sizes cannot time: subscriptions, and calls that need something to act on.

use std::time::Duration;

use kit_protocol::{
    Subscribe,
    agent::AgentId,
    events::{DeliveryState, FollowEvents, GetEvent, Redeliver},
    headless::{CancelRun, RunAgent, RunEvent, StreamAgent},
    health::Watch,
};
use kit_tests::{World, copy_program, eventually};
use serde_json::{from_value, json};

use crate::{
    measure::{Report, Target, medians, time},
    registry::{manifest, world_with},
};

type Sampler = fn(&World) -> Duration;

const WORKS: [(&str, Sampler); 6] = [
    ("`registry.subscribe` → the snapshot", |world| first_item(world, Watch::default())),
    ("`events.subscribe` → its first notice", |world| first_item(world, FollowEvents::default())),
    ("`agents.subscribe` → the snapshot", |world| {
        first_item::<kit_protocol::detect::WatchAgents>(world, from_value(json!({})).unwrap())
    }),
    ("`events.redeliver`", redeliver),
    ("`agents.cancel` → the agent gone", cancel),
    ("`daemon.stop` → the daemon gone", |world| {
        world.data(&["ls"]);
        time(|| drop(world.client().stop_daemon().unwrap()))
    }),
];

pub fn run(report: &mut Report) {
    let [usual, large] = [7, 700].map(|tools| {
        let world = world_with(tools);
        let mut listener = manifest(&world, "tool-0");
        listener["subscribes"] = json!([{ "tool": "a", "events": ["b"], "command": ["true"] }]);
        world.put(&listener);
        copy_program("stand-in-agent", &world.root.join("bin/claude"));
        world.data(&["call", "registry.status"]);
        world
    });
    for (work, sample) in WORKS {
        let [large, usual] = medians(30, [&mut || sample(&large), &mut || sample(&usual)]);
        report.row(&format!("{work}, 700 tools"), large, "7 tools", usual, Target::None);
    }
}

fn first_item<S: Subscribe>(world: &World, request: S) -> Duration {
    time(|| assert!(world.client().subscribe(request).unwrap().next().unwrap().is_ok()))
}

fn redeliver(world: &World) -> Duration {
    let mut client = world.client();
    let seq = world.data(&["emit", "a", "b"])["seqs"][0].as_u64().unwrap();
    eventually("the handler to end", || {
        client.call(&GetEvent { seq }).unwrap().deliveries[0].state == DeliveryState::Finished
    });
    time(|| drop(client.call(&Redeliver { id: format!("{seq}.1") }).unwrap()))
}

fn cancel(world: &World) -> Duration {
    let run =
        RunAgent { agent: Some(AgentId::Claude), prompt: "HANG".into(), ..Default::default() };
    let mut client = world.client();
    let mut events = client.subscribe(StreamAgent { run, quiet: false }).unwrap();
    let Some(Ok(RunEvent::Started(run))) = events.next() else { panic!("it did not start") };
    time(|| drop(client.call(&CancelRun { id: run.id }).unwrap()))
}
