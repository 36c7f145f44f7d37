//! Which variables a loop only brings values into, and whether their order matters.

use super::callees;
use super::flow::{passed, paths};
use super::sharing::Subject;
use crate::names::{Meaning, Scalar, Type};
use crate::syntax::expr::{Expr, Part};
use crate::syntax::tree::{Kind, Stmt};

/// The reductions that are found without a clause.
pub const EXACT: [&str; 5] = ["+", "max", "min", ".and.", ".or."];

const GIVE_INTEGERS: &str = "ceiling count floor iachar iand ichar idint idnint ieor ifix index int ior ishft len len_trim nint popcnt size";
const GIVE_REALS: &str = "aint anint cos dble exp float log real sin sqrt";
const KEEP_THE_TYPE: &str =
    "abs dot_product iabs max maxval merge min minval mod modulo product sign sum";

impl Subject<'_> {
    /// Whether the loop names a variable only to bring values into it by this operator.
    pub fn only_brings_into(&self, name: &str, operator: &str) -> bool {
        let guarded = self.inside().filter_map(|stmt| match &stmt.kind {
            Kind::If(arms)
                if let [(Some(test), body)] = &arms[..]
                    && let [only] = &body[..] =>
            {
                takes_extreme(test, only, name, operator).then_some([stmt, only])
            }
            _ => None,
        });
        let guarded = Vec::from_iter(guarded.flatten());
        self.users(name).all(|stmt| match &stmt.kind {
            _ if guarded.iter().any(|it| std::ptr::eq(*it, stmt)) => true,
            Kind::Assign(left @ Expr::Path(parts), right) if parts[0].name == name => {
                let uses = |it| paths(it).iter().filter(|it| it[0].name == name).count();
                uses(left) == 1 && uses(right) == 1 && is_operand(left, right, operator)
            }
            _ => false,
        })
    }

    /// Whether any order gives the same value. A clause vouches for terms of unknown type.
    pub fn is_exact_reduction(&self, name: &str, operator: &str) -> bool {
        let is_listed = self.clauses.reductions.contains_key(name);
        let adds_integers = |stmt: &Stmt| match &stmt.kind {
            Kind::Assign(_, value) => self.is_integer(value).unwrap_or(is_listed),
            _ => true,
        };
        self.only_brings_into(name, operator)
            && match self.procedure.scope.variable(name).map(|it| &it.ty) {
                Some(Type::Scalar(Scalar::Integer(_))) if "+-*".contains(operator) => {
                    self.users(name).all(adds_integers)
                }
                Some(Type::Scalar(_)) => !"+-*".contains(operator),
                _ => false,
            }
    }

    /// None if parac does not know its type.
    fn is_integer(&self, expr: &Expr) -> Option<bool> {
        match expr {
            Expr::Number(digits, _) => Some(digits.bytes().all(|it| it.is_ascii_digit())),
            Expr::Unary(_, it) | Expr::Grouped(it) => self.is_integer(it),
            Expr::Binary(_, left, right) => match [left, right].map(|it| self.is_integer(it)) {
                both if both.contains(&Some(false)) => Some(false),
                [left, right] => left.and(right),
            },
            Expr::Path(parts) => self.names_integer(parts),
            _ => None,
        }
    }

    fn names_integer(&self, parts: &[Part]) -> Option<bool> {
        let (scope, Part { name, arguments }) = (&self.procedure.scope, &parts[0]);
        let is_among = |all: &str| {
            arguments.is_some()
                && scope.may_be_intrinsic(name)
                && all.split(' ').any(|it| it == name)
        };
        let mut variable = match callees::find(self.program, self.procedure, name) {
            Some(at) => {
                let callee = &self.program.procedures[at];
                callee.scope.variable(callee.heading.result.as_ref()?)?
            }
            None if is_among(GIVE_INTEGERS) => return Some(true),
            None if is_among(GIVE_REALS) => return Some(false),
            None if is_among(KEEP_THE_TYPE) => {
                return self.is_integer(passed(arguments.as_ref()?.first()?)?);
            }
            None => scope.variable(name)?,
        };
        for part in &parts[1..] {
            let Type::Derived(components) = &variable.ty else { return None };
            let Meaning::Variable(component) = components.get(&part.name)? else { return None };
            variable = component;
        }
        let Type::Scalar(ty) = variable.ty else { return None };
        Some(matches!(ty, Scalar::Integer(_)))
    }
}

fn is_operand(target: &Expr, value: &Expr, operator: &str) -> bool {
    let is_sum = |it: &str| ["+", "-"].contains(&it);
    match value {
        _ if value == target => true,
        Expr::Binary(own, left, right) if *own == operator || is_sum(own) && is_sum(operator) => {
            is_operand(target, left, operator) || *own != "-" && is_operand(target, right, operator)
        }
        Expr::Path(parts) if let [Part { name, arguments: Some(arguments) }] = &parts[..] => {
            name.trim_start_matches(['a', 'd']).trim_end_matches(['0', '1']) == operator
                && arguments.iter().any(|it| it.value() == Some(target))
        }
        _ => false,
    }
}

/// As in `if (x > m) m = x`.
fn takes_extreme(test: &Expr, action: &Stmt, name: &str, operator: &str) -> bool {
    let (Expr::Binary(relation, left, right), Kind::Assign(target, value)) = (test, &action.kind)
    else {
        return false;
    };
    let (above, below) = match operator {
        "max" => ('>', '<'),
        "min" => ('<', '>'),
        _ => return false,
    };
    target.as_name() == Some(name)
        && !value.mentions().contains(name)
        && (relation.starts_with(above) && (&**left, &**right) == (value, target)
            || relation.starts_with(below) && (&**left, &**right) == (target, value))
}
