//! isl's scheduler, asked for one band at a time.

use crate::context::{Owned, ask, context, give, size, unless_refused};
use crate::dim::tagged_id;
use crate::ffi::*;
use crate::{Dim, Set};
use parac_ir::{Expr, VarId};
use std::ffi::c_void;

/// The dependences times the counters: about the size of the table in which the scheduler pivots.
const LARGEST: usize = 10_000;

/// The instances of one statement.
pub struct Instances<'a> {
    pub counters: &'a [VarId],
    pub domain: &'a Set,
}

/// Pairs of instances that must keep their order. The second has `Dim::Later` counters.
pub struct Edge<'a> {
    pub from: usize,
    pub to: usize,
    pub pairs: &'a Set,
}

/// The rows of the outermost band of a schedule: for each, one affine expression a statement.
/// Empty when the problem is too large, or isl finds no schedule that begins with a band.
pub fn outer_band(statements: &[Instances], edges: &[Edge]) -> Vec<Vec<Expr>> {
    let constraints: usize = edges.iter().map(|it| it.pairs.disjuncts().len()).sum();
    if constraints * statements.iter().map(|it| it.counters.len()).sum::<usize>() > LARGEST {
        return Vec::new();
    }
    let dims = |at: usize, name: fn(VarId) -> Dim| -> Vec<Dim> {
        statements[at].counters.iter().copied().map(name).collect()
    };
    let domains: Vec<_> = (0..statements.len())
        .map(|at| {
            let (set, id) = (statements[at].domain.over(&dims(at, Dim::Var)), tagged_id(at));
            give!(isl_set_set_tuple_id(set.take(), id.take()))
        })
        .collect();
    let all = give!(domains.iter().fold(isl_union_set_empty_ctx(context()), |all, domain| {
        isl_union_set_add_set(all, domain.take())
    }));
    let mut order = give!(isl_union_map_empty_ctx(context()));
    for Edge { from, to, pairs } in edges {
        let (source, sink) = (tagged_id(*from), tagged_id(*to));
        let map = pairs.between(&dims(*from, Dim::Var), &dims(*to, Dim::Later));
        order = give!(isl_union_map_add_map(
            order.take(),
            isl_map_set_tuple_id(
                isl_map_set_tuple_id(map, isl_dim_in, source.take()),
                isl_dim_out,
                sink.take()
            )
        ));
    }
    let schedule = unless_refused(|| {
        give!(isl_schedule_constraints_compute_schedule(isl_schedule_constraints_set_validity(
            isl_schedule_constraints_on_domain(all.take()),
            isl_union_map_coalesce(order.take())
        )))
    });
    let Some(schedule) = schedule else { return Vec::new() };
    let node = give!(isl_schedule_node_child(isl_schedule_get_root(schedule.keep()), 0));
    if ask!(isl_schedule_node_get_type(node.keep())) != isl_schedule_node_band {
        return Vec::new();
    }
    let band = give!(isl_schedule_node_band_get_partial_schedule(node.keep()));
    let rows = size(ask!(isl_multi_union_pw_aff_size(band.keep()))) as i32;
    let row = |at| -> Option<Vec<Expr>> {
        let row = give!(isl_multi_union_pw_aff_get_at(band.keep(), at));
        let parts = domains.iter().zip(statements).map(|(domain, statement)| {
            let part = give!(isl_union_pw_aff_extract_pw_aff(
                row.keep(),
                isl_space_add_dims(
                    isl_space_from_domain(isl_set_get_space(domain.keep())),
                    isl_dim_out,
                    1
                )
            ));
            linear(&part, statement.counters)
        });
        parts.collect()
    };
    (0..rows).map_while(row).collect()
}

/// The function as an expression, if it has one piece and no division.
fn linear(function: &Owned<isl_pw_aff>, counters: &[VarId]) -> Option<Expr> {
    unsafe extern "C" fn keep(
        set: *mut isl_set,
        piece: *mut isl_aff,
        out: *mut c_void,
    ) -> isl_stat {
        // SAFETY: isl hands over both references, and `out` is the pointer below.
        unsafe {
            isl_set_free(set);
            *out.cast() = piece;
        }
        isl_stat_ok
    }
    if size(ask!(isl_pw_aff_n_piece(function.keep()))) != 1 {
        return None;
    }
    let mut found: *mut isl_aff = std::ptr::null_mut();
    ask!(isl_pw_aff_foreach_piece(function.keep(), Some(keep), (&raw mut found).cast()));
    let piece = give!(found);
    let whole = give!(isl_aff_get_denominator_val(piece.keep())).integer() == 1;
    if !whole || size(ask!(isl_aff_dim(piece.keep(), isl_dim_div))) != 0 {
        return None;
    }
    let coefficient = |kind, at: usize| {
        Expr::long(give!(isl_aff_get_coefficient_val(piece.keep(), kind, at as i32)).integer())
    };
    let mut sum = Expr::long(give!(isl_aff_get_constant_val(piece.keep())).integer());
    for (at, &counter) in counters.iter().enumerate() {
        sum = sum + coefficient(isl_dim_in, at) * Expr::index(counter);
    }
    let parameters =
        Set(give!(isl_set_universe(isl_space_params(isl_aff_get_space(piece.keep())))));
    for (at, dim) in parameters.dims().into_iter().enumerate() {
        let Dim::Var(parameter) = dim else { return None };
        sum = sum + coefficient(isl_dim_param, at) * Expr::index(parameter);
    }
    Some(sum)
}
