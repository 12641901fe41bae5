//! `~/.chaski/config.json`, then the project's `chaski.json`, then its `chaski.local.json`.

use std::path::{Path, PathBuf};

use kit_protocol::{Context, text};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{project::Project, redact::Redactor};
use crate::os::files;

pub const LOCAL_FILE: &str = "chaski.local.json";
const FILE_BYTES: usize = 1 << 20;

pub struct Config {
    pub redactor: Redactor,
    /// 0 turns pruning off.
    pub prune_after_days: f64,
    /// 0 keeps every relay that has a narrative.
    pub prune_narrative_after_days: f64,
    pub ask_narrative: bool,
    pub ask_after_turns: u32,
    /// Settings that are not applied as written.
    pub problems: Vec<String>,
}

#[derive(Default)]
struct Layers {
    files: Vec<(PathBuf, Map<String, Value>)>,
    problems: Vec<String>,
}

impl Config {
    pub fn load(project: Option<&Project>, ctx: &Context) -> Self {
        let mut paths = Vec::from_iter(ctx.home().map(|it| it.join(".chaski").join("config.json")));
        if let Some(Project { root, worktree, .. }) = project {
            paths.extend([worktree.join("chaski.json"), root.join(LOCAL_FILE)]);
            paths.extend((root != worktree).then(|| worktree.join(LOCAL_FILE)));
        }
        let mut layers = Layers::default();
        for path in paths {
            match read(&path) {
                Ok(settings) => layers.files.extend(settings.map(|settings| (path, settings))),
                Err(cause) => {
                    layers.problems.push(format!("{} is ignored: {cause}", path.display()))
                }
            }
        }
        let (patterns, excluded) = (layers.list("redact"), layers.list("excludePaths"));
        let (redactor, mut problems) = Redactor::new(&patterns, &excluded);
        let mut days = |key| layers.values::<f64>(key, "a number").pop().map(|days| days.max(0.0));
        let prune_after_days = days("pruneAfterDays").unwrap_or(30.0);
        let with_narrative = days("pruneNarrativeAfterDays");
        let ask_narrative = layers.values("askNarrative", "true or false").pop().unwrap_or(true);
        let turns =
            layers.values::<std::num::NonZeroU32>("askNarrativeAfterTurns", "1 or more").pop();
        problems.append(&mut layers.problems);
        Self {
            prune_after_days,
            prune_narrative_after_days: with_narrative
                .unwrap_or((3.0 * prune_after_days).max(90.0)),
            ask_narrative,
            ask_after_turns: turns.map_or(8, Into::into),
            // A pattern may be the very secret that it is there to hide.
            problems: problems.iter().map(|problem| redactor.redact(problem).text).collect(),
            redactor,
        }
    }
}

fn read(path: &Path) -> Result<Option<Map<String, Value>>, String> {
    let Some(bytes) = files::read(path, FILE_BYTES).map_err(|cause| cause.to_string())? else {
        return Ok(None);
    };
    let text = text::decode(&bytes).map_err(|problem| format!("it is {problem}"))?;
    match jsonc_parser::parse_to_serde_value(&text, &Default::default()) {
        Ok(Value::Object(settings)) => Ok(Some(settings)),
        Ok(Value::Null) => Ok(None),
        Ok(_) => Err("it is not a JSON object".into()),
        Err(cause) => Err(format!("it is not valid JSON: {cause}")),
    }
}

impl Layers {
    /// Each file's value for `key`, the one that counts most last.
    fn values<T: DeserializeOwned>(&mut self, key: &str, expected: &str) -> Vec<T> {
        let mut values = Vec::new();
        for (path, settings) in &self.files {
            match settings.get(key).filter(|value| !value.is_null()).map(T::deserialize) {
                Some(Ok(value)) => values.push(value),
                Some(Err(_)) => self
                    .problems
                    .push(format!("{key} in {} is ignored: it must be {expected}", path.display())),
                None => {}
            }
        }
        values
    }

    fn list(&mut self, key: &str) -> Vec<String> {
        #[derive(serde::Deserialize)]
        #[serde(untagged)]
        enum Patterns {
            One(String),
            Many(Vec<String>),
        }
        let lists = self.values(key, "a list of strings").into_iter();
        lists
            .flat_map(|patterns| match patterns {
                Patterns::One(pattern) => vec![pattern],
                Patterns::Many(patterns) => patterns,
            })
            .collect()
    }
}
