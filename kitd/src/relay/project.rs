//! Which project a folder belongs to, read from git's own files without running it.

use std::path::{Path, PathBuf};

use kit_protocol::{Context, IoContext, Result};

use crate::os::files;

pub const DETACHED: &str = "HEAD";

#[derive(Debug, Clone)]
pub struct Project {
    /// Where `.tambo/` is: the main worktree.
    pub root: PathBuf,
    pub worktree: PathBuf,
    /// The worktree's own git folder.
    pub git_dir: Option<PathBuf>,
    /// Where the caller is.
    pub cwd: PathBuf,
}

impl Project {
    /// The nearest repository or folder that `is_set_up`, or else the only repository just below.
    /// The home and temporary folders are never projects.
    pub fn find(
        cwd: &Path,
        ctx: &Context,
        is_set_up: impl Fn(&Path) -> bool,
    ) -> Result<Option<Self>> {
        let Ok(cwd) = dunce::canonicalize(cwd) else { return Ok(None) };
        let limits = limits(ctx);
        let upward = || cwd.ancestors().take_while(|dir| !limits.iter().any(|limit| limit == dir));
        let only_child = || {
            let children = upward().next()?.read_dir().ok()?.flatten().take(1000).filter(|child| {
                let name = child.file_name();
                let is_hidden = name.as_encoded_bytes().starts_with(b".") || name == "node_modules";
                !is_hidden && child.file_type().is_ok_and(|kind| kind.is_dir())
            });
            let mut repositories =
                children.filter_map(|child| Self::repository(&child.path(), &cwd).ok()?);
            repositories.next().filter(|_| repositories.next().is_none())
        };
        let nearest =
            upward().find_map(|dir| Self::repository(dir, &cwd).transpose()).transpose()?;
        Ok(nearest
            .or_else(|| Some(Self::plain(upward().find(|dir| is_set_up(dir))?, &cwd)))
            .or_else(only_child))
    }

    /// `cwd` itself as a project without git, if it may be one.
    pub fn here(ctx: &Context) -> Option<Self> {
        let cwd = dunce::canonicalize(ctx.cwd()).ok()?;
        let holds_everything = limits(ctx).iter().any(|limit| limit.starts_with(&cwd));
        (!holds_everything).then(|| Self::plain(&cwd, &cwd))
    }

    fn plain(root: &Path, cwd: &Path) -> Self {
        Self { root: root.into(), worktree: root.into(), git_dir: None, cwd: cwd.into() }
    }

    fn repository(worktree: &Path, cwd: &Path) -> Result<Option<Self>> {
        let dot_git = worktree.join(".git");
        let git_dir = match dot_git.is_file().then(|| first_line(&dot_git)).transpose()? {
            Some(line) => worktree.join(line.trim_start_matches("gitdir: ")),
            None => dot_git.clone(),
        };
        if !git_dir.join("HEAD").is_file() {
            return Ok(None);
        }
        let resolve = |file| {
            first_line(&git_dir.join(file)).map(|line| dunce::canonicalize(git_dir.join(line)).ok())
        };
        let mut root = worktree.to_owned();
        // Any folder can claim to be a worktree of another repository, which must agree.
        if git_dir != dot_git
            && let Some(common) = resolve("commondir")?.filter(|common| common.ends_with(".git"))
            && resolve("gitdir")? == Some(dot_git)
            && dunce::canonicalize(&git_dir).is_ok_and(|own| own.starts_with(&common))
        {
            root = common;
            root.pop();
        }
        Ok(Some(Self { root, worktree: worktree.into(), git_dir: Some(git_dir), cwd: cwd.into() }))
    }

    /// The branch that is checked out or being rebased, if git's files name one.
    pub fn branch_in_files(&self) -> Result<Option<String>> {
        let Some(git_dir) = &self.git_dir else { return Ok(None) };
        for file in ["HEAD", "rebase-merge/head-name", "rebase-apply/head-name"] {
            let line = first_line(&git_dir.join(file))?;
            if let Some(branch) = line.trim_start_matches("ref: ").strip_prefix("refs/heads/") {
                return Ok(Some(branch.into()));
            }
        }
        Ok(None)
    }

    /// What stands for the branch while `HEAD` is detached.
    pub fn detached_name(&self) -> String {
        match self.git_dir.as_ref().and_then(|dir| dir.file_name()) {
            Some(name) if self.root != self.worktree => format!("{DETACHED}-{}", name.display()),
            _ => DETACHED.into(),
        }
    }
}

fn limits(ctx: &Context) -> Vec<PathBuf> {
    let temporary = ["TMPDIR", "TEMP"].into_iter().filter_map(|name| ctx.non_empty(name));
    let folders = temporary.chain(["/tmp"]).map(PathBuf::from).chain(ctx.home());
    folders.filter_map(|folder| dunce::canonicalize(folder).ok()).collect()
}

/// Empty if the file is absent.
fn first_line(file: &Path) -> Result<String> {
    let bytes = files::read(file, 8 << 10).at("read", file)?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes).lines().next().unwrap_or_default().into())
}
