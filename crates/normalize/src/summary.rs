//! What does a function touch, with all that it calls? A region may keep a call to one that writes
//! only its own frames, its result and numbers behind its arguments. Unless it *roams*, it reads
//! only named objects and what its arguments point to.

use crate::address;
use crate::callbacks::Callbacks;
use crate::library::{has_plain_state, is_library};
use parac_ir::{
    Callee, Expr, ExprKind, Function, Object, ObjectId, Passing, PureFunction, Stmt, StmtKind,
};
use parac_ir::{Effect, Storage, Type, Unit, VarId, Walk, reader};
use std::collections::BTreeSet;

const ALLOCATORS: [&str; 3] = ["malloc", "calloc", "free"];

#[derive(Clone)]
pub struct Summary {
    pub function: PureFunction,
    pub parameter_types: Vec<Type>,
    pub reads: Vec<Object>,
    pub is_recursive: bool,
    /// All of this holds only if its caller tests these.
    pub callbacks: Callbacks,
}

impl Summary {
    pub fn of(unit: &Unit, name: &str) -> Option<Self> {
        if let Some(types) = unit.vouched.get(name) {
            return Some(Self::vouched(name, types));
        }
        let mut group = Group::with_callbacks(unit, name)?;
        let root = group.functions[0];
        let mut parameters = root.passing.clone()?;
        for &at in &group.callbacks.parameters {
            (std::mem::replace(&mut parameters[at], Passing::Handle) == Passing::AsItIs)
                .then_some(())?;
        }
        if !group.is_contained(&parameters) {
            let is_pointer = |at: &usize| root.symbols[root.parameters[*at]].ty == Type::PTR;
            let plain = (0..parameters.len()).filter(|&at| parameters[at] == Passing::AsItIs);
            let pointers: Vec<_> = plain.filter(is_pointer).collect();
            pointers.iter().for_each(|&at| parameters[at] = Passing::Written);
            // What the caller's objects hold could lead anywhere.
            let follows_pointers =
                group.functions.iter().any(|it| it.body.any_expr(is_loaded_pointer));
            (!follows_pointers && group.is_contained(&parameters)).then_some(())?;
            for at in pointers {
                parameters[at] = Passing::AsItIs;
                if !group.is_contained(&parameters) {
                    parameters[at] = Passing::Written;
                }
            }
        }
        // The last test of the group may have been of another way to call it.
        group.is_contained(&parameters);
        let effect = match () {
            () if (0..group.functions.len()).any(|at| group.roams(at)) => Effect::Roam,
            () if group.functions.iter().any(|it| shows_addresses(it)) => Effect::Locate,
            () => Effect::None,
        };
        // Origins do not know what a callback may load from.
        (effect != Effect::Roam || group.callbacks.targets.is_empty()).then_some(())?;
        let returns_nothing = parameters.first() != Some(&Passing::Result)
            && !root.body.any_stmt(|it| matches!(it.kind, StmtKind::Return(Some(_))));

        let mut reads = Vec::new();
        for function in &group.functions {
            for (id, object) in (0..).map(ObjectId).zip(&function.symbols.objects) {
                match object.storage {
                    Storage::Static if !is_fixed_table(function, id) => return None,
                    Storage::File if !reads.contains(object) => reads.push(object.clone()),
                    _ => {}
                }
            }
        }
        Some(Self {
            function: PureFunction { name: name.to_owned(), parameters, effect, returns_nothing },
            parameter_types: root.parameters.iter().map(|it| root.symbols[*it].ty).collect(),
            reads,
            is_recursive: group.functions.iter().flat_map(|it| calls(it)).any(|it| it.0 == name),
            callbacks: group.callbacks,
        })
    }

    /// It counts as recursive, which keeps its body out of the region.
    fn vouched(name: &str, types: &[Type]) -> Self {
        let (name, parameters) = (name.to_owned(), vec![Passing::AsItIs; types.len()]);
        let function =
            PureFunction { name, parameters, effect: Effect::None, returns_nothing: false };
        let (reads, callbacks) = Default::default();
        Self { function, parameter_types: types.to_vec(), reads, is_recursive: true, callbacks }
    }

    pub fn roams(&self) -> bool {
        self.function.effect == Effect::Roam
    }

    pub fn writes_arguments(&self) -> bool {
        self.function.parameters.iter().any(Passing::is_written)
    }
}

