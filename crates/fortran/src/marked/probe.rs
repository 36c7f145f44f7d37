//! A marked loop as C, for the dependence analysis to judge.
//!
//! Of a loop that cannot be lifted, the accesses that surely happen still can:
//!
//! ```text
//! call report(i); a(i) = f(i) * a(i - 1)      =>      a(i) = 0 + a(i - 1)
//! ```

use super::flow::Names;
use super::sharing::Subject;
use crate::lift::lift;
use crate::names::{Attribute, Scalar, Type};
use crate::syntax::expr::{Argument, Expr};
use crate::syntax::tree::{Block, Control, Do, Kind, Range, Stmt};

pub struct Probe {
    /// It follows the [`PRELUDE`](crate::PRELUDE).
    pub c: String,
    /// The loop is the first of this function.
    pub function: String,
}

pub fn whole(subject: &Subject) -> Option<Probe> {
    of(subject, subject.stmt, "whole")
}

pub fn skeleton(subject: &Subject) -> Option<Probe> {
    let [range] = subject.ranges() else { return None };
    let flow = subject.flow();
    let steady = |name: &String| {
        let is_constant =
            subject.procedure.scope.variable(name).is_some_and(|it| it.is(Attribute::Parameter));
        *name == range.counter
            || is_constant
            || !flow.written.contains(name) && !flow.doubtful.contains(name)
    };
    let bones = Bones { subject, is_steady: &steady, counters: Names::new() };
    let body = bones.block(subject.certain());
    (!body.is_empty()).then(|| of(subject, &looped(subject.stmt, range, body), "bones"))?
}

fn of(subject: &Subject, stmt: &Stmt, kind: &str) -> Option<Probe> {
    subject.knows_its_names().then_some(())?;
    let name = format!("parac_{kind}{}", subject.stmt.edges.as_ref().map_or(0, |it| it[0].index));
    let lifted = lift(
        &name,
        subject.program,
        subject.procedure,
        &subject.procedure.scope,
        std::slice::from_ref(stmt),
        subject.after,
    )
    .ok()?;
    Some(Probe { c: lifted.c, function: lifted.function })
}

fn looped(at: &Stmt, range: &Range, body: Block) -> Stmt {
    let Range { counter, from, to, step } = range;
    let range =
        Range { counter: counter.clone(), from: from.clone(), to: to.clone(), step: step.clone() };
    bare(
        at,
        Kind::Do(Do { name: None, control: Control::Counted(range), body, directive: None }.into()),
    )
}

fn bare(at: &Stmt, kind: Kind) -> Stmt {
    Stmt {
        label: None,
        place: at.place.clone(),
        edges: None,
        span: None,
        ends_outer_loop: false,
        kind,
    }
}

struct Bones<'a> {
    subject: &'a Subject<'a>,
    /// Whether a name has one value throughout an iteration.
    is_steady: &'a dyn Fn(&String) -> bool,
    /// Those of the inner loops around the statement at hand.
    counters: Names,
}

impl Bones<'_> {
    fn block<'s>(&self, block: impl Iterator<Item = &'s Stmt>) -> Block {
        block.filter_map(|it| self.stmt(it)).collect()
    }

    fn stmt(&self, stmt: &Stmt) -> Option<Stmt> {
        match &stmt.kind {
            Kind::Assign(left, right) => {
                let add = |sum: Expr, it: &Expr| Expr::Binary("+", sum.into(), it.clone().into());
                let reads = self.elements(right);
                let is_scalar = left
                    .as_name()
                    .is_some_and(|it| !self.subject.is_array(it) && self.is_number(it));
                (self.is_element(left) || is_scalar && !reads.is_empty()).then(|| {
                    bare(
                        stmt,
                        Kind::Assign(left.clone(), reads.into_iter().fold(Expr::parse("0"), add)),
                    )
                })
            }
            Kind::Do(it) if let Control::Counted(range) = &it.control => {
                range.exprs().all(|it| self.is_known(it)).then_some(())?;
                let counters = &self.counters | &Names::from([range.counter.clone()]);
                Some(looped(stmt, range, Bones { counters, ..*self }.block(it.body.iter())))
            }
            _ => None,
        }
    }

    fn elements<'e>(&self, expr: &'e Expr) -> Vec<&'e Expr> {
        match expr {
            Expr::Unary(_, it) | Expr::Grouped(it) => self.elements(it),
            Expr::Binary(_, left, right) => [self.elements(left), self.elements(right)].concat(),
            Expr::Path(_) if self.is_element(expr) && expr.as_name().is_none() => vec![expr],
            _ => Vec::new(),
        }
    }

    fn is_number(&self, name: &str) -> bool {
        let variable = self.subject.procedure.scope.variable(name);
        variable
            .is_some_and(|it| matches!(it.ty, Type::Scalar(Scalar::Integer(_) | Scalar::Real(_))))
    }

    fn is_element(&self, expr: &Expr) -> bool {
        let Expr::Path(parts) = expr else { return false };
        let is_known = |argument: &Argument| match argument {
            Argument::Range(parts) => parts.iter().flatten().all(|it| self.is_known(it)),
            _ => argument.value().is_some_and(|it| self.is_known(it)),
        };
        parts.len() == 1
            && self.subject.is_array(&parts[0].name)
            && self.is_number(&parts[0].name)
            && parts[0].arguments.iter().flatten().all(is_known)
    }

    fn is_known(&self, expr: &Expr) -> bool {
        !expr.has_call()
            && expr.mentions().iter().all(|it| self.counters.contains(it) || (self.is_steady)(it))
    }
}
