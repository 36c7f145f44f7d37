//! Plain loops over the instances of a plan that has no tiles in it.

use crate::lanes::Mark;
use crate::lowering::{Lowering, Scope};
use parac_analysis::model::StmtId;
use parac_analysis::{Model, cost, inner_loops};
use parac_ir::{Block, Expr, Stmt, StmtKind, Technique, VarId, Walk};
use parac_isl::{Node, Scanned, Term, scan};
use parac_rules::{Pace, Plan};
use std::collections::{BTreeMap, BTreeSet};

/// What turning isl's loops into IR needs to know, and finds out.
struct Loops {
    /// For each statement under lanes, the iterator and the mark of that loop.
    lanes_of: BTreeMap<StmtId, (VarId, Mark)>,
    marked: Marked,
}

/// The counters of the generated loops that get lanes, with their statements.
pub(crate) type Marked = BTreeMap<VarId, (Mark, Vec<StmtId>)>;

impl Lowering<'_> {
    pub fn points(&mut self, plan: &Plan, scope: &Scope) -> Block {
        let mut scanned = Vec::new();
        let mut lane_levels = BTreeMap::new();
        for id in plan.statements() {
            let (time, lanes) = time_of(self.model, plan, id);
            lane_levels.extend(lanes.map(|level| (id, level)));
            let (counters, domain) = (self.model[id].nest.counters(), scope.domains[id.0].clone());
            scanned.push(Scanned { statement: id.0, counters, domain, time });
        }
        let levels = scanned.iter().map(|it| it.time.len()).max().unwrap_or(0);
        let iterators: Vec<_> = (0..levels).map(|_| self.counter("c")).collect();
        let lanes_of = lane_levels
            .into_iter()
            .map(|(id, (level, mark))| (id, (iterators[level], mark)))
            .collect();
        let mut loops = Loops { lanes_of, marked: BTreeMap::new() };
        let block = self.nodes(&scan(&scanned, &iterators), &mut loops);
        let block = self.gathering(block, scope);
        self.in_each_width(block, &loops.marked)
    }

    pub fn in_each_width(&mut self, block: Block, marked: &Marked) -> Block {
        if marked.is_empty() {
            return block;
        }
        vec![self.by_width(|this, width| {
            let mut form = block.clone();
            for counter in this.vectorize(&mut form, &|it| Some(marked.get(&it)?.0), width) {
                this.note(&marked[&counter].1, Technique::Lanes);
            }
            form
        })]
    }

    /// Marks those that are still as the statement has them. They get counters of their own, since a
    /// statement's edges have the same loops.
    pub fn mark_inner_loops(&mut self, id: StmtId, body: &mut [Stmt], marked: &mut Marked) {
        let fit = inner_loops::fit_for_lanes(self.model, id, self.options);
        let mut open: Vec<_> = body.iter_mut().collect();
        while let Some(stmt) = open.pop() {
            if matches!(&stmt.kind, StmtKind::For(it) if fit.contains(&it.counter))
                && self.model[id].body.any_stmt(|own| own == stmt)
                && let StmtKind::For(it) = &mut stmt.kind
            {
                let mark = Mark { pace: Pace::Lanes, trips: cost::constant_trips(it) };
                let counter = self.counter("i");
                it.body.substitute(it.counter, &Expr::index(counter));
                it.counter = counter;
                marked.insert(counter, (mark, vec![id]));
            }
            open.extend(stmt.blocks_mut().into_iter().flatten());
        }
    }

    fn nodes(&mut self, nodes: &[Node], loops: &mut Loops) -> Block {
        nodes.iter().flat_map(|node| self.node(node, loops)).collect()
    }

    fn node(&mut self, node: &Node, loops: &mut Loops) -> Block {
        match node {
            Node::If { condition, then, otherwise } => {
                vec![Stmt::branch(
                    condition.clone(),
                    self.nodes(then, loops),
                    self.nodes(otherwise, loops),
                )]
            }
            Node::Instance { statement, counters } => {
                let id = StmtId(*statement);
                let mut body = match loops.lanes_of.get(&id) {
                    Some((_, Mark { pace: Pace::Lockstep, .. })) => self.with_early_loads(id),
                    _ => self.model[id].body.clone(),
                };
                if !loops.lanes_of.contains_key(&id) {
                    self.mark_inner_loops(id, &mut body, &mut loops.marked);
                }
                self.release(id, &mut body[..]);
                set_counters(&mut body[..], &self.model[id].nest.counters(), counters);
                body
            }
            Node::For { iterator, from, to, step, body: inner } => {
                // isl names iterators by depth, but each loop is marked on its own.
                let counter = self.counter("i");
                let mut body = self.nodes(inner, loops);
                body.substitute(*iterator, &Expr::index(counter));
                let statements = instances(inner);
                // Lanes are in lockstep only if they share one loop.
                let is_in_step = |id| {
                    loops.lanes_of.get(id).is_none_or(|it| it.1.pace != Pace::Lockstep)
                        || matches!(inner[..], [Node::For { .. }])
                };
                if statements.iter().all(is_in_step)
                    && statements
                        .iter()
                        .all(|id| loops.lanes_of.get(id).is_some_and(|it| it.0 == *iterator))
                {
                    loops.marked.insert(counter, (loops.lanes_of[&statements[0]].1, statements));
                }
                let counted = Stmt::counted(counter, from.clone(), to.clone(), *step, body);
                match &inner[..] {
                    [Node::Instance { statement, counters }] => {
                        let mut counters = counters.clone();
                        counters.substitute(*iterator, &Expr::index(counter));
                        let id = StmtId(*statement);
                        let counted = if loops.lanes_of.contains_key(&id) {
                            counted
                        } else {
                            self.carry_last_store(counted)
                        };
                        let gathers = self
                            .model
                            .accesses_by(id)
                            .any(|it| self.model.gathered.contains(&it.array));
                        match counted.kind {
                            // The vectorizer holds that place, for all its lanes.
                            _ if gathers && loops.lanes_of.contains_key(&id) => vec![counted],
                            StmtKind::For(_) => self.keep_in_registers(counted, &[id], &counters),
                            _ => vec![counted],
                        }
                    }
                    all => match alike(all) {
                        Some((ids, counters))
                            if !ids.iter().any(|it| loops.lanes_of.contains_key(it)) =>
                        {
                            let mut counters = counters.to_vec();
                            counters.substitute(*iterator, &Expr::index(counter));
                            self.keep_in_registers(counted, &ids, &counters)
                        }
                        _ => vec![counted],
                    },
                }
            }
        }
    }
}

