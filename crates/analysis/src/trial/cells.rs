//! Memory in pieces that stay apart whatever the subscripts are: an array, or one field of all the
//! structs in it.

use crate::dependence::may_collide;
use crate::model::{Access, ArrayId, Model, Root, StmtId};
use crate::poly::{Poly, gcd};
use parac_ir::{Callee, Expr, ExprKind, Passing, StmtKind, Type, VarId, Walk};
use std::collections::BTreeMap;

/// The period of an array whose offsets are all constant.
const NO_PERIOD: i64 = 1 << 40;

/// So many `bytes` from each offset that is `at` plus a multiple of `period`.
#[derive(Clone, PartialEq)]
pub(super) struct Cell {
    home: Home,
    pub period: i64,
    pub at: i64,
    bytes: i64,
}

#[derive(Clone, PartialEq)]
enum Home {
    Array(ArrayId),
    /// An array that is declared inside the loop, by its address.
    Own(Expr),
}

pub(super) struct Touch<'a> {
    pub address: &'a Expr,
    pub way: Way,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Load(Type),
    Store(Type),
    /// A call may read any part of the array.
    Shown,
    /// It may write any part too.
    Lent,
}

pub(super) struct Cells<'a> {
    pub model: &'a Model,
    pub statement: StmtId,
    pub counter: VarId,
    arrays: BTreeMap<&'a Expr, ArrayId>,
    periods: BTreeMap<ArrayId, i64>,
}

impl Cell {
    pub fn meets(&self, other: &Self) -> bool {
        let ahead = (other.at - self.at).rem_euclid(self.period);
        self.home == other.home && (ahead < self.bytes || self.period - ahead < other.bytes)
    }

    pub fn array(&self) -> Option<ArrayId> {
        match self.home {
            Home::Array(array) => Some(array),
            Home::Own(_) => None,
        }
    }
}

impl Touch<'_> {
    pub fn reads(&self) -> bool {
        !matches!(self.way, Way::Store(_))
    }

    pub fn writes(&self) -> bool {
        matches!(self.way, Way::Store(_) | Way::Lent)
    }
}

/// What an expression touches itself, apart from its operands.
pub(super) fn own_touches(expr: &Expr) -> Vec<Touch<'_>> {
    match &expr.kind {
        ExprKind::Load(address) => vec![Touch { address, way: Way::Load(expr.ty) }],
        ExprKind::Call(Callee::Pure(function), arguments) => {
            let pointers =
                function.parameters.iter().zip(arguments).filter(|it| it.1.ty == Type::PTR);
            let touch = |(passing, address): (&Passing, _)| {
                let is_lent = passing.is_written() || *passing == Passing::Result;
                Touch { address, way: if is_lent { Way::Lent } else { Way::Shown } }
            };
            pointers.map(touch).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn touches<T: Walk + ?Sized>(code: &T) -> Vec<Touch<'_>> {
    let mut all = Vec::new();
    code.each_expr(&mut |expr| all.extend(own_touches(expr)));
    code.each_stmt(&mut |stmt| {
        if let StmtKind::Store { address, value } = &stmt.kind {
            all.push(Touch { address, way: Way::Store(value.ty) });
        }
    });
    all
}

/// Whether an access may stand for all that a call does with an array.
fn may_be_a_calls(access: &Access) -> bool {
    access.bytes == 1 && access.subscripts.is_none()
}

impl<'a> Cells<'a> {
    /// None if a callee may read, by name, something that the loop writes, or may move an array.
    pub fn of(model: &'a Model, statement: StmtId) -> Option<Self> {
        let body = &model[statement].body;
        let is_hidden =
            |it: &Access| may_be_a_calls(it) && !it.is_write() && model.is_written(it.array);
        let calls = body.any_expr(|it| it.is_pure_call() && !it.is_ordered_call());
        let moves = body.any_expr(|it| it.is_ordered_call() && !it.written_arguments().is_empty());
        (!(moves || calls && model.accesses_by(statement).any(is_hidden))).then_some(())?;
        let arrays: BTreeMap<_, _> =
            model.accesses_by(statement).map(|it| (&it.address, it.array)).collect();
        let mut periods = BTreeMap::new();
        for Touch { address, way } in touches(&body[..]) {
            if let (Some(&array), Way::Load(_) | Way::Store(_)) = (arrays.get(address), way) {
                let offset = Poly::of_address(address).1;
                let steps = &offset - &Poly::constant(offset.constant_part());
                let has_fixed_base = matches!(model[array].root, Root::Base(..) | Root::Scratch(_));
                let period = periods.entry(array).or_insert(0);
                *period = if has_fixed_base { gcd(*period, steps.content()) } else { 1 };
            }
        }
        periods.values_mut().filter(|it| **it <= 0).for_each(|it| *it = NO_PERIOD);
        let counter = model[statement].nest.levels[0].counter;
        Some(Self { model, statement, counter, arrays, periods })
    }

    /// Whether a statement before the loop makes a call, or touches memory that the region writes.
    pub fn has_begun(&self) -> bool {
        let model = self.model;
        model.ids().into_iter().take_while(|&id| id != self.statement).any(|id| {
            model[id].body.any_expr(Expr::is_pure_call)
                || model
                    .accesses_by(id)
                    .any(|it| model.is_written(it.array) && !model.is_scratch(it.array))
        })
    }

    pub fn of_touch(&self, touch: &Touch) -> Cell {
        let bytes = match touch.way {
            Way::Load(ty) | Way::Store(ty) => Some(ty.bytes()),
            Way::Shown | Way::Lent => None,
        };
        match self.arrays.get(touch.address) {
            Some(&array) => self.in_array(array, touch.address, bytes),
            None => {
                let home = Home::Own(Poly::of_address(touch.address).0.clone());
                Cell { home, period: 1, at: 0, bytes: 1 }
            }
        }
    }

    pub fn of_access(&self, access: &Access) -> Cell {
        let bytes = (!may_be_a_calls(access)).then_some(access.bytes);
        self.in_array(access.array, &access.address, bytes)
    }

    /// Without `bytes`, it is all of the array.
    fn in_array(&self, array: ArrayId, address: &Expr, bytes: Option<i64>) -> Cell {
        let period = self.periods.get(&array).copied().unwrap_or(1);
        let at =
            bytes.map_or(0, |_| Poly::of_address(address).1.constant_part().rem_euclid(period));
        Cell { home: Home::Array(array), period, at, bytes: bytes.unwrap_or(period) }
    }

    /// Those in which one iteration may write what another touches.
    pub fn colliding(&self) -> Vec<Cell> {
        let (accesses, mut found) = (self.model.accesses_by(self.statement), Vec::new());
        for write in accesses.clone().filter(|it| it.is_write()) {
            let cell = self.of_access(write);
            let collides = |other: &Access| {
                self.of_access(other).meets(&cell) && may_collide(self.model, [write, other])
            };
            if !found.contains(&cell) && accesses.clone().any(collides) {
                found.push(cell);
            }
        }
        found
    }
}
