//! Which variables the iterations of a marked loop share, and how.
//!
//! ```text
//! t = x(i); y(i) = t * t      private, and copied out if it is read afterwards
//! k = max(k, f(i))            a reduction that is exact in any order
//! s = s + f(i)                shared, and used in the order of the iterations
//! ```

use super::callees::{self, Reach};
use super::directive::Clauses;
use super::enclosure::Enclosure;
use super::flow::{self, Flow, Names, passed, paths};
use super::reductions::EXACT;
use crate::Lifting;
use crate::names::program::{Procedure, Program};
use crate::names::{Attribute, Meaning, Type, Upper};
use crate::syntax::expr::{Argument, Expr, Part, joined};
use crate::syntax::lines::{Edge, Statement};
use crate::syntax::tree::{self, Control, Do, Kind, Range, Stmt};
use std::collections::{BTreeMap, BTreeSet};

/// The functions that may stand in a bound, which each thread computes.
const IN_BOUNDS: &str = "abs ceiling floor int lbound len len_trim max max0 maxval merge min min0 minval mod modulo nint size sum ubound";

/// A counted or concurrent loop in its place.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub program: &'a Program<'a>,
    pub procedure: &'a Procedure<'a>,
    pub stmt: &'a Stmt,
    pub it: &'a Do,
    pub clauses: &'a Clauses,
    /// What may be read after it.
    pub after: &'a Names,
    pub enclosure: &'a Enclosure,
}

#[derive(Default)]
pub struct Sharing {
    pub private: Names,
    /// Those of them that start with the value from before the loop.
    pub first: Names,
    /// Those of them that keep the last iteration's.
    pub last: Names,
    pub reductions: BTreeMap<String, &'static str>,
    pub ordered: Names,
}

pub fn is_usual_intrinsic(name: &str) -> bool {
    IN_BOUNDS.split(' ').any(|it| it == name)
}

