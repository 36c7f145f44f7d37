//! What a function reads and writes, with all that it calls, by where its addresses start.

use crate::{Reason, calls};
use parac_ir::goals::{Extent, Place, Sum};
use parac_ir::{AccessKind, BinaryOp, Callee, Expr, ExprKind, Function, ObjectId, Scalar, Stmt};
use parac_ir::{StmtKind, Storage, TransferKind, Type, Unit, VarId, Walk, callees};
use std::collections::{BTreeMap, BTreeSet};

pub const ALLOCATORS: [&str; 3] = ["malloc", "calloc", "free"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    Local(ObjectId),
    /// What the call has allocated, by the variable that got it.
    Heap(Option<VarId>),
    Literal,
    /// Where the struct goes that the function returns.
    Result,
    Parameter(usize),
    /// With its bytes.
    Global(String, Option<i64>),
    /// What the global pointer of this name points into.
    Held(String),
    Static(String),
    Unknown,
}

/// How the guard reads a global of one scalar. Its bare name may be a struct's or an array's.
pub fn content(global: &str, ty: &str) -> String {
    format!(
        "__extension__ ({{ {ty} __parac_held; \
         __builtin_memcpy(&__parac_held, &{global}, sizeof __parac_held); __parac_held; }})"
    )
}

impl Root {
    /// Whether no other call can write it.
    pub fn is_own(&self) -> bool {
        matches!(self, Self::Local(_) | Self::Heap(_) | Self::Literal | Self::Result)
    }

    pub fn place(&self, function: &Function) -> Option<Place> {
        match self {
            Self::Parameter(at) => {
                Some(Place::Behind(function.symbols[function.parameters[*at]].name.clone()))
            }
            Self::Held(name) => Some(Place::Behind(content(name, "void *"))),
            Self::Global(name, _) => Some(Place::Global(name.clone())),
            _ => None,
        }
    }

    pub fn noun(&self, function: &Function) -> String {
        match (self, self.place(function)) {
            (Self::Static(name) | Self::Held(name), _) => format!("`{name}`"),
            (_, Some(Place::Behind(name) | Place::Global(name))) => format!("`{name}`"),
            _ => "memory behind a stored pointer".to_owned(),
        }
    }

    /// All of a global whose size is known.
    pub fn whole(&self, access: AccessKind) -> Option<Extent> {
        let Self::Global(name, Some(bytes)) = self else { return None };
        let (from, to) = (Sum::default(), Sum::constant(*bytes));
        Some(Extent { place: Place::Global(name.clone()), element_bytes: 1, from, to, access })
    }
}

/// The first line of each kind of use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Uses {
    pub read: Option<u32>,
    pub written: Option<u32>,
    /// For `x += y` on an integer at the root's first byte, which counts as neither of the above.
    pub added: Option<(u32, Scalar)>,
    /// The steps between elements, and the sizes of accesses.
    pub strides: BTreeSet<i64>,
}

impl Uses {
    pub fn changed(&self) -> Option<u32> {
        self.written.or(self.added.map(|it| it.0))
    }

    pub fn is_counter(&self) -> bool {
        self.added.is_some() && self.read.or(self.written).is_none()
    }

    pub fn access(&self) -> AccessKind {
        if self.changed().is_some() { AccessKind::Write } else { AccessKind::Read }
    }

    fn include(&mut self, other: &Self) {
        if let (Some(one), Some((line, scalar))) = (self.added, other.added)
            && one.1 != scalar
        {
            self.written.get_or_insert(line);
        }
        self.read = self.read.or(other.read);
        self.written = self.written.or(other.written);
        self.added = self.added.or(other.added);
        self.strides.extend(&other.strides);
    }
}

pub struct Footprint<'a> {
    pub function: &'a Function,
    /// Without those that end the program for want of memory.
    pub statements: Vec<&'a Stmt>,
    pub assigned: BTreeSet<VarId>,
    vars: BTreeMap<VarId, BTreeSet<Root>>,
    pub uses: BTreeMap<Root, Uses>,
}

/// The first is the recursive function's. The others are those that it reaches.
pub struct Footprints<'a> {
    pub all: Vec<Footprint<'a>>,
    /// The name and the line of a call that allocates or frees.
    pub allocation: Option<(String, u32)>,
}

/// What `*address += x` adds, in whatever width C does that.
fn addend<'e>(address: &Expr, value: &'e Expr) -> Option<&'e Expr> {
    let bytes = value.ty.bytes();
    let bare = |mut it: &'e Expr| {
        while let ExprKind::Cast(inner) = &it.kind
            && inner.ty.scalar.is_integer()
            && inner.ty.bytes() >= bytes
        {
            it = inner;
        }
        it
    };
    let is_old = |it| matches!(&bare(it).kind, ExprKind::Load(from) if **from == *address);
    let addend = match &bare(value).kind {
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, old, x) if is_old(old) => x,
        ExprKind::Binary(BinaryOp::Add, x, old) if is_old(old) => x,
        _ => return None,
    };
    let calls = addend.any_expr(|it| matches!(it.kind, ExprKind::Call(Callee::Function(_), _)));
    (value.ty.scalar.is_integer() && !calls).then_some(addend)
}

