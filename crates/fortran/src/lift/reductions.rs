//! `SUM` and its like, which gfortran computes in the order of the elements.
//!
//! ```text
//! s = sum(a * b)     =>     sum = 0;  for k: sum = sum + a[k] * b[k];  s = sum
//! ```

use super::inquiries::huge;
use super::lanes::Count;
use super::{Value, Writer};
use crate::Lifting;
use crate::names::Scalar;
use crate::names::constants::argument;
use crate::syntax::expr::{Argument, Expr};
use std::mem::{replace, take};

const OF_NUMBERS: [&str; 6] = ["sum", "product", "maxval", "minval", "maxloc", "minloc"];
const OF_MASKS: [&str; 3] = ["count", "any", "all"];

pub fn is_reduction(name: &str) -> bool {
    OF_NUMBERS.contains(&name) || OF_MASKS.contains(&name) || name == "dot_product"
}

/// The C before, in and after the loops, and the result.
struct Fold {
    first: String,
    each: String,
    last: String,
    result: Value,
}

impl Writer<'_, '_> {
    /// The `DIM` argument, in whose position a mask may stand.
    pub fn reduced_dimension<'e>(&self, name: &str, arguments: &'e [Argument]) -> Option<&'e Expr> {
        argument(arguments, 1, "dim").filter(|it| name != "dot_product" && self.rank(it) == 0)
    }

    pub fn reduction(
        &mut self,
        whole: &Expr,
        name: &str,
        arguments: &[Argument],
    ) -> Lifting<Value> {
        let unknown = || format!("the call `{whole}`");
        let keyword = if OF_MASKS.contains(&name) { "mask" } else { "array" };
        let array = argument(arguments, 0, keyword).ok_or_else(unknown)?;
        let dimension = self.reduced_dimension(name, arguments);
        // The mask, or the second factor.
        let other =
            argument(arguments, 1 + dimension.iter().len(), "mask").filter(|_| keyword == "array");
        let mut counts = self.counts(array)?;
        let is_known = arguments.len() == 1 + dimension.iter().len() + other.iter().len()
            && !counts.is_empty()
            && self.rank(whole) == self.lanes.len()
            && (!name.ends_with("loc") || dimension.is_some());
        let at = dimension.map_or(Some(1), |it| self.scope.integer(it)).filter(|_| is_known);
        let at =
            at.map(|it| it as usize - 1).filter(|it| *it < counts.len()).ok_or_else(unknown)?;
        if dimension.is_some() {
            counts = vec![counts.swap_remove(at)];
        }
        let trips = self.trips[0].len();
        let (loops, own) = self.open_lanes(&counts);
        let lanes = [&self.lanes[..at], &own, &self.lanes[at..]].concat();
        let (lanes, before, outside) =
            (replace(&mut self.lanes, lanes), take(&mut self.ahead), take(&mut self.outside));
        let (mut term, other) = (self.value(array)?, other.map(|it| self.value(it)).transpose()?);
        let mut mask = other.as_ref().map(|it| it.text.clone());
        if name == "dot_product" {
            let left = if term.ty.is_complex() { super::complex::conjugate(&term) } else { term };
            term = other.and_then(|it| self.binary("*", &left, &it)).ok_or_else(unknown)?;
            mask = None;
        }
        let Fold { first, each, last, result } = self
            .fold(name, &term, &own[0], mask.is_none().then_some(&counts))
            .ok_or_else(unknown)?;
        let (ahead, scalars) =
            (replace(&mut self.ahead, before), replace(&mut self.outside, outside));
        self.lanes = lanes;
        self.trips[0].truncate(trips);
        *(if self.lanes.is_empty() { &mut self.ahead } else { &mut self.outside }) += &scalars;
        let each = mask.map_or(each.clone(), |it| format!("if ({it}) {{ {each} }}"));
        self.ahead += &format!("{first} {loops}{{ {ahead}{each} }} {last} ");
        Ok(result)
    }

    /// `counts` are given if every element takes part.
    fn fold(
        &mut self,
        name: &str,
        term: &Value,
        lane: &str,
        counts: Option<&[Count]>,
    ) -> Option<Fold> {
        let ty = if name == "count" { Scalar::Integer(self.scope.kinds.integer) } else { term.ty };
        let result = Value { text: self.variable(name, ty), ty, varies: true };
        let (total, it) = (&result.text, &term.text);
        let (first, each) = match name {
            "sum" | "dot_product" => (0, self.binary("+", &result, term)?.text),
            "product" => (1, self.binary("*", &result, term)?.text),
            "count" => (0, format!("{total} + ({it} != 0)")),
            "any" => (0, format!("{total} | ({it} != 0)")),
            "all" => (1, format!("{total} & ({it} != 0)")),
            _ => return self.extreme(name, result, term, lane, counts),
        };
        let (first, each) = (format!("{total} = {first};"), format!("{total} = {each};"));
        Some(Fold { first, each, last: String::new(), result })
    }

    /// NaNs are passed over, unless there is nothing else.
    fn extreme(
        &mut self,
        name: &str,
        best: Value,
        term: &Value,
        lane: &str,
        counts: Option<&[Count]>,
    ) -> Option<Fold> {
        let (beats, sign) = if name.starts_with("max") { (">", "-") } else { ("<", "") };
        let (it, top, huge) = (self.variable("term", term.ty), &best.text, huge(term.ty)?);
        let is_real = matches!(term.ty, Scalar::Real(_));
        let worst = match (is_real, sign) {
            (true, _) => format!("{sign}__builtin_inf()"),
            (false, "-") => format!("-{huge} - 1"),
            (false, _) => huge.clone(),
        };
        let (mut first, mut each) =
            (format!("{top} = {worst};"), format!("{it} = {}; ", term.text));
        let mut flag = |name, test: &str| {
            let flag = self.variable(name, Scalar::Integer(4));
            first += &format!(" {flag} = 0;");
            each += &format!("{flag} |= {test}; ");
            flag
        };
        let is_filled = match counts {
            Some(all) => {
                Vec::from_iter(all.iter().map(|it| format!("{} > 0", it.in_c))).join(" && ")
            }
            None => flag("is_filled", "1"),
        };
        if name.ends_with("loc") {
            counts?;
            let ty = Scalar::Integer(self.scope.kinds.integer);
            let at = self.variable("position", ty);
            first += &format!(" {at} = 0;");
            each += &format!(
                "if ({it} {beats} {top} || {at} == 0 && {it} == {top}) {{ {top} = {it}; {at} = {lane} + 1; }}"
            );
            let last = format!("if ({at} == 0 && {is_filled}) {at} = 1;");
            return Some(Fold { first, each, last, result: Value { text: at, ty, varies: true } });
        }
        let last =
            is_real.then(|| flag("has_number", &format!("{it} == {it}"))).map(|has_number| {
                format!(
                    "if (!{has_number}) {top} = {is_filled} ? __builtin_nan(\"\") : {sign}{huge};"
                )
            });
        each += &format!("if ({it} {beats} {top}) {top} = {it};");
        Some(Fold { first, each, last: last.unwrap_or_default(), result: best })
    }
}
