//! Small arrays of integers that a loop only adds to, as a histogram's bins.
//!
//! ```c
//! if (bin < 200) hist[bin]++;      =>      reduce(+: hist)
//! ```

use crate::place::{Candidate, Marking, Refusal};
use crate::{Edit, Part, Program};
use parac_analysis::Model;
use parac_analysis::model::ArrayId;
use parac_analysis::processes::table_updates;
use parac_emit::scalar_type;
use parac_ir::clauses::{TABLE_WINDOW, table_element};
use parac_ir::markup::{Access, Root, VariableId};
use parac_ir::{BinaryOp, Expr, ExprKind, StmtKind, Type, Walk};

/// The variable that names an array, if that is such a table.
pub fn of(
    program: &Program,
    candidate: &Candidate,
    model: &Model,
    array: ArrayId,
) -> Option<VariableId> {
    let (markup, body) = (program.input.markup, &candidate.marked.body);
    let mut named = markup.accesses_in(body).iter().filter_map(Access::variable);
    let id = named.find(|&it| {
        markup[it].name == model[array].name && !body.contains(&markup[it].declared.start)
    })?;
    let is_only_one =
        model.array_ids().filter(|&it| model[it].name == model[array].name).count() == 1;
    let mut elsewhere = program
        .effects
        .accesses_from(candidate.bytes())
        .filter(|it| !body.contains(&it.name.start));
    (is_only_one && !elsewhere.any(|it| it.root == Root::Named(id))).then_some(())?;
    let element = table_element(&markup[id])?;
    let size = model.object_of(array).and_then(|it| model.symbols[it].size);
    let is_exact_and_near = |update: &&Access| {
        let mut store = None;
        candidate.source.body.each_stmt(&mut |stmt| match &stmt.kind {
            StmtKind::Store { address, value } if stmt.span.start == update.statement.start => {
                store = Some((address, value))
            }
            _ => {}
        });
        store.is_some_and(|(address, value)| {
            adds_integers(value)
                && size.map_or_else(
                    || seems_small(candidate, address),
                    |it| it <= TABLE_WINDOW * element.bytes(),
                )
        })
    };
    table_updates(&program.effects, body, id)?.iter().all(is_exact_and_near).then_some(id)
}

fn adds_integers(value: &Expr) -> bool {
    value.ty.scalar.is_integer()
        && match &value.kind {
            ExprKind::Cast(inner) => adds_integers(inner),
            kind => matches!(kind, ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..)),
        }
}

/// Whether a small constant limits the subscript. Only speed depends on it.
fn seems_small(candidate: &Candidate, address: &Expr) -> bool {
    let ExprKind::Element { index, .. } = &address.kind else { return false };
    let limited = |it: &Expr| match &it.kind {
        ExprKind::Binary(op, value, limit)
            if op.is_comparison() || matches!(op, BinaryOp::Rem | BinaryOp::BitAnd) =>
        {
            limit.as_int().filter(|it| (2..=TABLE_WINDOW).contains(it)).map(|_| value.vars_read())
        }
        _ => None,
    };
    let mut value = &**index;
    while let (ExprKind::Cast(inner), true) = (&value.kind, value.ty.bytes() > 1) {
        value = inner;
    }
    value.ty == Type::of(parac_ir::Scalar::U8)
        || limited(value).is_some()
        || value.as_var().is_some_and(|var| {
            candidate.source.body.any_expr(|it| limited(it).is_some_and(|vars| vars.contains(&var)))
                || candidate.source.body.any_stmt(|it| matches!(&it.kind, StmtKind::Assign(to, value) if *to == var && limited(value).is_some()))
        })
}

/// OpenMP reduces only arrays of known extent. So the first elements behind a pointer are counted in
/// one, and any other is updated atomically.
pub struct Window {
    pub name: String,
    pub declaration: String,
    pub edits: Vec<Edit>,
    pub merge: Vec<String>,
}

impl Window {
    pub fn of(program: &Program, marking: &Marking, id: VariableId) -> Result<Self, Refusal> {
        const HIDDEN: &str = "a macro hides an update of its table";
        let (variable, level) = (&program.input.markup[id], &marking.text.level);
        let (table, name, at) = (
            &variable.name,
            program.fresh(&format!("near_{}", variable.name)),
            program.fresh("slot"),
        );
        let edit = |update: &Access| {
            let start = program.locate(update.name.start)?.bytes.start;
            let index = program.locate(update.name.end)?.bytes.end
                ..program.locate(update.place.end - 1)?.bytes.start;
            let rest = index.end + 1
                ..program.locate(update.statement.end).filter(|it| it.word == ";")?.bytes.end;
            let line = format!("\n{}{level}", program.source.indentation(start));
            let parts = vec![
                Part::Text(format!("{{{line}{level}long {at} = (long)(")),
                Part::Copy(index),
                Part::Text(format!(
                    ");{line}{level}if ({at} >= 0 && {at} < {TABLE_WINDOW}) {name}[{at}]"
                )),
                Part::Copy(rest.clone()),
                Part::Text(format!(
                    "{line}{level}else {{{line}{level}{level}#pragma omp atomic{line}{level}{level}{table}[{at}]"
                )),
                Part::Copy(rest.clone()),
                Part::Text(format!("{line}{level}}}{line}}}")),
            ];
            let is_one_line = program.source.line_of(start) == program.source.line_of(rest.end);
            (is_one_line && update.statement.start == update.name.start)
                .then_some(Edit { bytes: start..rest.end, parts })
        };
        let updates =
            table_updates(&program.effects, &marking.candidate.marked.body, id).ok_or(HIDDEN)?;
        let element = scalar_type(table_element(variable).ok_or(HIDDEN)?);
        Ok(Self {
            edits: updates.into_iter().map(edit).collect::<Option<_>>().ok_or(HIDDEN)?,
            declaration: format!("{element} {name}[{TABLE_WINDOW}] = {{ 0 }};"),
            merge: vec![
                format!("for (int {at} = 0; {at} < {TABLE_WINDOW}; {at}++)"),
                format!("{level}if ({name}[{at}]) {table}[{at}] += {name}[{at}];"),
            ],
            name,
        })
    }
}
