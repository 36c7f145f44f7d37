//! Gives each iteration its own copy of an array that it fills before it reads.
//!
//! ```text
//! for r:                               for r:
//!   for p: sum[p] = f(r, p)              for p: copy[r][p] = f(r, p)
//!   for p: a[r][p] = sum[p]              for p: a[r][p] = copy[r][p]
//!                                        for p: if no later r writes p: sum[p] = copy[r][p]
//! ```
//!
//! Once it is filled, the iteration may store where it likes. So a declared array that it clears
//! whole may be used at computed places.

use super::addresses::{dot, steps};
use super::lexicographic_cases;
use super::{Access, Array, ArrayId, Level, Model, Nest, Root, Scratch, Statement, StmtId};
use crate::poly::Poly;
use parac_ir::{AccessKind, AccessSite, Expr, ExprKind, Scalar, Stmt, StmtKind, Type};
use parac_ir::{VarId, Walk};
use parac_isl::{Dim, Set, Term};

const LEAST_USUAL_SIZE: i64 = 16;

/// The model with every such array expanded, if it has one.
pub fn privatize_arrays(model: &Model) -> Option<Model> {
    let model = &with_declared_bounds(model);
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

/// The number of elements of an array with one subscript, if its declaration gives that.
fn declared_length(model: &Model, array: ArrayId) -> Option<i64> {
    let [stride] = &model[array].strides[..] else { return None };
    Some(model.symbols[model.object_of(array)?].size? / stride.as_constant()?)
}

fn within_length(at: usize, length: i64) -> Set {
    Term::dim(Dim::Free(at as u32)).within(&Term::constant(0), &Term::constant(length))
}

fn with_declared_bounds(model: &Model) -> Model {
    let mut bounded = model.clone();
    for access in bounded.accesses.iter_mut().filter(|it| it.subscripts.is_none()) {
        if let Some(length) = declared_length(model, access.array)
            && model.inspection(access.array).is_none()
        {
            access.touches = access.touches.and(&within_length(0, length));
        }
    }
    bounded
}

/// Any other access needs its elements to have been filled.
fn fills(access: &Access) -> bool {
    access.is_write() && access.certain && access.subscripts.is_some()
}

/// The type of the array's elements, and for each of its uses the loops in which it is private.
fn private_uses(model: &Model, array: ArrayId) -> Option<(Type, Vec<Vec<Level>>)> {
    let accesses: Vec<_> = model.accesses_to(array).collect();
    let write = accesses.iter().find(|it| fills(it))?;
    let element = stored_type(model, write)?;
    let is_bounded = declared_length(model, array).is_some() && model.inspection(array).is_none();
    let plain = |it: &&Access| {
        it.statement.is_some_and(|id| !super::portions::shows_address(&model[id].body, it))
            && (it.subscripts.is_some() || is_bounded && is_one_element(model, it))
            && it.bytes == write.bytes
    };
    let unit = model[array].strides.last()?.as_constant() == Some(write.bytes);
    (matches!(model[array].root, Root::Base(..)) && unit && accesses.iter().all(plain))
        .then_some(())?;
    Some((element, uses_within(model, &accesses, 0)?))
}

/// Whether an access at a computed place is a load or store of a whole element, and no call's.
fn is_one_element(model: &Model, access: &Access) -> bool {
    let has_calls = access.statement.is_none_or(|id| model[id].body.any_expr(Expr::is_pure_call));
    Poly::of_address(&access.address).1.content() % access.bytes == 0
        && !(access.scalar == Scalar::U8 && has_calls)
}

/// Divides accesses among the loops at some depth, each of which must fill what it reads.
fn uses_within(model: &Model, accesses: &[&Access], depth: usize) -> Option<Vec<Vec<Level>>> {
    let counter = |it: &Access| {
        let level = model[it.statement?].nest.levels.get(depth)?;
        (it.subscripts.is_none() || !it.address.reads(level.counter)).then_some(level.counter)
    };
    let uses = accesses.chunk_by(|a, b| counter(a) == counter(b)).map(|part| {
        counter(part[0])?;
        uses_within(model, part, depth + 1).or_else(|| {
            let usual = usual_sizes(model).and(&model.quotients);
            let is_filled = |it: &&Access| !unfilled(it, part, fills, depth + 1).meets(&usual);
            let is_private = part.iter().all(|it| fills(it) || is_filled(it));
            let levels =
                part[0].nest.levels[..=depth].iter().map(|it| Level { is_thin: false, ..*it });
            is_private.then(|| vec![levels.collect()])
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
    let missed = own.iter().filter(|it| !fills(it)).map(|read| {
        unfilled(read, &own, fills, levels.len())
            .exists(|dim| matches!(dim, Dim::Free(_) | Dim::Later(_)))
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
        let failing = unfilled(read, accesses, Access::is_write, 1).exists(hidden);
        failing.meets(&large) && large.and(&read.nest.hide(&read.nest.domain)).implies(&failing)
    })
}

/// The instances of a read whose element no write has reached in that iteration of `depth` loops.
fn unfilled(read: &Access, accesses: &[&Access], fills: fn(&Access) -> bool, depth: usize) -> Set {
    let reads = read.nest.later(&read.touches);
    let filled = accesses.iter().filter(|it| fills(it)).map(|write| {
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
        model.accesses.iter().filter(|it| is_own(it) && fills(it)).cloned().collect();
    let length = declared_length(model, array);
    for at in 0..model.accesses.len() {
        let old = model.accesses[at].clone();
        let Some(statement) = old.statement.filter(|_| is_own(&old)) else { continue };
        let access = &mut model.accesses[at];
        let subscripts = in_copy(old.subscripts.as_deref().unwrap_or(&[Poly::default()]));
        (access.array, access.address) = (copy, scratch.address(&subscripts, bytes));
        access.place_at(subscripts, 1);
        if let (None, Some(length)) = (&old.subscripts, length) {
            let any_element = access.touches.exists(|dim| dim == Dim::Free(copies.len() as u32));
            access.touches = any_element.and(&within_length(copies.len(), length));
            access.address = (steps(&old.address).1.into_iter())
                .fold(access.address.clone(), |all, it| all.element(it.0.clone(), it.1.clone()));
            access.subscripts = None;
        }
        let address = access.address.clone();
        redirect(&mut model.statements[statement.0].body, &old.address, &address);
        super::portions::redirect_call(&mut model.statements[statement.0].body, &old, &address);
        for outer in model.accesses.iter_mut().filter(|it| it.statement == old.statement) {
            redirect_loads(&mut outer.address, &old.address, &address);
        }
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

/// An address can also be the base of another, or a value, so only its uses change.
fn redirect_loads<T: Walk + ?Sized>(code: &mut T, old: &Expr, new: &Expr) {
    code.replace(&mut |expr| match &expr.kind {
        ExprKind::Load(address) if **address == *old => Some(new.clone().load(expr.ty)),
        _ => None,
    });
}

pub(super) fn redirect(body: &mut [Stmt], old: &Expr, new: &Expr) {
    redirect_loads(body, old, new);
    for stmt in body {
        match &mut stmt.kind {
            StmtKind::Store { address, .. } if address == old => *address = new.clone(),
            _ => stmt.blocks_mut().into_iter().for_each(|block| redirect(block, old, new)),
        }
    }
}
