//! Narrows what a kept call may touch, from all of an array to a range that its arguments give.
//!
//! ```text
//! qsort(&a[i * n], n, 8, compare)      reads and writes the n elements from a[i * n] on
//! merge_sort(rows[i], 0, m - 1)        the same for m elements, by the proof that goals rely on
//! ```

use crate::skeleton;
use crate::summary::Summary;
use parac_ir::{AccessKind, Callee, Effect, ExprKind, Function, Passing, Portion, Walk};
use parac_ir::{Options, Type, Unit};
use std::cell::RefCell;
use std::collections::BTreeMap;

pub fn of_library_calls(code: &mut (impl Walk + ?Sized)) {
    code.replace(&mut |expr| {
        let mut call = expr.is_pure_call().then(|| expr.clone())?;
        let ExprKind::Call(Callee::Pure(function), all) = &mut call.kind else { return None };
        of_library_calls(&mut all[..]);
        let mut narrow = |at: usize, count, element_bytes| {
            let is_written = function.parameters[at].is_written();
            let access = if is_written { AccessKind::Write } else { AccessKind::Read };
            function.parameters[at] =
                Passing::Within(Portion::counted_by(count, element_bytes, access));
        };
        match (function.name.as_str(), function.effect) {
            ("qsort", Effect::Sort) => {
                if let Some(Ok(bytes @ 1..)) = all[2].as_int().map(u8::try_from) {
                    narrow(0, 1, bytes);
                }
            }
            ("snprintf", Effect::Library) => narrow(0, 1, 1),
            ("strncpy", Effect::Library) => narrow(0, 2, 1),
            ("memcmp", Effect::Library) => (0..2).for_each(|at| narrow(at, 2, 1)),
            _ => {}
        }
        Some(call)
    });
}

/// What has been proved of the user's functions. A proof takes long, and many loops may need it.
#[derive(Default)]
pub struct Proofs(RefCell<BTreeMap<String, BTreeMap<usize, Portion>>>);

impl Proofs {
    pub fn narrow(&self, unit: &Unit, options: &Options, summary: &mut Summary) {
        let name = &summary.function.name;
        let takes_array = summary.parameter_types.contains(&Type::PTR)
            && !summary.roams()
            && summary.callbacks.targets.is_empty();
        let Some(function) = unit.functions.iter().find(|it| takes_array && it.name == *name)
        else {
            return;
        };
        let mut proofs = self.0.borrow_mut();
        let prove = || match summary.is_recursive {
            true => parac_recursion::portions(unit, function, options),
            false => of_skeleton(unit, &skeleton::of(function), options),
        };
        let portions = proofs.entry(name.clone()).or_insert_with(prove);
        let writes = portions.values().any(|it| it.access == AccessKind::Write);
        for (&at, portion) in portions.iter() {
            let passing = &mut summary.function.parameters[at];
            // Without a range, a read may still be kept apart by origins, and fails no guard. But
            // what a write asks of the guard is asked anyway.
            let helps = match portion.access {
                AccessKind::Write => *passing == Passing::Written,
                AccessKind::Read => {
                    *passing == Passing::AsItIs && (writes || portion.fewest < Some(1))
                }
            };
            if helps {
                *passing = Passing::Within(portion.clone());
            }
        }
    }
}

/// Ranges that the arguments give, or else of a length that the function's loops suggest.
fn of_skeleton(unit: &Unit, function: &Function, options: &Options) -> BTreeMap<usize, Portion> {
    let given = parac_recursion::portions(unit, function, options);
    if !given.is_empty() {
        return given;
    }
    let of_length = |length: i64| {
        let found =
            parac_recursion::portions(unit, &skeleton::with_length(function, length), options);
        let fixed = |(at, it): (usize, Portion)| {
            let is_fixed =
                it.from.is_empty() && it.to.iter().all(|&at| at == function.parameters.len());
            let beyond = it.beyond + length * it.to.len() as i64;
            is_fixed.then_some((at, Portion { to: Vec::new(), beyond, fewest: None, ..it }))
        };
        found.into_iter().map(fixed).collect::<Option<BTreeMap<_, _>>>().filter(|it| !it.is_empty())
    };
    skeleton::likely_lengths(function).into_iter().find_map(of_length).unwrap_or_default()
}
