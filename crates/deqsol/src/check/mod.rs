//! From syntax to a program: looks up names, and refuses what has no meaning.

mod bounds;
mod calculus;
mod coverage;
mod kinds;
mod leapfrog;
mod resolve;
mod solve;
mod statements;

use std::collections::BTreeMap;

use crate::error::{Error, Result, Span};
use crate::expr::{Expr, Variable};
use crate::mesh::{Axis, Face};
use crate::program::{Field, Precision, Program};
use crate::syntax::{Definition, Division, File, Interval, Name, Term};
use crate::{Override, parse};

const MOST_INTERVALS: f64 = (1u64 << 32) as f64;
const MOST_GRADED_INTERVALS: i64 = 1 << 22;
/// The optimizer takes no more.
const MOST_NODES: f64 = (1u64 << 37) as f64;

/// The time, if the source gives the name no other meaning.
const TIME: &str = "t";

#[derive(Default)]
struct Checker {
    program: Program,
    names: BTreeMap<String, Expr>,
    /// The names that can be assigned.
    variables: BTreeMap<String, Variable>,
    /// Around the statement at hand.
    loops: usize,
    /// The face on which `dn` is taken.
    normal: Option<Face>,
    /// Where the time is first read, as long as nothing sets it.
    idle_time: Option<Span>,
}

pub fn check(file: &File, overrides: &[Override]) -> Result<Program> {
    let mut checker = Checker::default();
    checker.constants(file, overrides)?;
    checker.settings(file)?;
    checker.mesh(file)?;
    checker.variables(file)?;
    for Definition { name, value } in &file.formulas {
        let value = checker.resolve(value)?;
        checker.declare(name, value)?;
    }
    file.bounds.iter().try_for_each(|it| checker.bound(it))?;
    checker.program.initial =
        file.initial.iter().map(|it| checker.initial(it)).collect::<Result<_>>()?;
    checker.program.scheme = checker.block(&file.scheme)?;
    checker.time_advances()?;
    checker.scalars_are_set(file)?;

    let mut program = checker.program;
    leapfrog::merge_copies(&mut program);
    coverage::check_steps(&program)?;
    Ok(program)
}

impl Checker {
    fn declare(&mut self, name: &Name, meaning: Expr) -> Result<()> {
        let is_new = self.names.insert(name.text.clone(), meaning).is_none();
        name.span.require(is_new, format!("`{}` is already defined", name.text))
    }

    fn constants(&mut self, file: &File, overrides: &[Override]) -> Result<()> {
        let names = || file.constants.iter().map(|it| it.name.text.as_str());
        if let Some(Override { name, .. }) =
            overrides.iter().find(|it| !names().any(|own| own == it.name))
        {
            let message = format!("-D {name}: there is no CONST of that name");
            return Err(Error { span: None, message, help: None }.suggest(name, names()));
        }
        for Definition { name, value } in &file.constants {
            let axes = file.domain.iter().map(|it| &it.axis);
            let is_used = |it: &&Name| value.names().contains(&it.text.as_str());
            if let Some(Name { text, .. }) = axes.chain(&file.variables).find(is_used) {
                let error = value.span.error(format!("a CONST cannot depend on `{text}`"));
                return Err(error.help("`LET` gives a name to a formula that varies"));
            }
            let number = match overrides.iter().rfind(|it| it.name == name.text) {
                Some(Override { name, value }) => {
                    parse::term(value).and_then(|it| self.constant(&it)).map_err(|error| {
                        let message = format!("-D {name}={value}: {}", error.message);
                        Error { span: None, message, ..error }
                    })?
                }
                None => self.constant(value)?,
            };
            self.declare(name, Expr::Number(number))?;
        }
        Ok(())
    }

    fn settings(&mut self, file: &File) -> Result<()> {
        self.program.order = 2;
        if let Some(term) = &file.order {
            let order = self.constant(term)?;
            term.span.require([2.0, 4.0, 8.0].contains(&order), "the order must be 2, 4 or 8")?;
            self.program.order = order as usize;
        }
        self.program.reach = self.program.order as i64 / 2;
        if let Some(Name { text, span }) = &file.precision {
            self.program.precision = match text.to_lowercase().as_str() {
                "single" => Precision::Single,
                "double" => Precision::Double,
                _ => return Err(span.error("the precision must be `SINGLE` or `DOUBLE`")),
            };
        }
        Ok(())
    }

    fn mesh(&mut self, file: &File) -> Result<()> {
        file.start.require(!file.domain.is_empty(), "there is no DOMAIN before the scheme")?;
        let divided = || file.mesh.iter().map(|it| &it.intervals.name);
        let axes = || file.domain.iter().map(|it| it.axis.text.as_str());
        if let Some(Name { text, span }) =
            divided().chain(&file.periodic).find(|it| !axes().any(|axis| axis == it.text))
        {
            return Err(span
                .error(format!("`{text}` is no axis of the DOMAIN"))
                .suggest(text, axes()));
        }
        for (number, interval) in file.domain.iter().enumerate() {
            let Name { text, span } = &interval.axis;
            span.require(number < 3, "a DOMAIN has at most three axes")?;
            let mut divisions = file.mesh.iter().filter(|it| it.intervals.name.text == *text);
            let division = divisions
                .next()
                .ok_or_else(|| span.error(format!("there is no MESH for `{text}`")))?;
            if let Some(again) = divisions.next() {
                return Err(again
                    .intervals
                    .name
                    .span
                    .error(format!("`{text}` has a MESH already")));
            }
            self.declare(&interval.axis, Expr::Coordinate(number))?;
            let is_periodic = file.periodic.iter().any(|it| it.text == *text);
            let axis = Axis { is_periodic, ..self.axis(interval, division)? };
            self.program.mesh.axes.push(axis);
        }
        let (span, nodes) = (file.mesh[0].intervals.value.span, self.program.mesh.nodes());
        self.program.mesh_span = span;
        span.require(
            nodes <= MOST_NODES,
            format!("the mesh is too large for memory: it has {nodes:.2e} nodes"),
        )
    }

