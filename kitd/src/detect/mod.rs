//! Which agents are installed, and where.

use std::path::PathBuf;

use kit_protocol::{Context, agent::AgentHomes};

use crate::{agents::Agent, os::search};

/// The agent's command: on `PATH`, in the usual folders, in a Node manager's, or in its own.
pub fn find_binary(agent: &Agent, ctx: &Context) -> Option<PathBuf> {
    let mut last = search::toolchain_dirs(ctx);
    last.extend(agent.own_bin_dir.and_then(|dir| Some(ctx.home().ok()?.join(dir))));
    search::which_in(agent.binary?, ctx, &search::search_path(ctx, &[], &last))
}

/// Whether the agent's settings show it to be installed, wherever its command is.
pub fn has_home(agent: &Agent, homes: &AgentHomes) -> bool {
    agent.home(homes).is_some_and(|home| home.join(agent.marker).is_dir())
}
