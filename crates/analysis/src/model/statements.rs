//! Cuts a region into statements: affine loops and branches become their domains, and whatever
//! else there is becomes their bodies.

use super::addresses::Pending;
use super::boundaries::{Undecided, around_pivots, edges_and_interior};
use super::integers::Assumed;
use super::scalars::{self, Local};
use super::{ArrayId, Level, Model, Nest, Statement, StmtId, View, lexicographic_cases};
use crate::cost;
use crate::intervals::Intervals;
use crate::poly::Poly;
use crate::reduction::Reduction;
use parac_ir::{AccessKind, Block, Expr, For, Loop, Obstacle, Options, Region, Span, Stmt};
use parac_ir::{StmtKind, VarId, Walk};
use parac_isl::{Dim, Set, Term};
use std::collections::{BTreeMap, BTreeSet};

/// The original code keeps its own copy of a local array on the caller's stack.
const LARGEST_LOCAL: i64 = 256 << 10;

/// A point of the text.
#[derive(Clone)]
pub(super) struct Place {
    pub nest: Nest,
    /// Whether it is reached at every point of the domain.
    pub certain: bool,
    pub line: u32,
}

impl Place {
    fn with_domain(&self, domain: Set) -> Self {
        Self { nest: Nest { domain, levels: self.nest.levels.clone() }, ..*self }
    }

    pub fn inside(&self, set: &Set) -> Self {
        self.with_domain(self.nest.domain.and(set).simplified())
    }

    pub fn outside(&self, set: &Set) -> Self {
        self.with_domain(self.nest.domain.minus(set).simplified())
    }

    pub fn perhaps(&self) -> Self {
        Self { certain: false, ..self.clone() }
    }

    fn at(&self, span: Span) -> Self {
        Self { line: span.line, ..self.clone() }
    }

    /// The last of its instances: those for which there is no later one.
    fn last(&self) -> Set {
        let domain = &self.nest.domain;
        let order: Set = lexicographic_cases(&self.nest.counters()).0.into_iter().collect();
        let followed = domain.and(&self.nest.later(domain)).and(&order);
        domain.minus(&followed.exists(|dim| matches!(dim, Dim::Later(_)))).simplified()
    }
}

pub(super) struct Builder<'a> {
    pub region: &'a Region,
    pub options: &'a Options,
    pub view: &'a View,
    pub model: Model,
    /// Counters included.
    pub assigned: BTreeSet<VarId>,
    read: BTreeSet<VarId>,
    /// Whether the program may leave the region by a path that the model does not have.
    pub may_leave: bool,
    pub assumed: Assumed,
    pub parameter_of: BTreeMap<Expr, usize>,
    /// The scratch array that holds each expanded variable.
    pub expanded: BTreeMap<VarId, ArrayId>,
    /// The one that receives the final value of each output that lives somewhere else.
    pub finals: BTreeMap<VarId, ArrayId>,
    pub pending: Vec<Pending>,
    /// The affine conditions in the statement being built.
    pub undecided: Vec<Undecided>,
    /// The busiest affine nest so far in the statement being built.
    busiest: Option<Nest>,
    intervals: Intervals,
    pub obstacle: Option<Obstacle>,
}

impl<'a> Builder<'a> {
    pub fn new(region: &'a Region, view: &'a View, options: &'a Options) -> Self {
        let mut reductions = Reduction::all_in(region, options);
        let carried =
            region.outputs.iter().filter(|it| view.reorders_sums && region.inputs.contains(it));
        reductions
            .extend(carried.filter_map(|&var| Reduction::inexact(var, &region.body, |_| true)));
        let model = Model {
            symbols: region.symbols.clone(),
            parameters: Vec::new(),
            statements: Vec::new(),
            arrays: Vec::new(),
            accesses: Vec::new(),
            reductions,
            gathered: Vec::new(),
            tallies: Vec::new(),
            failed: None,
            may_leave: false,
            trial: None,
            known: Set::all(),
            quotients: Set::all(),
            strict_aliasing: options.strict_aliasing,
            word: options.word.clone(),
            violations: Vec::new(),
            range_checks: Vec::new(),
            inspections: Vec::new(),
        };
        Self {
            region,
            options,
            view,
            undecided: Vec::new(),
            model,
            assigned: region.body.vars_assigned(),
            read: region.body.vars_read(),
            may_leave: !view.rows.can_go_on
                && region.body.any_stmt(|it| matches!(it.kind, StmtKind::Assume(_))),
            assumed: Assumed::default(),
            parameter_of: BTreeMap::new(),
            expanded: BTreeMap::new(),
            finals: BTreeMap::new(),
            pending: Vec::new(),
            busiest: None,
            intervals: Intervals::default(),
            obstacle: None,
        }
    }

