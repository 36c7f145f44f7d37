//! The parts of an iteration that OpenMP runs one at a time. They become `in_order` blocks.
//!
//! ```c
//! #pragma omp atomic
//! h[k] += f(i);    =>    { __auto_type p = &(h[k]); __auto_type t = (f(i)); in_order { *p += t; } }
//! ```

use super::directive::Directive;
use super::variables::Variables;
use super::{Price, Refusal, Shared};
use crate::{Edits, File};
use parac_analysis::processes::Fate;
use parac_ir::markup::{Access, Action, Bytes, Root, VariableId, encloses, starting_in};

/// An iteration with no call or loop needs this many accesses to pay for a block.
const LEAST_ACCESSES: usize = 40;

pub struct Block {
    /// A whole statement.
    pub bytes: Bytes,
    form: Form,
}

enum Form {
    /// All of it keeps its order.
    Whole,
    /// Only its last operation does.
    Update,
}

/// Those that have a pragma.
pub(super) fn blocks(shared: &Shared) -> Result<Vec<Block>, Refusal> {
    let (file, mut blocks) = (shared.file, Vec::new());
    for directive in Directive::all_in(file, shared.source.body.clone()) {
        let is_plain = directive.clauses.iter().all(|it| matches!(it.name, "update" | "threads"));
        let form = match directive.name[..] {
            ["critical" | "ordered"] if is_plain => Form::Whole,
            ["atomic"] if is_plain => Form::Update,
            ["simd"] | ["parallel", "for", ..] => continue,
            _ => {
                let line = file.line(directive.offset);
                return Err(format!(
                    "parac does not take the {} at line {line}",
                    directive.spelled()
                ));
            }
        };
        blocks.push(Block { bytes: directive.governed(file), form });
    }
    Ok(blocks)
}

pub(super) fn defer(
    shared: &Shared,
    mut blocks: Vec<Block>,
    variables: &Variables,
    price: Price,
    edits: &mut Edits,
) -> Result<(), Refusal> {
    let (file, body) = (shared.file, &shared.source.body);
    let accesses = file.markup.accesses_in(body);
    for access in accesses {
        if access.variable().is_some_and(|it| variables.in_order.contains(&it))
            && !blocks.iter().any(|it| it.bytes.contains(&access.name.start))
        {
            blocks
                .push(Block { bytes: file.statement(access.statement.start), form: Form::Update });
        }
    }
    let is_own = |id: VariableId| {
        variables.copied.contains(&id) || body.contains(&file.markup[id].declared.start)
    };
    let mut deferred = Vec::new();
    for block in &blocks {
        let line = file.line(block.bytes.start);
        let repeats = starting_in(&file.markup.loops, body, |it| it.bytes.start).iter();
        if repeats.into_iter().any(|it| it.bytes.contains(&block.bytes.start)) {
            return Err(format!("line {line} must keep its order, and is in an inner loop"));
        } else if blocks.iter().filter(|it| encloses(&it.bytes, &block.bytes)).count() > 1 {
            return Err(format!("line {line} is in two blocks that keep their order"));
        }
        match block.form {
            Form::Whole => {
                can_wait(shared, &block.bytes, &is_own).then_some(()).ok_or(format!(
                    "the block at line {line} may need memory that its iteration goes on to change"
                ))?;
                edits.insert(block.bytes.start, "in_order { ");
                let last = block.bytes.end - 1..block.bytes.end;
                edits.replace(last.clone(), file.effects.words(&last) + " }");
                deferred.extend(file.effects.accesses_from(&block.bytes));
            }
            Form::Update => deferred.extend(update(file, &block.bytes, edits).ok_or(format!(
                "line {line} must keep its order, and is no statement such as `sum += term;`"
            ))?),
        }
    }
    let is_deferred = |it: &Access| deferred.iter().any(|other| std::ptr::eq(*other, it));
    let is_same = |one: &Access, other: &Access| match one.root {
        Root::Behind(None) => file.effects.words(&one.name) == file.effects.words(&other.name),
        root => root == other.root,
    };
    let is_ordered =
        |at| blocks.iter().any(|it| matches!(it.form, Form::Whole) && it.bytes.contains(&at));
    let rest = file.effects.reach_by(body, |call| !is_ordered(call.bytes.start));
    for write in
        deferred.iter().filter(|it| file.effects.writes(it) && it.action != Action::Initialize)
    {
        let rest = rest.iter().flat_map(|it| file.markup.accesses_in(&it.bytes));
        let mut others =
            rest.filter(|it| !is_deferred(it) && file.effects.fate(it) > Fate::Untouched);
        if others.any(|it| is_same(write, it)) {
            let name = file.effects.words(&write.name);
            return Err(format!(
                "`{name}` is also used outside the statements that keep their order"
            ));
        }
    }
    let is_heavy = accesses.len() >= LEAST_ACCESSES
        || file.loops_in(body).any(|it| !is_ordered(it.body.start))
        || file.markup.calls_in(body).iter().any(|it| !is_ordered(it.bytes.start));
    match blocks.first().filter(|_| !is_heavy && price == Price::Counts) {
        Some(block) => Err(format!(
            "line {} must keep its order, and there is too little work beside it",
            file.line(block.bytes.start)
        )),
        None => Ok(()),
    }
}

