//! Keeps the `realloc` of a list that grows, as one more call that the calling thread makes in order.
//!
//! ```text
//! bigger = realloc(list, bytes)      =>    bigger = ordered realloc(list, bytes)
//! if !bigger: perror(..); exit(1)          if !bigger: *&output = perror(..); *&output = exit(1)
//! ```
//!
//! The end for want of memory stays in its place among the output. Whatever has run ahead of it is
//! work that the program would have done with more memory.

use crate::callee::import_object;
use crate::draft::each_stmt_mut;
use crate::library::{kept, library_call, output_call};
use parac_ir::{BinaryOp, Block, Effect, Expr, ExprKind, Object, Passing, Stmt, StmtKind, Symbols};
use parac_ir::{Type, UnaryOp, Unit};

const LAST_WORDS: [&str; 3] = ["perror", "exit", "abort"];

pub fn keep_reallocations(unit: &Unit, symbols: &mut Symbols, block: &mut Block) {
    each_stmt_mut(block, &mut |stmt| {
        stmt.blocks_mut().into_iter().for_each(|inner| in_block(unit, symbols, inner));
    });
}

fn in_block(unit: &Unit, symbols: &mut Symbols, block: &mut Block) {
    for at in 0..block.len() {
        let Some(grown) = keep(unit, &mut block[at]) else { continue };
        if let Some(StmtKind::If { condition, then, otherwise }) =
            block.get_mut(at + 1).map(|it| &mut it.kind)
            && let Some(if_null) = truth_if_null(condition, &grown)
        {
            let failure = if if_null { then } else { otherwise };
            failure.iter_mut().for_each(|stmt| keep_last_words(unit, symbols, stmt));
        }
    }
}

/// Gives what reads the new pointer.
fn keep(unit: &Unit, stmt: &mut Stmt) -> Option<Expr> {
    let (grown, value) = match &mut stmt.kind {
        StmtKind::Assign(var, value) => (Expr::var(*var, value.ty), value),
        StmtKind::Store { address, value } => (address.clone().load(value.ty), value),
        _ => return None,
    };
    let ("realloc", all @ [old, bytes]) = library_call(unit, value)? else { return None };
    let fits = [value.ty, old.ty, bytes.ty] == [Type::PTR, Type::PTR, Type::U64];
    fits.then_some(())?;
    let callee = kept("realloc", vec![Passing::Written, Passing::AsItIs], Effect::Draw, Type::PTR);
    value.kind = ExprKind::Call(callee, all.to_vec());
    Some(grown)
}

/// What a test of nothing but the pointer gives for a null one.
fn truth_if_null(test: &Expr, pointer: &Expr) -> Option<bool> {
    match &test.kind {
        ExprKind::Unary(UnaryOp::Not, inner) => truth_if_null(inner, pointer).map(|it| !it),
        ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), a, b) => [(a, b), (b, a)]
            .iter()
            .any(|(a, b)| ***a == *pointer && b.as_int() == Some(0))
            .then_some(*op == BinaryOp::Eq),
        _ => None,
    }
}

fn keep_last_words(unit: &Unit, symbols: &mut Symbols, stmt: &mut Stmt) {
    if let StmtKind::Evaluate(call) = &stmt.kind
        && let Some((name, arguments)) = library_call(unit, call)
        && LAST_WORDS.contains(&name)
        && let Some(output) = import_object(symbols, &Object::output(), 0)
    {
        let call = output_call(name, vec![Passing::AsItIs; arguments.len()], arguments.to_vec());
        stmt.kind = StmtKind::Store { address: Expr::address(output), value: call };
    }
}
