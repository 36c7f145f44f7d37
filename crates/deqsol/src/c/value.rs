//! Expressions. What is the same at all nodes is computed before the nest, in `double`.

use super::Writer;
use super::arrays::Fact;
use super::nest::Nest;
use super::text::{Binding, C, identifier};
use crate::expr::Operation::{self, *};
use crate::expr::{Expr, FUNCTIONS, InC, ONE, Relation, Variable, ZERO};
use crate::mesh::Side;
use crate::program::Precision;

/// The exponents that need no call, with the function for each.
const POWERS: [(f64, &str); 4] =
    [(0.5, "sqrt"), (2.0, "square"), (3.0, "cube"), (4.0, "fourth_power")];

impl Writer<'_> {
    pub(super) fn uniform(&mut self, expr: &Expr) -> C {
        self.number(expr, &mut Nest::default())
    }

    /// What C adds to a literal's or a function's name.
    pub(super) fn suffix(&self, nest: &Nest) -> &'static str {
        if self.program.precision == Precision::Single && !nest.is_uniform() { "f" } else { "" }
    }

    pub(super) fn literal(&self, value: f64, nest: &Nest) -> C {
        if !self.suffix(nest).is_empty() && value != 0.0 && !(value as f32).is_normal() {
            let message = format!("this needs the number {value:e}, which single precision lacks");
            self.refuse_single(message, "choose other units");
        }
        let size = C::atom(match value.abs() {
            size if !size.is_finite() => "NAN".into(),
            size => format!("{size:?}{}", self.suffix(nest)),
        });
        if value < 0.0 { size.prefix("-") } else { size }
    }

    fn refuse_single(&self, message: String, remedy: &str) {
        let help = format!("{remedy}, or take PRECISION DOUBLE");
        self.fault.get_or_init(|| self.span.error(message).help(help));
    }

    pub(super) fn times(&self, factor: f64, term: C, nest: &Nest) -> C {
        if factor == 1.0 { term } else { self.literal(factor, nest) * term }
    }

    /// Gives a value a name in the nest's body, so that it can be used twice.
    pub(super) fn keep(&mut self, stem: &str, value: C, nest: &mut Nest) -> C {
        let name = self.unique(stem);
        nest.body.push(format!("const real {name} = {value};"));
        C::atom(name)
    }

    pub(super) fn scalar_name(&self, scalar: usize) -> String {
        let name = &self.program.scalars[scalar];
        if name.contains(' ') { format!("known{scalar}") } else { identifier(name) }
    }

    pub(super) fn number(&mut self, expr: &Expr, nest: &mut Nest) -> C {
        let narrow = |it: C, is_single: bool| if is_single { it.prefix("(real)") } else { it };
        let is_single = !self.suffix(nest).is_empty();
        match *expr {
            Expr::Number(value) => self.literal(value, nest),
            // Only a grading has a coordinate outside of a nest.
            Expr::Coordinate(_) if nest.is_uniform() => C::atom("position"),
            Expr::Coordinate(axis) => {
                let own = &self.program.mesh.axes[axis];
                let rounding = own.low.abs().max(own.high.abs()) * f64::from(f32::EPSILON);
                if is_single && own.spacing() < rounding {
                    let message =
                        format!("single precision cannot tell the nodes of `{}` apart", own.name);
                    self.refuse_single(message, "move the domain to 0");
                }
                narrow(nest.entry("nodes", axis, 0), is_single)
            }
            Expr::Midpoint(face) => {
                nest.entry("midpoints", face.axis, i64::from(face.side == Side::High))
            }
            Expr::Variable(Variable::Field(array)) => self.read(array, nest),
            Expr::Variable(Variable::Scalar(it)) => {
                narrow(C::atom(self.scalar_name(it)), is_single)
            }
            Expr::Variable(Variable::Step(depth)) => {
                C::atom(&self.steps[depth]).prefix(if is_single { "(real)" } else { "(double)" })
            }
            Expr::Apply(..) if !nest.is_uniform() && !expr.varies() => {
                let (value, name) = (self.uniform(expr), self.unique("uniform"));
                self.emit(format!("const real {name} = {value};"));
                C::atom(name)
            }
            Expr::Apply(..) if self.is_worth_keeping(expr, nest) => {
                let array = self.array_of(expr);
                self.read(array, nest)
            }
            Expr::Apply(operation, ref operands) => self.apply(operation, operands, nest),
        }
    }

    fn is_worth_keeping(&self, expr: &Expr, nest: &Nest) -> bool {
        let is_costly = |it: &Expr| match it {
            Expr::Apply(Call(function), _) => FUNCTIONS[*function].in_c == InC::Costly,
            Expr::Apply(Power, operands) => power(&operands[1]) == "pow",
            _ => false,
        };
        self.repeats
            && !nest.is_uniform()
            && nest.is_thick()
            && expr.is_steady()
            && expr.parts().any(is_costly)
    }

    pub(super) fn read(&mut self, array: usize, nest: &Nest) -> C {
        self.need(Fact::Values(array));
        nest.here(&self.arrays[array].name)
    }

    fn apply(&mut self, operation: Operation, operands: &[Expr], nest: &mut Nest) -> C {
        let suffix = self.suffix(nest);
        let mut operand = |index: usize| self.number(&operands[index], nest);
        let call = |name: &str, arguments: &[C]| C::call(&format!("{name}{suffix}"), arguments);
        match operation {
            Multiply
                if let [Expr::Number(factor), Expr::Apply(Differentiate(it), of)] = operands =>
            {
                self.difference(*it, of, *factor, nest)
            }
            Add => operand(0) + operand(1),
            Subtract => operand(0) - operand(1),
            Multiply => operand(0) * operand(1),
            Divide => operand(0) / operand(1),
            Negate => operand(0).prefix("-"),
            Power => match power(&operands[1]) {
                "pow" => call("pow", &[operand(0), operand(1)]),
                function => call(function, &[operand(0)]),
            },
            Call(function) => {
                let function = &FUNCTIONS[function];
                let name = match function.in_c {
                    InC::Cheap(name) | InC::Own(name) => name,
                    InC::Costly => function.name,
                };
                call(name, &Vec::from_iter((0..operands.len()).map(operand)))
            }
            Select => {
                let (then, otherwise) = (operand(1), operand(2));
                self.condition(&operands[0], nest).choose(then, otherwise)
            }
            Compare(_) | And | Or | Not => {
                self.apply(Select, &[Expr::Apply(operation, operands.to_vec()), ONE, ZERO], nest)
            }
            Differentiate(difference) => self.difference(difference, operands, 1.0, nest),
            Reduce(reduction) => self.reduce(reduction, &operands[0]),
            Point => self.point(&operands[0], &operands[1..]),
        }
    }

    pub(super) fn condition(&mut self, expr: &Expr, nest: &mut Nest) -> C {
        let is_hoisted = !nest.is_uniform() && !expr.varies();
        let (Expr::Apply(operation, operands), true) = (expr, expr.is_condition() && !is_hoisted)
        else {
            return self.compared(expr, nest).nonzero();
        };
        let mut operand = |index: usize| self.condition(&operands[index], nest);
        match *operation {
            And => operand(0).infix("&&", Binding::And, operand(1)),
            Or => operand(0).infix("||", Binding::Or, operand(1)),
            Compare(relation) => {
                let (left, right) = match (self.whole(&operands[0]), self.whole(&operands[1])) {
                    (Some(left), Some(right)) => (left, right),
                    _ => (self.compared(&operands[0], nest), self.compared(&operands[1], nest)),
                };
                left.compare(spell(relation), right)
            }
            _ => operand(0).prefix("!"),
        }
    }

    /// A NaN must not decide for the whole mesh. At a node it may, as in `y < sqrt(1 - x^2)`.
    fn compared(&mut self, expr: &Expr, nest: &mut Nest) -> C {
        let is_partial = |it: &Expr| match it {
            Expr::Apply(Divide, operands) => operands[1].number().is_none(),
            Expr::Apply(Power, operands) => operands[1].number().is_none_or(|it| it.fract() != 0.0),
            Expr::Apply(Call(function), _) => {
                ["sqrt", "log", "log10", "asin", "acos"].contains(&FUNCTIONS[*function].name)
            }
            _ => false,
        };
        let value = self.number(expr, nest);
        match nest.is_uniform() && !expr.varies() && expr.parts().any(is_partial) {
            true => C::call("decisive", &[C::atom(self.line().to_string()), value]),
            false => value,
        }
    }

    /// In integers, the optimizer can tell in which rounds `mod(step, 100) = 0` holds.
    fn whole(&self, expr: &Expr) -> Option<C> {
        match expr {
            Expr::Number(it) if it.fract() == 0.0 && (0.0..1e15).contains(it) => {
                Some(C::atom(it.abs().to_string()))
            }
            Expr::Variable(Variable::Step(depth)) => Some(C::atom(&self.steps[*depth])),
            Expr::Apply(Call(function), it)
                if FUNCTIONS[*function].name == "mod" && it[1].number()? > 0.0 =>
            {
                Some(self.whole(&it[0])?.infix("%", Binding::Product, self.whole(&it[1])?))
            }
            _ => None,
        }
    }
}

fn power(exponent: &Expr) -> &'static str {
    POWERS.iter().find(|it| exponent.number() == Some(it.0)).map_or("pow", |it| it.1)
}

fn spell(relation: Relation) -> &'static str {
    match relation {
        Relation::Less => "<",
        Relation::AtMost => "<=",
        Relation::Greater => ">",
        Relation::AtLeast => ">=",
        Relation::Equal => "==",
        Relation::Unequal => "!=",
    }
}
