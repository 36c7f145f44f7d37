//! Applies the rules from the outside in.

use crate::Plan;
use crate::groups::Group;
use parac_analysis::band::{Row, scheduled_rows, source_rows};
use parac_analysis::dependence::Dependence;
use parac_analysis::skew::skewed_rows;
use parac_analysis::{Model, cost};
use parac_ir::{Options, Symbols};

pub(crate) struct Planner<'a> {
    pub options: &'a Options,
    /// The model's, and those that the plan adds.
    pub symbols: Symbols,
    /// Whether the group being planned is in a task, and so has one thread.
    pub in_task: bool,
    /// Whether it is in a chunk, which has made its scratch arrays small.
    pub in_chunk: bool,
}

pub(crate) fn plan(
    model: &Model,
    dependences: &[Dependence],
    options: &Options,
) -> (Plan, Symbols) {
    let mut planner =
        Planner { options, symbols: model.symbols.clone(), in_task: false, in_chunk: false };
    let all = Group {
        model,
        statements: model.ids(),
        dependences: dependences.to_vec(),
        fixed: Vec::new(),
    };
    (planner.group(&all), planner.symbols)
}

impl Planner<'_> {
    pub fn group(&mut self, group: &Group) -> Plan {
        if let Some(plan) = self.in_turn(group) {
            return plan;
        }
        let parts = group.parts(&self.ties(group));
        let (mut plans, mut rest) = (Vec::new(), &parts[..]);
        while let [next, ..] = rest {
            let (plan, taken) = self.sweeps(group, rest).unwrap_or_else(|| (self.part(next), 1));
            plans.push(plan);
            rest = &rest[taken..];
        }
        Plan::sequence(plans)
    }

    fn part(&mut self, group: &Group) -> Plan {
        let tiny = group.work(group.heaviest()) < cost::SMALLEST_WORK / 16.0;
        if tiny && !self.options.force {
            return self.points(group, &[]);
        }
        if let Some(plan) = self.in_turn(group).or_else(|| self.chunks(group)) {
            return plan;
        }
        let band = self.band(group);
        let tiled = (self.products(group, &band))
            .or_else(|| self.rounds_of_products(group, &band))
            .or_else(|| self.tiles(group, &band));
        let is_innermost =
            matches!(group.statements[..], [only] if group.free_counters(only).len() == 1);
        tiled.unwrap_or_else(|| match band.into_iter().next() {
            Some(row) if !group.is_parallel(&row) && !is_innermost => {
                let body = self.group(&group.inside(&row));
                Plan::one_by_one(row, body)
            }
            _ => self.with_halos(group, self.points(group, &[])),
        })
    }

    /// The source's own loops if they will do, and else skewed ones, or more from the scheduler.
    pub fn band(&self, group: &Group) -> Vec<Row> {
        let Group { model, statements, dependences, .. } = group;
        let own = group.band(source_rows(model, statements));
        let heaviest = group.heaviest();
        let complete = own.len() >= group.free_counters(heaviest).len();
        let enough =
            own.iter().any(|row| group.is_parallel(row)) && !group.may_be_product(heaviest);
        if complete || enough {
            return own;
        }
        // A row that cuts only the lesser statements is no use for tiles.
        let mut rows = [&group.fixed[..], &own].concat();
        let skewed = skewed_rows(model, statements, dependences);
        for row in skewed.unwrap_or_else(|| scheduled_rows(model, statements, dependences)) {
            if row.adds_to(&rows, model, heaviest) && row.is_legal(model, dependences) {
                rows.push(row);
            }
        }
        rows.split_off(group.fixed.len())
    }
}
