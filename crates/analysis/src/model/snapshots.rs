//! Keeps a copy of each pivot row and column as its readers see it.
//!
//! ```text
//! for k, i, j:                                 for k, i, j:
//!   d[i][j] = f(d[i][k], d[k][j])      =>        if i is the first: row[k][j] = d[k][j]
//!                                                if j is the first: column[k][i] = d[i][k]
//!                                                d[i][j] = f(column[k][i], row[k][j])
//! ```
//!
//! Later pivots overwrite what this one reads, which is all that keeps the pivots from being
//! blocked. With the copies, each part of the table around the pivot is a product.

use super::private_arrays::redirect;
use super::{
    Access, Array, ArrayId, Level, Model, Nest, Root, Scratch, Statement, StmtId,
    lexicographic_cases,
};
use crate::poly::Poly;
use parac_ir::{AccessKind, AccessSite, ExprKind, Stmt, Type, VarId, Walk};
use parac_isl::{Dim, Set, Term};

/// The model with snapshots, if every statement can have them.
pub fn with_snapshots(model: &Model) -> Option<Model> {
    let mut new = model.clone();
    for id in model.ids().into_iter().rev() {
        let nest = &model[id].nest;
        // A call's place in the serial order is written with its statement's number.
        (!model[id].body.any_expr(|it| matches!(it.kind, ExprKind::Call(..)))).then_some(())?;
        let write = model.accesses_by(id).find(|it| it.is_write())?;
        let reads = model
            .accesses_by(id)
            .filter(|it| it.array == write.array && it.address != write.address);
        let is_fixed =
            |it: &&Level| it.is_thin && nest.domain.implies(&first_along(nest, it.counter));
        let free: Vec<_> =
            nest.levels.iter().filter(|it| !is_fixed(it)).map(|it| it.counter).collect();
        let mut at = id;
        for read in reads.filter(|it| it.certain) {
            let (copies, unused): (Vec<_>, Vec<_>) =
                free.iter().partition(|&&it| read.address.reads(it) || !write.address.reads(it));
            let [along] = unused[..] else { continue };
            let plain =
                !read.is_write() && read.subscripts.is_some() && read.nest.levels == nest.levels;
            (plain && nest.domain.implies(&read.nest.domain) && is_steady(model, read, along))
                .then_some(())?;
            take_snapshot(&mut new, at, read, along, copies);
            at.0 += 1;
        }
    }
    (new.arrays.len() > model.arrays.len()).then_some(new)
}

/// The instances that are first among those that differ only in one counter.
fn first_along(nest: &Nest, counter: VarId) -> Set {
    let other =
        nest.domain.rename(|dim| if dim == Dim::Var(counter) { Dim::Later(counter) } else { dim });
    let earlier = other.and(&Term::dim(Dim::Later(counter)).below(&Term::var(counter)));
    nest.domain.minus(&earlier.exists(|dim| dim == Dim::Later(counter))).simplified()
}

/// Whether nothing writes the element between two instances that read it along the counter:
///
/// ```text
/// { x : a write of the element is at or after x }  and  { y : it is at or before y }  never meet for x <= y
/// ```
fn is_steady(model: &Model, read: &Access, along: VarId) -> bool {
    model.accesses_to(read.array).filter(|it| it.is_write()).all(|write| {
        let same = read.touches.and(&write.nest.later(&write.touches));
        let (cases, equal) = lexicographic_cases(&read.nest.shared_with(&write.nest));
        let write_is_later: Set = cases.into_iter().collect();
        let second = |set: Set| {
            set.rename(
                |dim| if dim == Dim::Var(along) { Dim::Free(u32::from(u16::MAX)) } else { dim },
            )
        };
        let (from_first, up_to_second) =
            (same.and(&write_is_later.or(&equal)), second(same.minus(&write_is_later)));
        !from_first
            .and(&up_to_second)
            .meets(&Term::var(along).at_most(&Term::dim(Dim::Free(u32::from(u16::MAX)))))
    })
}

/// Puts the statement that takes the copy just before the reader, which is now at `at`.
fn take_snapshot(model: &mut Model, at: StmtId, read: &Access, along: VarId, copies: Vec<VarId>) {
    let (name, ty) = (model[read.array].name.clone(), Type::of(read.scalar));
    let subscripts: Vec<_> = copies.iter().copied().map(Poly::var).collect();
    let scratch = Scratch {
        is_large: false,
        ..Scratch::new(&mut model.symbols, &name, copies.len(), copies)
    };
    let (array, address) = (ArrayId(model.arrays.len()), scratch.address(&subscripts, ty.bytes()));
    model.arrays.push(Array {
        name,
        strides: scratch.byte_strides(ty.bytes()),
        root: Root::Scratch(scratch),
        targets: None,
    });

    redirect(&mut model.statements[at.0].body, &read.address, &address);
    for access in &mut model.accesses {
        if access.statement == Some(at) && access.address == read.address {
            (access.array, access.address) = (array, address.clone());
            access.place_at(subscripts.clone(), 1);
        }
        access.statement = access.statement.map(|id| if id >= at { StmtId(id.0 + 1) } else { id });
    }

    let once = |it: &Level| {
        if it.counter == along { Level { trips: Some(1), is_thin: true, ..*it } } else { *it }
    };
    let nest = Nest {
        levels: read.nest.levels.iter().map(once).collect(),
        domain: first_along(&read.nest, along),
    };
    let source = Access {
        statement: Some(at),
        nest: nest.clone(),
        touches: read.touches.and(&nest.domain),
        ..read.clone()
    };
    let site = AccessSite { kind: AccessKind::Write, ..read.site };
    let mut copy = Access { array, site, address: address.clone(), ..source.clone() };
    copy.place_at(subscripts, 1);
    model.accesses.extend([source, copy]);
    let body = vec![Stmt::store(address, read.address.clone().load(ty)).at(nest.levels[0].span)];
    model.statements.insert(at.0, Statement { busiest: nest.clone(), nest, body });
}
