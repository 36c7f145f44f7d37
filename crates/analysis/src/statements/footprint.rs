//! The memory that a statement reads and writes, and whether two statements share any of it.
//!
//! ```text
//! pendulum(n, &angle, &state->speed)     writes 8 bytes at `&angle`, and 8 at `state` + 16
//! ```
//!
//! A pointer is followed back to an expression of the function that holds the statement. Origins
//! then tell which of those lead into different allocations.

mod luggage;

pub use luggage::{Luggage, Reached};

use super::failures::is_failure;
use super::{Callees, Library, may_enter};
use crate::liveness::Live;
use crate::origins::Origins;
use parac_ir::itinerary::Tie;
use parac_ir::{BinaryOp, VarId, Walk};
use parac_ir::{Callee, Expr, ExprKind, Function, Iterations, Object, ObjectId, Origin, Passing};
use parac_ir::{Region, Scalar, Span, Stmt, StmtKind, Storage, Symbols, Targets, Type};
use std::collections::{BTreeMap, BTreeSet};

/// The most pointers that are loaded one through the other.
const DEEPEST_PATH: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Base {
    /// A callee's frame, or what the statement allocates.
    Own,
    Seen(Expr),
    Unknown,
}

/// Where a pointer may lead, each with its offset if that is one number.
type Pointer = BTreeMap<Base, Option<i64>>;

/// From where to where, if that is known.
type Bytes = Option<(i64, i64)>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Touch {
    base: Base,
    bytes: Bytes,
}

#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// Those of numbers, and those of pointers.
    reads: BTreeSet<Touch>,
    loads: BTreeSet<Touch>,
    writes: BTreeSet<Touch>,
    /// Whether it prints, or draws random numbers.
    pub is_ordered: bool,
    /// The calls with which its callees start to end the program.
    pub failures: BTreeSet<Span>,
    pub(super) entered: BTreeMap<String, Entered>,
    notes: luggage::Notes,
}

/// What the walk saw of one callee.
#[derive(Clone, Debug, Default)]
pub(super) struct Entered {
    pub times: usize,
    pub may_fail: bool,
}

struct Tracer<'t, 'a> {
    callees: &'t Callees<'a>,
    symbols: &'t mut Symbols,
    callers: Vec<&'a Function>,
    /// Calls are numbered in the order of the walk, from 1. The statement itself is in call 0.
    call: usize,
    calls: usize,
    vars: BTreeMap<(usize, VarId), Pointer>,
    results: BTreeMap<usize, Pointer>,
    /// What a pointer in the statement's own memory may be.
    held: Pointer,
    /// The bytes of each call's objects that get a number by name, as a union's member may.
    numbers: BTreeMap<(usize, ObjectId), BTreeSet<Bytes>>,
    has_grown: bool,
    /// When the code at hand runs, and whether its call may have jumped past it.
    reached: Reached,
    has_jumped: bool,
    footprint: Footprint,
}

fn anywhere_in(base: Base) -> Pointer {
    Pointer::from([(base, None)])
}

fn bytes(offset: Option<i64>, size: Option<i64>) -> Bytes {
    offset.zip(size).map(|(from, size)| (from, from.saturating_add(size)))
}

fn may_overlap(one: Bytes, other: Bytes) -> bool {
    one.zip(other).is_none_or(|(a, b)| a.0 < b.1 && b.0 < a.1)
}

/// The part of a callee's frame that an access names.
fn named(mut address: &Expr, value: &Pointer, ty: Type) -> Option<(ObjectId, Bytes)> {
    while let ExprKind::Element { base, .. } = &address.kind {
        address = base;
    }
    let ExprKind::Address(object) = address.kind else { return None };
    Some((object, bytes(*value.get(&Base::Own)?, Some(ty.bytes()))))
}

/// Tells whether `held` has grown.
fn widen(held: &mut Pointer, value: &Pointer) -> bool {
    let before = held.clone();
    for (base, &offset) in value {
        held.entry(base.clone())
            .and_modify(|it| *it = it.filter(|_| *it == offset))
            .or_insert(offset);
    }
    *held != before
}

