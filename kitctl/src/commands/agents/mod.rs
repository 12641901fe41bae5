//! Commands that find coding agents and run them.

mod cancel;
mod list;
mod run;
mod runs;

commands! {
    Agents(list::Agents),
    Run(run::Run),
    Runs(runs::Runs),
    Cancel(cancel::Cancel),
}
