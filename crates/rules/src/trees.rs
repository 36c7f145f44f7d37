//! Floating-point sums and products that the user's flags let parac reorder.
//!
//! The order must still be the same on any machine. So the loop is cut into pieces that depend on
//! its length alone, each piece has a fixed number of partial results in lanes, and all are merged
//! in their order.

use crate::{Grain, Order, Pace, Plan};
use parac_analysis::Model;
use parac_ir::Walk;

/// Fixes the pieces of the tiles that hold such sums. False if any other kind of plan holds one.
pub(crate) fn fix_pieces(model: &Model, plan: &mut Plan) -> bool {
    let inexact = || model.reductions.iter().filter(|it| it.is_inexact());
    let has_sum =
        plan.statements().iter().any(|&id| inexact().any(|it| model[id].body.reads(it.var)));
    match plan {
        _ if !has_sum => true,
        Plan::Sequence(parts) => parts.iter_mut().all(|it| fix_pieces(model, it)),
        Plan::Tiles(tiles)
            if tiles.axes[0].order == Order::Parallel && tiles.private.is_empty() =>
        {
            tiles.axes.truncate(1);
            tiles.axes[0].grain = Grain::Fixed;
            let is_plain = |it: &Plan| {
                matches!(it, Plan::Sequence(_) | Plan::Statement(_))
                    || matches!(it, Plan::Loop { pace: Pace::OneByOne | Pace::Lanes, .. })
            };
            tiles.body.all().into_iter().all(is_plain)
        }
        _ => false,
    }
}
