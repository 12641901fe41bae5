//! Runs of agents with no terminal: a [`plan`], a [`process`], its [`output`], an [`outcome`].

mod facts;
mod outcome;
pub mod output;
mod plan;
mod process;
mod schema;

use std::sync::Arc;

pub use facts::{describe, run_env};
use indexmap::IndexMap;
use kit_protocol::{
    Context, Error, ErrorCode, Result,
    headless::{
        RUNS_AT_ONCE, RunAgent, RunEvent, RunInfo, RunInvocation, RunResult, StreamAgent, TIMEOUT,
    },
    text,
};
pub use outcome::parse_output;
use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    time::{Instant, timeout},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use self::{outcome::Outcome, plan::Draft, process::Process};
use crate::{
    host::{Busy, Host},
    os::off_thread,
};

/// With this many waiting for a subscriber, the agent is made to wait too.
const EVENTS_WAITING: usize = 256;

pub struct Runs {
    host: Arc<Host>,
    slots: Arc<Semaphore>,
    live: Mutex<IndexMap<String, Live>>,
}

#[derive(Clone)]
struct Live {
    info: RunInfo,
    cancel: CancellationToken,
    ended: CancellationToken,
}

/// A run's place in the list and among the [`RUNS_AT_ONCE`], given up when this is dropped.
struct Place {
    runs: Arc<Runs>,
    id: String,
    _held: (OwnedSemaphorePermit, Busy, DropGuard),
}

impl Drop for Place {
    fn drop(&mut self) {
        self.runs.live.lock().shift_remove(&self.id);
    }
}

impl Runs {
    pub fn new(host: &Arc<Host>) -> Arc<Self> {
        let slots = Arc::new(Semaphore::new(RUNS_AT_ONCE));
        Arc::new(Self { host: host.clone(), slots, live: Mutex::default() })
    }

    pub async fn run(self: Arc<Self>, run: RunAgent, ctx: Context) -> Result<RunResult> {
        let mut events = self.stream(StreamAgent { run, quiet: true }, ctx).await?;
        loop {
            match events.recv().await.ok_or_else(|| Error::internal("the run was lost"))? {
                RunEvent::Result(result) => return Ok(*result),
                RunEvent::Failed { error, failure } => {
                    return off_thread(move || Err(error.with_details(failure))).await;
                }
                _ => {}
            }
        }
    }

    /// Returns once the agent has started. Dropping the receiver ends the run.
    pub async fn stream(
        self: Arc<Self>,
        request: StreamAgent,
        ctx: Context,
    ) -> Result<mpsc::Receiver<RunEvent>> {
        let slot = self.slots.clone().try_acquire_owned().map_err(|_| {
            Error::limit(format!("the limit of {RUNS_AT_ONCE} runs at once is reached"))
                .with_hint("wait for one to end; `kitctl runs` lists them")
        })?;
        let (start, started_at, host) = (Instant::now(), text::now(), self.host.clone());
        let plan = off_thread(move || Draft::new(request, ctx, &host)?.into_plan()).await?;
        let process = timeout(plan.timeout, Process::start(&plan)).await.unwrap_or_else(|_| {
            Err(Error::new(TIMEOUT, format!("{} did not start in time", plan.agent.title)))
        });
        let process = process.map_err(|error| outcome::before_start(error, Some(plan.agent.id)))?;

        let (id, agent, pid) = (plan.id.clone(), plan.agent.id, process.pid());
        let (access, cwd) = (plan.access, plan.world.cwd().to_owned());
        let info = RunInfo { id: id.clone(), agent, pid, access, cwd, started_at };
        let live = Live { info, cancel: CancellationToken::new(), ended: CancellationToken::new() };
        self.live.lock().insert(id.clone(), live.clone());
        let place =
            Place { id, _held: (slot, self.host.busy(), live.ended.drop_guard()), runs: self };
        let (sender, receiver) = mpsc::channel(EVENTS_WAITING);
        let _ = sender.try_send(RunEvent::Started(live.info));
        tokio::spawn(async move {
            let time_left = plan.timeout.saturating_sub(start.elapsed());
            let (ending, output) = process.follow(&plan, time_left, &live.cancel, &sender).await;
            let outcome = Outcome { plan, ending, duration: start.elapsed() };
            let last = off_thread(move || Ok(outcome.last_events(output.take()))).await;
            // Before the caller hears, so that it can start its next run at once.
            drop(place);
            for event in last.unwrap_or_else(|error| vec![outcome::lost(error)]) {
                let _ = sender.send(event).await;
            }
        });
        Ok(receiver)
    }

    pub fn list(&self) -> Vec<RunInfo> {
        self.live.lock().values().map(|live| live.info.clone()).collect()
    }

    pub async fn cancel(&self, id: &str) -> Result<RunInfo> {
        let live = self.live.lock().get(id).cloned().ok_or_else(|| {
            Error::new(ErrorCode::NOT_FOUND, format!("no run in progress has the id {id:.100}"))
                .with_hint("`kitctl runs` lists them")
        })?;
        live.cancel.cancel();
        live.ended.cancelled().await;
        Ok(live.info)
    }

    pub fn invocation(&self, run: RunAgent, ctx: &Context) -> Result<RunInvocation> {
        let call = Draft::new(StreamAgent { run, quiet: true }, ctx.clone(), &self.host)?.call;
        let (args, stdin, env, cwd) = (call.args, call.stdin, call.env, call.cwd);
        Ok(RunInvocation { args, stdin, env, cwd, files: call.files })
    }
}