/// When a statement runs in a plan, and which level of that time has lanes.
fn time_of(model: &Model, mut plan: &Plan, id: StmtId) -> (Vec<Term>, Option<(usize, Mark)>) {
    let (mut time, mut lanes) = (Vec::new(), None);
    loop {
        match plan {
            Plan::Loop { row, pace, body } => {
                let mut levels = model[id].nest.levels.iter().filter(|it| !it.is_thin);
                let level = levels.find(|it| Some(it.counter) == row.counter(model, id));
                let mark = Mark { pace: *pace, trips: level.and_then(|it| it.trips) };
                lanes = lanes.or((*pace != Pace::OneByOne).then_some((time.len(), mark)));
                time.push(row.term(id));
                plan = body;
            }
            Plan::Sequence(parts) => {
                let at = parts
                    .iter()
                    .position(|part| part.statements().contains(&id))
                    .expect("a part has it");
                time.push(Term::constant(at as i64));
                plan = &parts[at];
            }
            _ => return (time, lanes),
        }
    }
}

fn instances(nodes: &[Node]) -> Vec<StmtId> {
    let all: BTreeSet<_> = nodes
        .iter()
        .flat_map(|node| match node {
            Node::For { body, .. } => instances(body),
            Node::If { then, otherwise, .. } => [instances(then), instances(otherwise)].concat(),
            Node::Instance { statement, .. } => vec![StmtId(*statement)],
        })
        .collect();
    all.into_iter().collect()
}

pub(crate) fn set_counters<T: Walk + ?Sized>(code: &mut T, counters: &[VarId], values: &[Expr]) {
    code.replace(&mut |expr| {
        Some(values[counters.iter().position(|&it| Some(it) == expr.as_var())?].clone())
    });
}

/// isl's loops around one statement, as they are.
pub(crate) fn plain_loops(nodes: &[Node], counters: &[VarId], body: &Stmt) -> Block {
    let inner = |nodes| plain_loops(nodes, counters, body);
    let stmts = nodes.iter().map(|node| match node {
        Node::For { iterator, from, to, step, body } => {
            Stmt::counted(*iterator, from.clone(), to.clone(), *step, inner(body))
        }
        Node::If { condition, then, otherwise } => {
            Stmt::branch(condition.clone(), inner(then), inner(otherwise))
        }
        Node::Instance { counters: values, .. } => {
            let mut instance = body.clone();
            set_counters(&mut instance, counters, values);
            instance
        }
    });
    stmts.collect()
}

/// The statements of a body and their counters, if it has nothing else and all have the same.
fn alike(body: &[Node]) -> Option<(Vec<StmtId>, &[Expr])> {
    let Node::Instance { counters: first, .. } = body.first()? else { return None };
    let id = |node: &Node| match node {
        Node::Instance { statement, counters } if counters == first => Some(StmtId(*statement)),
        _ => None,
    };
    Some((body.iter().map(id).collect::<Option<_>>()?, first))
}
