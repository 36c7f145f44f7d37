//! Makes a local array of a buffer that lasts for part of one block, and is probably small.
//!
//! ```text
//! row = malloc(n * 8)      =>    assume n * 8 <= 131072
//! if !row: exit(1)               row = &row.1
//! ...                            ...
//! free(row)
//! ```
//!
//! Any copy of the pointer is dead after `free`, so it does not matter where the pointer goes.
//! A variable-length array gets a fixed size in the same way.

use crate::draft::{each_stmt_mut, rewrite};
use crate::ranges::Ranges;
use crate::simplify::simplify;
use parac_analysis::poly::nominal;
use parac_ir::{BinaryOp, Block, Callee, Expr, ExprKind, Object, Scalar, Span, Stmt, StmtKind};
use parac_ir::{Storage, Symbols, Transfer, TransferKind, Type, Unit, VarId, Walk};

/// In bytes. With a larger buffer, the original code runs.
const CAPACITY: i64 = 128 << 10;

pub fn localize(unit: &Unit, symbols: &mut Symbols, block: &mut Block) {
    rewrite(block, &mut |stmt, out| match &stmt.kind {
        StmtKind::Allocate { array: Expr { kind: ExprKind::Address(object), .. }, bytes }
            if is_probably_small(bytes) =>
        {
            symbols[*object].size = Some(CAPACITY);
            out.push(assume_fits(bytes, stmt.span));
        }
        _ => out.push(stmt),
    });
    if unit.functions.iter().all(|it| !["malloc", "calloc", "free"].contains(&&it.name[..])) {
        replace_pairs(unit, symbols, block);
        each_stmt_mut(block, &mut |stmt| {
            stmt.blocks_mut().into_iter().for_each(|inner| replace_pairs(unit, symbols, inner));
        });
    }
}

/// A product of two sizes is a grid, and no temporary.
fn is_probably_small(bytes: &Expr) -> bool {
    let size = nominal(bytes);
    size.degree() <= 1
        && size.terms().all(|(_, factor)| factor <= CAPACITY)
        && !bytes.any_expr(|it| matches!(it.kind, ExprKind::Call(..)))
}

fn assume_fits(bytes: &Expr, span: Span) -> Stmt {
    let fits = bytes.clone().at_most(Expr::int(bytes.ty, CAPACITY));
    Stmt { span, kind: StmtKind::Assume(fits) }
}

/// A buffer, by the positions of its two calls in a block.
struct Pair {
    pointer: VarId,
    bytes: Expr,
    is_cleared: bool,
    allocation: usize,
    release: usize,
}

fn call_in(expr: &Expr) -> Option<(&str, &[Expr])> {
    match &expr.kind {
        ExprKind::Call(Callee::Function(name), arguments) => Some((name, arguments)),
        _ => None,
    }
}

/// The allocation behind a call to a function that does nothing else, unless it fails.
fn unwrapped(unit: &Unit, call: &Expr) -> Option<Expr> {
    let (name, arguments) = call_in(call).filter(|_| call.ty == Type::PTR)?;
    let wrapper = unit.functions.iter().find(|it| it.name == name && it.inlinable)?;
    let (first, rest) = wrapper.body.split_first()?;
    let mut allocation = match &first.kind {
        StmtKind::Return(Some(value)) => value.clone(),
        StmtKind::Assign(pointer, value) => {
            let mut rest = rest.to_vec();
            decide_null_tests(&mut rest, *pointer);
            let gives_it = StmtKind::Return(Some(wrapper.symbols.read(*pointer)));
            (rest.first()?.kind == gives_it).then(|| value.clone())?
        }
        _ => return None,
    };
    let is_foreign = |it: &Expr| match it.kind {
        ExprKind::Var(var) => !wrapper.parameters.contains(&var),
        _ => matches!(it.kind, ExprKind::Address(_) | ExprKind::Call(..)),
    };
    let types = wrapper.parameters.iter().map(|it| wrapper.symbols[*it].ty);
    let fits = types.eq(arguments.iter().map(|it| it.ty))
        && !arguments.any_expr(|it| matches!(it.kind, ExprKind::Call(..)))
        && !call_in(&allocation)?.1.any_expr(is_foreign);
    fits.then_some(())?;
    allocation.replace(&mut |part| {
        let at = wrapper.parameters.iter().position(|it| part.as_var() == Some(*it))?;
        Some(arguments[at].clone())
    });
    Some(allocation)
}

