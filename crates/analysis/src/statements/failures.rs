//! Where a statement's callees end the program, and from where on they no longer can.
//!
//! ```text
//! if !p: perror("f"); exit(1)      =>      if !p: assume false, with the span of `perror("f")`
//! ```
//!
//! At run time that first call waits for all earlier statements. What follows it therefore runs
//! as in the serial program, and no walk needs to look at it.

use super::{Callees, Footprint, Library, Lowered};
use parac_ir::outline::SourceStatement;
use parac_ir::{Block, Callee, Expr, ExprKind, Function, Span, Stmt, StmtKind, Unit, Walk};
use std::collections::{BTreeMap, BTreeSet};

/// With one of these, it matters which thread prints a message.
const THREAD_SETTINGS: [&str; 3] = ["flockfile", "ftrylockfile", "uselocale"];

/// The unit as the callees of a schedule's statements.
pub fn with_failures_cut(unit: &Unit) -> Unit {
    let mut cut = unit.clone();
    let statements = || unit.outlines.values().flat_map(SourceStatement::all);
    let named: BTreeSet<_> = statements().flat_map(|it| &it.calls).map(|it| &it.0[..]).collect();
    let has_thread_locals = unit.functions.iter().any(|it| it.passing.is_none());
    if THREAD_SETTINGS.iter().any(|it| named.contains(it))
        || has_thread_locals && named.contains("atexit")
    {
        return cut;
    }
    let is_library = |name: &&str| !unit.outlines.contains_key(*name);
    let ends = |function: &Function, endings: &BTreeSet<&str>| {
        let end = function.body.iter().position(|it| calls_one_of(it, endings));
        end.is_some_and(|end| !function.body[..end].any_stmt(leaves_function))
    };
    let endings = grown(unit, Library::ENDINGS.into_iter().filter(is_library).collect(), ends);

    let may_jump = |name: &&str| {
        name.is_empty()
            || unit.missing.contains(*name) && !endings.contains(name)
            || name.contains("longjmp")
            || matches!(*name, "pthread_exit" | "thrd_exit" | "raise")
    };
    let is_bound = |function: &Function, bound: &BTreeSet<&str>| {
        let inside = unit.outlines.get(&function.name).into_iter().flat_map(SourceStatement::all);
        function.passing.is_none()
            || inside.flat_map(|it| &it.calls).any(|it| bound.contains(&it.0[..]))
    };
    let bound = grown(unit, named.iter().copied().filter(may_jump).collect(), is_bound);
    for function in &mut cut.functions {
        let outline = unit.outlines.get(&function.name).into_iter().flat_map(SourceStatement::all);
        let calls = outline.flat_map(|it| &it.calls);
        let calls = calls.map(|(name, bytes)| ((bytes.start, bytes.end), &name[..])).collect();
        Cutter { endings: &endings, bound: &bound, calls }.block(&mut function.body);
    }
    cut
}

/// Adds the name of each function that joins a set, until none does.
fn grown<'a>(
    unit: &'a Unit,
    mut names: BTreeSet<&'a str>,
    joins: impl Fn(&Function, &BTreeSet<&'a str>) -> bool,
) -> BTreeSet<&'a str> {
    loop {
        let before = names.len();
        for function in &unit.functions {
            if !names.contains(&function.name[..]) && joins(function, &names) {
                names.insert(&function.name);
            }
        }
        if names.len() == before {
            return names;
        }
    }
}

fn called_by(stmt: &Stmt) -> Option<&str> {
    match &stmt.kind {
        StmtKind::Evaluate(Expr { kind: ExprKind::Call(callee, _), .. }) => match callee {
            Callee::Function(name) => Some(name),
            Callee::Pure(function) => Some(&function.name),
            _ => None,
        },
        _ => None,
    }
}

fn calls_one_of(stmt: &Stmt, names: &BTreeSet<&str>) -> bool {
    called_by(stmt).is_some_and(|it| names.contains(it))
}

fn leaves_function(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Opaque(it) => it.jumps,
        kind => matches!(kind, StmtKind::Return(_) | StmtKind::Goto),
    }
}

pub(super) fn is_failure(stmt: &Stmt) -> bool {
    stmt.kind == StmtKind::Assume(Expr::truth(false))
}

struct Cutter<'c> {
    /// The functions that never return.
    endings: &'c BTreeSet<&'c str>,
    /// Those that need the thread and the stack that the serial program calls them on.
    bound: &'c BTreeSet<&'c str>,
    /// The function's own, by where they start and end.
    calls: BTreeMap<(u32, u32), &'c str>,
}

impl Cutter<'_> {
    fn block(&self, block: &mut Block) {
        for end in (0..block.len()).rev() {
            if block.get(end).is_some_and(|it| calls_one_of(it, self.endings))
                && let Some((start, markers)) = self.failure(&block[..=end])
            {
                block.splice(start..=end, markers);
            }
        }
        block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| self.block(inner));
    }

    /// The first call from which control surely comes to the last statement, and its markers.
    fn failure(&self, block: &[Stmt]) -> Option<(usize, Block)> {
        let jumps = |it: &Stmt| {
            leaves_function(it)
                || matches!(it.kind, StmtKind::Break | StmtKind::Continue | StmtKind::Label)
        };
        let doomed = block.iter().rposition(|it| it.any_stmt(jumps)).map_or(0, |at| at + 1);
        let (start, name) =
            (doomed..block.len()).find_map(|at| Some((at, called_by(&block[at])?)))?;
        let calls_in = |it: &Stmt| self.calls.range((it.span.start, 0)..(it.span.end, 0));
        if block[start..].iter().flat_map(calls_in).any(|it| self.bound.contains(it.1)) {
            return None;
        }
        let span = block[start].span;
        let marker = |(&(start, end), _): (&(u32, u32), _)| {
            Stmt::from(StmtKind::Assume(Expr::truth(false))).at(Span { start, end, ..span })
        };
        let markers: Block =
            calls_in(&block[start]).filter(|it| *it.1 == name).map(marker).collect();
        (!markers.is_empty()).then_some((start, markers))
    }
}

impl<'a> Callees<'a> {
    /// An offset in a callee, between two statements, after which this one cannot fail.
    pub fn last_check(&self, statement: &[&Stmt], footprint: &Footprint) -> Option<u32> {
        let is_fallible = |name: &&str| footprint.entered.get(*name).is_some_and(|it| it.may_fail);
        let fallible = |block: &[&'_ Stmt]| {
            let names = block.iter().flat_map(|it| parac_ir::callees(*it));
            Vec::from_iter(names.filter(is_fallible).map(str::to_owned))
        };
        let fails = |block: &[&Stmt]| block.iter().any(|it| it.any_stmt(is_failure));
        let [name] = &fallible(statement)[..] else { return None };
        let callee = self.named(name)?;
        let is_entered_once = footprint.entered[name].times == 1
            && !statement.iter().any(|it| it.any_stmt(Stmt::is_loop))
            && !callee.body.any_stmt(|it| it.kind == StmtKind::Goto);
        (is_entered_once && !fails(statement)).then_some(())?;

        let (lowered, parts) = (Lowered::new(callee), &self.unit.outlines.get(name)?.parts);
        let blocks = Vec::from_iter(parts.iter().map(|it| lowered.within(it.span)));
        let last = blocks.iter().rposition(|it| fails(it) || !fallible(it).is_empty())?;
        let has_work = blocks[last + 1..].iter().flatten().any(|it| self.may_be_heavy(it));
        self.last_check(&blocks[last], footprint).or(has_work.then_some(parts[last].span.end))
    }
}
