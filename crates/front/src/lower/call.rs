//! Calls: to the program's functions, to the mathematical library, and to builtins.

use super::order::{OPEN_ORDER, Operand};
use super::value::{self, Value};
use super::{Lowering, UNUSUAL};
use crate::clang::{Cursor, Kind, Shape};
use crate::ctype::{CType, Lowered, Unmodelled};
use crate::file::File;
use crate::syntax::Node;
use parac_ir::{BinaryOp, Callee, Expr, ExprKind, MathFunction, Passing, Scalar, StmtKind, Type};

/// Of the functions that the IR knows, those of C89. An old program that declares another itself,
/// such as `erf` or `round`, may well bring its own.
const ALWAYS_RESERVED: &str = "abs acos asin atan atan2 ceil cos cosh exp fabs floor fmod labs ldexp \
    log log10 memcpy memmove memset pow sin sinh sqrt tan tanh";

impl<'t> Lowering<'_, 't> {
    pub(super) fn call(&mut self, node: &Node<'t>) -> Lowered<Value<'t>> {
        let (callee, arguments) = node.children.split_first().ok_or(UNUSUAL)?;
        let function = callee.bare().named().filter(|it| it.kind() == Kind::Function);
        let Some(function) = function else {
            let arguments = self.arguments(arguments.iter().chain([self.pointer_in(callee)]))?;
            return self.named_call(node, Callee::THROUGH_POINTER.into(), arguments);
        };
        if let Some(value) = self.complex_call(function, arguments) {
            return value;
        }
        let name = function.name();
        let is_builtin = ["__builtin_", "__sync_", "__atomic_", "__c11_atomic_"]
            .iter()
            .any(|prefix| name.starts_with(prefix));
        if name == "alloca" || (is_builtin && MathFunction::named(&name).is_none()) {
            return self.builtin(node, &name, arguments);
        }
        let ends_in_literal = arguments.last().is_some_and(|it| it.bare().kind == Kind::Number);
        let arguments = self.arguments(arguments)?;
        if let Some(math) = self.math_function(function, &name)
            && let Ok(result) = CType::of_value(node.ty()).scalar()
            && has_standard_types(math, result, &arguments)
        {
            if math.family == "pow"
                && ends_in_literal
                && arguments[1] == Expr::float(result, 2.0)
                && self.file.dialect.squares_by_multiplying()
            {
                let base = self.hold("base", arguments[0].clone());
                return Ok(Value::number(base.clone() * base));
            }
            let call = ExprKind::Call(Callee::Math(math), arguments);
            return Ok(Value::number(Expr::new(result, call)));
        }
        self.named_call(node, name, arguments)
    }

    /// The `p` of `(*p)(x)`.
    fn pointer_in<'n>(&self, callee: &'n Node<'t>) -> &'n Node<'t> {
        let bare = callee.bare();
        let is_function =
            matches!(bare.ty().shape(), Shape::Function | Shape::FunctionWithoutPrototype);
        match &bare.children[..] {
            [operand] if is_function && self.operator(bare) == "*" => self.pointer_in(operand),
            _ => callee,
        }
    }

    fn named_call(
        &mut self,
        node: &Node<'t>,
        name: String,
        mut arguments: Vec<Expr>,
    ) -> Lowered<Value<'t>> {
        let ty = CType::of_value(node.ty());
        if ty.travels_in_memory() {
            let result = self.scratch_place("result", node, ty);
            arguments.insert(0, result.address()?);
            let call = ExprKind::Call(Callee::Function(name), arguments);
            self.emit(StmtKind::Evaluate(Expr::new(Type::VOID, call)));
            return result.read();
        }
        let call = ExprKind::Call(Callee::Function(name), arguments);
        Ok(Value { expr: Expr::new(ty.scalar()?, call), ty })
    }

    /// libclang has already converted each to its parameter's type, or without a prototype has
    /// promoted it.
    fn arguments<'n>(&mut self, nodes: impl IntoIterator<Item = &'n Node<'t>>) -> Lowered<Vec<Expr>>
    where
        't: 'n,
    {
        let (mut blocks, mut values) = (Vec::new(), Vec::new());
        for node in nodes {
            let (before, value) = self.apart(|it| it.handed_over(node));
            blocks.push(before);
            values.push(value?);
        }
        // The callee copies a struct, later than the back end's code may.
        let is_struct = |it: &Value| matches!(it.ty, CType::Record(_));
        if values.iter().any(is_struct) && values.iter().any(|it| self.has_writing_call(&it.expr)) {
            return Err(OPEN_ORDER);
        }
        let reads: Vec<_> = values
            .iter()
            .map(|it| if is_struct(it) { it.expr.clone().load(Type::I32) } else { it.expr.clone() })
            .collect();
        let operands =
            blocks.into_iter().zip(&reads).map(|(before, rest)| Operand { before, rest });
        self.emit_unsequenced(operands.collect())?;
        Ok(values.into_iter().map(|it| it.expr).collect())
    }

    fn math_function(&self, function: Cursor<'t>, name: &str) -> Option<MathFunction> {
        let math = MathFunction::named(name)?;
        let is_only_builtin =
            ["popcount", "clz", "ctz", "bswap"].iter().any(|it| math.family.starts_with(it));
        let is_named = !is_only_builtin || name.starts_with("__builtin_");
        (is_named && self.is_standard(function, &math.name())).then_some(math)
    }

    /// Whether a function, which may be the builtin for it, is the library's of this name.
    pub(super) fn is_standard(&self, function: Cursor<'t>, name: &str) -> bool {
        let is_reserved = function.location().is_in_system_header()
            || ALWAYS_RESERVED.split(' ').any(|it| it == name);
        let is_library = is_reserved
            && self.file.dialect.is_builtin(name)
            && !self.file.may_be_rebound(function);
        (function.name() != name || is_library) && !self.file.user_defines(name)
    }

    /// Whether `signbit` holds, if the node calls it. Its value as a number is up to the back end.
    pub(super) fn sign_test(&mut self, node: &Node<'t>) -> Option<Lowered<Expr>> {
        let (Kind::Call, [callee, operand]) = (node.kind, &node.children[..]) else { return None };
        let name = callee.bare().named()?.name();
        ["__builtin_signbit", "__builtin_signbitf"].contains(&name.as_str()).then(|| {
            let operand = self.value(operand)?.expr;
            let ty = operand.ty;
            Ok(real_call("copysign", vec![Expr::float(ty, 1.0), operand])?.below(Expr::zero(ty)))
        })
    }

    fn builtin(
        &mut self,
        node: &Node<'t>,
        name: &str,
        arguments: &[Node<'t>],
    ) -> Lowered<Value<'t>> {
        match (name.trim_start_matches("__builtin_"), arguments) {
            ("inf" | "inff" | "huge_val" | "huge_valf", []) => value::constant(node),
            ("nan" | "nanf", [tag]) if self.file.tokens.trimmed(tag.bytes()) == "\"\"" => {
                value::constant(node)
            }
            ("expect" | "expect_with_probability" | "assume_aligned", [value, hints @ ..])
                if self.is_inert(hints) =>
            {
                let ty = CType::of_value(node.ty());
                Ok(Value { expr: self.value_as(value, ty.scalar()?)?, ty })
            }
            ("isnan", [operand]) if self.is_inert(arguments) => {
                let operand = self.value(operand)?.expr;
                Ok(Value::number(operand.clone().binary(BinaryOp::Ne, operand).cast(Type::I32)))
            }
            (test @ ("isfinite" | "isinf_sign"), [operand]) if self.is_inert(arguments) => {
                let operand = self.value(operand)?.expr;
                operand.ty.scalar.is_float().then_some(()).ok_or(UNUSUAL)?;
                let [above, below] = [f64::INFINITY, f64::NEG_INFINITY]
                    .map(|it| operand.clone().equals(Expr::float(operand.ty, it)));
                Ok(Value::number(match test {
                    "isfinite" => {
                        operand.clone().equals(operand).and(!above.or(below)).cast(Type::I32)
                    }
                    _ => above.cast(Type::I32) - below.cast(Type::I32),
                }))
            }
            ("prefetch", [_, ..]) if self.is_inert(arguments) => {
                Ok(Value::number(Expr::int(Type::I32, 0)))
            }
            ("isnormal", [operand]) if self.is_inert(arguments) => {
                let operand = self.value(operand)?.expr;
                let ty = operand.ty;
                let least = match ty {
                    Type::F32 => f32::MIN_POSITIVE.into(),
                    _ => f64::MIN_POSITIVE,
                };
                let size = real_call("fabs", vec![operand])?;
                let is_finite = size.clone().below(Expr::float(ty, f64::INFINITY));
                Ok(Value::number(
                    Expr::float(ty, least).at_most(size).and(is_finite).cast(Type::I32),
                ))
            }
            ("alloca", _) => Err(Unmodelled("a call to alloca")),
            _ if name.starts_with("__builtin_") => Err(Unmodelled("a call to a compiler builtin")),
            _ => Err(Unmodelled("an atomic access")),
        }
    }
}

