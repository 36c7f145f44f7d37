//! `PARAC_EXPLAIN=1`: what the host decided for each loop as the program ran, told at its end.

use crate::environment::{complain, switch};
use crate::protocol::identity::Site;
use crate::protocol::spin::Spin;
use alloc::collections::BTreeMap;
use alloc::string::String;
use core::fmt::{self, Display, Formatter, Write};
use core::sync::atomic::AtomicI32;
use core::sync::atomic::Ordering::Relaxed;

/// Why a loop that ranks could share has run on the host.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    NoGain,
    Losses,
    NotAlone,
    Library,
    Unmirrored,
    Doubtful,
}

/// A run on the ranks.
#[derive(Clone, Copy, Default)]
pub struct Tour {
    pub ranks: usize,
    pub bytes: usize,
    /// The part of them that came home at its end, since their pages cannot be guarded.
    pub homeless_bytes: usize,
}

#[derive(Default)]
struct Entry {
    tours: usize,
    /// The most ranks, and the sums of the bytes.
    all: Tour,
    refusals: BTreeMap<Refusal, usize>,
}

/// The process that keeps it, which a forked child is not. 0 if none is wanted.
static KEEPER: AtomicI32 = AtomicI32::new(0);
/// A library's name is copied, since it may be unloaded.
static ENTRIES: Spin<BTreeMap<(String, i32), Entry>> = Spin::new(BTreeMap::new());

pub fn start() {
    if switch(c"PARAC_EXPLAIN") == Some(true) {
        KEEPER.store(crate::pool::thread::process_id(), Relaxed);
    }
}

fn is_kept() -> bool {
    let keeper = KEEPER.load(Relaxed);
    keeper != 0 && keeper == super::unwatched(crate::pool::thread::process_id)
}

pub fn note(site: Site, outcome: Result<Tour, Refusal>) {
    if !is_kept() {
        return;
    }
    let (Site { file, line }, mut name) = (site, String::new());
    super::unwatched(|| {
        let _ = write!(name, "{file}");
        let mut entries = ENTRIES.lock();
        let entry = entries.entry((name, line)).or_default();
        match outcome {
            Ok(tour) => {
                entry.tours += 1;
                entry.all.ranks = entry.all.ranks.max(tour.ranks);
                entry.all.bytes += tour.bytes;
                entry.all.homeless_bytes += tour.homeless_bytes;
            }
            Err(refusal) => *entry.refusals.entry(refusal).or_default() += 1,
        }
    });
}

pub fn report() {
    if !is_kept() {
        return;
    }
    for ((file, line), Entry { tours, all, refusals }) in ENTRIES.lock().iter() {
        if *tours > 0 {
            let (runs, ranks) = (Runs(*tours), all.ranks);
            let (bytes, homeless) = (all.bytes / tours, all.homeless_bytes / tours);
            complain(format_args!(
                "{file}:{line}: {runs} on up to {ranks} ranks, with {bytes} bytes a run, \
                 of which {homeless} came home because they could not stay"
            ));
        }
        for (refusal, &count) in refusals {
            complain(format_args!("{file}:{line}: {} on the host, since {refusal}", Runs(count)));
        }
    }
}

struct Runs(usize);

impl Display for Runs {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} run{}", self.0, if self.0 == 1 { "" } else { "s" })
    }
}

impl Display for Refusal {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::NoGain => "the ranks would not have paid",
            Self::Losses => "the ranks had been taking longer than the host alone",
            Self::NotAlone => "other threads, processes or goals may have been running",
            Self::Library => "it is in a shared library",
            Self::Unmirrored => "the elements have no free addresses for its data",
            Self::Doubtful => "it may touch memory that is not known to be there",
        })
    }
}