impl<'a> Subject<'a> {
    pub fn ranges(&self) -> &'a [Range] {
        match &self.it.control {
            Control::Counted(range) => std::slice::from_ref(range),
            Control::Concurrent(header) => &header.ranges,
            Control::While(_) => &[],
        }
    }

    pub fn counters(&self) -> Vec<&'a str> {
        self.ranges().iter().map(|it| &it.counter[..]).collect()
    }

    /// Its own, or that of a loop inside it.
    pub fn is_counter(&self, name: &str) -> bool {
        self.counters().contains(&name)
            || self.inside().any(|it| matches!(it.kind, Kind::Do(_)) && it.assigns() == Some(name))
    }

    /// Whether all its names mean what its procedure declares.
    pub fn knows_its_names(&self) -> bool {
        self.enclosure.hidden.is_disjoint(&tree::mentions(std::slice::from_ref(self.stmt)))
    }

    pub fn inside(&self) -> impl Iterator<Item = &'a Stmt> + use<'a> {
        self.it.body.iter().flat_map(Stmt::all)
    }

    /// Its `DO` statement, which starts here.
    pub fn heading(&self, first: &Edge) -> Option<&'a Statement> {
        let mut all = self.procedure.unit.statements.iter();
        all.find(|it| it.first.as_ref().is_some_and(|it| it.index == first.index))
    }

    pub fn reach(&self) -> Reach {
        Reach::of(self.program, self.procedure, &callees::names_in(std::slice::from_ref(self.stmt)))
    }

    pub fn flow(&self) -> Flow {
        Flow::of(self.program, self.procedure, &self.it.body)
    }

    pub fn is_array(&self, name: &str) -> bool {
        self.procedure.scope.variable(name).is_some_and(|it| !it.dimensions.is_empty())
    }

    /// The arrays from outside it that no clause names.
    pub fn shared_arrays(&self) -> Names {
        let Flow { exposed, written, doubtful, .. } = self.flow();
        let may_move = |name: &String| doubtful.contains(name) && self.is_movable(name);
        let is_shared = |name: &&String| {
            self.is_array(name) && !may_move(name) && self.clauses.names().all(|it| it != *name)
        };
        exposed.union(&written).filter(is_shared).cloned().collect()
    }

    fn is_movable(&self, name: &str) -> bool {
        let variable = self.procedure.scope.variable(name);
        variable.is_some_and(|it| it.is(Attribute::Pointer) || it.is(Attribute::Allocatable))
    }

    /// Whether no other name reaches it, and parac knows the stack that a copy takes.
    fn may_be_copied(&self, name: &str) -> bool {
        let scope = &self.procedure.scope;
        scope.variable(name).is_some_and(|it| {
            let has_constant_size = it.dimensions.iter().all(
                |it| matches!(&it.upper, Upper::Given(upper) if scope.integer(upper).is_some()),
            );
            let is_local = flow::is_local(self.procedure, name) && !it.is(Attribute::Dummy);
            !it.is(Attribute::Unsafe)
                && !it.is(Attribute::Target)
                && (it.dimensions.is_empty()
                    || self.is_movable(name)
                    || is_local && has_constant_size)
        })
    }

    /// gfortran's private copies of such a string would share one length.
    fn has_deferred_length(&self, name: &str) -> bool {
        let (procedure, variable) = (self.procedure, self.procedure.scope.variable(name));
        self.is_movable(name)
            && variable.is_some_and(|it| !matches!(it.ty, Type::Scalar(_) | Type::Derived(_)))
            && (callees::is_string(procedure, name) || !callees::declares(procedure, name))
    }

    /// gfortran cannot copy out an allocatable variable that is not allocated.
    fn has_last_value(&self, name: &str) -> bool {
        let variable = self.procedure.scope.variable(name);
        let mut always = self.certain().filter(|it| !matches!(it.kind, Kind::If(_)));
        variable.is_none_or(|it| !it.is(Attribute::Allocatable))
            || !self.users(name).any(|it| starts_with(it, "deallocate("))
                && always.any(|it| it.all().into_iter().any(|it| names(it, name)))
    }

    /// Whether each iteration starts by allocating it and ends by freeing it.
    fn is_allocated_inside(&self, name: &str) -> bool {
        let is_certain = |stmt: Option<&Stmt>, keyword| {
            self.certain()
                .any(|it| stmt.is_some_and(|own| std::ptr::eq(it, own)) && starts_with(it, keyword))
        };
        self.procedure.scope.variable(name).is_some_and(|it| it.is(Attribute::Allocatable))
            && !self.flow().exposed.contains(name)
            && is_certain(self.users(name).next(), "allocate(")
            && is_certain(self.users(name).last(), "deallocate(")
    }

    /// The statements that every iteration runs.
    pub fn certain(&self) -> impl Iterator<Item = &'a Stmt> + use<'a> {
        let is_masked = matches!(&self.it.control, Control::Concurrent(it) if it.mask.is_some());
        flow::certain(&self.it.body).filter(move |_| !is_masked)
    }

    /// A statement by which control leaves it.
    pub fn way_out(&self) -> Option<&'a Stmt> {
        let labels = BTreeSet::from_iter(self.inside().filter_map(|it| it.label));
        let all = self.procedure.body.iter().flatten().flat_map(Stmt::all);
        let elsewhere = &BTreeSet::from_iter(all.filter_map(|it| it.label)) - &labels;
        let is_in_inner = |stmt: &Stmt, name: &Option<String>| {
            self.inside().any(|outer| {
                matches!(&outer.kind, Kind::Do(it) if name.is_none() || it.name == *name)
                    && outer.all().into_iter().any(|it| std::ptr::eq(it, stmt))
            })
        };
        self.inside().find(|stmt| match &stmt.kind {
            Kind::Return => true,
            Kind::Goto(label) => elsewhere.contains(label),
            Kind::Exit(name) => !is_in_inner(stmt, name),
            Kind::Cycle(name @ Some(_)) => *name != self.it.name && !is_in_inner(stmt, name),
            _ => false,
        })
    }

    /// An unlisted scalar that each iteration reads and then assigns, with those two lines.
    pub fn carried_scalar(&self) -> Option<(&'a str, [u32; 2])> {
        let (mut read, mut touched) = (BTreeMap::new(), Names::new());
        for stmt in self.certain() {
            if let Kind::Assign(left, right) = &stmt.kind {
                let reads = paths(right).into_iter().chain(paths(left).into_iter().skip(1));
                for name in reads.map(|it| &it[0].name).filter(|it| !touched.contains(*it)) {
                    read.entry(&name[..]).or_insert(stmt.place.line);
                }
                if let Some(name) = left.as_name().filter(|it| !self.is_array(it))
                    && self.clauses.names().all(|it| it != name)
                    && let Some(&line) = read.get(name)
                {
                    return Some((name, [stmt.place.line, line]));
                }
            }
            touched.extend(tree::mentions(std::slice::from_ref(stmt)));
        }
        None
    }

    pub fn sharing(&self, reach: &Reach) -> Lifting<Sharing> {
        let sharing = self.classify();
        self.enclosure.check(self, &sharing)?;
        self.check_callees(&sharing, reach)?;
        Ok(sharing)
    }

    pub fn classify(&self) -> Sharing {
        let (flow, scope, mut sharing) = (self.flow(), &self.procedure.scope, Sharing::default());
        let is_counted = matches!(self.it.control, Control::Counted(_));
        for counter in self.counters() {
            sharing.add(counter, is_counted && self.after.contains(counter));
        }
        let mentioned = tree::mentions(&self.it.body);
        let listed = self.clauses.names().filter(|it| mentioned.contains(*it));
        for name in &(Names::from_iter(listed.chain(&flow.written).cloned())) - &sharing.private {
            let variable = scope.variable(&name);
            let may_be_copied = self.may_be_copied(&name);
            let has_last = self.has_last_value(&name);
            let is_plain = may_be_copied && !self.is_array(&name) && !self.is_movable(&name);
            let is_live = self.after.contains(&name);
            match self.clauses.reductions.get(&name) {
                Some(operator) if self.is_exact_reduction(&name, operator) => {
                    sharing.reductions.insert(name, operator);
                }
                Some(_) => _ = sharing.ordered.insert(name),
                None if self.has_deferred_length(&name) => _ = sharing.ordered.insert(name),
                None if self.clauses.private.contains(&name) => {
                    sharing.add(
                        &name,
                        is_live
                            && has_last
                            && variable.is_none_or(|it| !it.is(Attribute::Parameter)),
                    );
                    sharing.first.insert(name);
                }
                None if let Some(operator) =
                    EXACT.into_iter().find(|it| is_plain && self.is_exact_reduction(&name, it)) =>
                {
                    sharing.reductions.insert(name, operator);
                }
                None if may_be_copied && self.is_allocated_inside(&name) => {
                    sharing.add(&name, false)
                }
                None if may_be_copied
                    && (has_last || !is_live)
                    && !flow.exposed.contains(&name)
                    && (!is_live || flow.surely_set.contains(&name) || self.is_counter(&name)) =>
                {
                    sharing.add(&name, is_live);
                    sharing
                        .first
                        .extend((is_live && !flow.surely_set.contains(&name)).then_some(name));
                }
                None => _ = sharing.ordered.insert(name),
            }
        }
        let sure = Names::from_iter(sharing.changed().chain(self.clauses.names()).cloned());
        for name in flow.doubtful.difference(&sure).filter(|it| self.is_set_by_callees(it)) {
            if self.namers(name).count() == self.users(name).count() {
                sharing.add(name, false);
                sharing.first.insert(name.clone());
            } else if self.is_only_in_loops(name) {
                sharing.ordered.insert(name.clone());
            }
        }
        sharing
    }

    /// A local scalar that the loop passes on. If only this loop names it, a callee that sets it
    /// can only do so for one iteration.
    fn is_set_by_callees(&self, name: &str) -> bool {
        let is_plain = self.procedure.scope.variable(name).is_some_and(|it| {
            it.dimensions.is_empty()
                && it.attributes.is_empty()
                && !matches!(it.ty, Type::Derived(_))
        });
        // The words of other statements may be keywords, which no clause can list.
        let is_variable = |it: &Stmt| {
            !matches!(it.kind, Kind::Other(_)) || callees::declares(self.procedure, name)
        };
        is_plain
            && flow::is_local(self.procedure, name)
            && (self.is_number(name) || callees::declares(self.procedure, name))
            && !self.procedure.lent.contains(name)
            && !self.enclosure.hidden.contains(name)
            && self.users(name).any(is_variable)
    }

    /// Whether only callees give it values, and only in loops beside this one and in this one.
    fn is_only_in_loops(&self, name: &str) -> bool {
        let holds =
            |outer: &Stmt, stmt: &Stmt| outer.all().into_iter().any(|it| std::ptr::eq(it, stmt));
        let all = self.procedure.body.iter().flatten().flat_map(Stmt::all);
        let beside = Vec::from_iter(all.filter(|it| {
            matches!(it.kind, Kind::Do(_))
                && (std::ptr::eq(*it, self.stmt) || !holds(it, self.stmt))
        }));
        self.namers(name)
            .all(|stmt| stmt.assigns() != Some(name) && beside.iter().any(|it| holds(it, stmt)))
    }

    fn is_number(&self, name: &str) -> bool {
        self.procedure.scope.variable(name).is_some_and(|it| matches!(it.ty, Type::Scalar(_)))
    }

    /// The statements of the whole procedure that name it.
    fn namers(&self, name: &str) -> impl Iterator<Item = &'a Stmt> {
        self.procedure.body.iter().flatten().flat_map(Stmt::all).filter(move |it| names(it, name))
    }

    pub fn users(&self, name: &str) -> impl Iterator<Item = &'a Stmt> {
        self.inside().filter(move |it| names(it, name))
    }

    /// An error if the threads cannot each compute its bounds.
    pub fn check_bounds(&self, sharing: &Sharing) -> Lifting<()> {
        let stored = Names::from_iter(self.stores().map(|it| it[0].name.clone()));
        for parts in self.ranges().iter().flat_map(Range::exprs).flat_map(paths) {
            let name = &parts[0].name;
            let is_changed = sharing.changed().any(|it| it == name) || stored.contains(name);
            if is_changed && !self.is_only_inquired(name) {
                return Err(format!("it changes `{name}`, which is in its bounds"));
            }
            let is_known = is_usual_intrinsic(name) && self.procedure.scope.may_be_intrinsic(name);
            let has_brackets = parts.iter().any(|it| it.arguments.is_some());
            if has_brackets && !(parts.len() == 1 && (self.is_array(name) || is_known)) {
                return Err(format!("a bound calls `{name}`; compute it before the loop"));
            }
        }
        Ok(())
    }

    /// Whether its bounds ask only for the shape of an array that stays where it is.
    fn is_only_inquired(&self, name: &str) -> bool {
        let named = self.ranges().iter().flat_map(Range::exprs).flat_map(paths);
        let (mut uses, mut inquiries) = (0, 0);
        for part in named.map(|it| &it[0]) {
            let first = part.arguments.iter().flatten().next().and_then(Argument::value);
            let is_inquiry = ["size", "lbound", "ubound"].contains(&&part.name[..]);
            uses += usize::from(part.name == name);
            inquiries += usize::from(is_inquiry && first.and_then(Expr::as_name) == Some(name));
        }
        uses == inquiries && !self.flow().written.contains(name)
    }

    fn check_callees(&self, sharing: &Sharing, reach: &Reach) -> Lifting<()> {
        let calls_out = self.inside().any(|it| matches!(it.kind, Kind::Call(..)))
            || reach.foreign.iter().any(|it| {
                matches!(self.procedure.scope.find(it), Some(Meaning::External | Meaning::Unknown))
            });
        for name in sharing.changed() {
            if let Some(callee) = reach.user_of(self.program, self.procedure, name) {
                return Err(format!(
                    "`{callee}` names `{name}`, which the loop changes; pass it as an argument"
                ));
            }
            let is_listed = self.clauses.names().any(|it| it == name);
            let reads_it = |it: &Meaning| {
                matches!(it, Meaning::StatementFunction { dummies, value, .. }
                    if value.mentions().contains(name) && !dummies.contains(name))
            };
            let is_seen =
                self.clauses.private.contains(name) || self.counters().contains(&&name[..]);
            if !is_seen && self.procedure.scope.own.values().any(reads_it) {
                return Err(format!("a statement function names `{name}`, which the loop changes"));
            }
            let is_global = self.procedure.scope.variable(name).is_none_or(|it| {
                it.is(Attribute::Shared)
                    || !self.procedure.scope.name.starts_with(&it.identity.0)
                    || callees::is_of_module(self.program, &it.identity.0)
            });
            if calls_out && is_global && !is_listed {
                return Err(format!(
                    "a callee may use `{name}`, which the loop changes; list it in a clause if none does"
                ));
            }
        }
        match reach.shared_write(self.program) {
            Some((callee, name)) => {
                Err(format!("`{callee}` assigns `{name}`, which all of its calls share"))
            }
            None => Ok(()),
        }
    }

    /// The elements and sections that it assigns.
    pub fn stores(&self) -> impl Iterator<Item = &'a [Part]> + use<'a> {
        self.inside().filter_map(|stmt| match &stmt.kind {
            Kind::Assign(Expr::Path(parts), _) if parts.iter().any(|it| it.arguments.is_some()) => {
                Some(&parts[..])
            }
            _ => None,
        })
    }

    /// Whether each counter is a subscript of its own, perhaps with something added.
    pub fn is_own_element(&self, parts: &[Part]) -> bool {
        let subscripts = Vec::from_iter(
            parts.iter().flat_map(|it| it.arguments.iter().flatten()).filter_map(Argument::value),
        );
        self.counters().into_iter().all(|counter| {
            subscripts.iter().any(|subscript| match subscript {
                Expr::Binary("+" | "-", left, right) => {
                    left.as_name() == Some(counter) && self.procedure.scope.integer(right).is_some()
                }
                _ => subscript.as_name() == Some(counter),
            })
        })
    }

    /// `DO CONCURRENT` lets iterations share a scratch array, and no clause names it.
    pub fn check_for_scratch(&self, sharing: &Sharing) -> Lifting<()> {
        let flow = self.flow();
        let is_output = |parts: &&[Part]| {
            let mut reads = self.inside().flat_map(|it| match &it.kind {
                Kind::Assign(_, value) => value.mentions(),
                _ => it.reads(),
            });
            !reads.any(|it| it == parts[0].name)
                && self
                    .counters()
                    .iter()
                    .all(|it| Expr::Path(parts.to_vec()).mentions().contains(*it))
        };
        let mut suspects = Vec::from_iter(self.stores().filter(|it| !is_output(it)));
        for stmt in self.inside() {
            let Kind::Call(callee, arguments) = &stmt.kind else { continue };
            for (position, argument) in arguments.iter().enumerate() {
                let dummy =
                    callees::dummy(self.program, self.procedure, callee, position, argument);
                if let Some(Expr::Path(parts)) = passed(argument)
                    && self
                        .procedure
                        .scope
                        .variable(&parts[0].name)
                        .is_some_and(|it| !it.is(Attribute::Parameter))
                    && !dummy.is_some_and(|it| callees::only_reads(it.0, it.1))
                    && !flow.written.contains(&parts[0].name)
                {
                    suspects.push(parts);
                }
            }
        }
        let is_settled = |name: &String| sharing.changed().any(|it| it == name);
        match suspects.into_iter().find(|it| !self.is_own_element(it) && !is_settled(&it[0].name)) {
            Some(parts) => Err(format!(
                "its iterations may share `{}` as scratch space; `!$parac parallel` before it says that they do not",
                parts[0].name
            )),
            None => Ok(()),
        }
    }
}

fn starts_with(stmt: &Stmt, keyword: &str) -> bool {
    matches!(&stmt.kind, Kind::Other(it) if it.text.starts_with(keyword))
}

fn names(stmt: &Stmt, name: &str) -> bool {
    stmt.reads().contains(name) || stmt.assigns() == Some(name)
}

impl Sharing {
    fn add(&mut self, name: &str, keeps_last: bool) {
        self.private.insert(name.into());
        self.last.extend(keeps_last.then(|| name.into()));
    }

    pub fn changed(&self) -> impl Iterator<Item = &String> {
        self.private.iter().chain(self.reductions.keys()).chain(&self.ordered)
    }

    pub fn in_openmp(&self) -> Vec<String> {
        let plain = &(&self.private - &self.first) - &self.last;
        let lists =
            [("private", &plain), ("firstprivate", &self.first), ("lastprivate", &self.last)];
        let lists = lists.into_iter().filter(|it| !it.1.is_empty());
        let reductions =
            self.reductions.iter().map(|(name, operator)| format!("reduction({operator}: {name})"));
        lists
            .map(|(clause, names)| format!("{clause}({})", joined(names, ", ")))
            .chain(reductions)
            .collect()
    }
}
