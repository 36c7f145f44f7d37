//! Error exits that depend on the data. An iteration after one that leaves could fault, so none may
//! run ahead until a serial pass over just what decides the exits has found that none is taken.
//! The same pass finds the extents of the rivals.

use super::Rivals;
use super::cells::{Cell, Cells, Touch, touches};
use crate::model::slice_around;
use parac_ir::{Block, Expr, Stmt, StmtKind, Walk};

/// None if that pass would have to change the program's memory, read a rival, or call a function.
pub(super) fn of(
    body: &[Stmt],
    cells: &Cells,
    private: &[Cell],
    rivals: &[Rivals],
) -> Option<Block> {
    let written = |code: &Stmt| -> Vec<Cell> {
        touches(code).into_iter().filter(Touch::writes).map(|it| cells.of_touch(&it)).collect()
    };
    let mut read: Vec<Cell> = Vec::new();
    let pass = loop {
        let matters = |stmt: &Stmt| {
            let own = if stmt.blocks().is_empty() {
                written(stmt)
            } else {
                stmt.exprs()
                    .into_iter()
                    .flat_map(|it| written(&StmtKind::Evaluate(it.clone()).into()))
                    .collect()
            };
            matches!(stmt.kind, StmtKind::Assume(_) | StmtKind::Touch { .. })
                || own.iter().any(|cell| read.iter().any(|it| it.meets(cell)))
        };
        let pass = slice_around(body, &matters);
        let mut more: Vec<_> = touches(&pass[..]).iter().map(|it| cells.of_touch(it)).collect();
        more.retain(|it| !read.contains(it));
        if more.is_empty() {
            break pass;
        }
        read.extend(more);
    };
    let model = cells.model;
    let is_harmless = |cell: &Cell| cell.array().is_none() || private.contains(cell);
    let is_rival = |array| rivals.iter().any(|it| it.arrays.contains(&array));
    let is_safe = !cells.has_begun()
        && !read.iter().filter_map(Cell::array).any(is_rival)
        && !model.reductions.iter().any(|it| pass.reads(it.var))
        && !pass.any_expr(Expr::is_pure_call)
        && pass.iter().flat_map(written).all(|it| is_harmless(&it));
    (pass.is_empty() || is_safe).then_some(pass)
}
