//! What an agent must say for kit to run it headless: how it is started, and how to read it.

mod complaint;
pub mod env;
mod invocation;
mod report;
pub mod schema;

pub use complaint::{Complaint, summary};
use futures_util::future::BoxFuture;
pub use invocation::{Invocation, Job};
use kit_protocol::{Context, Result, headless::DeniedAction};
pub use report::{Report, text_of};
use serde_json::Value;

use crate::os::process::Spec;

pub trait Headless: Sync {
    /// How the names of its own variables begin.
    fn env_prefixes(&self) -> &'static [&'static str];

    /// Overrules the prefixes for a variable, named in capitals, that depends on a switch.
    fn inherits(&self, _name: &str, _is_on: &dyn Fn(&str) -> bool) -> Option<bool> {
        None
    }

    /// The tools of a read run, if the agent takes a list of tools.
    fn read_tools(&self) -> Option<&'static [&'static str]> {
        None
    }

    /// May read the agent's settings, and so may block. Writes nothing.
    fn invocation(&self, job: &Job<'_>) -> Result<Invocation>;

    /// Readies a session for being resumed by `agent`, whose arguments are to be replaced.
    /// `scratch` names a file that is deleted after the run.
    fn ready_session<'a>(
        &self,
        _id: &'a str,
        _agent: &'a Spec,
        _scratch: &'a std::path::Path,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Takes in one JSON record of its output.
    fn read(&self, record: &Value, report: &mut Report);

    /// The last turn's denied actions, from its own files, if its output leaves some out.
    fn recorded_denials(&self, _session_id: &str, _ctx: &Context) -> Option<Vec<DeniedAction>> {
        None
    }
}
