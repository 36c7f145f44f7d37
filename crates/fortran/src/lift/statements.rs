//! Loops, branches, jumps and scalar assignments.

use super::arrays::Touch;
use super::interface::Interface;
use super::trips::Trips;
use super::variables::spelled;
use super::{Binding, Value, Writer, c_type};
use crate::Lifting;
use crate::names::{Scalar, Type};
use crate::syntax::expr::{Argument, Expr, Part, joined};
use crate::syntax::lines::marker;
use crate::syntax::text::words;
use crate::syntax::tree::{Arm, Control, Do, Header, Kind, Other, Range, Scoping, Stmt};
use std::collections::{BTreeMap, BTreeSet};
use std::mem::{replace, take};

/// Where a callee hands back its results.
pub const RETURN: &str = "__parac_return;";
/// gfortran may write out a loop with no more trips than this, and then knows its counter.
pub const UNROLLED: i64 = 16;

pub struct OpenLoop {
    name: Option<String>,
    /// That of the `CONTINUE` which ends it.
    last_label: Option<u32>,
    /// The C labels of its end and of the end of its body, once they are needed.
    jumps: [Option<String>; 2],
}

/// A C label for each label of a block to which it jumps.
pub fn labels(block: &[Stmt], interface: &mut Interface) -> BTreeMap<u32, String> {
    let all = || block.iter().flat_map(Stmt::all);
    let own: BTreeSet<_> = all().filter_map(|it| it.label).collect();
    let targets =
        all().filter_map(|it| if let Kind::Goto(label) = it.kind { Some(label) } else { None });
    let targets = &targets.collect::<BTreeSet<_>>() & &own;
    targets.into_iter().map(|it| (it, interface.fresh(&format!("label{it}")))).collect()
}

/// The names that some code may assign. With `t%x` comes `t`.
pub fn changed(block: &[Stmt]) -> BTreeSet<String> {
    let names = |place: &Expr| match place {
        Expr::Path(parts) if !place.has_call() => vec![parts[0].name.clone(), spelled(parts)],
        _ => Vec::new(),
    };
    let own = |it: &Stmt| match &it.kind {
        Kind::Call(_, arguments) => {
            arguments.iter().flat_map(Argument::exprs).flat_map(names).collect()
        }
        Kind::Assign(place, _) => names(place),
        _ => Vec::from_iter(it.assigns().map(str::to_owned)),
    };
    block.iter().flat_map(Stmt::all).flat_map(own).collect()
}

pub fn has_jumps(block: &[Stmt]) -> bool {
    block.iter().flat_map(Stmt::all).any(is_jump)
}

fn is_jump(stmt: &Stmt) -> bool {
    matches!(stmt.kind, Kind::Exit(_) | Kind::Cycle(_) | Kind::Goto(_) | Kind::Return)
}

impl Writer<'_, '_> {
    pub fn block(&mut self, block: &[Stmt]) -> Lifting<()> {
        block.iter().try_for_each(|it| self.stmt(it))
    }

    pub fn write(&mut self, stmt: &Stmt, text: &str) {
        self.code += &format!("{}{}{text}\n", marker(&stmt.place), take(&mut self.ahead));
    }

    pub fn stmt(&mut self, stmt: &Stmt) -> Lifting<()> {
        let start = self.code.len();
        self.kind(stmt).map_err(|what| match what.starts_with("line ") {
            true => what,
            false => format!("line {} has {what}", stmt.place.line),
        })?;
        self.nest.certainty.has_jumped |= is_jump(stmt);
        let is_last = |label| self.loops.last().is_some_and(|it| it.last_label == Some(label));
        if let Some(label) =
            stmt.label.filter(|&it| !is_last(it)).and_then(|it| self.labels.get(&it))
        {
            self.code.insert_str(start, &format!("{label}: ;\n"));
        }
        Ok(())
    }

