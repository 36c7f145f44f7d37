//! Whether statements can run on another rank. It sees the host's data at other addresses, and has
//! only what the footprints name.

use parac_analysis::Model;
use parac_analysis::model::{Access, ArrayId, Root, StmtId};
use parac_analysis::poly::array_of;
use parac_ir::spread::Hindrance;
use parac_ir::{Callee, Effect, Expr, ExprKind, Stmt, StmtKind, Type, Walk};

pub(crate) fn check(model: &Model, statements: &[StmtId]) -> Result<(), Hindrance> {
    // The model of a trial leaves out the dependences that it tests as it runs.
    if model.trial.is_some() {
        return Err(Hindrance::OnTrial);
    }
    if model.failed.is_some() {
        return Err(Hindrance::MayBeUndone);
    }
    if !model.tallies.is_empty() {
        return Err(Hindrance::Tallies);
    }
    if model.reductions.iter().any(|it| it.is_inexact()) {
        return Err(Hindrance::ReorderedSums);
    }
    for &id in statements {
        check_calls(model, id)?;
        if let Some(access) = accesses(model, id).into_iter().find(|it| !has_extent(model, it)) {
            let (name, line) = (model[access.array].name.clone(), access.site.line);
            return Err(Hindrance::UnknownExtent { name, line });
        }
        if model[id].body.any_stmt(exposes_address) || has_unlisted_access(model, id) {
            return Err(Hindrance::Addresses);
        }
    }
    Ok(())
}

/// A statement's own accesses, and its loads of what the region never writes.
pub(crate) fn accesses(model: &Model, id: StmtId) -> Vec<&Access> {
    let (addresses, counters) = (addresses(&model[id].body), model[id].nest.counters());
    let is_stable = |it: &&Access| {
        it.statement.is_none()
            && it.nest.counters().starts_with(&counters)
            && addresses.contains(&&it.address)
    };
    model.accesses_by(id).chain(model.accesses.iter().filter(is_stable)).collect()
}

/// The bytes of the declared object that an array lies in.
pub(crate) fn object_size(model: &Model, array: ArrayId) -> Option<i64> {
    model.symbols[model.object_of(array)?].size
}

fn starts_allocation(model: &Model, array: ArrayId) -> bool {
    matches!(model[array].root, Root::Base(..))
        && model[array].targets.as_ref().is_some_and(|it| it.is_start)
}

fn addresses(body: &[Stmt]) -> Vec<&Expr> {
    let mut all = Vec::new();
    body.each_expr(&mut |expr| {
        if let ExprKind::Load(address) | ExprKind::StableLoad(address) = &expr.kind {
            all.push(&**address);
        }
    });
    body.each_stmt(&mut |stmt| {
        if let StmtKind::Store { address, .. } = &stmt.kind {
            all.push(address);
        }
    });
    all
}

/// No access stands for an array that the statement declares, which each rank has for itself.
fn is_own(model: &Model, address: &Expr) -> bool {
    matches!(array_of(address).kind, ExprKind::Address(object)
        if model.array_ids().all(|it| model.object_of(it) != Some(object)))
}

fn has_unlisted_access(model: &Model, id: StmtId) -> bool {
    let listed = accesses(model, id);
    let is_known = |it: &Expr| is_own(model, it) || listed.iter().any(|own| own.address == *it);
    !addresses(&model[id].body).into_iter().all(is_known)
}

/// A callee would take the addresses that it names or loads for the rank's own.
fn check_calls(model: &Model, id: StmtId) -> Result<(), Hindrance> {
    let body = &model[id].body;
    let direct = addresses(body);
    let reaches_further = model
        .accesses_by(id)
        .any(|it| !direct.contains(&&it.address) || it.subscripts.is_none() && it.bytes == 1);
    let mut bound = None;
    body.each_expr(&mut |expr| {
        let ExprKind::Call(callee, arguments) = &expr.kind else { return };
        let takes_pointer = arguments.iter().any(|it| it.ty == Type::PTR);
        match callee {
            Callee::Pure(it) if it.effect != Effect::None || takes_pointer || reaches_further => {
                bound = Some(it.name.clone());
            }
            Callee::Function(name) => bound = Some(name.clone()),
            _ => {}
        }
    });
    bound.map_or(Ok(()), |callee| Err(Hindrance::Call { callee }))
}

/// A write must also lie in something that is known to be there.
fn has_extent(model: &Model, access: &Access) -> bool {
    let is_declared = object_size(model, access.array).is_some();
    let is_anchored = is_declared || model.accesses_to(access.array).any(|it| it.certain);
    match (&model[access.array].root, &access.subscripts) {
        (Root::Chosen(_), _) => false,
        (_, None) => (is_declared || starts_allocation(model, access.array)) && !access.is_write(),
        (_, Some(_)) => {
            !model.has_doubtful_rows(access.array) && (is_anchored || !access.is_write())
        }
    }
}

/// Whether a pointer is used for anything but reaching memory.
fn exposes_address(stmt: &Stmt) -> bool {
    let converts = |expr: &Expr| match &expr.kind {
        ExprKind::Load(_) | ExprKind::StableLoad(_) | ExprKind::Element { .. } => false,
        ExprKind::Cast(_) | ExprKind::Int(_) | ExprKind::Call(..) if expr.ty == Type::PTR => true,
        _ => expr.operands().iter().any(|it| it.ty == Type::PTR),
    };
    matches!(&stmt.kind, StmtKind::Store { value, .. } if value.ty == Type::PTR)
        || stmt.exprs().into_iter().any(|it| it.any_expr(converts))
}
