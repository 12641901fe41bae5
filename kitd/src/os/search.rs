//! Finding programs as the caller would, even from a desktop app with a bare `PATH`.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use kit_protocol::{Context, Env, Platform, os::is_executable, version};

pub fn path_dirs(ctx: &Context) -> impl Iterator<Item = PathBuf> {
    std::env::split_paths(ctx.var("PATH").unwrap_or_default())
}

/// The usual homes of programs that a `PATH` may lack.
pub fn default_dirs(ctx: &Context) -> Vec<PathBuf> {
    let home = |path: &str| Some(ctx.home().ok()?.join(path));
    let data = |path: &str| Some(ctx.data_home().ok()?.join(path));
    let fixed = |path: &str| Some(PathBuf::from(path));
    let mut dirs = Vec::new();
    if ctx.platform == Platform::Win32 {
        let npm = ctx.config_home().ok().map(|config| config.join("npm"));
        dirs.extend([npm, data("pnpm"), home(".local").map(bin), data("Programs")]);
    } else {
        let pnpm = ctx.non_empty("PNPM_HOME").map(PathBuf::from);
        dirs.extend([pnpm.clone(), pnpm.map(bin), home(".local/bin"), home("bin")]);
        if ctx.platform == Platform::Darwin {
            dirs.extend([home("Library/pnpm"), fixed("/opt/homebrew/bin")]);
        }
        dirs.extend(["/usr/local/bin", "/usr/bin", "/bin"].map(fixed));
    }
    dirs.into_iter().flatten().collect()
}

/// Where Node's version managers and package managers put programs.
pub fn toolchain_dirs(ctx: &Context) -> Vec<PathBuf> {
    let windows = ctx.platform == Platform::Win32;
    let var = |name: &str| ctx.non_empty(name).map(PathBuf::from);
    let home = |path: &str| Some(ctx.home().ok()?.join(path));
    let data = |path: &str| Some(ctx.data_home().ok()?.join(path));
    let unix_bin = |dir: PathBuf| if windows { dir } else { bin(dir) };
    let (fnm, pnpm) = match ctx.platform {
        Platform::Darwin => (home("Library/Application Support/fnm"), home("Library/pnpm")),
        Platform::Linux => (data("fnm"), home(".local/share/pnpm")),
        Platform::Win32 => (data("fnm"), data("pnpm")),
    };

    let mut dirs = vec![var("NVM_BIN")];
    match nvm_versions_dir(ctx) {
        Some(versions) => dirs.extend(newest_first(&versions).map(bin).map(Some)),
        None => dirs.push(var("NVM_SYMLINK")),
    }
    dirs.extend([
        var("FNM_DIR").or(fnm).map(|fnm| unix_bin(fnm.join("aliases").join("default"))),
        var("VOLTA_HOME").or_else(|| home(".volta")).map(bin),
        var("NPM_CONFIG_PREFIX").or_else(|| var("npm_config_prefix")).map(unix_bin),
        home(".npm-global").map(bin),
        var("PNPM_HOME").or(pnpm),
        var("BUN_INSTALL").or_else(|| home(".bun")).map(bin),
        home(".local").map(bin),
    ]);
    if windows {
        dirs.extend([ctx.config_home().ok().map(|dir| dir.join("npm")), data("Volta").map(bin)]);
    }
    dirs.into_iter().flatten().collect()
}

/// The folder with one entry for each Node that nvm has installed. Windows has none.
pub fn nvm_versions_dir(ctx: &Context) -> Option<PathBuf> {
    let nvm = ctx.folder_from("NVM_DIR", &[".nvm"]).ok()?;
    (ctx.platform != Platform::Win32).then(|| nvm.join("versions/node"))
}

fn newest_first(versions: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = versions.read_dir().into_iter().flatten().flatten();
    let numbered = |entry: std::fs::DirEntry| {
        Some((version::parse(entry.file_name().to_str()?)?, entry.path()))
    };
    let mut versions: Vec<_> = entries.filter_map(numbered).collect();
    versions.sort();
    versions.into_iter().rev().map(|(_, dir)| dir)
}

