//! Many events, and many crashes.

use std::{
    collections::HashMap,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use kit_protocol::events::{DeliveryState, Emit};
use kit_tests::{eventually, kill_hard, wait_for};
use serde_json::json;

use crate::stage::{Stage, event};

#[test]
fn over_100_crashes_nothing_acknowledged_is_lost_in_silence_or_run_twice() {
    let stage = Stage::with_recap(&[]);
    let command = stage.handler("gaze", &[]);
    stage.install(
        "gaze",
        json!([{ "tool": "bita", "events": ["start"], "command": command, "ordered": false }]),
    );
    let (acknowledged, is_over) = (Mutex::new(HashMap::new()), AtomicBool::new(false));
    let count = || acknowledged.lock().unwrap().len();
    let emit_until_over = |first: usize| {
        for id in (first..).step_by(2).take_while(|_| !is_over.load(Ordering::Relaxed)) {
            let emit: Emit =
                serde_json::from_value(json!({ "events": [event("start", id)] })).unwrap();
            if let Ok(emitted) = stage.client().call(&emit) {
                assert_eq!(acknowledged.lock().unwrap().insert(emitted.seqs[0].unwrap(), id), None);
            }
        }
    };
    std::thread::scope(|scope| {
        struct Ending<'a>(&'a AtomicBool);
        impl Drop for Ending<'_> {
            fn drop(&mut self) {
                self.0.store(true, Ordering::Relaxed);
            }
        }
        let (_ending, mut random) = (Ending(&is_over), fastrand::Rng::with_seed(9));
        scope.spawn(|| emit_until_over(0));
        scope.spawn(|| emit_until_over(1));
        for _ in 0..100 {
            let (daemon, enough) =
                (wait_for("a daemon", || stage.daemon_pid()), count() + random.usize(1..6));
            eventually("more acknowledgements", || count() >= enough);
            kill_hard(daemon);
        }
    });

    let history = stage.at_rest(10_000);
    let mut runs = HashMap::<_, usize>::new();
    for owner in ["gaze", "recap"] {
        for step in stage.trace(owner) {
            *runs.entry((owner, step)).or_default() += 1;
        }
    }
    assert!(runs.values().all(|times| *times == 1), "a handler ran twice");
    let events: HashMap<_, _> = history.events.iter().map(|event| (event.seq, event)).collect();
    for (seq, id) in acknowledged.into_inner().unwrap() {
        assert_eq!(events[&Some(seq)].deliveries.len(), 2);
        for delivery in &events[&Some(seq)].deliveries {
            let ran = runs.contains_key(&(&delivery.owner, format!("begin start {id}")));
            let is_truthful = match delivery.state {
                DeliveryState::Undelivered => !ran && delivery.outstanding,
                DeliveryState::Unknown => ran || delivery.outstanding,
                state => ran && state == DeliveryState::Finished,
            };
            assert!(is_truthful, "ran: {ran}, {delivery:?}");
        }
    }
    let mut deliveries = history.events.iter().flat_map(|event| &event.deliveries);
    assert!(deliveries.any(|one| one.problem.is_some()), "no crash caught a delivery on its way");
}

#[cfg(target_os = "linux")]
#[test]
fn ten_thousand_events_leave_no_zombie_descriptor_or_memory() {
    use std::fs;

    let stage = Stage::default();
    for name in ["a", "b"] {
        stage.install(name, json!([{ "tool": "bita", "events": [name], "command": ["true"] }]));
    }
    let batch: Vec<_> = (0..100).map(|id| event(["a", "b"][id % 2], id)).collect();
    let run = |batches| {
        for _ in 0..batches {
            assert_eq!(stage.emit_with(json!({ "events": batch })).launched, 100);
            stage.at_rest(2);
        }
    };
    run(10);
    let process = std::path::PathBuf::from(format!("/proc/{}", stage.daemon_pid().unwrap()));
    let descriptors = || fs::read_dir(process.join("fd")).unwrap().count();
    let kibibytes = || -> usize {
        let status = fs::read_to_string(process.join("status")).unwrap();
        let line = status.lines().find(|line| line.starts_with("RssAnon")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    let before = (descriptors(), kibibytes());
    run(92);
    eventually("the descriptors to be closed", || descriptors() <= before.0);
    // A leak of 250 bytes for each event would show.
    assert!(kibibytes() < before.1 + 2_048, "{} KiB grew to {}", before.1, kibibytes());
    let parent = format!(") Z {} ", process.file_name().unwrap().display());
    let stats = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path().join("stat"));
    assert!(!stats.flat_map(fs::read_to_string).any(|stat| stat.contains(&parent)));
    let history = stage.at_rest(20_000);
    assert!((10_000..10_200).contains(&history.events.len()), "{}", history.events.len());
    assert!(history.events.iter().all(|event| event.deliveries[0].exit_code == Some(0)));
}
