//! `parac verify`: builds a program with and without parac, runs both and compares them.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, ensure};
use bstr::ByteSlice;

use crate::backend::words;
use crate::cleanup::{exit_code, write_atomically};
use crate::flags::{response, table};
use crate::link::{link, mpi};
use crate::verify::{Clock, Comparison, Run, Sandbox, excerpt};

/// How many lines or paragraphs of one kind the report shows.
const SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Options {
    /// Run the parallel build on this many MPI ranks of this machine; implies -fparac-mpi
    #[arg(short = 'n', value_name = "RANKS", value_parser = mpi::ranks())]
    ranks: Option<u32>,
}

pub fn verify(typed: &[OsString], arguments: &[OsString], options: &Options) -> Result<u8> {
    let mut out = io::stdout();
    // Isolating a run takes a preloaded library, which a static program would not load.
    let mut typed = response::expand(typed.to_vec())?;
    typed.retain(|word| !table::listed("-static --static -static-pie", &word.to_string_lossy()));
    let mut session = super::open_program(&typed)?;
    session.back_end.stop_the_clock();
    let loose = session.line.has(table::LOOSE_MATH);
    let exact = ["-fno-fast-math", "-fno-unsafe-math-optimizations"];
    session.line.append(words![..exact.into_iter().filter(|_| loose), "-ffp-contract=off"])?;
    let also = if loose { ", and so is fast math" } else { "" };
    writeln!(out, "Fusing of multiply and add is off in both builds (-ffp-contract=off){also}.")?;

    let serial = session.back_end.fresh_path("serial")?;
    let parallel = session.back_end.fresh_path("parallel")?;
    let has_processes = session.has_parac() || crate::fortran::has_processes(&session);
    let mut status = if has_processes {
        writeln!(out, "The serial build runs all processes on one thread.")?;
        let typed = session.line.clone();
        session.line.append(words!["-o", &serial])?;
        session.is_reference = true;
        let status = link(&session)?;
        (session.line, session.is_reference) = (typed, false);
        status
    } else {
        session.back_end.show(&words![..&session.line.words, "-o", &serial])?
    };
    if status.success() {
        session.line.mpi |= options.ranks.is_some();
        session.line.append(words!["-w", "-o", &parallel])?;
        status = link(&session)?;
    }
    if !status.success() {
        return Ok(exit_code(status));
    }
    ensure!(session.target()?.runs_runtime(), "verify runs only programs for this machine's ABI");
    if let Some(reason) = session.obstacle()? {
        writeln!(out, "All automatic loops stay serial: {reason}.")?;
    }

    let mut sandbox = Sandbox::new(&session.back_end, super::program_name(&session), arguments)?;
    sandbox.on_one_thread = has_processes.then(|| serial.clone());
    sandbox.on_ranks = options.ranks.filter(|&it| it > 1).map(|ranks| (parallel.clone(), ranks));
    let mut run = |label: &str, program: &Path| -> Result<Run> {
        write!(out, "\n{label:<14}")?;
        out.flush()?;
        let run = sandbox.run(program, Clock::True)?;
        write!(out, "{:9.3} s{}", run.time.as_secs_f64(), remarks(&run))?;
        Ok(run)
    };
    // With the parallel run in the middle, a time of day that the others share is its own too.
    let first = run("serial", &serial)?;
    let tested = run("parallel", &parallel)?;
    let second = run("serial again", &serial)?;
    writeln!(out)?;
    if let (Some(wanted), Ok(stats)) = (env::var_os("PARAC_STATS"), fs::read(&tested.stats)) {
        write_atomically(wanted.as_ref(), &stats)?;
    }

    let serial_time = first.time.min(second.time);
    let mut comparison = Comparison::of(&[&first, &second], &tested)?;
    if !comparison.differences.is_empty() {
        // Coarse timings may agree in both serial runs. A run with a wrong clock exposes them.
        let limit = 2 * serial_time + Duration::from_secs(5);
        let third = sandbox.run(&serial, Clock::Distorted { limit })?;
        if took_the_same_course(&first, &third)? {
            comparison = Comparison::of(&[&first, &second, &third], &tested)?;
        }
    }
    report(&mut out, &comparison, &tested)?;
    let speed_up = serial_time.as_secs_f64() / tested.time.as_secs_f64();
    writeln!(out, "Speed-up: {speed_up:.2}x")?;
    Ok(u8::from(!comparison.differences.is_empty()))
}

/// A program that gave up at a time limit says nothing about which of its words are timings.
fn took_the_same_course(one: &Run, other: &Run) -> Result<bool> {
    let lines = |run: &Run| fs::read(&run.stdout).map(|text| text.lines().count());
    Ok(one.status == other.status
        && one.changes.len() == other.changes.len()
        && lines(one)? == lines(other)?)
}

fn remarks(run: &Run) -> String {
    let mut remarks = String::new();
    if !run.status.success() {
        remarks += &format!("   {}", run.status);
    }
    let stats = fs::read(&run.stats).unwrap_or_default();
    if let Ok(stats) = serde_json::from_slice::<serde_json::Value>(&stats) {
        let (threads, regions) = (&stats["threads"], &stats["parallel_regions"]);
        let ranks = stats["ranks"].as_u64().filter(|&it| it > 1);
        remarks.extend(ranks.map(|ranks| format!("   ranks: {ranks}")));
        remarks += &format!("   threads: {threads}, parallel regions entered: {regions}");
    }
    remarks
}

fn report(out: &mut impl Write, comparison: &Comparison, parallel: &Run) -> Result<()> {
    let Comparison { noise, differences } = comparison;
    let stdout = fs::read(&parallel.stdout)?;
    section(out, "Output of the parallel build:", stdout.lines().map(excerpt))?;
    if !parallel.status.success() {
        let stderr = fs::read(&parallel.stderr)?;
        section(out, "Its standard error:", stderr.lines().map(excerpt))?;
    }
    section(out, "Varies between serial runs, and so was not compared:", noise.iter().cloned())?;
    section(out, "Differences:", differences.iter().cloned())?;
    writeln!(out)?;
    if !parallel.enforced {
        writeln!(out, "This kernel has no Landlock: only writes through libc were isolated.")?;
    }
    let files = match parallel.changes.len() {
        0 => "no files written".into(),
        1 => "the same file written".into(),
        count => format!("the same {count} files written"),
    };
    if differences.is_empty() {
        let except = if noise.is_empty() { "" } else { ", apart from what varies" };
        writeln!(out, "Same exit status, same output, {files}{except}.")?;
    } else {
        writeln!(out, "The parallel build DIFFERS from the serial build.")?;
    }
    Ok(())
}

fn section(
    out: &mut impl Write,
    title: &str,
    mut items: impl Iterator<Item = String>,
) -> io::Result<()> {
    for (index, item) in items.by_ref().take(SHOWN).enumerate() {
        if index == 0 {
            writeln!(out, "\n{title}")?;
        }
        writeln!(out, "  {item}")?;
    }
    match items.count() {
        0 => Ok(()),
        more => writeln!(out, "  ... and {more} more"),
    }
}