    pub fn region(&mut self) -> Result<(), Obstacle> {
        let region = self.region;
        let mut locals = scalars::mentions(&region.body[..]);
        locals.retain(|&local| match local {
            Local::Var(var) => {
                self.read.contains(&var)
                    && self.reduction_of(var).is_none()
                    && region
                        .body
                        .any_stmt(|it| matches!(it.kind, StmtKind::Assign(to, _) if to == var))
            }
            Local::Object(object) => scalars::declared_inside(&region.symbols, object, region.span),
        });
        let nest = Nest { levels: Vec::new(), domain: Set::all() };
        let place = Place { nest, certain: true, line: region.span.line };
        let sizes = locals.iter().filter_map(|local| match *local {
            Local::Object(object) => Some(region.symbols[object].size.unwrap_or(i64::MAX)),
            Local::Var(_) => None,
        });
        if sizes.clone().any(|it| it > LARGEST_LOCAL) || sizes.sum::<i64>() > 4 * LARGEST_LOCAL {
            self.give_up("a local array too large to have twice on the stack", &place);
        }
        self.block(&region.body, &place, &locals);
        self.view.tallies.iter().for_each(|tally| self.add_tally(tally, &place));
        self.obstacle.take().map_or(Ok(()), Err)
    }

    pub fn give_up(&mut self, what: &str, place: &Place) {
        self.obstacle.get_or_insert(Obstacle::Unmodelled { what: what.into(), line: place.line });
    }

    fn reduction_of(&self, var: VarId) -> Option<Reduction> {
        self.model.reductions.iter().find(|it| it.var == var).copied()
    }

    pub fn current_statement(&self) -> StmtId {
        StmtId(self.model.statements.len())
    }

    fn block(&mut self, block: &Block, place: &Place, homeless: &BTreeSet<Local>) {
        let depth = place.nest.levels.len();
        let homes = scalars::find_homes(&self.model.symbols, block, homeless, depth, self.view);
        for &var in &homes.expanded {
            let array = self.scratch_for(var, place.nest.counters());
            self.expanded.insert(var, array);
        }
        for (piece, whole) in homes.pieces.into_iter().zip(homes.whole) {
            let piece = &block[piece];
            let place = place.at(piece[0].span);
            if self.obstacle.is_none() && (whole || !self.enter(&piece[0], &place, &homes.deeper)) {
                self.statement(piece, place);
            }
        }
    }

    /// Goes into an affine loop or branch.
    fn enter(&mut self, stmt: &Stmt, place: &Place, homeless: &BTreeSet<Local>) -> bool {
        match &stmt.kind {
            StmtKind::For(counted) if !leaves_early(&counted.body) => {
                let inside = self.counted(counted, stmt.span, place);
                let Some((_, inside)) = inside else { return false };
                match self.view.is_on_trial {
                    true => self.add_statement(&counted.body, inside),
                    false => self.block(&counted.body, &inside, homeless),
                }
                true
            }
            StmtKind::If { condition, then, otherwise } => {
                let Some((_, holds)) = self.attempt(|it| it.condition(condition, place)) else {
                    return false;
                };
                self.block(then, &place.inside(&holds), homeless);
                self.block(otherwise, &place.outside(&holds), homeless);
                true
            }
            _ => false,
        }
    }

    /// The bounds of an affine loop, and the place inside it.
    pub(super) fn counted(
        &mut self,
        it: &For,
        span: Span,
        place: &Place,
    ) -> Option<([Expr; 2], Place)> {
        let ((from, low), (to, high)) = self
            .attempt(|this| Some((this.affine(&it.from, place)?, this.affine(&it.to, place)?)))?;
        let counter = Term::var(it.counter);
        let steps = counter.minus(&low);
        let on_stride = steps.floor_div(it.step).times(it.step).equals(&steps);
        let mut inside = place.inside(&counter.within(&low, &high).and(&on_stride));
        let extent = &Poly::of(&to) - &Poly::of(&from);
        let longest = self.intervals.of(&extent).map(|[_, it]| it);
        let extent = extent.as_constant().or(longest.filter(|&it| (it as f64) < cost::USUAL_TRIPS));
        self.intervals.enter(it.counter, [&from, &to]);
        inside.nest.levels.push(Level {
            counter: it.counter,
            step: it.step,
            span,
            trips: extent.map(|extent| (extent.max(0) + it.step - 1) / it.step),
            is_thin: false,
            first: self.current_statement(),
        });
        Some(([from, to], inside))
    }

    fn statement(&mut self, piece: &[Stmt], mut place: Place) {
        if let [Stmt { kind: StmtKind::Assign(var, value), .. }] = piece
            && !self.read.contains(var)
            && !cost::has_effects(value, self.options)
        {
            place = place.inside(&place.last());
        }
        for nest in around_pivots(&place.nest, &self.view.pivots) {
            let marks =
                (self.model.statements.len(), self.model.accesses.len(), self.pending.len());
            self.undecided.clear();
            self.add_statement(piece, Place { nest: nest.clone(), ..place });
            let Some(parts) = edges_and_interior(&nest, &self.undecided, &self.model.parameters)
            else {
                continue;
            };
            self.model.statements.truncate(marks.0);
            self.model.accesses.truncate(marks.1);
            // What the parameters load stays, since they do.
            let kept = self.pending.split_off(marks.2).into_iter().filter(|it| it.is_for_parameter);
            self.pending.extend(kept);
            parts.into_iter().for_each(|nest| self.add_statement(piece, Place { nest, ..place }));
        }
    }

