//! Takes apart an expression that is linear in a field.
//!
//! ```text
//! u - dt * (lapl(u) + f)    =>    1 * u,  -dt * lapl(u),  and the rest, -dt * f
//! ```

use crate::expr::Operation::*;
use crate::expr::{Expr, ONE, ZERO};

#[derive(Clone)]
pub struct Summand {
    pub coefficient: Expr,
    /// The field, or a difference of something that is proportional to it.
    pub operator: Expr,
}

pub struct Linear {
    pub summands: Vec<Summand>,
    pub rest: Expr,
}

impl Summand {
    pub fn product(self) -> Expr {
        self.coefficient * self.operator
    }
}

impl Linear {
    /// The error completes the sentence "It is not linear, since the field …".
    pub fn of(expr: &Expr, field: usize) -> Result<Self, &'static str> {
        if !expr.mentions(field) {
            return Ok(Self { summands: Vec::new(), rest: expr.clone() });
        }
        let Expr::Apply(operation, operands) = expr else {
            let summands = vec![Summand { coefficient: ONE, operator: expr.clone() }];
            return Ok(Self { summands, rest: ZERO });
        };
        let part = |index: usize| Self::of(&operands[index], field);
        let known = |index: usize| operands.get(index).is_none_or(|it| !it.mentions(field));
        let operand = |index: usize| operands[index].clone();
        Ok(match operation {
            Add => part(0)?.plus(part(1)?),
            Subtract => part(0)?.plus(part(1)?.scale(|it| -it)),
            Negate => part(0)?.scale(|it| -it),
            Multiply if known(0) => part(1)?.scale(|it| operand(0) * it),
            Multiply if known(1) => part(0)?.scale(|it| it * operand(1)),
            Divide if known(1) => part(0)?.scale(|it| it / operand(1)),
            Select if known(0) => (part(1)?.scale(|it| operand(0).select(it, ZERO)))
                .plus(part(2)?.scale(|it| operand(0).select(ZERO, it))),
            Differentiate(_) if known(1) => {
                let Self { summands, rest } = part(0)?;
                let of = |inner| Expr::Apply(*operation, [&[inner], &operands[1..]].concat());
                let outer = |it: Summand| Summand { coefficient: ONE, operator: of(it.product()) };
                let rest = if rest.varies() { of(rest) } else { ZERO };
                Self { summands: summands.into_iter().map(outer).collect(), rest }
            }
            Multiply | Differentiate(_) => return Err("multiplies itself"),
            Divide => return Err("is in a divisor"),
            Power => return Err("is in a power"),
            Select | Compare(_) | And | Or | Not => return Err("is in a condition"),
            Call(_) | Reduce(_) | Point => return Err("is in the argument of a function"),
        })
    }

    fn plus(mut self, other: Self) -> Self {
        self.summands.extend(other.summands);
        Self { summands: self.summands, rest: self.rest + other.rest }
    }

    fn scale(self, change: impl Fn(Expr) -> Expr) -> Self {
        let scaled = |it: Summand| Summand { coefficient: change(it.coefficient), ..it };
        Self { summands: self.summands.into_iter().map(scaled).collect(), rest: change(self.rest) }
    }
}
