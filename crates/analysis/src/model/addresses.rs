//! Finds the accesses in expressions, and the array that each belongs to.

use super::scalars::declared_inside;
use super::statements::{Builder, Place};
use super::{Access, Array, ArrayId, Root, Scratch, term};
use crate::poly::Poly;
use parac_ir::{AccessKind, AccessSite, BinaryOp, Callee, Expr, ExprKind, Scalar, Targets};
use parac_ir::{Effect, Object, Obstacle, Passing, StmtKind, Storage, Type, VarId, Walk};

/// An access whose array has no shape yet.
pub(super) struct Pending {
    pub access: Access,
    /// The subscripts that choose its row.
    pub row: Vec<Poly>,
    /// Bytes from the start of the array or row, if they are a polynomial.
    pub offset: Option<Poly>,
    /// The strides that its types spell out.
    pub hints: Vec<Poly>,
    pub is_for_parameter: bool,
}

/// The part of an address that names an array.
struct Origin {
    base: Expr,
    root: Root,
    row: Vec<Poly>,
}

const POINTER_BYTES: i64 = 8;

impl Builder<'_> {
    /// Rewrites an expression for a statement's body, and notes what it reads.
    pub(super) fn value(&mut self, expr: &Expr, place: &Place) -> Expr {
        let reads_memory = |this: &Self, part: &Expr| {
            part.any_expr(|it| match it.kind {
                ExprKind::Var(var) => this.expanded.contains_key(&var),
                _ => matches!(it.kind, ExprKind::Load(_) | ExprKind::StableLoad(_)),
            })
        };
        match &expr.kind {
            ExprKind::Var(var) if self.expanded.contains_key(var) => self
                .scratch_access(self.expanded[var], expr.ty, AccessKind::Read, place)
                .load(expr.ty),
            ExprKind::Load(address) => {
                self.access(address, expr.ty, AccessKind::Read, place).load(expr.ty)
            }
            ExprKind::StableLoad(address) => self.stable_load(address, expr.ty, place).0,
            ExprKind::Call(callee @ Callee::Pure(function), all) => {
                let argument = |(at, it)| match function.parameters.get(at) {
                    Some(Passing::Handle | Passing::Copy) => self.value(it, place),
                    // A trial finds the accesses of a call by its arguments.
                    Some(passing @ Passing::Within(_)) if self.view.is_on_trial => {
                        match passing.is_written() {
                            true => self.written_argument(&function.name, it, place),
                            false => self.argument(it, AccessKind::Read, place),
                        }
                    }
                    Some(Passing::Within(portion)) => self.portion(portion, at, all, place),
                    Some(Passing::Written) if function.effect == Effect::Draw => {
                        self.argument(it, AccessKind::Write, place)
                    }
                    Some(Passing::Written) => self.written_argument(&function.name, it, place),
                    _ => self.argument(it, AccessKind::Read, place),
                };
                let mut arguments: Vec<_> = all.iter().enumerate().map(argument).collect();
                arguments.truncate(function.parameters.len());
                if function.effect == Effect::Draw {
                    self.change_state(Object::GENERATOR, place);
                }
                if let Some(reach) = expr.reach() {
                    self.roam(&reach, place);
                }
                Expr::new(expr.ty, ExprKind::Call(callee.clone(), arguments))
            }
            ExprKind::Select { condition, then, otherwise } if reads_memory(self, expr) => {
                let (condition, yes, no) = self.fork(condition, place);
                match condition.as_int() {
                    Some(0) => self.value(otherwise, &no),
                    Some(_) => self.value(then, &yes),
                    None => condition.select(self.value(then, &yes), self.value(otherwise, &no)),
                }
            }
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) if reads_memory(self, expr) => {
                self.fork(expr, place).0
            }
            _ => {
                let mut copy = expr.clone();
                copy.operands_mut().into_iter().for_each(|it| *it = self.value(it, place));
                copy
            }
        }
    }

    /// A callee may read any byte of the array that a pointer points into, and `realloc` moves all.
    fn argument(&mut self, value: &Expr, kind: AccessKind, place: &Place) -> Expr {
        if value.ty != Type::PTR || self.is_text(value, &[]) {
            return self.value(value, place);
        }
        let (address, at) = self.locate(value, Type::of(Scalar::U8), kind, &place.perhaps());
        if let Some(at) = at {
            self.pending[at].offset = None;
        }
        address
    }

    /// Notes what a callee reads through the pointers that it loads.
    fn roam(&mut self, reach: &Expr, place: &Place) {
        let ExprKind::Call(Callee::Function(callee), _) = &reach.kind else { return };
        let name = format!("the memory behind {callee}()");
        let targets = self.region.targets.get(reach).cloned();
        let array = self.array_for(Root::Chosen(reach.clone()), name, targets);
        let (byte, perhaps) = (Type::of(Scalar::U8), place.perhaps());
        let access = self.describe(array, reach.clone(), byte, AccessKind::Read, &perhaps);
        let (row, hints) = Default::default();
        self.pending.push(Pending { access, row, offset: None, hints, is_for_parameter: false });
    }

    /// No access stands for what a callee writes, so that must be the iteration's own, unless a
    /// trial sees to it.
    fn written_argument(&mut self, callee: &str, pointer: &Expr, place: &Place) -> Expr {
        let (address, at) = self.locate(pointer, Type::of(Scalar::U8), AccessKind::Write, place);
        if let Some(at) = at.filter(|_| self.view.is_on_trial) {
            (self.pending[at].offset, self.pending[at].access.certain) = (None, false);
        } else if at.is_some() {
            let (callee, name) = (callee.to_owned(), self.name_of(pointer));
            self.obstacle.get_or_insert(Obstacle::WritingCall { callee, name, line: place.line });
        }
        address
    }

    /// Notes a write to the scratch byte that stands for some state of the library.
    fn change_state(&mut self, name: &str, place: &Place) -> Expr {
        let byte = Type::of(Scalar::U8);
        let known =
            self.model.scratch_arrays().map(|it| it.0).find(|&it| self.model[it].name == name);
        let state = known.unwrap_or_else(|| {
            let var = self.model.symbols.temporary(name, byte);
            self.scratch_for(var, Vec::new())
        });
        self.scratch_access(state, byte, AccessKind::Write, place)
    }

    /// Whether a pointer is null or a string literal, given that the variables in `assumed` are.
    fn is_text(&self, pointer: &Expr, assumed: &[VarId]) -> bool {
        match &pointer.kind {
            ExprKind::Int(value) => *value == 0,
            ExprKind::Address(object) => self.model.symbols[*object].storage == Storage::Literal,
            ExprKind::Select { then, otherwise, .. } => {
                self.is_text(then, assumed) && self.is_text(otherwise, assumed)
            }
            ExprKind::Var(var) if assumed.contains(var) => true,
            ExprKind::Var(var) if self.assigned.contains(var) => {
                let assumed = [assumed, &[*var]].concat();
                !self.region.inputs.contains(var)
                    && !self.region.body.any_stmt(|it| {
                        matches!(&it.kind, StmtKind::Assign(to, value) if to == var && !self.is_text(value, &assumed))
                    })
            }
            _ => false,
        }
    }

    /// A condition, and the places where it is true and where it is false.
    pub(super) fn fork(&mut self, condition: &Expr, place: &Place) -> (Expr, Place, Place) {
        if let Some((condition, holds)) = self.attempt(|this| this.condition(condition, place)) {
            return (condition, place.inside(&holds), place.outside(&holds));
        }
        match &condition.kind {
            ExprKind::Binary(BinaryOp::And, left, right) => {
                let (left, yes, _) = self.fork(left, place);
                let (right, yes, _) = self.fork(right, &yes);
                (left.and(right), yes, place.perhaps())
            }
            ExprKind::Binary(BinaryOp::Or, left, right) => {
                let (left, _, no) = self.fork(left, place);
                let (right, _, no) = self.fork(right, &no);
                (left.or(right), place.perhaps(), no)
            }
            _ => (self.value(condition, place), place.perhaps(), place.perhaps()),
        }
    }

    /// Also gives the index of its pending access, if it has one.
    fn stable_load(&mut self, address: &Expr, ty: Type, place: &Place) -> (Expr, Option<usize>) {
        let (address, at) = self.locate(address, ty, AccessKind::Read, place);
        match at {
            Some(at) => self.pending[at].access.statement = None,
            None => self.give_up("a bound or pointer in an array of the loop's own", place),
        }
        (Expr::new(ty, ExprKind::StableLoad(address.into())), at)
    }

    /// Notes an access, and gives its address in the model's form.
    pub(super) fn access(
        &mut self,
        address: &Expr,
        ty: Type,
        kind: AccessKind,
        place: &Place,
    ) -> Expr {
        if let ExprKind::Address(object) = address.kind
            && self.model.symbols[object] == Object::output()
        {
            return self.change_state(&Object::output().name, place);
        }
        self.locate(address, ty, kind, place).0
    }

    fn locate(
        &mut self,
        address: &Expr,
        ty: Type,
        kind: AccessKind,
        place: &Place,
    ) -> (Expr, Option<usize>) {
        let (base, steps) = steps(address);
        let polys: Option<Vec<_>> = self.attempt(|this| {
            let mut poly = |expr| Some(Poly::of(&this.widen(expr, place)?.value));
            steps.iter().map(|(index, stride)| Some((poly(index)?, poly(stride)?))).collect()
        });
        let offset = polys.as_ref().map(|polys| {
            polys.iter().fold(Poly::default(), |sum, (index, stride)| &sum + &(index * stride))
        });
        let spelling = self.spelling_of(base);
        let targets = self.region.targets.get(base).cloned();
        let origin = self.origin(base, self.field(base, &steps, ty), place);
        let base = origin.as_ref().map_or(base, |it| &it.base).clone();
        let address = match &offset {
            Some(offset) => base.offset(offset.to_expr()),
            None => steps.iter().fold(base, |address, (index, stride)| {
                address.element(self.subscript(index, place), self.value(stride, place))
            }),
        };
        let Some(Origin { base, root, row }) = origin else { return (address, None) };
        let offset = offset.filter(|_| !matches!(root, Root::Chosen(_)));
        let array = self.array_for(root, spelling.unwrap_or_else(|| self.name_of(&base)), targets);
        let hints = polys.into_iter().flatten().map(|(_, stride)| stride).collect();
        let access = self.describe(array, address.clone(), ty, kind, place);
        self.pending.push(Pending { access, row, offset, hints, is_for_parameter: false });
        (address, Some(self.pending.len() - 1))
    }

    /// An index that is no polynomial. A counter that is added to the rest stays in sight, so that
    /// lanes can tell that the access runs along a row.
    fn subscript(&mut self, index: &Expr, place: &Place) -> Expr {
        if let ExprKind::Cast(sum) = &index.kind
            && let ExprKind::Binary(BinaryOp::Add, row, last) = &sum.kind
            && (sum.ty == Type::U64 || sum.ty == Type::I32 && !self.options.signed_wraps)
            && let ExprKind::Cast(counter) = &last.kind
            && counter.as_var().is_some_and(|it| place.nest.has(it))
            && let [row, last] = [row, last].map(|it| (**it).clone().cast(Type::I64))
            && let Some(column) = self.attempt(|this| this.widen(&last, place))
        {
            return self.value(&row, place) + column.value;
        }
        self.value(index, place)
    }

    fn array_for(&mut self, root: Root, name: String, targets: Option<Targets>) -> ArrayId {
        let known = self.model.arrays.iter().position(|array| array.root == root);
        let array = known.map_or_else(|| self.add_array(name, root), ArrayId);
        let own = &mut self.model.arrays[array.0].targets;
        *own = match known {
            None => targets,
            Some(_) => own.take().zip(targets).map(|(a, b)| Targets {
                sources: &a.sources | &b.sources,
                is_start: a.is_start && b.is_start,
            }),
        };
        array
    }

    /// The offset of the struct member that an access is in. `bytes[4]` looks like one, and is none.
    fn field(&self, base: &Expr, steps: &[(&Expr, &Expr)], ty: Type) -> i64 {
        let is_any_byte = |it: &Expr| {
            matches!(&it.kind, ExprKind::Element { base: other, index, stride }
                if **other == *base && stride.as_int() == Some(1) && index.as_int().is_none())
        };
        match steps {
            [(index, _)] if index.as_int().is_none() => 0,
            [_] if ty.bytes() == 1 && self.region.body.any_expr(is_any_byte) => 0,
            [(index, stride), ..] if stride.as_int() == Some(1) => index.as_int().unwrap_or(0),
            _ => 0,
        }
    }

    /// None for an array of the region's own, or after giving up.
    fn origin(&mut self, base: &Expr, field: i64, place: &Place) -> Option<Origin> {
        let fixed =
            |base: Expr| Origin { root: Root::Base(base.clone(), field), base, row: Vec::new() };
        let origin = match &base.kind {
            ExprKind::Address(object)
                if declared_inside(&self.model.symbols, *object, self.region.span) =>
            {
                return None;
            }
            ExprKind::Var(var) if self.view.tallies.iter().any(|it| it.own == *var) => return None,
            ExprKind::Address(_) | ExprKind::Var(_) if self.is_invariant(base) => {
                Some(fixed(base.clone()))
            }
            ExprKind::StableLoad(entry) if self.is_table(entry) => self.row(entry, place),
            _ => self.parameter(base, place).map(fixed),
        };
        let origin = origin.or_else(|| self.chosen(base, place));
        if origin.is_none() {
            let what =
                format!("an access through `{}` that parac cannot follow", self.name_of(base));
            self.give_up(&what, place);
        }
        origin
    }

    /// None if the pointer may lead into an array of the region's own, which no access stands for.
    fn chosen(&mut self, pointer: &Expr, place: &Place) -> Option<Origin> {
        let (symbols, span) = (&self.model.symbols, self.region.span);
        let may_be_own = |value: &Expr| {
            value.ty == Type::PTR
                && value.any_expr(|it| {
                    matches!(it.kind, ExprKind::Address(it) if declared_inside(symbols, it, span))
                })
        };
        let spreads_own = self.region.body.any_stmt(|stmt| match &stmt.kind {
            StmtKind::Assign(_, value) | StmtKind::Store { value, .. } => may_be_own(value),
            _ => false,
        });
        (!spreads_own && !may_be_own(pointer)).then(|| Origin {
            base: self.value(pointer, place),
            root: Root::Chosen(pointer.clone()),
            row: Vec::new(),
        })
    }

    /// Whether the region reads other pointers than this one from the same array.
    fn is_table(&self, entry: &Expr) -> bool {
        fn start(address: &Expr) -> (&Expr, Option<i64>) {
            let (base, steps) = steps(address);
            let field = steps.first().filter(|(_, stride)| stride.as_int() == Some(1));
            (base, field.and_then(|(offset, _)| offset.as_int()))
        }
        self.region.body.any_expr(|expr| match &expr.kind {
            ExprKind::StableLoad(other) if expr.ty == Type::PTR => {
                !self.is_invariant(other) && start(other) == start(entry)
            }
            _ => false,
        })
    }

    fn row(&mut self, entry: &Expr, place: &Place) -> Option<Origin> {
        let (base, at) = self.stable_load(entry, Type::PTR, place);
        let Pending { access, row, offset, .. } = &self.pending[at?];
        let (table, mut row) = (access.array, row.clone());
        let offset = offset.clone().filter(|it| it.content() % POINTER_BYTES == 0)?;
        row.push(self.linearize(&offset.over(POINTER_BYTES)));
        term(row.last()?)?;
        Some(Origin { base, root: Root::Rows(table), row })
    }

    /// The source's text for a pointer that is a member of a struct.
    fn spelling_of(&self, pointer: &Expr) -> Option<String> {
        let symbols = &self.model.symbols;
        let address = match &pointer.kind {
            ExprKind::StableLoad(address) => (**address).clone(),
            _ => match symbols[pointer.as_var()?].origin {
                parac_ir::Origin::Promoted { object, offset } => {
                    Expr::address(object).offset(Expr::long(offset))
                }
                _ => return None,
            },
        };
        symbols.members.get(&as_in_source(address)).cloned()
    }

    pub(super) fn name_of(&self, expr: &Expr) -> String {
        match &expr.kind {
            ExprKind::Var(var) => self.model.symbols[*var].name.clone(),
            ExprKind::Address(object) => self.model.symbols[*object].name.clone(),
            _ => expr.operands().first().map_or("a constant address".into(), |it| self.name_of(it)),
        }
    }

    fn add_array(&mut self, name: String, root: Root) -> ArrayId {
        self.model.arrays.push(Array { name, root, strides: Vec::new(), targets: None });
        ArrayId(self.model.arrays.len() - 1)
    }

    fn describe(
        &self,
        array: ArrayId,
        address: Expr,
        ty: Type,
        kind: AccessKind,
        place: &Place,
    ) -> Access {
        Access {
            statement: Some(self.current_statement()),
            array,
            site: AccessSite { kind, line: place.line },
            address,
            bytes: ty.bytes(),
            scalar: ty.scalar,
            nest: place.nest.clone(),
            certain: place.certain,
            subscripts: None,
            touches: place.nest.domain.clone(),
        }
    }

    /// A scratch array with a copy of a variable for each value of some counters.
    pub(super) fn scratch_for(&mut self, var: VarId, copies: Vec<VarId>) -> ArrayId {
        let (name, bytes) =
            (self.model.symbols[var].name.clone(), self.model.symbols[var].ty.bytes());
        let single = |vars: &[VarId]| (copies.is_empty() && vars.contains(&var)).then_some(var);
        let (input, output) = (single(&self.region.inputs), single(&self.region.outputs));
        let is_large =
            copies.len() > 2 || (self.view.streamed.contains(&var) && !copies.is_empty());
        let scratch = Scratch::new(&mut self.model.symbols, &name, copies.len(), copies);
        let strides = scratch.byte_strides(bytes);
        let array =
            self.add_array(name, Root::Scratch(Scratch { input, output, is_large, ..scratch }));
        self.model.arrays[array.0].strides = strides;
        array
    }

    pub(super) fn is_single(&self, array: ArrayId) -> bool {
        matches!(&self.model[array].root, Root::Scratch(scratch) if scratch.copies.is_empty())
    }

    pub(super) fn scratch_access(
        &mut self,
        array: ArrayId,
        ty: Type,
        kind: AccessKind,
        place: &Place,
    ) -> Expr {
        let Root::Scratch(scratch) = &self.model[array].root else { unreachable!("not scratch") };
        let mut subscripts: Vec<_> = scratch.copies.iter().copied().map(Poly::var).collect();
        if subscripts.is_empty() {
            subscripts.push(Poly::default());
        }
        let address = scratch.address(&subscripts, ty.bytes());
        let mut access = self.describe(array, address.clone(), ty, kind, place);
        access.place_at(subscripts, 1);
        self.model.accesses.push(access);
        address
    }
}

