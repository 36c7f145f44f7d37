//! The calls to the C library that a region can keep: output, random numbers and `qsort`.
//!
//! Each call that writes to a stream becomes a store to one made-up object, so that all of them
//! keep their order and nothing else is held up by them.
//!
//! ```text
//! printf("%g\n", x)         =>    *&output = printf("%g\n", x)
//! fwrite(&v, 8, 1, file)    =>    *&output = fwrite(load.f64(&v), 8, 1, file)
//! ```
//!
//! A small record is passed by value, so that it need not stay in memory.

use crate::address;
use crate::callee::import_object;
use crate::draft::rewrite;
use crate::summary::Summary;
use parac_ir::{Block, Callee, Effect, Expr, ExprKind, Object, Passing, PureFunction, Scalar};
use parac_ir::{Stmt, StmtKind, Storage, Symbols, Type, Unit, Walk};
use std::collections::BTreeMap;

/// The most values that one `fwrite` is taken apart into.
const MOST_PIECES: usize = 16;

/// With one of these, the library's state may lie in the program's memory, or call its functions.
pub const CUSTOMIZERS: [&str; 7] = [
    "uselocale",
    "fopencookie",
    "fmemopen",
    "open_memstream",
    "register_printf_specifier",
    "setvbuf",
    "initstate",
];

const GENERATORS: [(&str, Type); 5] = [
    ("rand", Type::I32),
    ("random", Type::I64),
    ("lrand48", Type::I64),
    ("mrand48", Type::I64),
    ("drand48", Type::F64),
];

/// Whether a region may hold output and random numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum OrderedCalls {
    Refused,
    Kept,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Number,
    Stream,
    Bytes,
    /// Followed by the values that it formats.
    Format,
}

fn roles(name: &str) -> Option<&'static [Role]> {
    use Role::{Bytes, Format, Number, Stream};
    Some(match name {
        "printf" => &[Format],
        "fprintf" => &[Stream, Format],
        "__printf_chk" => &[Number, Format],
        "__fprintf_chk" => &[Stream, Number, Format],
        "puts" => &[Bytes],
        "fputs" => &[Bytes, Stream],
        "putchar" => &[Number],
        "putc" | "fputc" => &[Number, Stream],
        "fwrite" => &[Bytes, Number, Number, Stream],
        "fflush" => &[Stream],
        _ => return None,
    })
}

pub fn has_plain_state(unit: &Unit) -> bool {
    let is_custom = |expr: &Expr| match &expr.kind {
        ExprKind::Call(Callee::Function(name), arguments) => {
            let has_no_buffer = arguments.get(1).and_then(Expr::as_int) == Some(0);
            CUSTOMIZERS.contains(&name.as_str()) && !(name == "setvbuf" && has_no_buffer)
        }
        _ => false,
    };
    !unit.is_library_customized && !unit.functions.iter().any(|it| it.body.any_expr(is_custom))
}

/// The name and arguments of a call to a function of the library.
pub fn library_call<'e>(unit: &Unit, expr: &'e Expr) -> Option<(&'e str, &'e [Expr])> {
    let ExprKind::Call(Callee::Function(name), arguments) = &expr.kind else { return None };
    is_library(unit, name).then_some((name, arguments))
}

/// Whether the name is that of a system header's function, and stands for no other. A program that
/// brings its own `drand48` or `qsort` declares it itself.
pub fn is_library(unit: &Unit, name: &str) -> bool {
    !unit.missing.contains(name)
        && !unit.rebound.contains(name)
        && unit.functions.iter().all(|it| it.name != name)
}

pub fn kept(name: &str, parameters: Vec<Passing>, effect: Effect, result: Type) -> Callee {
    let returns_nothing = result == Type::VOID;
    Callee::Pure(PureFunction { name: name.to_owned(), parameters, effect, returns_nothing }.into())
}

/// Keeps those whose comparison looks at nothing but its two elements.
pub fn keep_sorts(unit: &Unit, symbols: &Symbols, block: &mut Block) {
    block.replace(&mut |expr| {
        let ("qsort", all @ [_, _, _, comparison]) = library_call(unit, expr)? else { return None };
        let ExprKind::Address(function) = comparison.kind else { return None };
        let summary = Summary::of(unit, &symbols[function].name)?;
        (summary.reads.is_empty() && !summary.roams() && !summary.writes_arguments())
            .then_some(())?;
        (summary.callbacks.targets.is_empty()).then_some(())?;
        let parameters = vec![Passing::Written, Passing::AsItIs, Passing::AsItIs, Passing::Handle];
        let call =
            ExprKind::Call(kept("qsort", parameters, Effect::Sort, Type::VOID), all.to_vec());
        Some(Expr::new(Type::I32, call))
    });
}

