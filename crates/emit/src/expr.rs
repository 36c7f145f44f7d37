//! Expressions.

use crate::code::{Code, Precedence, list};
use crate::function::{Function, Role};
use crate::prelude::scalar_type;
use crate::scope::Value;
use crate::vector::{Extreme, unsigned};
use parac_ir::{BinaryOp, Expr, ExprKind, MachineFact, Scalar, Type, UnaryOp};

impl Function<'_, '_> {
    pub fn expr(&mut self, expr: &Expr) -> Code {
        let ty = expr.ty;
        match &expr.kind {
            ExprKind::Int(value) => integer(ty.scalar, *value),
            ExprKind::Float(bits) => float(ty.scalar, f64::from_bits(*bits)),
            ExprKind::Var(var) => self.var(*var),
            ExprKind::Address(object) => self.value(Value::Address(*object)),
            ExprKind::Element { base, index, stride } => {
                let offset = self.expr(&(Expr::clone(index) * Expr::clone(stride)));
                self.expr(base).infix(("+", Precedence::Sum), offset)
            }
            ExprKind::Load(address) | ExprKind::StableLoad(address) => self.place(address, ty),
            _ if ty.scalar.is_signed() && may_overflow_lanes(expr) => {
                self.wrapping(expr).cast(&self.value_type(ty))
            }
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::Cast(operand) if ty.is_vector() => {
                let lanes = self.expr(operand);
                self.convert(lanes, operand.ty, ty)
            }
            ExprKind::Cast(operand) => self.expr(operand).cast(scalar_type(ty.scalar)),
            ExprKind::Select { condition, then, otherwise } => {
                self.select(condition, then, otherwise)
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, ty),
            ExprKind::Splat(scalar) => Code::call(&self.vectors().splat(ty), [self.expr(scalar)]),
            ExprKind::Lanes(lanes) => {
                Code::atom(format!("({}){{ {} }}", self.value_type(ty), list(self.exprs(lanes))))
            }
            ExprKind::Lane(vector, lane) => self.expr(vector).subscript(*lane),
            ExprKind::Shuffle(left, right, lanes) => {
                let (left, right, lanes) = (self.expr(left), self.expr(right), list(lanes));
                Code::atom(if self.target.is_gcc() {
                    let indexes = self.value_type(ty.truth());
                    format!("__builtin_shuffle({left}, {right}, ({indexes}){{ {lanes} }})")
                } else {
                    format!("__builtin_shufflevector({left}, {right}, {lanes})")
                })
            }
            ExprKind::MaskedLoad(address, mask) => {
                Code::call(&self.vectors().masked_load(ty), self.exprs([&**address, mask]))
            }
            ExprKind::Readable(start, end) => {
                Code::call("__parac_readable_3", self.exprs([&**start, end]))
            }
            ExprKind::Machine(fact) => {
                Code::call(&self.appendix.prelude.fact(self.target), [fact_name(*fact)])
            }
        }
    }

