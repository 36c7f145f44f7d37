//! Gives a function that calls itself its forms, as text, so that its body may hold any C.
//!
//! ```c
//! long f(int n) { if (n < 2) return n; return f(n - 1) + f(n - 2); }
//! ```
//! becomes an original, a watchful and an offering copy, and an entry under its own name.
//! `docs/goals.md` says when each runs.

mod forms;
mod guard;
mod offering;
mod text;

use crate::splice::top;
use forms::Forms;
use parac_ir::goals::{Carried, Outline, Recursion};
use parac_ir::{Lines, Options, Scalar};
use text::Definition;

pub const GOALS_HEADER: &str = include_str!("../../../runtime/goals.h");
const PRELUDE: &str = include_str!("prelude.c");

/// The constant that tells a `spawn` whether to make a goal.
pub(crate) const OFFERS: &str = "__parac_offers";

/// Whether the text declares what `goals.h` does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Header {
    Present,
    Missing,
}

pub(crate) fn type_name(ty: &Carried) -> String {
    match ty {
        Carried::Named(spelling) => format!("__typeof__({spelling})"),
        Carried::Scalar(Scalar::Ptr) => "__typeof__(void *)".to_owned(),
        Carried::Scalar(scalar) => crate::prelude::scalar_type(*scalar).to_owned(),
    }
}

/// `outlines` are the text's definitions.
pub fn lower(
    text: &[u8],
    header: Header,
    outlines: &[Outline],
    recursions: &[Recursion],
    options: &Options,
) -> Vec<u8> {
    let lines = Lines::new(text);
    let definitions: Vec<_> =
        outlines.iter().map(|outline| Definition { text, lines: &lines, outline }).collect();
    let (mut copied, resume) = top(text);
    let mut out = text[..copied].to_vec();
    let goals = if header == Header::Missing { GOALS_HEADER } else { "" };
    out.extend(format!("# 1 \"<parac>\" 3\n{goals}\n").bytes());
    out.extend(resume);
    let mut prelude = Some(PRELUDE);
    for definition in &definitions {
        let Some(plan) = recursions.iter().find(|it| it.function == definition.name()) else {
            continue;
        };
        let Outline { start, body, .. } = definition.outline;
        out.extend(&text[copied..*start as usize]);
        out.extend(prelude.take().unwrap_or_default().bytes());
        out.extend(Forms::new(plan, definition, &definitions).all(options));
        out.extend(definition.marker(body.end - 1));
        copied = body.end as usize;
    }
    out.extend(&text[copied..]);
    out
}
