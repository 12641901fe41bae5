//! What the commands print.

use serde_json::json;

use crate::stage::Stage;

#[test]
fn events_draws_who_listens_to_whom() {
    let stage = Stage::with_real_manifests();
    let subscription = |tool, event| json!({ "tool": tool, "events": [event], "command": ["x"], "ordered": false });
    stage.install(
        "typo",
        json!([subscription("inkwell", "doc.changed"), subscription("den", "quit")]),
    );
    let meetings = "recap [kind=in-person-meeting|meeting|remote-meeting]";
    let expected = format!(
        "bita
├─ start   -> inkwell, {meetings}
├─ stop    -> gaze, inkwell, {meetings}
├─ cancel  -> inkwell, {meetings}
├─ amend   -> gaze, inkwell, {meetings}
├─ delete  -> gaze, inkwell, tally
└─ merge   -> inkwell, tally
den (not installed)
└─ quit  -> typo [unordered]
inkwell
├─ docs.changed                -> gaze
└─ doc.changed (not declared)  -> typo [unordered]
[exit 0]"
    );
    assert_eq!(stage.kitctl(&["events"]).shown(), expected);
    assert_eq!(stage.data(&["events"])["sources"][2]["events"][1]["declared"], false);
}

#[test]
fn events_of_one_tool_has_the_node_commands_data() {
    let stage = Stage::default();
    let plain = json!({ "tool": "bita", "events": ["start", "stop"], "command": ["r", "hook"] });
    let filtered = json!({ "tool": "bita", "events": ["amend"], "filter": { "kind": ["a"] }, "command": ["r"] });
    stage.install("recap", json!([plain, plain, filtered]));
    let plain = json!({ "source": "registry", "owner": "recap", "events": ["start", "stop"], "command": ["r", "hook"] });
    let filtered = json!({ "source": "registry", "owner": "recap", "events": ["amend"], "filter": { "kind": ["a"] }, "command": ["r"] });
    let listeners = json!([plain, plain, filtered]);
    assert_eq!(stage.data(&["events", "bita"]), json!({ "tool": "bita", "listeners": listeners }));
    let rows = "recap: start,stop -> r hook\n".repeat(2) + "recap: amend -> r [kind=a]\n[exit 0]";
    assert_eq!(stage.kitctl(&["events", "bita"]).shown(), rows);
    assert_eq!(
        stage.kitctl(&["events", "atl"]).shown(),
        "No installed tool listens to atl.\n[exit 0]"
    );
}

#[test]
fn emit_history_and_dismiss_tell_the_story() {
    let stage = Stage::default();
    let shown = |args: &[&str]| stage.kitctl(args).shown();
    assert_eq!(shown(&["history"]), "No events have been recorded.\n[exit 0]");
    assert_eq!(shown(&["emit", "bita", "start"]), "event 1 has no handler\n[exit 0]");
    stage.install(
        "recap",
        json!([{ "tool": "bita", "events": ["stop"], "command": ["nowhere", "x"] }]),
    );
    assert_eq!(
        shown(&["emit", "bita", "stop"]),
        "event 2 reached no handler\n[stderr]\nundelivered: recap (nowhere x): it is not on the PATH\n[exit 1]"
    );
    let without_time = |line: &str| match line.starts_with(|first: char| first.is_ascii_digit()) {
        true => format!("{}{:19}{}\n", &line[..5], "", &line[24..]),
        false => format!("{line}\n"),
    };
    assert_eq!(
        stage.kitctl(&["history"]).stdout.lines().map(without_time).collect::<String>(),
        "\
ID   TIME                 EVENT       HANDLER  STATE        DETAIL
1                         bita:start  -        no handler
2.1                       bita:stop   recap    undelivered  it is not on the PATH
hint: 1 undelivered; `kitctl redeliver ID` sends one again, and `kitctl dismiss ID` gives up on it
"
    );
    assert_eq!(shown(&["dismiss", "2.1"]), "dismissed 2.1\n[exit 0]");
    assert_eq!(shown(&["dismiss", "2"]), "nothing there is undelivered\n[exit 0]");
    assert_eq!(shown(&["history", "--undelivered"]), "Nothing is undelivered.\n[exit 0]");
}

#[test]
fn bad_arguments_get_a_clear_error_and_send_nothing() {
    let stage = Stage::default();
    let check = |args: &[&str], code: &str| {
        assert_eq!(stage.kitctl(&[&["--json"], args].concat()).error()["code"], code, "{args:?}");
    };
    check(&["emit", "bita", "start", "--attr", "kind"], "USAGE");
    check(&["emit", "bita", "start", "--data", "[1]"], "INVALID_INPUT");
    check(&["emit", "bita", "start", "--data", "{"], "INVALID_INPUT");
    check(&["emit", "bita", "start", "--data", "-"], "INVALID_INPUT");
    check(&["history", "1"], "NOT_FOUND");
    check(&["redeliver", "1"], "NOT_FOUND");
    check(&["dismiss", "1.0"], "INVALID_PARAMS");
    assert_eq!(stage.emit("start", 1).seqs, [Some(1)]);
    check(&["dismiss", "1.1"], "NOT_FOUND");
}

#[test]
fn history_follows_events_and_their_outcomes() {
    let stage = Stage::with_recap(&["fail"]);
    let mut command = stage.kitctl_command(&["history", "--follow"]);
    let mut following = kit_tests::Following::start(command.stderr(std::process::Stdio::piped()));
    let mut ready = std::io::BufReader::new(following.child.stderr.take().unwrap());
    std::io::BufRead::read_line(&mut ready, &mut String::new()).unwrap();
    stage.hold("recap", "start");
    stage.emit("start", 1);
    assert!(following.line().unwrap().contains("bita:start"));
    stage.release("recap", "start");
    assert!(following.line_with("finished").contains("exit 3 in "));
}
