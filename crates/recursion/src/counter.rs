//! An integer that the calls only add to. Each goal adds to its own, and its spawner adds that.

use crate::Subject;
use crate::footprint::Root;
use parac_ir::goals::{Extent, Private, Recursion, Role, Sum};
use parac_ir::{AccessKind, Callee, Expr, ExprKind, Function, ObjectId, StmtKind, Storage, Walk};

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

/// Whether no pointer but the counter's own parameter can lead to a place.
pub fn is_isolated(subject: &Subject, root: &Root) -> bool {
    let unit = subject.unit;
    let is_alone = unit.missing.is_empty() && unit.functions.iter().any(|it| it.name == "main");
    let is_closed = |name: &String| {
        !unit.exposed.contains(name)
            && (is_alone || !unit.exported.contains(name) && !unit.imported.contains(name))
    };
    match root {
        Root::Global(name, _) => {
            let keeps = |function: &Function| {
                let objects = (0..).map(ObjectId).zip(&function.symbols.objects);
                objects
                    .filter(|it| it.1.name == *name)
                    .all(|it| loose_addresses(function, it.0) == 0)
            };
            is_closed(name) && unit.functions.iter().all(keeps)
        }
        Root::Parameter(at) => {
            let mut callers = unit.functions.iter().filter(|it| it.name != subject.function.name);
            is_closed(&subject.function.name) && callers.all(|it| passes_its_own(subject, it, *at))
        }
        _ => false,
    }
}

fn passes_its_own(subject: &Subject, caller: &Function, position: usize) -> bool {
    let mut passed = Vec::new();
    caller.body.each_expr(&mut |expr| match &expr.kind {
        ExprKind::Call(Callee::Function(name), arguments) if *name == subject.function.name => {
            passed.push(&arguments[position])
        }
        _ => {}
    });
    passed.iter().all(|argument| {
        let ExprKind::Address(id) = argument.kind else { return false };
        matches!(caller.symbols[id].storage, Storage::Automatic { .. })
            && !subject.unit.exposed.contains(&caller.symbols[id].name)
            && loose_addresses(caller, id) == passed.iter().filter(|it| *it == argument).count()
    })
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
