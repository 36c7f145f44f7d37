//! The log of a chunk: records of several kinds and sizes, end to end.

use super::room::Room;
use super::{assume, while_loop};
use parac_analysis::trial::{Record, Trial, replace_stmts};
use parac_ir::{Block, Expr, Options, Stmt, Symbols, Type, VarId};

const CAPACITY: i64 = 8 << 20;
/// A log of this size stays in the second cache, and leaves room for far busier iterations.
const BEST_BYTES: i64 = 128 << 10;
/// Forced builds have a small one, so that small tests fill it.
const FORCED_CAPACITY: i64 = 4096;
/// Where there are several kinds, a record starts with the number of its own.
const KIND: Type = Type::I32;

pub(super) struct Log<'a> {
    trial: &'a Trial,
    pub cursor: VarId,
    pub best_bytes: i64,
    start: Expr,
    capacity: i64,
    /// Where the room notes the end of the last record.
    end: Expr,
    layouts: Vec<Layout>,
}

struct Layout {
    /// Each variable, with its type and offset.
    values: Vec<(VarId, Type, i64)>,
    bytes: i64,
}

impl Layout {
    fn of(record: &Record, mut bytes: i64, symbols: &Symbols) -> Self {
        let aligned = |bytes: i64, size: i64| (bytes + size - 1) / size * size;
        let mut values: Vec<_> = record.values.iter().map(|&it| (it, symbols[it].ty, 0)).collect();
        values.sort_by_key(|it| it.1.bytes());
        for (_, ty, offset) in &mut values {
            *offset = aligned(bytes, ty.bytes());
            bytes = *offset + ty.bytes();
        }
        Self { values, bytes: aligned(bytes.max(1), Type::I64.bytes()) }
    }
}

impl<'a> Log<'a> {
    pub fn new(
        trial: &'a Trial,
        room: &mut Room,
        symbols: &mut Symbols,
        options: &Options,
    ) -> Self {
        let header = if trial.records.len() > 1 { KIND.bytes() } else { 0 };
        let layouts: Vec<_> =
            trial.records.iter().map(|it| Layout::of(it, header, symbols)).collect();
        let (capacity, best_bytes) = match (layouts.is_empty(), options.force) {
            (true, _) => (0, BEST_BYTES),
            (_, true) => (FORCED_CAPACITY, FORCED_CAPACITY),
            _ => (CAPACITY, BEST_BYTES),
        };
        // Only appends in loops test for room, so one of each kind may follow a test.
        let slack: i64 = layouts.iter().map(|it| it.bytes).sum();
        let (end, start) = (room.word(), room.part(capacity + slack));
        let cursor = symbols.temporary("cursor", Type::PTR);
        Self { trial, cursor, best_bytes, start, capacity, end, layouts }
    }

    fn at(&self, offset: i64) -> Expr {
        Expr::var(self.cursor, Type::PTR).offset(Expr::long(offset))
    }

    pub fn rewind(&self) -> Stmt {
        Stmt::assign(self.cursor, self.start.clone())
    }

    pub fn close(&self) -> Stmt {
        Stmt::store(self.end.clone(), self.at(0))
    }

    /// The bytes in a log that has been closed.
    pub fn length(&self) -> Expr {
        self.end.clone().load(Type::PTR).cast(Type::I64) - self.start.clone().cast(Type::I64)
    }

    pub fn has_room(&self) -> Expr {
        self.at(0).at_most(self.start.clone().offset(Expr::long(self.capacity)))
    }

    /// The block with its appends spelled out.
    pub fn appending(&self, block: &[Stmt]) -> Block {
        let tested =
            &mut |stmt: &Stmt| Some([vec![assume(self.has_room())], self.append(stmt)?].concat());
        replace_stmts(block, &mut |stmt| match stmt.is_loop() {
            true => Some(replace_stmts(std::slice::from_ref(stmt), tested)),
            false => self.append(stmt),
        })
    }

    fn append(&self, stmt: &Stmt) -> Option<Block> {
        let number = self.trial.appended(stmt)?;
        let Layout { values, bytes } = &self.layouts[number];
        let kind = (self.layouts.len() > 1)
            .then(|| Stmt::store(self.at(0), Expr::int(KIND, number as i64)));
        let stores = values
            .iter()
            .map(|&(var, ty, offset)| Stmt::store(self.at(offset), Expr::var(var, ty)));
        let all =
            kind.into_iter().chain(stores).chain([Stmt::assign(self.cursor, self.at(*bytes))]);
        Some(all.map(|it| it.at(stmt.span)).collect())
    }

    pub fn replay(&self, symbols: &mut Symbols) -> Block {
        let apply = |(record, Layout { values, bytes }): (&Record, &Layout)| -> Block {
            let loads =
                values.iter().map(|&(var, ty, offset)| Stmt::assign(var, self.at(offset).load(ty)));
            loads
                .chain([Stmt::assign(self.cursor, self.at(*bytes))])
                .chain(record.body.clone())
                .collect()
        };
        let kinds = self.trial.records.iter().zip(&self.layouts).map(apply).enumerate();
        let chosen = kinds.rev().reduce(|(_, others), (number, own)| {
            let is_it = self.at(0).load(KIND).equals(Expr::int(KIND, number as i64));
            (number, vec![Stmt::branch(is_it, own, others)])
        });
        let Some((_, body)) = chosen else { return Block::new() };
        let end = symbols.temporary("end", Type::PTR);
        vec![
            self.rewind(),
            Stmt::assign(end, self.end.clone().load(Type::PTR)),
            while_loop(self.at(0).below(symbols.read(end)), body),
        ]
    }
}
