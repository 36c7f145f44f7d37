//! The functions that a call through a pointer may reach: those of the right type whose address
//! the file takes. It is a guess, which the region tests.
//!
//! ```text
//! y = (*p)(x)      =>    assume p == &f || p == &g
//!                        y = p == &f ? f(x) : g(x)
//! ```

use crate::address;
use parac_ir::{Expr, Function, MathFunction, Object, StmtKind, Storage, Type, Unit, Walk};
use std::collections::BTreeSet;

/// More would each make the region longer and its guard no likelier to pass.
pub const MOST_TARGETS: usize = 8;

/// The user's own, but for those that write a global and so would hold up the others.
pub fn own<'a>(unit: &'a Unit, arguments: &[Expr], result: Type) -> Vec<&'a str> {
    let fits = |it: &&Function| {
        let parameters = it.parameters.iter().map(|var| it.symbols[*var].ty);
        unit.exposed.contains(&it.name)
            && parameters.eq(arguments.iter().map(|it| it.ty))
            && result_type(it) == result
            && !writes_fixed_place(it)
    };
    unit.functions.iter().filter(fits).map(|it| it.name.as_str()).collect()
}

/// Those of libm that a compiler treats alike, whether it sees the call's name or not.
pub fn in_libm(unit: &Unit, arguments: &[Expr], result: Type) -> BTreeSet<MathFunction> {
    let is_unary = result == Type::F64 && arguments.iter().map(|it| it.ty).eq([Type::F64]);
    let objects = unit.functions.iter().flat_map(|it| &it.symbols.objects);
    let named = objects.filter(|it| is_unary && it.storage == Storage::File);
    let is_own = |it: &Object| unit.functions.iter().any(|function| function.name == it.name);
    let functions = named.filter_map(|it| MathFunction::named(&it.name).filter(|_| !is_own(it)));
    let plain = "sin cos tan asin acos atan exp log sqrt fabs";
    functions.filter(|it| plain.split(' ').any(|name| name == it.name())).collect()
}

fn result_type(function: &Function) -> Type {
    let mut ty = Type::VOID;
    function.body.each_stmt(&mut |stmt| {
        if let StmtKind::Return(Some(value)) = &stmt.kind {
            ty = value.ty;
        }
    });
    ty
}

fn writes_fixed_place(function: &Function) -> bool {
    function.body.any_stmt(|stmt| match &stmt.kind {
        StmtKind::Store { address, .. } => address::constant_place(address)
            .is_some_and(|(object, _)| function.symbols[object].storage == Storage::File),
        _ => false,
    })
}
