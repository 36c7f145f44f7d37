//! Complex numbers, as pairs of reals with the back end's own operations on them.
//!
//! ```text
//! z = x * y     =>     re = a * c - b * d;  im = a * d + b * c
//!                      if re != re:  re = cmul.real(a, b, c, d);  im = cmul.imaginary(a, b, c, d)
//!                      store(z, re);  store(z + 8, im)
//! ```
//!
//! A pair never leaves the lowering. Its parts make no call, and its second part reads no memory
//! but imaginary parts. So a part may be dropped or repeated, and they can be stored in turn.

use super::value::{self, Value};
use super::{Lowering, UNUSUAL, arithmetic, order};
use crate::Preprocessor;
use crate::clang::Cursor;
use crate::ctype::{CType, Lowered};
use crate::syntax::Node;
use parac_ir::{BinaryOp, Callee, Expr, ExprKind, MathFunction, Part, Scalar, Stmt, Type};

type Pair = [Expr; 2];

/// An operand as C has it: a real one has no imaginary part, not even a zero.
struct Operand {
    real: Expr,
    imaginary: Option<Expr>,
}

impl Operand {
    fn pair(self) -> Pair {
        let zero = Expr::zero(self.real.ty);
        [self.real, self.imaginary.unwrap_or(zero)]
    }
}

impl Value<'_> {
    pub fn complex(parts: Pair) -> Self {
        let part = parts[0].ty;
        let expr = Expr::new(part.with_lanes(2), ExprKind::Lanes(parts.into()));
        Self { expr, ty: CType::Complex(part.scalar) }
    }

    pub fn parts(&self) -> Option<Pair> {
        matches!(self.ty, CType::Complex(_)).then(|| [0, 1].map(|at| self.expr.clone().lane(at)))
    }
}

/// Where the parts of a complex number at this address are.
pub fn addresses(address: &Expr, part: Scalar) -> Pair {
    [0, part.bytes()].map(|offset| address.clone().offset(Expr::long(offset)))
}

/// The position of the part that a unary operator takes.
pub fn part_taken_by(operator: &str) -> Option<usize> {
    ["__real", "__imag"].iter().position(|it| *it == operator.trim_end_matches('_'))
}

pub fn imaginary_literal<'t>(number: &Node<'t>) -> Lowered<Value<'t>> {
    let number = Some(value::constant(number)?.expr).filter(|it| it.ty.scalar.is_float());
    number.map(|it| Value::complex([Expr::zero(it.ty), it])).ok_or(UNUSUAL)
}

pub fn unary<'t>(operator: &str, [real, imaginary]: Pair) -> Lowered<Value<'t>> {
    Ok(match (operator, part_taken_by(operator)) {
        ("+", _) => Value::complex([real, imaginary]),
        ("-", _) => Value::complex([real, imaginary].map(arithmetic::negate)),
        ("~", _) => Value::complex([real, arithmetic::negate(imaginary)]),
        (_, Some(0)) => Value::number(real),
        (_, Some(_)) => Value::number(imaginary),
        _ => return Err(UNUSUAL),
    })
}

