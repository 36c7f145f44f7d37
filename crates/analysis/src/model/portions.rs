//! What a kept call touches behind an argument, where that is a known range of elements.
//!
//! ```text
//! sort(&a[i * n], n)      counts as      for k in 0..n: read and write a[i * n + k]
//! ```

use super::Access;
use super::statements::{Builder, Place};
use parac_ir::{
    AccessKind, Callee, Effect, Expr, ExprKind, For, Passing, Portion, Scalar, Span, Stmt,
};
use parac_ir::{StmtKind, Type, VarId, Walk};

impl Builder<'_> {
    /// Notes the accesses, and gives the argument in the model's form.
    pub(super) fn portion(&mut self, it: &Portion, at: usize, all: &[Expr], place: &Place) -> Expr {
        let element = Type::of(Scalar::U8).with_lanes(it.element_bytes);
        let (stride, [from, to]) = (Expr::long(element.bytes()), it.ends(all));
        let counter = self.model.symbols.temporary("element", Type::I64);
        self.assigned.insert(counter);
        let sweep =
            For { counter, from: Expr::long(0), to: to - from.clone(), step: 1, body: vec![] };
        let inside = self.attempt(|this| {
            for margin in it.margins(all) {
                this.exact(&margin.cast(Type::U32), place)?;
            }
            Some(this.counted(&sweep, Span::default(), place)?.1)
        });
        let (start, known) = (self.pending.len(), inside.is_some());
        let (address, inside) = match inside {
            Some(inside) => (
                all[at].clone().element(from.clone() + Expr::index(counter), stride.clone()),
                inside,
            ),
            None => (all[at].clone(), place.perhaps()),
        };
        let mut located = self.access(&address, element, AccessKind::Read, &inside);
        if it.access == AccessKind::Write {
            located = self.access(&address, element, AccessKind::Write, &inside);
        }
        if known {
            return first_of(&located, counter).element(-self.value(&from, place), stride);
        }
        let own = self.pending[start..].iter_mut().filter(|it| it.access.address == located);
        own.for_each(|it| it.offset = None);
        located
    }
}

fn first_of(address: &Expr, counter: VarId) -> Expr {
    let mut first = address.clone();
    first.substitute(counter, &Expr::long(0));
    first
}

/// Whether an access may stand for a call that would give away the address of a copy.
pub(super) fn shows_address(body: &[Stmt], access: &Access) -> bool {
    let shows = |it: &Expr| match &it.kind {
        ExprKind::Call(Callee::Pure(function), _) => {
            it.ty == Type::PTR || function.effect == Effect::Locate
        }
        _ => false,
    };
    access.scalar == Scalar::U8 && body.any_expr(shows)
}

/// Makes the call that an access stands for follow it to another address.
pub(super) fn redirect_call(body: &mut [Stmt], access: &Access, new: &Expr) {
    if let Some(level) = access.nest.levels.last().filter(|it| access.address.reads(it.counter))
        && !body.reads(level.counter)
    {
        let [old, new] = [&access.address, new].map(|it| first_of(it, level.counter));
        body.replace(&mut |part| (*part == old).then(|| new.clone()));
    }
}

/// Whether the call that an access stands for shows its range to an inspection.
pub(super) fn can_be_sliced(body: &[Stmt], access: &Access) -> bool {
    access.scalar != Scalar::U8
        || !body.any_expr(Expr::is_pure_call)
        || access.bytes > 1 && body.any_expr(|it| touches(it, &[access]).is_some())
}

/// What an inspection runs for a call, if some of the accesses are its own.
pub(super) fn touches(call: &Expr, accesses: &[&Access]) -> Option<Stmt> {
    let ExprKind::Call(Callee::Pure(function), all) = &call.kind else { return None };
    let mut block = Vec::new();
    for (passing, pointer) in function.parameters.iter().zip(all) {
        if let Passing::Within(it) = passing
            && accesses.iter().any(|access| access.address == *pointer)
        {
            let holds = it.margins(all).into_iter().map(|margin| Expr::long(0).at_most(margin));
            block.extend(holds.map(|it| StmtKind::Require(it).into()));
            let stride = Expr::long(it.element_bytes.into());
            let [start, end] = it.ends(all).map(|at| pointer.clone().element(at, stride.clone()));
            block.push(StmtKind::Touch { start, end, access: it.access }.into());
        }
    }
    (!block.is_empty()).then(|| Stmt::when(Expr::truth(true), block))
}
