//! Rule (d). A loop's iterations are dealt out in turn to the free processors. Where an iteration
//! needs a value from the one before, sluices pass it on, and the rest of the iterations overlap.
//!
//! ```text
//! for i:                        thread 0:  step 0  heavy 0  add 0          step 2  heavy 2
//!   x = step(x)          =>     thread 1:          step 1   heavy 1  add 1         step 3
//!   sum += heavy(x)
//! ```
//!
//! A turn is a chunk of iterations. Each part of the body that carries a value, in a variable or
//! through an array, waits for the same part of the chunk before. A loop that prints or draws random
//! numbers is left to `chunks`, which keeps those calls on the calling thread.

use crate::groups::Group;
use crate::planner::Planner;
use crate::{Axis, Grain, Order, Plan, Tiles};
use parac_analysis::band::{Row, shared_counters};
use parac_analysis::cost;
use parac_ir::Walk;

/// A smaller share of serial work is not worth the turns.
const LEAST_SERIAL: f64 = 0.01;
/// The cycles of an iteration's heavy part. A lighter one waits for memory, not for the serial part.
const LEAST_HEAVY: f64 = 8.0;
/// The parts are the bits of a word, and one more ends the turn.
const MOST_PARTS: usize = 62;

impl Planner<'_> {
    pub fn in_turn(&mut self, group: &Group) -> Option<Plan> {
        (!self.in_task && !self.in_chunk && group.statements.len() > 1).then_some(())?;
        let (model, main) = (group.model, group.heaviest());
        let is_plain = |&id: &_| {
            !group.may_be_product(id) && !model[id].body.any_expr(|it| it.is_ordered_call())
        };
        let is_exact = model.reductions.iter().all(|it| !it.is_inexact());
        is_exact.then_some(())?;
        let free = group.free_counters(main);
        let counter =
            *free.first().filter(|it| shared_counters(model, &group.statements).contains(it))?;
        let row = Row::of_counter(&group.statements, counter);
        (group.statements.iter().all(is_plain) && row.is_legal(model, &group.dependences))
            .then_some(())?;

        let parts = group.parts(&[]);
        let heavy = parts.iter().find(|it| it.statements.contains(&main))?;
        let work = |part: &Group| part.statements.iter().map(|&id| group.work(id)).sum::<f64>();
        let serial: f64 = parts.iter().filter(|it| !it.is_parallel(&row)).map(work).sum();
        let per_iteration = work(heavy) / cost::instances(&model[main].nest.levels[..1]);
        let has_inner_threads = |&id: &_| {
            let alone = group.only(vec![id]).inside(&row);
            alone
                .free_counters(id)
                .into_iter()
                .any(|it| alone.is_parallel(&Row::of_counter(&[id], it)))
        };
        let is_major = |id: &&_| 2.0 * group.work(**id) > group.work(main);
        let has_other_threads = group.statements.iter().filter(is_major).any(has_inner_threads);
        let pays = serial >= LEAST_SERIAL * work(heavy) && per_iteration >= LEAST_HEAVY;
        (pays && heavy.is_parallel(&row) && !has_other_threads && parts.len() <= MOST_PARTS)
            .then_some(())?;

        let large = self.large_scratch(group);
        large.iter().all(|it| it.1 == counter).then_some(())?;
        let order = Order::InTurn { free: free_parts(group, &parts, &row) };
        (self.in_task, self.in_chunk) = (true, true);
        let body = Plan::Sequence(parts.iter().map(|it| self.group(it)).collect());
        (self.in_task, self.in_chunk) = (false, false);
        let axes = vec![Axis { row, order, grain: Grain::Private }];
        let private = large.into_iter().map(|it| it.0).collect();
        Some(Plan::Tiles(Tiles { axes, private, body }.into()))
    }
}

/// The parts that need not wait for the chunk before. A part that does wait has seen all earlier
/// parts of all earlier chunks end, and so has every part after it.
fn free_parts(group: &Group, parts: &[Group], row: &Row) -> u64 {
    let (mut free, mut unordered) = (0, Vec::new());
    for (at, part) in parts.iter().enumerate() {
        unordered.extend(&part.statements);
        if group.only(unordered.clone()).is_parallel(row) {
            free |= 1 << at;
        } else {
            unordered.clear();
        }
    }
    free
}
