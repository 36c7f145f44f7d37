//! The ranges of memory that the test for overlap compares.

use super::{Builder, NAMELESS, base_of, polys};
use crate::place::{Candidate, Refusal};
use parac_analysis::model::Access;
use parac_analysis::poly::Poly;
use parac_ir::{Expr, Origin};
use parac_isl::{Dim, Set};
use parac_optimize::{Contenders, Range};
use std::collections::BTreeMap;

/// The bytes that the loop may touch, from a pointer or from each row of a table.
pub struct Span {
    base: Expr,
    pub rows: Option<[Poly; 2]>,
    /// None for the whole of a variable.
    bytes: Option<[Poly; 2]>,
    is_written: bool,
}

impl Builder<'_> {
    pub(super) fn spans(
        &self,
        candidate: &Candidate,
        contenders: &Contenders,
    ) -> Result<Vec<Span>, Refusal> {
        let (model, mut spans) = (self.model, Vec::<Span>::new());
        for &array in &contenders.arrays {
            let depth = model.indirections(array);
            if depth > 1 || model.has_doubtful_rows(array) {
                return Err("its run-time test cannot follow its tables of pointers".into());
            }
            let (base, is_written) = (base_of(model, array).clone(), model.is_written(array));
            if model.accesses_to(array).any(|it| it.subscripts.is_none()) {
                model.object_of(array).ok_or(NAMELESS)?;
                spans.push(Span { base, rows: None, bytes: None, is_written });
                continue;
            }
            let footprint: Set = model.accesses_to(array).map(Access::footprint).collect();
            let footprint = footprint.and(&self.known).simplified();
            let strides = &model[array].strides;
            let mut bytes = [Poly::default(), strides[strides.len() - 1].clone()];
            for (at, stride) in (depth..).zip(strides) {
                let [least, greatest] = polys(Range::of_subscript(&footprint, at, 0));
                bytes = [&bytes[0] + &(&least * stride), &bytes[1] + &(&greatest * stride)];
            }
            let rows = (depth == 1).then(|| {
                let range = Range::of_subscript(&footprint, 0, 0);
                let (first, end) =
                    match self.known.implies(&footprint.exists(|it| matches!(it, Dim::Free(_)))) {
                        true => (range.least.clone(), range.end()),
                        false => range.half_open(),
                    };
                [Poly::of(&first), Poly::of(&end)]
            });
            spans.push(Span { base, rows, bytes: Some(bytes), is_written });
        }
        let mut objects = BTreeMap::<_, bool>::new();
        for &var in &contenders.held {
            let Origin::Promoted { object, .. } = model.symbols[var].origin else {
                return Err(NAMELESS.into());
            };
            *objects.entry(object).or_default() |= candidate.region.outputs.contains(&var);
        }
        let whole = |(object, is_written)| Span {
            base: Expr::address(object),
            rows: None,
            bytes: None,
            is_written,
        };
        spans.extend(objects.into_iter().map(whole));
        let clash = |(a, b): (&Span, &Span)| {
            a.base == b.base
                && a.rows.is_some() == b.rows.is_some()
                && (a.is_written || b.is_written)
        };
        match (0..spans.len()).any(|at| spans[..at].iter().any(|it| clash((it, &spans[at])))) {
            true => Err("its run-time test cannot tell the members of one struct apart".into()),
            false => Ok(spans),
        }
    }

    pub(super) fn span(&self, span: &Span) -> Option<String> {
        let verb = if span.is_written { "writes" } else { "reads" };
        Some(match (&span.rows, &span.bytes) {
            (Some(rows), Some(bytes)) => {
                format!("{verb}_rows({})", self.speller.rows(&span.base, rows, bytes)?)
            }
            (_, Some(bytes)) => format!("{verb}({})", self.speller.elements(&span.base, bytes)?),
            (_, None) => format!("{verb}(&{}, 0, 1)", self.speller.object(&span.base)?),
        })
    }
}