    fn add_statement(&mut self, piece: &[Stmt], place: Place) {
        if place.nest.domain.is_empty() {
            return;
        }
        let body = self.body(piece, &place);
        let busiest = self.busiest.take().unwrap_or_else(|| place.nest.clone());
        if !body.is_empty() {
            self.model.statements.push(Statement { nest: place.nest, busiest, body });
        }
    }

    fn body(&mut self, block: &[Stmt], place: &Place) -> Block {
        let mut body = Vec::new();
        let mut place = place.clone();
        for stmt in block {
            place = place.at(stmt.span);
            body.extend(self.part(stmt, &place).into_iter().map(|it| it.at(stmt.span)));
            place.certain &= !leaves_early(std::slice::from_ref(stmt));
        }
        body
    }

    fn part(&mut self, stmt: &Stmt, place: &Place) -> Block {
        vec![match &stmt.kind {
            StmtKind::Assign(var, value) => return self.assignment(*var, value, place),
            StmtKind::Store { address, value } => {
                let value = self.value(value, place);
                Stmt::store(self.access(address, value.ty, AccessKind::Write, place), value)
            }
            StmtKind::If { condition, then, otherwise } => {
                let (condition, yes, no) = self.fork(condition, place);
                match condition.as_int() {
                    Some(0) => return self.body(otherwise, &no),
                    Some(_) => return self.body(then, &yes),
                    None => {
                        Stmt::branch(condition, self.body(then, &yes), self.body(otherwise, &no))
                    }
                }
            }
            StmtKind::For(it) if let Some(length) = self.view.rows.lengths.get(&it.counter) => {
                let row = For { from: Expr::long(0), to: length.clone(), body: Vec::new(), ..**it };
                let inside = self.counted(&row, stmt.span, place).map_or(place.clone(), |it| it.1);
                let body = self.body(&it.body, &inside.perhaps());
                Stmt::counted(
                    it.counter,
                    self.value(&it.from, place),
                    self.value(&it.to, place),
                    1,
                    body,
                )
            }
            StmtKind::For(it) => {
                let ([from, to], mut inside) =
                    self.counted(it, stmt.span, place).unwrap_or_else(|| {
                        ([self.value(&it.from, place), self.value(&it.to, place)], place.perhaps())
                    });
                inside.certain &= !leaves_early(&it.body);
                let busiest = self.busiest.as_ref().unwrap_or(&place.nest);
                if cost::instances(&inside.nest.levels) > cost::instances(&busiest.levels) {
                    self.busiest = Some(inside.nest.clone());
                }
                Stmt::counted(it.counter, from, to, it.step, self.body(&it.body, &inside))
            }
            StmtKind::Loop(it) => {
                let inside = place.perhaps();
                StmtKind::Loop(Box::new(Loop {
                    init: self.body(&it.init, place),
                    head: self.body(&it.head, &inside),
                    condition: self.value(&it.condition, &inside),
                    body: self.body(&it.body, &inside),
                    step: self.body(&it.step, &inside),
                    iterations: it.iterations,
                    test_at: None,
                }))
                .into()
            }
            StmtKind::Assume(condition) => {
                match self.attempt(|this| this.condition(condition, place)) {
                    Some((_, holds)) => {
                        self.model
                            .violations
                            .push(place.nest.hide(&place.nest.domain.minus(&holds)));
                    }
                    None => return vec![self.speculate(condition, place)],
                }
                return Vec::new();
            }
            _ => stmt.clone(),
        }]
    }

    fn assignment(&mut self, var: VarId, value: &Expr, place: &Place) -> Block {
        if let Some(reduction) = self.reduction_of(var) {
            return vec![Stmt::assign(var, self.value(&reduction.reordered(value), place))];
        }
        let value = self.value(value, place);
        let home = self.expanded.get(&var).copied();
        let mut block = vec![match home {
            Some(array) => {
                Stmt::store(self.scratch_access(array, value.ty, AccessKind::Write, place), value)
            }
            None => Stmt::assign(var, value),
        }];
        // An output that has copies leaves its last value in a place of its own.
        if self.region.outputs.contains(&var) && !home.is_some_and(|it| self.is_single(it)) {
            let array = match self.finals.get(&var) {
                Some(&array) => array,
                None => self.scratch_for(var, Vec::new()),
            };
            self.finals.insert(var, array);
            let last = if place.certain { place.last() } else { Set::all() };
            let there = place.inside(&last);
            let value = self.value(&self.model.symbols.read(var), &there);
            let address = self.scratch_access(array, value.ty, AccessKind::Write, &there);
            let condition = last.given(&place.nest.domain).to_expr();
            block.push(Stmt::when(
                condition,
                vec![Stmt::store(address, value).at(self.region.span)],
            ));
        }
        block
    }
}

/// Whether a `Break` or `Continue` in the block leaves it.
fn leaves_early(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::Break | StmtKind::Continue => true,
        StmtKind::If { then, otherwise, .. } => leaves_early(then) || leaves_early(otherwise),
        _ => false,
    })
}
