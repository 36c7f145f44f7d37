//! Writes `memcpy`, `memmove` and `memset` as loops over elements.
//!
//! ```text
//! memcpy.f64(u, v, n * 8)      =>    k = 0
//!                                    while k < n: *u[k : 8] = load.f64(v[k : 8]); k = k + 1
//! ```

use crate::address;
use crate::draft::{Draft, rewrite};
use parac_analysis::poly::{Poly, nominal_offset};
use parac_ir::{BinaryOp, Block, Callee, Expr, ExprKind, Iterations, Loop, Span, Stmt, StmtKind};
use parac_ir::{Symbols, Transfer, TransferKind, Type, Walk};

pub fn expand(draft: &mut Draft) {
    rewrite(&mut draft.body, &mut |stmt, out| match &stmt.kind {
        StmtKind::Evaluate(Expr {
            kind: ExprKind::Call(Callee::Transfer(transfer), arguments),
            ..
        }) => {
            let element = Type::of(transfer.element);
            Expansion { symbols: &mut draft.symbols, span: stmt.span, element, out }
                .transfer(*transfer, arguments);
        }
        _ => out.push(stmt),
    });
}

#[derive(Clone, Copy)]
enum Direction {
    Up,
    Down,
}

struct Expansion<'a> {
    symbols: &'a mut Symbols,
    span: Span,
    element: Type,
    out: &'a mut Block,
}

impl Expansion<'_> {
    fn transfer(&mut self, transfer: Transfer, arguments: &[Expr]) {
        let to = self.hold("to", arguments[0].clone());
        let from = self.hold("from", arguments[1].clone());
        let count = self.count(&arguments[2]);
        let (element, stride) = (self.element, Expr::long(self.element.bytes()));
        let value = |index: Expr| match transfer.kind {
            TransferKind::Fill => repeated(&arguments[1], &from, element),
            _ => from.clone().element(index, stride.clone()).load(element),
        };
        let [up, down] = [Direction::Up, Direction::Down]
            .map(|direction| self.sweep(direction, &to, &count, value));
        if transfer.kind != TransferKind::Move {
            return self.out.extend(up);
        }
        let is_below = to.clone().at_most(from.clone());
        if arguments[..2].any_expr(|it| matches!(it.kind, ExprKind::Call(..))) {
            return self.out.push(Stmt::branch(is_below, up, down).at(self.span));
        } else if address::split(&arguments[0]).0 != address::split(&arguments[1]).0 {
            let is_past = from.clone().element(count, stride.clone()).at_most(to);
            self.assume(is_below.or(is_past));
            return self.out.extend(up);
        }
        // Narrow subscripts may wrap, so their nominal difference is only a guess.
        let [ahead, behind] = [0, 1].map(|at| nominal_offset(&arguments[at]));
        let Some(distance) = (&ahead - &behind).as_constant() else {
            return self.out.push(Stmt::branch(is_below, up, down).at(self.span));
        };
        let [ahead, behind] = [0, 1].map(|at| Poly::of_address(&arguments[at]).1);
        let is_ahead = Expr::long(0).below((&ahead - &behind).to_expr());
        self.assume(if distance > 0 { is_ahead } else { !is_ahead });
        self.out.extend(if distance > 0 { down } else { up });
    }

    fn hold(&mut self, name: &str, value: Expr) -> Expr {
        let var = self.symbols.temporary(name, value.ty);
        self.out.push(Stmt::assign(var, value).at(self.span));
        self.symbols.read(var)
    }

    fn assume(&mut self, condition: Expr) {
        if condition.as_int() != Some(1) {
            self.out.push(Stmt { span: self.span, kind: StmtKind::Assume(condition) });
        }
    }

    /// The elements in a number of bytes.
    fn count(&mut self, bytes: &Expr) -> Expr {
        let size = self.element.bytes();
        let count = without_factor(bytes, size).unwrap_or_else(|| {
            let (bytes, size) = (self.hold("bytes", bytes.clone()), Expr::int(Type::U64, size));
            let rest = bytes.clone().binary(BinaryOp::Rem, size.clone());
            self.assume(rest.equals(Expr::zero(Type::U64)));
            bytes.binary(BinaryOp::Div, size)
        });
        self.hold("count", count.cast(Type::I64))
    }

    fn sweep(
        &mut self,
        direction: Direction,
        to: &Expr,
        count: &Expr,
        value: impl Fn(Expr) -> Expr,
    ) -> Block {
        let counter = self.symbols.temporary("element", Type::I64);
        let (done, one) = (Expr::index(counter), Expr::long(1));
        let index = match direction {
            Direction::Up => done.clone(),
            Direction::Down => count.clone() - one.clone() - done.clone(),
        };
        let address = to.clone().element(index.clone(), Expr::long(self.element.bytes()));
        let sweep = Loop {
            init: Block::new(),
            head: Block::new(),
            condition: done.clone().below(count.clone()),
            body: vec![Stmt::store(address, value(index)).at(self.span)],
            step: vec![Stmt::assign(counter, done + one).at(self.span)],
            iterations: Iterations::InOrder,
            test_at: None,
        };
        let start = Stmt::assign(counter, Expr::long(0));
        vec![start.at(self.span), Stmt::from(StmtKind::Loop(sweep.into())).at(self.span)]
    }
}

/// The element that has a byte in each of its bytes. `held` is a variable with that byte.
fn repeated(byte: &Expr, held: &Expr, element: Type) -> Expr {
    match byte.as_int() {
        Some(0) => Expr::zero(element),
        Some(byte) => Expr::int(element, i64::from_ne_bytes([byte as u8; 8])),
        None => held.clone().cast(element),
    }
}

/// The quotient of a 64-bit product and one of its factors.
fn without_factor(product: &Expr, factor: i64) -> Option<Expr> {
    let divided = |it: &Expr| without_factor(it, factor);
    match &product.kind {
        _ if factor == 1 => Some(product.clone()),
        ExprKind::Int(value) => {
            (value % factor == 0).then(|| Expr::int(product.ty, value / factor))
        }
        ExprKind::Cast(inner) if inner.ty == Type::I64 => Some(divided(inner)?.cast(product.ty)),
        ExprKind::Binary(BinaryOp::Mul, a, b) => match divided(b) {
            Some(b) => Some((**a).clone() * b),
            None => Some(divided(a)? * (**b).clone()),
        },
        _ => None,
    }
}
