//! Proves that the iterations of a loop are not independent.

use crate::Model;
use crate::dependence::dependences;
use crate::model::View;
use parac_ir::{Obstacle, Options, Region};

/// A dependence that the region's outermost loop carries between two accesses that surely happen,
/// to elements that are known. Scalars are left out, since the model gives them copies.
pub fn proved_dependence(region: &Region, options: &Options) -> Option<Obstacle> {
    let model = Model::new(region, &View::default(), options).ok()?;
    let mut levels = model.statements.iter().flat_map(|it| it.nest.levels.first());
    let counter = levels.find(|it| it.span == region.span)?.counter;
    let is_exact = |&at: &usize| {
        let access = &model.accesses[at];
        access.certain && access.subscripts.is_some() && !model.is_scratch(access.array)
    };
    let mut carried = dependences(&model).into_iter().filter(|it| it.carrier == Some(counter));
    carried.find(|it| it.accesses.iter().all(is_exact)).map(|it| it.obstacle(&model))
}
