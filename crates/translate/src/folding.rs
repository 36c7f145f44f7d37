//! Calls to libm that the serial build may not make.
//!
//! A compiler that knows a call's arguments computes it itself, and makes `x * x` of `pow(x, 2)`.
//! Either may differ from the library in the last bit. A marked body moves to a function in which
//! the variables around it are no longer constants, so such a loop must run as it was.

use crate::Program;
use crate::place::{Candidate, Refusal};
use crate::spelling::Speller;
use parac_ir::markup::{Access, Lifetime};
use parac_ir::{Callee, Expr, ExprKind, Walk};

const DIFFERS: &str =
    "a call to libm in it rounds otherwise where the compiler knows its arguments";

/// The terms of the guard which say that the compiler knows too little to fold a call.
pub fn conditions(
    program: &Program,
    candidate: &Candidate,
    speller: &Speller,
) -> Result<Vec<String>, Refusal> {
    let region = candidate.region;
    let assigned = region.body.vars_assigned();
    let is_fixed = |expr: &Expr| {
        expr.vars_read().is_disjoint(&assigned)
            && !expr.any_expr(|it| matches!(it.kind, ExprKind::Load(_) | ExprKind::StableLoad(_)))
    };
    // Each with the test of its value, if not every value is folded.
    let mut operands = Vec::<(&[Expr], Option<String>)>::new();
    region.body.each_expr(&mut |expr| match &expr.kind {
        ExprKind::Call(Callee::Math(math), all)
            if math.is_approximate() && all.iter().all(is_fixed) =>
        {
            operands.push((all, None))
        }
        ExprKind::Call(Callee::Math(math), all) if math.family == "pow" && is_fixed(&all[1]) => {
            operands.push((
                &all[1..],
                speller.term(&all[1]).map(|it| format!("({it} == 2 || {it} == -1)")),
            ));
        }
        _ => {}
    });
    let mut conditions = Vec::new();
    for (operands, test) in operands {
        let vars = operands.vars_read();
        if vars.is_empty() {
            (!reads_known_variable(program, candidate)).then_some(()).ok_or(DIFFERS)?;
            continue;
        }
        let known = vars.into_iter().map(|it| {
            Some(format!("__builtin_constant_p({})", speller.term(&region.symbols.read(it))?))
        });
        let all: Vec<_> = known.chain(test.map(Some)).collect::<Option<_>>().ok_or(DIFFERS)?;
        conditions.push(format!("!({})", all.join(" && ")));
    }
    conditions.sort();
    conditions.dedup();
    Ok(conditions)
}

/// Whether the text names a local `const` whose value the IR has in its place.
fn reads_known_variable(program: &Program, candidate: &Candidate) -> bool {
    let (markup, region) = (program.input.markup, candidate.region);
    let changed = program.effects.changed_in(candidate.bytes());
    let named = markup.accesses_in(candidate.bytes()).iter().filter_map(Access::variable);
    named.filter(|it| !changed.contains(it)).map(|it| &markup[it]).any(|variable| {
        variable.lifetime == Lifetime::Automatic
            && variable.class.is_scalar()
            && !region.inputs.iter().any(|&it| region.symbols[it].name == variable.name)
    })
}
