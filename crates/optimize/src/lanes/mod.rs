//! The vectorizer: runs independent iterations of a loop side by side, one in each lane.
//!
//! ```text
//! for i in 0..n:                      for i in 0..n-7 by 8:
//!   s = 0                               s = f64x8(0)
//!   for k in 0..m:           =>         for k in 0..m:
//!     s += a[k] * b[k][i]                 s += f64x8(a[k]) * load.f64x8(b[k][i])
//!   c[i] = s                            *c[i] = s
//!                                     and the rest one by one
//! ```
//!
//! The body may branch and loop. Where lanes part ways they run under a mask, and an idle lane
//! never loads, stores, calls or traps. Each lane does its own operations in their order.

mod control;
mod memory;
mod values;

use parac_analysis::poly::Poly;
use parac_analysis::product::stored_addresses;
use parac_analysis::varying::{Layout, Varying, fits_lanes};
use parac_ir::{
    Block, Expr, ExprKind, For, Options, Scalar, Stmt, StmtKind, Symbols, Type, VarId, Walk, Width,
};
use std::collections::{BTreeMap, BTreeSet};

/// The lanes that are running: all of them, or those set in a mask for each vector.
#[derive(Clone)]
pub(crate) enum Mask {
    Full,
    Partial { parts: Vec<Expr>, inhabited: bool },
}

/// Turns scalar statements into statements on several vectors at once.
pub(crate) struct Lanes<'a> {
    symbols: &'a mut Symbols,
    varying: Varying,
    lanes: u8,
    parts: usize,
    /// The type of masks, and so of varying `Bool`s.
    mask_type: Type,
    vectors: BTreeMap<VarId, Vec<VarId>>,
    /// The vectors that a masked assignment may read before anything has set them.
    blended: BTreeSet<VarId>,
    /// The loads that every lane does anyway.
    safe_loads: Vec<Expr>,
    /// For each loop around, the masks of the lanes that are still in it, if they can differ.
    running: Vec<Option<Vec<VarId>>>,
}

impl<'a> Lanes<'a> {
    pub fn new(
        symbols: &'a mut Symbols,
        varying: Varying,
        widest: i64,
        lanes: i64,
        parts: i64,
    ) -> Self {
        Self {
            symbols,
            varying,
            lanes: lanes as u8,
            parts: parts as usize,
            mask_type: Type { scalar: Scalar::signed(widest), lanes: lanes as u8 },
            vectors: BTreeMap::new(),
            blended: BTreeSet::new(),
            safe_loads: Vec::new(),
            running: Vec::new(),
        }
    }

    /// The vectors that hold a varying variable.
    pub fn vectors_of(&mut self, var: VarId) -> Vec<VarId> {
        self.vectors.get(&var).cloned().unwrap_or_else(|| self.renew(var))
    }

    /// Gives a variable new vectors from here on.
    pub fn renew(&mut self, var: VarId) -> Vec<VarId> {
        let (name, ty) = (self.symbols[var].name.clone(), self.vector_type(self.symbols[var].ty));
        let vectors: Vec<_> = (0..self.parts).map(|_| self.symbols.temporary(&name, ty)).collect();
        self.vectors.insert(var, vectors.clone());
        vectors
    }

    /// What must come before the statements written so far.
    pub fn zeros(&self) -> Block {
        self.blended
            .iter()
            .map(|&var| Stmt::assign(var, Expr::zero(self.symbols[var].ty)))
            .collect()
    }

    fn vector_type(&self, ty: Type) -> Type {
        if ty == Type::BOOL { self.mask_type } else { ty.with_lanes(self.lanes) }
    }

    fn bind(&mut self, out: &mut Block, name: &str, value: Expr) -> Expr {
        let var = self.symbols.temporary(name, value.ty);
        out.push(Stmt::assign(var, value));
        self.symbols.read(var)
    }
}

