//! Refuses a loop that holds what no rewrite removes, before anything is inlined. Where that lies
//! on one side of a branch, it cuts the side off, for `error_paths` to decide.

use crate::draft::rewrite;
use crate::error_paths::{Cut, Cuts, marker};
use crate::library::{self, OrderedCalls};
use crate::summary::Summary;
use crate::targets::{self, MOST_TARGETS};
use crate::{buffers, growth, jumps, portions, reasons, stand_ins, strings};
use parac_analysis::liveness::is_label;
use parac_ir::{Block, Callee, Expr, ExprKind, Function, Obstacle, Stmt, StmtKind, Storage};
use parac_ir::{Candidate, FileId, ObjectId, Symbols, Unit, Unseen, Walk};
use std::collections::BTreeMap;
use std::ops::Range;

/// The most statements in a region, with those of its callees.
const MOST_STATEMENTS: usize = 2000;
/// The longest chain of calls that is inlined.
const DEEPEST_CALL: usize = 32;

/// The library's functions that never return.
pub const ENDINGS: [&str; 10] = [
    "exit",
    "_exit",
    "_Exit",
    "quick_exit",
    "abort",
    "__assert_fail",
    "err",
    "errx",
    "longjmp",
    "siglongjmp",
];

/// Loops and the functions that they call, without the sides that were cut off.
pub struct Screened {
    pub loops: Block,
    pub callees: BTreeMap<String, Function>,
    /// The functions that are called rather than inlined.
    pub kept: BTreeMap<String, Summary>,
    pub cuts: Cuts,
}

pub fn check(
    unit: &Unit,
    symbols: &mut Symbols,
    mut loops: Block,
    ordered: OrderedCalls,
) -> Result<Screened, Obstacle> {
    let file = loops[0].span.file;
    let (callers, callees, summaries, kept, cuts) = Default::default();
    let stderr =
        symbols.objects.iter().position(|it| it.name == "stderr").map(|it| ObjectId(it as u32));
    let mut screen = Screen {
        unit,
        file,
        stderr,
        ordered,
        callers,
        statements: 0,
        callees,
        summaries,
        kept,
        cuts,
    };
    let text = loops[0].span.start..loops[loops.len() - 1].span.end;
    list_statics(symbols, &mut loops, text);
    screen.prepare(symbols, &mut loops);
    screen.block(&mut loops, Place::Outside)?;
    let Screen { callees, kept, cuts, .. } = screen;
    Ok(Screened { loops, callees, kept, cuts })
}

/// Reaches the `static` variables that some text declares by the entries after their declarations,
/// since a region is called where their names do not hold.
fn list_statics(symbols: &mut Symbols, block: &mut Block, text: Range<u32>) {
    let mut ends = symbols.declaration_ends.clone();
    ends.retain(|_, end| text.contains(end));
    for (&object, &declaration_end) in &ends {
        symbols[object].storage = Storage::Callees { declaration_end };
    }
    rewrite(block, &mut |stmt, out| {
        let declares = matches!(&stmt.kind, StmtKind::Opaque(it) if it.mentions.is_empty())
            && ends.values().any(|end| *end == stmt.span.end);
        out.extend((!declares).then_some(stmt));
    });
}

fn function_named<'a>(unit: &'a Unit, name: &str) -> Option<&'a Function> {
    unit.functions.iter().find(|function| function.name == name)
}

/// Whether it uses an object that has no name outside of it.
fn names_static(function: &Function) -> bool {
    function.body.any_expr(|it| {
        matches!(it.kind, ExprKind::Address(object) if function.symbols[object].storage == Storage::Static)
    })
}

fn called_by(stmt: &Stmt) -> Option<&str> {
    match &stmt.kind {
        StmtKind::Evaluate(Expr { kind: ExprKind::Call(Callee::Function(name), _), .. }) => {
            Some(name)
        }
        _ => None,
    }
}

/// Where a statement lies in the innermost loop that belongs to the region.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    Header,
    Body,
}

struct Screen<'a> {
    unit: &'a Unit,
    file: FileId,
    /// Among the objects of the loops' own function.
    stderr: Option<ObjectId>,
    ordered: OrderedCalls,
    callers: Vec<&'a str>,
    statements: usize,
    callees: BTreeMap<String, Function>,
    summaries: BTreeMap<String, Option<Summary>>,
    kept: BTreeMap<String, Summary>,
    cuts: Cuts,
}