/// A call to the form of a function that has the type of its last argument.
fn real_call(family: &str, arguments: Vec<Expr>) -> Lowered<Expr> {
    let ty = arguments.last().map(|it| it.ty).filter(|it| [Type::F32, Type::F64].contains(it));
    let (ty, math) = ty.zip(MathFunction::named(family)).ok_or(UNUSUAL)?;
    let callee = Callee::Math(MathFunction { single: ty == Type::F32, ..math });
    Ok(Expr::new(ty, ExprKind::Call(callee, arguments)))
}

/// See [`parac_ir::Function::passing`].
pub fn passing(file: &File, function: &Node) -> Option<Vec<Passing>> {
    let mut named = function.descendants().filter_map(Node::named);
    if named.any(|it| it.kind() == Kind::Variable && file.is_thread_local(it)) {
        return None;
    }
    let parameters =
        function.cursor.parameters().into_iter().map(|it| match CType::of_value(it.ty()) {
            ty if ty.travels_in_memory() => {
                Some(it.ty().spelling()).filter(|it| !it.contains('(')).map(Passing::Record)
            }
            ty => ty.scalar().ok().map(|_| Passing::AsItIs),
        });
    let returns_record = CType::of_value(function.cursor.result_type()).travels_in_memory();
    returns_record.then_some(Some(Passing::Result)).into_iter().chain(parameters).collect()
}

fn has_standard_types(math: MathFunction, result: Type, arguments: &[Expr]) -> bool {
    use Scalar::{F32, F64, I32, I64, U32, U64};
    let float = if math.single { F32 } else { F64 };
    let (returns, takes) = match math.family {
        "abs" => (I32, vec![I32]),
        "labs" | "llabs" => (I64, vec![I64]),
        "popcount" | "clz" | "ctz" => (I32, vec![U32]),
        "popcountl" | "popcountll" | "clzl" | "clzll" | "ctzl" | "ctzll" => (I32, vec![U64]),
        "bswap32" => (U32, vec![U32]),
        "bswap64" => (U64, vec![U64]),
        "lround" | "llround" | "lrint" | "llrint" => (I64, vec![float]),
        "ldexp" | "scalbn" => (float, vec![float, I32]),
        "ilogb" => (I32, vec![float]),
        _ => (float, vec![float; math.arguments]),
    };
    result.scalar == returns && arguments.iter().map(|it| it.ty.scalar).eq(takes)
}
