//! Gives each iteration its own copy of an array that it fills before it reads.
//!
//! ```text
//! for r:                               for r:
//!   for p: sum[p] = f(r, p)              for p: copy[r][p] = f(r, p)
//!   for p: a[r][p] = sum[p]              for p: a[r][p] = copy[r][p]
//!                                        for p: if no later r writes p: sum[p] = copy[r][p]
//! ```

use super::addresses::dot;
use super::lexicographic_cases;
use super::{Access, Array, ArrayId, Level, Model, Nest, Root, Scratch, Statement, StmtId};
use crate::poly::Poly;
use parac_ir::{AccessKind, AccessSite, Expr, ExprKind, Stmt, StmtKind, Type, VarId, Walk};
use parac_isl::{Dim, Set, Term};

const LEAST_USUAL_SIZE: i64 = 16;

/// The model with every such array expanded, if it has one.
pub fn privatize_arrays(model: &Model) -> Option<Model> {
    let mut private = model.clone();
    for array in model.array_ids() {
        let Some((element, uses)) = private_uses(model, array) else { continue };
        for levels in &uses {
            private.violations.extend(sizes_left_unfilled(model, array, levels));
            expand(&mut private, array, levels, element);
        }
    }
    (private.arrays.len() > model.arrays.len()).then_some(private)
}

/// The type of the array's elements, and for each of its uses the loops in which it is private.
fn private_uses(model: &Model, array: ArrayId) -> Option<(Type, Vec<Vec<Level>>)> {
    let accesses: Vec<_> = model.accesses_to(array).collect();
    let write = accesses.iter().find(|it| it.is_write())?;
    let element = stored_type(model, write)?;
    let plain = |it: &&Access| {
        it.statement.is_some_and(|id| !super::portions::shows_address(&model[id].body, it))
            && it.subscripts.is_some()
            && it.bytes == write.bytes
            && (it.certain || !it.is_write())
    };
    let unit = model[array].strides.last()?.as_constant() == Some(write.bytes);
    (matches!(model[array].root, Root::Base(..)) && unit && accesses.iter().all(plain))
        .then_some(())?;
    Some((element, uses_within(model, &accesses, 0)?))
}

/// Divides accesses among the loops at some depth, each of which must fill what it reads.
fn uses_within(model: &Model, accesses: &[&Access], depth: usize) -> Option<Vec<Vec<Level>>> {
    let counter = |it: &Access| {
        let level = model[it.statement?].nest.levels.get(depth)?;
        (!it.address.reads(level.counter)).then_some(level.counter)
    };
    let uses = accesses.chunk_by(|a, b| counter(a) == counter(b)).map(|part| {
        counter(part[0])?;
        uses_within(model, part, depth + 1).or_else(|| {
            let fills = part.iter().filter(|it| !it.is_write()).all(|read| {
                !unfilled(read, part, depth + 1).meets(&usual_sizes(model).and(&model.quotients))
            });
            let levels =
                part[0].nest.levels[..=depth].iter().map(|it| Level { is_thin: false, ..*it });
            fills.then(|| vec![levels.collect()])
        })
    });
    Some(uses.collect::<Option<Vec<_>>>()?.concat())
}

fn usual_sizes(model: &Model) -> Set {
    let sizes = model.parameters.iter().filter(|it| it.value.ty != Type::PTR);
    sizes.fold(model.known.clone(), |all, it| {
        all.and(&Term::constant(LEAST_USUAL_SIZE).at_most(&Term::var(it.var)))
    })
}

/// The tiny sizes at which a read finds what its iteration has not written, as `a[n / 2]` does for 0.
fn sizes_left_unfilled(model: &Model, array: ArrayId, levels: &[Level]) -> Vec<Set> {
    let is_own = |it: &&Access| levels.iter().all(|level| it.nest.has(level.counter));
    let own: Vec<_> = model.accesses_to(array).filter(is_own).collect();
    let missed = own.iter().filter(|it| !it.is_write()).map(|read| {
        unfilled(read, &own, levels.len()).exists(|dim| matches!(dim, Dim::Free(_) | Dim::Later(_)))
    });
    missed.filter(|it| it.meets(&model.quotients)).collect()
}

fn stored_type(model: &Model, write: &Access) -> Option<Type> {
    let mut found = None;
    model[write.statement?].body.each_stmt(&mut |stmt| match &stmt.kind {
        StmtKind::Store { address, value } if *address == write.address => found = Some(value.ty),
        _ => {}
    });
    found
}

/// Whether, at all but tiny sizes, some read can follow no write of the same outermost iteration.
pub(crate) fn is_read_unfilled(model: &Model, accesses: &[&Access]) -> bool {
    let large = usual_sizes(model);
    let mut reads = accesses.iter().filter(|it| !it.is_write() && it.subscripts.is_some());
    reads.any(|read| {
        let hidden = |dim| matches!(dim, Dim::Free(_) | Dim::Later(_));
        let failing = unfilled(read, accesses, 1).exists(hidden);
        failing.meets(&large) && large.and(&read.nest.hide(&read.nest.domain)).implies(&failing)
    })
}

