//! The facts by chain of calls, for a walk that enters callees and must name each allocation.
//! They leave out unknown memory, so they prove nothing.

use super::flow::Flow;
use super::memory::OUTSIDE;
use super::offsets::Offsets;
use super::region::Pointers;
use parac_ir::{Callee, Expr, ExprKind, Function, Origin, Region, Walk};
use std::collections::BTreeMap;

/// A function, as one chain of calls reaches it.
#[derive(Clone, Copy)]
pub struct Chain(usize);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub allocation: u32,
    offsets: Offsets,
}

pub struct Chains<'a> {
    flow: &'a Flow<'a>,
    /// For each function, one without statements in which all its variables have their facts.
    probes: Vec<Region>,
    /// The place of each call in its function, as the flow counts them.
    places: BTreeMap<*const Expr, usize>,
}

fn calls_in(expr: &Expr, calls: &mut Vec<*const Expr>) {
    expr.operands().into_iter().for_each(|it| calls_in(it, calls));
    if let ExprKind::Call(Callee::Function(_) | Callee::Transfer(_), _) = expr.kind {
        calls.push(expr);
    }
}

impl super::Origins<'_> {
    pub fn chains(&self) -> Option<Chains<'_>> {
        let flow = self.solved.get_or_init(|| Flow::solve(self.unit, self.options)).as_ref()?;
        let (mut probes, mut places) = (Vec::new(), BTreeMap::new());
        for function in &self.unit.functions {
            let mut probe = Region::of(function.span, function.symbols.clone(), Vec::new());
            probe.symbols.vars.iter_mut().for_each(|it| it.origin = Origin::Declared);
            probes.push(probe);
            let mut calls = Vec::new();
            function.body.each_stmt(&mut |stmt| {
                stmt.exprs().into_iter().for_each(|it| calls_in(it, &mut calls));
            });
            places.extend(calls.into_iter().zip(1..));
        }
        Some(Chains { flow, probes, places })
    }
}

impl Chains<'_> {
    /// The one that a call by name enters, and else the function's first.
    pub fn entered(&self, call: Option<(Chain, &Expr)>, callee: &Function) -> Option<Chain> {
        let all = self.flow.contexts_of.get(callee.name.as_str())?;
        let own = call.and_then(|(chain, call)| {
            self.flow.contexts[chain.0].callees.get(self.places.get(&(call as *const Expr))?)
        });
        own.filter(|it| all.contains(it)).or(all.first()).copied().map(Chain)
    }

    /// What a call to an allocator gives.
    pub fn allocated(&self, chain: Chain, call: &Expr) -> Option<u32> {
        let place = self.places.get(&(call as *const Expr))?;
        Some(self.flow.contexts[chain.0].allocations.get(place)?.0)
    }

    pub fn spots(&self, chain: Chain, pointer: &Expr) -> Vec<Spot> {
        let context = &self.flow.contexts[chain.0];
        let pointers = Pointers::new(self.flow, context, &self.probes[context.function]);
        let known = pointers.of(pointer).into_iter().flatten().filter(|it| it.0 != OUTSIDE);
        known.map(|(source, offsets)| Spot { allocation: source.0, offsets }).collect()
    }
}