impl Scratch {
    pub(super) fn new(
        symbols: &mut parac_ir::Symbols,
        name: &str,
        subscripts: usize,
        copies: Vec<VarId>,
    ) -> Self {
        let base = symbols.temporary(name, Type::PTR);
        let strides = (1..subscripts).map(|_| symbols.temporary("stride", Type::I64)).collect();
        Self { base, strides, copies, is_large: true, input: None, output: None }
    }

    pub(super) fn byte_strides(&self, element: i64) -> Vec<Poly> {
        self.strides.iter().copied().map(Poly::var).chain([Poly::constant(element)]).collect()
    }

    pub(super) fn address(&self, subscripts: &[Poly], element: i64) -> Expr {
        Expr::var(self.base, Type::PTR)
            .offset(dot(subscripts, &self.byte_strides(element)).to_expr())
    }
}

fn as_in_source(mut address: Expr) -> Expr {
    address.replace(&mut |part| match &part.kind {
        ExprKind::StableLoad(inner) => Some(as_in_source((**inner).clone()).load(part.ty)),
        _ => None,
    });
    address
}

pub(super) fn dot(subscripts: &[Poly], strides: &[Poly]) -> Poly {
    subscripts.iter().zip(strides).fold(Poly::default(), |sum, (a, b)| &sum + &(a * b))
}

/// An address as a base and the (index, stride) pairs that lead from it, first to last.
pub(super) fn steps(address: &Expr) -> (&Expr, Vec<(&Expr, &Expr)>) {
    let ExprKind::Element { base, index, stride } = &address.kind else {
        return (address, Vec::new());
    };
    let (root, mut steps) = steps(base);
    steps.push((index, stride));
    (root, steps)
}
