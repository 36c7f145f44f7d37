//! Runs every statement on sets of pointers, in any order, until nothing new is learned.

use super::library::Library;
use super::memory::{Memory, POINTER_BYTES, Pointer, Source, either, moved, start_of, unknown};
use super::offsets::Offsets;
use parac_ir::{BinaryOp, Callee, Expr, ExprKind, Function, Object, ObjectId, Options, Origin};
use parac_ir::{MathFunction, Stmt, StmtKind, Storage, Type, Unit, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// A unit that has not settled by then gets no facts.
const MOST_ROUNDS: usize = 100;
/// Calls that are nested deeper, or are recursive, share one context for each function.
const DEEPEST_CALL: usize = 6;
/// So do all further calls, once the contexts have this many expressions together.
const MOST_COPIED: usize = 100_000;

/// A function, as one chain of calls reaches it.
#[derive(Default)]
pub(super) struct Context {
    pub function: usize,
    /// The functions that lead to it.
    callers: Vec<usize>,
    pub vars: BTreeMap<VarId, Pointer>,
    pub objects: BTreeMap<ObjectId, Source>,
    result: Pointer,
    /// What each call stands for, by its place in the body.
    pub callees: BTreeMap<usize, usize>,
    pub allocations: BTreeMap<usize, Source>,
}

pub(super) struct Flow<'a> {
    pub unit: &'a Unit,
    pub memory: Memory,
    pub contexts: Vec<Context>,
    /// Those of each function.
    pub contexts_of: BTreeMap<&'a str, Vec<usize>>,
    pub globals: BTreeMap<&'a str, Source>,
    /// The functions whose bodies tell what a call does, and their sizes.
    bodies: BTreeMap<&'a str, (usize, usize)>,
    /// What each function loads from, in any context.
    loaded: Vec<BTreeSet<Source>>,
    shared: BTreeMap<usize, usize>,
    copied: usize,
    is_whole_program: bool,
    /// The context being run, and the number of its calls so far.
    current: usize,
    calls: usize,
}

impl<'a> Flow<'a> {
    pub fn solve(unit: &'a Unit, options: &Options) -> Option<Self> {
        let size = |function: &Function| {
            let mut size = 1;
            function.body.each_expr(&mut |_| size += 1);
            size
        };
        let functions = || unit.functions.iter().enumerate();
        let mut flow = Self {
            unit,
            memory: Memory::new(),
            contexts: Vec::new(),
            contexts_of: BTreeMap::new(),
            globals: BTreeMap::new(),
            bodies: functions().map(|(at, it)| (it.name.as_str(), (at, size(it)))).collect(),
            loaded: vec![BTreeSet::new(); unit.functions.len()],
            shared: BTreeMap::new(),
            copied: 0,
            is_whole_program: options.whole_program && functions().any(|it| it.1.name == "main"),
            current: 0,
            calls: 0,
        };
        for (at, function) in functions().filter(|(_, it)| it.untouchable.is_none()) {
            if !function.inlinable || flow.is_exposed(&function.name) {
                let context = flow.shared_context(at);
                for var in &function.parameters {
                    let is_restrict = function.restricted.contains(var);
                    let value = if is_restrict { flow.memory.add_lent() } else { unknown() };
                    flow.contexts[context].vars.insert(*var, value);
                }
            }
        }
        let entries = flow.contexts.len();
        for _ in 0..MOST_ROUNDS {
            flow.memory.has_grown = false;
            flow.current = 0;
            while flow.current < flow.contexts.len() {
                flow.calls = 0;
                flow.function().body.each_stmt(&mut |stmt| flow.statement(stmt));
                flow.current += 1;
            }
            flow.contexts[..entries].iter().for_each(|it| flow.memory.escape(&it.result));
            if !flow.memory.has_grown {
                return Some(flow);
            }
        }
        None
    }

