//! Accesses that reach different members of an array's structs, whichever elements the data picks.
//!
//! ```text
//! p[i].force = pull(p[neighbour[k]].position)
//! ```

use crate::model::{Access, Model, Root};
use crate::poly::{Poly, gcd};
use parac_ir::{Origin, Scalar, StmtKind, VarId, Walk};

/// How many variables deep an offset is followed.
const DEPTH: usize = 2;

/// The numbers that lie a multiple of `step` from `start`.
#[derive(Clone, Copy)]
struct Progression {
    start: i64,
    step: i64,
}

const ANY: Progression = Progression { start: 0, step: 1 };

/// Whether two accesses to one array never share a byte.
pub(crate) fn are_apart(model: &Model, accesses: [&Access; 2]) -> bool {
    let computed: Vec<_> = accesses.iter().filter(|it| it.subscripts.is_none()).collect();
    // A byte may stand for all that a callee touches.
    if computed.is_empty() || computed.iter().any(|it| it.scalar == Scalar::U8) {
        return false;
    }
    let [(base, one), (other_base, other)] = accesses.map(|it| Poly::of_address(&it.address));
    let [one, other] = [one, other].map(|it| of_offset(model, &it, DEPTH).unwrap_or(ANY));
    let period = gcd(one.step, other.step);
    let gap = other.start.checked_sub(one.start).and_then(|it| it.checked_rem_euclid(period));
    matches!(model[accesses[0].array].root, Root::Base(..))
        && base == other_base
        && gap.is_some_and(|gap| accesses[0].bytes <= gap && accesses[1].bytes <= period - gap)
}

/// None if its numbers overflow.
fn of_offset(model: &Model, offset: &Poly, depth: usize) -> Option<Progression> {
    let mut sum = Progression { start: 0, step: 0 };
    for (monomial, factor) in offset.terms() {
        let term = match &monomial[..] {
            [] => Progression { start: 1, step: 0 },
            [atom] => atom.as_var().and_then(|it| of_var(model, it, depth)).unwrap_or(ANY),
            _ => ANY,
        };
        sum.start = sum.start.checked_add(term.start.checked_mul(factor)?)?;
        sum.step = gcd(sum.step, term.step.checked_mul(factor)?);
    }
    Some(sum)
}

/// All the values of a variable that stands for a pointer into the array.
fn of_var(model: &Model, var: VarId, depth: usize) -> Option<Progression> {
    (depth > 0 && model.symbols[var].origin == Origin::Temporary).then_some(())?;
    let mut values = Vec::new();
    for statement in &model.statements {
        statement.body.each_stmt(&mut |stmt| match &stmt.kind {
            StmtKind::Assign(to, value) if *to == var => {
                values.push(of_offset(model, &Poly::of(value), depth - 1));
            }
            _ if stmt.defines().contains(&var) => values.push(None),
            _ => {}
        });
    }
    values.into_iter().reduce(|one, other| {
        let (Progression { start, step }, other) = (one?, other?);
        let step = gcd(gcd(step, other.step), start.checked_sub(other.start)?);
        Some(Progression { start, step })
    })?
}
