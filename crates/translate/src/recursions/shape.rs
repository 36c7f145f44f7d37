//! The recursive calls that can be spawned where they stand.
//!
//! ```c
//! sort(a, lo, mid); sort(a, mid, hi);       return sum(t->left) + sum(t->right);       a run
//! for (…) count += search(board, row + 1);                                             a sum
//! ```

use super::Subject;
use super::board::Board;
use parac_ir::goals::{Strategy, Turn};
use parac_ir::markup::{Access, Action, Bytes, Call, Class, Lifetime, VariableId, starting_in};
use parac_ir::outline::{Operation, SourceStatement};
use std::collections::BTreeSet;

/// With one of these outside its calls, a statement may not make them all.
const CONDITIONS: [&str; 7] = ["?", "&&", "||", "{", "sizeof", "_Generic", "__builtin_choose_expr"];

pub enum Shape<'a> {
    Run(Run<'a>),
    Sum(Summation<'a>),
}

/// Neighbouring statements whose calls can all be made before the first.
pub struct Run<'a> {
    pub statements: Vec<&'a SourceStatement>,
    pub calls: Vec<&'a Call>,
    /// Whether a block holds them, so that more statements may stand in their place.
    pub is_in_block: bool,
}

/// A loop that does no more with a call's result than add it to an integer.
pub struct Summation<'a> {
    pub around: &'a SourceStatement,
    pub statement: &'a SourceStatement,
    pub call: &'a Call,
    pub sum: VariableId,
    pub board: Option<&'a Board<'a>>,
}

struct Search<'a> {
    subject: &'a Subject<'a>,
    board: Option<&'a Board<'a>>,
    found: Vec<Shape<'a>>,
}

pub fn all<'a>(subject: &'a Subject<'a>, board: Option<&'a Board<'a>>) -> Vec<Shape<'a>> {
    let mut search = Search { subject, board, found: Vec::new() };
    let outline = subject.program.input.unit.outlines.get(&subject.function.name);
    outline.into_iter().for_each(|it| search.statement(it));
    search.found
}

pub fn bytes(statement: &SourceStatement) -> Bytes {
    statement.span.start..statement.span.end
}

impl Run<'_> {
    pub fn uses_results(&self) -> bool {
        self.statements.iter().any(|it| it.operation != Operation::Call || it.calls.len() > 1)
    }
}

