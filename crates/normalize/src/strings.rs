//! The C library's functions on text, as calls that a region keeps, and the tables of `<ctype.h>`.
//!
//! ```text
//! snprintf(name, 32, "%d", i)      =>    a kept call that writes only `name`
//! (*__ctype_b_loc())[c]            =>    &table[256 : 1][c : 2]
//! ```
//!
//! Each thread finds the tables on its own, so a region is given those of the thread that calls it.

use crate::callee::import_object;
use crate::library::{has_plain_state, is_plain_format, kept, library_call};
use parac_ir::{Block, CHARACTER_TABLES, Callee, Effect, Expr, ExprKind, Object, Passing, Scalar};
use parac_ir::{Storage, Symbols, Type, Unit, Walk, reader};
use std::ops::Range;

/// The subscripts that a table has.
pub const CHARACTERS: Range<i64> = -128..256;

pub fn keep_calls(unit: &Unit, symbols: &mut Symbols, block: &mut Block) {
    block.replace(&mut |expr| with_calls_kept(unit, symbols, expr));
}

fn with_calls_kept(unit: &Unit, symbols: &mut Symbols, expr: &Expr) -> Option<Expr> {
    if let ExprKind::Load(address) = &expr.kind
        && let ExprKind::Call(Callee::Function(name), _) = &address.kind
        && let Some(&(_, entry)) = CHARACTER_TABLES.iter().find(|it| it.0 == name)
    {
        return Some(table(symbols, name, entry));
    }
    let (name, arguments) = library_call(unit, expr)?;
    let parameters = parameters(name, arguments, expr.ty, symbols)?;
    has_plain_state(unit).then_some(())?;
    let mut arguments = arguments.to_vec();
    arguments.replace(&mut |it| with_calls_kept(unit, symbols, it));
    Some(Expr::new(
        expr.ty,
        ExprKind::Call(kept(name, parameters, Effect::Library, expr.ty), arguments),
    ))
}

/// How a call passes its arguments, if they are those of a function that can be kept.
fn parameters(
    name: &str,
    arguments: &[Expr],
    result: Type,
    symbols: &Symbols,
) -> Option<Vec<Passing>> {
    let (text, size) = (Type::PTR, Type::U64);
    let (returns, fixed) = match name {
        "strcpy" | "strcat" => (text, vec![text, text]),
        "strncpy" | "strncat" => (text, vec![text, text, size]),
        "sprintf" => (Type::I32, vec![text, text]),
        "snprintf" => (Type::I32, vec![text, size, text]),
        _ => reader(name).map(|(returns, fixed)| (returns, fixed.to_vec()))?,
    };
    let (given, formatted) = arguments.split_at_checked(fixed.len())?;
    let rest_fits = match name.ends_with("printf") {
        true => is_plain_format(given.last()?, symbols),
        false => formatted.is_empty(),
    };
    (returns == result && given.iter().map(|it| it.ty).eq(fixed) && rest_fits).then_some(())?;
    let mut parameters = vec![Passing::AsItIs; arguments.len()];
    if reader(name).is_none() {
        parameters[0] = Passing::Written;
    }
    Some(parameters)
}

/// The address of a table's entry for the character 0. Like a literal, the table is never written
/// and its name is its spelling, which holds in a file without the header too.
pub fn table(symbols: &mut Symbols, finder: &str, entry: Scalar) -> Expr {
    let before = -CHARACTERS.start * entry.bytes();
    let name = format!(
        "(__extension__ ({{ extern char **__parac{finder}(void) __asm__(\"{finder}\") \
         __attribute__((__const__)); *__parac{finder}(); }}))[-{before}]"
    );
    let size = Some(before + CHARACTERS.end * entry.bytes());
    let object = Object::new(name, Storage::Literal, size);
    let object = import_object(symbols, &object, 0).expect("no variable has that name");
    Expr::address(object).offset(Expr::long(before))
}
