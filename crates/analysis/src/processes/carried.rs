//! Proves that the iterations of a loop are independent, or that they are not.

use crate::Model;
use crate::dependence::{Dependence, dependences};
use crate::model::View;
use parac_ir::{Obstacle, Options, Region, VarId};
use parac_isl::{Dim, Set, Term};

/// Nobody marks a loop as parallel for fewer iterations.
const LONG_ENOUGH: i64 = 16;

/// The dependences that a region's outermost loop carries. Scalars are left out, since the model
/// gives them copies.
struct Carried {
    model: Model,
    counter: VarId,
    all: Vec<Dependence>,
}

impl Carried {
    fn of(region: &Region, options: &Options) -> Option<Self> {
        let model = Model::new(region, &View::default(), options).ok()?;
        let mut levels = model.statements.iter().flat_map(|it| it.nest.levels.first());
        let counter = levels.find(|it| it.span == region.span)?.counter;
        let mut all = dependences(&model);
        all.retain(|it| {
            it.carrier == Some(counter) && !model.is_scratch(model.accesses[it.accesses[0]].array)
        });
        Some(Self { model, counter, all })
    }

    /// Those between accesses that surely happen, to elements that are known.
    fn exact(&self) -> impl Iterator<Item = &Dependence> {
        let is_exact = |&at: &usize| {
            let access = &self.model.accesses[at];
            access.certain && access.subscripts.is_some()
        };
        self.all.iter().filter(move |it| it.accesses.iter().all(is_exact))
    }

    /// Whether it occurs for all values of the parameters with which its statements run in
    /// iterations that are far enough apart.
    fn is_inevitable(&self, dependence: &Dependence) -> bool {
        let nests = dependence.accesses.map(|at| &self.model.accesses[at].nest);
        let parameters = |set: &Set| {
            nests[1].hide(&nests[0].hide(&set.exists(|dim| matches!(dim, Dim::Later(_)))))
        };
        let both = nests[0].domain.and(&nests[1].later(&nests[1].domain));
        let (earlier, later) = (Term::var(self.counter), Term::dim(Dim::Later(self.counter)));
        let apart = |distance| earlier.plus(&Term::constant(distance)).at_most(&later);
        let mut runs = [LONG_ENOUGH, 1].into_iter().map(|it| parameters(&both.and(&apart(it))));
        runs.find(|it| !it.is_empty()).is_some_and(|it| it.implies(&parameters(&dependence.pairs)))
    }
}

/// One that occurs for some values of the parameters.
pub fn proved_dependence(region: &Region, options: &Options) -> Option<Obstacle> {
    let carried = Carried::of(region, options)?;
    carried.exact().next().map(|it| it.obstacle(&carried.model))
}

/// One that no knowledge of the parameters could rule out, in an array that is not exempt.
pub fn inevitable_dependence(
    region: &Region,
    options: &Options,
    is_exempt: impl Fn(&str) -> bool,
) -> Option<Obstacle> {
    let carried = Carried::of(region, options)?;
    let name = |it: &Dependence| &carried.model[carried.model.accesses[it.accesses[0]].array].name;
    let found = carried.exact().find(|it| !is_exempt(name(it)) && carried.is_inevitable(it));
    found.map(|it| it.obstacle(&carried.model))
}

/// As far as its arrays go, and where different arrays do not overlap.
pub fn are_independent(region: &Region, options: &Options) -> bool {
    Carried::of(region, options).is_some_and(|it| it.all.is_empty() && it.model.failed.is_none())
}