impl Screen<'_> {
    /// The rewrites that take away what would otherwise be refused.
    fn prepare(&self, symbols: &mut Symbols, block: &mut Block) {
        jumps::remove_forward_gotos(symbols, block);
        buffers::localize(self.unit, symbols, block);
        library::keep_sorts(self.unit, symbols, block);
        strings::keep_calls(self.unit, symbols, block);
        portions::of_library_calls(&mut block[..]);
        if self.ordered == OrderedCalls::Kept {
            growth::keep_reallocations(self.unit, symbols, block);
            library::keep_draws(self.unit, block);
            library::keep_output(self.unit, symbols, block);
        }
    }

    fn block(&mut self, block: &mut Block, place: Place) -> Result<(), Obstacle> {
        self.isolate_ending(block);
        std::mem::take(block).into_iter().try_for_each(|stmt| self.stmt(stmt, place, block))
    }

    /// In a callee's `if (ok) return; fail();`, makes the failure the branch's other side.
    fn isolate_ending(&self, block: &mut Block) {
        let returns = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Return(_));
        if !self.callers.is_empty()
            && let Some(end) = block.iter().position(|it| self.ending(it).is_some())
            && let Some(at) = block[..end].iter().rposition(|it| it.any_stmt(returns))
            && let (last, rest) = block[at..].split_at_mut(1)
            && let StmtKind::If { then, otherwise, .. } = &mut last[0].kind
            && then.last().is_some_and(returns)
        {
            otherwise.extend_from_slice(rest);
            block.truncate(at + 1);
        }
    }

    fn stmt(&mut self, mut stmt: Stmt, place: Place, out: &mut Block) -> Result<(), Obstacle> {
        self.statements += 1;
        if self.statements > MOST_STATEMENTS {
            return Err(Obstacle::OverBudget);
        }
        stmt.exprs_mut().into_iter().for_each(|it| self.find_targets(it));
        self.calls(&stmt)?;
        let line = stmt.span.line;
        let unmodelled = |what: &str| Err(Obstacle::Unmodelled { what: what.into(), line });
        match &mut stmt.kind {
            StmtKind::Assign(..)
            | StmtKind::Store { .. }
            | StmtKind::Evaluate(_)
            | StmtKind::Assume(_) => Ok(()),
            StmtKind::Allocate { .. } => {
                unmodelled("the declaration of a large variable-length array")
            }
            StmtKind::If { .. } => return self.branch(stmt, place, out),
            StmtKind::Loop(it) => {
                self.block(&mut it.init, place)?;
                self.block(&mut it.head, Place::Header)?;
                self.block(&mut it.body, Place::Body)?;
                self.block(&mut it.step, Place::Header)
            }
            StmtKind::Break if place != Place::Outside => Ok(()),
            StmtKind::Continue if place == Place::Body => Ok(()),
            StmtKind::Return(_) if !self.callers.is_empty() => Ok(()),
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) | StmtKind::Goto => {
                Err(Obstacle::EarlyExit { line })
            }
            StmtKind::Opaque(opaque) => unmodelled(&opaque.what),
            StmtKind::Switch { .. } => unmodelled("a switch"),
            StmtKind::Label => unmodelled("a label"),
            _ => unmodelled("code that is already rewritten"),
        }?;
        out.push(stmt);
        Ok(())
    }

    fn branch(&mut self, mut stmt: Stmt, place: Place, out: &mut Block) -> Result<(), Obstacle> {
        let span = stmt.span;
        let StmtKind::If { condition, then, otherwise } = &mut stmt.kind else {
            unreachable!("not a branch")
        };
        let cuts = (self.side(then, place)?, self.side(otherwise, place)?);
        let (taken, cut, other) = match cuts {
            (None, None) => {
                out.push(stmt);
                return Ok(());
            }
            (Some(cut), None) => (condition.clone(), cut, otherwise),
            (None, Some(mut cut)) => {
                // `assert` expands to a branch with nothing on its first side.
                cut.is_final |= then.is_empty();
                (!condition.clone(), cut, then)
            }
            (Some(cut), Some(_)) => return Err(cut.obstacle),
        };
        self.cuts.insert(span, cut);
        out.push(Stmt::when(taken, vec![marker(span)]).at(span));
        out.append(other);
        Ok(())
    }

    /// Tells if the side must be cut off, and fails if it cannot be.
    fn side(&mut self, side: &mut Block, place: Place) -> Result<Option<Cut>, Obstacle> {
        let may_be_entered = side.any_stmt(is_label);
        let ending = side.iter().find_map(|stmt| self.ending(stmt));
        let complains = self.callers.is_empty()
            && side.any_expr(|it| match &it.kind {
                ExprKind::Address(object) => Some(*object) == self.stderr,
                kind => {
                    matches!(kind, ExprKind::Call(Callee::Function(name), _) if name == "perror")
                }
            });
        match self.block(side, place) {
            Ok(()) => Ok(None),
            Err(obstacle) if may_be_entered || self.statements > MOST_STATEMENTS => Err(obstacle),
            Err(obstacle) => Ok(Some(Cut {
                is_final: ending.is_some(),
                complains,
                obstacle: ending.unwrap_or(obstacle),
            })),
        }
    }

    /// The obstacle that a statement is, if the loop never goes on after it.
    fn ending(&self, stmt: &Stmt) -> Option<Obstacle> {
        let line = stmt.span.line;
        if let StmtKind::Return(_) | StmtKind::Goto = stmt.kind {
            return self.callers.is_empty().then_some(Obstacle::EarlyExit { line });
        }
        let last_call = |name: &&str| called_by(function_named(self.unit, name)?.body.last()?);
        let callee = called_by(stmt)?;
        let mut chain = std::iter::successors(Some(callee), last_call).take(DEEPEST_CALL);
        chain.any(|name| ENDINGS.contains(&name)).then(|| Obstacle::Call {
            callee: callee.into(),
            line,
            cause: Some(Obstacle::Callee(Unseen::Ending).into()),
        })
    }

    /// Names the functions that each call through a pointer can be replaced by, if there are any.
    fn find_targets(&mut self, expr: &mut Expr) {
        expr.operands_mut().into_iter().for_each(|it| self.find_targets(it));
        if let ExprKind::Call(callee, all) = &mut expr.kind
            && matches!(callee, Callee::Function(name) if name == Callee::THROUGH_POINTER)
            && let Some((_, arguments)) = all.split_last()
        {
            let unit = self.unit;
            let own = targets::own(unit, arguments, expr.ty).into_iter();
            let own =
                own.filter(|name| self.can_call(name).is_ok()).map(|it| Candidate::Own(it.into()));
            let math = targets::in_libm(unit, arguments, expr.ty).into_iter().map(Candidate::Math);
            let found: Vec<_> = own.chain(math).take(MOST_TARGETS).collect();
            if !found.is_empty() {
                *callee = Callee::OneOf(found);
            }
        }
    }

    fn calls(&mut self, stmt: &Stmt) -> Result<(), Obstacle> {
        let mut names = Vec::new();
        for expr in stmt.exprs() {
            expr.each_expr(&mut |part| {
                if let ExprKind::Call(Callee::Function(name), _) = &part.kind {
                    names.push(name);
                }
            });
        }
        names.into_iter().try_for_each(|name| {
            let (callee, line) = (name.clone(), stmt.span.line);
            let is_users = |it: &Obstacle| !matches!(it, Obstacle::Call { callee, .. } if callee.starts_with("__parac_"));
            let refusal = |cause: Option<_>| Obstacle::Call { callee, line, cause: cause.filter(is_users).map(Box::new) };
            self.can_call(name).map_err(refusal)
        })
    }

    /// Fails with what is in the way inside the function, if parac can see into it.
    fn can_call(&mut self, name: &str) -> Result<(), Option<Obstacle>> {
        let known = self.summaries.entry(name.to_owned());
        let Some(summary) = known.or_insert_with(|| Summary::of(self.unit, name)).clone() else {
            return self.can_inline(name);
        };
        let before = (self.statements, self.cuts.len());
        // A function that cannot fail has nothing to cut off but what the IR cannot restructure.
        let is_inlined = !summary.is_recursive
            && !self.kept.contains_key(name)
            && self.can_inline(name).is_ok()
            && (self.cuts.len() == before.1 || summary.writes_arguments() || summary.roams());
        if !is_inlined {
            self.statements = before.0;
            self.kept.insert(name.to_owned(), summary);
        }
        Ok(())
    }

    fn can_inline(&mut self, name: &str) -> Result<(), Option<Obstacle>> {
        let Some(callee) = function_named(self.unit, name) else {
            let stand_in = stand_ins::named(self.unit, name);
            let stand_in = stand_in.ok_or_else(|| reasons::of_bodiless(self.unit, name))?;
            self.callees.insert(name.to_owned(), stand_in);
            return Ok(());
        };
        let unmodelled =
            |what: &str| Some(Obstacle::Unmodelled { what: what.into(), line: callee.span.line });
        match &callee.untouchable {
            Some(reason) => return Err(unmodelled(reason)),
            None if !callee.inlinable => return Err(Some(Obstacle::Callee(Unseen::Replaceable))),
            None if self.callers.contains(&name) => {
                return Err(Some(reasons::of_recursion(callee)));
            }
            None if self.callers.len() == DEEPEST_CALL => return Err(Some(Obstacle::OverBudget)),
            None => {}
        }
        self.statements += 1;
        self.callers.push(&callee.name);
        let mut callee = callee.clone();
        // Only the text that the region goes into can be made to tell where its statics are.
        if callee.span.file == self.file {
            list_statics(&mut callee.symbols, &mut callee.body, callee.span.start..callee.span.end);
        }
        self.prepare(&mut callee.symbols, &mut callee.body);
        let screened = self.block(&mut callee.body, Place::Outside);
        self.callers.pop();
        screened?;
        if names_static(&callee) {
            return Err(unmodelled("a `static` variable that the loop's code cannot name"));
        }
        // The first copy calls only functions that passed before it, so there is no cycle.
        self.callees.entry(name.to_owned()).or_insert(callee);
        Ok(())
    }
}
