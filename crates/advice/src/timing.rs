//! Counts the trips of loops and marks what is running, for a timer to sample.
//!
//! ```c
//! for (…) f(i);    =>    { enter(loop); for (…) { trips++; ({ enter(call); f(i); }); } }
//! ```
//!
//! A cleanup undoes each `enter`. What is so short that this would show is left to the code around it.

use crate::probes::around_loops;
use crate::profile::{Counts, Function, Recording};
use crate::{Edits, File};
use parac_analysis::cost::SHORT_LOOP;
use parac_ir::markup::{Call, CallTarget, LoopForm, SourceLoop};

/// Linked into a program that is timed or watched. It writes lines of numbers at exit.
pub const PROFILER: &str = include_str!("profiler.c");
const PROBES: &str = include_str!("timing.c");

impl<'a> File<'a> {
    fn is_short(&self, source: &SourceLoop) -> bool {
        let is_few = |bound| {
            self.effects.words(bound).parse().is_ok_and(|it: i64| (1..=SHORT_LOOP).contains(&it))
        };
        matches!(&source.form, LoopForm::Counting(it) if it.comparison.starts_with('<') && is_few(&it.bound))
            && self.loops_in(&source.body).all(|it| self.is_short(it))
            && self.markup.calls_in(&source.body).iter().all(|it| it.target == CallTarget::Library)
    }

    fn timed_loops(&self) -> Vec<&'a SourceLoop> {
        let fits = |it: &&SourceLoop| {
            self.takes_probes(it.body.start) && self.is_entered_at_its_top(&it.bytes)
        };
        self.loops_in(&(0..u32::MAX)).filter(|it| !self.is_short(it)).filter(fits).collect()
    }

    fn timed_calls(&self) -> Vec<&'a Call> {
        let may_be_long = |at: usize| {
            let routine = &self.markup.routines[at];
            self.effects
                .reach(&routine.bytes)
                .iter()
                .any(|it| self.loops_in(&it.bytes).any(|it| !self.is_short(it)))
                || self
                    .effects
                    .calls_from(&routine.bytes)
                    .any(|it| it.target == CallTarget::Unseen || it.name == routine.name)
        };
        let long: Vec<_> = (0..self.markup.routines.len()).map(may_be_long).collect();
        let is_timed = |call: &&Call| match call.target {
            CallTarget::Routine(at) => {
                long[at] && !self.markup.routines[at].bytes.contains(&call.bytes.start)
            }
            target => target == CallTarget::Unseen,
        };
        // A compound literal would end with the probe's block.
        let fits = |it: &&Call| {
            self.takes_probes(it.bytes.start)
                && !self.tokens.words(it.bytes.clone()).any(|it| it == "{")
        };
        self.markup.calls.iter().filter(is_timed).filter(fits).collect()
    }

    /// `number` tells the file from the others of its program.
    pub fn with_timing(&self, number: usize) -> Vec<u8> {
        let (loops, calls, mut edits) = (self.timed_loops(), self.timed_calls(), Edits::default());
        let count = loops.len() + calls.len();
        self.define(
            &mut edits,
            &format!("enum {{ __parac_file = {number}, __parac_sites = {count} }};\n{PROBES}"),
        );
        let enter = |at| {
            format!(
                "struct __parac_visit __parac_visit{at} __attribute__((__cleanup__(__parac_leave))) = __parac_enter({at});"
            )
        };
        around_loops(&mut edits, &loops, |at| [enter(at), format!("__parac_visit{at}.trips++;")]);
        for (at, call) in (loops.len()..).zip(calls) {
            edits.insert(call.bytes.start, format!("({{ {} ", enter(at)));
            edits.insert(call.bytes.end, "; })");
        }
        edits.apply(self.text)
    }

    /// Reads what the program of [`Self::with_timing`] wrote.
    pub fn recording(&self, number: usize, report: &str) -> Recording {
        let mut recording = Recording::default();
        for routine in &self.markup.routines {
            let function =
                Function { fingerprint: self.fingerprint(&routine.bytes), ..Function::default() };
            recording.functions.insert(routine.name.clone(), function);
        }
        let (loops, calls) = (self.timed_loops(), self.timed_calls());
        recording.seconds =
            rows(report, "run").find_map(|it| it.first().copied()).unwrap_or(0) as f64 / 1e6;
        for row in rows(report, "site") {
            let [file, site, microseconds, entries, trips] = row[..] else { continue };
            let site = site as usize;
            let start = loops
                .get(site)
                .map(|it| it.bytes.start)
                .or_else(|| Some(calls.get(site - loops.len())?.bytes.start));
            let Some(start) = start.filter(|_| file == number as u64) else { continue };
            let (name, token) = self.spot(start);
            let function = recording.functions.entry(name).or_default();
            let list = if site < loops.len() { &mut function.loops } else { &mut function.calls };
            list.push(Counts {
                token,
                seconds: microseconds as f64 / 1e6,
                entries,
                trips,
                watched: None,
            });
        }
        recording
    }

    /// The function at an offset, and how many of its tokens come before that.
    pub(crate) fn spot(&self, offset: u32) -> (String, usize) {
        let routine = self.markup.routine_at(offset);
        (routine.name.clone(), self.tokens.words(routine.bytes.start..offset).count())
    }
}

/// The numbers in those lines of the profiler's report that start with a word.
pub(crate) fn rows<'r>(report: &'r str, kind: &'r str) -> impl Iterator<Item = Vec<u64>> + 'r {
    let lines = report.lines().filter_map(move |it| it.strip_prefix(kind));
    lines.map(|it| it.split_whitespace().flat_map(str::parse).collect())
}