/// Whether it is a function's own `static`, which is only ever loaded from, and so never changes.
fn is_fixed_table(function: &Function, object: ObjectId) -> bool {
    let (table, mut other_uses) = (Expr::address(object), 0);
    function.body.each_expr(&mut |expr| match &expr.kind {
        ExprKind::Load(place) if *address::split(place).0 == table => other_uses -= 1,
        _ => other_uses += i32::from(*expr == table),
    });
    other_uses == 0 && function.symbols.declaration_ends.contains_key(&object)
}

fn is_loaded_pointer(expr: &Expr) -> bool {
    expr.ty == Type::PTR && matches!(expr.kind, ExprKind::Load(_))
}

fn hands_out_pointer(function: &Function) -> bool {
    function.body.any_stmt(|stmt| {
        matches!(&stmt.kind, StmtKind::Store { value, .. } | StmtKind::Return(Some(value)) if value.ty == Type::PTR)
    })
}

fn shows_addresses(function: &Function) -> bool {
    let is_number = |it: &Expr| {
        it.ty != Type::BOOL && matches!(&it.kind, ExprKind::Cast(inner) if inner.ty == Type::PTR)
    };
    hands_out_pointer(function) || function.body.any_expr(is_number)
}

fn calls(function: &Function) -> Vec<(&str, &[Expr])> {
    let mut calls = Vec::new();
    function.body.each_expr(&mut |expr| {
        if let ExprKind::Call(Callee::Function(name), arguments) = &expr.kind {
            calls.push((&name[..], &arguments[..]));
        }
    });
    calls
}

/// A function, and after it all that it may call.
#[derive(Default)]
struct Group<'a> {
    functions: Vec<&'a Function>,
    callbacks: Callbacks,
    /// The variables of each that may point outside the group's frames and its result.
    foreign: BTreeSet<(usize, VarId)>,
}

impl<'a> Group<'a> {
    fn with_callbacks(unit: &'a Unit, name: &str) -> Option<Self> {
        let is_plain = |target: &str| {
            let through_pointer =
                |it: &&Function| calls(it).iter().any(|it| it.0 == Callee::THROUGH_POINTER);
            Self::default()
                .with(unit, target)
                .is_some_and(|it| !it.functions.iter().any(through_pointer))
        };
        let group = Self::default().with(unit, name)?;
        let callbacks = Callbacks::of(unit, &group.functions, &is_plain)?;
        let group = callbacks.own_targets().try_fold(group, |group, it| group.with(unit, it))?;
        Some(Self { callbacks, ..group })
    }

    /// Adds a function and all that it calls by name.
    fn with<'n>(self, unit: &'a Unit, name: &'n str) -> Option<Self>
    where
        'a: 'n,
    {
        let (mut group, mut pending) = (self, vec![name]);
        while let Some(name) = pending.pop() {
            let is_known = reader(name).is_some() || ALLOCATORS.contains(&name);
            if is_known
                && !group.functions.is_empty()
                && is_library(unit, name)
                && has_plain_state(unit)
            {
                continue;
            } else if group.position(name).is_none() {
                let function = unit.functions.iter().find(|it| it.name == name)?;
                (function.inlinable && function.passing.is_some()).then_some(())?;
                group.functions.push(function);
                let named = calls(function).into_iter().map(|it| it.0);
                pending.extend(named.filter(|it| *it != Callee::THROUGH_POINTER));
            }
        }
        Some(group)
    }

    /// The calls of a function to others of the group, also through pointers.
    fn inner_calls(&self, at: usize) -> Vec<(usize, &'a [Expr])> {
        let callees = |(name, arguments): (&str, &'a [Expr])| {
            let targets = self.callbacks.own_targets().filter(|_| name == Callee::THROUGH_POINTER);
            Vec::from_iter(
                targets.chain([name]).filter_map(|it| Some((self.position(it)?, arguments))),
            )
        };
        calls(self.functions[at]).into_iter().flat_map(callees).collect()
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.functions.iter().position(|it| it.name == name)
    }

    fn is_allocator(&self, name: &str) -> bool {
        ALLOCATORS.contains(&name) && self.position(name).is_none()
    }

    fn is_own(&self, at: usize, address: &Expr) -> bool {
        match address::split(address).0.kind {
            ExprKind::Address(object) => {
                matches!(self.functions[at].symbols[object].storage, Storage::Automatic { .. })
            }
            ExprKind::Var(var) => !self.foreign.contains(&(at, var)),
            ExprKind::Call(Callee::Function(ref name), _) => self.is_allocator(name),
            _ => false,
        }
    }

