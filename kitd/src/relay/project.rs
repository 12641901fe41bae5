//! Which project a folder belongs to, read from git's own files without running it.

use std::path::{Path, PathBuf};

use kit_protocol::Context;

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
    pub fn find(cwd: &Path, ctx: &Context, is_set_up: impl Fn(&Path) -> bool) -> Option<Self> {
        let cwd = dunce::canonicalize(cwd).ok()?;
        let limits = limits(ctx);
        let upward = || cwd.ancestors().take_while(|dir| !limits.iter().any(|limit| limit == dir));
        let only_child = || {
            let children = upward().next()?.read_dir().ok()?.flatten().take(1000).filter(|child| {
                let name = child.file_name();
                let is_hidden = name.as_encoded_bytes().starts_with(b".") || name == "node_modules";
                !is_hidden && child.file_type().is_ok_and(|kind| kind.is_dir())
            });
            let mut repositories =
                children.filter_map(|child| Self::repository(&child.path(), &cwd));
            repositories.next().filter(|_| repositories.next().is_none())
        };
        (upward().find_map(|dir| Self::repository(dir, &cwd)))
            .or_else(|| Some(Self::plain(upward().find(|dir| is_set_up(dir))?, &cwd)))
            .or_else(only_child)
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

    fn repository(worktree: &Path, cwd: &Path) -> Option<Self> {
        let dot_git = worktree.join(".git");
        let git_dir = match dot_git.metadata().ok()?.is_dir() {
            true => dot_git.clone(),
            false => worktree.join(first_line(&dot_git)?.strip_prefix("gitdir: ")?),
        };
        let main = || {
            let resolve =
                |file| dunce::canonicalize(git_dir.join(first_line(&git_dir.join(file))?)).ok();
            let common = resolve("commondir")?;
            // Any folder can claim to be a worktree of another repository, which must agree.
            let is_linked = resolve("gitdir")? == dot_git
                && dunce::canonicalize(&git_dir).ok()?.starts_with(&common);
            Some(common.parent()?.to_owned()).filter(|_| is_linked && common.ends_with(".git"))
        };
        let root = main().unwrap_or_else(|| worktree.into());
        git_dir.join("HEAD").is_file().then(|| Self {
            root,
            worktree: worktree.into(),
            git_dir: Some(git_dir),
            cwd: cwd.into(),
        })
    }

    /// The branch that is checked out or being rebased, if git's files name one.
    pub fn branch_in_files(&self) -> Option<String> {
        let git_dir = self.git_dir.as_ref()?;
        let files = ["HEAD", "rebase-merge/head-name", "rebase-apply/head-name"].iter();
        let mut lines = files.filter_map(|file| first_line(&git_dir.join(file)));
        lines.find_map(|line| {
            Some(line.trim_start_matches("ref: ").strip_prefix("refs/heads/")?.into())
        })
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

fn first_line(file: &Path) -> Option<String> {
    let bytes = files::read(file, 8 << 10).ok()??;
    Some(String::from_utf8_lossy(&bytes).lines().next()?.into())
}
