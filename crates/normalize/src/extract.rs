//! Cuts a loop out of its function, and works out what goes in and what comes out.

use crate::draft::Draft;
use crate::foldable;
use crate::inline::Callees;
use crate::library::{self, OrderedCalls};
use crate::portions::Proofs;
use crate::screen::{self, Screened};
use crate::{companions, jumps, look_ahead, pipeline, reasons, stretch};
use parac_analysis::liveness::{Live, each_live_after, live_before};
use parac_analysis::weight;
use parac_ir::{Expr, Function, Obstacle, Options, Origin, Region, Span, Stmt, Symbols, Unit};
use parac_ir::{ExprKind, StmtKind, Type, VarId, Walk};
use std::collections::BTreeMap;

/// Makes regions of the loops of one function.
pub struct Extractor<'a> {
    unit: &'a Unit,
    function: &'a Function,
    options: &'a Options,
    /// For each loop, those of its variables that may be read after it.
    live_out: BTreeMap<Span, Live>,
    /// The same after each of its trips.
    live_round: BTreeMap<Span, Live>,
    proofs: Proofs,
}

impl<'a> Extractor<'a> {
    pub fn new(unit: &'a Unit, function: &'a Function, options: &'a Options) -> Self {
        let mut live_out = BTreeMap::<Span, Live>::new();
        let (mut live_round, mut trip_ends) = (BTreeMap::new(), BTreeMap::new());
        each_live_after(&function.body, &Live::new(), &mut |stmt, live| {
            if let Some(source) = trip_ends.remove(&std::ptr::from_ref(stmt)) {
                let source: &Stmt = source;
                live_round.insert(source.span, &source.vars_assigned() & live);
            }
            if let StmtKind::Loop(it) = &stmt.kind {
                let last = it.step.last().or(it.body.last());
                trip_ends.extend(last.map(|last| (std::ptr::from_ref(last), stmt)));
            }
            if stmt.is_loop() {
                live_out.entry(stmt.span).or_default().extend(&stmt.vars_assigned() & live);
            }
        });
        Self { unit, function, options, live_out, live_round, proofs: Proofs::default() }
    }

    /// The normal form of one of the function's loops.
    ///
    /// It does what the loop does, provided that its `Assume`s hold, its `StableLoad`s are stable,
    /// no other pointer reaches what is promoted, and a `U64` in an affine bound is below 2^63.
    pub fn region(&self, source_loop: &Stmt) -> Result<Region, Obstacle> {
        let loops = std::slice::from_ref(source_loop);
        let whole = self.with_ordered_calls_if_needed(loops);
        let is_search = match &whole {
            Ok(region) => look_ahead::is_open_ended(&region.body, source_loop),
            Err(obstacle) => matches!(obstacle, Obstacle::EarlyExit { .. }),
        };
        is_search.then(|| self.next_trips(source_loop)).flatten().map_or(whole, Ok)
    }

    /// Output that the guard can rule out is better left to the original.
    pub fn with_ordered_calls_if_needed(&self, loops: &[Stmt]) -> Result<Region, Obstacle> {
        match self.region_of(loops) {
            Err(Obstacle::Call { .. }) if library::has_plain_state(self.unit) => {
                self.normal_form(self.draft_of(loops), OrderedCalls::Kept)
            }
            result => result,
        }
    }

    /// The normal form of a `for` loop without its first clause, if that makes a call, and the offset
    /// of the condition, before which the region must be called.
    pub fn after_init(&self, source_loop: &Stmt) -> Option<(Result<Region, Obstacle>, u32)> {
        let mut rest = source_loop.clone();
        let StmtKind::Loop(it) = &mut rest.kind else { return None };
        let (init, test_at) = (std::mem::take(&mut it.init), it.test_at?);
        let calls = init.any_expr(|it| matches!(it.kind, ExprKind::Call(..)));
        let header = source_loop.span.start..test_at;
        (calls && !look_ahead::declares_object(&self.function.symbols, header))
            .then(|| (self.with_ordered_calls_if_needed(&[rest]), test_at))
    }

    /// The same reason, with the names and lines that only the source of a loop can give.
    pub fn explain(&self, source_loop: &Stmt, obstacle: Obstacle) -> Obstacle {
        match obstacle {
            Obstacle::NotCounted => {
                reasons::of_uncounted(source_loop, &self.function.symbols).unwrap_or(obstacle)
            }
            _ => obstacle,
        }
    }

    /// A region that looks ahead in a search. It stores nothing, so it cannot store past a hit.
    fn next_trips(&self, search: &Stmt) -> Option<Region> {
        let symbols = self.function.symbols.clone();
        let mut draft = Draft::new(self.options, search.span, symbols, vec![search.clone()]);
        draft.live_out.clone_from(self.live_round.get(&search.span)?);
        look_ahead::next_trips(&mut draft)?;
        let region = self.normal_form(draft, OrderedCalls::Refused).ok()?;
        (!region.body.any_stmt(|it| matches!(it.kind, StmtKind::Store { .. }))).then_some(region)
    }

    /// The same for one or more loops of a block. The caller makes sure that no token lies between
    /// them in the text: the IR shows neither braces nor declarations.
    pub fn region_of(&self, loops: &[Stmt]) -> Result<Region, Obstacle> {
        self.normal_form(self.draft_of(loops), OrderedCalls::Refused)
    }

