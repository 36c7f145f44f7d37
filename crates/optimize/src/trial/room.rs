//! The memory in which one chunk is tried. All its parts lie at constant offsets, so that one
//! register finds them. Pages that are never touched cost nothing.

use parac_ir::{Expr, Stmt, Symbols, Type, VarId};

const CACHE_LINE: i64 = 64;
/// Keeps large parts from starting in the same sets of a cache, and threads out of each other's lines.
const STAGGER: i64 = 5 * CACHE_LINE;

pub(super) struct Room {
    base: VarId,
    bytes: i64,
}

impl Room {
    pub fn new(symbols: &mut Symbols) -> Self {
        Self { base: symbols.temporary("room", Type::PTR), bytes: 0 }
    }

    pub fn bytes(&self) -> i64 {
        self.bytes
    }

    /// The offset of a new part.
    pub fn take(&mut self, bytes: i64) -> Expr {
        let offset = Expr::long(self.bytes);
        self.bytes += bytes / CACHE_LINE * CACHE_LINE + STAGGER;
        offset
    }

    /// The address of a new part, in the room that was last entered.
    pub fn part(&mut self, bytes: i64) -> Expr {
        Expr::var(self.base, Type::PTR).offset(self.take(bytes))
    }

    pub fn word(&mut self) -> Expr {
        self.part(Type::I64.bytes())
    }

    pub fn enter(&self, first: Expr, number: Expr) -> Stmt {
        Stmt::assign(self.base, first.element(number, Expr::long(self.bytes)))
    }
}
