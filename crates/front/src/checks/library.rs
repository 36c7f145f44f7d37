//! The calls to the mathematical library that can raise an exception.

use super::arithmetic::float;
use crate::clang::{Constant, Kind, Shape};
use crate::file::File;
use crate::syntax::Node;
use parac_ir::Scalar;
use parac_ir::check::{Conversion, Pole, Subject};

const FAMILIES: [(Pole, &str); 3] = [
    (
        Pole::Never,
        "acos acosh asin cos cosh exp exp10 exp2 expm1 fdim fma fmod hypot ldexp remainder \
         scalbln scalbn sin sinh sqrt tan",
    ),
    (Pole::Always, "atanh lgamma log log10 log1p log2 logb y0 y1 yn"),
    (Pole::AtZero, "pow tgamma"),
];

const ROUNDING: &str = "llrint llround lrint lround";

/// What to check of a call, and the arguments that the check needs to see.
pub fn call<'n, 't>(file: &File, node: &'n Node<'t>) -> Option<(Subject, Vec<&'n Node<'t>>)> {
    let name = library_function(file, node)?;
    let &(mut pole, _) = FAMILIES.iter().find(|(_, list)| is_listed(list, &name))?;
    float(node.ty())?;
    let (mut types, mut arguments) = (Vec::new(), Vec::new());
    for (position, argument) in node.children[1..].iter().enumerate() {
        match (float(argument.ty()), argument.cursor.evaluate()) {
            // The back end may treat a call with a constant specially, as in `pow(x, 2)`.
            (_, Some(Constant::Float(value))) if value.is_normal() => {
                if position == 0 && pole == Pole::AtZero {
                    pole = Pole::Never;
                }
            }
            (Some(ty), _) => {
                types.push(ty);
                arguments.push(argument);
            }
            _ if matches!(argument.ty().shape(), Shape::Scalar(_)) => {}
            _ => return None,
        }
    }
    (types.len() <= 3).then_some((Subject::MathCall(types, pole), arguments))
}

/// The argument of a function that rounds to a `long`, and the conversion that it undergoes.
pub fn rounding<'n, 't>(file: &File, node: &'n Node<'t>) -> Option<(&'n Node<'t>, Conversion)> {
    let (Kind::Call, [_, argument]) = (node.kind, &node.children[..]) else { return None };
    let conversion = Conversion::Truncate(float(argument.ty())?, Scalar::I64);
    is_listed(ROUNDING, &library_function(file, node)?).then_some((argument, conversion))
}

/// Whether a list has the function, or the `double` form of it.
fn is_listed(list: &str, name: &str) -> bool {
    let names = [Some(name), name.strip_suffix('f'), name.strip_suffix('l')];
    list.split(' ').any(|it| names.contains(&Some(it)))
}

/// The name of the standard function that a call reaches, without the prefix of a builtin or of
/// clang's `<tgmath.h>`.
pub fn library_function(file: &File, call: &Node) -> Option<String> {
    let callee = call.children.first().filter(|_| call.kind == Kind::Call)?;
    let function = callee.bare().named().filter(|it| it.kind() == Kind::Function)?;
    let name = function.name();
    match name.strip_prefix("__builtin_").or(name.strip_prefix("__tg_")) {
        Some(name) => Some(name.to_owned()),
        None => (file.dialect.is_builtin(&name) && !file.user_defines(&name)).then_some(name),
    }
}