    fn kind(&mut self, stmt: &Stmt) -> Lifting<()> {
        let text = match &stmt.kind {
            Kind::Assign(Expr::Path(parts), value) => return self.assignment(stmt, parts, value),
            Kind::Do(it) => return self.do_loop(stmt, it),
            Kind::If(arms) if self.update(stmt, arms)? => return Ok(()),
            Kind::If(arms) => return self.arms(stmt, arms, &mut |this, block| this.block(block)),
            Kind::Where(arms) => return self.masked(stmt, arms),
            Kind::Forall(header, body) => return self.forall(stmt, header, body),
            Kind::Call(name, arguments) => {
                self.call(name, arguments)?.map_or_else(|it| it, |it| it.text) + ";"
            }
            Kind::Exit(name) | Kind::Cycle(name) => {
                let is_it = |it: &OpenLoop| name.is_none() || it.name == *name;
                let at = self.loops.iter().rposition(is_it).ok_or("a jump out of the loop")?;
                self.jump(at, usize::from(matches!(stmt.kind, Kind::Cycle(_))))
            }
            Kind::Goto(label) => {
                match self.loops.iter().rposition(|it| it.last_label == Some(*label)) {
                    Some(at) => self.jump(at, 1),
                    None if self.ends_a_loop(*label) => return Err("a jump into a loop".into()),
                    None => {
                        format!("goto {};", self.labels.get(label).ok_or("a jump out of the loop")?)
                    }
                }
            }
            Kind::Return if !self.is_root() => RETURN.into(),
            Kind::Return => return Err("a `RETURN`".into()),
            Kind::Continue => return Ok(()),
            Kind::Other(Other { scoping: Some(Scoping::Block(_)), blocks, .. }) => {
                return self.scoped(stmt, &blocks[0]);
            }
            Kind::Other(Other { scoping: Some(Scoping::Associate(pairs)), blocks, .. }) => {
                return self.associate(pairs, &blocks[0]);
            }
            Kind::Assign(place, _) => return Err(format!("an assignment to `{place}`")),
            Kind::Other(it) => {
                return Err(format!("{}, which parac leaves to gfortran", it.described()));
            }
        };
        self.write(stmt, &text);
        Ok(())
    }

    /// A `BLOCK`.
    fn scoped(&mut self, stmt: &Stmt, body: &[Stmt]) -> Lifting<()> {
        let scope = self.procedure.scope_in(stmt).filter(|it| !it.keeps_locals && !it.is_open);
        let outer = replace(
            &mut self.scope,
            scope.ok_or("a `BLOCK` whose variables may keep their values")?,
        );
        let (names, assigned, declarations) =
            (self.inner.clone(), self.assigned.clone(), take(&mut self.declarations));
        let (own, saw_call_site, start) = (&self.scope.own, self.sees_call_site, self.code.len());
        self.inner.retain(|name, _| !own.contains_key(name));
        self.sees_call_site = false;
        let outer_releases = take(&mut self.releases);
        self.declare_locals(body)?;
        let releases = replace(&mut self.releases, outer_releases);
        (releases.is_empty() || !has_jumps(body))
            .then_some(())
            .ok_or("a jump in a `BLOCK` with an automatic array")?;
        self.sees_call_site = saw_call_site && own.keys().all(|it| self.inner.contains_key(it));
        self.block(body)?;
        let declarations = replace(&mut self.declarations, declarations);
        self.code.insert_str(start, &format!("{}{{ {declarations}\n", marker(&stmt.place)));
        self.write(stmt, &(releases + "}"));
        self.assigned.retain(|it| !own.contains_key(it) || assigned.contains(it));
        (self.scope, self.inner, self.sees_call_site) = (outer, names, saw_call_site);
        Ok(())
    }

    fn ends_a_loop(&self, label: u32) -> bool {
        let mut all = self.procedure.body.iter().flatten().flat_map(Stmt::all);
        all.any(|it| matches!(&it.kind, Kind::Do(it) if last_label(it) == Some(label)))
    }

    /// To the end of an open loop (0), or of its body (1).
    fn jump(&mut self, at: usize, which: usize) -> String {
        if at + 1 == self.loops.len() {
            return ["break;", "continue;"][which].into();
        }
        format!(
            "goto {};",
            self.loops[at].jumps[which].get_or_insert_with(|| self.nest.interface.fresh("onward"))
        )
    }

    pub fn arms(
        &mut self,
        stmt: &Stmt,
        arms: &[Arm],
        inside: &mut dyn FnMut(&mut Self, &[Stmt]) -> Lifting<()>,
    ) -> Lifting<()> {
        let depth = self.nest.certainty.around.len();
        for (at, (test, block)) in arms.iter().enumerate() {
            if at > 0 {
                self.write(stmt, "} else {");
            }
            if let Some(test) = test {
                let test = self.test(test)?;
                self.write(stmt, &format!("if ({test}) {{"));
            }
            self.nest.certainty.around.push(Trips::Guessed);
            inside(self, block)?;
        }
        self.nest.certainty.around.truncate(depth);
        let tests = arms.iter().filter(|it| it.0.is_some()).count();
        self.write(stmt, &"}".repeat(tests));
        Ok(())
    }

    fn assignment(&mut self, stmt: &Stmt, parts: &[Part], value: &Expr) -> Lifting<()> {
        if self.scope.rank(parts).is_some_and(|it| it > 0) {
            return self.simultaneous(stmt, None, parts, value);
        }
        let text = match self.complex_part(parts) {
            Some((number, part)) => self.store_part(number, part, value)?,
            None => self.store(parts, value)?,
        };
        self.write(stmt, &text);
        Ok(())
    }

