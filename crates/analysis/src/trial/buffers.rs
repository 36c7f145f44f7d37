//! Buffers that each iteration seems to write before it reads them: a table that it clears, a queue,
//! a stack, a sorted list. This is a guess, which is tested at each access.

use super::cells::{Cell, Cells, Touch, Way, touches};
use crate::model::{Root, is_read_unfilled};
use crate::poly::Poly;
use parac_ir::{Callee, Effect, Expr, ExprKind, Stmt, StmtKind, Type, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// An array, or one field of all its structs.
#[derive(Clone)]
pub struct Buffer {
    /// The address of its first element in the program, and the bytes from one to the next.
    pub start: Expr,
    pub stride: i64,
    pub ty: Type,
    /// How many elements its declaration gives it at most.
    pub declared: Option<i64>,
}

#[derive(Clone)]
pub struct Buffers {
    pub all: Vec<Buffer>,
    /// For each address in one of them, its number and the element's.
    places: BTreeMap<Expr, (usize, Poly)>,
}

impl Buffers {
    pub(super) fn of(cells: &Cells, private: &[Cell]) -> Self {
        let (model, mut buffers) = (cells.model, Self { all: Vec::new(), places: BTreeMap::new() });
        for (number, cell) in private.iter().enumerate() {
            for Touch { address, way } in touches_in(&model[cells.statement].body[..], cell, cells)
            {
                let element = offset_in(cell, address).over(cell.period);
                buffers.places.insert(address.clone(), (number, element));
                if let (Way::Store(ty), None) = (way, buffers.all.get(number)) {
                    let object = cell.array().and_then(|it| model.object_of(it));
                    let size = object.and_then(|it| model.symbols[it].size);
                    buffers.all.push(Buffer {
                        start: Poly::of_address(address).0.clone().offset(Expr::long(cell.at)),
                        stride: cell.period,
                        ty,
                        declared: size.map(|it| it / cell.period + 1),
                    });
                }
            }
        }
        buffers
    }

    /// The numbers of the buffer and of the element at an address.
    pub fn place(&self, address: &Expr) -> Option<(usize, &Poly)> {
        self.places.get(address).map(|(number, element)| (*number, element))
    }

    /// The address of the elements that a call sorts, and their count.
    pub fn sorted(call: &Expr) -> Option<[&Expr; 2]> {
        match &call.kind {
            ExprKind::Call(Callee::Pure(it), all) if it.effect == Effect::Sort => {
                Some([&all[0], &all[1]])
            }
            _ => None,
        }
    }
}

fn touches_in<'a, T: Walk + ?Sized>(code: &'a T, cell: &Cell, cells: &Cells) -> Vec<Touch<'a>> {
    touches(code).into_iter().filter(|it| cells.of_touch(it).meets(cell)).collect()
}

fn offset_in(cell: &Cell, address: &Expr) -> Poly {
    &Poly::of_address(address).1 - &Poly::constant(cell.at)
}

/// Those of the cells that are worth the guess.
pub(super) fn likely(cells: &Cells, colliding: &[Cell]) -> Vec<Cell> {
    let (model, body) = (cells.model, &cells.model[cells.statement].body[..]);
    let foreign = foreign_vars(body, cells.counter);
    let is_self_made = |it: &Touch| !is_foreign(it.address, &foreign);
    let is_likely = |cell: &&Cell| {
        let all = touches_in(body, cell, cells);
        let mut reads = all.iter().filter(|it| it.reads()).peekable();
        let accesses: Vec<_> = model
            .accesses_by(cells.statement)
            .filter(|it| cells.of_access(it).meets(cell))
            .collect();
        // One or two stores at fixed places set a grid's boundary, and do not clear a table.
        let is_fixed = |it: &Touch| offset_in(cell, it.address).as_constant().is_some();
        let fills = |first: &Touch| {
            !is_fixed(first) || all.iter().filter(|it| it.writes() && is_fixed(it)).count() > 2
        };
        cell.array().is_some_and(|it| matches!(model[it].root, Root::Base(..)))
            && colliding.iter().filter(|it| it.meets(cell)).all(|it| it == *cell)
            && reads.peek().is_some()
            && can_be_copied(cell, &all, body)
            && first_touch(body, cell, cells).is_some_and(|first| {
                !first.reads() && (is_self_made(&first) && fills(&first) || reads.all(is_self_made))
            })
            && !is_read_unfilled(model, &accesses)
    };
    // Iterations that ignore their counter can differ only by what the earlier ones leave.
    colliding.iter().filter(|_| body.reads(cells.counter)).filter(is_likely).cloned().collect()
}

