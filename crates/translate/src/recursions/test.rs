//! What a call tests before it makes goals: that it is large, and that the proof holds for it.
//!
//! ```c
//! (double)hi - lo >= 4096 && lo <= hi && parac_apart(parac_writes(a, lo, hi), parac_writes(t, lo, hi))
//! ```

use super::Subject;
use super::board::Board;
use crate::place::Refusal;
use crate::{Target, prologue};
use parac_front::{Tokens, is_identifier};
use parac_ir::AccessKind;
use parac_ir::goals::{Extent, Place, Sum};
use parac_ir::layout::Parts;
use parac_ir::markup::{Action, Lifetime};

/// A call on fewer elements is over before another thread has woken.
const LEAST_ELEMENTS: i64 = 4096;
/// The room for each copy of a board.
pub const LONGEST_BOARD: i64 = 64;

pub struct Test {
    pub terms: Vec<String>,
    /// Whether the first term holds only for a large call.
    pub knows_size: bool,
}

pub fn of(subject: &Subject, target: Target, board: Option<&Board>) -> Result<Test, Refusal> {
    let (program, plan) = (subject.program, subject.plan);
    let is_written = |it: &Extent| it.access == AccessKind::Write;
    let sized = plan.extents.iter().find(|it| is_written(it) && it.from.names != it.to.names);
    let sized = sized.filter(|_| subject.is_divided());
    let mut terms = Vec::from_iter(sized.map(|Extent { from, to, .. }| {
        let least = if program.input.options.force { 2 } else { LEAST_ELEMENTS };
        let names = Sum { constant: 0, ..to.clone() };
        let less: String = from.names.iter().map(|it| format!(" - {}", operand(it))).collect();
        format!("{}{less} >= {}", in_double(&names), least + from.constant - to.constant)
    }));
    if let Some(Board { depth, length, .. }) = board {
        // The upper third of the levels has few of the calls, and all the large ones.
        terms.push(format!("3.0 * {depth} < {}", spell(length)));
        terms.push(format!("{} <= {LONGEST_BOARD}", spell(length)));
    }
    let pairs = plan.ascending.iter().flat_map(|it| it.windows(2));
    terms.extend(pairs.filter_map(|it| at_most(&it[0], &it[1])));
    if plan.extents.len() > 1 && plan.extents.iter().any(is_written) {
        let prefix = prologue::guard_prefix(program, target);
        let spans = plan.extents.iter().map(|it| format!("{prefix}{}", span(subject, it)));
        terms.push(format!("{prefix}apart({})", Vec::from_iter(spans).join(", ")));
    }
    let text = terms.join(" ");
    match Tokens::new(text.as_bytes()).words(0..u32::MAX).find(|it| may_differ(subject, it)) {
        Some(name) => Err(Refusal::Skipped(format!(
            "its run-time test needs the value that `{name}` has on entry"
        ))),
        None => Ok(Test { terms, knows_size: sized.is_some() }),
    }
}

/// Whether a word is a variable's name that may mean something else at a call than on entry.
fn may_differ(subject: &Subject, word: &str) -> bool {
    let (markup, body) = (subject.program.input.markup, &subject.routine.body);
    let mut namesakes = markup.variables.iter().filter(|it| it.name == word);
    let Some(parameter) = subject.parameter(word) else {
        let is_late = |at: u32, lifetime| at > body.start && lifetime == Lifetime::Global;
        return namesakes.any(|it| {
            body.contains(&it.declared.start) || is_late(it.declared.start, it.lifetime)
        });
    };
    let mut uses = markup.accesses_in(body).iter().filter(|it| it.variable() == Some(parameter));
    namesakes.any(|it| body.contains(&it.declared.start))
        || uses.any(|it| !matches!(it.action, Action::Read | Action::Inspect))
}

fn operand(text: &str) -> String {
    if is_identifier(text) && text.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_') {
        text.to_owned()
    } else {
        format!("({text})")
    }
}

/// Doubles cannot overflow, and are exact for the sizes that pass.
fn in_double(sum: &Sum) -> String {
    let names = Vec::from_iter(sum.names.iter().map(|it| operand(it))).join(" + ");
    match sum.constant {
        _ if names.is_empty() => format!("{}.0", sum.constant),
        0 => format!("(double){names}"),
        ..0 => format!("(double){names} - {}", -sum.constant),
        _ => format!("(double){names} + {}", sum.constant),
    }
}

fn spell(sum: &Sum) -> String {
    match (&sum.names[..], sum.constant) {
        ([], constant) => constant.to_string(),
        ([name], 0) => operand(name),
        _ => in_double(sum),
    }
}

/// None if it is always so. C would compare a negative number with an unsigned one wrongly.
fn at_most(low: &Sum, high: &Sum) -> Option<String> {
    match (&low.names[..], &high.names[..]) {
        (one, other) if one == other && low.constant <= high.constant => None,
        ([], _) if low.constant > 0 => Some(format!("{} >= {}", spell(high), low.constant)),
        ([], _) => Some(format!("{} >= {}", in_double(high), low.constant)),
        (_, []) if high.constant >= 0 => Some(format!("{} <= {}", spell(low), high.constant)),
        _ => Some(format!("{} <= {}", in_double(low), spell(high))),
    }
}

fn span(subject: &Subject, extent: &Extent) -> String {
    let Extent { place, element_bytes, from, to, access } = extent;
    let verb = if *access == AccessKind::Write { "writes" } else { "reads" };
    let has_such_elements = |name: &str| {
        let parts =
            subject.parameter(name).map(|it| &subject.program.input.markup[it].layout.parts);
        matches!(parts, Some(Parts::Pointer(it)) if it.bytes == Some(*element_bytes))
    };
    let pointer = match place {
        Place::Behind(name) if has_such_elements(name) => name.clone(),
        Place::Behind(name) => format!("(char (*)[{element_bytes}]){}", operand(name)),
        Place::Global(name) => format!("(char (*)[{element_bytes}])&{name}"),
    };
    format!("{verb}({pointer}, {}, {})", spell(from), spell(to))
}
