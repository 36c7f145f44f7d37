//! Checks that a `SOLVE` is linear and has its conditions, and chooses its method.

use super::{Checker, coverage};
use crate::boundary::Rule;
use crate::error::{Result, Span};
use crate::expr::Operation::*;
use crate::expr::{Difference, Expr, Variable};
use crate::linear::{Linear, Summand};
use crate::program::{Assignment, Iteration, Preconditioner, Program, Solve};
use crate::syntax;

/// Up to this ratio of a node's couplings to its own term, multigrid costs more than it saves.
const MILD_STIFFNESS: f64 = 4.0;

impl Checker {
    /// The assignments compute, once, the numbers that each iteration would compute again.
    pub(super) fn solve(&mut self, solve: &syntax::Solve) -> Result<(Vec<Assignment>, Solve)> {
        let (unknown, span) = (self.field(&solve.unknown)?, solve.equation.span());
        let mut known = Vec::new();
        let [left, right] = [&solve.equation.left, &solve.equation.right].map(|side| {
            Ok(self.resolve(side)?.replace(&mut |it| {
                let is_fleeting = matches!(
                    it,
                    Expr::Variable(Variable::Step(_)) | Expr::Apply(Reduce(_) | Point, _)
                );
                (is_fleeting && !it.mentions(unknown)).then(|| {
                    let target = self.scalar("a number in the equation");
                    known.push(Assignment { target, value: it.clone() });
                    Expr::Variable(target)
                })
            }))
        });
        let (left, right): (Expr, Expr) = (left?, right?);
        let name = &solve.unknown.text;
        let Linear { summands, .. } = Linear::of(&(left.clone() - right.clone()), unknown).map_err(|why| {
            span.error(format!("this equation is nonlinear, since `{name}` {why}")).help(format!(
                "SOLVE takes linear equations: use a copy of `{name}` there, and repeat in an ITER UNTIL"
            ))
        })?;
        span.require(
            !summands.is_empty(),
            format!("this equation is singular: `{name}` is not in it"),
        )?;
        if summands.iter().any(|it| degree(&it.operator, unknown) > 2) {
            let error = span.error(format!("this has more than a second derivative of `{name}`"));
            return Err(
                error.help("name `lapl` of it as a field, and SOLVE for one after the other")
            );
        }
        linear_conditions(&self.program, unknown, span)?;
        coverage::check_solve(&self.program, unknown, &summands, span)?;

        let (iteration, preconditioner) = method(&self.program, &summands, solve.method.as_ref())?;
        let tolerance = solve.tolerance.as_ref().map(|term| {
            let tolerance = self.uniform(term)?;
            let is_sensible = tolerance.number().is_none_or(|it| it > 0.0 && it < 1.0);
            term.span.require(is_sensible, "a tolerance lies between 0 and 1").map(|()| tolerance)
        });
        let (tolerance, residual) = (tolerance.transpose()?, right - left);
        let limit = solve.limit.as_ref().map(|it| self.count(it)).transpose()?;
        Ok((
            known,
            Solve { unknown, residual, summands, iteration, preconditioner, tolerance, limit },
        ))
    }
}

/// Of the highest derivative of the unknown.
fn degree(expr: &Expr, unknown: usize) -> usize {
    let own = match expr {
        Expr::Apply(Differentiate(it), of) if of[0].mentions(unknown) => {
            1 + usize::from(it.is_second())
        }
        _ => 0,
    };
    own + expr.operands().iter().map(|it| degree(it, unknown)).max().unwrap_or(0)
}

fn linear_conditions(program: &Program, unknown: usize, span: Span) -> Result<()> {
    let field = &program.fields[unknown];
    let is_linear = field.boundary.rules.iter().all(|(place, rule)| {
        !place.condition.mentions(unknown)
            && !matches!(rule, Rule::Slope { offset, .. } if offset.mentions(unknown))
    });
    span.require(
        is_linear,
        format!("this equation is nonlinear, since a BOUND of `{}` is", field.name),
    )
}

fn method(
    program: &Program,
    summands: &[Summand],
    named: Option<&syntax::Text>,
) -> Result<(Iteration, Preconditioner)> {
    let is_symmetric = summands.iter().all(|it| is_symmetric(program, it));
    let suitable = if is_symmetric { Iteration::ConjugateGradients } else { Iteration::Bicgstab };
    let Some(syntax::Text { bytes, span }) = named else {
        let is_mild = stiffness(program, summands).is_some_and(|it| it <= MILD_STIFFNESS);
        return Ok((
            suitable,
            if is_mild { Preconditioner::Diagonal } else { Preconditioner::Multigrid },
        ));
    };
    match &bytes.to_ascii_lowercase()[..] {
        b"cg" if is_symmetric => Ok((suitable, Preconditioner::Diagonal)),
        b"cg" => Err(span.error("CG needs a symmetric equation, and this one is not").help(
            "first derivatives, varying factors outside a `div` and higher orders all break the \
             symmetry; leave out BY, or take 'BiCGSTAB'",
        )),
        b"bicgstab" => Ok((Iteration::Bicgstab, Preconditioner::Diagonal)),
        b"mg" | b"multigrid" => Ok((suitable, Preconditioner::Multigrid)),
        _ => Err(span.error("unknown method").help("there are 'CG', 'BiCGSTAB' and 'MG'")),
    }
}

/// Once each node's equation is weighted by the size of its cell.
fn is_symmetric(program: &Program, Summand { coefficient, operator }: &Summand) -> bool {
    let Expr::Apply(Differentiate(difference), operands) = operator else { return true };
    let is_even = |axis: usize| {
        program.mesh.axes[axis].is_periodic && program.mesh.axes[axis].grading.is_none()
    };
    difference.is_second()
        && operands[0].as_field().is_some()
        && !coefficient.varies()
        && (program.order == 2 || difference.axes(program.mesh.dimensions()).all(is_even))
}

/// Known only for constant coefficients on a uniform mesh.
fn stiffness(program: &Program, summands: &[Summand]) -> Option<f64> {
    let (mut own, mut couplings) = (0.0, 0.0);
    for Summand { coefficient, operator } in summands {
        let coefficient = coefficient.number().filter(|_| !program.mesh.is_graded())?;
        match operator {
            Expr::Apply(
                Differentiate(it @ (Difference::Second(_) | Difference::Laplacian)),
                of,
            ) => {
                of[0].as_field()?;
                let axes = &program.mesh.axes[it.axes(program.mesh.dimensions())];
                couplings -=
                    axes.iter().map(|it| 2.0 * coefficient / it.spacing().powi(2)).sum::<f64>();
            }
            _ => own += operator.as_field().map(|_| coefficient)?,
        }
    }
    Some(couplings / own).filter(|it| *it >= 0.0)
}
