//! Runs a function on sets of integer values, with its callees, and shows each access to a claim.
//!
//! A pointer's value is its offset from its root. What is loaded is unknown. Signed arithmetic is
//! exact, since it may not overflow; any other is exact where it is proved not to wrap.

use crate::footprint::{Footprint, Root};
use crate::{Reason, Subject, calls, invariants, pairs, parts};
use parac_ir::{
    BinaryOp, Callee, Expr, ExprKind, Loop, Scalar, Stmt, StmtKind, TransferKind, Type,
};
use parac_ir::{UnaryOp, VarId, Walk};
use parac_isl::{Dim, Set, Term};

const DEEPEST: usize = 6;

pub struct Access {
    pub root: Root,
    pub offset: Term,
    pub bytes: Term,
    pub effect: Effect,
    pub line: u32,
}

pub enum Effect {
    Read,
    Write(Term),
}

#[derive(Clone)]
pub struct Argument {
    pub root: Option<Root>,
    pub value: Term,
}

/// What a term says of a value. Where it says less, only a term within its type is compared or divided.
#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Exact,
    /// One of 64 bits is right modulo 2^64, so that an unsigned index may step to -1.
    Modular,
    /// The same, and any term may hold a multiple of [`parts::formal_pitch`].
    Formal,
}

/// What is to be proved of a function, given that it holds for the recursive calls.
pub trait Claim {
    fn access(&self, state: &mut Set, access: Access) -> Result<(), Reason>;
    /// `site` is the call's line, and its arguments as they are written.
    fn call(
        &self,
        state: &mut Set,
        site: (u32, &[Expr]),
        arguments: &[Argument],
    ) -> Result<(), Reason>;
    /// The claim's own unknowns that an access may change.
    fn changing(&self) -> Vec<Dim> {
        Vec::new()
    }
    fn arithmetic(&self) -> Arithmetic {
        Arithmetic::Exact
    }
    /// The bytes in which each pointer variable must step. Pointers are compared only if there is
    /// one, since `p < end` shows a whole element only then. Arithmetic must be exact.
    fn granule(&self) -> Option<i64> {
        None
    }
    /// How many accesses the claim has kept. Those of a round that is run again are dropped.
    fn kept_accesses(&self) -> usize {
        0
    }
    fn drop_accesses(&self, _from: usize) {}
    /// The address that a test at run time keeps within bounds, at the start of each round.
    fn fenced(&self, _round: &Stmt) -> Option<&Expr> {
        None
    }
    fn assume_within(&self, _state: &mut Set, _root: Option<Root>, _offset: &Term) {}
}

/// What a parameter was on entry.
pub fn initial(position: usize) -> Term {
    Term::dim(Dim::Later(VarId(position as u32)))
}

/// An unknown for a claim's own use.
pub fn ghost(number: usize) -> Dim {
    Dim::Later(VarId(number as u32 + (1 << 16)))
}

/// The value of a global that the function does not change.
pub fn stable(subject: &Subject, root: &Root) -> Option<Term> {
    let at = subject.footprints.own().uses.keys().position(|it| it == root)?;
    let is_stable = matches!(root, Root::Global(..)) && !subject.footprints.changes(root);
    is_stable.then(|| Term::dim(Dim::Later(VarId(at as u32 + (1 << 15)))))
}

/// Gives an unknown a value that does not name it.
pub fn set(state: &mut Set, dim: Dim, value: &Term) {
    *state = state.exists(|it| it == dim).and(&Term::dim(dim).equals(value));
}

/// Whether the claim holds for each call that starts in a state of `given`, and some of those recurse
/// if any can.
pub fn prove(subject: &Subject, claim: &dyn Claim, mut given: Set) -> Result<(), Reason> {
    let own = subject.footprints.own();
    let mut machine =
        Machine { subject, claim, frames: Vec::new(), temporaries: 0, stmt: None, recurses: false };
    let arguments = own.function.parameters.iter().enumerate().map(|(at, &var)| {
        let value =
            if own.function.symbols[var].ty == Type::PTR { Term::constant(0) } else { initial(at) };
        Argument { root: Some(Root::Parameter(at)), value }
    });
    machine.run(&mut given, own, arguments.collect())?;
    (machine.recurses || !calls::recurses(own.function, &own.function.body[..]))
        .then_some(())
        .ok_or(Reason::NoRange { line: own.function.span.line })
}

