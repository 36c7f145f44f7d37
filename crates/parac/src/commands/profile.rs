//! `parac profile`: runs the serial program, and records where its time goes.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parac_advice::profile::{Measured, Recording};
use parac_advice::{HOT_SHARE, PROFILER, Suspect};
use parac_ir::{Obstacle, Verdict};

use crate::advice::{Entry, Saved, measurements, with_file};
use crate::backend::words;
use crate::cleanup::exit_code;
use crate::session::Session;
use crate::source::Source;
use crate::verify::{Clock, Sandbox};
use crate::{concurrently, fortran, link};

/// Each watched loop around an access adds to its cost.
const MOST_WATCHED: usize = 4;
const SHOWN: usize = 10;

struct Subject<'a> {
    source: &'a Source,
    entry: &'a Entry,
    text: Vec<u8>,
    recording: Recording,
    suspects: Vec<Suspect>,
    /// The Fortran loops that are not in the text.
    unlifted: Vec<Measured>,
}

impl Subject<'_> {
    /// A Fortran file's lifted C has run, but what is saved is about its sketch.
    fn save(&self, session: &Session) -> Result<()> {
        let mut recording = self.recording.clone();
        if fortran::is_source(&self.source.input) {
            let mut measured =
                with_file(session, &self.text, |file| file.measurements(&recording))?;
            measured.loops.extend(self.unlifted.iter().cloned());
            let sketch = session.preprocess_plainly(self.source)?;
            recording = with_file(session, &sketch, |file| file.recording_from(&measured))?;
        }
        self.entry.profile_file.put_recording(recording)
    }
}

pub fn profile(typed: &[OsString], arguments: &[OsString]) -> Result<u8> {
    let mut session = super::open_program(typed)?;
    fortran::sketch::add_to(&mut session)?;
    let status = super::check_sources(&session)?;
    if !status.success() {
        return Ok(exit_code(status));
    }
    ensure!(!session.has_parac(), "only C can be profiled: PARAC has no serial build");
    ensure!(
        !fortran::has_processes(&session),
        "a program with processes has no serial build to profile"
    );
    let mut subjects = Vec::new();
    for source in &session.sources {
        let Some(entry) = session.saved.of(source) else { continue };
        entry.profile_file.profile().context("delete the old profile first")?;
        let text = match fortran::is_source(&source.input) {
            true => fortran::profile::lifted(&session, &source.input)?,
            false => session.preprocess_plainly(source)?,
        };
        subjects.push(Subject {
            source,
            entry,
            text,
            recording: Recording::default(),
            suspects: Vec::new(),
            unlifted: Vec::new(),
        });
    }
    ensure!(
        !subjects.is_empty(),
        "a profile needs a C or Fortran file of yours, given by its name"
    );
    let mut sandbox = Sandbox::new(&session.back_end, super::program_name(&session), arguments)?;

    let timed = subjects
        .iter()
        .enumerate()
        .map(|(at, it)| with_file(&session, &it.text, |file| file.with_timing(at)));
    let timed = timed.collect::<Result<Vec<_>>>()?;
    let report = run(&session, &mut sandbox, &subjects, &timed, "Timing the serial program")?;
    for (at, it) in subjects.iter_mut().enumerate() {
        it.recording = with_file(&session, &it.text, |file| file.recording(at, &report))?;
        if fortran::is_source(&it.source.input) {
            it.unlifted = fortran::profile::unlifted(&session, &it.source.input, &report)?;
        }
        it.save(&session)?;
        it.suspects = suspects(&session, it)?;
    }
    if subjects.iter().any(|it| !it.suspects.is_empty()) {
        let watched = subjects.iter().enumerate().map(|(at, it)| {
            with_file(&session, &it.text, |file| file.with_watches(at, &it.suspects))
        });
        let watched = watched.collect::<Result<Vec<_>>>()?;
        let report = run(
            &session,
            &mut sandbox,
            &subjects,
            &watched,
            "Watching the hot loops that stay serial",
        )?;
        for (at, it) in subjects.iter_mut().enumerate() {
            let Subject { text, suspects, recording, .. } = it;
            with_file(&session, text, |file| file.add_watched(at, suspects, &report, recording))?;
            it.save(&session)?;
        }
    }
    session.saved = Saved::load(&fortran::sketch::as_saved(&session))?;
    summarize(&session)?;
    Ok(0)
}

