//! A `SOLVE` is three functions for the solvers of `support/solvers.c` to call.
//!
//! Two are the equation itself, at its full order: the residual, and the operator. The third
//! assembles the preconditioner's matrix. All three weight a node by the size of its cell.

use super::Writer;
use super::arrays::{Content, Fact};
use super::assembly::has_drift;
use super::nest::Nest;
use super::text::{C, quote};
use crate::expr::{Expr, Variable, ZERO};
use crate::linear::Summand;
use crate::mesh::{Axis, Face};
use crate::program::{Iteration, Precision, Preconditioner, Solve};

impl Writer<'_> {
    pub(super) fn solve(&mut self, solve: &Solve) {
        let (unknown, trial) = (solve.unknown, self.trial(solve.unknown));
        let name = self.unique("equation");
        // What the iterations do not change is computed before them.
        self.need(Fact::Values(unknown));
        let needed = self.rehearse(|it| it.functions(solve, &name)).needed;
        let varies = |fact: &Fact| match *fact {
            Fact::Ghosts(array, _) if array == unknown || array == trial => true,
            Fact::Values(array) | Fact::Ghosts(array, _) => {
                matches!(&self.arrays[array].content, Content::Formula(it) if it.mentions(unknown) || it.mentions(trial))
            }
        };
        let (varying, lasting): (Vec<Fact>, Vec<Fact>) = needed.into_iter().partition(varies);
        lasting.into_iter().for_each(|it| self.need(it));
        self.state.fresh.retain(|it| !varying.contains(it));
        self.functions(solve, &name);

        // With no tolerance given, a solve may also end where rounding stops it.
        let (tolerance, enough) = match (&solve.tolerance, self.program.precision) {
            (Some(tolerance), _) => (self.uniform(tolerance).text, "0"),
            (None, Precision::Double) => ("1e-10".into(), "1e-3"),
            (None, Precision::Single) => ("1e-5".into(), "0.1"),
        };
        let span: i64 = self.program.mesh.axes.iter().map(|it| it.intervals).sum();
        let limit = match (&solve.limit, solve.preconditioner) {
            (Some(limit), _) => self.count(limit),
            (None, Preconditioner::Multigrid) => "5000".into(),
            (None, Preconditioner::Diagonal) => (1000 + 50 * span).to_string(),
        };
        self.emit(format!(
            "solve(&{name}, {}, {tolerance}, {enough}, {limit});",
            self.arrays[unknown].name
        ));
        self.change(Variable::Field(unknown));
        self.change(Variable::Field(trial));
    }

    fn functions(&mut self, solve: &Solve, name: &str) {
        let (unknown, trial) = (solve.unknown, self.trial(solve.unknown));
        let operator = solve.summands.iter().fold(ZERO, |all, it| all + it.clone().product());
        let operator = operator
            .replace(&mut |it| (it.as_field() == Some(unknown)).then(|| Expr::field(trial)));
        let repeats = std::mem::replace(&mut self.repeats, true);
        self.function(format!("{name}_residual(layer *to)"), |it| {
            it.weigh(unknown, &solve.residual)
        });
        self.function(format!("{name}_apply(layer *trial, layer *to)"), |it| {
            it.weigh(unknown, &operator)
        });
        self.function(format!("{name}_assemble(void)"), |it| it.assemble(solve));
        self.repeats = repeats;

        let iterate = match solve.iteration {
            Iteration::ConjugateGradients => "conjugate_gradients",
            Iteration::Bicgstab => "bicgstab",
        };
        let precondition = match solve.preconditioner {
            Preconditioner::Diagonal => ".precondition = divide_by_diagonal",
            Preconditioner::Multigrid if has_drift(solve) => {
                ".coarsen = coarsen_with_drift, .precondition = multigrid"
            }
            Preconditioner::Multigrid => ".coarsen = coarsen_evenly, .precondition = multigrid",
        };
        let floats =
            if self.may_float(solve) { ", .solve_if_floating = solve_floating" } else { "" };
        let definition = self.capture(|it| {
            it.emit(format!(
                "static const struct equation {name} = {{
                .line = {}, .unknown = {},
                .residual = {name}_residual, .apply = {name}_apply, .assemble = {name}_assemble,
                .iterate = {iterate}, {precondition}{floats}
                }};\n",
                it.line(),
                quote(it.program.fields[unknown].name.as_bytes())
            ));
        });
        self.state.functions.extend(definition);
    }

    /// Whether adding a constant to a solution may give another.
    pub(super) fn may_float(&self, solve: &Solve) -> bool {
        let is_plain =
            |it: &Summand| it.operator.operands().first().is_none_or(|it| it.as_field().is_some());
        let is_anchored =
            |it: &Summand| it.operator.as_field().is_some() && it.coefficient.number().is_some();
        self.arrays[solve.unknown].boundary.values().next().is_none()
            && solve.summands.iter().all(|it| is_plain(it) && !is_anchored(it))
    }

    fn function(&mut self, head: String, body: impl FnOnce(&mut Self)) {
        let fresh = self.state.fresh.clone();
        let lines = self.capture(|it| {
            it.emit(format!("static void {head}\n{{"));
            body(it);
            it.emit("}\n");
        });
        self.state.functions.extend(lines);
        self.state.fresh = fresh;
    }

    fn weigh(&mut self, unknown: usize, expr: &Expr) {
        let mut nest = Nest::free(self.program, &self.arrays[unknown].boundary);
        let value = self.number(expr, &mut nest);
        let value = self.unless_fixed(unknown, self.weighted(value, &nest), &nest);
        nest.store("to", value);
        self.emit(nest.loops());
    }

    pub(super) fn weighted(&self, value: C, nest: &Nest) -> C {
        let is_uneven = |&(number, axis): &(usize, &Axis)| {
            let touches = |it: Face| !axis.is_periodic && nest.edge(it) == axis.end(it.side);
            axis.grading.is_some() || Face::both(number).into_iter().any(touches)
        };
        let axes = self.program.mesh.axes.iter().enumerate().filter(is_uneven);
        axes.fold(value, |value, (axis, _)| value * nest.entry("shares", axis, 0))
    }

    pub(super) fn unless_fixed(&mut self, unknown: usize, value: C, nest: &Nest) -> C {
        match self.mask(self.arrays[unknown].boundary.fixed(&self.program.mesh)) {
            Some(mask) => self.read(mask, nest).nonzero().choose(C::atom("0"), value),
            None => value,
        }
    }
}