pub fn keep_draws(unit: &Unit, block: &mut Block) {
    block.replace(&mut |expr| {
        let (name, []) = library_call(unit, expr)? else { return None };
        let draw = ExprKind::Call(kept(name, Vec::new(), Effect::Draw, expr.ty), Vec::new());
        GENERATORS.contains(&(name, expr.ty)).then(|| Expr::new(expr.ty, draw))
    });
}

pub fn keep_output(unit: &Unit, symbols: &mut Symbols, block: &mut Block) {
    let mut stored = BTreeMap::new();
    block.each_stmt(&mut |stmt| {
        if let StmtKind::Store { address, value } = &stmt.kind {
            stored.insert(with_constant_tail(address), value.ty);
        }
    });
    rewrite(block, &mut |stmt, out| {
        if let StmtKind::Evaluate(call) = &stmt.kind
            && let Some((name, arguments)) = library_call(unit, call)
            && let Some(calls) =
                by_value(name, arguments, &stored).or_else(|| whole(name, arguments, symbols))
            && let Some(output) = import_object(symbols, &Object::output(), 0)
        {
            let store = |call| Stmt::store(Expr::address(output), call).at(stmt.span);
            return out.extend(calls.into_iter().map(store));
        }
        out.push(stmt);
    });
}

pub fn output_call(name: &str, parameters: Vec<Passing>, arguments: Vec<Expr>) -> Expr {
    let byte = Type::of(Scalar::U8);
    Expr::new(byte, ExprKind::Call(kept(name, parameters, Effect::Output, byte), arguments))
}

fn whole(name: &str, arguments: &[Expr], symbols: &Symbols) -> Option<Vec<Expr>> {
    let roles = roles(name)?;
    let (fixed, formatted) = arguments.split_at_checked(roles.len())?;
    let mut parameters = Vec::new();
    for (&role, argument) in roles.iter().zip(fixed) {
        let fits = match role {
            Role::Format => is_plain_format(argument, symbols),
            _ => (role == Role::Number) != (argument.ty == Type::PTR),
        };
        fits.then_some(())?;
        parameters.push(if role == Role::Stream { Passing::Handle } else { Passing::AsItIs });
    }
    parameters.extend(formatted.iter().map(|_| Passing::AsItIs));
    Some(vec![output_call(name, parameters, arguments.to_vec())])
}

pub fn is_plain_format(format: &Expr, symbols: &Symbols) -> bool {
    matches!(format.kind, ExprKind::Address(text)
        if symbols[text].storage == Storage::Literal && only_prints(&symbols[text].name))
}

/// Whether a format has no conversion that stores, reads `errno` or shows an address.
fn only_prints(format: &str) -> bool {
    let mut rest = format;
    while let Some((_, specification)) = rest.split_once('%') {
        let conversion =
            specification.trim_start_matches(|it| "0123456789.*$+-#' hljzt".contains(it));
        match conversion.strip_prefix(|it| "diouxXeEfFgGaAcs%".contains(it)) {
            Some(after) => rest = after,
            None => return false,
        }
    }
    true
}

/// One call for each value of a small record, at the type that it was stored with.
fn by_value(
    name: &str,
    arguments: &[Expr],
    stored: &BTreeMap<(Expr, i64), Type>,
) -> Option<Vec<Expr>> {
    let ("fwrite", [record, size, count, stream]) = (name, arguments) else { return None };
    (!arguments.any_expr(|it| matches!(it.kind, ExprKind::Call(..)))).then_some(())?;
    let (base, start) = with_constant_tail(record);
    let bytes = size.as_int()?.checked_mul(count.as_int()?)?;
    let (mut calls, mut done) = (Vec::new(), 0);
    while done < bytes {
        (calls.len() < MOST_PIECES).then_some(())?;
        let known = stored.get(&(base.clone(), start + done)).copied();
        let ty = known.filter(|it| done + it.bytes() <= bytes).unwrap_or(Type::of(Scalar::U8));
        let value = record.clone().offset(Expr::long(done)).load(ty);
        let [size, count] = [ty.bytes(), 1].map(|it| Expr::int(Type::U64, it));
        let parameters = vec![Passing::Copy, Passing::AsItIs, Passing::AsItIs, Passing::Handle];
        calls.push(output_call(name, parameters, vec![value, size, count, stream.clone()]));
        done += ty.bytes();
    }
    (done > 0).then_some(calls)
}

/// An address as another and a constant number of bytes past that.
fn with_constant_tail(place: &Expr) -> (Expr, i64) {
    let (root, mut subscripts) = address::split(place);
    let moving =
        subscripts.iter().rposition(|it| it.index.as_int().and(it.stride.as_int()).is_none());
    let tail = subscripts.split_off(moving.map_or(0, |at| at + 1));
    let base =
        subscripts.into_iter().fold(root.clone(), |base, it| base.element(it.index, it.stride));
    address::constant_bytes(&tail).map_or((place.clone(), 0), |bytes| (base, bytes))
}
