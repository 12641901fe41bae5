//! The caller's world, which travels with each request that depends on it.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorCode, Result};

pub type Env = BTreeMap<String, String>;

/// The value of a variable, by the naming rule of the system that this runs on.
pub fn env_var<'a>(env: &'a Env, name: &str) -> Option<&'a str> {
    let ignoring_case = || env.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
    let entry = env.get_key_value(name).or_else(|| cfg!(windows).then(ignoring_case).flatten());
    entry.map(|(_, value)| value.as_str())
}

wire! {
    /// An operating system, named as Node names it. Every other Unix counts as Linux.
    #[derive(Copy, PartialEq, Eq)]
    pub enum Platform {
        Linux,
        Darwin,
        Win32,
    }
}

impl Default for Platform {
    fn default() -> Self {
        if cfg!(windows) {
            Self::Win32
        } else if cfg!(target_os = "macos") {
            Self::Darwin
        } else {
            Self::Linux
        }
    }
}

/// The caller's environment and folders. The daemon never logs or stores it.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Context {
    pub env: Env,
    /// Where children start and relative paths lead from. The root folder if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    /// Taken from `HOME`, or `USERPROFILE` on Windows, if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub home: Option<PathBuf>,
    /// The folder of the Node that runs the caller, which children get on their `PATH`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_dir: Option<PathBuf>,
    /// The daemon refuses any but its own.
    #[serde(default)]
    #[schemars(!default)]
    pub platform: Platform,
}

impl Context {
    /// This process's world. Variables and a working folder that are not Unicode are left out.
    pub fn current() -> Self {
        let text = |(key, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((key.into_string().ok()?, value.into_string().ok()?))
        };
        let mut context = Self {
            env: std::env::vars_os().filter_map(text).collect(),
            cwd: std::env::current_dir().ok().filter(|cwd| cwd.to_str().is_some()),
            ..Self::default()
        };
        if context.home().is_err() {
            context.home = directories::BaseDirs::new().map(|dirs| dirs.home_dir().to_owned());
        }
        context
    }

    pub fn var(&self, name: &str) -> Option<&str> {
        env_var(&self.env, name)
    }

    /// A variable's value, unless it is empty.
    pub fn non_empty(&self, name: &str) -> Option<&str> {
        self.var(name).filter(|value| !value.is_empty())
    }

    /// Whether a switch such as `KIT_NO_DAEMON` is on: set, and neither empty nor `0`.
    pub fn flag(&self, name: &str) -> bool {
        self.non_empty(name).is_some_and(|value| value != "0")
    }

    pub fn home(&self) -> Result<PathBuf> {
        let variable = if self.platform == Platform::Win32 { "USERPROFILE" } else { "HOME" };
        let home = self.home.as_deref().or_else(|| self.non_empty(variable).map(Path::new));
        home.map(|home| self.absolute(home)).ok_or_else(|| {
            Error::new(ErrorCode::CONTEXT_REQUIRED, "the caller's home folder is unknown")
                .with_hint(format!("set {variable}, or send ctx.home"))
        })
    }

    pub fn cwd(&self) -> &Path {
        self.cwd.as_deref().unwrap_or(Path::new(std::path::MAIN_SEPARATOR_STR))
    }

    /// `path` as the caller means it.
    pub fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        self.cwd().join(path).components().collect()
    }
}

/// Leaves the variables out, since they hold secrets.
impl fmt::Debug for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Context").field("cwd", &self.cwd).finish_non_exhaustive()
    }
}
