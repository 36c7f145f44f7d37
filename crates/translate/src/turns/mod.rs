//! Cuts a body into the parts that take turns, since they use what is carried, and the parts between.
//!
//! ```c
//! drive = cos(i);                 free
//! x = step(x) + drive;            in turn, and hands on a copy of x
//! total += measure(x);            free: term = measure(x)      in turn: total += term
//! ```

pub mod batches;
pub mod blocks;
mod carriers;

pub use carriers::Carrier;

use crate::independence::Independence;
use crate::place::{Candidate, Refusal};
use crate::tail::{self, Cut};
use crate::{Program, variables};
use parac_analysis::cost::scalar_cycles;
use parac_analysis::processes::Fate;
use parac_analysis::statements::Lowered;
use parac_emit::scalar_type;
use parac_ir::clauses::Ownership;
use parac_ir::layout::Parts;
use parac_ir::markup::{Access, Action, Bytes, VariableId, starting_in};
use parac_ir::{Obstacle, Scalar, Span, Stmt};
use std::collections::BTreeSet;
use std::ops::Range;

const IN_MACRO: &str = "a macro or a directive hides the parts that must take turns";
/// The cycles that the free parts of an iteration must take.
const LEAST_CYCLES: f64 = 20.0;

pub struct Part {
    pub takes_turns: bool,
    /// In the preprocessed text, and in the source. A cut statement lies in the part before its update.
    pub bytes: Bytes,
    pub source: Range<usize>,
    /// The update that it starts with, and the statement whose operand it ends with.
    pub update: Option<Cut>,
    pub operand: Option<Cut>,
}

/// A number that one part leaves for a later one of the same iteration.
pub struct Value {
    pub variable: VariableId,
    pub ty: &'static str,
    /// Whether the iterations share the variable, so that later parts need a copy.
    pub is_carried: bool,
}

pub struct Turns {
    pub parts: Vec<Part>,
    pub values: Vec<Value>,
}

/// A statement, or one side of an update's operator.
struct Piece<'a> {
    bytes: Bytes,
    statement: &'a Bytes,
    /// For an update, its type and its write.
    update: Option<(Scalar, &'a Access)>,
    takes_turns: bool,
}

pub fn of(
    program: &Program,
    candidate: &Candidate,
    independence: &Independence,
) -> Result<Turns, Refusal> {
    let (markup, carriers) = (program.input.markup, &independence.carriers);
    let name = carriers.first().ok_or(Obstacle::TooLittleWork)?.name(markup);
    let obstacle = || variables::carried(name, candidate.region.span.line);
    can_be_cut(program, candidate).then_some(()).ok_or_else(obstacle)?;
    let mut pieces = pieces(program, candidate, carriers);
    for carrier in carriers {
        let fates = Vec::from_iter(pieces.iter().map(|it| carrier.fate(program, &it.bytes)));
        let least = if carrier.may_be_read_later(markup) { Fate::Written } else { Fate::Read };
        let first = fates.iter().position(|it| *it >= Fate::Read).ok_or_else(obstacle)?;
        let last = fates.iter().rposition(|it| *it >= least).ok_or_else(obstacle)?;
        pieces[first..=last].iter_mut().for_each(|it| it.takes_turns = true);
    }
    let [free, serial] = [false, true].map(|takes_turns| {
        let own = pieces.iter().filter(|it| it.takes_turns == takes_turns && it.update.is_none());
        own.map(|it| cycles(program, candidate, it.statement)).sum::<f64>()
    });
    if free == 0.0 || free < serial.max(LEAST_CYCLES) && !program.input.options.force {
        return Err(obstacle().into());
    }
    let parts = parts(program, &pieces).ok_or(IN_MACRO)?;
    let values = values(program, candidate, independence, &pieces)
        .ok_or("its parts hand each other more than numbers")?;
    Ok(Turns { parts, values })
}

/// Whether each statement of the body runs in each iteration, and declares only variables.
fn can_be_cut(program: &Program, candidate: &Candidate) -> bool {
    let (marked, tokens) = (candidate.marked, &program.tokens);
    let mut jumps =
        starting_in(&program.input.markup.jumps, &marked.body, |it| it.word.start).iter();
    let is_inner =
        |to: u32| to > marked.body.start && marked.statements.iter().any(|it| it.contains(&to));
    let words = Vec::from_iter(tokens.words(marked.body.clone()));
    let defines_record =
        |it: &[&str]| matches!(it, ["struct" | "union", "{", _] | ["struct" | "union", _, "{"]);
    jumps.all(|it| is_inner(it.to))
        && !words.iter().any(|it| matches!(*it, "goto" | "typedef" | "enum" | "extern" | "alloca"))
        && !words.windows(3).any(defines_record)
}

