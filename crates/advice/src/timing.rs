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
use parac_ir::markup::{Bytes, Call, CallTarget, LoopForm, SourceLoop};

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

    /// Whether some code may be entered again while it runs.
    fn may_nest(&self, bytes: &Bytes) -> bool {
        let own = &self.markup.routine_at(bytes.start).name;
        self.effects.calls_from(bytes).any(|it| it.target == CallTarget::Unseen || it.name == *own)
    }

    /// The body of its callee, if the call takes the time of the loops there: they are all that the
    /// callee has, and nothing else calls it. Such a call is only counted.
    fn stand_in(&self, call: &Call) -> Option<&'a Bytes> {
        let CallTarget::Routine(at) = call.target else { return None };
        let (markup, body) = (self.markup, &self.markup.routines[at].body);
        let uses =
            markup.calls.iter().chain(&markup.function_values).filter(|it| it.name == call.name);
        let is_repeated = markup.loops.iter().any(|it| it.bytes.contains(&call.bytes.start));
        let is_timed = |it: &SourceLoop| {
            self.takes_probes(it.body.start) && self.is_entered_at_its_top(&it.bytes)
        };
        (is_repeated
            && markup.calls_in(body).is_empty()
            && !self.unit.exported.contains(&call.name)
            && uses.count() == 1
            && self.loops_in(body).all(is_timed))
        .then_some(body)
    }

    /// `number` tells the file from the others of its program.
    pub fn with_timing(&self, number: usize) -> Vec<u8> {
        let (loops, calls, mut edits) = (self.timed_loops(), self.timed_calls(), Edits::default());
        let count = loops.len() + calls.len();
        self.define(
            &mut edits,
            &format!("enum {{ __parac_file = {number}, __parac_sites = {count} }};\n{PROBES}"),
        );
        let mark = |bytes: &Bytes| if self.may_nest(bytes) { "summed" } else { "stored" };
        let enter = |at, mark| {
            format!(
                "struct __parac_visit __parac_visit{at} __attribute__((__cleanup__(__parac_leave))) = __parac_enter({at}, __parac_{mark});"
            )
        };
        around_loops(&mut edits, &loops, |at| {
            [enter(at, mark(&loops[at].bytes)), format!("__parac_visit{at}.trips++;")]
        });
        for (at, call) in (loops.len()..).zip(calls) {
            let mark = if self.stand_in(call).is_some() { "unmarked" } else { mark(&call.bytes) };
            edits.insert(call.bytes.start, format!("({{ {} ", enter(at, mark)));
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
        let sites = Vec::from_iter(
            rows(report, "site").filter(|it| it.len() == 5 && it[0] == number as u64),
        );
        let time_in = |body: &Bytes| {
            let is_outermost = |it: &&SourceLoop| {
                body.contains(&it.bytes.start)
                    && !loops.iter().any(|around| around.body.contains(&it.bytes.start))
            };
            let own =
                sites.iter().filter(|row| loops.get(row[1] as usize).is_some_and(is_outermost));
            own.map(|row| row[2]).sum()
        };
        for row in &sites {
            let [_, site, microseconds, entries, trips] = row[..] else { continue };
            let site = site as usize;
            let call = site.checked_sub(loops.len()).and_then(|at| calls.get(at));
            let start = loops.get(site).map(|it| it.bytes.start).or(call.map(|it| it.bytes.start));
            let Some(start) = start else { continue };
            let microseconds = call.and_then(|it| self.stand_in(it)).map_or(microseconds, time_in);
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
pub fn rows<'r>(report: &'r str, kind: &'r str) -> impl Iterator<Item = Vec<u64>> + 'r {
    let lines = report.lines().filter_map(move |it| it.strip_prefix(kind));
    lines.map(|it| it.split_whitespace().flat_map(str::parse).collect())
}
