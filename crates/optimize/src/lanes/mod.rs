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
mod loops;
mod memory;
mod narrowing;
mod scans;
mod transposition;
mod values;

pub(crate) use loops::Mark;

use parac_analysis::varying::Varying;
use parac_ir::{Block, Expr, Scalar, Stmt, Symbols, Type, VarId};
use parac_rules::Pace;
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
    pace: Pace,
    constant_rows: Vec<transposition::ConstantRows>,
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
            pace: Pace::Lanes,
            constant_rows: Vec::new(),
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
