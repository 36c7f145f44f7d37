//! What a failed check of `-fparac-check` does: `PARAC_CHECK` gives a mode for each severity.

use crate::distant::coherence;
use crate::environment::{complain, setting};
use crate::failure::{STATUS, fail, has_failed, leave_during_exit};
use crate::pool::task::Task;
use crate::protocol::identity::{Site, Text, Who};
use crate::protocol::spin::Spin;
use crate::ranks::ending::{self, Fate};
use crate::ranks::{self, Arrival, HOST, Message, image, output};
use crate::sanitizer;
use arrayvec::ArrayVec;
use core::fmt::{self, Display, Formatter};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicI64};

/// The summary gives a line to this many places, and one total for the rest.
const MOST_PLACES: usize = 100;

/// In the order of `processes.h`.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
#[allow(dead_code, reason = "generated code makes them")]
pub enum Kind {
    OutOfBounds,
    IntegerDivisionByZero,
    IntegerOverflow,
    FloatDivisionByZero,
    FloatOverflow,
    FloatInvalid,
    FalseFact,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Copy)]
enum Mode {
    Stop,
    Count,
    Ignore,
}

const SEVERITIES: [(&str, Severity); 2] =
    [("warning", Severity::Warning), ("error", Severity::Error)];
const MODES: [(&str, Mode); 3] =
    [("stop", Mode::Stop), ("count", Mode::Count), ("ignore", Mode::Ignore)];

#[derive(Clone, Copy)]
pub enum Failure {
    InCode { kind: Kind, what: Text, index: i64, extent: i64, who: Who },
    NeverReceived { id: i64, sender: u32, addressee: u32 },
}

#[derive(Clone, Copy)]
struct Report {
    failure: Failure,
    severity: Severity,
    site: Site,
    rank: u32,
}

struct Summary {
    /// The first report from each place, and how many there were.
    places: ArrayVec<(Report, u64), MOST_PLACES>,
    total: u64,
}

/// A byte for each severity, and a bit above them that is set once checks are on.
static SETTINGS: AtomicI64 = AtomicI64::new(0);
const ON: i64 = 1 << 16;
static SUMMARY: Spin<Summary> = Spin::new(Summary { places: ArrayVec::new_const(), total: 0 });
static AN_ELEMENT_HAS_FAILED: AtomicBool = AtomicBool::new(false);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

pub fn is_on() -> bool {
    SETTINGS.load(Relaxed) != 0
}

pub fn turn_on() {
    if !is_on() {
        let expected =
            format_args!("stop, count or ignore, or a list like error=stop,warning=count");
        SETTINGS.store(ON | setting(c"PARAC_CHECK", expected, parse).unwrap_or(0), Relaxed);
    }
}

/// Later items override earlier ones.
fn parse(text: &[u8]) -> Option<i64> {
    let mut modes = [Mode::Stop; SEVERITIES.len()];
    for item in str::from_utf8(text).ok()?.split(',') {
        match item.split_once('=') {
            Some((severity, mode)) => {
                modes[named(&SEVERITIES, severity)? as usize] = named(&MODES, mode)?;
            }
            None => modes.fill(named(&MODES, item)?),
        }
    }
    Some(i16::from_le_bytes(modes.map(|mode| mode as u8)).into())
}

fn named<T: Copy>(choices: &[(&str, T)], name: &str) -> Option<T> {
    choices.iter().find(|it| it.0.eq_ignore_ascii_case(name.trim_ascii())).map(|it| it.1)
}

pub fn culprit() -> Who {
    Task::acting().map_or(Who::Main, |caller| caller.owner.who)
}

fn mode_for(severity: Severity) -> Mode {
    MODES[usize::from(SETTINGS.load(Relaxed).to_le_bytes()[severity as usize])].1
}

pub fn report(failure: Failure, severity: Severity, site: Site) {
    turn_on();
    let report = Report { failure, severity, site, rank: HOST };
    match mode_for(severity) {
        Mode::Stop if ranks::is_element() && ending::must_abandon() => {
            ranks::send(HOST, report, &[])
        }
        Mode::Count if ranks::is_element() => {
            ranks::send(HOST, report, &[]);
            coherence::note_errand();
        }
        Mode::Stop if IS_EXITING.load(Relaxed) => {
            complain(format_args!("{report}"));
            summarize();
            leave_during_exit();
        }
        Mode::Stop => fail(format_args!("{report}")),
        Mode::Count => sanitizer::unseen(|| SUMMARY.lock().add(report)),
        Mode::Ignore => {}
    }
}

