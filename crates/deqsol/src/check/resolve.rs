//! Gives each name and each call its meaning.

use super::{Checker, TIME, calculus};
use crate::error::{Result, Span};
use crate::expr::Operation::{self, *};
use crate::expr::{Difference, Expr, FUNCTIONS, Reduction, Relation, Variable, ZERO};
use crate::mesh::{Face, Side};
use crate::syntax::{Form, Term};

/// With all its `LET`s written out.
const LARGEST_EXPRESSION: usize = 2000;

/// As a share of a time.
const TIME_ROUNDING: f64 = 1e-10;

const REDUCTIONS: [(&str, Reduction); 5] = [
    ("max", Reduction::Max),
    ("min", Reduction::Min),
    ("sum", Reduction::Sum),
    ("norm", Reduction::Norm),
    ("integral", Reduction::Integral),
];

const OPERATORS: [&str; 6] = ["lapl", "div", "grad", "upwind", "dn", "pow"];

pub fn reduction(name: &str, arity: usize) -> Option<Reduction> {
    REDUCTIONS.iter().find(|it| arity == 1 && it.0.eq_ignore_ascii_case(name)).map(|it| it.1)
}

/// Times that differ only by the rounding of their sums are equal: ten steps of 0.1 reach 1.
fn of_times(relation: Relation, left: Expr, right: Expr) -> Expr {
    use Relation::*;
    let abs = FUNCTIONS.iter().position(|it| it.name == "abs").expect("there is such a function");
    let size = |it| Expr::apply(Call(abs), vec![it]);
    let known = if left.number().is_some() { &left } else { &right };
    let slack = Expr::Number(TIME_ROUNDING) * size(known.clone());
    let (relation, sides) = match relation {
        Less | AtLeast => (relation, [left, right - slack]),
        Greater | AtMost => (relation, [left, right + slack]),
        Equal => (AtMost, [size(left - right), slack]),
        Unequal => (Greater, [size(left - right), slack]),
    };
    Expr::apply(Compare(relation), sides.into())
}

impl Checker {
    pub(super) fn resolve(&mut self, term: &Term) -> Result<Expr> {
        let expr = match &term.form {
            Form::Number(value) => Expr::Number(*value),
            Form::Name(name) => self.name(name, term.span)?,
            Form::Apply(Compare(relation), sides) => {
                let sides = self.resolve_all(sides)?;
                self.comparison(*relation, sides, term.span)?
            }
            Form::Apply(Select, operands) => match self.resolve(&operands[0])? {
                // The other choice may divide by zero.
                Expr::Number(it) => self.resolve(&operands[if it == 0.0 { 2 } else { 1 }])?,
                condition => {
                    condition.select(self.resolve(&operands[1])?, self.resolve(&operands[2])?)
                }
            },
            Form::Apply(operation, operands) => {
                Expr::apply(*operation, self.resolve_all(operands)?)
            }
            Form::Call(callee, arguments) => self.call(callee, arguments)?,
        };
        if expr.number().is_some_and(|it| !it.is_finite()) {
            return Err(term.span.error("this is NaN or infinite"));
        }
        if expr.parts().nth(LARGEST_EXPRESSION).is_some() {
            let error = term.span.error(format!("this has more than {LARGEST_EXPRESSION} parts"));
            return Err(error.help("assign some of it to a VAR"));
        }
        Ok(expr)
    }

    fn resolve_all(&mut self, terms: &[Term]) -> Result<Vec<Expr>> {
        terms.iter().map(|it| self.resolve(it)).collect()
    }

    /// For a place that takes one number.
    pub(super) fn uniform(&mut self, term: &Term) -> Result<Expr> {
        let expr = self.resolve(term)?;
        if expr.varies() {
            return Err(term
                .span
                .error("this varies in space, and one number is needed here")
                .help(
                    "take its `max`, `min`, `sum`, `norm` or `integral`, or its value at a point",
                ));
        }
        Ok(expr)
    }

    fn name(&mut self, name: &str, span: Span) -> Result<Expr> {
        if let Some(meaning) = self.names.get(name) {
            return Ok(meaning.clone());
        }
        let mesh = &self.program.mesh;
        Ok(match name.to_lowercase().as_str() {
            "pi" => Expr::Number(std::f64::consts::PI),
            "all" => mesh.faces().fold(ZERO, |all, face| all | mesh.on(face)),
            "step" => {
                span.require(self.loops > 0, "`step` has a value only inside an ITER")?;
                Expr::Variable(Variable::Step(self.loops - 1))
            }
            _ if let Some(&time) = self.variables.get(name) => {
                self.idle_time.get_or_insert(span);
                Expr::Variable(time)
            }
            _ => {
                let known =
                    self.names.keys().map(String::as_str).chain(["pi", "all", "step", TIME]);
                return Err(span.error(format!("unknown name `{name}`")).suggest(name, known));
            }
        })
    }