    pub fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Code> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// The value of this type at this address, as an lvalue.
    pub fn place(&mut self, address: &Expr, ty: Type) -> Code {
        let prelude = &mut self.appendix.prelude;
        // Next to the user's own accesses, `long` must not be told from `long long` or an enum.
        let ty = if self.role == Role::Entry {
            prelude.aliasing_type(ty)
        } else {
            prelude.memory_type(ty)
        };
        self.expr(address).cast(&format!("{ty} *")).prefix("*")
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr) -> Code {
        let (ty, code) = (operand.ty, self.expr(operand));
        match op {
            UnaryOp::Neg => code.prefix("-"),
            UnaryOp::Not if ty == Type::BOOL => code.prefix("!"),
            UnaryOp::Not if ty.bytes() < 4 => code.prefix("~").cast(&self.value_type(ty)),
            UnaryOp::Not => code.prefix("~"),
            UnaryOp::PaysForThreads => Code::call("__parac_pays_3", [code]),
            UnaryOp::Any => Code::call(&self.vectors().any(ty), [code]),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Code {
        let ty = left.ty;
        let Some(operator) = operator(op) else {
            let function = self.appendix.prelude.bound_operation(self.target, op);
            return Code::call(&function, self.exprs([left, right]));
        };
        if op.is_comparison() && ty.is_vector() {
            let function = self.vectors().compare(op, operator.0, ty);
            Code::call(&function, self.exprs([left, right]))
        } else if ty == Type::PTR {
            // C orders only pointers into one object, and a guard compares those into two.
            let left = self.expr(left).cast("unsigned long");
            left.infix(operator, self.expr(right).cast("unsigned long"))
        } else if ty.is_vector() && matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            self.expr(left).infix(operator, self.shift_count(right, ty))
        } else {
            self.expr(left).infix(operator, self.expr(right))
        }
    }

    /// A signed vector computed as an unsigned one, since an inactive lane may overflow.
    fn wrapping(&mut self, expr: &Expr) -> Code {
        let bits = unsigned(expr.ty);
        match &expr.kind {
            ExprKind::Unary(_, operand) if may_overflow_lanes(expr) => {
                self.wrapping(operand).prefix("-")
            }
            ExprKind::Binary(op, left, right) if may_overflow_lanes(expr) => {
                let right = if *op == BinaryOp::Shl {
                    self.shift_count(right, bits)
                } else {
                    self.wrapping(right)
                };
                self.wrapping(left).infix(operator(*op).expect("C has these operators"), right)
            }
            _ => self.expr(expr).cast(&self.value_type(bits)),
        }
    }

    /// The count for shifting a vector of type `ty`, kept in range in inactive lanes too.
    fn shift_count(&mut self, count: &Expr, ty: Type) -> Code {
        let (count, ty) = match &count.kind {
            ExprKind::Splat(scalar) => (&**scalar, ty.with_lanes(1)),
            _ => (count, ty.with_lanes(count.ty.lanes)),
        };
        let in_range = ty.scalar.bytes() * 8 - 1;
        if let Some(constant) = count.as_int() {
            return Code::atom((constant & in_range).to_string());
        }
        let name = self.value_type(ty);
        let mask = Code::atom(in_range.to_string());
        self.expr(count).cast(&name).infix(("&", Precedence::BitAnd), mask).cast(&name)
    }

    /// gcc converts whole vectors only between lanes whose sizes differ by at most a factor of two.
    fn convert(&mut self, lanes: Code, from: Type, to: Type) -> Code {
        let (size, wanted) = (from.scalar.bytes(), to.scalar.bytes());
        let resized = |bytes| {
            if from.scalar.is_unsigned() { Scalar::unsigned(bytes) } else { Scalar::signed(bytes) }
        };
        let step = match (from.scalar.is_float(), to.scalar.is_float()) {
            (true, false) if wanted < 4 => Scalar::I32,
            (false, true) if size == 2 => Scalar::I32,
            (false, _) if wanted > 2 * size && size < 4 => resized(2 * size),
            (false, false) if size > 2 * wanted => resized(size / 2),
            _ => to.scalar,
        };
        let step = Type { scalar: step, ..to };
        let mut vectors = self.vectors();
        let code = match vectors.widening(from, step).or_else(|| vectors.narrowing(from, step)) {
            Some(function) => Code::call(&function, [lanes]),
            None => {
                Code::call("__builtin_convertvector", [lanes.to_string(), self.value_type(step)])
            }
        };
        if step == to { code } else { self.convert(code, step, to) }
    }

    fn select(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Code {
        if !condition.ty.is_vector() {
            let [then, otherwise] = [then, otherwise].map(|side| match side.ty.is_vector() {
                // To gcc, a vector in memory has another type than one in a register.
                true => self.expr(side).cast(&self.value_type(side.ty)),
                false => self.expr(side),
            });
            return self.expr(condition).choose(then, otherwise);
        }
        let extreme = as_extreme(condition, then, otherwise);
        match extreme.and_then(|extreme| self.vectors().extreme(extreme, then.ty)) {
            Some(function) => Code::call(&function, self.exprs([then, otherwise])),
            None => Code::call(
                &self.vectors().select(then.ty),
                self.exprs([condition, then, otherwise]),
            ),
        }
    }
}

fn may_overflow_lanes(expr: &Expr) -> bool {
    use BinaryOp::{Add, Mul, Shl, Sub};
    let is_arithmetic = matches!(
        expr.kind,
        ExprKind::Unary(UnaryOp::Neg, _) | ExprKind::Binary(Add | Sub | Mul | Shl, ..)
    );
    is_arithmetic && expr.ty.is_vector()
}

/// With floats only a strict comparison will do: a tie of zeros, or a NaN, gives `otherwise`.
fn as_extreme(condition: &Expr, then: &Expr, otherwise: &Expr) -> Option<Extreme> {
    let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
    let is_integer = then.ty.scalar.is_integer();
    let (lesser, greater) = match op {
        BinaryOp::Lt => (left, right),
        BinaryOp::Gt => (right, left),
        BinaryOp::Le if is_integer => (left, right),
        BinaryOp::Ge if is_integer => (right, left),
        _ => return None,
    };
    if (&**lesser, &**greater) == (then, otherwise) {
        Some(Extreme::Least)
    } else {
        ((&**greater, &**lesser) == (then, otherwise)).then_some(Extreme::Greatest)
    }
}

fn operator(op: BinaryOp) -> Option<(&'static str, Precedence)> {
    Some(match op {
        BinaryOp::Add => ("+", Precedence::Sum),
        BinaryOp::Sub => ("-", Precedence::Sum),
        BinaryOp::Mul => ("*", Precedence::Product),
        BinaryOp::Div => ("/", Precedence::Product),
        BinaryOp::Rem => ("%", Precedence::Product),
        BinaryOp::Shl => ("<<", Precedence::Shift),
        BinaryOp::Shr => (">>", Precedence::Shift),
        BinaryOp::BitAnd => ("&", Precedence::BitAnd),
        BinaryOp::BitOr => ("|", Precedence::BitOr),
        BinaryOp::BitXor => ("^", Precedence::BitXor),
        BinaryOp::Eq => ("==", Precedence::Equality),
        BinaryOp::Ne => ("!=", Precedence::Equality),
        BinaryOp::Lt => ("<", Precedence::Relation),
        BinaryOp::Le => ("<=", Precedence::Relation),
        BinaryOp::Gt => (">", Precedence::Relation),
        BinaryOp::Ge => (">=", Precedence::Relation),
        BinaryOp::And => ("&&", Precedence::And),
        BinaryOp::Or => ("||", Precedence::Or),
        BinaryOp::Min | BinaryOp::Max | BinaryOp::FloorDiv | BinaryOp::SaturatingMul => {
            return None;
        }
    })
}

fn fact_name(fact: MachineFact) -> &'static str {
    match fact {
        MachineFact::Threads => "__parac_threads",
        MachineFact::VectorBytes => "__parac_vector_bytes",
        MachineFact::Level1 => "__parac_level1",
        MachineFact::Level2 => "__parac_level2",
        MachineFact::Level3 => "__parac_level3",
    }
}

fn integer(scalar: Scalar, value: i64) -> Code {
    match scalar {
        // The least value has no literal: its magnitude does not fit the type.
        Scalar::I32 | Scalar::I64 if i128::from(value) == scalar.range().0 => {
            integer(scalar, value + 1).infix(("-", Precedence::Sum), Code::atom("1"))
        }
        Scalar::Bool | Scalar::I32 => Code::number(value.to_string()),
        Scalar::I64 => Code::number(format!("{value}L")),
        Scalar::U32 => Code::number(format!("{value}U")),
        Scalar::U64 => Code::number(format!("{}UL", value as u64)),
        _ => Code::number(value.to_string()).cast(scalar_type(scalar)),
    }
}

/// The shortest decimal that reads back as these bits. C89 cannot read `0x1p-3` as one token.
fn float(scalar: Scalar, value: f64) -> Code {
    let suffix = if scalar == Scalar::F32 { "f" } else { "" };
    let sign = if value.is_sign_negative() { "-" } else { "" };
    Code::number(match scalar {
        _ if value.is_nan() => format!("{sign}__builtin_nan{suffix}(\"\")"),
        _ if value.is_infinite() => format!("{sign}__builtin_inf{suffix}()"),
        Scalar::F32 => format!("{:?}f", value as f32),
        _ => format!("{value:?}"),
    })
}
