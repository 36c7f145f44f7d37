//! Which allocation may a pointer lead into? A points-to analysis of a whole unit.
//!
//! ```text
//! x = malloc(..); y = malloc(..); gather(x, y); gather(y, x);     in `gather`, apart both times
//! ```
//!
//! It ignores the order of statements, and tells fields and chains of calls apart. What reaches
//! code that the IR does not show, or becomes a number, has *escaped*: any pointer that comes back
//! from there may lead into it.

mod chains;
mod flow;
mod library;
mod memory;
mod offsets;
mod region;

pub use chains::{Chain, Chains, Spot};

use flow::Flow;
use memory::OUTSIDE;
use offsets::Offsets;
use parac_ir::{Expr, ExprKind, Function, Object, Options, Origin, Region, StmtKind, Storage};
use parac_ir::{Targets, Type, Unit, Walk};
use region::Pointers;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

pub struct Origins<'a> {
    unit: &'a Unit,
    options: &'a Options,
    solved: OnceLock<Option<Flow<'a>>>,
}

impl<'a> Origins<'a> {
    pub fn new(unit: &'a Unit, options: &'a Options) -> Self {
        Self { unit, options, solved: OnceLock::new() }
    }

    /// The value for [`Region::targets`] of one of a function's regions.
    pub fn targets(&self, function: &Function, region: &Region) -> BTreeMap<Expr, Targets> {
        let bases = bases(region);
        if bases.iter().all(|it| matches!(it.kind, ExprKind::Address(_))) {
            return BTreeMap::new();
        }
        let Some(flow) = self.solved.get_or_init(|| Flow::solve(self.unit, self.options)) else {
            return BTreeMap::new();
        };
        let contexts = flow.contexts_of.get(function.name.as_str()).into_iter().flatten();
        let contexts: Vec<_> =
            contexts.map(|&at| Pointers::new(flow, &flow.contexts[at], region)).collect();
        let of = |base: Expr| {
            let mut targets = Targets { sources: BTreeSet::new(), is_start: true };
            if is_out_of_reach(self.unit, region, &base) {
                return Some((base, targets));
            }
            for (at, pointers) in (0..).zip(&contexts) {
                for (source, offsets) in pointers.of(&base)? {
                    targets.is_start &= offsets == Offsets::START;
                    let source = if flow.memory.has_escaped(source) { OUTSIDE } else { source };
                    targets.sources.insert((at, source.0));
                }
            }
            (!targets.sources.is_empty()).then_some((base, targets))
        };
        bases.into_iter().filter_map(of).collect()
    }
}

/// What the region's addresses start from, and the objects that its variables stand for.
fn bases(region: &Region) -> BTreeSet<Expr> {
    let mut bases = BTreeSet::new();
    let mut add = |mut address: &Expr| {
        while let ExprKind::Element { base, .. } = &address.kind {
            address = base;
        }
        bases.insert(address.clone());
    };
    region.body.each_expr(&mut |expr| {
        if let ExprKind::Load(address) | ExprKind::StableLoad(address) = &expr.kind {
            add(address);
        } else if expr.is_pure_call() {
            expr.operands().into_iter().filter(|it| it.ty == Type::PTR).for_each(&mut add);
            expr.reach().iter().for_each(&mut add);
        }
    });
    region.body.each_stmt(&mut |stmt| {
        if let StmtKind::Store { address, .. } = &stmt.kind {
            add(address);
        }
    });
    for var in &region.symbols.vars {
        if let Origin::Promoted { object, .. } = var.origin {
            add(&Expr::address(object));
        }
    }
    bases
}

/// Whether it is a `static` of an inlined function that only loads and stores it by name.
fn is_out_of_reach(unit: &Unit, region: &Region, base: &Expr) -> bool {
    let ExprKind::Address(object) = base.kind else { return false };
    let Object { name, storage: Storage::Callees { declaration_end }, .. } =
        &region.symbols[object]
    else {
        return false;
    };
    let has_no_other_use = |function: &Function, own: Expr| {
        let mut uses = 0;
        function.body.each_expr(&mut |expr| match &expr.kind {
            ExprKind::Load(address) if **address == own => uses -= 1,
            _ => uses += i32::from(*expr == own),
        });
        function.body.each_stmt(&mut |stmt| {
            uses -=
                i32::from(matches!(&stmt.kind, StmtKind::Store { address, .. } if *address == own));
        });
        uses == 0
    };
    let neighbours = unit.functions.iter().filter(|it| it.span.file == region.span.file);
    let mut statics = neighbours.flat_map(|function| {
        let ends = function.symbols.declaration_ends.iter();
        let same =
            ends.filter(|it| it.1 == declaration_end && function.symbols[*it.0].name == *name);
        same.map(move |it| (function, Expr::address(*it.0)))
    });
    !unit.exposed.contains(name)
        && statics.next().is_some_and(|(function, own)| has_no_other_use(function, own))
}
