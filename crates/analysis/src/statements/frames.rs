//! The frame of a statement: the facets of it that APARAC keeps.
//!
//! ```text
//! while (a != 10) { x = y; d = c; a++; }      referenced: a y c      set: x d a
//! ```

use super::Lowered;
use crate::heat::{self, Work};
use parac_ir::markup::Bytes;
use parac_ir::outline::{Operation, SourceStatement};
use parac_ir::{Callee, Expr, ExprKind, Function, Origin, Stmt, StmtKind, Storage, Symbols, Walk};

pub struct Frame<'a> {
    pub statement: &'a SourceStatement,
    /// In the order of their first use. What lies behind a pointer `p` is `*p`.
    pub referenced: Vec<String>,
    pub set: Vec<String>,
    pub functions: Vec<String>,
    /// In the preprocessed text.
    pub true_part: Option<Bytes>,
    pub false_part: Option<Bytes>,
    /// That of one run of it.
    pub work: Work,
}

impl<'a> Frame<'a> {
    /// One for each statement but the blocks, outer ones first.
    pub fn all_in(function: &Function, outline: &'a SourceStatement) -> Vec<Self> {
        let lowered = Lowered::new(function);
        let statements = outline.all().filter(|it| it.operation != Operation::Block);
        statements.map(|it| Self::of(it, &lowered.within(it.span), &function.symbols)).collect()
    }

    fn of(statement: &'a SourceStatement, block: &[&Stmt], symbols: &Symbols) -> Self {
        let has_sides = statement.condition.is_some() || statement.is_loop();
        let side = |at: usize| statement.parts.get(at).filter(|_| has_sides);
        let [true_part, false_part] =
            [0, 1].map(|at| side(at).map(|it| it.span.start..it.span.end));
        let (referenced, set, functions) = Default::default();
        let work = heat::of_statements(block);
        let mut frame = Self { statement, referenced, set, functions, true_part, false_part, work };
        block.iter().for_each(|stmt| frame.add(stmt, symbols));
        frame
    }

    fn add(&mut self, stmt: &Stmt, symbols: &Symbols) {
        let mut blocks = stmt.blocks();
        if let StmtKind::Loop(_) = stmt.kind {
            blocks.drain(..2).flatten().for_each(|it| self.add(it, symbols));
        }
        stmt.exprs().into_iter().for_each(|it| it.each_expr(&mut |it| self.read(it, symbols)));
        for var in stmt.defines().into_iter().map(|it| symbols.read(it)) {
            if let StmtKind::Opaque(_) = stmt.kind {
                self.read(&var, symbols);
            }
            note(&mut self.set, value_name(&var, symbols));
        }
        if let StmtKind::Store { address, .. } = &stmt.kind {
            note(&mut self.set, place_name(address, symbols));
        }
        blocks.into_iter().flatten().for_each(|it| self.add(it, symbols));
    }

    fn read(&mut self, expr: &Expr, symbols: &Symbols) {
        note(&mut self.referenced, value_name(expr, symbols));
        let ExprKind::Call(callee, arguments) = &expr.kind else { return };
        let name = match callee {
            Callee::Function(name) => Some(name.clone()),
            Callee::Math(math) => Some(math.name()),
            Callee::Transfer(transfer) => Some(transfer.kind.name().to_owned()),
            _ => None,
        };
        note(&mut self.functions, name);
        // The callee may do either with a variable whose address it gets.
        for name in arguments.iter().filter_map(|it| object_name(it, symbols)) {
            note(&mut self.referenced, Some(name.clone()));
            note(&mut self.set, Some(name));
        }
    }
}

fn note(names: &mut Vec<String>, name: Option<String>) {
    if let Some(name) = name.filter(|it| !names.contains(it)) {
        names.push(name);
    }
}

fn value_name(expr: &Expr, symbols: &Symbols) -> Option<String> {
    match &expr.kind {
        ExprKind::Var(var) if symbols[*var].origin == Origin::Declared => {
            Some(symbols[*var].name.clone())
        }
        ExprKind::Load(address) => place_name(address, symbols),
        _ => None,
    }
}

fn place_name(address: &Expr, symbols: &Symbols) -> Option<String> {
    let behind = || Some(format!("*{}", value_name(crate::poly::array_of(address), symbols)?));
    object_name(address, symbols).or_else(behind)
}

fn object_name(address: &Expr, symbols: &Symbols) -> Option<String> {
    let ExprKind::Address(object) = crate::poly::array_of(address).kind else { return None };
    (symbols[object].storage != Storage::Literal).then(|| symbols[object].name.clone())
}
