//! Errors in the clauses of a `parallel_for`, and in its `in_order` and `in_turn` blocks.

use super::effects::{Effects, Fate};
use parac_ir::Diagnostic;
use parac_ir::clauses::{Listed, Ownership};
use parac_ir::markup::{Access, Action, Bytes, Class, Construct, ConstructKind, LoopForm};
use parac_ir::markup::{Root, VariableId};
use parac_ir::sharing::{Capture, Sharing};

pub fn of_loop(effects: &Effects, construct: &Construct) -> Vec<Diagnostic> {
    let (markup, listed) = (effects.markup, &construct.clauses.listed);
    let LoopForm::Counting(counting) = &markup.loop_of(construct).form else { return Vec::new() };
    let mut errors = Vec::new();
    for (at, Listed { variable, name, ownership }) in listed.iter().enumerate() {
        let class = markup[*variable].class;
        let is_real = matches!(class, Class::Float | Class::Double);
        let (fault, fix) = match ownership {
            _ if listed[..at].iter().any(|it| it.variable == *variable) => {
                ("is listed twice", "keep it in one clause")
            }
            _ if *variable == counting.counter => {
                ("is the counter, which each iteration has of its own", "take it out of the clause")
            }
            _ if markup[*variable].is_common => ("is common", "take it out of the clause"),
            Ownership::Reduce(gather) if is_real && !gather.compares() => (
                "is floating-point, so its result depends on the order",
                "update it in an `in_order { … }` block",
            ),
            Ownership::Reduce(_) if !is_real && class != Class::Integer => {
                ("is not a number", "update it in an `in_order { … }` block")
            }
            Ownership::Table if table_updates(effects, &construct.body, *variable).is_none() => (
                "is used for more than adding to its elements",
                "name it only in statements such as `table[k] += x;`, outside any inner block of PARAC",
            ),
            Ownership::KeepLast if !class.is_scalar() => {
                ("is not a number or a pointer", "set it in an `in_order { … }` block")
            }
            _ => continue,
        };
        errors.push(Diagnostic::error(name, format!("`{}` {fault}", effects.words(name)), fix));
    }
    for access in construct.clauses.condition.iter().flat_map(|it| markup.accesses_in(it)) {
        let is_early =
            access.variable().is_some_and(|it| counting.init.contains(&markup[it].declared.start));
        if is_early || matches!(access.action, Action::Write(_)) {
            let message = "`only_if` is tested before the loop starts, if at all";
            let fix = "test values that exist by then, and change none";
            errors.push(Diagnostic::error(&access.name, message, fix));
        }
    }
    errors
}

/// The statements such as `table[k] += x;` in a body, if no other names the variable.
pub fn table_updates<'a>(
    effects: &Effects<'a>,
    body: &Bytes,
    table: VariableId,
) -> Option<Vec<&'a Access>> {
    let markup = effects.markup;
    let is_update = |it: &Access| {
        matches!(&it.action, Action::Write(assignment) if assignment.bytes == it.statement
            && matches!(effects.words(&assignment.operator).as_str(), "++" | "--" | "+=" | "-="))
            && it.place.start == it.name.start
            && effects.words(&it.place).ends_with(']')
            && !markup.around(it.name.start).any(|it| body.contains(&it.keyword.start))
    };
    let uses = markup.accesses_in(body).iter().filter(|it| it.root == Root::Named(table));
    uses.map(|named| markup.accesses_in(&named.name).iter().find(|it| is_update(it))).collect()
}

pub fn misplaced_block(effects: &Effects, block: &Construct) -> Option<Diagnostic> {
    let around = effects.markup.around(block.keyword.start).next();
    around.is_none_or(|it| it.kind != ConstructKind::ParallelFor).then(|| {
        let fix = "put it in the loop's body, outside any `lock`, `parallel` or other `in_order`";
        Diagnostic::error(&block.keyword, "`in_order` outside `parallel_for`", fix)
    })
}

/// An iteration has one turn at each block, and keeps its thread while it waits for it.
pub fn misplaced_turn(effects: &Effects, block: &Construct) -> Option<Diagnostic> {
    let markup = effects.markup;
    let around = markup.around(block.keyword.start).next();
    let error = |message, fix| Some(Diagnostic::error(&block.keyword, message, fix));
    let is_statement_of = |it: &&Construct| {
        it.kind == ConstructKind::ParallelFor
            && markup.loop_of(it).statements.iter().any(|it| it.start + 1 == block.body.start)
    };
    match around.filter(is_statement_of) {
        None => error(
            "`in_turn` is no statement of a `parallel_for`",
            "put it directly in the loop's body, outside any `if`, inner loop or other block",
        ),
        Some(it) if effects.synchronizes(&it.body) => error(
            "`in_turn` in a loop that may wait in other ways, or calls a function of another file",
            "order such iterations with sluices",
        ),
        Some(_) => None,
    }
}

/// A block runs after its iteration has ended, which would never see the new value.
pub fn lost_write(effects: &Effects, sharing: &Sharing, block: &Construct) -> Option<Diagnostic> {
    let captures = &sharing.bodies[&block.keyword.start].captures;
    let write = effects.markup.accesses_in(&block.body).iter().find(|access| {
        let capture = access.variable().and_then(|it| captures.get(&it));
        effects.fate(access) == Fate::Written && capture.is_some_and(|it| *it != Capture::Address)
    })?;
    let message = format!(
        "`in_order` writes `{}`, which belongs to the iteration",
        effects.words(&write.name)
    );
    let fix = "write a variable that the iterations share, or one declared inside the block";
    Some(Diagnostic::error(&write.name, message, fix))
}