/// Whether all the touches are of whole elements of one type, and can be tested beforehand.
fn can_be_copied(cell: &Cell, all: &[Touch], body: &[Stmt]) -> bool {
    let Some(Way::Store(ty)) = all.iter().map(|it| it.way).find(|it| matches!(it, Way::Store(_)))
    else {
        return false;
    };
    let is_element = |it: &Touch| {
        matches!(it.way, Way::Lent) || [Way::Load(ty), Way::Store(ty)].contains(&it.way)
    };
    let is_own = |address: &Expr| all.iter().any(|it| it.address == address);
    let is_whole_sort = |call: &Expr| {
        Buffers::sorted(call).is_some()
            && cell.period == ty.bytes()
            && call.operands()[2].as_int() == Some(ty.bytes())
    };
    // The tests evaluate parts of a statement a second time.
    let has_effects = |stmt: &Stmt| {
        let own: Vec<_> = stmt.exprs().into_iter().cloned().collect();
        let touched = touches(&own[..]);
        let writes = |it: &Expr| touches(it).iter().any(Touch::writes);
        (touched.iter().any(|it| is_own(it.address)) || own.first().is_some_and(is_own))
            && own.iter().any(|it| writes(it) && !is_whole_sort(it))
    };
    ty.bytes() <= cell.period
        && all
            .iter()
            .all(|it| is_element(it) && offset_in(cell, it.address).content() % cell.period == 0)
        && !body.any_stmt(has_effects)
}

/// A loop that only moves elements, to make room for a new one, does not count.
fn first_touch<'a>(block: &'a [Stmt], cell: &Cell, cells: &Cells) -> Option<Touch<'a>> {
    let is_inside =
        |address, ty| cells.of_touch(&Touch { address, way: Way::Load(ty) }).meets(cell);
    let is_move = |it: &Stmt| matches!(&it.kind, StmtKind::Store { value, .. } if !touches_in(value, cell, cells).is_empty());
    block.iter().find_map(|stmt| {
        let stores = |it: &Stmt| {
            it.blocks().is_empty() && touches_in(it, cell, cells).iter().any(Touch::writes)
        };
        if matches!(stmt.kind, StmtKind::Loop(_))
            && stmt.any_stmt(stores)
            && !stmt.any_stmt(|it| stores(it) && !is_move(it))
        {
            return None;
        }
        let read = stmt.exprs().into_iter().flat_map(|it| touches_in(it, cell, cells)).next();
        read.or_else(|| match &stmt.kind {
            StmtKind::Store { address, value } if is_inside(address, value.ty) => {
                Some(Touch { address, way: Way::Store(value.ty) })
            }
            _ => stmt.blocks().into_iter().find_map(|it| first_touch(it, cell, cells)),
        })
    })
}

fn is_foreign(value: &Expr, vars: &BTreeSet<VarId>) -> bool {
    !value.vars_read().is_disjoint(vars) || !touches(value).is_empty()
}

/// The variables whose values come from the data or from the loop's counter.
fn foreign_vars(body: &[Stmt], counter: VarId) -> BTreeSet<VarId> {
    let (mut vars, mut known) = (BTreeSet::from([counter]), 0);
    while std::mem::replace(&mut known, vars.len()) != vars.len() {
        body.each_stmt(&mut |stmt| {
            if stmt.exprs().first().is_some_and(|it| is_foreign(it, &vars)) {
                vars.extend(stmt.defines());
            }
        });
    }
    vars
}