    /// A constant that differs from a node only by rounding becomes that node's coordinate.
    fn comparison(&self, relation: Relation, sides: Vec<Expr>, span: Span) -> Result<Expr> {
        use Relation::*;
        let time = self.variables.get(TIME).map(|&it| Expr::Variable(it));
        if time.is_some_and(|it| !it.varies() && sides.contains(&it)) {
            return Ok(of_times(relation, sides[0].clone(), sides[1].clone()));
        }
        let (number, value, relation) = match (&sides[..], relation) {
            (&[Expr::Coordinate(axis), Expr::Number(value)], _) => (axis, value, relation),
            (&[Expr::Number(value), Expr::Coordinate(axis)], _) => match relation {
                Less => (axis, value, Greater),
                AtMost => (axis, value, AtLeast),
                Greater => (axis, value, Less),
                AtLeast => (axis, value, AtMost),
                Equal | Unequal => (axis, value, relation),
            },
            _ => return Ok(Expr::apply(Compare(relation), sides)),
        };
        let mesh = &self.program.mesh;
        let Some(axis) = mesh.axes.get(number) else {
            return Ok(Expr::apply(Compare(relation), sides));
        };
        let value = match (axis.node_at(value), relation) {
            (Some(0), AtMost) => return Ok(mesh.on(Face { axis: number, side: Side::Low })),
            (Some(node), AtLeast) if node == axis.intervals => {
                return Ok(mesh.on(Face { axis: number, side: Side::High }));
            }
            (Some(node), _) => axis.node(node),
            (None, Equal | Unequal) => {
                let (name, nearest) = (&axis.name, axis.node(axis.nearest(value)));
                let error = span.error(format!("no node of the mesh has {name} = {value}"));
                return Err(error.help(format!("the nearest has {name} = {nearest}")));
            }
            (None, _) => value,
        };
        Ok(Expr::Apply(Compare(relation), vec![Expr::Coordinate(number), Expr::Number(value)]))
    }

    fn call(&mut self, callee: &Term, arguments: &[Term]) -> Result<Expr> {
        let is_field = |name: &&str| {
            self.names
                .get(*name)
                .is_some_and(|it| it.varies() && !matches!(it, Expr::Coordinate(_)))
        };
        let Some(written) = callee.name().filter(|it| !is_field(it)) else {
            return self.point(callee, arguments);
        };
        let name = written.to_lowercase();
        let takes = |count: usize| {
            let noun = if count == 1 { "argument" } else { "arguments" };
            callee
                .span
                .require(arguments.len() == count, format!("`{written}` takes {count} {noun}"))
        };
        if let Some(reduction) = reduction(&name, arguments.len()) {
            return Ok(Expr::Apply(Reduce(reduction), self.resolve_all(arguments)?));
        }
        if let Some(function) = FUNCTIONS.iter().position(|it| it.name == name) {
            let mut operands = self.resolve_all(arguments)?;
            if !["max", "min"].contains(&name.as_str()) {
                takes(FUNCTIONS[function].arity)?;
                return Ok(Expr::apply(Call(function), operands));
            }
            let first = operands.remove(0);
            return Ok(operands
                .into_iter()
                .fold(first, |a, b| Expr::apply(Call(function), vec![a, b])));
        }
        let derivatives = self.derivatives();
        if let Some((_, axes)) = derivatives.iter().find(|it| it.0.to_lowercase() == name) {
            takes(1)?;
            let operand = self.resolve(&arguments[0])?;
            return Ok(axes.iter().fold(operand, |it, &axis| calculus::derivative(axis, it)));
        }
        match name.as_str() {
            "pow" => takes(2).and_then(|()| Ok(Expr::apply(Power, self.resolve_all(arguments)?))),
            "lapl" => {
                takes(1)?;
                Ok(calculus::difference(Difference::Laplacian, self.resolve(&arguments[0])?, None))
            }
            "dn" => {
                takes(1)?;
                let message = "`dn` has a meaning only in a BOUND";
                let face = self.normal.ok_or_else(|| callee.span.error(message))?;
                let slope = calculus::derivative(face.axis, self.resolve(&arguments[0])?);
                Ok(Expr::Number(face.side.outward() as f64) * slope)
            }
            "div" => self.divergence(callee.span, arguments),
            "upwind" => self.upwind(callee.span, arguments),
            "grad" => Err(callee
                .span
                .error("`grad` has a meaning only as in `div(k * grad(u))`")
                .help("elsewhere, write out its components, such as `dx(u)`")),
            "sum" | "norm" | "integral" => takes(1).map(|()| ZERO),
            _ if self.names.contains_key(written) => self.point(callee, arguments),
            _ => {
                let own = self.program.fields.iter().map(|it| it.name.as_str());
                let known = (derivatives.iter().map(|it| it.0.as_str()))
                    .chain(OPERATORS)
                    .chain(REDUCTIONS.map(|it| it.0))
                    .chain(FUNCTIONS.iter().map(|it| it.name))
                    .chain(own);
                Err(callee
                    .span
                    .error(format!("unknown function `{written}`"))
                    .suggest(written, known))
            }
        }
    }

