//! Which variables the iterations of a marked loop share, and how.
//!
//! ```text
//! t = x(i); y(i) = t * t      private, and copied out if it is read afterwards
//! k = max(k, f(i))            a reduction that is exact in any order
//! s = s + f(i)                shared, and used in the order of the iterations
//! ```

use super::callees::{self, Reach};
use super::directive::Clauses;
use super::flow::{self, Flow, Names, jumps, passed, paths};
use crate::Lifting;
use crate::names::program::{Procedure, Program};
use crate::names::{Attribute, Meaning, Scalar, Type};
use crate::syntax::expr::{Argument, Expr, Part, joined};
use crate::syntax::tree::{self, Control, Do, Kind, Range, Stmt};
use std::collections::{BTreeMap, BTreeSet};

/// The functions that may stand in a bound, which each thread computes.
const IN_BOUNDS: &str = "abs ceiling floor int lbound len len_trim max max0 maxval merge min min0 minval mod modulo nint size sum ubound";

/// The reductions that are found without a clause.
const EXACT: [&str; 5] = ["+", "max", "min", ".and.", ".or."];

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

    pub fn inside(&self) -> impl Iterator<Item = &'a Stmt> + use<'a> {
        self.it.body.iter().flat_map(Stmt::all)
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
        let Flow { exposed, written, .. } = self.flow();
        let is_shared =
            |name: &&String| self.is_array(name) && self.clauses.names().all(|it| it != *name);
        exposed.union(&written).filter(is_shared).cloned().collect()
    }

    /// The statements that every iteration runs.
    pub fn certain(&self) -> impl Iterator<Item = &'a Stmt> + use<'a> {
        let is_masked = matches!(&self.it.control, Control::Concurrent(it) if it.mask.is_some());
        self.it.body.iter().take_while(move |it| !is_masked && !it.all().into_iter().any(jumps))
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
        let (flow, scope, mut sharing) = (self.flow(), &self.procedure.scope, Sharing::default());
        let is_counted = matches!(self.it.control, Control::Counted(_));
        for counter in self.counters() {
            sharing.add(counter, is_counted && self.after.contains(counter));
        }
        let is_inner_counter = |name: &str| {
            self.inside().any(|it| matches!(it.kind, Kind::Do(_)) && it.assigns() == Some(name))
        };
        let mentioned = tree::mentions(&self.it.body);
        let listed = self.clauses.names().filter(|it| mentioned.contains(*it));
        for name in &(Names::from_iter(listed.chain(&flow.written).cloned())) - &sharing.private {
            let variable = scope.variable(&name);
            let is_plain = variable.is_some_and(|it| {
                it.dimensions.is_empty() && !it.is(Attribute::Pointer) && !it.is(Attribute::Unsafe)
            });
            let is_live = self.after.contains(&name);
            match self.clauses.reductions.get(&name) {
                Some(operator) if self.is_exact_reduction(&name, operator) => {
                    sharing.reductions.insert(name, operator);
                }
                Some(_) => _ = sharing.ordered.insert(name),
                None if self.clauses.private.contains(&name) => {
                    sharing.add(
                        &name,
                        is_live && variable.is_none_or(|it| !it.is(Attribute::Parameter)),
                    );
                    sharing.first.insert(name);
                }
                None if let Some(operator) =
                    EXACT.into_iter().find(|it| is_plain && self.is_exact_reduction(&name, it)) =>
                {
                    sharing.reductions.insert(name, operator);
                }
                None if is_plain
                    && !flow.exposed.contains(&name)
                    && (!is_live || flow.surely_set.contains(&name) || is_inner_counter(&name)) =>
                {
                    sharing.add(&name, is_live);
                    sharing
                        .first
                        .extend((is_live && !flow.surely_set.contains(&name)).then_some(name));
                }
                None => _ = sharing.ordered.insert(name),
            }
        }
        for name in flow.doubtful.iter().filter(|it| self.is_temporary(it)) {
            if !flow.written.contains(name)
                && self.clauses.names().all(|it| it != name)
                && !sharing.private.contains(name)
            {
                sharing.add(name, false);
                sharing.first.insert(name.clone());
            }
        }
        self.check_bounds(&sharing)?;
        self.check_callees(&sharing, reach)?;
        Ok(sharing)
    }

    /// A local number that only this loop names. A callee that sets it can only do so for one iteration.
    fn is_temporary(&self, name: &str) -> bool {
        let is_plain = self.procedure.scope.variable(name).is_some_and(|it| {
            it.dimensions.is_empty()
                && it.attributes.is_empty()
                && !matches!(it.ty, Type::Derived(_))
        });
        let names = |it: &&Stmt| it.reads().contains(name) || it.assigns() == Some(name);
        let everywhere = self.procedure.body.iter().flatten().flat_map(Stmt::all);
        let is_declared = || callees::declares(self.procedure, name);
        is_plain
            && flow::is_local(self.procedure, name)
            && (self.is_number(name) || is_declared())
            && !self.procedure.lent.contains(name)
            && everywhere.filter(names).count() == self.inside().filter(names).count()
            && self.inside().any(|it| self.is_passed_or_read_into(it, name))
    }

    fn is_number(&self, name: &str) -> bool {
        self.procedure.scope.variable(name).is_some_and(|it| matches!(it.ty, Type::Scalar(_)))
    }

    /// The words of other statements may be keywords, which no clause can list.
    fn is_passed_or_read_into(&self, stmt: &Stmt, name: &str) -> bool {
        match &stmt.kind {
            Kind::Call(_, arguments) => {
                arguments.iter().filter_map(passed).any(|it| it.as_name() == Some(name))
            }
            _ => stmt.reads().contains(name) && callees::declares(self.procedure, name),
        }
    }

    fn users(&self, name: &str) -> impl Iterator<Item = &'a Stmt> {
        self.inside().filter(move |it| it.reads().contains(name) || it.assigns() == Some(name))
    }

    /// Whether the loop names a variable only to bring values into it by this operator.
    pub fn only_brings_into(&self, name: &str, operator: &str) -> bool {
        let guarded = self.inside().filter_map(|stmt| match &stmt.kind {
            Kind::If(arms)
                if let [(Some(test), body)] = &arms[..]
                    && let [only] = &body[..] =>
            {
                takes_extreme(test, only, name, operator).then_some([stmt, only])
            }
            _ => None,
        });
        let guarded = Vec::from_iter(guarded.flatten());
        self.users(name).all(|stmt| match &stmt.kind {
            _ if guarded.iter().any(|it| std::ptr::eq(*it, stmt)) => true,
            Kind::Assign(left @ Expr::Path(parts), right) if parts[0].name == name => {
                let uses = |it| paths(it).iter().filter(|it| it[0].name == name).count();
                uses(left) == 1 && uses(right) == 1 && is_operand(left, right, operator)
            }
            _ => false,
        })
    }

    /// Whether any order gives the same value.
    fn is_exact_reduction(&self, name: &str, operator: &str) -> bool {
        let type_of = |name: &str| match self.procedure.scope.variable(name)?.ty {
            Type::Scalar(ty) => Some(ty),
            _ => None,
        };
        let has_reals = |stmt: &Stmt| {
            let is_real = |it: &String| matches!(type_of(it), Some(Scalar::Real(_)));
            matches!(&stmt.kind, Kind::Assign(_, value) if value.to_string().contains('.') || value.mentions().iter().any(is_real))
        };
        self.only_brings_into(name, operator)
            && match type_of(name) {
                Some(Scalar::Integer(_)) if "+-*".contains(operator) => {
                    !self.users(name).any(has_reals)
                }
                Some(_) => !"+-*".contains(operator),
                None => false,
            }
    }

    fn check_bounds(&self, sharing: &Sharing) -> Lifting<()> {
        let stored = Names::from_iter(self.stores().map(|it| it[0].name.clone()));
        for parts in self.ranges().iter().flat_map(Range::exprs).flat_map(paths) {
            let name = &parts[0].name;
            let is_inquired = self.is_array(name) && parts.iter().all(|it| it.arguments.is_none());
            if sharing.changed().any(|it| it == name) || stored.contains(name) && !is_inquired {
                return Err(format!("it changes `{name}`, which is in its bounds"));
            }
            let is_known = IN_BOUNDS.split(' ').any(|it| it == name)
                && self.procedure.scope.may_be_intrinsic(name);
            if parts[0].arguments.is_some() && !self.is_array(name) && !is_known {
                return Err(format!("a bound calls `{name}`; compute it before the loop"));
            }
        }
        Ok(())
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
                    || self.is_of_module(&it.identity.0)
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

    fn is_of_module(&self, unit: &str) -> bool {
        let mut all = self.program.procedures.iter();
        all.any(|it| it.scope.name == unit && it.heading.role == crate::syntax::units::Role::Module)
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

fn is_operand(target: &Expr, value: &Expr, operator: &str) -> bool {
    let is_sum = |it: &str| ["+", "-"].contains(&it);
    match value {
        _ if value == target => true,
        Expr::Binary(own, left, right) if *own == operator || is_sum(own) && is_sum(operator) => {
            is_operand(target, left, operator) || *own != "-" && is_operand(target, right, operator)
        }
        Expr::Path(parts) if let [Part { name, arguments: Some(arguments) }] = &parts[..] => {
            name.trim_start_matches(['a', 'd']).trim_end_matches(['0', '1']) == operator
                && arguments.iter().any(|it| it.value() == Some(target))
        }
        _ => false,
    }
}

/// As in `if (x > m) m = x`.
fn takes_extreme(test: &Expr, action: &Stmt, name: &str, operator: &str) -> bool {
    let (Expr::Binary(relation, left, right), Kind::Assign(target, value)) = (test, &action.kind)
    else {
        return false;
    };
    let (above, below) = match operator {
        "max" => ('>', '<'),
        "min" => ('<', '>'),
        _ => return false,
    };
    target.as_name() == Some(name)
        && !value.mentions().contains(name)
        && (relation.starts_with(above) && (&**left, &**right) == (value, target)
            || relation.starts_with(below) && (&**left, &**right) == (target, value))
}

impl Sharing {
    fn add(&mut self, name: &str, keeps_last: bool) {
        self.private.insert(name.into());
        self.last.extend(keeps_last.then(|| name.into()));
    }

    fn changed(&self) -> impl Iterator<Item = &String> {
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
