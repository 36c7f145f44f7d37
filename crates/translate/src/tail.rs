//! The last statements of a body, which alone use what is carried, and can run later in order.
//!
//! ```c
//! sum += heavy(i);      =>      double term = heavy(i);
//!                               in_order { sum += term; }
//! ```

use crate::independence::Independence;
use crate::place::{Candidate, Refusal};
use crate::{Edit, Program, variables};
use parac_analysis::cost::scalar_cycles;
use parac_analysis::processes::Fate;
use parac_emit::scalar_type;
use parac_ir::clauses::Ownership;
use parac_ir::layout::Parts;
use parac_ir::markup::{Access, Action, Bytes, CallTarget, Class, VariableId, starting_in};
use parac_ir::{Errno, ExprKind, MathFunction, Obstacle, Scalar, StmtKind};
use std::collections::BTreeSet;
use std::ops::Range;

/// The cycles that an iteration must take to pay for putting its tail off, and for each access in it.
const LEAST_CYCLES: f64 = 40.0;
const CYCLES_PER_ACCESS: f64 = 3.0;

pub struct Tail {
    /// In the source.
    pub bytes: Range<usize>,
    /// The iteration's own variables that it reads, each with its type.
    pub inputs: Vec<(String, &'static str)>,
    cut: Option<Cut>,
}

/// The operand of an update, which is computed before the part that keeps its order.
#[derive(Clone)]
pub struct Cut {
    pub variable: VariableId,
    /// The variable that takes the operand.
    pub term: String,
    pub ty: &'static str,
    /// The updated variable and the operator, in the source.
    pub head: Range<usize>,
    pub declaration: String,
    /// The end of the statement in the source, and what stands for it afterwards.
    pub end: usize,
    pub update: String,
}

impl Cut {
    pub fn of(program: &Program, scalar: Scalar, write: &Access, term: &str) -> Option<Self> {
        let Action::Write(assignment) = &write.action else { return None };
        let (term, ty, words) =
            (program.fresh(term), scalar_type(scalar), |it| program.effects.words(it));
        Some(Self {
            variable: write.variable()?,
            head: program.locate(write.name.start)?.bytes.start
                ..program.locate(assignment.operator.start)?.bytes.end + 1,
            declaration: format!("{ty} {term} ="),
            end: program.locate(write.statement.end)?.bytes.end,
            update: format!("{} {} {term};", words(&write.name), words(&assignment.operator)),
            term,
            ty,
        })
    }
}

/// None if nothing is carried.
pub fn of(
    program: &Program,
    candidate: &Candidate,
    independence: &Independence,
) -> Result<Option<Tail>, Refusal> {
    let Some(&first) = independence.variables.carried.first() else { return Ok(None) };
    let obstacle =
        || variables::carried(&program.input.markup[first].name, candidate.region.span.line);
    let bytes = extent(program, candidate, independence).ok_or_else(obstacle)?;
    let operand = operand(program, candidate, &independence.variables.carried, bytes.start);
    let rest = operand.as_ref().map_or(bytes.start, |it| it.1.statement.end)..bytes.end;
    let inputs = inputs(program, candidate, independence, &rest).ok_or_else(obstacle)?;
    let least =
        LEAST_CYCLES + CYCLES_PER_ACCESS * program.input.markup.accesses_in(&rest).len() as f64;
    if operand.is_none() && bytes.start == candidate.marked.statements[0].start {
        return Err(obstacle().into());
    } else if scalar_cycles(&candidate.normal.body) < least && !program.input.options.force {
        return Err(Obstacle::TooLittleWork.into());
    }
    let located = || {
        let source = program.locate(bytes.start)?.bytes.start..program.locate_end(bytes.end)?;
        let mut tail = Tail { bytes: source, inputs, cut: None };
        if let Some((scalar, write)) = operand {
            let cut = Cut::of(program, scalar, write, "term")?;
            tail.inputs.push((cut.term.clone(), cut.ty));
            tail.cut = Some(cut);
        }
        program.source.directives_in(tail.bytes.clone()).is_empty().then_some(tail)
    };
    Ok(Some(located().ok_or("a macro or a directive hides the part that must keep its order")?))
}

/// From the first statement that names a carried variable to the end of the body.
fn extent(program: &Program, candidate: &Candidate, independence: &Independence) -> Option<Bytes> {
    let (variables, statements) = (&independence.variables, &candidate.marked.statements);
    // What an extreme decides may be all that the tail is about.
    let compares = |it: &Ownership| matches!(it, Ownership::Reduce(gather) if gather.compares());
    (!variables.listed.values().any(compares)).then_some(())?;
    let is_carried = |it: &Access| it.variable().is_some_and(|id| variables.carried.contains(&id));
    let first =
        program.input.markup.accesses_in(candidate.bytes()).iter().find(|it| is_carried(it))?;
    let start = statements.iter().find(|it| it.contains(&first.name.start))?.start;
    Some(start..statements.last()?.end)
}

/// The type in which `sum += operand;` computes, and its write, if the operand holds a call or
/// is all the work that there is.
pub fn operand<'a>(
    program: &Program<'a>,
    candidate: &Candidate,
    carried: &BTreeSet<VariableId>,
    start: u32,
) -> Option<(Scalar, &'a Access)> {
    let markup = program.input.markup;
    let statement = candidate.marked.statements.iter().find(|it| it.start == start)?;
    let [write, others @ ..] = markup.accesses_in(statement) else { return None };
    let Action::Write(assignment) = &write.action else { return None };
    let is_carried = |it: &Access| it.variable().is_some_and(|id| carried.contains(&id));
    let is_update = is_carried(write)
        && write.name.start == statement.start
        && write.name == write.place
        && assignment.bytes == write.statement
        && matches!(program.effects.words(&assignment.operator).as_str(), "+=" | "-=" | "*=")
        && !others.iter().any(is_carried);
    let is_heavy =
        !markup.calls_in(statement).is_empty() || *statement == candidate.marked.statements[0];
    (is_update && is_heavy).then_some(())?;
    let last = candidate.source.body.iter().rfind(|it| statement.contains(&it.span.start))?;
    let (StmtKind::Assign(_, value) | StmtKind::Store { value, .. }) = &last.kind else {
        return None;
    };
    match (markup[write.variable()?].class, &value.kind) {
        (Class::Float, ExprKind::Binary(..)) => Some((Scalar::F32, write)),
        (Class::Float, ExprKind::Cast(_)) | (Class::Double, _) => Some((Scalar::F64, write)),
        _ => None,
    }
}

