//! The scheme.
//!
//! A time loop runs in batches of steps, with checks and progress between them. So its own body
//! is only sweeps, which the optimizer can tile in time.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::Writer;
use super::arrays::Fact;
use super::assign::Sparing;
use super::nest::Nest;
use super::text::{harmless, quote};
use crate::error::Span;
use crate::expr::{Expr, Variable};
use crate::program::{Action, Item, Repeat, Statement};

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
            self.check_number(&value, b"a value in the condition");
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
        let is_heavy = |it: &Statement| {
            matches!(it.action, Action::Repeat(_) | Action::Solve(_) | Action::Read { .. })
        };
        let is_batched = !repeat.body.iter().flat_map(Statement::all).any(is_heavy);
        let longest = if is_batched { LONGEST_BATCH } else { 1 };
        self.emit(format!(
            "struct loop {name} = {{ .line = {}, .steps = {steps}, .longest = {longest} }};",
            self.line()
        ));

        let watched = self.watch_stability(&repeat.body);
        let outer = self.prepared.clone();
        for (old, new) in self.preparable(&repeat.body) {
            let array = self.arrays[old].name.clone();
            self.branch(&format!("{name}.steps > 0"), |it| it.impose(new, &array), &[]);
            self.prepared.insert(old);
        }
        let step = if is_batched { name.replace("loop", "step") } else { format!("{name}.first") };
        let round = |writer: &mut Self| writer.round(repeat, &name, &step, span);
        let rehearsed = self.rehearse(round);
        let spoiled = self.spoiled_by(rehearsed.changed.clone());
        let is_tangled = self.is_tangled(&(&rehearsed.needed & &spoiled), &repeat.body);
        rehearsed.needed.difference(&spoiled).for_each(|&it| self.need(it));
        let lasting = &self.state.fresh - &spoiled;
        self.state.fresh = lasting.clone();

        self.emit(format!("while (next_batch(&{name})) {{"));
        if is_batched {
            self.keep_for_turning_back(&rehearsed.changed);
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
        self.check_batch(&repeat.body);
        self.emit("}");
        self.check_stability(watched, &name);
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

    fn print(&mut self, items: &[Item]) {
        let (mut formats, mut arguments) = (Vec::new(), Vec::new());
        for item in items {
            let (format, argument) = match item {
                Item::Text(text) => ("%s", quote(text)),
                Item::Value(it) => {
                    let (value, name) = (self.uniform(&it.value), self.unique("printed"));
                    self.emit(format!("const double {name} = {value};"));
                    self.check_number(&name, &self.excerpt(it.span));
                    ("%.17g", name)
                }
            };
            formats.push(format);
            arguments.push(argument);
        }
        self.emit(format!(
            "hide_progress();\nif (!is_spoiled)\nprintf(\"{}\\n\", {});",
            formats.join(" "),
            arguments.join(", ")
        ));
    }
}
