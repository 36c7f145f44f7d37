//! The OpenMP loops of a build that ignores their pragmas.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use bstr::ByteSlice;
use parac_advice::Edits;
use parac_advice::openmp::{Claim, Price, Refusal, claims};
use parac_ir::{Diagnostic, Lines, Obstacle, Site, Verdict};

use super::with_file;
use crate::language;
use crate::pipeline::Compiled;
use crate::report::{Lack, Loop, Report};
use crate::session::Session;

/// Whether rewritten C has loops that rest on a pragma. Its original text would not give them again.
pub fn is_on_trust(c: &[u8]) -> bool {
    c.contains_str("__parac_parallel_for")
}

/// Improves on what parac could prove of a file, or says what its pragmas would add.
pub fn heed_openmp(
    session: &Session,
    text: &[u8],
    compiled: &mut Compiled,
    report: &mut Report,
) -> Result<()> {
    let line = &session.line;
    let is_open = |site: &Site| !site.verdict.is_parallel() && may_gain(&site.verdict);
    if !text.contains_str("pragma omp")
        || session.target()?.dialect(line).obeys_openmp()
        || !compiled.sites.iter().any(is_open)
    {
        return Ok(());
    }
    let price = if line.force { Price::Ignored } else { Price::Counts };
    let mut claims = with_file(session, text, |file| {
        let names = file.names().into_iter();
        let sources: BTreeMap<_, _> =
            names.filter_map(|it| Some((it.clone(), fs::read(it).ok()?))).collect();
        claims(file, &sources, price)
    })?;
    claims.retain(|claim| {
        compiled.sites.iter().any(|it| is_at(claim, &it.file, it.line) && is_open(it))
    });
    if line.trusts_openmp
        && let Some(trusted) = compile(session, text, &mut claims)?
    {
        let before = std::mem::take(&mut report.loops);
        report.loops = trusted.sites.iter().map(Loop::from).collect();
        for it in &mut report.loops {
            let old = before.iter().find(|old| (&old.file, old.line) == (&it.file, it.line));
            it.work = old.map(|old| old.work.clone()).unwrap_or_default();
        }
        *compiled = trusted;
    }
    for claim in &claims {
        let Some(it) = report.loops.iter_mut().find(|it| is_at(claim, &it.file, it.line)) else {
            continue;
        };
        it.reason += &match &claim.edits {
            Ok(_) if line.trusts_openmp => {
                it.lacks = Lack::Nothing;
                ", on the word of its OpenMP pragma".to_owned()
            }
            Ok(_) => "; parac could not prove its OpenMP pragma, which `-fparac-trust-openmp` would take as your word".to_owned(),
            Err(why) => format!("; its OpenMP pragma cannot be taken as your word: {why}"),
        };
    }
    Ok(())
}

fn may_gain(verdict: &Verdict) -> bool {
    !matches!(
        verdict,
        Verdict::Serial(Obstacle::TooLittleWork | Obstacle::Build(_) | Obstacle::WrittenOut)
    )
}

fn is_at(claim: &Claim, file: &str, line: u32) -> bool {
    claim.file == file && *claim.lines.start() == line
}

/// Drops each claim that PARAC has an error for. None if no claim is left.
fn compile(session: &Session, text: &[u8], claims: &mut [Claim]) -> Result<Option<Compiled>> {
    while claims.iter().any(|it| it.edits.is_ok()) {
        let mut edits = Edits::default();
        claims.iter().flat_map(|it| &it.edits).for_each(|it| edits.extend(it));
        let marked = edits.apply(text);
        let Diagnostic { place, message, .. } = match language::compile_marked_c(session, &marked)?
        {
            Ok(compiled) => return Ok(Some(compiled)),
            Err(error) => error,
        };
        let at = Lines::new(&marked).at(place.start);
        let is_to_blame = |it: &Claim| {
            it.edits.is_ok() && it.file.as_bytes() == at.file() && it.lines.contains(&at.number)
        };
        let is_placed = claims.iter().any(is_to_blame);
        let refusal: Refusal =
            format!("as a `parallel_for` it has an error at line {}: {message}", at.number);
        for claim in
            claims.iter_mut().filter(|it| is_to_blame(it) || !is_placed && it.edits.is_ok())
        {
            claim.edits = Err(refusal.clone());
        }
    }
    Ok(None)
}