/// Whether a block does the same after its iteration has ended.
fn can_wait(shared: &Shared, block: &Bytes, is_own: &dyn Fn(VariableId) -> bool) -> bool {
    let (file, body) = (shared.file, &shared.source.body);
    let is_memory = |it: &Access| it.variable().is_none_or(|id| !is_own(id));
    let after = block.end..body.end;
    let is_last = file.markup.calls_in(&after).is_empty()
        && !file
            .markup
            .accesses_in(&after)
            .iter()
            .any(|it| is_memory(it) && file.effects.writes(it));
    let lends_variable = file.markup.accesses_in(body).iter().any(|it| {
        it.variable().is_some_and(is_own) && matches!(it.action, Action::Flow(_) | Action::Escape)
    });
    is_last && !lends_variable
}

/// Cuts `x += e;`, `x = x + e;` or `x++;` in two. Gives the accesses to `x`.
fn update<'a>(file: &File<'a>, statement: &Bytes, edits: &mut Edits) -> Option<Vec<&'a Access>> {
    let (accesses, semicolon) =
        (file.markup.accesses_in(statement), statement.end - 1..statement.end);
    let (write, assignment) = accesses.iter().find_map(|it| match &it.action {
        Action::Write(assignment) if assignment.bytes.start == statement.start => {
            Some((it, assignment))
        }
        _ => None,
    })?;
    let starts_statement =
        matches!(file.tokens.previous(statement.start), ";" | "{" | "}" | ")" | "else" | ":");
    (starts_statement && file.token(assignment.bytes.end) == semicolon).then_some(())?;
    let target: Vec<_> = file.tokens.words(write.place.clone()).collect();
    let (mut operator, mut head) =
        (file.effects.words(&assignment.operator), assignment.operator.end);
    let mut deferred = vec![write];
    if operator == "=" {
        let old = accesses.iter().find(|it| it.place.start >= head && it.root == write.root)?;
        let is_first = old.place.start == file.token(head).start;
        (is_first && file.tokens.words(old.place.clone()).eq(target.iter().copied()))
            .then_some(())?;
        let sign = file.tokens.next(old.place.end);
        head = file.token(old.place.end).end;
        (matches!(sign, "+" | "-") && is_one_term(file, head..semicolon.start)).then_some(())?;
        operator = format!("{sign}=");
        deferred.push(old);
    }
    // What is cut out keeps its line breaks.
    let breaks = |bytes: &Bytes| "\n".repeat(file.effects.words(bytes).matches('\n').count());
    let (address, place) = match write.name == write.place {
        true if write.variable().is_some() => (String::new(), target.concat()),
        _ => {
            let text = file.effects.words(&write.place).replace('\n', " ");
            (format!("__auto_type __parac_place = &({text}); "), "(*__parac_place)".to_owned())
        }
    };
    if matches!(&operator[..], "++" | "--") {
        let cut = breaks(statement);
        edits.replace(
            statement.clone(),
            format!("{{ {address}in_order {{ {place}{operator}; }} }}{cut}"),
        );
    } else {
        let cut = breaks(&(statement.start..head));
        edits.replace(
            statement.start..head,
            format!("{{ {address}__auto_type __parac_term = +({cut}"),
        );
        edits.replace(semicolon, format!("); in_order {{ {place} {operator} __parac_term; }} }}"));
    }
    Some(deferred)
}

/// Whether an expression binds more tightly than a sum.
fn is_one_term(file: &File, bytes: Bytes) -> bool {
    let (mut depth, text) = (0, file.effects.words(&bytes).replace("->", "."));
    text.chars().all(|it| {
        depth += i32::from("([".contains(it)) - i32::from(")]".contains(it));
        depth > 0 || !"+-<>=&|^?,#".contains(it)
    })
}