/// The pointers that lie where a pointer leads, outside the statement's own memory.
fn behind(address: &Pointer) -> Pointer {
    let load = |(base, offset): (&Base, &Option<i64>)| match base {
        Base::Own => None,
        Base::Seen(path) => {
            let mut loads = 0;
            path.each_expr(&mut |it| loads += usize::from(matches!(it.kind, ExprKind::Load(_))));
            let anywhere = || Expr::machine(parac_ir::MachineFact::Threads);
            let place = path.clone().offset(offset.map_or_else(anywhere, Expr::long));
            Some(if loads < DEEPEST_PATH {
                Base::Seen(place.load(Type::PTR))
            } else {
                Base::Unknown
            })
        }
        Base::Unknown => Some(Base::Unknown),
    };
    address.iter().filter_map(load).map(|it| (it, None)).collect()
}

/// The id, among a caller's symbols, of a callee's object that outlives the call.
pub(super) fn import(symbols: &mut Symbols, callee: &Function, id: ObjectId) -> ObjectId {
    let mut object = callee.symbols[id].clone();
    if object.storage == Storage::Static {
        object.name = format!("{} in {}", object.name, callee.name);
    }
    let is_same = |it: &Object| it.name == object.name && it.storage == object.storage;
    let known = symbols.objects.iter().position(is_same);
    known.map_or_else(|| symbols.add_object(object), |at| ObjectId(at as u32))
}

impl Footprint {
    /// None if the statement may do what parac cannot see, or has not cut off as a failure. `symbols`
    /// are the function's, and get the objects of its callees.
    pub fn of<'a>(
        callees: &Callees<'a>,
        function: &'a Function,
        symbols: &mut Symbols,
        block: &[Stmt],
    ) -> Option<Self> {
        callees.start_walk();
        let mut tracer = Tracer {
            callees,
            symbols,
            callers: vec![function],
            call: 0,
            calls: 0,
            vars: BTreeMap::new(),
            results: BTreeMap::new(),
            held: anywhere_in(Base::Own),
            numbers: BTreeMap::new(),
            has_grown: true,
            reached: Reached::Always,
            has_jumped: false,
            footprint: Self::default(),
        };
        while std::mem::take(&mut tracer.has_grown) {
            (tracer.calls, tracer.has_jumped, tracer.footprint) = (0, false, Self::default());
            tracer.block(block)?;
        }
        let own = tracer.vars.into_iter().filter(|it| it.0.0 == 0);
        tracer.footprint.notes.assigned = own.map(|((_, var), value)| (var, value)).collect();
        Some(tracer.footprint)
    }

    /// Whether it touches memory at offsets that vary.
    pub fn has_arrays(&self) -> bool {
        self.touches().any(|it| it.bytes.is_none())
    }

    fn touches(&self) -> impl Iterator<Item = &Touch> {
        self.reads.iter().chain(&self.loads).chain(&self.writes)
    }

    /// What origins say of the pointers that some footprints follow.
    pub fn targets(
        all: &[&Self],
        (function, symbols): (&Function, &Symbols),
        origins: &Origins,
    ) -> BTreeMap<Expr, Targets> {
        let touched = all.iter().flat_map(|it| it.touches()).map(|it| &it.base);
        let assigned = all.iter().flat_map(|it| it.notes.assigned.values().flat_map(Pointer::keys));
        let paths = touched.chain(assigned).filter_map(|it| match it {
            Base::Seen(path) => Some(StmtKind::Evaluate(path.clone().load(Type::I32)).into()),
            _ => None,
        });
        let mut probe = Region::of(function.span, symbols.clone(), paths.collect());
        // Origins hold at every point of a function, and for its temporaries too.
        probe.symbols.vars.iter_mut().for_each(|it| it.origin = Origin::Declared);
        origins.targets(function, &probe)
    }

    /// For each footprint, the earlier ones that share written memory with it, as a set of bits.
    /// Some of their statements assign the variables in `changed`.
    pub fn conflicts(
        all: &[&Self],
        function: (&Function, &Symbols),
        changed: &Live,
        origins: &Origins,
    ) -> Vec<u64> {
        let targets = Self::targets(all, function, origins);
        let disturbs = |writer: &Self, other: &Self| {
            let meets = |one: &Touch| other.touches().any(|it| one.meets(it, changed, &targets));
            writer.writes.iter().any(meets)
        };
        let conflict = |a: &Self, b: &Self| disturbs(a, b) || disturbs(b, a);
        let earlier = |at: usize| (0..at).filter(move |&it| conflict(all[it], all[at]));
        (0..all.len()).map(|at| earlier(at).map(|it| 1 << it).sum()).collect()
    }
}