fn pieces<'a>(
    program: &Program<'a>,
    candidate: &Candidate<'a>,
    carriers: &[Carrier],
) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    for statement in &candidate.marked.statements {
        let piece = |bytes, update| Piece { bytes, statement, update, takes_turns: false };
        let updated =
            program.input.markup.accesses_in(statement).first().and_then(Access::variable);
        let updated = updated.filter(|&it| carriers.contains(&Carrier::Variable(it)));
        let update =
            updated.and_then(|it| tail::operand(program, candidate, &[it].into(), statement.start));
        match update.map(|it| (it, &it.1.action)) {
            Some((update, Action::Write(assignment))) => pieces.extend([
                piece(assignment.operator.end..statement.end, None),
                piece(statement.start..assignment.operator.end, Some(update)),
            ]),
            _ => pieces.push(piece(statement.clone(), None)),
        }
    }
    pieces
}

/// Roughly, with each function that it reaches counted once.
fn cycles(program: &Program, candidate: &Candidate, bytes: &Bytes) -> f64 {
    let span = Span { start: bytes.start, end: bytes.end, ..candidate.region.span };
    let own = Lowered::new(candidate.function).within(span);
    let callees = BTreeSet::from_iter(program.effects.calls_from(bytes).map(|it| &it.name));
    let callees = program.input.unit.functions.iter().filter(|it| callees.contains(&it.name));
    let stmts = own.into_iter().chain(callees.flat_map(|it| &it.body));
    stmts.map(|it: &Stmt| scalar_cycles(std::slice::from_ref(it))).sum()
}

fn parts(program: &Program, pieces: &[Piece]) -> Option<Vec<Part>> {
    let mut parts = Vec::<Part>::new();
    for own in pieces.chunk_by(|a, b| a.takes_turns == b.takes_turns) {
        let (first, last) = (&own[0], &own[own.len() - 1]);
        let end = program.locate_end(last.statement.end)?;
        let (update, start, source) = match first.update {
            Some((scalar, write)) => {
                let count = parts.iter().filter(|it| it.update.is_some()).count();
                let term = if count == 0 { "term".into() } else { format!("term{}", count + 1) };
                let cut = Cut::of(program, scalar, write, &term)?;
                parts.last_mut()?.operand = Some(cut.clone());
                (Some(cut.clone()), first.statement.end, cut.end)
            }
            None => {
                let start = first.statement.start;
                (None, start, program.locate(start)?.bytes.start)
            }
        };
        let (bytes, source) = (start..last.statement.end, source..end);
        parts.push(Part { takes_turns: first.takes_turns, bytes, source, update, operand: None });
    }
    let all = parts.first()?.source.start..parts.last()?.source.end;
    program.source.directives_in(all).is_empty().then_some(parts)
}

/// None if one is no number, or has a namesake.
fn values(
    program: &Program,
    candidate: &Candidate,
    independence: &Independence,
    pieces: &[Piece],
) -> Option<Vec<Value>> {
    let (markup, body) = (program.input.markup, &candidate.marked.body);
    let named = markup.accesses_in(body).iter().filter_map(Access::variable);
    let named = BTreeSet::from_iter(named);
    let mut values = Vec::new();
    for &variable in &named {
        let declared = markup[variable].declared.start;
        let is_carried = independence.carriers.contains(&Carrier::Variable(variable));
        let is_private = independence.variables.listed.get(&variable) == Some(&Ownership::Private);
        let uses = |it: &Piece| it.bytes.contains(&declared) || names(program, &it.bytes, variable);
        let parts = pieces.chunk_by(|a, b| a.takes_turns == b.takes_turns);
        let crosses = parts.filter(|it| it.iter().any(uses)).count() > 1;
        if crosses && (is_carried || is_private || body.contains(&declared)) {
            let Parts::Scalar(scalar) = markup[variable].layout.parts else { return None };
            let namesakes = named.iter().filter(|it| markup[**it].name == markup[variable].name);
            let is_plain = is_carried || !program.effects.exposed.contains(&variable);
            (is_plain && namesakes.count() == 1).then_some(())?;
            values.push(Value { variable, ty: scalar_type(scalar), is_carried });
        }
    }
    Some(values)
}

fn names(program: &Program, bytes: &Bytes, variable: VariableId) -> bool {
    program.input.markup.accesses_in(bytes).iter().any(|it| it.variable() == Some(variable))
}

impl Value {
    /// The part after which a carried variable has its value for the iteration.
    fn home(&self, program: &Program, parts: &[Part]) -> Option<usize> {
        let writes = |it: &Part| {
            it.update.as_ref().is_some_and(|cut| cut.variable == self.variable)
                || it.takes_turns && names(program, &it.bytes, self.variable)
        };
        parts.iter().position(writes).filter(|_| self.is_carried)
    }
}
