//! Finds the outermost loops that give the pool job after job, so that each enters it only once.

use parac_ir::{Function, Region, Span, Stmt, StmtKind, Walk, callees};
use std::collections::{BTreeMap, BTreeSet};

/// Gives each such loop of these functions to one of the regions that it repeats.
pub fn mark_time_loops(functions: &[Function], regions: &mut [Region]) {
    let threaded = regions.iter().enumerate().filter(|(_, it)| it.body.any_stmt(is_job));
    let threaded = threaded.map(|(at, it)| (it.span.start, at)).collect();
    let mut jobs = Jobs { regions, threaded, through: BTreeMap::new() };
    jobs.follow_calls(functions);
    let mut found = Vec::new();
    for function in functions.iter().filter(|it| it.untouchable.is_none()) {
        if !callees(&function.body[..]).contains(&&function.name[..]) {
            jobs.search(&function.body, &mut found);
        }
    }
    for (at, time_loop) in found {
        regions[at].time_loops.push(time_loop);
    }
}

fn is_job(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Tasks(_) | StmtKind::Wavefront(_))
}

/// C forbids some jumps across the declaration that ends a stay.
fn may_jump(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Opaque(it) => it.jumps,
        kind => matches!(kind, StmtKind::Goto | StmtKind::Label),
    }
}

struct Jobs<'a> {
    regions: &'a [Region],
    /// The regions that have jobs, by where they start.
    threaded: BTreeMap<u32, usize>,
    /// One of them for each function that leads to any.
    through: BTreeMap<&'a str, usize>,
}

impl<'a> Jobs<'a> {
    fn inside(&self, span: Span) -> impl Iterator<Item = usize> {
        self.threaded.range(span.start..span.end).map(|(_, &at)| at)
    }

    fn follow_calls(&mut self, functions: &'a [Function]) {
        let mut callers = BTreeMap::<_, BTreeSet<_>>::new();
        for function in functions {
            for callee in callees(&function.body[..]) {
                callers.entry(callee).or_default().insert(&function.name[..]);
            }
        }
        let own = |it: &'a Function| Some((&it.name[..], self.inside(it.span).next()?));
        let mut open: Vec<_> = functions.iter().filter_map(own).collect();
        while let Some((name, at)) = open.pop() {
            if self.through.insert(name, at).is_none() {
                open.extend(callers.get(name).into_iter().flatten().map(|&caller| (caller, at)));
            }
        }
    }

    fn search(&self, block: &[Stmt], found: &mut Vec<(usize, Span)>) {
        for stmt in block {
            if stmt.is_loop() && !stmt.any_stmt(may_jump) {
                found.extend(self.repeated_by(stmt).map(|at| (at, stmt.span)));
            } else {
                stmt.blocks().into_iter().for_each(|inner| self.search(inner, found));
            }
        }
    }

    fn repeated_by(&self, source_loop: &Stmt) -> Option<usize> {
        let span = source_loop.span;
        let is_repeated = |region: &Region| {
            let repeats = |it: &Stmt| it.is_loop() && it.any_stmt(is_job);
            let is_within = span.start < region.span.start;
            region.span.end <= span.end && (is_within || region.body.any_stmt(repeats))
        };
        let called = || callees(source_loop).iter().find_map(|it| self.through.get(it).copied());
        self.inside(span).find(|&at| is_repeated(&self.regions[at])).or_else(called)
    }
}
