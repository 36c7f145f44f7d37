//! What the profiles of a command's sources say of its places. Where they are silent, the cost model
//! speaks.

use parac_advice::profile::{Measured, Measurements};
use parac_ir::Span;

pub const ESTIMATED: &str = "the cost model";
pub const MEASURED: &str = "the profile";

#[derive(Default)]
pub struct Times(pub Vec<Measurements>);

impl Times {
    /// Where they come from, at best.
    pub fn source(&self) -> &'static str {
        if self.0.is_empty() { ESTIMATED } else { MEASURED }
    }

    /// The loop on a line or else its longest call, with the seconds of the whole run.
    fn at(&self, file: &str, line: u32) -> Option<(&Measured, f64)> {
        self.0.iter().find_map(|it| {
            let call = || it.calls_at(file, line).max_by(|a, b| a.seconds.total_cmp(&b.seconds));
            Some((it.loop_at(file, line).or_else(call)?, it.seconds))
        })
    }

    /// Those of one run of what is on a line.
    pub fn seconds_at(&self, file: &str, line: u32) -> Option<f64> {
        self.at(file, line).map(|(it, _)| it.seconds / it.entries.max(1) as f64)
    }

    pub fn share_at(&self, file: &str, line: u32, function: &str) -> Option<f64> {
        let share = self.at(file, line).map(|(it, run)| share(it.seconds, run));
        share.or(self.of(function).map(|_| 0.0))
    }

    /// The entries and the trips of a loop, if a profile knows its function.
    pub fn counts(&self, file: &str, function: &str, span: Span) -> Option<[u64; 2]> {
        self.share_at(file, span.line, function)?;
        let mut loops = self.0.iter().flat_map(|it| &it.loops);
        let own = loops.rfind(|it| it.start == span.start && it.file == file);
        Some(own.map_or([0; 2], |it| [it.entries, it.trips]))
    }

    pub fn share_of_calls(&self, caller: &str, callee: &str) -> Option<f64> {
        let profile = self.of(caller)?;
        let calls = profile.calls.iter().filter(|it| it.function == caller && it.callee == callee);
        Some(share(calls.fold(0.0, |sum, it| sum + it.seconds), profile.seconds))
    }

    /// Of a function that no other calls by its name. Such a call is not timed, but its parts are.
    pub fn share_of_root(&self, function: &str) -> Option<f64> {
        let profile = self.of(function)?;
        if function == "main" {
            return Some(1.0);
        }
        let seconds = |all: &[Measured]| {
            Vec::from_iter(all.iter().filter(|it| it.function == function).map(|it| it.seconds))
        };
        let in_calls = seconds(&profile.calls).into_iter().fold(0.0, |sum, it| sum + it);
        Some(share(seconds(&profile.loops).into_iter().fold(in_calls, f64::max), profile.seconds))
    }

    /// The one in which a function ran, or else one that would have shown it if it had.
    fn of(&self, function: &str) -> Option<&Measurements> {
        let has_changed = self.0.iter().flat_map(|it| &it.changed).any(|it| it == function);
        let ran =
            |it: &&Measurements| it.loops.iter().chain(&it.calls).any(|it| it.function == function);
        self.0.iter().find(ran).or(self.0.first().filter(|_| !has_changed))
    }
}

fn share(seconds: f64, run: f64) -> f64 {
    if run > 0.0 { (seconds / run).min(1.0) } else { 0.0 }
}