impl Touch {
    fn object(&self) -> Option<ObjectId> {
        match self.base {
            Base::Seen(Expr { kind: ExprKind::Address(object), .. }) => Some(object),
            _ => None,
        }
    }

    fn meets(&self, other: &Self, changed: &Live, targets: &BTreeMap<Expr, Targets>) -> bool {
        let (Base::Seen(one), Base::Seen(another)) = (&self.base, &other.base) else { return true };
        if one == another {
            let is_fixed = one.vars_read().is_disjoint(changed);
            return !is_fixed || may_overlap(self.bytes, other.bytes);
        }
        let known = targets.get(one).zip(targets.get(another));
        self.object().and(other.object()).is_none()
            && known.is_none_or(|(a, b)| !a.sources.is_disjoint(&b.sources))
    }
}

impl Tracer<'_, '_> {
    fn block(&mut self, block: &[Stmt]) -> Option<()> {
        block.iter().try_for_each(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> Option<()> {
        self.callees.step()?;
        let values: Vec<_> =
            stmt.exprs().into_iter().map(|it| self.value(it)).collect::<Option<_>>()?;
        match &stmt.kind {
            StmtKind::Assign(var, _) => self.assign(self.call, *var, &values[0]),
            StmtKind::Store { address, value } => {
                self.write(&values[0], Some(value.ty.bytes()));
                self.hold(&values[1]);
                self.tie_if(!values[1].is_empty(), Tie::Addresses);
                let is_number = value.ty != Type::PTR && value.as_int() != Some(0);
                if is_number && (self.callees.mixes_types || value.ty.bytes() == 1) {
                    self.hold_numbers(&values[0]);
                }
                if is_number && let Some((object, bytes)) = named(address, &values[0], value.ty) {
                    self.has_grown |=
                        self.numbers.entry((self.call, object)).or_default().insert(bytes);
                }
            }
            StmtKind::Return(Some(_)) => {
                self.has_grown |= widen(self.results.entry(self.call).or_default(), &values[0]);
            }
            StmtKind::Assume(_) if is_failure(stmt) => {
                self.footprint.failures.insert(stmt.span);
                for caller in &self.callers[1..] {
                    self.footprint.entered.entry(caller.name.clone()).or_default().may_fail = true;
                }
            }
            StmtKind::Loop(it) if it.iterations == Iterations::Independent => return None,
            StmtKind::Opaque(_)
            | StmtKind::Parallel { .. }
            | StmtKind::Processor { .. }
            | StmtKind::Lock { .. } => return None,
            _ => {}
        }
        self.has_jumped |=
            matches!(stmt.kind, StmtKind::Return(_) | StmtKind::Goto | StmtKind::Continue);
        let reached = if stmt.is_loop() { Reached::InLoops } else { Reached::Sometimes };
        self.within(reached, |it| stmt.blocks().into_iter().try_for_each(|inner| it.block(inner)))
    }

    fn within<T>(&mut self, reached: Reached, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.reached;
        self.reached = outer.max(reached);
        let result = walk(self);
        self.reached = outer;
        result
    }

    fn tie_if(&mut self, is_tied: bool, tie: Tie) {
        if is_tied {
            self.footprint.notes.tie.get_or_insert(tie);
        }
    }

    fn note_use(&mut self, value: &Pointer) {
        let reached = if self.has_jumped { Reached::Sometimes } else { self.reached };
        for base in value.keys().filter(|_| value.len() == 1) {
            let known = self.footprint.notes.uses.entry(base.clone()).or_insert(reached);
            *known = reached.min(*known);
        }
    }

    fn assign(&mut self, call: usize, var: VarId, value: &Pointer) {
        if !value.is_empty() {
            self.has_grown |= widen(self.vars.entry((call, var)).or_default(), value);
        }
    }

    fn hold(&mut self, value: &Pointer) {
        self.has_grown |= widen(&mut self.held, value);
    }

    /// Bytes that came as numbers may be those of any pointer.
    fn hold_numbers(&mut self, address: &Pointer) {
        if address.contains_key(&Base::Own) {
            self.hold(&anywhere_in(Base::Unknown));
        }
    }

    fn touches(&self, address: &Pointer, size: Option<i64>) -> Vec<Touch> {
        let touch = |(base, offset): (&Base, &Option<i64>)| Touch {
            base: base.clone(),
            bytes: bytes(*offset, size),
        };
        let is_literal = |it: ObjectId| self.symbols[it].storage == Storage::Literal;
        let is_shared = |it: &Touch| it.base != Base::Own && !it.object().is_some_and(is_literal);
        address.iter().map(touch).filter(is_shared).collect()
    }

    fn read(&mut self, address: &Pointer, size: Option<i64>) {
        self.footprint.reads.extend(self.touches(address, size));
    }

    fn write(&mut self, address: &Pointer, size: Option<i64>) {
        self.footprint.writes.extend(self.touches(address, size));
    }

    /// Nowhere, for what is not a pointer.
    fn value(&mut self, expr: &Expr) -> Option<Pointer> {
        let reached = match expr.kind {
            ExprKind::Select { .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => {
                Reached::Sometimes
            }
            _ => Reached::Always,
        };
        let operands = |tracer: &mut Self| -> Option<Vec<_>> {
            expr.operands().into_iter().map(|it| tracer.value(it)).collect()
        };
        let (mut values, is_pointer) = (self.within(reached, operands)?, expr.ty == Type::PTR);
        let converts = matches!(expr.kind, ExprKind::Cast(_)) && expr.ty != Type::BOOL;
        self.tie_if(converts && !values[0].is_empty(), Tie::Addresses);
        let value = match &expr.kind {
            ExprKind::Call(callee, _) => self.call(callee, &values)?,
            ExprKind::Load(address) => {
                if is_pointer
                    && let Some((object, bytes)) = named(address, &values[0], expr.ty)
                    && let Some(numbers) = self.numbers.get(&(self.call, object))
                    && numbers.iter().any(|it| may_overlap(*it, bytes))
                {
                    self.hold_numbers(&values[0]);
                }
                self.load(&values[0], expr.ty)
            }
            ExprKind::Cast(_) if expr.ty.bytes() == Type::PTR.bytes() && !is_pointer => {
                self.hold(&values[0].keys().map(|it| (it.clone(), None)).collect());
                Pointer::new()
            }
            _ if !is_pointer => Pointer::new(),
            ExprKind::Int(0) => Pointer::new(),
            ExprKind::Var(_) if self.call == 0 => {
                Pointer::from([(Base::Seen(expr.clone()), Some(0))])
            }
            ExprKind::Var(var) => self.vars.get(&(self.call, *var)).cloned().unwrap_or_default(),
            ExprKind::Address(object) => Pointer::from([(self.object(*object), Some(0))]),
            ExprKind::Element { index, stride, .. } => {
                let by = index.as_int().zip(stride.as_int()).and_then(|(a, b)| a.checked_mul(b));
                values[0]
                    .values_mut()
                    .for_each(|it| *it = it.zip(by).and_then(|(a, b)| a.checked_add(b)));
                values.swap_remove(0)
            }
            ExprKind::Select { .. } => {
                let mut either = values.swap_remove(2);
                widen(&mut either, &values[1]);
                either
            }
            _ => {
                self.tie_if(true, Tie::Addresses);
                anywhere_in(Base::Unknown)
            }
        };
        if is_pointer && matches!(expr.kind, ExprKind::Var(_) | ExprKind::Load(_)) {
            self.note_use(&value);
        }
        Some(if is_pointer { value } else { Pointer::new() })
    }

    fn object(&mut self, id: ObjectId) -> Base {
        let function = self.callers[self.callers.len() - 1];
        match function.symbols[id].storage {
            _ if self.call == 0 => Base::Seen(Expr::address(id)),
            Storage::Automatic { .. } | Storage::Literal => Base::Own,
            _ => Base::Seen(Expr::address(import(self.symbols, function, id))),
        }
    }

    fn load(&mut self, address: &Pointer, ty: Type) -> Pointer {
        let touches = self.touches(address, Some(ty.bytes()));
        let Footprint { reads, loads, .. } = &mut self.footprint;
        if ty == Type::PTR { loads } else { reads }.extend(touches);
        self.tie_if(ty == Type::PTR && address.contains_key(&Base::Own), Tie::Addresses);
        let mut value = behind(address);
        // A union, or a copy made byte by byte, carries a pointer as numbers.
        if matches!(ty.scalar, Scalar::I8 | Scalar::U8 | Scalar::I64 | Scalar::U64) {
            self.hold(&value);
        }
        if address.contains_key(&Base::Own) {
            widen(&mut value, &self.held);
        }
        value
    }

    fn call(&mut self, callee: &Callee, values: &[Pointer]) -> Option<Pointer> {
        match callee {
            Callee::Math(_) => Some(Pointer::new()),
            Callee::Pure(function) => {
                for (passing, value) in function.parameters.iter().zip(values) {
                    match passing {
                        Passing::Written => self.write(value, None),
                        Passing::Handle => {}
                        _ => self.read(value, None),
                    }
                }
                self.footprint.is_ordered |= function.effect != parac_ir::Effect::Sort;
                self.tie_if(true, Tie::Call(function.name.clone()));
                Some(Pointer::new())
            }
            Callee::Function(name) if let Some(function) = self.callees.named(name) => {
                may_enter(function, &self.callers).then_some(())?;
                self.calls += 1;
                self.footprint.entered.entry(name.clone()).or_default().times += 1;
                let (caller, call) = (self.call, self.calls);
                for (&parameter, value) in function.parameters.iter().zip(values) {
                    self.assign(call, parameter, value);
                }
                self.callers.push(function);
                self.call = call;
                let had_jumped = self.has_jumped;
                self.block(&function.body)?;
                (self.call, self.has_jumped) = (caller, had_jumped);
                self.callers.pop();
                Some(self.results.get(&call).cloned().unwrap_or_default())
            }
            _ => {
                let (function, name) = Library::called_as(callee)?;
                let is_outside = values.first()?.keys().any(|it| *it != Base::Own);
                self.tie_if(matches!(name, "free" | "realloc") && is_outside, Tie::Frees);
                self.library(function, values)
            }
        }
    }

    fn library(&mut self, function: Library, values: &[Pointer]) -> Option<Pointer> {
        let mut result = anywhere_in(Base::Own);
        values.iter().for_each(|it| self.read(it, None));
        if matches!(function, Library::Replace | Library::Copy) {
            self.write(values.first()?, None);
            let moved: Pointer = values.iter().flatten().map(|it| (it.0.clone(), None)).collect();
            self.hold(&behind(&moved));
            if function == Library::Copy && values.get(1)?.contains_key(&Base::Own) {
                self.hold_numbers(&values[0]);
            }
            widen(&mut result, &values[0]);
        }
        Some(result)
    }
}
