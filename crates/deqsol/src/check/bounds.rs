//! Finds the places and the kind of each `BOUND`.

use std::collections::BTreeSet;

use super::Checker;
use crate::boundary::{Place, Rule};
use crate::error::Result;
use crate::expr::Operation::*;
use crate::expr::{Difference, Expr, ONE, Variable, ZERO};
use crate::linear::{Linear, Summand};
use crate::mesh::{Face, Mesh};
use crate::syntax::{Bound, Equation, Form, Term};

impl Checker {
    pub(super) fn bound(&mut self, bound: &Bound) -> Result<()> {
        let mut fields = BTreeSet::new();
        for equation in &bound.equations {
            let field = self.bounded(&equation.left)?;
            let name = &self.program.fields[field].name;
            let message = format!("`{name}` has a condition here already, and can have only one");
            equation.span().require(fields.insert(field), message)?;
        }
        for term in &bound.places {
            let condition = self.resolve(term)?;
            let mesh = &self.program.mesh;
            if let Some(face) = condition
                .parts()
                .find_map(|it| face_of(it, mesh).filter(|it| mesh.axes[it.axis].is_periodic))
            {
                let name = &mesh.axes[face.axis].name;
                return Err(term
                    .span
                    .error(format!("`{name}` is periodic, so it has no boundary")));
            }
            let places = places(condition, mesh);
            if !places.is_empty() && places.iter().all(|it| mesh.misses(it.face, &it.condition)) {
                let error = term.span.error("no node of the mesh lies in this place");
                return Err(error.help("it is outside the domain, or needs a finer mesh"));
            }
            for place in places {
                for equation in &bound.equations {
                    let field = self.bounded(&equation.left)?;
                    let rule = match place.face {
                        None if self.is_insulation(equation)? => Rule::Insulated,
                        face => self.rule(equation, field, face)?,
                    };
                    let field = &mut self.program.fields[field];
                    field.boundary.add(place.clone(), rule);
                    field.bound_span = equation.span();
                }
            }
        }
        Ok(())
    }

    /// The field whose derivative the left side takes, or else its first.
    fn bounded(&mut self, left: &Term) -> Result<usize> {
        self.normal = Some(Face::both(0)[0]);
        let resolved = self.resolve(left);
        self.normal = None;
        let differentiated = resolved?.differences().find_map(|it| it.1[0].as_field());
        let field = |name| match self.variables.get(name) {
            Some(Variable::Field(field)) => Some(*field),
            _ => None,
        };
        let first = left.names().into_iter().find_map(field);
        differentiated
            .or(first)
            .ok_or_else(|| left.span.error("the left side of a BOUND must name a VAR"))
    }

    fn is_insulation(&mut self, equation: &Equation) -> Result<bool> {
        let is_slope =
            matches!(equation.left.arguments_of("dn"), Some([Term { form: Form::Name(_), .. }]));
        if !is_slope || self.resolve(&equation.right)? != ZERO {
            return Ok(false);
        }
        equation.span().require(self.program.order == 2, "an insulated region needs ORDER 2")?;
        Ok(true)
    }

    fn rule(&mut self, equation: &Equation, field: usize, face: Option<Face>) -> Result<Rule> {
        // In a region `dn` gets any meaning, to be refused below.
        self.normal = face.or(Some(Face::both(0)[0]));
        let sides = (self.resolve(&equation.left), self.resolve(&equation.right));
        self.normal = None;
        let (left, right) = (sides.0?, sides.1?);
        let (span, name) = (equation.span(), &self.program.fields[field].name);
        let nonlinear =
            |why| span.error(format!("this condition is not linear, since `{name}` {why}"));
        // A slope may depend on the value in any way, as radiation does.
        let Linear { summands, rest } = Linear::of(&(left.clone() - right.clone()), field)
            .or_else(|why| {
                let own = Linear::of(&left, field)?;
                let is_slope = own.summands.iter().any(|it| it.operator.as_field().is_none());
                if is_slope { Ok(Linear { rest: own.rest - right, ..own }) } else { Err(why) }
            })
            .map_err(nonlinear)?;

        let (mut value, mut slope) = (ZERO, ZERO);
        for Summand { coefficient, operator } in summands {
            let normal = |it: Face| {
                Expr::Apply(Differentiate(Difference::First(it.axis)), vec![Expr::field(field)])
            };
            match face {
                _ if operator.as_field().is_some() => value = value + coefficient,
                Some(face) if operator == normal(face) => {
                    slope = slope + Expr::Number(face.side.outward() as f64) * coefficient;
                }
                Some(face) => {
                    let place = self.program.mesh.describe(face);
                    let error =
                        span.error(format!("this is not the first derivative across {place}"));
                    return Err(
                        error.help(format!("`dn({name})` is the outward derivative on any face"))
                    );
                }
                None => {
                    return Err(span
                        .error("this place is a region, and no face of the domain")
                        .help(format!("a region takes a value, or `dn({name}) = 0`")));
                }
            }
        }
        span.require(slope != ZERO || value != ZERO, format!("this says nothing about `{name}`"))?;
        Ok(match slope {
            Expr::Number(0.0) => Rule::Value(-rest / value),
            _ => Rule::Slope { gain: -value / slope.clone(), offset: -rest / slope },
        })
    }
}

fn face_of(condition: &Expr, mesh: &Mesh) -> Option<Face> {
    (0..mesh.dimensions()).flat_map(Face::both).find(|&it| mesh.on(it) == *condition)
}

/// `(x = 0 OR x = 1) AND y < a` is two places on faces.
fn places(condition: Expr, mesh: &Mesh) -> Vec<Place> {
    if let Some(face) = face_of(&condition, mesh) {
        return vec![Place { face: Some(face), condition: ONE }];
    }
    let has_face = |it: &[Place]| it.iter().any(|it| it.face.is_some());
    if let Expr::Apply(operation @ (And | Or), operands) = &condition {
        let [left, right] = [0, 1].map(|it| places(operands[it].clone(), mesh));
        let within = |all: Vec<Place>, other: &Expr| {
            all.into_iter()
                .map(|it| Place { condition: it.condition & other.clone(), ..it })
                .collect()
        };
        match operation {
            Or if has_face(&left) || has_face(&right) => return [left, right].concat(),
            And if has_face(&left) => return within(left, &operands[1]),
            And if has_face(&right) => return within(right, &operands[0]),
            _ => {}
        }
    }
    if condition == ZERO { Vec::new() } else { vec![Place { face: None, condition }] }
}
