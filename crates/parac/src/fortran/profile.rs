//! A Fortran file for `parac profile`: all the nests that can be lifted run as serial C, with probes.
//! The other loops get probes in their Fortran.

use std::path::PathBuf;

use anyhow::Result;
use parac_advice::HOT_SHARE;
use parac_advice::profile::Measured;
use parac_fortran::marked::timing::{Unlifted, add_probes};
use parac_fortran::{Found, PRELUDE};

use super::marks::Marking;
use super::text::Text;
use super::{flags, object};
use crate::flags::Input;
use crate::session::Session;

const PROBES: &str = include_str!("support/probes.c");

/// Tells a file's other loops from the C of any file, in the profiler's report.
fn number(text: &Text) -> u64 {
    text.id % (1 << 30) + (1 << 30)
}

fn probe(text: &Text) -> String {
    format!("parac_{:x}_probe", text.id)
}

fn with_probes(session: &Session, text: &Text) -> Result<(Found, Vec<Unlifted>)> {
    let mut found = nests(session, text)?;
    let (probe, is_plain) = (probe(text), flags::obstacle(&session.line).is_none());
    let sites = text.read(|it| is_plain.then(|| add_probes(it, &probe, &mut found)))?;
    Ok((found, sites.unwrap_or_default()))
}

/// What the profiler reports of the loops that stay with gfortran.
pub fn unlifted(session: &Session, input: &Input, report: &str) -> Result<Vec<Measured>> {
    let text = Text::of(session, input)?;
    let (_, sites) = with_probes(session, &text)?;
    let measured = |row: Vec<u64>| {
        let [file, site, microseconds, entries, trips] = row[..] else { return None };
        let Unlifted { place, procedure, .. } =
            sites.get(site as usize).filter(|_| file == number(&text))?;
        Some(Measured {
            start: 0,
            file: place.file.to_string(),
            line: place.line,
            function: procedure.clone(),
            callee: String::new(),
            seconds: microseconds as f64 / 1e6,
            entries,
            trips,
            watched: None,
        })
    };
    Ok(parac_advice::rows(report, "site").filter_map(measured).collect())
}

/// Tells of the loops that only a directive can help: with a profile, of the hot ones.
pub fn hints(session: &Session) -> Result<String> {
    let (mut hints, times) = (String::new(), crate::advice::measurements);
    for source in session.sources.iter().filter(|it| super::is_source(&it.input)) {
        let (_, sites) = with_probes(session, &Text::of(session, &source.input)?)?;
        let measured = times(session, source)?;
        for Unlifted { place, procedure, reason, .. } in sites.iter().filter(|it| !it.has_directive)
        {
            let share = measured.as_ref().map(|all| {
                all.loop_at(&place.file, place.line).map_or(0.0, |it| it.seconds / all.seconds)
            });
            if share.is_none_or(|it| it > HOT_SHARE) {
                let share = share.map(|it| format!(", with {:.0}% of the time,", 100.0 * it));
                let (file, line, share) = (&place.file, place.line, share.unwrap_or_default());
                hints +=
                    &format!("{file}:{line} in {procedure}{share} stays with gfortran: {reason}\n");
            }
        }
    }
    if !hints.is_empty() {
        hints += "If the iterations of such a loop are independent, write `!$parac parallel` before it.\n";
    }
    Ok(hints)
}

fn nests(session: &Session, text: &Text) -> Result<Found> {
    let mut found = text.read(parac_fortran::search)?.unwrap_or_default();
    found.refuse(|_| flags::obstacle(&session.line));
    Ok(found)
}

pub fn lifted(session: &Session, input: &Input) -> Result<Vec<u8>> {
    let found = nests(session, &Text::of(session, input)?)?;
    Ok(found.nests.iter().fold(PRELUDE.to_owned(), |all, it| all + &it.c).into_bytes())
}

/// `c` is [`lifted`] C with probes.
pub fn object(session: &Session, input: &Input, c: &[u8]) -> Result<PathBuf> {
    let text = Text::of(session, input)?;
    let (found, sites) = with_probes(session, &text)?;
    let probes = PROBES
        .replace("UNLIFTED_SITES", &sites.len().to_string())
        .replace("UNLIFTED_FILE", &number(&text).to_string())
        .replace("UNLIFTED_PROBE", &probe(&text));
    let c = &[c, b"\n", probes.as_bytes()].concat();
    let fortran = text.read(|it| parac_fortran::rewrite(it, &found))?;
    object::build(session, input, Ok(fortran), Some(c), &mut Marking::default()).map(|it| it.0)
}
