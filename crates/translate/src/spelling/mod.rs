//! The model's values and addresses as C, in the names that hold before the loop.
//!
//! ```text
//! stable.i32(l[8 : 1])      =>      l->ksize
//! ```
//!
//! Each method gives None for what has no such name.

mod places;

use crate::Program;
use parac_analysis::Model;
use parac_analysis::model::PARAMETER_LIMIT;
use parac_analysis::poly::Poly;
use parac_emit::scalar_type;
use parac_ir::{BinaryOp, Expr, ExprKind, Origin, Scalar, Type, UnaryOp};

fn symbol(op: BinaryOp) -> Option<&'static str> {
    use BinaryOp::*;
    let symbols = [
        (Add, "+"),
        (Sub, "-"),
        (Mul, "*"),
        (Div, "/"),
        (Rem, "%"),
        (Shl, "<<"),
        (Shr, ">>"),
        (BitAnd, "&"),
        (BitOr, "|"),
        (BitXor, "^"),
        (Eq, "=="),
        (Ne, "!="),
        (Lt, "<"),
        (Le, "<="),
        (Gt, ">"),
        (Ge, ">="),
        (And, "&&"),
        (Or, "||"),
    ];
    symbols.into_iter().find(|it| it.0 == op).map(|it| it.1)
}

/// In parentheses, if it has a binary operator outside any. Only those have blanks around them.
fn operand(text: String) -> String {
    let mut depth = 0;
    let is_compound = text.chars().any(|it| {
        depth += i32::from(matches!(it, '(' | '[')) - i32::from(matches!(it, ')' | ']'));
        depth == 0 && it == ' '
    });
    if is_compound { format!("({text})") } else { text }
}

pub struct Speller<'a> {
    program: &'a Program<'a>,
    model: &'a Model,
    /// The offset of the loop in the preprocessed text.
    at: u32,
}

impl<'a> Speller<'a> {
    pub fn new(program: &'a Program<'a>, model: &'a Model, at: u32) -> Self {
        Self { program, model, at }
    }

    /// A condition, fit to stand beside `&&`.
    pub fn term(&self, condition: &Expr) -> Option<String> {
        let text = self.value(condition)?;
        Some(if matches!(&condition.kind, ExprKind::Binary(op, ..) if op.is_comparison()) {
            text
        } else {
            operand(text)
        })
    }

    /// `difference op 0`, with each term on the side where it is positive.
    pub fn compare(&self, op: BinaryOp, difference: &Poly) -> Option<String> {
        let constant = Poly::constant(difference.constant_part());
        let side = |sign: i64| {
            let terms = difference.terms().filter(|it| !it.0.is_empty() && it.1.signum() == sign);
            terms.fold(Poly::default(), |sum, (monomial, factor)| {
                &sum + &Poly::term(monomial.clone(), factor.abs())
            })
        };
        let (left, right) = (side(1), side(-1));
        let mirrored = symbol(op)?.chars().map(|it| match it {
            '<' => '>',
            '>' => '<',
            other => other,
        });
        Some(match left.is_zero() {
            true => format!(
                "{} {} {}",
                self.sum(&right)?,
                String::from_iter(mirrored),
                self.sum(&constant)?
            ),
            false => {
                format!("{} {} {}", self.sum(&left)?, symbol(op)?, self.sum(&(&right - &constant))?)
            }
        })
    }

    pub fn within_limit(&self, value: &Expr, (least, most): (i64, i64)) -> Option<String> {
        let (text, scalar) = self.atom(value)?;
        let limit = format!("1L << {}", PARAMETER_LIMIT.ilog2());
        Some(match least {
            _ if least == most => format!("{text} == {least}"),
            0 if scalar == Scalar::U64 => format!("{text} <= {limit}"),
            0 => format!("{text} >= 0 && {text} <= {limit}"),
            _ if scalar == Scalar::U64 => {
                format!("(long){text} >= -({limit}) && (long){text} <= {limit}")
            }
            _ => format!("{text} >= -({limit}) && {text} <= {limit}"),
        })
    }

    pub fn unequal(&self, one: &Expr, other: &Expr) -> Option<String> {
        let [one, other] = [one, other].map(|it| self.pointer(it).map(|it| operand(it.0)));
        Some(format!("(const void *){} != (const void *){}", one?, other?))
    }

    pub fn factor(&self, value: &Poly) -> Option<String> {
        self.sum(value).map(operand)
    }

    pub fn product_at_least(&self, factors: &[Poly], least: &Poly) -> Option<String> {
        if let [only] = factors {
            return self.compare(BinaryOp::Ge, &(only - least));
        }
        let spelled = factors.iter().enumerate().map(|(at, factor)| {
            let text = self.factor(factor)?;
            let is_wide = text.contains("(long)") || self.has_wide_atom(factor);
            Some(if at == 0 || is_wide {
                format!("(double){}", text.strip_prefix("(long)").unwrap_or(&text))
            } else {
                text
            })
        });
        let product = spelled.collect::<Option<Vec<_>>>()?.join(" * ");
        let cast = if least.as_constant().is_some() { "" } else { "(double)" };
        Some(format!(
            "{} >= {cast}{}",
            if product.is_empty() { "1" } else { &product },
            self.factor(least)?
        ))
    }

    fn has_wide_atom(&self, value: &Poly) -> bool {
        value
            .terms()
            .flat_map(|it| it.0)
            .any(|it| self.atom(it).is_some_and(|it| it.1.bytes() == 8))
    }