/// The hottest loops that parac cannot prove parallel, or only on the user's word.
fn suspects(session: &Session, subject: &Subject) -> Result<Vec<Suspect>> {
    let mut measured =
        with_file(session, &subject.text, |file| file.measurements(&subject.recording))?;
    measured.loops.retain(|it| it.seconds > HOT_SHARE * measured.seconds && it.trips > it.entries);
    measured.loops.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    if measured.loops.is_empty() {
        return Ok(Vec::new());
    }
    let sites = session.analyze(&subject.text)?.sites;
    let suspect = |it: &Measured| {
        let site = sites.iter().find(|site| (&site.file, site.line) == (&it.file, it.line))?;
        let name = match &site.verdict {
            Verdict::Serial(Obstacle::Dependence { name, .. })
            | Verdict::InOrder(Obstacle::Dependence { name, .. }, _) => Some(name.clone()),
            Verdict::Serial(Obstacle::TooLittleWork | Obstacle::WrittenOut) => return None,
            verdict @ Verdict::Rewritten(_) if verdict.is_parallel() => return None,
            _ => None,
        };
        Some(Suspect { start: it.start, name, seconds: Some(it.seconds) })
    };
    Ok(measured.loops.iter().filter_map(suspect).take(MOST_WATCHED).collect())
}

/// Builds the program from these texts, runs it, and gives the profiler's report.
fn run(
    session: &Session,
    sandbox: &mut Sandbox,
    subjects: &[Subject],
    texts: &[Vec<u8>],
    title: &str,
) -> Result<String> {
    let back_end = &session.back_end;
    let objects = concurrently::map(&Vec::from_iter(subjects.iter().zip(texts)), |(it, text)| {
        if fortran::is_source(&it.source.input) {
            return fortran::profile::object(session, &it.source.input, text);
        }
        let object = back_end.fresh_path("profiled.o")?;
        session.compile_rewritten(text, &words!["-c", "-o", &object]).map(|()| object)
    });
    let objects =
        subjects.iter().zip(objects).map(|(it, object)| Ok((it.source.position, object?)));
    let inputs = link::arguments(session, &objects.collect::<Result<_>>()?);
    let (profiler, program) = (back_end.fresh_path("profiler.o")?, back_end.fresh_path("program")?);
    let source = back_end.fresh_file("profiler.c", PROFILER.as_bytes())?;
    back_end.ask(&words!["-O2", "-w", "-fPIC", "-c", source, "-o", &profiler])?;
    back_end.ask(&words![..inputs, "-w", "-x", "none", profiler, "-o", &program])?;

    let run = with_progress(title, || sandbox.run(&program, Clock::True))?;
    if !run.status.success() {
        io::stderr().write_all(&fs::read(&run.stderr)?)?;
        eprintln!("parac: warning: the program ended with {}", run.status);
    }
    fs::read_to_string(run.stats.with_extension("profile"))
        .ok()
        .context("the program left no profile; it must return from `main` or call `exit`")
}

fn with_progress<T: Send>(title: &str, work: impl FnOnce() -> T + Send) -> T {
    let (start, (working, ended)) = (Instant::now(), mpsc::channel::<()>());
    let show = move |end| eprint!("{title}: {:.1} s{end}", start.elapsed().as_secs_f64());
    let (period, end) = if io::stderr().is_terminal() { (0.1, '\r') } else { (10.0, '\n') };
    let work = move || {
        let _until_the_end = working;
        work()
    };
    let tick = move || {
        while ended.recv_timeout(Duration::from_secs_f64(period)) == Err(RecvTimeoutError::Timeout)
        {
            show(end);
        }
        show('\n');
    };
    concurrently::both(work, tick).0
}

fn summarize(session: &Session) -> Result<()> {
    let (mut out, mut loops, mut total) = (io::stdout(), Vec::new(), 0.0);
    for source in &session.sources {
        if let Some(measured) = measurements(session, source)? {
            total = measured.seconds;
            let is_fortran = crate::fortran::is_source(&source.input);
            loops.extend(measured.loops.into_iter().map(|mut it| {
                if is_fortran {
                    it.function = crate::fortran::sketch::procedure_of(&it.function).into();
                }
                it
            }));
        }
    }
    loops.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    let sequel = match loops.is_empty() {
        true => "No loop ran, so give it a typical input before you rely on this profile.",
        false => "Its hottest loops:",
    };
    writeln!(out, "The run took {total:.2} s of processor time. {sequel}")?;
    for Measured { file, line, function, seconds, entries, trips, watched, .. } in
        loops.iter().take(SHOWN)
    {
        let share = 100.0 * seconds / total.max(f64::MIN_POSITIVE);
        writeln!(
            out,
            "{share:4.0}%  {file}:{line} in {function}: starts {entries}, trips {trips}"
        )?;
        watched.iter().try_for_each(|it| writeln!(out, "       {it}"))?;
    }
    let paths = session
        .sources
        .iter()
        .filter_map(|it| Some(session.saved.of(it)?.profile_file.path.display().to_string()));
    let paths = Vec::from_iter(paths.collect::<BTreeSet<_>>());
    Ok(writeln!(out, "Saved in {}. Next, try `parac advise`.", paths.join(" and "))?)
}