impl Pair {
    fn starting_at(unit: &Unit, block: &[Stmt], allocation: usize) -> Option<Self> {
        let StmtKind::Assign(pointer, value) = &block[allocation].kind else { return None };
        let value = &unwrapped(unit, value).unwrap_or_else(|| value.clone());
        let (bytes, is_cleared) = match call_in(value)? {
            ("malloc", [bytes]) => (bytes.clone(), false),
            // With a small constant size, the guard's limits keep the product from wrapping.
            ("calloc", [count, size]) if size.ty == count.ty && size.as_int()? > 0 => {
                (count.clone() * size.clone(), true)
            }
            _ => return None,
        };
        let frees = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Evaluate(call) => {
                matches!(call_in(call), Some(("free", [it])) if it.as_var() == Some(*pointer))
            }
            _ => false,
        };
        let release = allocation + block[allocation..].iter().position(frees)?;
        let is_kept = !block[allocation + 1..release].vars_assigned().contains(pointer);
        (is_kept && value.ty == Type::PTR && bytes.ty == Type::U64 && is_probably_small(&bytes))
            .then_some(Self { pointer: *pointer, bytes, is_cleared, allocation, release })
    }
}

/// Changes nothing unless every allocation surely reaches its `free`.
fn replace_pairs(unit: &Unit, symbols: &mut Symbols, block: &mut Block) {
    let pairs: Vec<_> =
        (0..block.len()).filter_map(|at| Pair::starting_at(unit, block, at)).collect();
    if pairs.is_empty() {
        return;
    }
    let mut parts: Vec<Block> = block.iter().map(|stmt| vec![stmt.clone()]).collect();
    for pair in &pairs {
        let inside = &mut parts[pair.allocation + 1..pair.release];
        inside.iter_mut().for_each(|part| decide_null_tests(part, pair.pointer));
    }
    if pairs.iter().any(|it| parts[it.allocation..it.release].iter().flatten().any(may_jump_out)) {
        return;
    }
    for Pair { pointer, bytes, is_cleared, allocation, release } in pairs {
        let span = block[allocation].span;
        let (name, size) =
            (symbols[pointer].name.clone(), bytes.as_int().filter(|it| *it > 0).or(Some(CAPACITY)));
        let storage = Storage::Automatic { declared_at: span.start };
        let array = Expr::address(symbols.add_object(Object::new(name, storage, size)));
        let part = &mut parts[allocation];
        *part = vec![assume_fits(&bytes, span)];
        if is_cleared {
            let fill = Transfer { kind: TransferKind::Fill, element: Scalar::U8 };
            let arguments = vec![array.clone(), Expr::zero(Type::I32), bytes];
            let call = Expr::new(Type::VOID, ExprKind::Call(Callee::Transfer(fill), arguments));
            part.push(Stmt { span, kind: StmtKind::Evaluate(call) });
        }
        part.push(Stmt::assign(pointer, array).at(span));
        parts[release] = vec![Stmt::assign(pointer, Expr::zero(Type::PTR)).at(span)];
    }
    *block = parts.concat();
}

fn decide_null_tests(block: &mut Block, pointer: VarId) {
    let is_it = |expr: &Expr| expr.as_var() == Some(pointer);
    rewrite(block, &mut |mut stmt, out| {
        if let StmtKind::If { condition, then, otherwise } = &mut stmt.kind
            && condition.reads(pointer)
        {
            condition.replace(&mut |part| match &part.kind {
                ExprKind::Cast(it) if part.ty == Type::BOOL && is_it(it) => Some(Expr::truth(true)),
                ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), a, b)
                    if [(a, b), (b, a)].iter().any(|(a, b)| is_it(a) && b.as_int() == Some(0)) =>
                {
                    Some(Expr::truth(*op == BinaryOp::Ne))
                }
                _ => None,
            });
            simplify(condition, &Ranges::default());
            if let Some(truth) = condition.as_int() {
                let (taken, dropped) =
                    if truth == 0 { (otherwise, then) } else { (then, otherwise) };
                if !dropped.any_stmt(|it| it.kind == StmtKind::Label) {
                    return out.append(taken);
                }
            }
        }
        out.push(stmt);
    });
}

fn may_jump_out(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Break | StmtKind::Continue => true,
        StmtKind::If { then, otherwise, .. } => then.iter().chain(otherwise).any(may_jump_out),
        _ => stmt.any_stmt(|it| {
            matches!(it.kind, StmtKind::Return(_) | StmtKind::Goto | StmtKind::Label)
        }),
    }
}
