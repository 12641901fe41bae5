//! Timing, and the table that it goes into.

use std::{
    path::PathBuf,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The time of a whole process, which must succeed.
pub fn process(command: &mut Command) -> Duration {
    time(|| assert!(command.stdout(Stdio::null()).status().unwrap().success(), "{command:?}"))
}

/// The median of each sampler. They take turns in blocks, so that the machine's mood falls on all
/// alike, after a tenth as many samples to warm up.
pub fn medians<const N: usize>(
    samples: usize,
    mut samplers: [&mut dyn FnMut() -> Duration; N],
) -> [Duration; N] {
    let block = samples.div_ceil(10);
    let mut taken = [const { Vec::new() }; N];
    for round in 0..=samples.div_ceil(block) {
        for (sampler, taken) in samplers.iter_mut().zip(&mut taken) {
            taken.extend((0..block).map(|_| sampler()).filter(|_| round > 0));
        }
    }
    taken.map(|mut samples| {
        samples.sort();
        samples[samples.len() / 2]
    })
}

/// The real Node executable, not a version manager's shim.
pub fn node() -> PathBuf {
    let output = Command::new("node").args(["-p", "process.execPath"]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// Where `run` has installed the baselines and the agents.
pub fn cache() -> PathBuf {
    std::env::var_os("KIT_CI_CACHE").expect("start this with tests/bench/run").into()
}

#[derive(Clone, Copy)]
pub enum Target {
    /// The baseline takes at least this many times as long.
    Faster(f64),
    /// kit takes at most this many times as long as the baseline.
    Within(f64),
    /// Shown for its own sake.
    None,
    /// The same, for a size, which is not faster or slower.
    Size,
}

pub struct Report {
    missed: usize,
}

impl Report {
    pub fn start() -> Self {
        println!(
            "| Work | kit | Baseline | Its figure | Ratio | Target | Holds |\n|---|---|---|---|---|---|---|"
        );
        Self { missed: 0 }
    }

    pub fn row(
        &mut self,
        work: &str,
        ours: Duration,
        baseline: &str,
        theirs: Duration,
        target: Target,
    ) {
        let ratio = ours.as_secs_f64() / theirs.as_secs_f64();
        self.figures(
            work,
            &format!("{ours:.2?}"),
            baseline,
            &format!("{theirs:.2?}"),
            ratio,
            target,
        );
    }

    /// A row in any unit. `ratio` is kit's figure over the baseline's.
    pub fn figures(
        &mut self,
        work: &str,
        ours: &str,
        baseline: &str,
        theirs: &str,
        ratio: f64,
        target: Target,
    ) {
        let (faster, slower) = (format!("{:.1}x faster", 1.0 / ratio), format!("{ratio:.2}x"));
        let (ratio, target, holds) = match target {
            Target::Faster(times) => {
                (faster, format!("{times}x faster"), Some(1.0 / ratio >= times))
            }
            Target::Within(times) => (slower, format!("within {times}x"), Some(ratio <= times)),
            Target::Size => (slower, String::new(), None),
            Target::None => (if ratio < 1.0 { faster } else { slower }, String::new(), None),
        };
        self.missed += usize::from(holds == Some(false));
        let holds = holds.map_or("", |holds| if holds { "yes" } else { "**no**" });
        println!("| {work} | {ours} | {baseline} | {theirs} | {ratio} | {target} | {holds} |");
    }

    pub fn finish(self) {
        println!("\nTargets missed: {}", self.missed);
    }
}