    fn draft_of(&self, loops: &[Stmt]) -> Draft<'a> {
        let last = loops[loops.len() - 1].span;
        let span = Span { last_line: last.last_line, end: last.end, ..loops[0].span };
        let mut draft =
            Draft::new(self.options, span, self.function.symbols.clone(), loops.to_vec());
        draft.likely_inputs = self.constants_before(span);
        draft.live_out.extend(loops.iter().flat_map(|it| &self.live_out[&it.span]));
        if !self.function.symbols.jumps.is_empty() {
            draft.live_out = &draft.live_out - &self.confined_to(loops, span);
        }
        companions::relate(&mut draft, self.function);
        draft
    }

    /// The variables that only these loops use, and set before they do. To liveness, a `goto` makes
    /// even those that the loops declare seem needed afterwards.
    fn confined_to(&self, loops: &[Stmt], span: Span) -> Live {
        let mut plain = loops.to_vec();
        jumps::remove_forward_gotos(&mut self.function.symbols.clone(), &mut plain);
        let mut confined = &loops.vars_assigned() - &live_before(&plain, &Live::new());
        self.function.body.each_stmt(&mut |stmt| {
            if !(span.start..span.end).contains(&stmt.span.start) {
                let own = stmt.exprs().into_iter().flat_map(Walk::vars_read).chain(stmt.defines());
                confined = &confined - &own.collect();
            } else if let StmtKind::Loop(it) = &stmt.kind
                && stmt.span == loops[0].span
            {
                // The first clause may have been left outside.
                confined = &confined - &live_before(&it.init, &Live::new());
            }
        });
        confined
    }

    /// The normal form of some rounds of a loop in which nothing but the usual happens.
    pub fn stretch(&self, source_loop: &Stmt) -> Result<Region, Obstacle> {
        let (StmtKind::Loop(it), around) = (&source_loop.kind, source_loop.span) else {
            return Err(Obstacle::NotCounted);
        };
        weight::sweeps(self.unit, &it.body).then_some(()).ok_or(Obstacle::TooLittleWork)?;
        let mut symbols = self.function.symbols.clone();
        let (stretch, rounds) =
            stretch::of(it, around, &mut symbols).ok_or(Obstacle::NotCounted)?;
        // As a `do` loop, it shows what is live at the top of its body.
        let mut resumed = it.clone();
        let test = Stmt::when(!it.condition.clone(), vec![StmtKind::Break.into()]);
        resumed.step.extend(resumed.head.drain(..).chain([test]));
        (resumed.init, resumed.condition) = (Vec::new(), Expr::truth(true));
        let live = live_before(&[StmtKind::Loop(resumed).into()], &self.live_out[&around]);
        let span = Span { start: self.function.loop_texts[&around].body_start, ..around };
        let live_out = &live & &rounds.vars_assigned();
        let mut draft = Draft::new(self.options, span, symbols, rounds);
        draft.likely_inputs = self.constants_before(span);
        (draft.live_out, draft.stretch) = (live_out, Some(stretch));
        self.normal_form(draft, OrderedCalls::Refused)
    }

    fn normal_form(&self, mut draft: Draft, ordered: OrderedCalls) -> Result<Region, Obstacle> {
        let span = draft.span;
        let unmodelled = |what: &str| Obstacle::Unmodelled { what: what.into(), line: span.line };
        if let Some(reason) = &self.function.untouchable {
            return Err(unmodelled(reason));
        }
        let Screened { loops, callees, mut kept, cuts } =
            screen::check(self.unit, &mut draft.symbols, draft.body, ordered)?;
        draft.body = loops;
        kept.values_mut().for_each(|it| self.proofs.narrow(self.unit, self.options, it));
        if draft.live_in().union(&draft.live_out).any(|var| is_temporary(&draft.symbols, *var)) {
            return Err(unmodelled("a value that has no name outside the loop"));
        }
        let open_calls = foldable::open_calls(callees.values());
        pipeline::normalize(&mut draft, &mut Callees::new(callees, kept), &cuts)?;
        foldable::check(&draft.body, &open_calls)?;
        foldable::check_clamps(&draft.body)?;
        foldable::check_unused(&draft.body, &draft.live_out)?;
        // A `For` does not show that it runs at least once, as the `do` loop did.
        let mut unset = draft.live_in();
        unset.retain(|var| is_temporary(&draft.symbols, *var));
        draft.initialize(|var| unset.contains(&var));

        let Draft { symbols, body, live_out, stretch, .. } = draft;
        let outputs = &body.vars_assigned() & &live_out;
        let inputs = live_before(&body, &outputs);
        let (inputs, outputs) = (Vec::from_iter(inputs), Vec::from_iter(outputs));
        Ok(Region {
            inputs,
            outputs,
            has_exits: !cuts.is_empty(),
            stretch,
            ..Region::of(span, symbols, body)
        })
    }

    /// The integers whose last assignment in the text before a loop is of a constant.
    fn constants_before(&self, span: Span) -> BTreeMap<VarId, Expr> {
        let mut constants = BTreeMap::new();
        self.function.body.each_stmt(&mut |stmt| {
            if let StmtKind::Assign(var, value) = &stmt.kind
                && stmt.span.end <= span.start
            {
                match value.as_int() {
                    Some(_) if value.ty != Type::PTR => constants.insert(*var, value.clone()),
                    _ => constants.remove(var),
                };
            }
        });
        constants
    }
}

fn is_temporary(symbols: &Symbols, var: VarId) -> bool {
    symbols[var].origin == Origin::Temporary
}