/// An element's report, which it could not end the run for, or which is only counted.
impl Message for Report {
    fn arrive(mut self, arrival: Arrival) {
        (self.site, self.rank) = (arrival.site(self.site), arrival.from);
        if let Failure::InCode { what, who, .. } = &mut self.failure {
            (*what, *who) = (image::text_from(arrival.from, *what), arrival.who(*who));
        }
        turn_on();
        match mode_for(self.severity) {
            Mode::Stop if AN_ELEMENT_HAS_FAILED.swap(true, Relaxed) => {}
            Mode::Stop => {
                output::complain_for(self.rank, format_args!("{self}"));
                Fate::Exit(STATUS).decree();
            }
            Mode::Count | Mode::Ignore => SUMMARY.lock().add(self),
        }
    }
}

/// Does not return if such a report is ending the run.
pub fn heed_elements() {
    if AN_ELEMENT_HAS_FAILED.load(Relaxed) {
        ending::stand_back();
    }
}

/// At exit: makes the last checks, and sums up what was counted.
pub fn conclude(last_checks: impl FnOnce()) {
    if is_on() {
        IS_EXITING.store(true, Relaxed);
        if AN_ELEMENT_HAS_FAILED.load(Relaxed) {
            summarize();
            leave_during_exit();
        }
        if !has_failed() {
            last_checks();
        }
        summarize();
    }
}

fn summarize() {
    let mut summary = SUMMARY.lock();
    let total = summary.total;
    sanitizer::unseen(|| summary.places.sort_unstable_by_key(|(report, _)| report.place()));
    for (report, count) in &summary.places {
        let rank = fmt::from_fn(|out| match report.rank {
            HOST => Ok(()),
            rank => write!(out, "rank {rank}: "),
        });
        match count {
            1 => complain(format_args!("{rank}{report} (1 time)")),
            _ => complain(format_args!("{rank}{report} (the first of {count} times)")),
        }
    }
    match total - summary.places.iter().map(|(_, count)| count).sum::<u64>() {
        0 => {}
        rest => complain(format_args!("and {rest} more in other places")),
    }
    match total {
        0 => {}
        1 => complain(format_args!("1 check failed")),
        _ => complain(format_args!("{total} checks failed")),
    }
}

impl Summary {
    fn add(&mut self, report: Report) {
        self.total += 1;
        let is_same =
            |first: &Report| first.site.line == report.site.line && first.place() == report.place();
        match self.places.iter_mut().find(|(first, _)| is_same(first)) {
            Some((_, count)) => *count += 1,
            None => drop(self.places.try_push((report, 1))),
        }
    }
}

impl Report {
    fn place(&self) -> (Option<&'static [u8]>, i32, Option<u8>) {
        let kind = match self.failure {
            Failure::InCode { kind, .. } => Some(kind as u8),
            Failure::NeverReceived { .. } => None,
        };
        ({ self.site.file }.bytes(), self.site.line, kind)
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}: {}: ", self.site, SEVERITIES[self.severity as usize].0)?;
        match self.failure {
            Failure::NeverReceived { id, sender, addressee } => write!(
                out,
                "message never received: id {id}, from processor {sender} to processor {addressee}"
            ),
            Failure::InCode { kind, what, index, extent, who } => {
                out.write_str(match kind {
                    Kind::OutOfBounds => "subscript out of bounds",
                    Kind::IntegerDivisionByZero => "integer division by zero",
                    Kind::IntegerOverflow => "integer overflow",
                    Kind::FloatDivisionByZero => "floating-point division by zero",
                    Kind::FloatOverflow => "floating-point overflow",
                    Kind::FloatInvalid => "invalid floating-point operation",
                    Kind::FalseFact => "false fact",
                })?;
                if what.bytes().is_some() {
                    write!(out, " in `{what}`")?;
                }
                if kind == Kind::OutOfBounds {
                    write!(out, ": index {index}, extent {extent}")?;
                }
                write!(out, ", in {who}")
            }
        }
    }
}
