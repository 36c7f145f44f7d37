//! Builds for the simulator: each function and each iteration charges its cycles.

use std::collections::BTreeSet;

use parac_analysis::cost::scalar_cycles;
use parac_emit::charges::{Place, charge};
use parac_front::{Dialect, Tokens};
use parac_ir::{Block, Options, Stmt, StmtKind, Walk};

use crate::pipeline::{Compiled, Failure, options_for};
use crate::recursion::Recursions;
use crate::target::Reach;

/// The cycles of one pass through some statements, without the loops among them.
fn cycles(block: &[Stmt]) -> u64 {
    fn drop_loops(block: &mut Block) {
        block.retain(|it| !it.is_loop());
        block.iter_mut().flat_map(Stmt::blocks_mut).for_each(drop_loops);
    }
    let mut block = block.to_vec();
    drop_loops(&mut block);
    scalar_cycles(&block).ceil() as u64 + 1
}

/// Loops stay as they are, and each spawn makes a goal.
pub fn compile(
    text: &[u8],
    dialect: &Dialect,
    options: &Options,
    reach: &Reach,
) -> Result<Compiled, Failure> {
    let unit = parac_front::parse(text, dialect)?;
    let options = &Options { force: true, ..options_for(&unit, options) };
    let (tokens, mut charges) = (Tokens::new(text), BTreeSet::new());
    for function in unit
        .functions
        .iter()
        .filter(|it| !it.name.starts_with("__") || it.name.ends_with(char::is_numeric))
    {
        let brace = tokens.after(function.span.start).find(|it| it.0 == "{");
        charges.extend(brace.map(|it| (it.1.end, Place::Function, cycles(&function.body))));
        function.body.each_stmt(&mut |stmt| {
            if let (StmtKind::Loop(it), Some(text)) =
                (&stmt.kind, function.loop_texts.get(&stmt.span))
            {
                let test = Stmt::when(it.condition.clone(), Vec::new());
                let round = [&it.head[..], &[test], &it.body, &it.step].concat();
                let after_header = tokens.before(text.body_start).next();
                charges.extend(after_header.map(|it| (it.1.end, Place::Iteration, cycles(&round))));
            }
        });
    }
    let charged = charge(text, charges);
    let recursions =
        Recursions::found(text, &unit, options, |_| matches!(reach, Reach::Everywhere));
    Ok(Compiled { c: recursions.apply(text, Some(charged), options), sites: recursions.sites })
}