    /// Assigns a scalar, or the element at which the lanes are.
    pub fn store(&mut self, parts: &[Part], value: &Expr) -> Lifting<String> {
        let is_recurrence = reads(value, parts);
        let value = self.value(value)?;
        let target = self.target(parts, value.varies || is_recurrence)?;
        self.nest.computed.extend((!is_recurrence).then(|| target.text.clone()));
        Ok(format!("{} = {};", target.text, value.assigned_to(&target)?))
    }

    pub fn target(&mut self, parts: &[Part], varies: bool) -> Lifting<Value> {
        let Binding::Array(array) = self.binding(parts)? else {
            return self.scalar_target(parts, varies);
        };
        let subscripts = self.subscripts(&array, parts)?;
        self.nest.varying.extend((varies && !array.has_initial_values).then(|| array.name.clone()));
        let target = Value { text: array.element(&subscripts), ty: array.ty, varies };
        self.touched.push(Touch {
            array,
            subscripts: Some(subscripts),
            is_write: true,
            is_outside: false,
        });
        Ok(target)
    }

    fn do_loop(&mut self, stmt: &Stmt, it: &Do) -> Lifting<()> {
        let directive = it.directive.as_deref().unwrap_or_default();
        if directive.starts_with("serial") {
            return Err("a loop that a directive keeps serial".into());
        }
        let (start, touched, trips, names) =
            (self.code.len(), self.touched.len(), self.trips[0].len(), self.inner.clone());
        let depth = self.nest.certainty.around.len();
        let (opening, closing) = match &it.control {
            Control::Counted(range) => self.counted(range, &changed(&it.body))?,
            Control::While(test) => {
                self.repeat(Trips::Guessed);
                let head = match (self.test(test)?, take(&mut self.ahead)) {
                    (test, ahead) if ahead.is_empty() => format!("while ({test}) {{"),
                    (test, ahead) => format!("for (;;) {{ {ahead}if (!{test}) break;"),
                };
                self.nest.certainty.around.push(Trips::Guessed);
                (head, "}".into())
            }
            Control::Concurrent(header) if header.ranges.len() > 1 && accumulates(&it.body) => {
                return Err("a sum over several counters, whose order gfortran chooses".into());
            }
            Control::Concurrent(header) => self.concurrent(header, &changed(&it.body))?,
        };
        let ahead = take(&mut self.ahead);
        self.loops.push(OpenLoop {
            name: it.name.clone(),
            last_label: last_label(it),
            jumps: [None, None],
        });
        self.block(&it.body)?;
        let jumps = self.loops.pop().expect("pushed above").jumps;
        let [after, last] = jumps.map(|it| it.map(|it| format!("{it}: ; ")).unwrap_or_default());
        self.write(stmt, &format!("{last}{closing} {after}"));
        self.trips[0].truncate(trips);
        self.nest.certainty.around.truncate(depth);
        if let Control::Concurrent(header) = &it.control {
            self.forget(header, &names);
        }
        let (before, head) = opening.split_at(opening.find("for (").unwrap_or(0));
        let word = if directive.starts_with("parallel") {
            self.word(directive, touched)
        } else {
            String::new()
        };
        self.code.insert_str(
            start,
            &format!("{0}{ahead}{before}\n{word}{0}{head}\n", marker(&stmt.place)),
        );
        Ok(())
    }

    /// The pragmas for a directive: no two iterations meet in an array that no clause names.
    fn word(&self, directive: &str, touched: usize) -> String {
        let written =
            self.touched[touched..].iter().filter(|it| it.is_write).map(|it| &it.array.name);
        let shared =
            written.filter(|name| words(directive).all(|it| it != name.trim_end_matches('_')));
        let facts = BTreeSet::from_iter(shared)
            .into_iter()
            .map(|it| format!("#pragma parac distinct {it}\n"));
        format!("#pragma parac hot\n{}", joined(facts, ""))
    }

