//! Headless runs, on a stand-in agent whose prompt is its script.

use kit_tests::{Wire, program};
use serde_json::{Value, json};

use crate::{MIB, VALUES, assert_refused, capped::Capped, costly_values, filled};

const RESULT: &str = r#"{"type":"result","result":"…"}"#;

fn params(kit: &Capped, script: &str) -> Value {
    let bin = kit.root.join("bin/claude");
    if !bin.exists() {
        std::os::unix::fs::symlink(program("stand-in-agent"), &bin).unwrap();
    }
    json!({ "agent": "claude", "bin": bin, "prompt": script, "ctx": kit.ctx() })
}

fn replay(kit: &Capped, stdout: &str) -> String {
    format!("REPLAY: {}", kit.file("stdout", stdout))
}

fn run(kit: &Capped, script: &str) -> Result<Value, Value> {
    kit.call("agents.run", params(kit, script))
}

/// A stream whose agent has started. Its last event leaves the agent's stdout out.
fn stream(kit: &Capped, script: &str) -> Wire {
    let (mut wire, mut params) = (kit.wire(), params(kit, script));
    params["omitRaw"] = true.into();
    wire.call("agents.stream", params);
    assert_eq!(wire.item()["type"], "started");
    wire
}

#[test]
fn an_answer_of_8_mib() {
    let kit = Capped::at(64);
    let printed = filled(RESULT, 8 * MIB);
    let result = run(&kit, &replay(&kit, &printed)).unwrap();
    assert!(result["raw"] == printed);
    assert!(printed == RESULT.replace('…', result["text"].as_str().unwrap()));
    let error = run(&kit, &replay(&kit, &filled(RESULT, 8 * MIB + 1))).unwrap_err();
    assert_refused(&error, "FAILED", "limit of 8388608 bytes");
    assert_eq!(error["details"]["stdout"].as_str().unwrap().len(), 8 * MIB);
}

#[test]
fn a_record_of_a_million_values() {
    let kit = Capped::at(384);
    // After an earlier result, which must not pass for the answer.
    let printed = |values: usize| {
        let own = costly_values(values - 3);
        format!("{RESULT}\n{{\"type\":\"result\",\"result\":\"last\",\"own\":{own}}}\n")
    };
    assert_eq!(run(&kit, &replay(&kit, &printed(VALUES))).unwrap()["text"], "last");
    for values in [VALUES + 1, 4 * MIB - 100] {
        let error = run(&kit, &replay(&kit, &printed(values))).unwrap_err();
        assert_refused(&error, "FAILED", "1000000 values");
    }
}

#[test]
fn an_answer_of_too_many_values_for_a_schema() {
    let kit = Capped::at(32);
    let mut params = params(&kit, &replay(&kit, &RESULT.replace('…', &costly_values(VALUES + 1))));
    params["schema"] = json!({ "type": "array" });
    assert_refused(&kit.call("agents.run", params).unwrap_err(), "PARSE", "1000000 values");
}

#[test]
fn a_stream_of_64_mib() {
    let kit = Capped::at(96);
    let piece = r#"{"type":"stream_event","uuid":"…","event":{"delta":{"text":"a"}}}"#;
    let pieces = 64 * MIB / 4_096 - 1;
    let printed = (filled(piece, 4_095) + "\n").repeat(pieces) + &filled(RESULT, 4_096);
    let last_event = |script: &str| {
        let mut wire = stream(&kit, script);
        (0..pieces).for_each(|_| assert_eq!(wire.item()["text"], "a"));
        wire.item()
    };
    let script = replay(&kit, &printed);
    assert_eq!(last_event(&script)["type"], "result");
    // With no record to parse, this gets to the limit sooner.
    let failed = stream(&kit, &format!("FLOOD: {}", 64 * MIB + 1)).item();
    assert_refused(&failed["error"], "FAILED", "limit of 67108864 bytes");
}

#[test]
fn runs_16_at_once_that_each_hold_8_mib() {
    let kit = Capped::at(192);
    let go = kit.root.join("go");
    let script = format!("FLOOD: {}\nPRINT: \nAWAIT: {}\nANSWER: done", 8 * MIB, go.display());
    let streams: Vec<_> = (0..16).map(|_| stream(&kit, &script)).collect();
    assert_refused(&run(&kit, "ANSWER: next").unwrap_err(), "LIMIT_EXCEEDED", "16 runs");
    kit.file("go", "");
    for mut wire in streams {
        let is_last = |event: &Value| event["type"] == "result" || event["type"] == "failed";
        let last = std::iter::repeat_with(|| wire.item()).find(is_last);
        assert_eq!(last.unwrap()["text"], "done");
    }
    run(&kit, "ANSWER: next").unwrap();
}

#[test]
fn a_prompt_that_fills_a_request() {
    let kit = Capped::at(96);
    // The step is the prompt's last line, so the answer shows that all of it arrived.
    let members = params(&kit, "…\nANSWER: whole").to_string();
    let request = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"agents.run","params":{members}}}"#);
    assert_eq!(kit.send(&filled(&request, 16 * MIB)).unwrap()["text"], "whole");
    let error = kit.send(&filled(&request, 16 * MIB + 1)).unwrap_err();
    assert_refused(&error, "LIMIT_EXCEEDED", "16 MiB");
}
