//! Removes a field that only carries a new value past the copy of the old one.
//!
//! ```text
//! next = 2 * u - old + c * lapl(u);
//! old = u;                              =>    u, old = 2 * u - old + c * lapl(u), u;
//! u = next;
//! ```

use crate::expr::{Expr, Variable};
use crate::program::{Action, Assignment, Field, Program, Statement};

pub fn merge_copies(program: &mut Program) {
    let mut reads = vec![0; program.fields.len()];
    let statements = program.scheme.iter().flat_map(Statement::all);
    for field in
        statements.flat_map(Statement::expressions).flat_map(Expr::parts).filter_map(Expr::as_field)
    {
        reads[field] += 1;
    }
    for Field { boundary, .. } in &program.fields {
        let slopes = program.mesh.faces().flat_map(|it| boundary.slope(it));
        let formulas = slopes.chain([boundary.insulated()]).flat_map(|it| it.variables());
        for source in formulas.chain(boundary.value_sources()) {
            if let Variable::Field(field) = source {
                reads[field] += 1;
            }
        }
    }
    merge_in(&mut program.scheme, &program.fields, &reads);
}

fn merge_in(block: &mut Vec<Statement>, fields: &[Field], reads: &[usize]) {
    let mut start = 0;
    while start < block.len() {
        if let Some(merged) = merge(&block[start..], fields, reads) {
            let count = merged.len() + 1;
            let span = block[start].span.to(block[start + count - 1].span);
            block
                .splice(start..start + count, [Statement { action: Action::Assign(merged), span }]);
        }
        match &mut block[start].action {
            Action::Repeat(it) => merge_in(&mut it.body, fields, reads),
            Action::Branch { then, otherwise, .. } => {
                merge_in(then, fields, reads);
                merge_in(otherwise, fields, reads);
            }
            _ => {}
        }
        start += 1;
    }
}

/// What the first two or three statements come to.
fn merge(block: &[Statement], fields: &[Field], reads: &[usize]) -> Option<Vec<Assignment>> {
    let single = |index: usize| match &block.get(index)?.action {
        Action::Assign(all)
            if let [only @ Assignment { target: Variable::Field(field), .. }] = &all[..] =>
        {
            Some((*field, only))
        }
        _ => None,
    };
    let ((next, first), (copied, second)) = (single(0)?, single(1)?);
    let (field, copy) = match single(2) {
        _ if second.value == Expr::field(next) => (copied, None),
        Some((field, third))
            if third.value == Expr::field(next) && second.value == Expr::field(field) =>
        {
            (field, Some(second.clone()))
        }
        _ => return None,
    };
    let (own, final_boundary) = (&fields[next].boundary, &fields[field].boundary);
    let is_carrier = reads[next] == 1 && (own.rules.is_empty() || own == final_boundary);
    let are_distinct = next != field && copied != next && (copy.is_none() || copied != field);
    let new = Assignment { target: Variable::Field(field), value: first.value.clone() };
    (is_carrier && are_distinct).then(|| [new].into_iter().chain(copy).collect())
}
