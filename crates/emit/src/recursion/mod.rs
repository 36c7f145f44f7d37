//! Gives a function that calls itself its forms, as text, so that its body may hold any C.
//!
//! ```c
//! long f(int n) { if (n < 2) return n; return f(n - 1) + f(n - 2); }
//! ```
//! becomes an original, a watchful and an offering copy, and an entry under its own name.
//! `docs/goals.md` says when each runs.

mod forms;
mod guard;
mod inline;
mod offering;
mod patches;
mod sampled;
mod text;
mod trial;

use crate::splice::top;
use forms::Forms;
use parac_ir::goals::{Carried, Outline, Recursion, Selection};
use parac_ir::{Lines, Options, Scalar};
use sampled::SAMPLE;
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

/// A text with its definitions.
pub struct Outlined<'a> {
    text: &'a [u8],
    lines: Lines<'a>,
    outlines: Vec<Outline>,
}

impl<'a> Outlined<'a> {
    pub fn new(text: &'a [u8], outlines: Vec<Outline>) -> Self {
        Self { text, lines: Lines::new(text), outlines }
    }

    fn definitions(&self) -> Vec<Definition<'_>> {
        let Self { text, lines, outlines } = self;
        outlines.iter().map(|outline| Definition { text, lines, outline }).collect()
    }

    /// The text with its checkpoints and selections, whose spans are those of `source`.
    pub fn patched(&self, source: &Self, plans: &[Recursion], selections: &[Selection]) -> Vec<u8> {
        patches::apply(self.text, [&source.definitions(), &self.definitions()], plans, selections)
    }

    /// A function leaves its prototype behind. Its forms follow the last function that it reaches,
    /// where all that they name has been declared.
    pub fn lowered(&self, header: Header, plans: &[Recursion], options: &Options) -> Vec<u8> {
        let (text, definitions) = (self.text, self.definitions());
        let position = |name: &String| definitions.iter().position(|it| it.name() == name);
        let mut due = vec![Vec::new(); definitions.len()];
        for plan in plans {
            let last = plan.cycle.iter().chain(&plan.callees).filter_map(position).max();
            if let Some((own, last)) = position(&plan.function).zip(last) {
                due[last].push((plan, &definitions[own]));
            }
        }
        let has_trial = plans.iter().any(|it| it.fence.is_some());
        let [fence, trial] = if has_trial { [trial::FENCE, trial::TRIAL] } else { ["", ""] };
        let goals = if header == Header::Missing { GOALS_HEADER } else { "" };
        let (mut copied, resume) = top(text);
        let mut out = text[..copied].to_vec();
        out.extend(format!("# 1 \"<parac>\" 3\n{goals}\n{fence}\n{SAMPLE}\n").bytes());
        out.extend(resume);
        let mut prelude = Some([PRELUDE, trial].concat());
        for (definition, due) in definitions.iter().zip(due) {
            let Outline { start, body, .. } = definition.outline;
            if plans.iter().any(|it| it.function == definition.name()) {
                out.extend([&text[copied..*start as usize], &definition.header(), b";\n"].concat());
            } else if due.is_empty() {
                continue;
            } else {
                out.extend(&text[copied..body.end as usize]);
            }
            out.extend(prelude.take().unwrap_or_default().bytes());
            let forms = || due.iter().map(|(plan, own)| Forms::new(plan, own, &definitions));
            out.extend(forms().flat_map(Forms::declarations));
            out.extend(forms().flat_map(|it| it.definitions(options)));
            out.extend(definition.marker(body.end - 1));
            copied = body.end as usize;
        }
        out.extend(&text[copied..]);
        out
    }
}
