//! Factorizations, one panel of pivots at a time.
//!
//! ```text
//!   1 | 2 2 2      A wavefront of tiles that each take their whole depth has a long critical path.
//!   --+------      Within one panel of depth, only the corner 1 is serial. The tiles of each later
//!   3 | 4 4 4      stage are independent.
//!   3 | 4 4 4
//! ```

use crate::groups::Group;
use parac_analysis::band::Row;
use parac_isl::{Dim, Term};

/// Whether no instance lies before its panel, and no dependence within one stage moves along a side
/// beyond it. One that crosses the panel's end leads to a later stage.
pub(crate) fn has_stages(group: &Group, [rows, columns, depth]: &[Row; 3]) -> bool {
    let (model, end) = (group.model, Term::dim(Dim::Free(0)));
    [(rows, columns), (columns, rows)].into_iter().all(|(side, other)| {
        let starts_at_panel = group
            .statements
            .iter()
            .all(|&id| !model[id].nest.domain.meets(&side.term(id).below(&depth.term(id))));
        starts_at_panel
            && group.dependences.iter().all(|it| {
                let ((first, second), (from, to)) = (side.ends(model, it), other.ends(model, it));
                let beyond = depth.ends(model, it).1.below(&end).and(&end.at_most(&first));
                let same_stage = to.below(&end).or(&end.at_most(&from));
                !it.pairs.meets(&beyond.and(&same_stage).and(&first.differs(&second)))
            })
    })
}
