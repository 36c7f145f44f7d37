//! What roots do not show of addresses: whether their values matter, and which allocations they are in.

use crate::Subject;
use crate::footprint::{Footprint, Footprints, Root};
use parac_analysis::origins::Origins;
use parac_ir::{Callee, Expr, ExprKind, Object, Region, StmtKind, Storage, Type, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// Whether an address in a root is stored, returned, made a number, or compared with a foreign one.
pub fn are_revealed(footprints: &Footprints, root: &Root) -> bool {
    let namers = if matches!(root, Root::Global(..)) { footprints.all.len() } else { 1 };
    let mut pending = Vec::from_iter((0..namers).map(|at| (at, root.clone())));
    let mut seen = BTreeSet::new();
    while let Some((at, root)) = pending.pop() {
        if !seen.insert((at, root.clone())) {
            continue;
        }
        let holder = &footprints.all[at];
        if reveals(holder, &root) {
            return true;
        }
        holder.function.body.each_expr(&mut |expr| {
            if let ExprKind::Call(Callee::Function(name), arguments) = &expr.kind
                && let Some(callee) = footprints.all.iter().position(|it| it.function.name == *name)
            {
                let passed = 0..arguments.len();
                let passed = passed.filter(|&it| holder.roots(&arguments[it]).contains(&root));
                pending.extend(passed.map(|it| (callee, Root::Parameter(it))));
            }
        });
    }
    false
}

fn reveals(holder: &Footprint, root: &Root) -> bool {
    let (body, is_inside) = (&holder.function.body, |it: &Expr| holder.roots(it).contains(root));
    let hands_out = body.any_stmt(|it| match &it.kind {
        StmtKind::Store { value, .. } | StmtKind::Return(Some(value)) => is_inside(value),
        _ => false,
    });
    hands_out
        || body.any_expr(|it| match &it.kind {
            ExprKind::Cast(inner) => it.ty != Type::BOOL && is_inside(inner),
            ExprKind::Binary(_, left, right) => {
                let sides = [left, right];
                sides.iter().any(|it| is_inside(it))
                    && sides.iter().all(|it| it.kind != ExprKind::Int(0))
                    && sides.iter().flat_map(|it| holder.roots(it)).any(|it| it != *root)
            }
            _ => false,
        })
}

/// The arrays that are only read, and come from other allocations than all that are written.
pub fn apart_from_writes(subject: &Subject) -> Vec<Root> {
    let (function, footprints) = (subject.function, &subject.footprints);
    let shared = footprints.touched().map(|it| it.0).filter(|it| !footprints.is_constant(it));
    let (written, read): (Vec<_>, Vec<_>) = shared.partition(|it| footprints.changes(it));
    if read.is_empty() {
        return Vec::new();
    }
    let mut region = Region::of(function.span, function.symbols.clone(), Vec::new());
    let mut pointers = BTreeMap::new();
    for &root in written.iter().chain(&read) {
        let mut global = |name: &String| {
            let object = Object::new(name.clone(), Storage::File, None);
            Expr::address(region.symbols.add_object(object))
        };
        let pointer = match root {
            Root::Parameter(at) => function.symbols.read(function.parameters[*at]),
            Root::Global(name, _) => global(name),
            Root::Held(name) => global(name).load(Type::PTR),
            _ => return Vec::new(),
        };
        region.body.push(StmtKind::Evaluate(pointer.clone().load(Type::BOOL)).into());
        pointers.insert(root, pointer);
    }
    let targets = Origins::new(subject.unit, subject.options).targets(function, &region);
    let sources = |root: &Root| targets.get(&pointers[root]).map(|it| &it.sources);
    let are_apart = |a, b| sources(a).zip(sources(b)).is_some_and(|(a, b)| a.is_disjoint(b));
    read.into_iter()
        .filter(|it| written.iter().all(|other| are_apart(*it, *other)))
        .cloned()
        .collect()
}