    fn axis(&mut self, interval: &Interval, division: &Division) -> Result<Axis> {
        let (low, high) = (self.constant(&interval.low)?, self.constant(&interval.high)?);
        interval.low.span.to(interval.high.span).require(low < high, "this interval is empty")?;
        let term = &division.intervals.value;
        let (count, least) = (whole(self.constant(term)?, term)?, self.program.order);
        term.span
            .require(count >= least as f64, format!("an axis needs at least {least} intervals"))?;
        let message =
            format!("the mesh is too large for memory: this axis has {count:.2e} intervals");
        term.span.require(count <= MOST_INTERVALS, message)?;
        let (name, intervals) = (interval.axis.text.clone(), count as i64);
        let mut axis = Axis { name, low, high, intervals, grading: None, is_periodic: false };
        let Some(term) = &division.grading else { return Ok(axis) };

        let own = Expr::Coordinate(self.program.mesh.dimensions());
        let grading = self.resolve(term)?;
        let is_own = grading.parts().all(|it| *it == own || !matches!(it, Expr::Coordinate(_)));
        term.span
            .require(is_own, format!("a grading must be a function of `{}` alone", axis.name))?;
        let message = format!("a graded axis has at most {MOST_GRADED_INTERVALS} intervals");
        term.span.require(intervals <= MOST_GRADED_INTERVALS, message)?;
        axis.grading = Some(grading.replace(&mut |it| (*it == own).then_some(Expr::Coordinate(0))));
        let rises = (0..=intervals).map(|it| axis.node(it)).is_sorted_by(|a, b| a < b);
        term.span.require(rises, "a grading must rise, or fall, all along its axis")?;
        Ok(axis)
    }

    fn variables(&mut self, file: &File) -> Result<()> {
        let fields = kinds::fields(file);
        for name in &file.variables {
            let variable = if fields.contains(name.text.as_str()) {
                let (name, boundary, bound_span) =
                    (name.text.clone(), Default::default(), name.span);
                self.program.fields.push(Field { name, boundary, bound_span });
                Variable::Field(self.program.fields.len() - 1)
            } else {
                self.scalar(&name.text)
            };
            self.declare(name, Expr::Variable(variable))?;
            self.variables.insert(name.text.clone(), variable);
        }
        if !self.names.contains_key(TIME) && file.formulas.iter().all(|it| it.name.text != TIME) {
            let time = self.scalar(TIME);
            self.variables.insert(TIME.into(), time);
        }
        Ok(())
    }

    fn scalar(&mut self, name: &str) -> Variable {
        self.program.scalars.push(name.into());
        Variable::Scalar(self.program.scalars.len() - 1)
    }

    /// A forgotten `dt = …` would leave the solution as it was.
    fn scalars_are_set(&self, file: &File) -> Result<()> {
        let statements = self.program.initial.iter().chain(&self.program.scheme);
        let all = Vec::from_iter(statements.flat_map(|it| it.all()));
        for name in &file.variables {
            let variable = self.variables[&name.text];
            let is_read = all
                .iter()
                .flat_map(|it| it.expressions())
                .any(|it| it.variables().contains(&variable));
            let is_set = all.iter().any(|it| it.targets().contains(&variable));
            if matches!(variable, Variable::Scalar(_)) && is_read && !is_set {
                let error =
                    name.span.error(format!("`{}` is used, but nothing sets it", name.text));
                return Err(error.help("give it a value with INIT, or make it a CONST"));
            }
        }
        Ok(())
    }

    /// A time that stands still would give wrong numbers in silence.
    fn time_advances(&self) -> Result<()> {
        let all = self.program.initial.iter().chain(&self.program.scheme).flat_map(|it| it.all());
        let is_set =
            all.flat_map(|it| it.targets()).any(|it| self.variables.get(TIME) == Some(&it));
        match self.idle_time {
            Some(span) if !is_set => Err(span
                .error("the time `t` is used, but nothing advances it")
                .help("add `t = t + dt;` to the loop")),
            _ => Ok(()),
        }
    }

    fn constant(&mut self, term: &Term) -> Result<f64> {
        self.resolve(term)?.number().ok_or_else(|| term.span.error("this must be a constant"))
    }
}

/// A quotient such as `0.3 / 0.1` counts.
fn whole(value: f64, term: &Term) -> Result<f64> {
    if value >= 0.0 && (value - value.round()).abs() <= 1e-12 * value {
        return Ok(value.round());
    }
    let error = term.span.error(format!("this is {value}, which is no count"));
    Err(error.help("a count is a whole number, 0 or more; `round` and `ceil` give whole numbers"))
}
