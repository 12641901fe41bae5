//! Calling a tool.

use std::time::Duration;

use kit_protocol::{
    Context, Error, Result,
    envelope::Received,
    limits,
    registry::Conditions,
    tool::{INVOKE_TIMEOUT_MS, Invocation, Invoke, ResolvedTool, UNREADABLE_OUTPUT},
};
use serde_json::{json, value::RawValue};

use super::{Registry, probe::failure_summary};
use crate::os::{
    off_thread,
    process::{Leftovers, Output, Run, RunError, Spec},
};

impl Registry {
    pub async fn invoke(&self, request: Invoke, ctx: &Context) -> Result<Invocation> {
        let Invoke { tool, bin, args, input, env, cwd, timeout_ms } = request;
        let bin = bin.map_or_else(|| self.bin_of(&tool), Ok)?;
        let spec = Spec::with_env(&bin, ctx, env.unwrap_or_else(|| ctx.env.clone()));
        let mut spec = spec.map_err(|cause| RunError::Spawn(cause).about(&tool))?;
        spec.args.extend(with_json_flag(args));
        spec.cwd = cwd.map_or(spec.cwd, |cwd| ctx.absolute(cwd));
        let run = Run {
            input: input.as_deref().unwrap_or_default().as_bytes(),
            timeout: Duration::from_millis(timeout_ms.unwrap_or(INVOKE_TIMEOUT_MS)),
            max_output: limits::TOOL_OUTPUT_BYTES,
            leftovers: Leftovers::Keep,
        };
        let output = run.output(&spec).await.map_err(|error| error.about(&tool))?;
        off_thread(move || read_output(&tool, &output)).await
    }

    pub fn resolve(&self, tool: &str, ctx: &Context) -> Result<ResolvedTool> {
        let spec = Spec::new(&self.bin_of(tool)?, ctx)
            .map_err(|cause| RunError::Spawn(cause).about(tool))?;
        let path = kit_protocol::env_var(&spec.env, "PATH").unwrap_or_default().into();
        let argv =
            [spec.program.to_string_lossy().into_owned()].into_iter().chain(spec.args).collect();
        Ok(ResolvedTool { argv, path })
    }

    fn bin_of(&self, tool: &str) -> Result<Vec<String>> {
        let manifest = self.installed(tool)?;
        Ok(manifest.ok_or_else(|| self.missing(tool, &Conditions::default(), None))?.bin.clone())
    }
}

/// After `--` the flag would be an operand, so it goes before.
fn with_json_flag(mut args: Vec<String>) -> Vec<String> {
    let options = args.iter().position(|arg| arg == "--").unwrap_or(args.len());
    if !args[..options].iter().any(|arg| arg == "--json") {
        args.insert(options, "--json".into());
    }
    args
}

/// The whole output if that is one envelope, however it is laid out, or else its last line that is.
pub(super) fn find_envelope(stdout: &str) -> Option<Received<'_>> {
    Received::parse(stdout).or_else(|| Received::find(stdout))
}

fn read_output(tool: &str, output: &Output) -> Result<Invocation> {
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    let exit_code = output.status.code();
    match find_envelope(&stdout)
        .and_then(|envelope| RawValue::from_string(envelope.json.into()).ok())
    {
        Some(envelope) => Ok(Invocation { envelope, exit_code, stdout, stderr }),
        None => {
            let message = format!("{tool} printed no envelope and {}", failure_summary(output));
            Err(Error::new(UNREADABLE_OUTPUT, message)
                .with_hint(
                    "under --json a tool prints one envelope; `kitctl conformance` checks that",
                )
                .with_details(json!({ "exitCode": exit_code, "stdout": stdout, "stderr": stderr })))
        }
    }
}