impl<'a> Footprint<'a> {
    fn new(function: &'a Function) -> Self {
        let parameters = function.parameters.iter().enumerate();
        let root = |at| match at {
            0 if calls::gives_struct(function) => Root::Result,
            _ => Root::Parameter(at),
        };
        let vars = parameters.map(|(at, &var)| (var, [root(at)].into())).collect();
        let (assigned, (statements, uses)) = (function.body.vars_assigned(), Default::default());
        let mut it = Self { function, statements, assigned, vars, uses };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            function.body.each_stmt(&mut |stmt| {
                if let StmtKind::Assign(var, value) = &stmt.kind {
                    for root in it.roots(value) {
                        let root =
                            if root == Root::Heap(None) { Root::Heap(Some(*var)) } else { root };
                        changed |= it.vars.entry(*var).or_default().insert(root);
                    }
                }
            });
        }
        it.list(&function.body);
        it
    }

    fn list(&mut self, block: &'a [Stmt]) {
        for stmt in block {
            if !self.is_out_of_memory(stmt) {
                self.statements.push(stmt);
                stmt.blocks().into_iter().for_each(|it| self.list(it));
            }
        }
    }

    /// `if (!p) { …; exit(1); }` after `p = malloc(…)`. Whether that runs is up to the machine.
    pub fn is_out_of_memory(&self, stmt: &Stmt) -> bool {
        let StmtKind::If { condition, then, otherwise } = &stmt.kind else { return false };
        let (truth, last) = match (&then[..], &otherwise[..]) {
            ([.., last], []) => (true, last),
            ([], [.., last]) => (false, last),
            _ => return false,
        };
        let ends = |name: &&str| ["exit", "abort", "__assert_fail"].contains(name);
        matches!(last.kind, StmtKind::Evaluate(_))
            && callees(last).first().is_some_and(ends)
            && self.shows_failed_allocation(condition, truth)
    }

    fn shows_failed_allocation(&self, test: &Expr, truth: bool) -> bool {
        match (&test.kind, truth) {
            (ExprKind::Cast(inner), _) => self.shows_failed_allocation(inner, truth),
            (ExprKind::Unary(parac_ir::UnaryOp::Not, inner), _) if test.ty == Type::BOOL => {
                self.shows_failed_allocation(inner, !truth)
            }
            (ExprKind::Binary(BinaryOp::And | BinaryOp::Or, a, b), _) => {
                [a, b].iter().all(|it| self.shows_failed_allocation(it, truth))
            }
            (ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), a, b), _) => {
                b.as_int() == Some(0)
                    && self.shows_failed_allocation(a, truth == (*op == BinaryOp::Ne))
            }
            (ExprKind::Var(var), false) => {
                let is_other = |it: &Stmt| {
                    matches!(&it.kind, StmtKind::Assign(to, value)
                        if to == var && self.roots(value) != [Root::Heap(None)].into())
                };
                self.roots(test) == [Root::Heap(Some(*var))].into()
                    && !self.function.body.any_stmt(is_other)
            }
            _ => false,
        }
    }

    pub fn roots(&self, pointer: &Expr) -> BTreeSet<Root> {
        let root = match &pointer.kind {
            _ if pointer.ty != Type::PTR => return BTreeSet::new(),
            ExprKind::Int(0) => return BTreeSet::new(),
            ExprKind::Var(var) => return self.vars.get(var).cloned().unwrap_or_default(),
            ExprKind::Element { base, .. } => return self.roots(base),
            ExprKind::Call(Callee::Transfer(_), arguments) => return self.roots(&arguments[0]),
            ExprKind::Select { then, otherwise, .. } => {
                return &self.roots(then) | &self.roots(otherwise);
            }
            ExprKind::Address(id) => {
                let object = &self.function.symbols[*id];
                match object.storage {
                    Storage::Automatic { .. } => Root::Local(*id),
                    Storage::Literal => Root::Literal,
                    Storage::File => Root::Global(object.name.clone(), object.size),
                    _ => Root::Static(object.name.clone()),
                }
            }
            ExprKind::Load(address) => match self.exact(address) {
                Some(Root::Global(name, Some(8))) if self.is_named_pointer(address) => {
                    Root::Held(name)
                }
                _ => Root::Unknown,
            },
            ExprKind::Call(Callee::Function(name), _) if ALLOCATORS.contains(&&name[..]) => {
                Root::Heap(None)
            }
            _ => Root::Unknown,
        };
        [root].into()
    }

    /// Whether no parameter hides the global at this address.
    fn is_named_pointer(&self, address: &Expr) -> bool {
        let symbols = &self.function.symbols;
        matches!(address.kind, ExprKind::Address(it) if symbols.vars.iter().all(|var| var.name != symbols[it].name))
    }

    /// The root, if the pointer surely is its start.
    pub fn exact(&self, pointer: &Expr) -> Option<Root> {
        let is_start = match pointer.kind {
            ExprKind::Var(var) => {
                self.function.parameters.contains(&var) && !self.assigned.contains(&var)
            }
            _ => matches!(pointer.kind, ExprKind::Address(_)),
        };
        self.roots(pointer).pop_first().filter(|_| is_start)
    }

    fn note(&self, pointer: &Expr, uses: &Uses, into: &mut BTreeMap<Root, Uses>) {
        let mut uses = uses.clone();
        if let Some((line, _)) = uses.added.take_if(|_| self.exact(pointer).is_none()) {
            (uses.read, uses.written) = (uses.read.or(Some(line)), uses.written.or(Some(line)));
        }
        for root in self.roots(pointer).into_iter().filter(|it| !it.is_own()) {
            into.entry(root).or_default().include(&uses);
        }
    }
}

