//! Puts names and lines into the reasons that a loop stays serial.

use crate::address;
use crate::library::is_library;
use crate::screen::ENDINGS;
use parac_ir::{BinaryOp, Passing, Unit, Unseen, Walk};
use parac_ir::{Callee, Expr, ExprKind, Function, Obstacle, Stmt, StmtKind, Storage, Symbols};

const KINDS: [(Unseen, &str); 3] = [
    (Unseen::Allocator, "malloc calloc realloc free aligned_alloc posix_memalign strdup strndup"),
    (Unseen::Input, "scanf fscanf fread fgets fgetc getc getchar getline read feof"),
    (Unseen::Output, "printf fprintf puts fputs putchar putc fputc fwrite fflush write perror"),
];

/// Why a function without a body cannot be called from a region. None if it is the user's own.
pub fn of_bodiless(unit: &Unit, name: &str) -> Option<Obstacle> {
    let listed = KINDS.iter().find(|it| it.1.split(' ').any(|known| known == name));
    Some(Obstacle::Callee(match listed {
        Some(&(kind, _)) => kind,
        None if ENDINGS.contains(&name) => Unseen::Ending,
        None if is_library(unit, name) && unit.exported.contains(name) => Unseen::Library,
        None => return None,
    }))
}

/// For a function that calls itself: a write to what its calls may share.
pub fn of_recursion(function: &Function) -> Obstacle {
    let mut writes = Vec::new();
    let returns_struct = function.passing.iter().flatten().next() == Some(&Passing::Result);
    function.body.each_stmt(&mut |stmt| {
        if let StmtKind::Store { address, .. } = &stmt.kind {
            let rank = match address::split(address).0.kind {
                ExprKind::Address(it)
                    if matches!(function.symbols[it].storage, Storage::Automatic { .. }) =>
                {
                    return;
                }
                ExprKind::Var(var) if returns_struct && var == function.parameters[0] => return,
                ExprKind::Var(_) => 1,
                _ => 0,
            };
            writes.extend(
                name_of(address, &function.symbols).map(|name| (rank, name, stmt.span.line)),
            );
        }
    });
    Obstacle::Recursion(
        writes.into_iter().min_by_key(|it| it.0).map(|(_, name, line)| (name, line)),
    )
}

/// For a loop whose trips cannot be counted: what its test reads and its body changes.
pub fn of_uncounted(source_loop: &Stmt, symbols: &Symbols) -> Option<Obstacle> {
    let StmtKind::Loop(it) = &source_loop.kind else { return None };
    let tested_at = source_loop.span.line;
    let trip = [&it.body[..], &it.step, &it.head].concat();
    let mut tests = vec![&it.condition];
    trip.each_stmt(&mut |stmt| match &stmt.kind {
        StmtKind::If { condition, then, .. }
            if then.iter().any(|it| it.kind == StmtKind::Break) =>
        {
            tests.push(condition);
        }
        _ => {}
    });
    let is_tested = |value: &Expr| tests.iter().any(|test| test.any_expr(|part| part == value));
    let mut changes = Vec::new();
    trip.each_stmt(&mut |stmt| {
        let (changed, value) = match &stmt.kind {
            StmtKind::Assign(var, value) => (symbols.read(*var), value),
            StmtKind::Store { address, value } => (address.clone().load(value.ty), value),
            _ => return,
        };
        let steps = matches!(&value.kind, ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, old, by)
            if **old == changed && by.as_int().is_some());
        let name = name_of(&changed, symbols).filter(|_| is_tested(&changed));
        changes.extend(name.map(|name| (steps, name, stmt.span.line)));
    });
    let mut callee = None;
    it.condition.each_expr(&mut |part| {
        if let ExprKind::Call(Callee::Function(name), _) = &part.kind {
            callee.get_or_insert(name);
        }
    });
    match (changes.into_iter().min_by_key(|it| it.0), callee) {
        (Some((false, name, written_at)), _) | (Some((_, name, written_at)), None) => {
            Some(Obstacle::Unsettled { name, tested_at, written_at })
        }
        (_, callee) => {
            let what = format!("a call to `{}` in its test, which each trip repeats", callee?);
            Some(Obstacle::Unmodelled { what, line: tested_at })
        }
    }
}

fn name_of(value: &Expr, symbols: &Symbols) -> Option<String> {
    match &value.kind {
        ExprKind::Var(var) => Some(symbols[*var].name.clone()),
        ExprKind::Address(object) => Some(symbols[*object].name.clone()),
        ExprKind::Load(address) if let Some(member) = symbols.members.get(address) => {
            Some(member.clone())
        }
        _ => name_of(value.operands().first()?, symbols),
    }
}
