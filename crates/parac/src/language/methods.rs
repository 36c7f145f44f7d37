//! Methods in a build for ranks. Each gets a plan of the globals that it shares, or is refused.

use std::collections::BTreeMap;

use anyhow::Result;
use bstr::ByteSlice;
use parac_analysis::processes;
use parac_emit::language::{PROCESSES_HEADER, method_plans};
use parac_front::{Marked, Masked};
use parac_ir::markup::{Markup, Tie};
use parac_ir::sharing::{Cause, Duty, Flaw, Method, Residences, Sharing};
use parac_ir::{Diagnostic, Lines};

use super::report;
use crate::containment::contain;
use crate::installed::HEADER_NAME;
use crate::session::Session;

pub fn errors(text: &[u8], markup: &Markup, residences: &Residences) -> Vec<Diagnostic> {
    let mut errors = BTreeMap::new();
    for Method { routine, luggage } in residences.methods.iter().flatten() {
        let (routine, Err(anchor)) = (&markup.routines[*routine], luggage) else { continue };
        let (name, (flaw, fix)) = (&routine.name, flaw_and_fix(&anchor.cause));
        let word = text[anchor.at as usize..]
            .iter()
            .take_while(|it| it.is_ascii_alphanumeric() || **it == b'_');
        let place = anchor.at..anchor.at + word.count().max(1) as u32;
        let error = Diagnostic::error(&place, format!("on ranks, the method `{name}` {flaw}"), fix);
        // A method also answers for those that it names, but the one with the flaw says it best.
        if routine.bytes.contains(&anchor.at) || !errors.contains_key(&anchor.at) {
            errors.insert(anchor.at, error);
        }
    }
    errors.into_values().collect()
}

fn flaw_and_fix(cause: &Cause) -> (String, &'static str) {
    const POINTER: &str = "may follow a pointer into the host's memory";
    const BY_VALUE: &str = "keep the data in an object and pass its id, copy it into the arguments, or use a global array of numbers";
    const IN_AN_OBJECT: &str = "keep that state in an object, or hand it over in a cell";
    match cause {
        Cause::Tie(Tie::Disguise) => {
            (format!("{POINTER}: this mixes pointers and plain bytes"), BY_VALUE)
        }
        Cause::Variable(name, Flaw::Pointer) => {
            (format!("{POINTER}: `{name}` holds a pointer or an atomic value"), BY_VALUE)
        }
        Cause::Variable(name, _) => (
            format!("cannot share `{name}`, which is no ordinary global of known size"),
            IN_AN_OBJECT,
        ),
        Cause::Call(name) => (
            format!("cannot call `{name}`, whose data may be the host's"),
            "define the function in this file, or leave that work to `main`",
        ),
        Cause::Spins => ("cannot spin on common data".into(), "wait for a cell or a sluice"),
        Cause::Tie(Tie::Atomic) => ("cannot use an atomic operation".into(), IN_AN_OBJECT),
        _ => ("has code here that parac cannot follow".into(), "leave that work to `main`"),
    }
}

/// For a C file that uses objects, a function that adds their plans to its code.
pub fn plan_methods(
    session: &Session,
    text: &[u8],
) -> Result<Option<impl Fn(&[u8]) -> Vec<u8> + use<>>> {
    let is_outside_the_header =
        |at: usize| !Lines::new(text).at(at as u32).file().ends_with(HEADER_NAME.as_bytes());
    if !session.line.mpi || !text.rfind("parac_").is_some_and(is_outside_the_header) {
        return Ok(None);
    }
    let dialect = session.target()?.dialect(&session.line);
    let (plans, errors) = contain(|| {
        let Marked { markup, .. } = parac_front::parse_marked(&Masked::plain(text), &dialect)?;
        let sharing =
            Sharing { duties: vec![Duty::Nothing; markup.loops.len()], ..Sharing::default() };
        let residences = processes::residences(&markup, text, &sharing);
        Ok((method_plans(&markup, &residences), errors(text, &markup, &residences)))
    })?;
    report::tell(text, errors)?;
    Ok((!plans.is_empty()).then_some(move |c: &[u8]| {
        let header = if c.contains_str("struct __parac_plan {") { "" } else { PROCESSES_HEADER };
        [c, format!("\n# 1 \"<parac>\" 3\n{header}\n{plans}").as_bytes()].concat()
    }))
}
