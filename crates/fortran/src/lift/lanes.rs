//! Array expressions, one element at a time. A *lane* is the counter of one dimension, from 0.

use super::arrays::INDEX;
use super::inquiries::is_inquiry;
use super::reductions::is_reduction;
use super::statements::UNROLLED;
use super::trips::Trips;
use super::{Binding, Value, Writer};
use crate::Lifting;
use crate::names::Meaning;
use crate::names::constants::argument;
use crate::syntax::expr::{Argument, Expr, Part};
use std::mem::{replace, take};

/// The intrinsics that only move elements, with the keyword of their array.
const MOVERS: [(&str, &str); 3] =
    [("transpose", "matrix"), ("spread", "source"), ("cshift", "array")];

/// The elements along one dimension.
#[derive(Clone)]
pub struct Count {
    pub in_c: String,
    pub trips: Trips,
}

impl Writer<'_, '_> {
    /// The name and arguments of what may be a call to an intrinsic.
    pub fn as_intrinsic<'e>(&self, expr: &'e Expr) -> Option<(&'e str, &'e [Argument])> {
        let Expr::Path(parts) = expr else { return None };
        let [Part { name, arguments: Some(arguments) }] = &parts[..] else { return None };
        self.scope.may_be_intrinsic(name).then_some((name, arguments))
    }

    pub fn rank(&self, expr: &Expr) -> usize {
        let widest = |all: &[Argument]| {
            all.iter().flat_map(Argument::exprs).map(|it| self.rank(it)).max().unwrap_or(0)
        };
        match expr {
            Expr::Grouped(it) | Expr::Unary(_, it) => self.rank(it),
            Expr::Binary(_, left, right) => self.rank(left).max(self.rank(right)),
            Expr::Path(parts) => match (self.scope.rank(parts), self.as_intrinsic(expr)) {
                (Some(rank), _) => rank,
                (_, Some((name, _))) if is_inquiry(name) => 0,
                (_, Some((name, all))) if is_reduction(name) => {
                    self.reduced_dimension(name, all).map_or(0, |_| widest(all).saturating_sub(1))
                }
                (_, Some(("spread", all))) => widest(all) + 1,
                _ if self.takes_arrays(&parts[0].name) => 0,
                _ => widest(parts[0].arguments.as_deref().unwrap_or_default()),
            },
            _ => 0,
        }
    }

    /// Whether it is a procedure that is not elemental for that reason.
    fn takes_arrays(&self, name: &str) -> bool {
        self.callee(name).is_some_and(|at| {
            let callee = &self.nest.program.procedures[at];
            let dummies = callee.heading.dummies.iter().filter_map(|it| callee.scope.find(it));
            dummies.filter_map(Meaning::variable).any(|it| !it.dimensions.is_empty())
        })
    }

    /// Right for a variable or a section, and for an expression that has a [value](Self::value).
    pub fn counts(&mut self, expr: &Expr) -> Lifting<Vec<Count>> {
        let unknown = || format!("`{expr}`, whose shape parac cannot tell");
        let operands: Vec<&Expr> = match expr {
            Expr::Grouped(it) | Expr::Unary(_, it) => vec![it],
            Expr::Binary(_, left, right) => vec![left, right],
            Expr::Path(parts) if self.scope.rank(parts).is_some() => {
                return self.section_counts(parts);
            }
            Expr::Path(parts) => {
                parts[0].arguments.iter().flatten().flat_map(Argument::exprs).collect()
            }
            _ => Vec::new(),
        };
        let first = operands.into_iter().find(|it| self.rank(it) > 0);
        let mut counts = first.map(|it| self.counts(it)).transpose()?.unwrap_or_default();
        match self.as_intrinsic(expr) {
            Some(("transpose", _)) => counts.reverse(),
            Some(("spread", all)) => {
                let (at, copies) =
                    self.dimension(all, 1).zip(argument(all, 2, "ncopies")).ok_or_else(unknown)?;
                (at <= counts.len()).then_some(()).ok_or_else(unknown)?;
                counts.insert(at, Count { in_c: self.index(copies)?, trips: Trips::Guessed });
            }
            Some((name, all)) if is_reduction(name) => {
                let at = self.reduced_dimension(name, all).and_then(|it| self.scope.integer(it));
                let at = at.map(|it| it as usize - 1).filter(|it| *it < counts.len());
                counts.remove(at.ok_or_else(unknown)?);
            }
            _ => {}
        }
        Ok(counts)
    }

    /// A constant `DIM` argument, from 0.
    fn dimension(&self, arguments: &[Argument], position: usize) -> Option<usize> {
        argument(arguments, position, "dim")
            .map_or(Some(1), |it| self.scope.integer(it))
            .map(|it| it as usize - 1)
    }

    pub fn section_counts(&mut self, parts: &[Part]) -> Lifting<Vec<Count>> {
        let Binding::Array(array) = self.binding(parts)? else { return Ok(Vec::new()) };
        let (mut counts, selection) = (Vec::new(), array.selection(parts));
        for (at, run) in self.section(&array, parts)?.into_iter().enumerate() {
            let Err(run) = run else { continue };
            let (named, dimension) = match &array.member {
                Some(it) if at >= it.rank => (&parts[..=it.part], at - it.rank),
                _ => (parts, at),
            };
            let extent = array.sides[at]
                .extent
                .as_ref()
                .and_then(|it| it.strip_suffix('L')?.parse::<i64>().ok());
            let trips = match (&selection[at], extent) {
                (Argument::Range([Some(from), Some(to), None]), _) => {
                    format!("({to})-({from})+1").replace(' ', "")
                }
                (_, Some(extent)) => extent.to_string(),
                _ => format!("size({},{})", super::variables::spelled(named), dimension + 1),
            };
            let trips = Expr::parse(&trips);
            let is_known = self.scope.find("size").is_none() && self.is_settled(&trips);
            let trips = match self.scope.integer(&trips) {
                Some(count) => Trips::Known(count),
                None if is_known => Trips::Computed(trips.to_string()),
                None => Trips::Guessed,
            };
            counts.push(Count { in_c: run.count, trips });
        }
        Ok(counts)
    }

    /// The heads of the loops over some elements, the first dimension innermost, and their lanes.
    pub fn open_lanes(&mut self, counts: &[Count]) -> (String, Vec<String>) {
        let (mut loops, mut lanes) = (String::new(), Vec::new());
        for Count { in_c, trips } in counts {
            let name = format!("at{}", lanes.len() + 1);
            let lane = self.nest.interface.fresh_for(&name, "the position in the array".into());
            loops = format!("for (long {lane} = 0; {lane} < {in_c}; {lane}++) {loops}");
            if !matches!(trips, Trips::Known(..=UNROLLED)) {
                self.nest.varying.insert(lane.clone());
            }
            self.repeat(trips.clone());
            lanes.push(lane);
        }
        (loops, lanes)
    }

    /// A scalar's value. What it needs goes before the loops over the lanes.
    pub fn without_lanes(&mut self, expr: &Expr) -> Lifting<Value> {
        if self.lanes.is_empty() {
            return self.value(expr);
        }
        let (lanes, of_element) =
            (take(&mut self.lanes), replace(&mut self.ahead, take(&mut self.outside)));
        let value = self.value(expr);
        (self.lanes, self.outside) = (lanes, replace(&mut self.ahead, of_element));
        value
    }

    /// Computes a scalar of an array expression once, before any element is assigned.
    pub fn computed_first(&mut self, expr: &Expr) -> Lifting<Value> {
        let start = self.touched.len();
        let value = self.without_lanes(expr)?;
        self.touched[start..].iter_mut().for_each(|it| it.is_outside = true);
        let text = self.variable("scalar", value.ty);
        self.outside += &format!("{text} = {}; ", value.text);
        Ok(Value { text, ..value })
    }

    /// None if it is no intrinsic that moves elements.
    pub fn moved(
        &mut self,
        whole: &Expr,
        name: &str,
        arguments: &[Argument],
    ) -> Lifting<Option<Value>> {
        let Some((_, keyword)) = MOVERS.iter().find(|it| it.0 == name) else { return Ok(None) };
        let unknown = || format!("the call `{whole}`");
        let array =
            argument(arguments, 0, keyword).filter(|_| self.rank(whole) == self.lanes.len());
        let (array, mut lanes) = (array.ok_or_else(unknown)?, self.lanes.clone());
        match name {
            "transpose" => lanes.reverse(),
            "spread" => {
                let at = self.dimension(arguments, 1).filter(|it| *it < lanes.len());
                lanes.remove(at.ok_or_else(unknown)?);
            }
            _ => {
                let (at, shift) = self
                    .dimension(arguments, 2)
                    .zip(argument(arguments, 1, "shift"))
                    .ok_or_else(unknown)?;
                let counts = self.counts(array)?;
                let (lane, Count { in_c: count, .. }) =
                    lanes.get(at).zip(counts.get(at)).ok_or_else(unknown)?;
                lanes[at] = match self.scope.integer(shift) {
                    Some(-1) => format!("(({lane} + {count} - 1) % {count})"),
                    Some(by @ 0..) => format!("(({lane} + {by}) % {count})"),
                    _ => format!(
                        "((({lane} + {}) % {count} + {count}) % {count})",
                        self.without_lanes(shift)?.to(INDEX)
                    ),
                };
            }
        }
        let outer = replace(&mut self.lanes, lanes);
        let value = self.value(array);
        self.lanes = outer;
        value.map(Some)
    }
}