struct Frame<'a> {
    footprint: &'a Footprint<'a>,
    first_var: u32,
    roots: Vec<Option<Root>>,
    result: Term,
    returned: Set,
    broken: Set,
    continued: Set,
}

struct Machine<'a> {
    subject: &'a Subject<'a>,
    claim: &'a dyn Claim,
    frames: Vec<Frame<'a>>,
    temporaries: u32,
    stmt: Option<&'a Stmt>,
    recurses: bool,
}

fn is_tracked(ty: Type) -> bool {
    ty.scalar.is_integer() || ty == Type::PTR || ty == Type::BOOL
}

impl<'a> Machine<'a> {
    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a function is running")
    }

    fn line(&self) -> u32 {
        self.stmt.map_or(0, |it| it.span.line)
    }

    fn dim(&mut self, var: VarId) -> Dim {
        Dim::Var(VarId(self.frame().first_var + var.0))
    }

    fn unknown(&mut self) -> Term {
        self.temporaries += 1;
        Term::dim(Dim::Free(self.temporaries))
    }

    /// In the recursive function's terms. A callee's own memory is as private as a literal.
    fn root(&mut self, pointer: &Expr) -> Option<Root> {
        let is_callee = self.frames.len() > 1;
        let frame = self.frame();
        let roots = Vec::from_iter(frame.footprint.roots(pointer));
        let passed =
            |it: &Root| if let Root::Parameter(at) = it { Some(&frame.roots[*at]) } else { None };
        match &roots[..] {
            [first @ Root::Parameter(at), rest @ ..]
                if rest.iter().all(|it| passed(it) == passed(first)) =>
            {
                frame.roots[*at].clone()
            }
            [root] if !(is_callee && root.is_own()) => Some(root.clone()),
            all => all.iter().all(Root::is_own).then_some(Root::Literal),
        }
    }

    /// The pointers that an expression compares or subtracts, if their offsets have one origin.
    fn related(&mut self, expr: &'a Expr) -> Option<[&'a Expr; 2]> {
        let both = self.claim.granule().and(pairs::operands(expr))?;
        let [one, other] = both.map(|it| self.root(it));
        one.is_some_and(|it| !it.is_own() && it != Root::Unknown && other == Some(it))
            .then_some(both)
    }

    /// What a variable's unknown holds for a value.
    fn in_granules(&self, state: &Set, value: &Term, ty: Type) -> Result<Term, Reason> {
        let Some(granule) = self.claim.granule().filter(|_| ty == Type::PTR) else {
            return Ok(value.clone());
        };
        let count = value.floor_div(granule);
        let is_whole = state.implies(&count.times(granule).equals(value));
        is_whole.then_some(count).ok_or(Reason::NoRange { line: self.line() })
    }

    fn run(
        &mut self,
        state: &mut Set,
        footprint: &'a Footprint,
        arguments: Vec<Argument>,
    ) -> Result<Term, Reason> {
        if self.frames.len() == DEEPEST {
            return Err(Reason::NoRange { line: self.line() });
        }
        let end = |it: &Frame| it.first_var + it.footprint.function.symbols.vars.len() as u32;
        let (first_var, result, outer) =
            (self.frames.last().map_or(0, end), self.unknown(), self.stmt);
        let roots = arguments.iter().map(|it| it.root.clone()).collect();
        let [returned, broken, continued] = [(); 3].map(|()| Set::none());
        self.frames.push(Frame {
            footprint,
            first_var,
            roots,
            result,
            returned,
            broken,
            continued,
        });
        for (&var, argument) in footprint.function.parameters.iter().zip(&arguments) {
            let ty = footprint.function.symbols[var].ty;
            if is_tracked(ty) {
                let value = self.in_granules(state, &argument.value, ty)?;
                set(state, self.dim(var), &value);
            }
        }
        self.block(state, &footprint.function.body)?;
        let frame = self.frames.pop().expect("it was pushed");
        let is_local = |it| matches!(it, Dim::Var(var) if var.0 >= first_var);
        *state = state.or(&frame.returned).exists(is_local).simplified();
        self.stmt = outer;
        Ok(frame.result)
    }

    fn block(&mut self, state: &mut Set, block: &'a [Stmt]) -> Result<(), Reason> {
        for stmt in block {
            let (mark, mut left) = (self.temporaries, [(); 3].map(|()| Set::none()));
            let mut swap = |it: &mut Frame| {
                let exits = [&mut it.returned, &mut it.broken, &mut it.continued];
                exits.into_iter().zip(&mut left).for_each(|(a, b)| std::mem::swap(a, b));
            };
            swap(self.frame());
            self.statement(state, stmt)?;
            swap(self.frame());
            let forget =
                |set: &Set| set.exists(|it| matches!(it, Dim::Free(at) if at > mark)).simplified();
            let Frame { returned, broken, continued, .. } = self.frame();
            for (all, new) in [returned, broken, continued].into_iter().zip(&left) {
                *all = all.or(&forget(new));
            }
            (*state, self.temporaries) = (forget(state), mark);
        }
        Ok(())
    }

    fn statement(&mut self, state: &mut Set, stmt: &'a Stmt) -> Result<(), Reason> {
        self.stmt = Some(stmt);
        match &stmt.kind {
            _ if self.frame().footprint.is_out_of_memory(stmt) => {}
            StmtKind::Assign(var, expr) => {
                let (value, held) = (self.value(state, expr)?, self.unknown());
                if is_tracked(expr.ty) {
                    *state = state.and(&held.equals(&self.in_granules(state, &value, expr.ty)?));
                    set(state, self.dim(*var), &held);
                }
            }
            StmtKind::Store { address, value } => {
                let stored = self.value(state, value)?;
                self.touch(
                    state,
                    address,
                    Term::constant(value.ty.bytes()),
                    Effect::Write(stored),
                )?;
            }
            StmtKind::Evaluate(expr) | StmtKind::Allocate { bytes: expr, .. } => {
                drop(self.value(state, expr)?)
            }
            StmtKind::If { condition, then, otherwise } => {
                let (mut holds, mut fails) = self.test(state.clone(), condition)?;
                self.block(&mut holds, then)?;
                self.block(&mut fails, otherwise)?;
                *state = holds.or(&fails);
            }
            StmtKind::Loop(it) => self.repeat(state, stmt, it)?,
            StmtKind::Return(expr) => {
                if let Some(expr) = expr {
                    let value = self.value(state, expr)?;
                    *state = state.and(&self.frame().result.equals(&value));
                }
                self.frame().returned = std::mem::replace(state, Set::none());
            }
            StmtKind::Break => self.frame().broken = std::mem::replace(state, Set::none()),
            StmtKind::Continue => self.frame().continued = std::mem::replace(state, Set::none()),
            _ => return Err(Reason::NoRange { line: stmt.span.line }),
        }
        Ok(())
    }

    /// Drops the guesses about a loop that a round does not keep, until a round keeps them all.
    fn repeat(&mut self, state: &mut Set, stmt: &'a Stmt, it: &'a Loop) -> Result<(), Reason> {
        self.block(state, &it.init)?;
        let assigned = [&it.head, &it.body, &it.step].into_iter().flat_map(|it| it.vars_assigned());
        let mut changing: Vec<_> =
            self.claim.changing().into_iter().chain(assigned.map(|var| self.dim(var))).collect();
        changing.sort();
        changing.dedup();
        let known = state.dims();
        let first = self.frame().first_var;
        let fixed = known.iter().filter(|it| matches!(it, Dim::Var(var) if var.0 >= first));
        let anchors: Vec<_> = fixed.map(|&it| Term::dim(it)).collect();
        let moving = changing.iter().filter(|it| known.contains(it));
        let moving: Vec<_> = moving.map(|&it| (Term::dim(it), self.unknown())).collect();
        let entry =
            moving.iter().fold(state.clone(), |all, (now, start)| all.and(&now.equals(start)));
        let mut guesses = invariants::guesses(&moving, &anchors);
        guesses.retain(|it| entry.implies(it));
        let (around, mark) = (entry.exists(|it| changing.contains(&it)), self.temporaries);
        let kept = self.claim.kept_accesses();
        loop {
            self.claim.drop_accesses(kept);
            let mut top = guesses.iter().fold(around.clone(), |all, it| all.and(it)).simplified();
            if let Some(address) = { self.claim }.fenced(stmt) {
                let offset = self.value(&mut top, address)?;
                self.claim.assume_within(&mut top, self.root(address), &offset);
            }
            self.block(&mut top, &it.head)?;
            self.stmt = Some(stmt);
            let (mut inside, done) = self.test(top, &it.condition)?;
            self.block(&mut inside, &it.body)?;
            inside = inside.or(&std::mem::replace(&mut self.frame().continued, Set::none()));
            self.block(&mut inside, &it.step)?;
            let broken = std::mem::replace(&mut self.frame().broken, Set::none());
            let (count, inside) =
                (guesses.len(), inside.exists(|it| matches!(it, Dim::Free(at) if at > mark)));
            guesses.retain(|it| inside.implies(it));
            if guesses.len() == count {
                *state = done.or(&broken);
                return Ok(());
            }
        }
    }

    /// The states in which a condition holds, and those in which it fails.
    fn test(&mut self, mut state: Set, condition: &'a Expr) -> Result<(Set, Set), Reason> {
        let (op, left, right) = match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => {
                return self.test(state, inner).map(|it| (it.1, it.0));
            }
            ExprKind::Binary(BinaryOp::And, left, right) => {
                let (holds, fails) = self.test(state, left)?;
                return self.test(holds, right).map(|it| (it.0, it.1.or(&fails)));
            }
            ExprKind::Binary(BinaryOp::Or, left, right) => {
                let (holds, fails) = self.test(state, left)?;
                return self.test(fails, right).map(|it| (it.0.or(&holds), it.1));
            }
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                let terms = (self.number(&mut state, left)?, self.number(&mut state, right)?);
                let is_number = left.ty.scalar.is_integer() || left.ty == Type::BOOL;
                if !is_number && self.related(condition).is_none() {
                    return Ok((state.clone(), state));
                }
                (*op, terms.0, terms.1)
            }
            ExprKind::Cast(inner) if inner.ty.scalar.is_integer() => {
                (BinaryOp::Ne, self.number(&mut state, inner)?, Term::constant(0))
            }
            ExprKind::Int(_) | ExprKind::Var(_) => {
                (BinaryOp::Ne, self.number(&mut state, condition)?, Term::constant(0))
            }
            _ => return self.value(&mut state, condition).map(|_| (state.clone(), state)),
        };
        let holds = match op {
            BinaryOp::Eq => left.equals(&right),
            BinaryOp::Ne => left.differs(&right),
            BinaryOp::Lt => left.below(&right),
            BinaryOp::Le => left.at_most(&right),
            BinaryOp::Gt => right.below(&left),
            _ => right.at_most(&left),
        };
        Ok((state.and(&holds), state.minus(&holds)))
    }

    fn touch(
        &mut self,
        state: &mut Set,
        address: &'a Expr,
        bytes: Term,
        effect: Effect,
    ) -> Result<(), Reason> {
        let (offset, line) = (self.value(state, address)?, self.line());
        match self.root(address).unwrap_or(Root::Unknown) {
            root if root.is_own() => Ok(()),
            root => self.claim.access(state, Access { root, offset, bytes, effect, line }),
        }
    }

    /// The term, if it surely is a value of the type.
    fn unless_wrapped(&mut self, state: &Set, term: Term, ty: Scalar) -> Term {
        let (least, most) = ty.range();
        let [least, most] =
            [least, most].map(|it| Term::constant(it.clamp(-1 << 62, 1 << 62) as i64));
        if state.implies(&least.at_most(&term).and(&term.at_most(&most))) {
            term
        } else {
            self.unknown()
        }
    }

    /// A value of which more is asked than sums and products.
    fn number(&mut self, state: &mut Set, expr: &'a Expr) -> Result<Term, Reason> {
        let term = self.value(state, expr)?;
        let is_inexact = match self.claim.arithmetic() {
            Arithmetic::Exact => false,
            Arithmetic::Modular => expr.ty.bytes() == 8,
            Arithmetic::Formal => true,
        };
        Ok(if is_inexact && expr.ty.scalar.is_integer() {
            self.unless_wrapped(state, term, expr.ty.scalar)
        } else {
            term
        })
    }

    /// A product of which one factor is a small multiple of the formal pitch.
    fn by_pitch(&self, state: &Set, a: &Term, b: &Term) -> Option<Term> {
        let pitch =
            (self.claim.arithmetic() == Arithmetic::Formal).then(|| parts::formal_pitch(1))?;
        [1, 2, 4, 8, 16].into_iter().find_map(|factor| {
            let is_pitch = |it: &Term| state.implies(&it.equals(&pitch.times(factor)));
            let other = if is_pitch(b) { a } else { is_pitch(a).then_some(b)? };
            Some(parts::times_formal_pitch(other).times(factor))
        })
    }

    fn either(&mut self, state: &mut Set, sides: [(Set, Term); 2]) -> Term {
        let chosen = self.unknown();
        *state = sides.iter().map(|(set, value)| set.and(&chosen.equals(value))).collect();
        chosen
    }

    fn value(&mut self, state: &mut Set, expr: &'a Expr) -> Result<Term, Reason> {
        let ty = expr.ty.scalar;
        let is_modular = self.claim.arithmetic() != Arithmetic::Exact && ty.bytes() == 8;
        Ok(match &expr.kind {
            ExprKind::Int(value) if ty != Scalar::Ptr && (*value >= 0 || ty.is_signed()) => {
                Term::constant(*value)
            }
            ExprKind::Var(var) if is_tracked(expr.ty) => {
                let granule = self.claim.granule().filter(|_| ty == Scalar::Ptr);
                Term::dim(self.dim(*var)).times(granule.unwrap_or(1))
            }
            ExprKind::Binary(BinaryOp::Sub, ..) if let Some([a, b]) = self.related(expr) => {
                let (a, b) = (self.value(state, a)?, self.value(state, b)?);
                let [a, b] = [a, b].map(|it| self.in_granules(state, &it, Type::PTR));
                a?.minus(&b?).times(self.claim.granule().unwrap_or(1))
            }
            ExprKind::Address(_) => Term::constant(0),
            ExprKind::Element { base, index, stride } => {
                let (base, index) = (self.value(state, base)?, self.value(state, index)?);
                let offset = match stride.as_int() {
                    Some(stride) => Some(index.times(stride)),
                    None => {
                        self.value(state, stride).map(|it| self.by_pitch(state, &index, &it))?
                    }
                };
                offset.map_or_else(|| self.unknown(), |it| base.plus(&it))
            }
            ExprKind::Load(address) => self.load(state, address, expr)?,
            ExprKind::Call(callee, arguments) => self.call(state, callee, arguments)?,
            ExprKind::Select { condition, then, otherwise } => {
                let (mut holds, mut fails) = self.test(state.clone(), condition)?;
                let values = (self.value(&mut holds, then)?, self.value(&mut fails, otherwise)?);
                self.either(state, [(holds, values.0), (fails, values.1)])
            }
            ExprKind::Binary(op, ..)
                if op.is_comparison() || matches!(op, BinaryOp::And | BinaryOp::Or) =>
            {
                let (holds, fails) = self.test(state.clone(), expr)?;
                self.either(state, [(holds, Term::constant(1)), (fails, Term::constant(0))])
            }
            ExprKind::Cast(inner)
                if ty.is_integer() && (inner.ty.scalar.is_integer() || inner.ty == Type::BOOL) =>
            {
                let (term, from, to) =
                    (self.value(state, inner)?, inner.ty.scalar.range(), ty.range());
                if is_modular || to.0 <= from.0 && from.1 <= to.1 {
                    term
                } else {
                    self.unless_wrapped(state, term, ty)
                }
            }
            ExprKind::Binary(op, left, right) if ty.is_integer() => {
                let is_ring = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul);
                let a = if is_ring { self.value(state, left)? } else { self.number(state, left)? };
                let b = self.value(state, right)?;
                let term = match (op, left.as_int(), right.as_int()) {
                    (BinaryOp::Add, ..) => a.plus(&b),
                    (BinaryOp::Sub, ..) => a.minus(&b),
                    (BinaryOp::Mul, _, Some(factor @ 0..)) => a.times(factor),
                    (BinaryOp::Mul, Some(factor @ 0..), _) => b.times(factor),
                    (BinaryOp::Mul, ..) => {
                        self.by_pitch(state, &a, &b).unwrap_or_else(|| self.unknown())
                    }
                    (BinaryOp::Shl, _, Some(count @ 0..32)) => a.times(1 << count),
                    (BinaryOp::Div, _, Some(1..)) => return Ok(a.quotient(&b)),
                    (BinaryOp::Rem, _, Some(1..)) => return Ok(a.remainder(&b)),
                    (BinaryOp::Shr, _, Some(count @ 0..32)) => return Ok(a.floor_div(1 << count)),
                    _ => return Ok(self.unknown()),
                };
                let may_wrap = *op == BinaryOp::Shl || self.subject.options.signed_wraps;
                let is_exact = is_modular || (ty.is_signed() && !may_wrap);
                if is_exact { term } else { self.unless_wrapped(state, term, ty) }
            }
            _ => {
                expr.operands().into_iter().try_for_each(|it| self.value(state, it).map(drop))?;
                self.unknown()
            }
        })
    }

    fn load(&mut self, state: &mut Set, address: &'a Expr, expr: &Expr) -> Result<Term, Reason> {
        self.touch(state, address, Term::constant(expr.ty.bytes()), Effect::Read)?;
        let footprint = self.frame().footprint;
        let is_whole =
            |it: &Root| matches!(it, Root::Global(_, Some(bytes)) if *bytes == expr.ty.bytes());
        Ok(
            match footprint.exact(address).filter(is_whole).and_then(|it| stable(self.subject, &it))
            {
                Some(value) if expr.ty.scalar.is_signed() => value,
                Some(_) if matches!(footprint.roots(expr).first(), Some(Root::Held(_))) => {
                    Term::constant(0)
                }
                _ => self.unknown(),
            },
        )
    }

    fn call(
        &mut self,
        state: &mut Set,
        callee: &Callee,
        arguments: &'a [Expr],
    ) -> Result<Term, Reason> {
        if let Callee::Transfer(it) = callee {
            let (bytes, stored) = (self.value(state, &arguments[2])?, self.unknown());
            match it.kind {
                TransferKind::Fill => drop(self.value(state, &arguments[1])?),
                _ => self.touch(state, &arguments[1], bytes.clone(), Effect::Read)?,
            }
            self.touch(state, &arguments[0], bytes, Effect::Write(stored))?;
            return Ok(self.unknown());
        }
        let mut given = Vec::new();
        for argument in arguments {
            let root = self.root(argument).filter(|_| argument.ty == Type::PTR);
            given.push(Argument { root, value: self.value(state, argument)? });
        }
        let Callee::Function(name) = callee else { return Ok(self.unknown()) };
        match self.subject.footprints.named(name) {
            Some(_) if *name == self.subject.function.name => {
                self.recurses |= !state.is_empty();
                self.claim.call(state, (self.line(), arguments), &given)?;
                Ok(self.unknown())
            }
            Some(footprint) => self.run(state, footprint, given),
            None if name != "free"
                || given.iter().all(|it| it.root.as_ref().is_some_and(Root::is_own)) =>
            {
                Ok(Term::constant(0))
            }
            None => Err(Reason::Call { callee: name.clone(), line: self.line() }),
        }
    }
}