    /// The text before and after the body. Fortran computes the bounds once.
    fn counted(&mut self, range: &Range, changed: &BTreeSet<String>) -> Lifting<(String, String)> {
        let scope = self.scope;
        let (touched, one) = (self.touched.len(), Expr::parse("1"));
        let (to_expr, step_expr) = (&range.to, range.step.as_ref().unwrap_or(&one));
        let (from, to, step) =
            (self.value(&range.from)?, self.value(to_expr)?, self.value(step_expr)?);
        let is_short = scope
            .integer(&range.from)
            .zip(scope.integer(to_expr))
            .is_some_and(|it| it.0.abs_diff(it.1) < UNROLLED as u64);
        let counter = self
            .scalar_target(&[Part { name: range.counter.clone(), arguments: None }], !is_short)?;
        let (name, ty) = (counter.text, counter.ty);
        matches!(ty, Scalar::Integer(4 | 8))
            .then_some(())
            .ok_or("a counter that is real or narrow")?;
        let direction = scope.integer(step_expr);
        let sign = direction.unwrap_or(1).signum();
        let trips = self.trips_of(range, step_expr);
        self.nest.certainty.around.push(trips.clone());
        self.repeat(trips);
        let (from, to, step, c) = (from.to(ty), to.to(ty), step.to(ty), c_type(ty));
        if direction.is_none() {
            let (left, by) =
                (self.nest.interface.fresh("trips"), self.nest.interface.fresh("step"));
            let first =
                format!("{c} {by} = {step}; long {left} = ((long){to} - {from} + {by}) / {by};");
            return Ok((
                format!(
                    "{{ {first} for ({name} = {from}; {left} > 0; {left}--, {name} += {by}) {{"
                ),
                "} }".into(),
            ));
        }
        let relation = if sign > 0 { "<=" } else { ">=" };
        let head = |to: &str| {
            format!("for ({name} = {from}; {name} {relation} {to}; {name} += {step}) {{")
        };
        let names = to_expr.mentions();
        let may_change = self.touched.len() > touched
            || !names.is_disjoint(changed)
            || names.contains(&range.counter);
        if may_change || to_expr.has_call() && !self.is_settled(to_expr) {
            let last = self.nest.interface.fresh("last");
            return Ok((format!("{{ {c} {last} = {to}; {}", head(&last)), "} }".into()));
        }
        Ok((head(&to), "}".into()))
    }

    /// The loops of a `FORALL` or a `DO CONCURRENT`, the first innermost as in gfortran.
    pub fn concurrent(
        &mut self,
        header: &Header,
        changed: &BTreeSet<String>,
    ) -> Lifting<(String, String)> {
        let (mut opening, mut closing, touched) =
            (String::new(), String::new(), self.touched.len());
        for range in header.ranges.iter().rev() {
            // Inner bounds are computed again for each outer iteration.
            let is_steady = range.exprs().all(|it| it.mentions().is_disjoint(changed));
            is_steady.then_some(()).ok_or("bounds that the loop changes")?;
            let ty = self.counter_type(&range.counter)?;
            let name = self.variable(&range.counter, ty);
            self.inner.insert(range.counter.clone(), Binding::Scalar(name, ty));
            let (before, after) = self.counted(range, changed)?;
            (opening, closing) = (opening + &before + " ", after + " " + &closing);
        }
        (self.touched.len() == touched).then_some(()).ok_or("bounds that come from an array")?;
        if let Some(mask) = &header.mask {
            let test = self.test(mask)?;
            self.nest.certainty.around.push(Trips::Guessed);
            (opening, closing) =
                (format!("{opening}{}if ({test}) {{", take(&mut self.ahead)), closing + "}");
        }
        Ok((opening, closing))
    }

    fn counter_type(&self, name: &str) -> Lifting<Scalar> {
        match self.scope.variable(name).map(|it| &it.ty) {
            Some(Type::Scalar(ty)) => Ok(*ty),
            _ => Err(format!("the counter `{name}`, of a type that parac does not know")),
        }
    }

    /// The counters of a header are its own. `outer` is what names meant before it.
    pub fn forget(&mut self, header: &Header, outer: &BTreeMap<String, Binding>) {
        for Range { counter, .. } in &header.ranges {
            self.inner.remove(counter);
            self.inner.extend(outer.get(counter).map(|it| (counter.clone(), it.clone())));
        }
    }
}

impl Value {
    pub(super) fn assigned_to(&self, target: &Self) -> Lifting<String> {
        let is_logical = |it: &Self| matches!(it.ty, Scalar::Logical(_));
        (is_logical(self) == is_logical(target))
            .then(|| self.to(target.ty))
            .ok_or("a conversion of a logical".into())
    }
}

/// Whether a value names this variable or component.
fn reads(value: &Expr, place: &[Part]) -> bool {
    let is_it = |it: &Expr| match it {
        Expr::Path(parts) => parts.get(..place.len()).map(spelled) == Some(spelled(place)),
        _ => false,
    };
    value.all().into_iter().any(is_it)
}

/// Whether it updates a scalar that it never sets afresh.
fn accumulates(body: &[Stmt]) -> bool {
    let assignments = body.iter().flat_map(Stmt::all).filter_map(|it| match &it.kind {
        Kind::Assign(place @ Expr::Path(parts), value) if !place.has_call() => {
            Some((spelled(parts), reads(value, parts)))
        }
        _ => None,
    });
    let (updated, fresh): (BTreeSet<_>, BTreeSet<_>) = assignments.partition(|it| it.1);
    updated.iter().any(|it| !fresh.contains(&(it.0.clone(), false)))
}

fn last_label(it: &Do) -> Option<u32> {
    it.body.last().filter(|it| matches!(it.kind, Kind::Continue))?.label
}