fn bin(dir: PathBuf) -> PathBuf {
    dir.join("bin")
}

/// `before`, `PATH`, the [`default_dirs`] and `after`, each folder once.
///
/// Relative folders are left out: they would let the folder being worked on supply the program.
pub fn search_path(ctx: &Context, before: &[PathBuf], after: &[PathBuf]) -> Vec<PathBuf> {
    let dirs = before.iter().cloned().chain(path_dirs(ctx)).chain(default_dirs(ctx));
    let dirs = dirs.chain(after.iter().cloned()).filter(|dir| dir.has_root());
    dirs.collect::<IndexSet<_>>().into_iter().collect()
}

/// `command` on the caller's search path.
pub fn which(command: &str, ctx: &Context) -> Option<PathBuf> {
    which_in(command, ctx, &search_path(ctx, &[], &[]))
}

/// `command` in the first of `dirs` that has it. One that names a folder is only tested.
pub fn which_in(command: &str, ctx: &Context, dirs: &[PathBuf]) -> Option<PathBuf> {
    let names = file_names(command, ctx);
    if command.contains(std::path::is_separator) {
        return names.iter().map(|name| ctx.absolute(name)).find(|file| is_executable(file));
    }
    let mut files = dirs.iter().flat_map(|dir| names.iter().map(|name| dir.join(name)));
    files.find(|file| is_executable(file))
}

/// The names that a command's file may have, in the order in which they are tried.
pub fn file_names(command: &str, ctx: &Context) -> Vec<String> {
    let mut names = Vec::new();
    if ctx.platform == Platform::Win32 && Path::new(command).extension().is_none() {
        let extensions = ctx.non_empty("PATHEXT").unwrap_or(".COM;.EXE;.BAT;.CMD").split(';');
        let extensions = extensions.filter(|extension| !extension.is_empty());
        names.extend(extensions.map(|extension| format!("{command}{}", extension.to_lowercase())));
    }
    names.push(command.to_owned());
    names
}

/// The folder of the caller's Node, or else of the one that kit finds.
pub fn node_dir(ctx: &Context) -> Option<PathBuf> {
    ctx.node_dir.clone().or_else(|| {
        let node = which("node", ctx).or_else(|| which_in("node", ctx, &toolchain_dirs(ctx)))?;
        Some(node.parent()?.to_owned())
    })
}

/// Lets `#!/usr/bin/env node` work under `env`, by adding [`node_dir`] to its `PATH`.
pub fn add_node_to_path(env: &mut Env, ctx: &Context) {
    let Some(node_dir) = node_dir(ctx) else { return };
    let path = kit_protocol::env_var(env, "PATH").unwrap_or_default();
    if !std::env::split_paths(path).any(|dir| dir == node_dir) {
        prepend_to_path(env, &node_dir);
    }
}

pub fn prepend_to_path(env: &mut Env, dir: &Path) {
    // Without a PATH a child searches the system's folders, and adding one must not end that.
    let unset = if cfg!(windows) { "" } else { "/usr/bin:/bin" };
    let path = kit_protocol::env_var(env, "PATH").unwrap_or(unset);
    let rest = std::env::split_paths(path).filter(|_| !path.is_empty());
    let dirs = std::iter::once(dir.to_owned()).chain(rest);
    if let Some(path) = std::env::join_paths(dirs).ok().and_then(|path| path.into_string().ok()) {
        set_var(env, "PATH", path);
    }
}

/// Sets a variable, under the spelling that it already has where case does not count.
pub fn set_var(env: &mut Env, name: &str, value: String) {
    let spelling = env.keys().find(|key| cfg!(windows) && key.eq_ignore_ascii_case(name));
    env.insert(spelling.map_or(name, String::as_str).to_owned(), value);
}
