//! An agent's processes, from their start until none is left.

use std::{io::ErrorKind, process::ExitStatus, time::Duration};

use kit_protocol::{
    Error, Result,
    headless::{FAILED, PROMPT_TOO_LONG, RunEvent, UNAVAILABLE},
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::{ChildStderr, ChildStdout},
    sync::mpsc::Sender,
    time::{Instant, sleep, sleep_until, timeout_at},
};
use tokio_util::sync::CancellationToken;

use super::{output::SharedOutput, plan::Plan};
use crate::os::process::{Pipes, Tree};

/// Between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(3);
/// How long an agent has to exit after its last word.
const LINGER: Duration = Duration::from_secs(5);
/// How long a pipe is waited on after the kill, which on macOS can miss a process that holds it.
const STRAGGLERS: Duration = Duration::from_secs(1);
const CHUNK_BYTES: usize = 64 << 10;

pub enum Ending {
    Exited(ExitStatus),
    /// It had said all, and did not exit.
    Lingered,
    TimedOut,
    Cancelled,
    Overflowed,
    Lost(std::io::Error),
}

pub struct Process {
    tree: Tree,
    pipes: Pipes,
}

impl Process {
    pub async fn start(plan: &Plan) -> Result<Self> {
        if let Some(id) = &plan.resume {
            plan.driver.ready_session(id, &plan.spec, &plan.scratch.0).await?;
        }
        let (tree, pipes) = Tree::spawn(&plan.spec, GRACE).await.map_err(|cause| {
            let code = match cause.kind() {
                ErrorKind::ArgumentListTooLong => PROMPT_TOO_LONG,
                ErrorKind::InvalidInput | ErrorKind::NotADirectory => FAILED,
                _ => UNAVAILABLE,
            };
            Error::new(code, format!("{} did not start: {cause}", plan.spec.program.display()))
        })?;
        Ok(Self { tree, pipes })
    }

    pub fn pid(&self) -> u32 {
        self.tree.pid()
    }

    /// Feeds the prompt and passes events on. Returns when every process is gone.
    pub async fn follow(
        self,
        plan: &Plan,
        time_left: Duration,
        cancel: &CancellationToken,
        events: &Sender<RunEvent>,
    ) -> (Ending, SharedOutput) {
        let Self { mut tree, pipes: Pipes { mut stdin, stdout, stderr } } = self;
        let output = SharedOutput::new(plan.driver, plan.max_output);
        let mut reader = Reader::new(stdout, stderr, output);
        let feed = async move {
            // An agent that fails early does not read, and its own message says why.
            let _ = stdin.write_all(plan.stdin.as_bytes()).await;
            let _ = stdin.flush().await;
            drop(stdin);
            std::future::pending().await
        };
        let ending = tokio::select! {
            ending = reader.until_exit(&mut tree, (!plan.quiet).then_some(events)) => ending,
            () = sleep(time_left) => Ending::TimedOut,
            () = cancel.cancelled() => Ending::Cancelled,
            () = events.closed() => Ending::Cancelled,
            never = feed => never,
        };
        // First, since whatever the agent left running holds its pipes open.
        tree.kill().await;
        let is_whole = reader.drain().await;
        match ending {
            Ending::Exited(_) | Ending::Lingered if !is_whole => {
                (Ending::Overflowed, reader.output)
            }
            ending => (ending, reader.output),
        }
    }
}

struct Reader {
    stdout: Pipe<ChildStdout>,
    stderr: Pipe<ChildStderr>,
    output: SharedOutput,
}

impl Reader {
    fn new(stdout: ChildStdout, stderr: ChildStderr, output: SharedOutput) -> Self {
        Self { stdout: Pipe::new(stdout), stderr: Pipe::new(stderr), output }
    }

    async fn until_exit(&mut self, tree: &mut Tree, events: Option<&Sender<RunEvent>>) -> Ending {
        let mut last_word: Option<Instant> = None;
        loop {
            let patience = last_word.unwrap_or_else(Instant::now) + LINGER;
            tokio::select! {
                Some(bytes) = self.stdout.next() => {
                    let Some(progress) = self.output.add_stdout(bytes).await else {
                        return Ending::Overflowed;
                    };
                    while let Some(events) = events {
                        // Room first, so that no event is lost if the run ends meanwhile.
                        let Ok(room) = events.reserve().await else { break };
                        let Some(event) = self.output.next_event() else { break };
                        room.send(event);
                    }
                    if progress.had_records {
                        last_word = progress.finished.then(Instant::now);
                    }
                }
                Some(bytes) = self.stderr.next() => self.output.add_stderr(bytes),
                exit = tree.wait() => return exit.map_or_else(Ending::Lost, Ending::Exited),
                () = sleep_until(patience), if last_word.is_some() => return Ending::Lingered,
            }
        }
    }

    /// Reads what is left in the pipes. False if that takes stdout past its limit.
    async fn drain(&mut self) -> bool {
        let give_up = Instant::now() + STRAGGLERS;
        while let Ok(Some(bytes)) = timeout_at(give_up, self.stdout.next()).await {
            if self.output.add_stdout(bytes).await.is_none() {
                return false;
            }
        }
        let rest = async {
            while let Some(bytes) = self.stderr.next().await {
                self.output.add_stderr(bytes);
            }
        };
        let _ = timeout_at(give_up, rest).await;
        true
    }
}

struct Pipe<R> {
    source: R,
    buffer: Vec<u8>,
}

impl<R: AsyncRead + Unpin> Pipe<R> {
    fn new(source: R) -> Self {
        Self { source, buffer: Vec::with_capacity(CHUNK_BYTES) }
    }

    /// Nothing at its end. Safe to use in `select!`.
    async fn next(&mut self) -> Option<&[u8]> {
        self.buffer.clear();
        let count = self.source.read_buf(&mut self.buffer).await.ok()?;
        (count > 0).then_some(&self.buffer)
    }
}
