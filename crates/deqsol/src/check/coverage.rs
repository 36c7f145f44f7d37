//! Finds boundaries that lack a condition.
//!
//! A derivative that is only looked at needs none, since it can lean inward. One that decides the
//! field's own values does: a second derivative at both ends, and a first at one, which
//! for an upwind difference is where the flow comes in.

use std::collections::BTreeSet;

use crate::error::{Error, Result, Span};
use crate::expr::{Difference, Expr, Operation, Relation, Variable};
use crate::linear::Summand;
use crate::mesh::Face;
use crate::program::{Action, Program, Statement};

/// A velocity below this is 0 but for rounding, as `sin(2 * pi)` is.
const STANDSTILL: f64 = 1e-14;

pub fn check_solve(
    program: &Program,
    unknown: usize,
    summands: &[Summand],
    span: Span,
) -> Result<()> {
    for (difference, operands) in summands.iter().flat_map(|it| it.operator.differences()) {
        if operands[0].mentions(unknown) {
            check(program, unknown, difference, operands, &[unknown], span)?;
        }
    }
    Ok(())
}

pub fn check_steps(program: &Program) -> Result<()> {
    let loops = program
        .scheme
        .iter()
        .flat_map(Statement::all)
        .filter(|it| matches!(it.action, Action::Repeat(_)));
    for body in loops.map(Statement::all) {
        for statement in &body {
            let Action::Assign(assignments) = &statement.action else { continue };
            for assignment in assignments {
                let Variable::Field(target) = assignment.target else { continue };
                let affected = affected_by(target, &body);
                for (difference, operands) in assignment.value.differences() {
                    let fields = Vec::from_iter(operands[0].parts().filter_map(Expr::as_field));
                    if fields.iter().any(|it| affected.contains(it)) {
                        check(program, target, difference, operands, &fields, statement.span)?;
                    }
                }
            }
        }
    }
    Ok(())
}

/// The fields that a field's values flow into, and itself.
fn affected_by(field: usize, body: &[&Statement]) -> BTreeSet<usize> {
    let mut flows = Vec::new();
    for statement in body {
        match &statement.action {
            Action::Assign(all) => flows.extend(all.iter().map(|it| (&it.value, it.target))),
            Action::Solve(it) => flows.push((&it.residual, Variable::Field(it.unknown))),
            _ => {}
        }
    }
    let (mut affected, mut pending) = (BTreeSet::from([field]), vec![field]);
    while let Some(source) = pending.pop() {
        for (value, target) in &flows {
            if let Variable::Field(target) = *target
                && value.mentions(source)
                && affected.insert(target)
            {
                pending.push(target);
            }
        }
    }
    affected
}

/// The target takes its values from a difference of the first operand, in which the fields stand.
fn check(
    program: &Program,
    target: usize,
    difference: Difference,
    operands: &[Expr],
    fields: &[usize],
    span: Span,
) -> Result<()> {
    let mesh = &program.mesh;
    let boundary = |field: usize| &program.fields[field].boundary;
    let missing = |field: usize, face: Face| -> Error {
        let (name, place) = (&program.fields[field].name, mesh.describe(face));
        let part = if boundary(field).touches(face, mesh) { "a part of " } else { "" };
        span.error(format!("`{name}` has no boundary condition at {part}{place}")).help(format!(
            "add one such as `BOUND {name} = 0 AT {place};` or `BOUND dn({name}) = 0 AT {place};`"
        ))
    };
    for axis in difference.axes(mesh.dimensions()).filter(|&it| !mesh.axes[it].is_periodic) {
        let faces = Face::both(axis);
        if !difference.is_second() {
            let has_one = |face: Face| {
                fields.iter().chain([&target]).any(|&it| boundary(it).touches(face, mesh))
            };
            let is_inflow = |&face: &Face| {
                let Some(velocity) = operands.get(1).filter(|it| it.is_geometric()) else {
                    return false;
                };
                let outward = Expr::Number(face.side.outward() as f64) * velocity.clone();
                let sides = vec![outward, Expr::Number(-STANDSTILL)];
                !mesh.holds_on(face, &Expr::apply(Operation::Compare(Relation::Greater), sides))
            };
            let open = faces.into_iter().filter(|&it| !has_one(it)).find(is_inflow);
            if let Some(face) = open.or((!faces.into_iter().any(has_one)).then_some(faces[0])) {
                return Err(missing(fields[0], face));
            }
            continue;
        }
        for face in faces.into_iter().filter(|&it| !boundary(target).holds(it)) {
            if let Some(&field) = fields.iter().find(|&&it| !boundary(it).covers(face, mesh)) {
                return Err(missing(field, face));
            }
            if operands[0].as_field().is_none()
                && !mesh.holds_on(face, &boundary(target).fixed(mesh))
            {
                let place = mesh.describe(face);
                return Err(span
                    .error(format!(
                        "the second derivative of a formula has no boundary condition at {place}"
                    ))
                    .help(
                        "assign the formula to a VAR with a BOUND, or write `div(k * grad(u))`",
                    ));
            }
        }
    }
    Ok(())
}
