//! The scheme, and the checks that keep a NaN from passing for a result.
//!
//! A time loop runs in batches of steps, with checks and progress between them. So its own body
//! is only sweeps, which the optimizer can tile in time.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::Writer;
use super::arrays::Fact;
use super::assign::Sparing;
use super::nest::Nest;
use super::text::{harmless, quote};
use crate::error::Span;
use crate::expr::{Expr, Variable};
use crate::program::{Action, Assignment, Item, Repeat, Statement};

const LONGEST_BATCH: i64 = 256;

/// The nests of one step.
const MOST_TILED: usize = 5;

impl<'a> Writer<'a> {
    pub(super) fn initialize(&mut self) {
        for statement in &self.program.initial {
            let Action::Assign(all) = &statement.action else { continue };
            self.announce(statement.span);
            self.assign(all, Sparing::SteadyRegions);
            self.check_at_once(all);
        }
    }

    pub(super) fn block(&mut self, block: &'a [Statement]) {
        for Statement { action, span } in block {
            self.announce(*span);
            match action {
                Action::Assign(all) => {
                    self.assign(all, Sparing::AllRegions);
                    self.check_at_once(all);
                }
                Action::Repeat(repeat) => self.repeat(repeat),
                Action::Branch { condition, then, otherwise } => {
                    let condition = self.decide(condition);
                    self.branch(&condition, |it| it.block(then), otherwise);
                }
                Action::Solve(solve) => self.solve(solve),
                Action::Print(items) => self.print(items),
                Action::Write(write) => self.write_file(write),
                Action::Read { field, path } => self.read_file(*field, path),
            }
        }
    }

    fn announce(&mut self, span: Span) {
        self.span = span;
        self.emit("");
        for (number, text) in (self.line()..).zip(self.source[span.start..span.end].lines()) {
            self.emit(format!("// {number}: {}", harmless(text)));
        }
    }

    fn branch(
        &mut self,
        condition: &str,
        then: impl FnOnce(&mut Self),
        otherwise: &'a [Statement],
    ) {
        let before = self.state.fresh.clone();
        self.emit(format!("if ({condition}) {{"));
        then(self);
        let after = std::mem::replace(&mut self.state.fresh, before);
        if !otherwise.is_empty() {
            self.emit("} else {");
            self.block(otherwise);
        }
        self.emit("}");
        self.state.fresh = &self.state.fresh & &after;
    }

    /// A NaN must not decide.
    fn decide(&mut self, condition: &Expr) -> String {
        self.state.collapsed.clear();
        let condition = self.condition(condition, &mut Nest::default());
        for value in std::mem::take(&mut self.state.collapsed) {
            self.check_number(&value, b"a value in the condition", &self.step());
        }
        condition.text
    }

    pub(super) fn count(&mut self, count: &Expr) -> String {
        match count.number() {
            Some(count) => count.to_string(),
            None => format!("as_count({}, {})", self.line(), self.uniform(count)),
        }
    }

