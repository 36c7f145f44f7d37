//! Which allocation may a pointer lead into? A points-to analysis of a whole unit.
//!
//! ```text
//! x = malloc(..); y = malloc(..); gather(x, y); gather(y, x);     in `gather`, apart both times
//! ```
//!
//! It ignores the order of statements, and tells fields and chains of calls apart. What reaches
//! code that the IR does not show, or becomes a number, has *escaped*: any pointer that comes back
//! from there may lead into it.

mod flow;
mod library;
mod memory;
mod offsets;

use flow::{Context, Flow};
use memory::{OUTSIDE, POINTER_BYTES, Pointer, either, moved, start_of};
use offsets::Offsets;
use parac_ir::{Expr, ExprKind, Function, Options, Origin, Region, StmtKind, Storage, Symbols};
use parac_ir::{Targets, Type, Unit, Walk};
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
        let contexts: Vec<_> = contexts.map(|&at| &flow.contexts[at]).collect();
        let of = |base: Expr| {
            let mut targets = Targets { sources: BTreeSet::new(), is_start: true };
            for (at, context) in (0..).zip(&contexts) {
                for (source, offsets) in flow.on_entry(context, &region.symbols, &base)? {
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

impl Flow<'_> {
    /// Where a pointer leads that a region computes from its inputs.
    fn on_entry(&self, context: &Context, symbols: &Symbols, pointer: &Expr) -> Option<Pointer> {
        let of = |part: &Expr| self.on_entry(context, symbols, part);
        Some(match &pointer.kind {
            ExprKind::Var(var) => match symbols[*var].origin {
                Origin::Declared => context.vars.get(var).cloned().unwrap_or_default(),
                Origin::Promoted { object, offset } => {
                    of(&Expr::address(object).offset(Expr::long(offset)).load(Type::PTR))?
                }
                Origin::Field { pointer, offset } => {
                    of(&symbols.read(pointer).offset(Expr::long(offset)).load(Type::PTR))?
                }
                _ => return None,
            },
            ExprKind::Address(object) => start_of(*match symbols[*object].storage {
                Storage::File => self.globals.get(symbols[*object].name.as_str())?,
                _ => context.objects.get(object)?,
            }),
            ExprKind::Element { base, index, stride } => {
                moved(of(base)?, Offsets::of(index).times(Offsets::of(stride)))
            }
            ExprKind::Load(address) | ExprKind::StableLoad(address) => {
                self.memory.load(&of(address)?, POINTER_BYTES)
            }
            ExprKind::Select { then, otherwise, .. } => either(of(then)?, &of(otherwise)?),
            _ => return None,
        })
    }
}
