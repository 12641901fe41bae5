//! When to ask an agent for the narrative, and the fixed words to ask in.

use jiff::SignedDuration;

use super::{
    config::Config,
    store::{Narrative, Session, State},
    time::Time,
};

const BETWEEN_ASKS: SignedDuration = SignedDuration::from_mins(12);
const STILL_FRESH: SignedDuration = SignedDuration::from_mins(20);
/// How long a request waits for a prompt, and how long a prompt hook is trusted to come again.
pub const WAITS_FOR_PROMPT: SignedDuration = SignedDuration::from_hours(12);

const HOW: &str = "Pipe 120 to 200 words to `kitctl relay save`: Task, Decisions (with reasons), \
    Unfinished (path:line) and Next step. Leave out secrets and what git already shows.";

pub const AT_COMPACTION: &str = "Keep in the summary: the task, the decisions and their reasons, \
    what is unfinished (path:line), and the next step.";

/// An agent's login shell may have a `PATH` of its own.
pub fn whereabouts(kitctl: &std::path::Path) -> String {
    format!("If the shell does not find kitctl, its full path is {}", kitctl.display())
}

pub fn at_turn_end() -> String {
    format!("Please save the relay's narrative, so that another agent can carry on.\n{HOW}")
}

pub fn with_prompt() -> String {
    format!("Please save the relay's narrative first, then answer the user as usual.\n{HOW}")
}

/// The rules that need no capture.
pub fn is_allowed(
    config: &Config,
    session: Option<&Session>,
    narrative: Option<&Narrative>,
) -> bool {
    config.ask_narrative
        && !session.and_then(|it| it.asked_at).is_some_and(|at| at.is_within(BETWEEN_ASKS))
        && !narrative.is_some_and(|narrative| narrative.at.is_within(STILL_FRESH))
}

/// Whether a request that waited for a prompt is still wanted. None is made while the narrative is
/// fresh, so one that would have been fresh then has been saved since.
pub fn still_stands(config: &Config, asked_at: Time, narrative: Option<&Narrative>) -> bool {
    config.ask_narrative
        && asked_at.is_within(WAITS_FOR_PROMPT)
        && narrative
            .is_none_or(|narrative| asked_at.0.duration_since(narrative.at.0) >= STILL_FRESH)
}

/// At the normal end of a turn. `head_before` is that of the capture before this one.
pub fn is_due(
    config: &Config,
    session: &Session,
    state: &State,
    head_before: Option<&str>,
) -> bool {
    let (captured, narrative) = (&state.captured, state.narrative.as_ref());
    let moved_from = |old: Option<&str>| {
        old.zip(captured.head.as_ref()).is_some_and(|(old, head)| !head.starts_with(old))
    };
    // Against the narrative, so that commits made while it was still fresh are not forgotten.
    let has_commits = moved_from(narrative.and_then(|it| it.head.as_deref()).or(head_before));
    let has_work = has_commits
        || !captured.commands.is_empty()
        || captured.facts.as_ref().is_some_and(|facts| facts.dirty_total > 0);
    is_allowed(config, Some(session), narrative)
        && captured.sealed_at_limit.is_none()
        && has_work
        && (narrative.is_none() || has_commits || session.turns >= config.ask_after_turns)
}

#[cfg(test)]
mod tests {
    use kit_protocol::{Context, agent::AgentId};

    use super::*;

    #[test]
    fn each_wait_ends_when_it_is_said_to() {
        let config = Config::load(None, &Context::default());
        let after_ask = |minutes| {
            let asked_at = Some(Time::minutes_ago(minutes));
            is_allowed(
                &config,
                Some(&Session { asked_at, ..Session::new(AgentId::Claude, "") }),
                None,
            )
        };
        assert_eq!([11, 12].map(after_ask), [false, true]);
        let after_save = |minutes| {
            let saved = serde_json::json!({ "at": Time::minutes_ago(minutes), "narrative": "" });
            is_allowed(&config, None, Some(&serde_json::from_value(saved).unwrap()))
        };
        assert_eq!([19, 20].map(after_save), [false, true]);
        let stands = |minutes| still_stands(&config, Time::minutes_ago(minutes), None);
        assert_eq!([12 * 60 - 1, 12 * 60].map(stands), [true, false]);
    }
}
