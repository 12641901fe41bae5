//! From each agent to each other, after a turn that ends and after one that quota cuts off.

use std::fs;

use crate::desk::{AGENTS, Desk};

const WORK: &str = "\
RUN: echo two >> notes.txt
RUN: printf 'Next step: mend the %s' gearbox | kitctl relay save
RUN: sh -c 'exit 7' failing-check
";

fn hand_over(first: &str, is_cut_off: bool) {
    let desk = Desk::new();
    let ending = if is_cut_off { "FAIL: quota" } else { "SAY: stopping here" };
    let outcome = desk.run(first, &format!("{WORK}{ending}"));
    assert_eq!(outcome.status != 0, is_cut_off, "{outcome:?}");

    // Each second agent must find what the first left, not what the one before it did.
    desk.succeed("kitctl", &["daemon", "stop"]);
    let (tambo, left) = (desk.cwd.join(".tambo"), desk.home.join("left"));
    fs::rename(&tambo, &left).unwrap();
    for second in AGENTS.into_iter().filter(|second| *second != first) {
        desk.succeed("cp", &["-a", left.to_str().unwrap(), ".tambo"]);
        let relay = desk.received_by(second);
        for part in
            ["`sh -c 'exit 7' failing-check` → exit 7", "`notes.txt` +1 -0", "mend the gearbox"]
        {
            assert!(relay.contains(part), "{first} → {second}: {part:?} is not in {relay}");
        }
        assert_eq!(relay.contains("Cut off by quota"), is_cut_off, "{first} → {second}: {relay}");
        assert_eq!(relay.contains("stopping here"), !is_cut_off, "{first} → {second}: {relay}");
        assert!(!relay.contains("UNVERIFIED") && !relay.contains("Not captured"), "{relay}");
        assert_eq!(desk.relay("show")["narrative"]["author"], first);
        desk.succeed("kitctl", &["daemon", "stop"]);
        fs::remove_dir_all(&tambo).unwrap();
    }

    fs::rename(&left, &tambo).unwrap();
    let advice = desk.relay("next");
    let own = advice["agents"].as_array().unwrap().iter().find(|it| it["agent"] == first).unwrap();
    assert_eq!(own["exhaustedUntil"].is_string(), is_cut_off, "{advice}");
    assert!(advice["next"].is_string() && (advice["next"] != first || !is_cut_off), "{advice}");
    let problems = desk.relay("doctor")["problems"].to_string();
    assert!(!problems.contains("failed"), "{problems}");
}

macro_rules! from {
    ($($agent:ident),*) => {$(
        mod $agent {
            #[test]
            fn to_each_other_agent() {
                super::hand_over(stringify!($agent), false);
            }

            #[test]
            fn cut_off_by_quota_to_each_other_agent() {
                super::hand_over(stringify!($agent), true);
            }
        }
    )*};
}

from!(claude, codex, gemini, opencode);
