//! `platform.*`.

mod constants;
#[cfg(all(test, unix))]
mod vectors;

use std::{io::ErrorKind, path::PathBuf, sync::Arc, time::Duration};

use kit_protocol::{
    Context, Error, Result, limits,
    platform::{
        BatchCommand, COMMAND_FAILED, CommandLine, Constants, ProgramOutput, RUN_TIMEOUT_MS,
        RunProgram, SearchDirs, SearchedDirs, Which,
    },
};
use serde_json::json;

use crate::{
    host::Host,
    os::{
        process::{Leftovers, Run, RunError, Spec, cmd},
        search,
    },
    server::router::Router,
};

pub fn register(router: &mut Router, host: &Arc<Host>) {
    router.blocking(host, |_, which: Which, caller| {
        let ctx = caller.ctx()?;
        Ok(search::which_in(&which.command, ctx, &search_path(&which.dirs, ctx)))
    });
    router.blocking(host, |_, dirs: SearchDirs, caller| {
        let ctx = caller.ctx()?;
        Ok(SearchedDirs {
            all: search_path(&dirs, ctx),
            defaults: search::default_dirs(ctx),
            toolchain: search::toolchain_dirs(ctx),
        })
    });
    router.quick(host, |_, batch: BatchCommand| {
        let args = cmd::arguments(&batch.file, &batch.args)
            .map_err(|cause| Error::invalid_input(cause.to_string()))?;
        Ok(CommandLine { command: cmd::interpreter(&batch.env), args: args.into() })
    });
    router.task(host, async |_, request: RunProgram, caller| run(request, caller.ctx()?).await);
    router.quick(host, |_, _: Constants| Ok(constants::all()));
}

/// A relative folder that the caller names is meant, unlike one that is left on `PATH`.
fn search_path(dirs: &SearchDirs, ctx: &Context) -> Vec<PathBuf> {
    let [before, after] = [&dirs.before, &dirs.after].map(|dirs| {
        let named = dirs.iter().filter(|dir| !dir.as_os_str().is_empty());
        named.map(|dir| ctx.absolute(dir)).collect::<Vec<_>>()
    });
    search::search_path(ctx, &before, &after)
}

async fn run(request: RunProgram, ctx: &Context) -> Result<ProgramOutput> {
    let RunProgram { argv, input, env, cwd, timeout_ms } = request;
    let name = argv.first().ok_or_else(|| Error::invalid_params("argv is empty"))?;
    let explain = |error: RunError| {
        let absent = matches!(&error, RunError::Spawn(io) if io.kind() == ErrorKind::NotFound);
        error.about(name).with_details(json!({ "absent": absent }))
    };
    // A relative program is found from the folder that it starts in, as it is by a shell.
    let ctx = &Context { cwd: Some(ctx.absolute(cwd.unwrap_or_default())), ..ctx.clone() };
    let spec = Spec::with_env(&argv, ctx, env.unwrap_or_else(|| ctx.env.clone()));
    let spec = spec.map_err(RunError::Spawn).map_err(explain)?;
    let run = Run {
        input: input.as_deref().unwrap_or_default().as_bytes(),
        timeout: Duration::from_millis(timeout_ms.unwrap_or(RUN_TIMEOUT_MS)),
        max_output: limits::TOOL_OUTPUT_BYTES,
        leftovers: Leftovers::Keep,
    };
    let output = run.output(&spec).await.map_err(explain)?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    if output.status.success() {
        return Ok(ProgramOutput { stdout, stderr });
    }
    let summary = stderr.trim().lines().next().map(|line| format!(": {line:.300}"));
    let message = format!("{name} ended with {}{}", output.status, summary.unwrap_or_default());
    let details = json!({ "exitCode": output.status.code(), "stdout": stdout, "stderr": stderr });
    Err(Error::new(COMMAND_FAILED, message).with_details(details))
}
