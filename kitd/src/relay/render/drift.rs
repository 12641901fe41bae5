//! What has happened in git since a relay was written, and whether it touches the narrative.

use indexmap::IndexSet;

use super::fit::{Section, code};
use crate::relay::{
    capture::summary::shorten,
    git::Git,
    site::Site,
    store::{Narrative, State},
    time::Time,
};

const COMMITS_LISTED: usize = 6;
const FILES_LISTED: usize = 8;

pub fn since(site: &Site, state: &State, git: &Git<'_>) -> Section {
    let narrative = state.narrative.as_ref();
    let (captured, written) =
        (state.captured.head.as_deref(), narrative.and_then(|it| it.head.as_deref()));
    let [captured, written] =
        [captured, written.or(captured)].map(|hash| hash.filter(|it| is_hash(it)));
    let named = narrative.map(file_names).unwrap_or_default();
    let (mut lines, mut touched, mut is_checked) = (Vec::new(), IndexSet::new(), true);
    if site.project.git_dir.is_some() && captured.or(written).is_some() {
        let Some(head) = git.head() else {
            return Section::facts("Since then", 200, ["New commits were not checked.".into()]);
        };
        let has_moved = |old: &&str| !head.starts_with(old);
        if let Some(old) = captured.or(written).filter(has_moved) {
            lines = commits_since(old, site, git);
        }
        if let Some(old) = written.filter(has_moved).filter(|_| !named.is_empty()) {
            let changed = git.text(&["diff-tree", "-r", "-z", "--name-only", old, "HEAD", "--"]);
            is_checked = changed.is_ok();
            touched.extend(changed.unwrap_or_default().split('\0').map(String::from));
        }
    }
    if let Some(narrative) = narrative {
        // Uncommitted edits show in the files' times, which saves a `git status`.
        let dirty = state.captured.facts.iter().flat_map(|facts| &facts.dirty).map(|it| &*it.path);
        let candidates = dirty.filter(|path| is_named(path, &named)).chain(named.iter().copied());
        let is_newer = |path: &&str| {
            let edited =
                site.project.worktree.join(path).symlink_metadata().and_then(|it| it.modified());
            edited.is_ok_and(|edited| Time::from(edited) > narrative.at)
        };
        touched.extend(candidates.filter(is_newer).map(String::from));
    }
    touched.retain(|path| is_named(path, &named) && !site.config().redactor.is_excluded_path(path));
    if !touched.is_empty() {
        let files: Vec<_> =
            touched.iter().take(FILES_LISTED).map(|it| code(&site.redact(it))).collect();
        let warning = "Files that the narrative names have changed since it was written, so what it \
            leaves pending may be done";
        lines.insert(0, format!("{warning}: {}", files.join(", ")));
    } else if !is_checked {
        lines.insert(0, "Commits were not checked for the files that the narrative names.".into());
    } else if !lines.is_empty() && !named.is_empty() {
        lines.insert(0, "No change was found in the files that the narrative names.".into());
    }
    Section::facts("Since then", 700, lines)
}

fn commits_since(old: &str, site: &Site, git: &Git<'_>) -> Vec<String> {
    let (range, short) = (format!("{old}...HEAD"), &old[..7]);
    let log = match git.text(&["log", "-1000", "--no-color", "--format=%m%h %an: %s", &range, "--"])
    {
        Ok(log) => log,
        Err(cause)
            if cause.contains("Invalid symmetric difference") || cause.contains("bad revision") =>
        {
            return vec![format!(
                "The relay's commit {short} no longer exists (a rebase or squash?)."
            )];
        }
        Err(cause) => return vec![format!("New commits were not checked: {cause}.")],
    };
    let new: Vec<_> = log.lines().filter_map(|line| line.strip_prefix('>')).collect();
    let mut lines = Vec::new();
    if log.lines().any(|line| line.starts_with('<')) {
        lines.push(format!(
            "The relay's commit {short} is no longer on this branch (a reset or rebase?)."
        ));
    }
    if !new.is_empty() {
        let more = if new.len() == 1000 { " or more" } else { "" };
        lines.push(format!("{}{more} new commit(s):", new.len()));
    }
    let listed = new.iter().take(COMMITS_LISTED);
    lines.extend(listed.map(|commit| format!("- {}", code(&shorten(&site.redact(commit), 120)))));
    lines
}

/// What goes on git's command line may come from an edited file.
fn is_hash(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Words such as `name.ext` or `folder/name`, which stay inside the project.
fn file_names(narrative: &Narrative) -> IndexSet<&str> {
    let words = narrative.text.split(|it: char| !it.is_alphanumeric() && !"._-/@+".contains(it));
    let words = words.map(|word| word.trim_start_matches("./").trim_end_matches('.'));
    let is_file =
        |word: &&str| word.contains(['.', '/']) && !word.starts_with('/') && !word.contains("..");
    words.filter(is_file).filter(|word| !word.ends_with('/')).take(200).collect()
}

fn is_named(path: &str, names: &IndexSet<&str>) -> bool {
    let suffixes = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
    [path].into_iter().chain(suffixes).any(|suffix| names.contains(suffix))
}
