//! `parac explain`: what became of each loop, and why.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{self, BufWriter, Write};

use anyhow::Result;
use parac_ir::{Obstacle, Site, Verdict};
use serde_json::json;

use crate::backend::words;
use crate::cleanup::exit_code;
use crate::session::Session;
use crate::source::{Author, Language, Source};
use crate::{concurrently, language};

#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Json,
}

pub fn explain(typed: &[OsString], format: Format) -> Result<u8> {
    let session = super::open(typed)?;
    let mut sources = session.sources.clone();
    sources.retain(|source| source.language != Language::Assembly);
    let (status, found) = concurrently::both(
        || super::check_sources(&session),
        || concurrently::map(&sources, |source| sites_of(&session, source)),
    );
    let status = status?;
    if !status.success() {
        return Ok(exit_code(status));
    }
    let mut sites = Vec::new();
    for (source, found) in sources.iter().zip(found) {
        sites.extend(super::warn_of_failure(&session, source, found)?.unwrap_or_default());
    }
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Text => write_text(&mut out, &sites)?,
        Format::Json => write_json(&mut out, &sites)?,
    }
    out.flush()?;
    Ok(0)
}

fn sites_of(session: &Session, source: &Source) -> Result<Vec<Site>> {
    if let Some(program) = &source.program {
        return Ok(language::compile(session, program)?.sites);
    }
    let mut compiled = session.analyze(&session.preprocess(source)?)?;
    let reason = match source.author {
        Author::User => session.obstacle()?,
        Author::Parac => Some("parac wrote this file, and compiles it as it is".into()),
    };
    if let Some(reason) = reason {
        for site in &mut compiled.sites {
            site.verdict = Verdict::Serial(Obstacle::Build(reason.clone()));
        }
    } else if let Some(c) = &compiled.c
        && let Err(error) = session.compile_rewritten(c, &words!["-fsyntax-only"])
    {
        let fault = Obstacle::Internal(error.to_string());
        session.tolerate::<()>(source.name(), Err(error))?;
        for site in &mut compiled.sites {
            if !matches!(site.verdict, Verdict::Serial(_)) {
                site.verdict = Verdict::Serial(fault.clone());
            }
        }
    }
    Ok(compiled.sites)
}

fn write_json(out: &mut impl Write, sites: &[Site]) -> io::Result<()> {
    let object = |site: &Site| {
        json!({
            "file": site.file,
            "line": site.line,
            "function": site.function,
            "parallel": site.verdict.is_parallel(),
            "vector": site.verdict.is_vector(),
            "reason": site.verdict.to_string(),
        })
    };
    writeln!(out, "{:#}", json!({ "sites": sites.iter().map(object).collect::<Vec<_>>() }))
}

fn write_text(out: &mut impl Write, sites: &[Site]) -> io::Result<()> {
    let mut files = BTreeMap::new();
    for Site { file, line, function, verdict } in sites {
        writeln!(out, "{file}:{line}: in {function}")?;
        let lines = files.entry(file).or_insert_with(|| lines_of(file));
        if let Some(text) = lines.get((*line as usize).wrapping_sub(1)) {
            writeln!(out, "    {text}")?;
        }
        let outcome = match (verdict.is_parallel(), verdict.is_vector()) {
            (true, true) => "parallel, vector",
            (true, false) => "parallel",
            (false, true) => "vector",
            (false, false) => "serial",
        };
        writeln!(out, "    {outcome}: {verdict}\n")?;
    }
    let count = |is: fn(&Verdict) -> bool| sites.iter().filter(|site| is(&site.verdict)).count();
    let (parallel, vector) = (count(Verdict::is_parallel), count(Verdict::is_vector));
    let loops = if sites.len() == 1 { "loop" } else { "loops" };
    writeln!(out, "{} {loops}: {parallel} on threads, {vector} in vector lanes", sites.len())
}

/// No lines for a name that is not a file, such as `<stdin>` or what a `#line` made up.
fn lines_of(file: &str) -> Vec<String> {
    let is_file = fs::metadata(file).is_ok_and(|metadata| metadata.is_file());
    let bytes = if is_file { fs::read(file).unwrap_or_default() } else { Vec::new() };
    String::from_utf8_lossy(&bytes).lines().map(|line| line.trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use parac_ir::Technique;

    use super::*;

    fn sites() -> [Site; 2] {
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
        let site = |line, verdict| Site { file: file.into(), line, function: "f".into(), verdict };
        [
            site(1, Verdict::Rewritten([Technique::Threads].into())),
            site(0, Verdict::Serial(Obstacle::TooLittleWork)),
        ]
    }

    #[test]
    fn text_shows_the_source_line_where_there_is_one() {
        let mut out = Vec::new();
        write_text(&mut out, &sites()).unwrap();
        let text = String::from_utf8(out).unwrap();
        assert!(text.contains(":1: in f\n    [package]\n    parallel: threads\n"), "{text}");
        assert!(text.contains(":0: in f\n    serial: it does too little work"), "{text}");
        assert!(text.ends_with("2 loops: 1 on threads, 0 in vector lanes\n"), "{text}");
    }

    #[test]
    fn json_has_the_promised_fields() {
        let mut out = Vec::new();
        write_json(&mut out, &sites()).unwrap();
        let report: serde_json::Value = serde_json::from_slice(&out).unwrap();
        let expected = json!({
            "file": sites()[0].file, "line": 1, "function": "f",
            "parallel": true, "vector": false, "reason": "threads",
        });
        assert_eq!(report["sites"][0], expected);
    }
}