/// None unless the text is light, runs to its end, and needs only numbers of its iteration.
fn inputs(
    program: &Program,
    candidate: &Candidate,
    independence: &Independence,
    bytes: &Bytes,
) -> Option<Vec<(String, &'static str)>> {
    let markup = program.input.markup;
    let is_quiet =
        |name: &str| MathFunction::named(name).is_some_and(|it| it.errno == Errno::Untouched);
    let is_light = markup
        .calls_in(bytes)
        .iter()
        .all(|it| it.target == CallTarget::Library && is_quiet(&it.name))
        && starting_in(&markup.loops, bytes, |it| it.bytes.start).is_empty()
        && starting_in(&markup.jumps, bytes, |it| it.word.start).is_empty();
    is_light.then_some(())?;
    let mut own = BTreeSet::<VariableId>::new();
    for access in markup.accesses_in(bytes) {
        let Some(id) = access.variable() else { continue };
        let (declared, ownership) =
            (markup[id].declared.start, independence.variables.listed.get(&id));
        if ownership.is_some()
            || id == candidate.counting.counter
            || (candidate.bytes().start..bytes.start).contains(&declared)
        {
            (program.effects.fate(access) <= Fate::Read
                && !matches!(ownership, Some(Ownership::Reduce(_))))
            .then_some(())?;
            own.insert(id);
        }
    }
    let typed = own.into_iter().map(|id| match markup[id].layout.parts {
        Parts::Scalar(scalar) => Some((markup[id].name.clone(), scalar_type(scalar))),
        _ => None,
    });
    typed.collect()
}

impl Tail {
    /// Puts it between `open` and `close`, whose lines are indented as its own first one is.
    /// `depth` is the indentation that `open` adds.
    pub fn wrap(
        &self,
        program: &Program,
        margin: &str,
        [open, close]: [&str; 2],
        depth: &str,
    ) -> Vec<Edit> {
        let source = &program.source;
        let newline = format!("\n{margin}{}", source.indentation(self.bytes.start));
        let lines = |text: &str| text.replace('\n', &newline);
        let (mut edits, start) = match &self.cut {
            None => (
                vec![Edit::insert(self.bytes.start, lines(&format!("{open}\n{depth}")))],
                self.bytes.start,
            ),
            Some(cut) => {
                let opening = lines(&format!("\n{open}\n{depth}{}", cut.update));
                (
                    vec![
                        Edit::replace(cut.head.clone(), &cut.declaration),
                        Edit::insert(cut.end, opening),
                    ],
                    cut.end,
                )
            }
        };
        edits.extend(crate::edit::indent(source, &(start..self.bytes.end), depth));
        edits.push(Edit::insert(self.bytes.end, lines(&format!("\n{close}"))));
        edits
    }
}
