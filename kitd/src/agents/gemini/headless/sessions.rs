//! Gemini resumes only the sessions of the folder that it starts in, and a read run starts in
//! another folder than a write run.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use kit_protocol::Context;

use crate::{agents::gemini::AGENT, os::files};

/// The file of session `id`, unless `--resume` would find that session from `start`.
pub fn file_elsewhere(id: &str, start: &Path, ctx: &Context) -> Option<PathBuf> {
    let home = AGENT.home_in(ctx).ok()??;
    let (ending, start) = (format!("-{}", id.get(..8)?), dunce::canonicalize(start).ok());
    let mut found = Vec::new();
    for project in fs::read_dir(home.join("tmp")).ok()?.flatten().map(|entry| entry.path()) {
        for entry in fs::read_dir(project.join("chats")).into_iter().flatten().flatten() {
            let file = entry.path();
            if file.file_stem()?.to_string_lossy().ends_with(&ending) && is_of(&file, id) {
                let root = fs::read_to_string(project.join(".project_root")).unwrap_or_default();
                if start.is_some() && dunce::canonicalize(root).ok() == start {
                    return None;
                }
                found.push((entry.metadata().ok()?.len(), file));
            }
        }
    }
    // A resume leaves a second, nearly empty file under the same id.
    found.into_iter().max().map(|(_, file)| file)
}

fn is_of(file: &Path, id: &str) -> bool {
    let mut start = Vec::new();
    let read =
        files::open_regular(file).and_then(|(file, _)| file.take(256).read_to_end(&mut start));
    read.is_ok() && String::from_utf8_lossy(&start).contains(&format!("\"{id}\""))
}
