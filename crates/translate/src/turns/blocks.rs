//! Puts the parts that take turns in PARAC's `in_turn` blocks.
//!
//! ```c
//! x = step(x);                 double x_now;
//! y[i] = heavy(x);      =>     in_turn { x = step(x); x_now = x; }
//!                              y[i] = heavy(x_now);
//! ```

use super::{IN_MACRO, Turns, Value};
use crate::edit::indent;
use crate::lines::Lines;
use crate::place::Refusal;
use crate::{Edit, Program};
use parac_emit::scalar_type;
use parac_ir::layout::Parts;
use parac_ir::markup::Declaration;

pub fn edits(program: &Program, turns: &Turns) -> Result<Vec<Edit>, Refusal> {
    let mut edits = Vec::new();
    for (at, part) in turns.parts.iter().enumerate() {
        edits.extend(part.operand.iter().map(|it| Edit::replace(it.head.clone(), &it.declaration)));
        if part.takes_turns {
            edits.extend(block(program, turns, at).ok_or(IN_MACRO)?);
        }
    }
    Ok(edits)
}

fn block(program: &Program, turns: &Turns, at: usize) -> Option<Vec<Edit>> {
    let (markup, part) = (program.input.markup, &turns.parts[at]);
    let start = part.update.as_ref().map_or(part.source.start, |it| it.head.start);
    let (mut lines, mut edits, mut copies) =
        (Lines::at(&program.source, start), Vec::new(), Vec::new());
    if part.update.is_some() {
        lines.push("");
    }
    for value in &turns.values {
        let name = &markup[value.variable].name;
        if value.home(program, &turns.parts) == Some(at) {
            let copy = program.fresh(&format!("{name}_now"));
            lines.push(format!("{} {copy};", value.ty));
            copies.push(format!("{copy} = {name};"));
            let later = markup.accesses_in(&(part.bytes.end..turns.parts.last()?.bytes.end)).iter();
            for access in later.filter(|it| it.variable() == Some(value.variable)) {
                edits.push(Edit::replace(
                    program.locate_operand(access.name.start)?.bytes.clone(),
                    &copy,
                ));
            }
        }
    }
    let is_handed_on = |it: &&Declaration| {
        let declares = |value: &Value| it.bytes.contains(&markup[value.variable].declared.start);
        part.bytes.contains(&it.bytes.start) && turns.values.iter().any(declares)
    };
    for declaration in markup.declarations.iter().filter(is_handed_on) {
        edits.push(hoist(program, declaration, &mut lines)?);
    }
    lines.push("in_turn {");
    lines.push(part.update.as_ref().map_or("", |it| &it.update));
    edits.insert(0, Edit::insert(part.source.start, lines.take()));
    edits.extend(indent(&program.source, &part.source, &lines.level));
    lines.push("");
    copies.iter().for_each(|it| lines.push(it));
    lines.push("}");
    edits.push(Edit::insert(part.source.end, lines.text()));
    Some(edits)
}

/// Makes assignments of a declaration, and declares its numbers in the lines before the block.
fn hoist(program: &Program, declaration: &Declaration, lines: &mut Lines) -> Option<Edit> {
    for declarator in &declaration.declarators {
        let variable = &program.input.markup[declarator.variable?];
        let Parts::Scalar(scalar) = variable.layout.parts else { return None };
        let mut value = program.tokens.words(declarator.name.end..declaration.bytes.end);
        (value.next() == Some("=") && value.next() != Some("{")).then_some(())?;
        lines.push(format!("{} {};", scalar_type(scalar), variable.name));
    }
    let first = program.locate(declaration.bytes.start)?.bytes.start;
    let name = program.locate(declaration.declarators.first()?.name.start)?.bytes.start;
    Some(Edit::replace(first..name, ""))
}
