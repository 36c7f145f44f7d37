//! The calls whose effects parac knows, other than those to libm.

use crate::{Callee, Expr, ExprKind, MathFunction, Scalar, Type, Walk};

/// A call to one of the library's functions on blocks of memory, with its result dropped. It has
/// the library's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Transfer {
    pub kind: TransferKind,
    /// What the memory is declared to hold.
    pub element: Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TransferKind {
    Copy,
    Move,
    Fill,
}

impl TransferKind {
    pub const ALL: [Self; 3] = [Self::Copy, Self::Move, Self::Fill];

    pub fn name(self) -> &'static str {
        match self {
            Self::Copy => "memcpy",
            Self::Move => "memmove",
            Self::Fill => "memset",
        }
    }
}

/// A function that writes none of the program's memory but its own frames, its result,
/// `errno` and what its `Written` arguments point into.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PureFunction {
    pub name: String,
    pub parameters: Vec<Passing>,
    pub effect: Effect,
    /// If so, a call's value is 0.
    pub returns_nothing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Effect {
    None,
    /// None, but it follows pointers that it loads, so it may read more than its arguments show.
    Roam,
    /// It is the library's, and writes to a stream. Its value is stored to
    /// [`Object::output`](crate::Object::output), which keeps such calls in order.
    Output,
    /// It is the library's, and steps a generator of random numbers. Such calls keep their order.
    Draw,
    /// It is the library's `qsort`.
    Sort,
}

/// The names that some code calls, once for each call.
pub fn callees(code: &(impl Walk + ?Sized)) -> Vec<&str> {
    let mut names = Vec::new();
    code.each_expr(&mut |expr| {
        if let ExprKind::Call(Callee::Function(name), _) = &expr.kind {
            names.push(name.as_str());
        }
    });
    names
}

impl Expr {
    /// For a kept call that roams, a made-up pointer to all that it reads.
    pub fn reach(&self) -> Option<Self> {
        let ExprKind::Call(Callee::Pure(function), _) = &self.kind else { return None };
        let call = || ExprKind::Call(Callee::Function(function.name.clone()), Vec::new());
        (function.effect == Effect::Roam).then(|| Self::new(Type::PTR, call()))
    }
}

/// A function that a pointer may lead to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Candidate {
    Own(String),
    Math(MathFunction),
}

/// How an argument in the IR becomes one in C.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Passing {
    AsItIs,
    /// It is the address of a struct, whose type has this spelling at file scope.
    Record(String),
    /// It is where the returned struct goes.
    Result,
    /// The function may write the object that it points into, which holds only numbers.
    Written,
    /// It is a `FILE *` or a function's address, behind which there is no data of the program's.
    Handle,
    /// The function takes the address of a copy of it.
    Copy,
}
