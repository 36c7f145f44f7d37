//! What some trials found, and how much of parac they reached.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use crate::trial::Site;
use crate::{Build, Choice};

#[derive(Default)]
pub struct Report {
    /// Of the forced builds that gave the right result, like the next.
    pub families: BTreeMap<String, Share>,
    /// For each technique that `explain` names, the explained programs that have it.
    pub techniques: BTreeMap<String, Share>,
    pub unforced: Share,
    pub too_slow: u64,
    /// Programs that differed, but that a sanitizer rejected.
    pub undefined: Vec<String>,
    pub failures: Vec<Failure>,
    /// Why some files could not be tried.
    pub errors: Vec<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Share {
    pub programs: u64,
    /// Those in which transformed code ran.
    pub transformed: u64,
}

/// It displays as a C file whose first line says how it fails.
pub struct Failure {
    pub seed: u64,
    pub build: Build,
    pub symptom: String,
    pub source: String,
}

impl Report {
    /// Counts a program that gave the right result, and entered transformed code so many times.
    pub(crate) fn count<'a>(
        &mut self,
        build: Build,
        family: &str,
        sites: impl Iterator<Item = &'a Site>,
        entries: u64,
    ) {
        let share = Share { programs: 1, transformed: entries.min(1) };
        if build.choice == Choice::Profitable {
            return self.unforced.add(share);
        }
        self.families.entry(family.into()).or_default().add(share);
        for technique in sites.flat_map(|site| &site.techniques).collect::<BTreeSet<_>>() {
            self.techniques.entry(technique.clone()).or_default().add(share);
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (own, more) in
            [(&mut self.families, other.families), (&mut self.techniques, other.techniques)]
        {
            more.into_iter().for_each(|(name, share)| own.entry(name).or_default().add(share));
        }
        self.unforced.add(other.unforced);
        self.too_slow += other.too_slow;
        self.undefined.extend(other.undefined);
        self.failures.extend(other.failures);
        self.errors.extend(other.errors);
    }

    pub fn forced(&self) -> Share {
        let mut all = Share::default();
        self.families.values().for_each(|share| all.add(*share));
        all
    }
}

impl Share {
    fn add(&mut self, other: Self) {
        self.programs += other.programs;
        self.transformed += other.transformed;
    }

    pub fn percent(self) -> u64 {
        100 * self.transformed / self.programs.max(1)
    }
}

impl Display for Share {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{:>8} {:>11} {:>4}%", self.programs, self.transformed, self.percent())
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (title, rows) in
            [("Family", &self.families), ("Technique, in the explained files", &self.techniques)]
        {
            writeln!(f, "{title:<40} programs transformed")?;
            rows.iter().try_for_each(|(name, share)| writeln!(f, "  {name:<38} {share}"))?;
        }
        writeln!(f, "{:<40} {}", "All with -fparac-force", self.forced())?;
        writeln!(f, "{:<40} {}", "All without it", self.unforced)?;
        self.undefined.iter().try_for_each(|program| writeln!(f, "undefined: {program}"))?;
        self.errors.iter().try_for_each(|error| writeln!(f, "error: {error}"))?;
        let (failures, undefined) = (self.failures.len(), self.undefined.len());
        write!(f, "{failures} failed, {undefined} undefined, {} too slow to try", self.too_slow)
    }
}

impl Failure {
    pub fn summary(&self) -> String {
        let (flags, symptom) =
            (self.build.flags().join(" "), self.symptom.trim().replace('\n', " "));
        format!("seed {} fails with `parac cc {flags} -lm`: {symptom}", self.seed)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "// {}\n{}", self.summary(), self.source)
    }
}