impl<'a> Search<'a> {
    fn calls(&self, bytes: &Bytes) -> Vec<&'a Call> {
        let all = self.subject.program.input.markup.calls_in(bytes).iter();
        all.filter(|it| it.name == self.subject.function.name).collect()
    }

    fn accesses(&self, bytes: &Bytes) -> &'a [Access] {
        self.subject.program.input.markup.accesses_in(bytes)
    }

    fn statement(&mut self, statement: &'a SourceStatement) {
        if let Some(sum) = self.summation(statement) {
            return self.found.push(Shape::Sum(sum));
        }
        let is_in_block = statement.operation == Operation::Block;
        let mut rest = &statement.parts[..];
        while let [first, ..] = rest {
            let mut run = Run { statements: Vec::new(), calls: Vec::new(), is_in_block };
            for next in &rest[..if is_in_block { rest.len() } else { 1 }] {
                let Some(calls) = self.calls_that_join(&run, next) else { break };
                run.statements.push(next);
                run.calls.extend(calls);
            }
            if run.calls.len() > 1 {
                rest = &rest[run.statements.len()..];
                self.found.push(Shape::Run(run));
            } else {
                rest = &rest[1..];
                self.statement(first);
            }
        }
    }

    /// Those of a statement, if they can be made together with a run's.
    fn calls_that_join(&self, run: &Run<'a>, next: &'a SourceStatement) -> Option<Vec<&'a Call>> {
        let (program, calls) = (self.subject.program, self.calls(&bytes(next)));
        let is_alone =
            |it: &SourceStatement| it.operation == Operation::Call && it.calls.len() == 1;
        let first = run.statements.first().unwrap_or(&next);
        let is_simple = match next.operation {
            Operation::Call | Operation::Assignment | Operation::Declaration => true,
            operation => operation == Operation::Keyword("return"),
        };
        let fits = is_simple
            && self.board.is_none()
            && !calls.is_empty()
            && is_alone(first) == is_alone(next)
            && (self.subject.plan.returns_value || is_alone(next))
            && run.statements.iter().all(|it| it.operation != Operation::Keyword("return"))
            && calls.iter().all(|it| self.can_wait(it))
            && self.may_overlap(&[&run.calls[..], &calls].concat());
        fits.then_some(())?;

        let markup = program.input.markup;
        let is_outside = |at: u32| !calls.iter().any(|it| it.bytes.contains(&at));
        let mut words =
            program.tokens.after(next.span.start).take_while(|it| it.1.start < next.span.end);
        let text = program.effects.words(&bytes(next));
        let is_sure = !words.any(|(word, at)| {
            let rest = text.get((at.start - next.span.start) as usize..).unwrap_or_default();
            is_outside(at.start)
                && CONDITIONS
                    .iter()
                    .any(|it| *it == word || it.starts_with(word) && rest.starts_with(it))
        });
        let is_own_number = |it: &Access| {
            it.variable().is_some_and(|id| {
                markup[id].lifetime == Lifetime::Automatic
                    && !program.effects.address_taken.contains(&id)
            })
        };
        let may_follow = |it: &Access| match it.action {
            Action::Inspect => true,
            Action::Read => !self.subject.is_divided() || is_own_number(it),
            Action::Write(_) | Action::Initialize => is_own_number(it),
            _ => false,
        };
        let mut own = self.accesses(&bytes(next)).iter().filter(|it| is_outside(it.name.start));
        let has_other_calls = markup.calls_in(&bytes(next)).len() > calls.len();
        (is_sure && own.all(may_follow) && !(has_other_calls && self.subject.is_divided()))
            .then_some(())?;

        let all = first.span.start..next.span.end;
        let sets = |it: &&Access| matches!(it.action, Action::Write(_));
        let set = BTreeSet::from_iter(
            self.accesses(&all).iter().filter(sets).filter_map(Access::variable),
        );
        let mut needed =
            calls.iter().flat_map(|it| self.accesses(&it.bytes)).filter_map(Access::variable);
        needed
            .all(|it| !set.contains(&it) && !all.contains(&markup[it].declared.start))
            .then_some(calls)
    }

    /// Whether its arguments may be computed while other calls run, and change nothing.
    fn can_wait(&self, call: &Call) -> bool {
        let (markup, is_divided) = (self.subject.program.input.markup, self.subject.is_divided());
        let is_steady = |it: &Access| match it.action {
            Action::Inspect => true,
            Action::Read => {
                !is_divided || it.variable().is_some_and(|id| markup[id].class.is_scalar())
            }
            Action::Pass { call: to, is_const, .. } => {
                to == call.bytes.start
                    || !is_divided && (is_const || !self.subject.program.effects.writes(it))
            }
            _ => false,
        };
        self.calls(&call.bytes).len() == 1
            && (!is_divided || markup.calls_in(&call.bytes).len() == 1)
            && self.subject.program.tokens.words(call.bytes.clone()).all(|it| it != "{")
            && self.accesses(&call.bytes).iter().all(is_steady)
    }

    /// Whether the plan joins none of these neighbouring calls before the last.
    fn may_overlap(&self, calls: &[&Call]) -> bool {
        let Strategy::Divided(turns) = &self.subject.plan.strategy else { return true };
        let all = self.calls(&self.subject.routine.body);
        let first = all.iter().take_while(|it| it.bytes != calls[0].bytes).count();
        let opens_pair =
            |at: usize| turns[..=at].iter().filter(|it| **it == Turn::Paired).count() % 2 == 1;
        all.len() == turns.len()
            && (first..first + calls.len() - 1)
                .all(|at| turns[at] == Turn::Offered || opens_pair(at))
    }

    fn summation(&self, around: &'a SourceStatement) -> Option<Summation<'a>> {
        let (program, whole) = (self.subject.program, bytes(around));
        let markup = program.input.markup;
        (around.is_loop() && !self.subject.is_divided()).then_some(())?;
        let [call] = self.calls(&whole)[..] else { return None };
        let statement = around.all().find(|it| {
            it.operation == Operation::Assignment && bytes(it).contains(&call.bytes.start)
        })?;
        let write = self.accesses(&bytes(statement)).first()?;
        let sum = write.variable()?;
        let adds = |it: &Access| {
            matches!(&it.action, Action::Write(assignment) if assignment.bytes == it.statement
                && around.all().any(|it| it.operation == Operation::Assignment && it.span.start == assignment.bytes.start)
                && matches!(program.effects.words(&assignment.operator).as_str(), "+=" | "++"))
        };
        let is_plain = write.name.start == statement.span.start
            && program.tokens.trimmed(write.name.end..call.bytes.start) == "+="
            && program.tokens.trimmed(call.bytes.end..statement.span.end) == ";"
            && self.subject.result().is_some_and(|it| it.is_integer());
        let is_only_added = markup[sum].class == Class::Integer
            && markup[sum].lifetime == Lifetime::Automatic
            && markup[sum].layout.bytes >= Some(4)
            && markup[sum].declared.start < whole.start
            && !program.effects.address_taken.contains(&sum)
            && self.accesses(&whole).iter().filter(|it| it.variable() == Some(sum)).all(adds);
        let stays = starting_in(&markup.jumps, &whole, |it| it.word.start)
            .iter()
            .all(|it| whole.contains(&it.to) && whole.contains(&it.from));
        // The loop goes on to change the board, so no other argument may look at it.
        let is_board =
            |it: &&Access| self.board.is_some_and(|board| it.variable() == Some(board.variable));
        let sees_board = self.accesses(&call.bytes).iter().filter(is_board).count() > 1;
        let follows_pointers = self.board.is_some()
            && self
                .accesses(&call.bytes)
                .iter()
                .any(|it| it.variable().is_none() && it.action == Action::Read);
        (is_plain
            && is_only_added
            && stays
            && self.can_wait(call)
            && !sees_board
            && !follows_pointers)
            .then_some(Summation { around, statement, call, sum, board: self.board })
    }
}