    /// In `long`, or in `double` if it has a product.
    fn sum(&self, value: &Poly) -> Option<String> {
        let mut terms: Vec<_> = value.terms().collect();
        terms.sort_by_key(|(monomial, factor)| {
            (monomial.is_empty(), *factor < 0, std::cmp::Reverse(monomial.len()))
        });
        let (is_real, is_lone) = (value.degree() > 1, terms.len() == 1);
        let mut text = String::new();
        for (monomial, factor) in terms {
            let computes = monomial.len() > 1
                || factor.abs() != 1
                || text.is_empty() && !(is_lone && factor == 1);
            let mut factors = Vec::new();
            for atom in monomial {
                let (name, scalar) = self.atom(atom)?;
                let leads = computes && factors.is_empty();
                factors.push(match is_real {
                    true if leads || scalar.bytes() == 8 => format!("(double){name}"),
                    false
                        if leads && scalar != Scalar::I64
                            || matches!(scalar, Scalar::U32 | Scalar::U64) =>
                    {
                        format!("(long){name}")
                    }
                    _ => name,
                });
            }
            factors.extend(
                (factor.abs() != 1 || factors.is_empty()).then(|| factor.abs().to_string()),
            );
            text += match (text.is_empty(), factor < 0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            text += &factors.join(" * ");
        }
        Some(if text.is_empty() { "0".into() } else { text })
    }

    /// A factor of a sum, and the type that its text has before it is widened.
    fn atom(&self, expr: &Expr) -> Option<(String, Scalar)> {
        match &self.resolved(expr).kind {
            // C has no array of no bytes, so the front end's test for one can go.
            ExprKind::Var(var)
                if let Origin::Extent(text) = &self.model.symbols[*var].origin
                    && let Some((_, rest)) = text.split_once(" ? ")
                    && let Some(quotient) = rest.strip_suffix(" : 0)") =>
            {
                Some((format!("({quotient})"), Scalar::U64))
            }
            ExprKind::Cast(inner) if expr.ty == Type::I64 && inner.ty.scalar.is_integer() => {
                match inner.ty.scalar {
                    Scalar::I64 => self.atom(inner),
                    scalar => Some((operand(self.value(inner)?), scalar)),
                }
            }
            _ => Some((operand(self.value(expr)?), expr.ty.scalar)),
        }
    }

    /// What a parameter stands for.
    fn resolved<'e>(&self, expr: &'e Expr) -> &'e Expr
    where
        'a: 'e,
    {
        let parameter = self.model.parameters.iter().find(|it| Some(it.var) == expr.as_var());
        parameter.map_or(expr, |it| self.resolved(&it.value))
    }

    /// A text of the expression's own type.
    fn value(&self, expr: &Expr) -> Option<String> {
        let expr = self.resolved(expr);
        let of = |part: &Expr| self.value(part).map(operand);
        let ty = scalar_type(expr.ty.scalar);
        Some(match &expr.kind {
            _ if expr.ty == Type::PTR => {
                format!("(const char *){}", operand(self.pointer(expr)?.0))
            }
            ExprKind::Int(value) => match expr.ty.scalar {
                Scalar::I32 | Scalar::Bool if *value >= 0 => value.to_string(),
                Scalar::I64 if *value >= 0 => format!("{value}L"),
                _ => format!("({ty})({value})"),
            },
            ExprKind::Var(var) if let Origin::Extent(text) = &self.model.symbols[*var].origin => {
                format!("({ty}){}", operand(text.clone()))
            }
            ExprKind::Var(_) | ExprKind::Load(_) | ExprKind::StableLoad(_) => self.place(expr)?.0,
            ExprKind::Cast(inner) => format!("({ty}){}", of(inner)?),
            ExprKind::Unary(UnaryOp::Not, inner) => {
                format!("{}{}", if expr.ty == Type::BOOL { '!' } else { '~' }, of(inner)?)
            }
            ExprKind::Unary(UnaryOp::Neg, inner) => format!("-({})", self.value(inner)?),
            ExprKind::Select { condition, then, otherwise } => {
                format!("{} ? {} : {}", self.term(condition)?, of(then)?, of(otherwise)?)
            }
            ExprKind::Binary(op, a, b) => match op {
                _ if op.is_comparison() && a.ty == Type::I64 => {
                    self.compare(*op, &(&Poly::of(a) - &Poly::of(b)))?
                }
                BinaryOp::And | BinaryOp::Or => {
                    format!("{} {} {}", self.term(a)?, symbol(*op)?, self.term(b)?)
                }
                BinaryOp::Min | BinaryOp::Max => {
                    let (a, b) = (of(a)?, of(b)?);
                    format!("{a} {} {b} ? {a} : {b}", if *op == BinaryOp::Min { '<' } else { '>' })
                }
                BinaryOp::FloorDiv => {
                    let (a, b) = (of(a)?, of(b)?);
                    format!("{a} / {b} - ({a} % {b} < 0)")
                }
                // C would compute these in `int`.
                _ if expr.ty.bytes() < 4 && expr.ty != Type::BOOL => {
                    format!("({ty})({} {} {})", of(a)?, symbol(*op)?, of(b)?)
                }
                _ => format!("{} {} {}", of(a)?, symbol(*op)?, of(b)?),
            },
            _ => return None,
        })
    }
}
