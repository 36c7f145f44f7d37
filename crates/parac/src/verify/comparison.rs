//! Compares the parallel run with the serial ones: exit status, standard output and files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use bstr::ByteSlice;

use super::noise::{Difference, Noise, judge};
use super::sandbox::{Change, Run};

/// Paragraphs for the report.
#[derive(Default)]
pub struct Comparison {
    pub noise: Vec<String>,
    pub differences: Vec<String>,
}

impl Comparison {
    pub fn of(serial: &[&Run], parallel: &Run) -> Result<Self> {
        let mut comparison = Self::default();
        let (first, second) = (serial[0].status, serial[1].status);
        if first != second {
            comparison.noise.push(format!("how it ends: {first}, then {second}"));
        }
        if ![first, second].contains(&parallel.status) {
            let found = parallel.status;
            comparison.differences.push(format!("how it ends\n{}", sides(first, found)));
        }
        let outputs: Vec<&Path> = serial.iter().map(|run| run.stdout.as_path()).collect();
        comparison.contents("standard output", &outputs, &parallel.stdout)?;
        comparison.files(serial, parallel)?;
        Ok(comparison)
    }

    fn files(&mut self, serial: &[&Run], parallel: &Run) -> Result<()> {
        let in_all = |path: &&PathBuf| serial.iter().all(|run| run.changes.contains_key(*path));
        let steady: BTreeSet<_> = serial[0].changes.keys().filter(in_all).collect();
        for &path in &steady {
            let changes: Vec<_> = serial.iter().map(|run| &run.changes[path]).collect();
            self.file(path, &changes, parallel.changes.get(path))?;
        }
        // Files with a time or a process id in their names are paired in order.
        let others = |run| paths_besides(run, &steady);
        let (renamed, found): (Vec<_>, _) =
            (serial.iter().map(|run| others(run)).collect(), others(parallel));
        if renamed.iter().any(|paths| paths.len() != renamed[0].len()) {
            self.noise.push("the number of files written; only the common ones compared".into());
            return Ok(());
        }
        for (at, path) in renamed[0].iter().enumerate() {
            self.noise.push(format!("the name of {}", short(path)));
            let changes: Vec<_> =
                serial.iter().zip(&renamed).map(|(run, paths)| &run.changes[paths[at]]).collect();
            self.file(path, &changes, found.get(at).map(|&path| &parallel.changes[path]))?;
        }
        for &path in found.iter().skip(renamed[0].len()) {
            let sides = sides(describe(None), describe(parallel.changes.get(path)));
            self.differences.push(format!("{}\n{sides}", short(path)));
        }
        Ok(())
    }

    fn file(&mut self, path: &Path, serial: &[&Change], parallel: Option<&Change>) -> Result<()> {
        let written: Option<Vec<_>> = serial.iter().map(|change| change.content()).collect();
        if let (Some(written), Some(found)) = (written, parallel.and_then(Change::content)) {
            return self.contents(&short(path), &written, found);
        }
        let (expected, found) = (describe(Some(serial[0])), describe(parallel));
        if serial.iter().any(|&other| describe(Some(other)) != expected) {
            self.noise.push(format!("what becomes of {}", short(path)));
        } else if expected != found {
            self.differences.push(format!("{}\n{}", short(path), sides(expected, found)));
        }
        Ok(())
    }

    fn contents(&mut self, name: &str, serial: &[&Path], parallel: &Path) -> Result<()> {
        let serial = serial.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
        let parallel = fs::read(parallel)?;
        let judgement = judge(&serial.iter().map(Vec::as_slice).collect::<Vec<_>>(), &parallel);
        self.noise.extend(judgement.noise.iter().map(|noise| match *noise {
            Noise::Line(number, [one, other]) => {
                let [one, other] = excerpts(one, other);
                format!("{name}, line {number}\n    {one}\n    {other}")
            }
            Noise::Lines(number) => format!("{name}, the number of lines from line {number} on"),
            Noise::Bytes(count) => format!("{name}, {count} of its {} bytes", serial[0].len()),
        }));
        self.differences.extend(judgement.difference.map(|difference| match difference {
            Difference::Line { number, serial, parallel } => {
                let missing = b"(no such line)";
                let [one, other] = excerpts(serial.unwrap_or(missing), parallel.unwrap_or(missing));
                format!("{name}, line {number}\n{}", sides(one, other))
            }
            Difference::Byte { offset } => format!("{name}, from byte {offset} on"),
        }));
        Ok(())
    }
}

impl Change {
    fn content(&self) -> Option<&Path> {
        if let Self::Written(file) = self { Some(file) } else { None }
    }
}

fn paths_besides<'a>(run: &'a Run, known: &BTreeSet<&PathBuf>) -> Vec<&'a PathBuf> {
    run.changes.keys().filter(|path| !known.contains(path)).collect()
}

fn describe(change: Option<&Change>) -> String {
    match change {
        None => "not touched".into(),
        Some(Change::Written(_)) => "written".into(),
        Some(Change::Removed) => "removed".into(),
        Some(Change::Linked(target)) => format!("linked to {}", target.display()),
    }
}

fn sides(serial: impl std::fmt::Display, parallel: impl std::fmt::Display) -> String {
    format!("    serial:   {serial}\n    parallel: {parallel}")
}

fn short(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    format!("file {}", path.strip_prefix(here).unwrap_or(path).display())
}

const WIDTH: usize = 120;

/// A line that is safe and short enough for a terminal.
pub fn excerpt(line: &[u8]) -> String {
    let mut characters = line.trim_end_with(|c| c == '\n' || c == '\r').chars();
    let visible = |c: char| if c.is_control() && c != '\t' { '\u{fffd}' } else { c };
    let text: String = characters.by_ref().take(WIDTH).map(visible).collect();
    text + if characters.next().is_some() { "..." } else { "" }
}

/// Both lines, from shortly before where they part.
fn excerpts(one: &[u8], other: &[u8]) -> [String; 2] {
    let common = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    [one, other].map(|line| match common > WIDTH * 3 / 4 {
        true => format!("...{}", excerpt(&line[common - WIDTH / 2..])),
        false => excerpt(line),
    })
}
