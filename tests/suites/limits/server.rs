//! Requests, batches, connections and subscriptions.

use std::fs::File;

use kit_tests::{Wire, eventually};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;

use crate::{MIB, VALUES, assert_refused, capped::Capped, costly_values, filled, nested};

/// A request that has the daemon build `value` whole. Its parameters hold one value more.
fn validation(value: &str) -> String {
    let params = format!(r#"{{"manifest":{value}}}"#);
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"registry.validate","params":{params}}}"#)
}

#[test]
fn a_request_of_16_mib() {
    let kit = Capped::at(96);
    let request = kit.request("integration.parseFrontmatter", r#""text":"…""#);
    let parsed = kit.send(&filled(&request, 16 * MIB)).unwrap();
    assert_eq!(parsed["body"].as_str().unwrap().len(), 16 * MIB - request.replace('…', "").len());
    for length in [16 * MIB + 1, 300 * MIB] {
        let error = kit.send(&filled(&request, length)).unwrap_err();
        assert_refused(&error, "LIMIT_EXCEEDED", "16 MiB");
    }
}

#[test]
fn a_request_of_a_million_values() {
    let kit = Capped::at(384);
    let problems = kit.send(&validation(&costly_values(VALUES - 1))).unwrap();
    assert_eq!(problems, json!(["the manifest must be a JSON object"]));
    let error = kit.send(&validation(&costly_values(VALUES))).unwrap_err();
    assert_refused(&error, "INVALID_PARAMS", "1000000 values");
}

#[test]
fn a_request_of_16_mib_of_tiny_values_is_refused_before_they_are_built() {
    let kit = Capped::at(48);
    let error = kit.send(&validation(&costly_values(8 * MIB - 100))).unwrap_err();
    assert_refused(&error, "INVALID_PARAMS", "1000000 values");
}

#[test]
fn a_request_nested_128_deep() {
    let kit = Capped::at(32);
    // The request and its parameters are two of the levels.
    kit.send(&validation(&nested(126))).unwrap();
    assert_refused(&kit.send(&validation(&nested(127))).unwrap_err(), "INVALID_PARAMS", "128");
}

#[test]
fn a_batch_of_1000_requests_that_fill_16_mib() {
    let kit = Capped::at(128);
    let batch = |count, each| {
        let request = filled(&kit.request("integration.parseFrontmatter", r#""text":"…""#), each);
        format!("[{}]", vec![request; count].join(","))
    };
    let mut wire = kit.wire();
    wire.send_line(batch(1_001, 1_000));
    assert_refused(&wire.message()["error"]["data"], "LIMIT_EXCEEDED", "1000 requests");
    wire.send_line(batch(1_000, 16 * MIB / 1_000 - 1));
    let answers = wire.message();
    let answers = answers.as_array().unwrap().iter();
    assert_eq!(answers.filter(|answer| answer["result"]["body"].is_string()).count(), 1_000);
}

#[test]
fn connections_1024() {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).unwrap();
    let kit = Capped::at(32);
    let mut wires = vec![kit.wire()];
    eventually("one connection", || wires[0].call("daemon.status", json!({}))["connections"] == 1);
    let socket = kit.paths().socket;
    wires.extend((1..1_024).map(|_| Wire::connect(&socket)));
    for wire in wires.iter_mut().rev() {
        assert_eq!(wire.call("daemon.status", json!({}))["connections"], 1_024);
    }
    let refusal = Wire::connect(&socket).message();
    assert_refused(&refusal["error"]["data"], "LIMIT_EXCEEDED", "1024 connections");
    assert_eq!(kit.data(&["ls"])["tools"], json!([]));
    drop(wires);
    eventually("room", || kit.daemon_pid().is_some());
}

#[test]
fn subscriptions_256_on_one_connection() {
    let kit = Capped::at(32);
    let mut wire = kit.wire();
    for _ in 0..256 {
        wire.call("registry.subscribe", json!({}));
        assert_eq!(wire.item()["type"], "snapshot");
    }
    wire.send(1, "registry.subscribe", json!({}));
    assert_refused(&wire.message()["error"]["data"], "LIMIT_EXCEEDED", "256 subscriptions");
    kit.put(&kit.manifest("a"));
    for _ in 0..256 {
        assert_eq!(wire.item()["tool"]["name"], "a");
    }
}

#[test]
fn calls_past_256_unanswered_wait_and_are_all_answered() {
    let kit = Capped::at(32);
    let lock = File::open(kit.file("secrets.lock", "")).unwrap();
    lock.lock().unwrap();
    let blocked = r#""service":"s","account":"a","secret":"x","file":"secrets""#;
    let (blocked, mut wire) = (kit.request("credentials.set", blocked), kit.wire());
    (0..255).for_each(|_| wire.send_line(&blocked));
    assert_eq!(wire.call("daemon.hello", json!({}))["protocol"], 1);
    wire.send_line(&blocked);
    wire.send(2, "daemon.hello", json!({}));
    assert_eq!(kit.data(&["ls"])["tools"], json!([]));
    lock.unlock().unwrap();
    let answers: Vec<_> = (0..257).map(|_| wire.message()).collect();
    assert_eq!(answers[0]["id"], 1);
    assert!(answers.iter().all(|answer| answer["result"].is_object()));
}