    /// All the memory that a function and its callees load from. None if one has no body.
    pub fn read_by(&self, name: &str) -> Option<Pointer> {
        let (mut open, mut reached) = (vec![name], BTreeSet::new());
        while let Some(name) = open.pop() {
            let (at, _) = *self.bodies.get(name)?;
            if reached.insert(at) {
                open.extend(parac_ir::callees(&self.unit.functions[at].body[..]));
            }
        }
        let sources = reached.into_iter().flat_map(|at| &self.loaded[at]);
        Some(sources.map(|&source| (source, Offsets::ANY)).collect())
    }

    /// Whether code that the IR does not show may use a function or an object.
    fn is_exposed(&self, name: &str) -> bool {
        let is_standard = Library::named(name).is_some() || MathFunction::named(name).is_some();
        let library_uses = name == "main" || name.starts_with('_') || is_standard;
        self.unit.exposed.contains(name)
            || self.unit.imported.contains(name)
            || (self.unit.exported.contains(name) && (library_uses || !self.is_whole_program))
    }

    fn function(&self) -> &'a Function {
        &self.unit.functions[self.contexts[self.current].function]
    }

    fn add_context(&mut self, function: usize, callers: Vec<usize>) -> usize {
        let name = &self.unit.functions[function].name;
        self.contexts_of.entry(name).or_default().push(self.contexts.len());
        self.contexts.push(Context { function, callers, ..Context::default() });
        self.contexts.len() - 1
    }

    fn shared_context(&mut self, function: usize) -> usize {
        let known = self.shared.get(&function).copied();
        let context = known.unwrap_or_else(|| self.add_context(function, Vec::new()));
        self.shared.insert(function, context);
        context
    }

    fn statement(&mut self, stmt: &Stmt) {
        let values: Vec<_> = stmt.exprs().into_iter().map(|it| self.value(it)).collect();
        match &stmt.kind {
            StmtKind::Assign(var, _) => self.assign(self.current, *var, &values[0]),
            StmtKind::Store { value, .. } if value.ty == Type::PTR => {
                self.memory.store(&values[0], POINTER_BYTES, &values[1]);
            }
            StmtKind::Store { value, .. } if value.as_int() != Some(0) => {
                self.memory.store(&values[0], value.ty.bytes(), &unknown());
            }
            StmtKind::Return(Some(_)) => self.give_back(&values[0]),
            StmtKind::Opaque(opaque) => {
                let Function { symbols, parameters, .. } = self.function();
                // A hidden `return` of a struct writes through a parameter without a name.
                let unnamed = parameters
                    .iter()
                    .filter(|it| opaque.jumps && symbols[**it].origin != Origin::Declared);
                for &var in opaque.mentions.iter().chain(unnamed) {
                    let old = self.value(&symbols.read(var));
                    self.memory.escape(&old);
                    self.assign(self.current, var, &unknown());
                }
                if opaque.jumps {
                    self.give_back(&unknown());
                }
                // It may be the initializer of an object that the statement declares.
                let declared = (0..).map(ObjectId).zip(&symbols.objects).filter(|(_, object)| {
                    matches!(object.storage, Storage::Automatic { declared_at }
                        if (stmt.span.start..stmt.span.end).contains(&declared_at))
                });
                for (id, _) in declared {
                    let object = self.object(id);
                    self.memory.escape(&object);
                }
            }
            _ => {}
        }
    }

    fn assign(&mut self, context: usize, var: VarId, value: &Pointer) {
        if !value.is_empty() {
            self.memory.widen(self.contexts[context].vars.entry(var).or_default(), value);
        }
    }

    fn give_back(&mut self, value: &Pointer) {
        self.memory.widen(&mut self.contexts[self.current].result, value);
    }

    fn object(&mut self, id: ObjectId) -> Pointer {
        let Object { name, storage, .. } = &self.function().symbols[id];
        let add = || self.memory.add_source();
        let object = start_of(*match storage {
            Storage::File => self.globals.entry(name).or_insert_with(add),
            _ => self.contexts[self.current].objects.entry(id).or_insert_with(add),
        });
        let is_exposed = match storage {
            Storage::File => self.is_exposed(name),
            Storage::Automatic { .. } => self.unit.exposed.contains(name),
            _ => true,
        };
        if is_exposed {
            self.memory.escape(&object);
        }
        object
    }

    /// Nowhere, for what is not a pointer.
    fn value(&mut self, expr: &Expr) -> Pointer {
        if let ExprKind::Binary(BinaryOp::Sub, a, b) = &expr.kind
            && let (ExprKind::Cast(a), ExprKind::Cast(b)) = (&a.kind, &b.kind)
            && [expr.ty, a.ty, b.ty] == [Type::I64, Type::PTR, Type::PTR]
        {
            // A distance within one allocation leads nowhere. One between two leads from either.
            let both = either(self.value(a), &self.value(b));
            if both.len() > 1 {
                self.memory.escape(&both);
            }
            return Pointer::new();
        }
        let mut values: Vec<_> = expr.operands().into_iter().map(|it| self.value(it)).collect();
        let is_pointer = expr.ty == Type::PTR;
        if let ExprKind::Load(_) = expr.kind {
            self.loaded[self.contexts[self.current].function].extend(values[0].keys());
        }
        let value = match &expr.kind {
            ExprKind::Int(0) => None,
            ExprKind::Var(var) => self.contexts[self.current].vars.get(var).cloned(),
            ExprKind::Address(object) => Some(self.object(*object)),
            ExprKind::Element { index, stride, .. } => {
                Some(moved(values.swap_remove(0), Offsets::of(index).times(Offsets::of(stride))))
            }
            ExprKind::Load(_) if is_pointer => Some(self.memory.load(&values[0], POINTER_BYTES)),
            ExprKind::Load(_) => {
                self.memory.read_numbers(&values[0], expr.ty.bytes());
                None
            }
            ExprKind::Select { .. } => Some(either(values.swap_remove(2), &values[1])),
            ExprKind::Binary(..) if !is_pointer => None,
            ExprKind::Cast(_) if expr.ty == Type::BOOL => None,
            kind => {
                let known = match kind {
                    ExprKind::Call(Callee::Function(name), arguments) => {
                        self.call(name, arguments, &values)
                    }
                    ExprKind::Call(Callee::Transfer(transfer), arguments) => {
                        self.call(transfer.kind.name(), arguments, &values)
                    }
                    _ => None,
                };
                known.or_else(|| {
                    values.iter().for_each(|it| self.memory.escape(it));
                    Some(unknown())
                })
            }
        };
        value.filter(|_| is_pointer).unwrap_or_default()
    }

    /// None if parac cannot see what the callee does.
    fn call(&mut self, name: &str, arguments: &[Expr], values: &[Pointer]) -> Option<Pointer> {
        self.calls += 1;
        let (place, caller) = (self.calls, &mut self.contexts[self.current]);
        let Some(&(at, size)) = self.bodies.get(name) else {
            let library = Library::named(name)?;
            let fresh = caller.allocations.entry(place).or_insert_with(|| self.memory.add_source());
            return library.call(&mut self.memory, arguments, values, start_of(*fresh));
        };
        let callee = Some(&self.unit.functions[at]).filter(|it| it.inlinable)?;
        let context = caller.callees.get(&place).copied().unwrap_or_else(|| self.enter(at, size));
        self.contexts[self.current].callees.insert(place, context);
        for ((&parameter, argument), value) in callee.parameters.iter().zip(arguments).zip(values) {
            // Without a prototype, a number may arrive as a pointer, or a pointer as a number.
            if argument.ty != callee.symbols[parameter].ty && argument.as_int() != Some(0) {
                self.memory.escape(value);
                self.assign(context, parameter, &unknown());
            }
            self.assign(context, parameter, value);
        }
        Some(self.contexts[context].result.clone())
    }

    fn enter(&mut self, function: usize, size: usize) -> usize {
        let caller = &self.contexts[self.current];
        let callers = [&caller.callers[..], &[caller.function]].concat();
        if callers.len() > DEEPEST_CALL || callers.contains(&function) || self.copied > MOST_COPIED
        {
            return self.shared_context(function);
        }
        self.copied += size;
        self.add_context(function, callers)
    }
}