    fn repeat(&mut self, repeat: &'a Repeat) {
        let (span, name) = (self.span, self.unique("loop"));
        let steps = repeat.count.as_ref().map_or("ENDLESS".into(), |it| self.count(it));
        let is_heavy = |it: &Statement| matches!(it.action, Action::Repeat(_) | Action::Solve(_));
        let is_batched = !repeat.body.iter().flat_map(Statement::all).any(is_heavy);
        let longest = if is_batched { LONGEST_BATCH } else { 1 };
        self.emit(format!(
            "struct loop {name} = {{ .line = {}, .steps = {steps}, .longest = {longest} }};",
            self.line()
        ));

        let outer = self.prepared.clone();
        for (old, new) in self.preparable(&repeat.body) {
            let array = self.arrays[old].name.clone();
            self.branch(&format!("{name}.steps > 0"), |it| it.impose(new, &array), &[]);
            self.prepared.insert(old);
        }
        let step = if is_batched { name.replace("loop", "step") } else { format!("{name}.first") };
        let round = |writer: &mut Self| writer.round(repeat, &name, &step, span);
        let rehearsed = self.rehearse(round);
        let spoiled = self.spoiled_by(rehearsed.changed);
        let is_tangled = self.is_tangled(&(&rehearsed.needed & &spoiled), &repeat.body);
        rehearsed.needed.difference(&spoiled).for_each(|&it| self.need(it));
        let lasting = &self.state.fresh - &spoiled;
        self.state.fresh = lasting.clone();

        self.emit(format!("while (next_batch(&{name})) {{"));
        if is_batched {
            self.emit(format!(
                "const long first = {name}.first, last = {name}.last;
                for (long {step} = first; {step} <= last; {step}++) {{"
            ));
            if is_tangled {
                self.emit("show_progress(0, 0, 0);");
            }
        }
        round(self);
        if is_batched {
            self.emit("}");
        }
        let mut assigned = BTreeMap::new();
        gather_assigned(&repeat.body, &mut assigned);
        for (variable, span) in assigned {
            self.span = span;
            self.check(variable, "0");
        }
        self.emit("}");
        (self.state.fresh, self.prepared) = (lasting, outer);
    }

    /// Whether a body that renews these facts is a poor prospect for time tiles, which would take
    /// long to compile. Its steps then show progress one by one, and each nest is planned alone.
    fn is_tangled(&self, renewed: &BTreeSet<Fact>, body: &[Statement]) -> bool {
        let (mesh, reach) = (&self.program.mesh, self.program.reach);
        let is_far = |fact: &Fact| match fact {
            Fact::Ghosts(_, face) => {
                reach > 1 || mesh.dimensions() > 2 || mesh.axes[face.axis].is_periodic
            }
            Fact::Values(_) => false,
        };
        let nests = |fact: &Fact| match *fact {
            Fact::Values(array) if self.has_constant_values(array) => 0,
            Fact::Values(array) => self.arrays[array].boundary.values().count().max(1),
            Fact::Ghosts(..) => 1,
        };
        let targets = body.iter().flat_map(Statement::all).flat_map(Statement::targets);
        let sweeps = targets.filter(|it| matches!(it, Variable::Field(_))).count();
        renewed.iter().any(is_far) || sweeps + renewed.iter().map(nests).sum::<usize>() > MOST_TILED
    }

    fn round(&mut self, repeat: &'a Repeat, name: &str, step: &str, span: Span) {
        let repeats = std::mem::replace(&mut self.repeats, true);
        self.change(Variable::Step(self.steps.len()));
        self.steps.push(step.into());
        self.block(&repeat.body);
        self.span = span;
        if let Some(until) = &repeat.until {
            self.announce(span);
            let condition = self.decide(until);
            let leave = if step.starts_with(name) { "" } else { "\nbreak;" };
            self.emit(format!(
                "if ({condition}) {{\n{name}.steps = {name}.last = {step};{leave}\n}}"
            ));
        }
        self.steps.pop();
        self.repeats = repeats;
    }

    /// The innermost loop's count, or 0.
    pub(super) fn step(&self) -> String {
        self.steps.last().cloned().unwrap_or("0".into())
    }

    /// In a loop, all but the results of reductions wait for the end of the batch.
    fn check_at_once(&mut self, all: &[Assignment]) {
        for Assignment { target, value } in all.iter().filter(|it| may_fail(it)) {
            let reduces =
                value.parts().any(|it| matches!(it, Expr::Apply(it, _) if it.collapses()));
            if self.steps.is_empty() || (reduces && matches!(target, Variable::Scalar(_))) {
                self.check(*target, &self.step());
            }
        }
    }

    /// A step of 0 stands for the whole batch.
    pub(super) fn check(&mut self, variable: Variable, step: &str) {
        match variable {
            Variable::Field(field) => {
                self.check_array(field, self.program.fields[field].name.as_bytes(), step)
            }
            Variable::Scalar(it) => {
                self.check_number(&self.scalar_name(it), self.program.scalars[it].as_bytes(), step)
            }
            Variable::Step(_) => {}
        }
    }

    pub(super) fn check_array(&mut self, array: usize, title: &[u8], step: &str) {
        self.emit(format!(
            "check_field({}, {}, {}, {step});",
            self.line(),
            quote(title),
            self.arrays[array].name
        ));
    }

    fn check_number(&mut self, value: &str, title: &[u8], step: &str) {
        self.emit(format!(
            "if (!(fabs({value}) <= LARGEST))\nnot_finite({}, {}, {step});",
            self.line(),
            quote(title)
        ));
    }

    fn print(&mut self, items: &[Item]) {
        let (mut formats, mut arguments) = (Vec::new(), Vec::new());
        for item in items {
            let (format, argument) = match item {
                Item::Text(text) => ("%s", quote(text)),
                Item::Value(it) => {
                    let (value, name) = (self.uniform(&it.value), self.unique("printed"));
                    self.emit(format!("const double {name} = {value};"));
                    self.check_number(&name, &self.excerpt(it.span), &self.step());
                    ("%.17g", name)
                }
            };
            formats.push(format);
            arguments.push(argument);
        }
        self.emit(format!(
            "hide_progress();\nprintf(\"{}\\n\", {});",
            formats.join(" "),
            arguments.join(", ")
        ));
    }
}

/// A constant or a copy is as finite as it ever was.
fn may_fail(assignment: &Assignment) -> bool {
    !matches!(assignment.value, Expr::Variable(_))
        && assignment.value.number().is_none_or(|it| it.abs() > 1e38)
}

/// What a loop's body computes outside its inner loops, and where it last does.
fn gather_assigned(block: &[Statement], assigned: &mut BTreeMap<Variable, Span>) {
    for Statement { action, span } in block {
        match action {
            Action::Assign(all) => {
                assigned.extend(all.iter().filter(|it| may_fail(it)).map(|it| (it.target, *span)))
            }
            Action::Branch { then, otherwise, .. } => {
                gather_assigned(then, assigned);
                gather_assigned(otherwise, assigned);
            }
            _ => {}
        }
    }
}