    /// Whether it is a variable that only ever holds what its own function has allocated.
    fn is_heap(&self, at: usize, pointer: &Expr) -> bool {
        let Function { parameters, body, .. } = self.functions[at];
        let is_fresh = |it: &Expr| matches!(&it.kind, ExprKind::Call(Callee::Function(name), _) if self.is_allocator(name));
        pointer.as_var().is_some_and(|var| {
            !parameters.contains(&var)
                && !body.any_stmt(|it| matches!(&it.kind, StmtKind::Assign(to, value) if *to == var && !is_fresh(value)))
        })
    }

    /// Whether the group writes no more than it may if the first function is called so.
    fn is_contained(&mut self, passing: &[Passing]) -> bool {
        let given = self.functions[0].parameters.iter().zip(passing);
        let read_only = given.filter(|it| !matches!(it.1, Passing::Result | Passing::Written));
        self.foreign = read_only.map(|(var, _)| (0, *var)).collect();
        self.spread_foreign_pointers();
        (0..self.functions.len()).all(|at| self.keeps_to_itself(at))
    }

    fn spread_foreign_pointers(&mut self) {
        let mut flows = Vec::new();
        for (at, function) in self.functions.iter().enumerate() {
            function.body.each_stmt(&mut |stmt| {
                if let StmtKind::Assign(var, value) = &stmt.kind {
                    flows.push(((at, *var), at, value));
                }
            });
            for (callee, arguments) in self.inner_calls(at) {
                let pairs = self.functions[callee].parameters.iter().zip(arguments);
                flows.extend(pairs.map(|(var, value)| ((callee, *var), at, value)));
            }
        }
        flows.retain(|&((at, var), _, value)| {
            self.functions[at].symbols[var].ty == Type::PTR && value.as_int() != Some(0)
        });
        while let Some(found) = flows.iter().position(|(_, at, value)| !self.is_own(*at, value)) {
            self.foreign.insert(flows.swap_remove(found).0);
        }
    }

    /// Whether a function gets a pointer that comes neither from a name nor from an argument.
    fn roams(&self, at: usize) -> bool {
        let body = &self.functions[at].body;
        let holds_number = |place: &Expr| {
            body.any_stmt(|it| {
                matches!(&it.kind, StmtKind::Store { address, value } if address == place && value.ty != Type::PTR)
            })
        };
        let is_mistyped = |(callee, arguments): (usize, &[Expr])| {
            let callee = self.functions[callee];
            let mut pairs = callee.parameters.iter().zip(arguments);
            pairs.any(|(var, value)| {
                callee.symbols[*var].ty != value.ty && value.as_int() != Some(0)
            })
        };
        let is_wild = |expr: &Expr| match &expr.kind {
            _ if expr.ty != Type::PTR => false,
            ExprKind::Load(address) => !self.is_own(at, address) || holds_number(address),
            ExprKind::Int(value) => *value != 0,
            kind => matches!(kind, ExprKind::Cast(_)),
        };
        body.any_expr(is_wild) || self.inner_calls(at).into_iter().any(is_mistyped)
    }

    /// Whether a function stores only to the group's own memory.
    fn keeps_to_itself(&self, at: usize) -> bool {
        let body = &self.functions[at].body;
        // Neither a copy's bytes nor a block's address may get where pointers are not followed.
        let any = |test: &dyn Fn(&Function) -> bool| self.functions.iter().any(|it| test(it));
        let loads_pointer = |it: &Function| it.body.any_expr(is_loaded_pointer);
        let strays = |expr: &Expr| match &expr.kind {
            ExprKind::Call(Callee::Transfer(_), all) => {
                !self.is_own(at, &all[0]) || any(&loads_pointer)
            }
            ExprKind::Call(Callee::Function(name), all) if self.is_allocator(name) => {
                all.iter().any(|it| it.ty == Type::PTR && !self.is_heap(at, it))
                    || any(&hands_out_pointer)
            }
            _ => false,
        };
        let escapes = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Store { address, .. } => !self.is_own(at, address),
            StmtKind::Opaque(_)
            | StmtKind::Parallel { .. }
            | StmtKind::Processor { .. }
            | StmtKind::Lock { .. } => true,
            StmtKind::Loop(it) => it.iterations == parac_ir::Iterations::Independent,
            _ => false,
        };
        !body.any_expr(strays) && !body.any_stmt(escapes)
    }
}
