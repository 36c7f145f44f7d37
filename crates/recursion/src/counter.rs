//! An integer that the calls only add to. Each goal adds to its own, and its spawner adds that.

use crate::footprint::Root;
use crate::{Subject, calls};
use parac_ir::goals::{Extent, Private, Recursion, Role, Sum};
use parac_ir::{AccessKind, Expr, ExprKind, Function, ObjectId, StmtKind, Storage, Unit, Walk};

pub fn plan(subject: &Subject, root: &Root, plan: &mut Recursion) -> Option<()> {
    let uses = &subject.footprints.own().uses[root];
    let (_, element) = uses.added.filter(|_| uses.is_counter())?;
    let (place, to) = (root.place(subject.function)?, Sum::constant(1));
    let (from, access) = (Sum::default(), AccessKind::Write);
    plan.extents.push(Extent {
        place: place.clone(),
        element_bytes: element.bytes(),
        from,
        to,
        access,
    });
    plan.private.push(Private { place, element, role: Role::Counter });
    Some(())
}

/// Whether the unit shows every use of a name.
fn is_closed(unit: &Unit, name: &String) -> bool {
    let is_alone = unit.missing.is_empty() && unit.functions.iter().any(|it| it.name == "main");
    !unit.exposed.contains(name)
        && (is_alone || !unit.exported.contains(name) && !unit.imported.contains(name))
}

/// For each call from another function, the object that it passes. None unless all do so.
pub fn objects_passed<'a>(
    subject: &Subject<'a>,
    position: usize,
) -> Option<Vec<(&'a Function, ObjectId)>> {
    let mut passed = Vec::new();
    for caller in subject.unit.functions.iter().filter(|it| it.name != subject.function.name) {
        caller.body.each_expr(&mut |expr| {
            passed.extend(calls::arguments(subject.function, expr).map(
                |it| match it[position].kind {
                    ExprKind::Address(object) => Some((caller, object)),
                    _ => None,
                },
            ));
        });
    }
    passed
        .into_iter()
        .collect::<Option<_>>()
        .filter(|_| is_closed(subject.unit, &subject.function.name))
}

/// Whether no pointer but the place's own parameter can lead to it.
pub fn is_isolated(subject: &Subject, root: &Root) -> bool {
    let unit = subject.unit;
    match root {
        Root::Global(name, _) => {
            let keeps = |function: &Function| {
                let objects = (0..).map(ObjectId).zip(&function.symbols.objects);
                objects
                    .filter(|it| it.1.name == *name)
                    .all(|it| loose_addresses(function, it.0) == 0)
            };
            is_closed(unit, name) && unit.functions.iter().all(keeps)
        }
        Root::Parameter(at) => objects_passed(subject, *at).is_some_and(|passed| {
            passed.iter().all(|&(caller, id)| {
                let times = passed.iter().filter(|it| it.0.name == caller.name && it.1 == id);
                matches!(caller.symbols[id].storage, Storage::Automatic { .. })
                    && !unit.exposed.contains(&caller.symbols[id].name)
                    && loose_addresses(caller, id) == times.count()
            })
        }),
        _ => false,
    }
}

/// How often an object's address is used for more than one load or store.
fn loose_addresses(function: &Function, object: ObjectId) -> usize {
    let starts_there = |mut address: &Expr| {
        while let ExprKind::Element { base, .. } = &address.kind {
            address = base;
        }
        usize::from(address.kind == ExprKind::Address(object))
    };
    let (mut all, mut accesses) = (0, 0);
    function.body.each_expr(&mut |expr| match &expr.kind {
        ExprKind::Address(_) => all += starts_there(expr),
        ExprKind::Load(address) => accesses += starts_there(address),
        _ => {}
    });
    function.body.each_stmt(&mut |stmt| {
        if let StmtKind::Store { address, .. } = &stmt.kind {
            accesses += starts_there(address);
        }
    });
    all - accesses
}