/// Gives lanes to the outermost loops whose counters are marked, and tells which got them.
pub(crate) fn vectorize(
    block: &mut Block,
    marked: &dyn Fn(VarId) -> bool,
    width: Width,
    symbols: &mut Symbols,
    options: &Options,
) -> Vec<VarId> {
    let mut done = Vec::new();
    for mut stmt in std::mem::take(block) {
        if let StmtKind::For(it) = &stmt.kind
            && marked(it.counter)
            && let Some(loops) = vector_loops(it, width, symbols, options)
        {
            done.push(it.counter);
            block.extend(loops);
            continue;
        }
        for inner in stmt.blocks_mut() {
            done.extend(vectorize(inner, marked, width, symbols, options));
        }
        block.push(stmt);
    }
    done
}

fn vector_loops(it: &For, width: Width, symbols: &mut Symbols, options: &Options) -> Option<Block> {
    let varying = || Varying::new(&it.body, it.counter, it.step, BTreeSet::new());
    fits_lanes(&it.body, &varying(), options).then_some(())?;
    let widest = varying().widest(&it.body);
    let lanes = width.bytes() / widest;
    let [next, to, start] = ["next", "to", "start"].map(|name| symbols.temporary(name, Type::I64));
    let mut block = vec![Stmt::assign(next, it.from.clone()), Stmt::assign(to, it.to.clone())];
    let (from, end) = (Expr::index(next), Expr::index(to));
    let parts = vectors_in_flight(&it.body, &varying(), width);
    let mut body = |parts| {
        let mut form = Lanes::new(symbols, varying(), widest, lanes, parts);
        let body = form.block(&it.body, &Mask::Full);
        [form.zeros(), body].concat()
    };
    let one_by_one = Stmt::counted(it.counter, from.clone(), end.clone(), it.step, it.body.clone());

    if parts == 1 && it.step == 1 && can_repeat(&it.body) {
        // The last vector backs up over iterations that are done, in place of a scalar loop.
        let last = end.clone() - Expr::long(lanes);
        let mut tail = body(1);
        tail.substitute(it.counter, &Expr::index(start));
        let whole = Stmt::counted(it.counter, from.clone(), last.clone(), lanes, body(1));
        let vectors = [vec![whole, Stmt::assign(start, last.clone())], tail].concat();
        block.push(Stmt::branch(from.at_most(last), vectors, vec![one_by_one]));
        return Some(block);
    }
    for parts in BTreeSet::from([1, parts]).into_iter().rev() {
        let stride = lanes * parts * it.step;
        let last = end.clone() - Expr::long(stride - it.step);
        block.push(Stmt::counted(it.counter, from.clone(), last.clone(), stride, body(parts)));
        let done = (last - from.clone()).greatest(Expr::long(0)).round_up(Expr::long(stride));
        block.push(Stmt::assign(next, from.clone() + done));
    }
    block.push(one_by_one);
    Some(block)
}

/// A loop inside the lanes waits for its own results, unless several vectors fill the time.
fn vectors_in_flight(body: &[Stmt], varying: &Varying, width: Width) -> i64 {
    let scattered = body.any_expr(|it| match &it.kind {
        ExprKind::Load(address) | ExprKind::StableLoad(address) => {
            varying.layout(address, it.ty.bytes()) == Layout::Scattered
        }
        _ => false,
    });
    match varying.vars.len() as i64 {
        _ if scattered || !body.any_stmt(parac_analysis::cost::has_chain) => 1,
        values if 4 * values <= width.registers() / 2 => 4,
        _ => 2,
    }
}

/// Whether running an iteration twice does no harm, since it reads no array that it writes.
fn can_repeat(body: &[Stmt]) -> bool {
    fn root(address: &Expr) -> &Expr {
        let base = Poly::of_address(address).0;
        if let ExprKind::StableLoad(entry) = &base.kind { root(entry) } else { base }
    }
    let stored = stored_addresses(body);
    let is_stored = |address| stored.iter().any(|(it, _)| root(it) == root(address));
    let mut reads_back = false;
    body.each_expr(&mut |it| {
        reads_back |= matches!(&it.kind, ExprKind::Load(address) if is_stored(address))
    });
    !reads_back && !body.any_stmt(Stmt::is_loop)
}