    /// `dx`, `dxy` and the like, with their axes.
    fn derivatives(&self) -> Vec<(String, Vec<usize>)> {
        let axes = || self.program.mesh.axes.iter().map(|it| &it.name).enumerate();
        let second = |(a, first): (usize, &String)| {
            Vec::from_iter(axes().map(|(b, second)| (format!("d{first}{second}"), vec![a, b])))
        };
        axes()
            .map(|(a, name)| (format!("d{name}"), vec![a]))
            .chain(axes().flat_map(second))
            .collect()
    }

    fn point(&mut self, callee: &Term, coordinates: &[Term]) -> Result<Expr> {
        let mut operands = vec![self.resolve(callee)?];
        let is_variable = callee.name().is_some_and(|it| self.variables.contains_key(it));
        if !(operands[0].varies() || is_variable)
            || coordinates.len() != self.program.mesh.dimensions()
        {
            return Err(callee
                .span
                .error("this is no function, nor a field with a coordinate for each axis")
                .help("a product needs its `*`"));
        }
        for (number, term) in coordinates.iter().enumerate() {
            operands.push(self.uniform(term)?);
            let axis = &self.program.mesh.axes[number];
            let is_inside = |it| (axis.low..=axis.high).contains(&it) || axis.node_at(it).is_some();
            let is_possible =
                axis.is_periodic || operands[number + 1].number().is_none_or(is_inside);
            term.span.require(is_possible, "this point is outside the domain")?;
        }
        Ok(Expr::apply(Point, operands))
    }

    fn divergence(&mut self, span: Span, arguments: &[Term]) -> Result<Expr> {
        let axes = 0..self.program.mesh.dimensions();
        if let [flow] = arguments
            && let Some(gradients) = self.gradients(flow)?
        {
            let each =
                gradients.into_iter().map(|(k, of)| calculus::diffusion(axes.clone(), k, of));
            return Ok(each.fold(ZERO, |all, it| all + it));
        }
        span.require(
            arguments.len() == axes.len(),
            "`div` takes `k * grad(u)`, or a component for each axis",
        )?;
        let components = axes.zip(self.resolve_all(arguments)?);
        Ok(components.fold(ZERO, |all, (axis, it)| all + calculus::derivative(axis, it)))
    }

    /// The `k` and `u` of each summand of a sum of `k * grad(u)`, if the term is one.
    fn gradients(&mut self, term: &Term) -> Result<Option<Vec<(Expr, Expr)>>> {
        if let Some([operand]) = term.arguments_of("grad") {
            return Ok(Some(vec![(Expr::Number(1.0), self.resolve(operand)?)]));
        }
        let Form::Apply(operation, operands) = &term.form else { return Ok(None) };
        let mut parts =
            operands.iter().map(|it| self.gradients(it)).collect::<Result<Vec<_>>>()?.into_iter();
        let scaled = |all: Vec<(Expr, Expr)>, operation: Operation, by: Option<Expr>| {
            let scale = |k| Expr::apply(operation, [k].into_iter().chain(by.clone()).collect());
            Vec::from_iter(all.into_iter().map(|(k, of)| (scale(k), of)))
        };
        Ok(Some(match (*operation, parts.next().flatten(), parts.next().flatten()) {
            (Add, Some(a), Some(b)) => [a, b].concat(),
            (Subtract, Some(a), Some(b)) => [a, scaled(b, Negate, None)].concat(),
            (Negate, Some(a), _) => scaled(a, Negate, None),
            (Multiply | Divide, Some(a), None) => {
                scaled(a, *operation, Some(self.resolve(&operands[1])?))
            }
            (Multiply, None, Some(b)) => scaled(b, Multiply, Some(self.resolve(&operands[0])?)),
            _ => return Ok(None),
        }))
    }

    fn upwind(&mut self, span: Span, arguments: &[Term]) -> Result<Expr> {
        span.require(arguments.len() <= 2, "`upwind` takes a sum of products, and an order")?;
        let transport = self.resolve(&arguments[0])?;
        let order = arguments.get(1).map_or(Some(1.0), |it| self.constant(it).ok()).unwrap_or(0.0);
        let least = self.program.mesh.axes.iter().map(|it| it.intervals).min().unwrap_or(0);
        let leaning = calculus::upwind(&transport, order as usize)
            .filter(|_| (1..=8).any(|it| f64::from(it) == order));
        let leaning = leaning.ok_or_else(|| {
            span.error(
                "`upwind` takes a sum of velocities times first derivatives, and an order up to 8",
            )
            .help("as in `upwind(a * dx(u) + b * dy(u))` or `upwind(a * dx(u), 2)`")
        })?;
        span.require(
            order as i64 <= least,
            format!("each axis needs at least {order} intervals for this"),
        )?;
        self.program.reach = self.program.reach.max(order as i64 / 2 + 1);
        Ok(leaning)
    }
}
