use crate::measure::Report;

pub fn run(_report: &mut Report) {}