impl<'t> Lowering<'_, 't> {
    /// Applies a binary operator other than `&&`, `||`, `,` and the assignments.
    pub(super) fn operate(
        &mut self,
        operator: &str,
        left: Value<'t>,
        right: Value<'t>,
    ) -> Lowered<Value<'t>> {
        if left.parts().or(right.parts()).is_none() {
            return arithmetic::operate(operator, left, right);
        }
        self.require_independent(&left.expr, &right.expr)?;
        let is_double = [&left, &right].iter().any(|it| it.expr.ty.scalar == Scalar::F64);
        let part = if is_double { Scalar::F64 } else { Scalar::F32 };
        let (x, y) = (self.operand(left, part)?, self.operand(right, part)?);
        let (a, c) = (x.real.clone(), y.real.clone());
        let over = |part: Expr| part.binary(BinaryOp::Div, c.clone());
        Ok(Value::complex(match (operator, x.imaginary.clone(), y.imaginary.clone()) {
            ("+", Some(b), Some(d)) => [a + c, b + d],
            ("+", Some(only), None) | ("+", None, Some(only)) => [a + c, only],
            ("-", Some(b), Some(d)) => [a - c, b - d],
            ("-", Some(b), None) => [a - c, b],
            ("-", None, Some(d)) => [a - c, arithmetic::negate(d)],
            ("*", Some(b), None) => [a * c.clone(), b * c],
            ("*", None, Some(d)) => [a.clone() * c, a * d],
            ("*", ..) => self.product(x.pair(), y.pair()),
            ("/", Some(b), None) => [over(a), over(b)],
            ("/", ..) => {
                let divide = MathFunction::complex_operator(MathFunction::QUOTIENT, part);
                self.apply(divide, [x.pair(), y.pair()].concat())
            }
            ("==" | "!=", ..) => {
                let ([a, b], [c, d]) = (x.pair(), y.pair());
                let same = a.equals(c).and(b.equals(d));
                let holds = if operator == "==" { same } else { !same };
                return Ok(Value::number(holds.cast(Type::I32)));
            }
            _ => return Err(UNUSUAL),
        }))
    }

    /// An arithmetic operand without the conversion to a complex type, which gcc does not make.
    pub(super) fn unwidened<'n>(&self, node: &'n Node<'t>) -> &'n Node<'t> {
        let is_complex = |it: &Node| it.ty().complex_part().is_some();
        match node.converted() {
            Some(inner)
                if self.file.dialect.preprocessor == Preprocessor::Gcc && is_complex(node) =>
            {
                Some(self.unwidened(inner)).filter(|it| !is_complex(it)).unwrap_or(node)
            }
            _ => node,
        }
    }

    pub(super) fn widened(&mut self, value: Value<'t>, part: Scalar) -> Lowered<Pair> {
        Ok(self.operand(value, part)?.pair())
    }

    fn operand(&mut self, value: Value<'t>, part: Scalar) -> Lowered<Operand> {
        let part = Type::of(part);
        Ok(match value.parts().map(|pair| pair.map(|it| arithmetic::convert(it, part))) {
            Some([real, imaginary]) => Operand { real, imaginary: Some(imaginary) },
            None => Operand { real: self.named(value.convert(part)?), imaginary: None },
        })
    }

    fn named(&mut self, value: Expr) -> Expr {
        if value.is_leaf() { value } else { self.hold("part", value) }
    }

    /// Both compilers call their library only if the formula gives a NaN, and that changes the
    /// result only if both parts are.
    fn product(&mut self, x: Pair, y: Pair) -> Pair {
        let [[a, b], [c, d]] = [x, y].map(|pair| pair.map(|it| self.named(it)));
        let multiply = MathFunction::complex_operator(MathFunction::PRODUCT, a.ty.scalar);
        let recovered = calls(multiply, &[a.clone(), b.clone(), c.clone(), d.clone()]);
        let real = self.hold("real", a.clone() * c.clone() - b.clone() * d.clone());
        let parts = [real.clone(), self.hold("imaginary", a * d + b * c)];
        let recovery = parts.iter().filter_map(Expr::as_var).zip(recovered);
        let recovery = recovery.map(|(var, call)| Stmt::assign(var, call).at(self.span)).collect();
        self.emit(Stmt::when(real.clone().binary(BinaryOp::Ne, real), recovery));
        parts
    }

    fn apply(&mut self, function: MathFunction, arguments: Vec<Expr>) -> Pair {
        let arguments: Vec<_> = arguments.into_iter().map(|it| self.named(it)).collect();
        calls(function, &arguments).map(|it| self.named(it))
    }

    /// Lowers a call to a function of `<complex.h>`, if it is one.
    pub(super) fn complex_call(
        &mut self,
        function: Cursor<'t>,
        arguments: &[Node<'t>],
    ) -> Option<Lowered<Value<'t>>> {
        let spelled = function.name();
        let name = spelled.strip_prefix("__builtin_").unwrap_or(&spelled);
        if let ("__builtin_complex", [real, imaginary]) = (spelled.as_str(), arguments) {
            return Some(self.joined(real, imaginary));
        }
        let operator = match name.strip_suffix('f').unwrap_or(name) {
            "creal" => Some("__real__"),
            "cimag" => Some("__imag__"),
            "conj" => Some("~"),
            _ => None,
        };
        let math = MathFunction::complex(name);
        let is_standard = (operator.is_some() || math.is_some())
            && self.is_standard(function, name)
            && arguments.len() == math.map_or(1, |it| it.arguments / 2);
        let part = if name.ends_with('f') { Scalar::F32 } else { Scalar::F64 };
        let fits = |it: &Node| it.ty().complex_part() == Some(part);
        (is_standard && arguments.iter().all(fits)).then(|| {
            let values = match arguments {
                [left, right] => self.operand_pair(left, right)?.to_vec(),
                _ => vec![self.value(&arguments[0])?],
            };
            let parts: Vec<_> = values.iter().filter_map(Value::parts).flatten().collect();
            Ok(match math {
                None => unary(operator.ok_or(UNUSUAL)?, parts.try_into().map_err(|_| UNUSUAL)?)?,
                Some(math) if ["cabs", "carg"].contains(&math.family) => {
                    let call = ExprKind::Call(Callee::Math(math), parts);
                    Value::number(Expr::new(Type::of(part), call))
                }
                Some(math) => Value::complex(self.apply(math, parts)),
            })
        })
    }

    /// `CMPLX(real, imaginary)`.
    fn joined(&mut self, real: &Node<'t>, imaginary: &Node<'t>) -> Lowered<Value<'t>> {
        let [real, imaginary] = self.operand_pair(real, imaginary)?.map(|it| it.expr);
        self.require_independent(&real, &imaginary)?;
        (real.ty == imaginary.ty && real.ty.scalar.is_float()).then_some(()).ok_or(UNUSUAL)?;
        let real = if order::has_call(&real) { self.named(real) } else { real };
        Ok(Value::complex([real, self.named(imaginary)]))
    }

    /// An argument as a callee gets it.
    pub(super) fn handed_over(&mut self, node: &Node<'t>) -> Lowered<Value<'t>> {
        let value = self.value(node)?;
        let CType::Complex(_) = value.ty else { return Ok(value) };
        let copy = self.scratch_place("argument", node, value.ty.clone());
        self.write(&copy, value)?;
        Ok(Value { expr: copy.address()?, ty: copy.ty.pointer() })
    }
}

fn calls(function: MathFunction, arguments: &[Expr]) -> Pair {
    Part::BOTH.map(|part| {
        let callee = Callee::Math(MathFunction { part: Some(part), ..function });
        Expr::new(arguments[0].ty, ExprKind::Call(callee, arguments.to_vec()))
    })
}