impl<'a> Footprints<'a> {
    pub fn of(unit: &'a Unit, function: &'a Function) -> Result<Self, Reason> {
        let mut found = Self { all: vec![Footprint::new(function)], allocation: None };
        let mut next = 0;
        while let Some(statements) = found.all.get(next).map(|it| it.statements.clone()) {
            statements.into_iter().try_for_each(|it| found.meet(unit, it))?;
            next += 1;
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for at in (0..found.all.len()).rev() {
                let mut uses = found.all[at].uses.clone();
                found.all[at].statements.iter().for_each(|it| found.statement(at, it, &mut uses));
                changed |= std::mem::replace(&mut found.all[at].uses, uses.clone()) != uses;
            }
        }
        Ok(found)
    }

    pub fn own(&self) -> &Footprint<'a> {
        &self.all[0]
    }

    pub fn named(&self, name: &str) -> Option<&Footprint<'a>> {
        self.all.iter().find(|it| it.function.name == name)
    }

    /// Takes in the functions that a statement calls, or refuses it.
    fn meet(&mut self, unit: &'a Unit, stmt: &'a Stmt) -> Result<(), Reason> {
        let line = stmt.span.line;
        match &stmt.kind {
            StmtKind::Opaque(it) => return Err(Reason::Unmodelled { what: it.what.clone(), line }),
            StmtKind::Goto => return Err(Reason::Unmodelled { what: "a `goto`".into(), line }),
            _ => {}
        }
        for name in stmt.exprs().into_iter().flat_map(callees) {
            match unit.functions.iter().find(|it| it.name == name) {
                Some(it) if it.inlinable && it.passing.is_some() && !ALLOCATORS.contains(&name) => {
                    if self.named(name).is_none() {
                        self.all.push(Footprint::new(it));
                    }
                }
                None if ALLOCATORS.contains(&name) && !unit.missing.contains(name) => {
                    self.allocation = Some((name.to_owned(), line));
                }
                _ => return Err(Reason::Call { callee: name.to_owned(), line }),
            }
        }
        Ok(())
    }

    fn statement(&self, at: usize, stmt: &Stmt, into: &mut BTreeMap<Root, Uses>) {
        let (own, line) = (&self.all[at], stmt.span.line);
        let mut values = stmt.exprs();
        if let StmtKind::Store { address, value } = &stmt.kind {
            let mut uses = Uses { strides: [value.ty.bytes()].into(), ..Uses::default() };
            match addend(address, value) {
                Some(addend) => {
                    (uses.added, values) = (Some((line, value.ty.scalar)), vec![address, addend])
                }
                None => uses.written = Some(line),
            }
            own.note(address, &uses, into);
        }
        let read = Uses { read: Some(line), ..Uses::default() };
        let written = Uses { written: Some(line), ..Uses::default() };
        let mut visit = |expr: &Expr| match &expr.kind {
            ExprKind::Load(address) => {
                own.note(address, &Uses { strides: [expr.ty.bytes()].into(), ..read.clone() }, into)
            }
            ExprKind::Element { base, stride, .. } => own.note(
                base,
                &Uses { strides: stride.as_int().into_iter().collect(), ..Uses::default() },
                into,
            ),
            ExprKind::Call(Callee::Transfer(it), arguments) => {
                own.note(&arguments[0], &written, into);
                if it.kind != TransferKind::Fill {
                    own.note(&arguments[1], &read, into);
                }
            }
            ExprKind::Call(Callee::Function(name), arguments) => match self.named(name) {
                Some(callee) => callee.uses.iter().for_each(|(root, uses)| match root {
                    Root::Parameter(position) => own.note(&arguments[*position], uses, into),
                    _ => into.entry(root.clone()).or_default().include(uses),
                }),
                None => arguments.iter().for_each(|it| own.note(it, &written, into)),
            },
            _ => {}
        };
        values.into_iter().for_each(|it| it.each_expr(&mut visit));
    }

    /// What the recursive function touches outside its own memory.
    pub fn touched(&self) -> impl Iterator<Item = (&Root, &Uses)> {
        self.own().uses.iter().filter(|it| it.1.read.or(it.1.changed()).is_some())
    }

    /// Whether it is a global of known size that is only read.
    pub fn is_constant(&self, root: &Root) -> bool {
        matches!(root, Root::Global(_, Some(_))) && !self.changes(root)
    }

    pub fn changes(&self, root: &Root) -> bool {
        self.own().uses.get(root).is_some_and(|it| it.changed().is_some())
    }
}