/// The instances of a read whose element no write has reached in that iteration of `depth` loops.
fn unfilled(read: &Access, accesses: &[&Access], depth: usize) -> Set {
    let reads = read.nest.later(&read.touches);
    let filled = accesses.iter().filter(|it| it.is_write()).map(|write| {
        let (mut cases, equal) = lexicographic_cases(&write.nest.shared_with(&read.nest));
        // Within one statement, accesses are listed in the order in which they happen.
        let position = |access: &Access| accesses.iter().position(|it| std::ptr::eq(*it, access));
        if position(write) < position(read) {
            cases.push(equal);
        }
        let before: Set = cases.into_iter().skip(depth).collect();
        write.nest.hide(&write.touches.and(&reads).and(&before))
    });
    reads.minus(&filled.collect())
}

fn expand(model: &mut Model, array: ArrayId, levels: &[Level], element: Type) {
    let Array { name, root: Root::Base(base, _), strides, .. } = model[array].clone() else {
        return;
    };
    let copies: Vec<_> = levels.iter().map(|level| level.counter).collect();
    let scratch =
        Scratch::new(&mut model.symbols, &name, copies.len() + strides.len(), copies.clone());
    let copy = ArrayId(model.arrays.len());
    let bytes = element.bytes();
    let root = Root::Scratch(scratch.clone());
    model.arrays.push(Array { name, root, strides: scratch.byte_strides(bytes), targets: None });
    let in_copy = |subscripts: &[Poly]| -> Vec<Poly> {
        copies.iter().copied().map(Poly::var).chain(subscripts.iter().cloned()).collect()
    };

    let is_own =
        |it: &Access| it.array == array && copies.iter().all(|&counter| it.nest.has(counter));
    let writes: Vec<_> =
        model.accesses.iter().filter(|it| is_own(it) && it.is_write()).cloned().collect();
    for access in model.accesses.iter_mut().filter(|it| is_own(it)) {
        let (Some(statement), Some(subscripts)) = (access.statement, &access.subscripts) else {
            continue;
        };
        let subscripts = in_copy(subscripts);
        let address = scratch.address(&subscripts, bytes);
        redirect(&mut model.statements[statement.0].body, &access.address, &address);
        super::portions::redirect_call(&mut model.statements[statement.0].body, access, &address);
        (access.array, access.address) = (copy, address);
        access.place_at(subscripts, 1);
    }

    let counters: Vec<_> =
        strides.iter().map(|_| model.symbols.temporary("element", Type::I64)).collect();
    let id = StmtId(model.statements.len());
    let own = counters.iter().map(|&counter| Level {
        counter,
        step: 1,
        trips: None,
        first: id,
        ..levels[0]
    });
    let nest = Nest {
        levels: levels
            .iter()
            .map(|it| Level { trips: Some(1), is_thin: true, ..*it })
            .chain(own)
            .collect(),
        domain: last_writes(&writes, &copies).rename(|dim| match dim {
            Dim::Free(at) => Dim::Var(counters[at as usize]),
            _ => dim,
        }),
    };
    let subscripts: Vec<_> = counters.into_iter().map(Poly::var).collect();
    let from = scratch.address(&in_copy(&subscripts), bytes);
    let to = base.offset(dot(&subscripts, &strides).to_expr());
    let body = vec![Stmt::store(to.clone(), from.clone().load(element)).at(levels[0].span)];
    let ends = [
        (copy, AccessKind::Read, from, in_copy(&subscripts)),
        (array, AccessKind::Write, to, subscripts),
    ];
    for (array, kind, address, subscripts) in ends {
        let site = AccessSite { kind, ..writes[0].site };
        let mut access = Access {
            statement: Some(id),
            array,
            site,
            address,
            nest: nest.clone(),
            ..writes[0].clone()
        };
        access.place_at(subscripts, 1);
        model.accesses.push(access);
    }
    model.statements.push(Statement { busiest: nest.clone(), nest, body });
}

/// The iterations and elements such that the iteration writes the element, and no later one does.
fn last_writes(writes: &[Access], outer: &[VarId]) -> Set {
    let inner = |write: &Access, dim| matches!(dim, Dim::Var(it) if write.nest.has(it) && !outer.contains(&it));
    let written: Set = writes.iter().map(|it| it.touches.exists(|dim| inner(it, dim))).collect();
    let order: Set = lexicographic_cases(outer).0.into_iter().collect();
    let again = writes[0].nest.later(&written).and(&order);
    written.minus(&again.exists(|dim| matches!(dim, Dim::Later(_)))).simplified()
}

pub(super) fn redirect(body: &mut [Stmt], old: &Expr, new: &Expr) {
    // An address can also be the base of another, or a value, so only its uses change.
    body.replace(&mut |expr| match &expr.kind {
        ExprKind::Load(address) if **address == *old => Some(new.clone().load(expr.ty)),
        _ => None,
    });
    for stmt in body {
        match &mut stmt.kind {
            StmtKind::Store { address, .. } if address == old => *address = new.clone(),
            _ => stmt.blocks_mut().into_iter().for_each(|block| redirect(block, old, new)),
        }
    }
}
