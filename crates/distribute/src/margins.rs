//! How far the rounds of a time loop reach across the border of a share.
//!
//! ```text
//!   round 2        |own rows       A share repeats its neighbour's `o`, so that it needs one
//!   round 1      o |xx             message for all three rounds. While that travels, it runs
//!   round 0    o o |x              what lies right of the `x`.
//! ```

use parac_analysis::Model;
use parac_analysis::band::Row;
use parac_analysis::dependence::Dependence;
use parac_analysis::model::StmtId;
use parac_ir::VarId;
use parac_ir::spread::Margins;
use parac_isl::Term;
use std::collections::BTreeMap;

/// Wider halos gain nothing from several steps between exchanges.
const WIDEST: i64 = 8;

/// `margin[to] + rounds * slope >= margin[from] + rows`.
struct Need {
    from: usize,
    to: usize,
    rounds: i64,
    rows: i64,
}

/// The inner and the outer margins. `sweeps` numbers the statements' nests in the order of the text.
pub(crate) fn of(
    model: &Model,
    dependences: &[Dependence],
    (time, row): (VarId, &Row),
    sweeps: &BTreeMap<StmtId, usize>,
) -> Option<[Margins; 2]> {
    let (mut inner, mut outer) = (Vec::new(), Vec::new());
    for dependence in dependences {
        let (from, to) = (sweeps[&dependence.from], sweeps[&dependence.to]);
        let rounds = i64::from(dependence.carrier == Some(time));
        let rows = distance(model, dependence, row)?;
        let [first, second] = dependence.accesses.map(|at| model.accesses[at].is_write());
        // Each element has one owner, and the rows of one sweep run in any order.
        if rows > 0 && (first && second || rounds == 0 && from == to) {
            return None;
        }
        inner.push(Need { from, to, rounds, rows });
        // What a share leaves out overwrites nothing there, so only values that flow count.
        outer.extend((first && !second).then_some(Need { from: to, to: from, rounds, rows }));
    }
    let count = sweeps.values().max()? + 1;
    Some([least(&inner, count)?, least(&outer, count)?])
}

fn distance(model: &Model, dependence: &Dependence, row: &Row) -> Option<i64> {
    let (first, second) = row.ends(model, dependence);
    (0..=WIDEST).find(|&rows| {
        let beyond = |a: &Term, b| a.plus(&Term::constant(rows)).below(b);
        !dependence.pairs.meets(&beyond(&first, &second).or(&beyond(&second, &first)))
    })
}

/// Longest paths, with the least slope that leaves no cycle of positive length.
fn least(needs: &[Need], sweeps: usize) -> Option<Margins> {
    (0..=WIDEST * sweeps as i64).find_map(|slope| {
        let mut of_sweeps = vec![0; sweeps];
        let has_settled = (0..=sweeps).any(|_| {
            let before = of_sweeps.clone();
            for it in needs {
                let needed = of_sweeps[it.from] + it.rows - it.rounds * slope;
                of_sweeps[it.to] = needed.max(of_sweeps[it.to]);
            }
            of_sweeps == before
        });
        has_settled.then_some(Margins { slope, of_sweeps })
    })
}
