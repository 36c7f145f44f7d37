//! `-fparac-check`: preprocessed C in, the same C with run-time checks out.

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use parac_front::Unchecked;

use crate::advice;
use crate::containment::contain;
use crate::session::Session;
use crate::target::Target;

pub const KEEPS_SERIAL: &str =
    "`-fparac-check` keeps automatic loops serial, so that the first fault is the first reported";

/// A function that cannot be checked gets a warning.
pub fn insert(session: &Session, preprocessed: &[u8]) -> Result<Vec<u8>> {
    let target = session.target()?;
    if let Some(obstacle) = target.obstacle() {
        bail!("`-fparac-check` is not available: {obstacle}");
    }
    let has_facts = ["#pragma parac apart", "#pragma parac distinct"]
        .iter()
        .any(|it| preprocessed.contains_str(it));
    let tested = has_facts
        .then(|| advice::with_file(session, preprocessed, |file| file.with_tests_of_facts()));
    let tested = tested.transpose()?;
    let preprocessed = tested.as_deref().unwrap_or(preprocessed);
    let dialect = target.dialect(&session.line);
    let checked = contain(|| {
        let findings = parac_front::find_checks(preprocessed, &dialect)?;
        Ok((parac_emit::insert_checks(preprocessed, &findings.checks), findings.unchecked))
    });
    let (c, unchecked) = checked.context("cannot add the checks of `-fparac-check`")?;
    for Unchecked { file, line, function, cause } in unchecked {
        let is_outlined = function.starts_with("__parac_");
        let code = if is_outlined { "this block".to_owned() } else { format!("`{function}`") };
        eprintln!("{file}:{line}: warning: {code} is not fully checked: it has {cause}");
    }
    Ok(c)
}

/// What the back end needs to compile checks.
pub fn flags(target: &Target) -> Vec<&'static str> {
    let depth = target.is_clang().then_some("-fbracket-depth=2048");
    ["-fno-finite-math-only"].into_iter().chain(depth).collect()
}
