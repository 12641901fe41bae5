//! A line on stderr that shows that something slow is still going on.

use std::{
    io::{IsTerminal, Write},
    sync::mpsc::{self, RecvTimeoutError},
    thread::JoinHandle,
    time::{Duration, Instant},
};

/// Anything quicker than this shows nothing.
const TICK: Duration = Duration::from_millis(400);

/// Rubs its line out when dropped.
pub struct Progress(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

impl Progress {
    pub fn start(doing: &str, wanted: bool) -> Self {
        Self((wanted && std::io::stderr().is_terminal()).then(|| {
            let (alive, ended) = mpsc::channel();
            let (doing, start) = (crate::text::line(doing), Instant::now());
            let ticker = std::thread::spawn(move || {
                let mut shown = 0;
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    let line = format!("{doing:.60}… {}s", start.elapsed().as_secs());
                    shown = line.chars().count();
                    let _ = write!(std::io::stderr(), "\r{line}");
                }
                if shown > 0 {
                    let _ = write!(std::io::stderr(), "\r{:shown$}\r", "");
                }
            });
            (alive, ticker)
        }))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((alive, ticker)) = self.0.take() {
            drop(alive);
            let _ = ticker.join();
        }
    }
}
