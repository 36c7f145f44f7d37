//! Nests of no particular shape.

use crate::builder::{Builder, CARRY, SUM, TEMP};
use crate::nest::*;

impl Builder {
    pub fn freeform(&mut self) -> Vec<Stmt> {
        self.growth = Growth::Unbounded;
        self.oddity += 15;
        let depth = self.pick(&[1, 2, 2, 2, 3, 3, 3, 4]);
        for _ in 0..self.rng.u32(3..=5) {
            let rank = self.pick(&[1, 2, 2, 2, 3]).min(depth);
            self.array(rank);
        }
        if self.chance(30) {
            self.scratch();
        }
        (0..self.pick(&[1, 1, 2])).map(|_| self.free_loop(&[], depth)).collect()
    }

    fn free_loop(&mut self, outer: &[Counter], depth: usize) -> Stmt {
        let size = self.pick(&[Size::N, Size::M, Size::P]);
        let (low, high) = (self.pick(&[0, 0, 1, 2]), self.pick(&[0, 0, 0, 1]));
        let mut counter = Counter { name: outer.len(), size, low, high };
        let mut part = Part::All;
        if !outer.is_empty() && self.chance(30) {
            let bound = self.pick(outer);
            counter = Counter { size: bound.size, low: 0, high: 0, ..counter };
            part = self.part(bound);
        }
        let scope = [outer, &[counter]].concat();
        let mut body = Vec::new();
        if self.chance(30) {
            body.push(self.statement(&scope));
        }
        if scope.len() < depth {
            body.push(self.free_loop(&scope, depth));
            if self.chance(15) {
                body.push(self.free_loop(&scope, scope.len() + 1));
            }
        }
        if scope.len() == depth || self.chance(25) {
            body.push(self.statement(&scope));
        }
        self.over_part(counter, part, body)
    }

    fn statement(&mut self, scope: &[Counter]) -> Stmt {
        if self.chance(20) {
            let otherwise = if self.chance(30) { vec![self.statement(scope)] } else { Vec::new() };
            return Stmt::If(self.condition(scope), vec![self.statement(scope)], otherwise);
        }
        // Small factors keep values that feed back from overflowing.
        let value = self.expression(scope, 2) * Expr::Constant(self.rng.u32(1..=3));
        let place = self.place(scope);
        match self.rng.u32(..5) {
            0 | 1 => place.set(value),
            2 => place.set(place.get() * Expr::Constant(5) + value),
            _ => place.update(self.pick(&[Operator::Add, Operator::Subtract]), value),
        }
    }

    fn condition(&mut self, scope: &[Counter]) -> Condition {
        let (first, second) = (self.pick(scope), self.pick(scope));
        match self.rng.u32(..6) {
            0 | 1 if first != second => Condition::Before(first, self.rng.u32(..3), second),
            2 if first != second => Condition::Differ(first, second),
            0 | 2 => Condition::Past(first, self.rng.u32(..18)),
            3 => Condition::Multiple(first, self.rng.u32(2..=3)),
            _ => self.expression(scope, 0).below(self.place(scope).get()),
        }
    }

    fn expression(&mut self, scope: &[Counter], depth: u32) -> Expr {
        if depth == 0 || self.chance(25) {
            return match self.rng.u32(..12) {
                0 => Expr::Constant(self.rng.u32(1..10)),
                1 => Expr::Alpha,
                2 => Expr::Residue(self.pick(scope)),
                _ => self.place(scope).get(),
            };
        }
        let (left, right) = (self.expression(scope, depth - 1), self.expression(scope, depth - 1));
        match self.rng.u32(..8) {
            0..3 => left + right,
            3 | 4 => left - right,
            5 | 6 => left * right,
            _ => Expr::Select(self.condition(scope), left.into(), right.into()),
        }
    }

    fn place(&mut self, scope: &[Counter]) -> Place {
        if self.chance(15) {
            return self.pick(&[SUM, TEMP, CARRY]);
        }
        let id = ArrayId(self.rng.u32(..self.arrays.len() as u32) as usize);
        let rank = self.arrays[id.0].rank;
        // Mostly the innermost counters in their order, which leaves some loops parallel.
        let usual = |axis: usize| scope[(scope.len() + axis).saturating_sub(rank)];
        let subscript = |axis| {
            let (any, other) = (self.pick(scope), self.pick(scope));
            match self.rng.u32(..20) {
                0 => Subscript::Fixed(self.rng.u32(..3)),
                1 => Subscript::Sum(any, other),
                2..6 => self.subscript(any),
                _ => self.subscript(usual(axis)),
            }
        };
        Place::Element(id, (0..rank).map(subscript).collect())
    }
}
