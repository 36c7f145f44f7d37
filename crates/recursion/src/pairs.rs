//! A range that two pointers give, turned into a pointer and a length for the proof.
//!
//! ```c
//! void sort(int *lo, int *hi) { … sort(mid, hi); }
//! ```
//! is proved as `void sort(int *lo, long n) { int *hi = lo + n; … sort(mid, hi - mid); }`.

use crate::Subject;
use crate::calls::arguments;
use crate::footprint::{Footprint, Root};
use parac_ir::goals::Sum;
use parac_ir::{BinaryOp, Expr, ExprKind, Function, Origin, Stmt, Type, Walk};

pub struct Pair {
    /// Its length has the name of the C expression that gives it.
    pub function: Function,
    pub element_bytes: i64,
    /// For the guard: the pointers are whole elements apart.
    pub alignment: Vec<Sum>,
}

/// The two pointers that an expression compares or subtracts.
pub fn operands(expr: &Expr) -> Option<[&Expr; 2]> {
    let ExprKind::Binary(op, left, right) = &expr.kind else { return None };
    let [left, right] = [left, right].map(|it| match &it.kind {
        ExprKind::Cast(inner) if *op == BinaryOp::Sub && it.ty == Type::I64 => &**inner,
        _ => &**it,
    });
    let is_pointer = |it: &Expr| it.ty == Type::PTR && it.as_int().is_none();
    ((op.is_comparison() || *op == BinaryOp::Sub) && is_pointer(left) && is_pointer(right))
        .then_some([left, right])
}

/// The bytes of the elements that the calls write, if they also compare or subtract pointers.
pub fn element_bytes(subject: &Subject) -> Option<i64> {
    let relates = |it: &Footprint| it.function.body.any_expr(|it| operands(it).is_some());
    let written = subject.footprints.touched().filter(|it| it.1.written.is_some());
    let largest = written.filter_map(|it| it.1.strides.last().copied()).max();
    largest.filter(|it| *it > 0 && subject.footprints.all.iter().any(relates))
}

/// The second pointer may be past the last element, or at it.
pub fn guesses(subject: &Subject) -> Vec<Pair> {
    let (function, own) = (subject.function, subject.footprints.own());
    let is_pair = |&high: &usize| {
        let is_declared =
            |at: usize| function.symbols[function.parameters[at]].origin == Origin::Declared;
        let relates = |[a, b]: [&Expr; 2]| {
            &own.roots(a) | &own.roots(b) == [high - 1, high].map(Root::Parameter).into()
        };
        is_declared(high - 1)
            && is_declared(high)
            && function.body.any_expr(|it| operands(it).is_some_and(relates))
    };
    let Some((high, bytes)) =
        (1..function.parameters.len()).find(is_pair).zip(element_bytes(subject))
    else {
        return Vec::new();
    };
    [0, 1].map(|beyond| with_length(function, high, bytes, beyond)).into()
}

fn with_length(original: &Function, at: usize, element_bytes: i64, beyond: i64) -> Pair {
    let (mut function, [low, high]) =
        (original.clone(), [at - 1, at].map(|it| original.parameters[it]));
    let (symbols, size) = (&mut function.symbols, Expr::long(element_bytes));
    let bytes = format!("((__int128)(long){} - (long){})", symbols[high].name, symbols[low].name);
    let length = symbols.temporary("length", Type::I64);
    let mut declared = symbols[length].clone();
    (declared.name, declared.origin) =
        (format!("({bytes} / {element_bytes} + {beyond})"), Origin::Declared);
    function.parameters[at] = symbols.add_var(declared);

    function.body.replace(&mut |expr| {
        let (given, mut call) = (arguments(original, expr)?, expr.clone());
        let [low, high] = [at - 1, at].map(|it| given[it].clone().cast(Type::I64));
        let elements = (high - low).binary(BinaryOp::Div, size.clone()) + Expr::long(beyond);
        *call.operands_mut().swap_remove(at) = elements;
        Some(call)
    });
    let last = symbols.read(function.parameters[at]) - Expr::long(beyond);
    function.body.insert(0, Stmt::assign(high, symbols.read(low).element(last, size)));
    let rest = Sum::of(format!("{bytes} % {element_bytes}"));
    Pair { function, element_bytes, alignment: vec![Sum::default(), rest, Sum::default()] }
}
