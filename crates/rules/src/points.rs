//! Orders the instances of a group on one thread, so that lanes can run along the best counter.

use crate::groups::Group;
use crate::lanes::{Choice, Placement, only_reads_ahead};
use crate::planner::Planner;
use crate::{Pace, Plan};
use parac_analysis::band::{Row, source_rows};

/// Whether a loop around these has lanes already.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lanes {
    Free,
    Taken,
}

impl Planner<'_> {
    /// `offered` rows are tried besides the source's own loops.
    pub fn points(&self, group: &Group, offered: &[Row]) -> Plan {
        self.nests(group, offered, Lanes::Free)
    }

    /// Lanes along a parallel row, around all the other loops.
    pub fn in_lanes(&self, group: &Group, row: &Row) -> Plan {
        let body = self.nests(&group.inside(row), &[], Lanes::Taken).into();
        Plan::Loop { row: row.clone(), pace: Pace::Lanes, body }
    }

    fn nests(&self, group: &Group, offered: &[Row], lanes: Lanes) -> Plan {
        Plan::sequence(
            group.parts(&[]).iter().map(|part| self.nest(part, offered, lanes)).collect(),
        )
    }

    fn nest(&self, group: &Group, offered: &[Row], lanes: Lanes) -> Plan {
        let own = source_rows(group.model, &group.statements);
        // A skewed row would leave no lanes along the counters in it.
        let reversed = own.iter().map(Row::reversed);
        let rows = group.band(own.iter().cloned().chain(reversed).chain(offered.iter().cloned()));
        let choice =
            (lanes == Lanes::Free && !rows.is_empty()).then(|| self.choose_lanes(group)).flatten();
        if let (None, [across, along]) = (&choice, &rows[..])
            && lanes == Lanes::Free
            && let Some(plan) = self.recurrence(group, [across, along])
        {
            return plan;
        }
        if let (None, [along], Lanes::Free) = (&choice, &rows[..], lanes)
            && let Some(plan) = self.scan(group, along)
        {
            return plan;
        }
        // Whatever was fixed before, the first source loop that carries a dependence is legal.
        let forced =
            || own.into_iter().find(|row| !group.is_parallel(row)).map(|row| (row, Pace::OneByOne));
        let Some((row, pace)) = next_loop(group, &rows, choice.as_ref()).or_else(forced) else {
            return match &group.statements[..] {
                [only] => Plan::Statement(*only),
                all => Plan::Sequence(
                    all.iter()
                        .map(|&id| self.nest(&group.only(vec![id]), offered, lanes))
                        .collect(),
                ),
            };
        };
        let lanes = if pace == Pace::Lanes { Lanes::Taken } else { lanes };
        let body = self.nests(&group.inside(&row), offered, lanes).into();
        Plan::Loop { row, pace, body }
    }
}

fn next_loop(group: &Group, rows: &[Row], choice: Option<&Choice>) -> Option<(Row, Pace)> {
    let main = group.heaviest();
    let one_by_one = |row: &Row| (row.clone(), Pace::OneByOne);
    let Some(choice) = choice else { return rows.first().map(one_by_one) };
    let counter = |row: &Row| row.counter(group.model, main);
    let (along, mut others): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| counter(row) == Some(choice.counter));
    if group.statements.len() > 1 {
        // The loop that a factorization sums along frees the most when it comes first.
        let depth = group.depth_counters(main);
        others.sort_by_key(|row| !counter(row).is_some_and(|it| depth.contains(&it)));
    }
    let innermost = |row: &Row| others.is_empty() && only_reads_ahead(group, row);
    let lanes = along.first().filter(|row| group.is_parallel(row) || innermost(row));
    let outer = match choice.placement {
        Placement::AroundRecurrences if lanes.is_some() => {
            others.iter().find(|row| group.is_parallel(row))
        }
        _ => others.first(),
    };
    match (outer, lanes) {
        (Some(row), _) => Some(one_by_one(row)),
        (None, Some(row)) if choice.descends && group.is_parallel(row) => {
            Some((row.reversed(), Pace::Lanes))
        }
        (None, Some(&row)) => Some((row.clone(), Pace::Lanes)),
        (None, None) => rows.first().map(one_by_one),
    }
}
