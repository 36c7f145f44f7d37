//! The innermost loops of one statement whose iterations can run side by side.
//!
//! ```text
//! for m:                            one statement, since `sum` lives in it
//!   double sum[N]
//!   for p:
//!     for b: sum[b] += w[p][m] * q[p][b]         <= this loop
//! ```

use crate::cost;
use crate::liveness::{Live, each_live_after, live_before};
use crate::model::{Access, ArrayId, Model, StmtId};
use crate::poly::Poly;
use crate::product::stored_addresses;
use crate::varying::{Layout, Varying, fits_lanes};
use parac_ir::{Callee, Errno, Expr, ExprKind, For, ObjectId, Options, Stmt, StmtKind};
use parac_ir::{Type, VarId, Walk};
use std::collections::BTreeSet;

/// Lanes must promise at least this share of a loop's scalar time.
const WORTH_LANES: f64 = 0.6;
/// Loops with less of a statement's work do not pay for a copy of it at each width.
const LEAST_SHARE: f64 = 0.2;

#[derive(PartialEq)]
enum Home {
    Listed(ArrayId),
    Own(ObjectId),
}

struct Place<'a> {
    address: Expr,
    bytes: i64,
    home: Home,
    access: Option<&'a Access>,
}

/// Their counters, if they have much of the statement's work.
pub fn fit_for_lanes(model: &Model, id: StmtId, options: &Options) -> BTreeSet<VarId> {
    let statement = &model[id];
    if statement.nest.levels.iter().any(|it| it.is_thin) {
        return BTreeSet::new();
    }
    let (mut counters, mut unfit) = (BTreeSet::new(), BTreeSet::new());
    let gathered: Live = model.reductions.iter().map(|it| it.var).collect();
    each_live_after(&statement.body, &gathered, &mut |stmt, live| {
        let StmtKind::For(it) = &stmt.kind else { return };
        let is_fit = cost::is_long_loop(stmt)
            && !it.body.any_stmt(Stmt::is_loop)
            && stmt.vars_assigned().is_disjoint(&(live | &gathered))
            && is_independent(model, id, it, options);
        if is_fit { &mut counters } else { &mut unfit }.insert(it.counter);
    });
    let counters = &counters - &unfit;
    let rest = cost::scalar_cycles(&without(&statement.body, &counters));
    let is_minor = rest > (1.0 - LEAST_SHARE) * cost::scalar_cycles(&statement.body);
    if is_minor { BTreeSet::new() } else { counters }
}

fn without(block: &[Stmt], counters: &BTreeSet<VarId>) -> Vec<Stmt> {
    let mut rest = block.to_vec();
    rest.retain(|it| !matches!(&it.kind, StmtKind::For(it) if counters.contains(&it.counter)));
    for inner in rest.iter_mut().flat_map(Stmt::blocks_mut) {
        *inner = without(inner, counters);
    }
    rest
}

fn is_independent(model: &Model, id: StmtId, it: &For, options: &Options) -> bool {
    let (body, varying) = (&it.body, Varying::new(&it.body, it.counter, it.step, Live::new()));
    let is_plain = |stmt: &Stmt| {
        matches!(stmt.kind, StmtKind::Assign(..) | StmtKind::Store { .. } | StmtKind::If { .. })
    };
    // The calls of one instance have no order among them, so they must agree on `errno`.
    let sets_errno = |expr: &Expr| {
        matches!(&expr.kind, ExprKind::Call(Callee::Math(math), _)
            if math.errno == Errno::MaySet && math.family != "sqrt")
    };
    !body.any_stmt(|it| !is_plain(it))
        && !body.any_expr(sets_errno)
        && live_before(body, &Live::new()).is_disjoint(&body.vars_assigned())
        && fits_lanes(body, &varying, options)
        && cost::lane_cycles(body, &varying, None) < WORTH_LANES * cost::scalar_cycles(body)
        && stores_keep_apart(model, id, body, &varying).unwrap_or(false)
}

/// None if it is not known what some access reaches.
fn stores_keep_apart(model: &Model, id: StmtId, body: &[Stmt], lanes: &Varying) -> Option<bool> {
    let mut touched = Vec::from_iter(stored_addresses(body));
    let stores = touched.len();
    body.each_expr(&mut |expr| {
        if let ExprKind::Load(address) = &expr.kind {
            touched.push(((**address).clone(), expr.ty));
        }
    });
    let is_own = |object| model.array_ids().all(|it| model.object_of(it) != Some(object));
    let place = |(address, ty): (Expr, Type)| {
        let access = model.accesses_by(id).find(|it| it.address == address);
        let home = match (access, &Poly::of_address(&address).0.kind) {
            (Some(it), _) if !model.gathered.contains(&it.array) => Home::Listed(it.array),
            (None, &ExprKind::Address(object)) if is_own(object) => Home::Own(object),
            _ => return None,
        };
        Some(Place { address, bytes: ty.bytes(), home, access })
    };
    let places: Vec<_> = touched.into_iter().map(place).collect::<Option<_>>()?;
    let keeps_apart = |store: &Place| {
        let mut others = places.iter().filter(|it| it.home == store.home);
        lanes.layout(&store.address, store.bytes) == Layout::Forward
            && others.all(|it| {
                it.bytes == store.bytes
                    && (it.address == store.address
                        || is_same_column(it, store, lanes.counter)
                        || is_read_ahead(body, it, store))
            })
    };
    Some(stores > 0 && places[..stores].iter().all(keeps_apart))
}

/// Whether a place lies further on than a store, and is only read before it. Lanes keep that order.
fn is_read_ahead(body: &[Stmt], place: &Place, store: &Place) -> bool {
    let [(base, offset), (own_base, own_offset)] =
        [place, store].map(|it| Poly::of_address(&it.address));
    let distance = (&offset - &own_offset).as_constant().filter(|_| base == own_base);
    let stores_to = |stmt: &Stmt, to: &Place| {
        stmt.any_stmt(
            |it| matches!(&it.kind, StmtKind::Store { address, .. } if *address == to.address),
        )
    };
    let first = body.iter().position(|it| stores_to(it, store)).unwrap_or_default();
    let later = &body[first + usize::from(body[first].blocks().is_empty())..];
    distance.is_some_and(|it| it >= store.bytes)
        && !body.iter().any(|it| stores_to(it, place))
        && !later.any_expr(|it| matches!(&it.kind, ExprKind::Load(from) if **from == place.address))
}

/// Whether two places are in rows that do not change, and move along them together.
fn is_same_column(one: &Place, other: &Place, counter: VarId) -> bool {
    let column = |place: &Place| {
        let (column, row) = place.access?.subscripts.as_ref()?.split_last()?;
        (column.reads(counter) && !row.iter().any(|it| it.reads(counter))).then(|| column.clone())
    };
    column(one).is_some_and(|it| Some(it) == column(other))
}
