//! Which function holds which values, when a region is spread over several functions.

use parac_ir::{Expr, ExprKind, ObjectId, Region, Stmt, StmtKind, Storage, Type, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// What generated code has a variable for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Var(VarId),
    Address(ObjectId),
}

impl Value {
    /// The number keeps apart values of the same name, and the letter keeps them from other names.
    pub fn name(self, region: &Region) -> String {
        let (name, letter, number) = match self {
            Self::Var(var) => (&region.symbols[var].name, 'v', var.0),
            Self::Address(object) => (&region.symbols[object].name, 'o', object.0),
        };
        let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        format!("__parac_{name}_{letter}{number}")
    }

    pub fn ty(self, region: &Region) -> Type {
        match self {
            Self::Var(var) => region.symbols[var].ty,
            Self::Address(_) => Type::PTR,
        }
    }
}

/// Whether the region's own text declares the object, so that generated code needs its own.
pub fn is_local(region: &Region, object: ObjectId) -> bool {
    matches!(region.symbols[object].storage, Storage::Automatic { declared_at }
        if (region.span.start..region.span.end).contains(&declared_at))
}

/// How often some code reads or sets each value.
#[derive(Default)]
pub struct Mentions(BTreeMap<Value, usize>);

impl Mentions {
    pub fn of(code: &(impl Walk + ?Sized)) -> Self {
        Self::default().and(code)
    }

    pub fn and(mut self, code: &(impl Walk + ?Sized)) -> Self {
        let mut note = |value| *self.0.entry(value).or_default() += 1;
        code.each_expr(&mut |expr| value_of(expr).into_iter().for_each(&mut note));
        code.each_stmt(&mut |stmt| {
            stmt.defines().into_iter().map(Value::Var).for_each(&mut note);
            if let StmtKind::Split(split) = &stmt.kind {
                split
                    .sides
                    .iter()
                    .flat_map(|it| [it.low, it.high])
                    .map(Value::Var)
                    .for_each(&mut note);
            }
        });
        self
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.0.keys().copied()
    }
}

fn value_of(expr: &Expr) -> Option<Value> {
    match expr.kind {
        ExprKind::Var(var) => Some(Value::Var(var)),
        ExprKind::Address(object) => Some(Value::Address(object)),
        _ => None,
    }
}

/// Visits the statements that work on a function's own variables rather than on copies.
pub fn each_own_stmt<'a>(block: &'a [Stmt], visit: &mut dyn FnMut(&'a Stmt)) {
    for stmt in block {
        if !matches!(
            stmt.kind,
            StmtKind::Tasks(_) | StmtKind::Wavefront(_) | StmtKind::Split(_) | StmtKind::Spread(_)
        ) {
            visit(stmt);
            stmt.blocks().into_iter().for_each(|inner| each_own_stmt(inner, visit));
        }
    }
}

/// The values that one function can give to those outlined from it.
pub struct Scope {
    incoming: BTreeSet<Value>,
    /// The variables that it sets, and the local objects that it uses.
    own: BTreeSet<Value>,
    mentions: Mentions,
}

impl Scope {
    pub fn new(incoming: BTreeSet<Value>, body: &[Stmt]) -> Self {
        let mut own = BTreeSet::new();
        each_own_stmt(body, &mut |stmt| {
            own.extend(stmt.defines().into_iter().map(Value::Var));
            for expr in stmt.exprs() {
                own.extend(
                    Mentions::of(expr).values().filter(|it| matches!(it, Value::Address(_))),
                );
            }
        });
        Self { incoming, own, mentions: Mentions::of(body) }
    }

    pub fn is_incoming(&self, value: Value) -> bool {
        self.incoming.contains(&value)
    }

    /// Those values of a part of the function that also mean something outside of that part.
    pub fn shared_with(&self, part: &Mentions) -> BTreeSet<Value> {
        let is_shared = |(value, inside): &(&Value, &usize)| {
            self.is_incoming(**value)
                || (self.own.contains(value) && self.mentions.0[value] > **inside)
        };
        part.0.iter().filter(is_shared).map(|(value, _)| *value).collect()
    }
}
