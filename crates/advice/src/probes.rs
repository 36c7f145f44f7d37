//! What timing and watching both put around a loop.

use crate::{Edits, File};
use parac_ir::markup::{Bytes, SourceLoop, starting_in};

impl File<'_> {
    /// Whether text may be added at an offset of a function.
    pub(crate) fn takes_probes(&self, offset: u32) -> bool {
        let routine = self.markup.routine_at(offset);
        let brace = self.tokens.after(routine.bytes.start).find(|it| it.0 == "{");
        brace.is_some_and(|it| it.1.start < offset)
            && self
                .unit
                .functions
                .iter()
                .any(|it| it.name == routine.name && it.untouchable.is_none())
    }

    /// Whether a variable with a cleanup can be declared around it.
    pub(crate) fn is_entered_at_its_top(&self, bytes: &Bytes) -> bool {
        let jumps =
            starting_in(&self.markup.jumps, &self.markup.routine_at(bytes.start).bytes, |it| {
                it.word.start
            });
        let is_computed = |at: u32| self.tokens.next(at) == "&";
        !jumps.iter().any(|it| {
            is_computed(it.word.start) || bytes.contains(&it.to) && !bytes.contains(&it.from)
        })
    }

    /// Puts parac's own definitions before the first function.
    pub(crate) fn define(&self, edits: &mut Edits, c: &str) {
        if let Some(first) = self.markup.routines.first() {
            let start = self.token(first.bytes.start).start;
            edits.insert(
                start,
                [format!("\n# 1 \"<parac>\" 3\n{c}").into_bytes(), self.resumption(start)].concat(),
            );
        }
    }
}

/// Runs one piece of C before each loop and another at the top of its body. The loops are in the
/// order of the text.
pub(crate) fn around_loops(
    edits: &mut Edits,
    loops: &[&SourceLoop],
    probes: impl Fn(usize) -> [String; 2],
) {
    for it in loops {
        edits.insert(it.body.end, " }");
        edits.insert(it.bytes.end, " }");
    }
    for (at, it) in loops.iter().enumerate() {
        let [before, each_trip] = probes(at);
        edits.insert(it.bytes.start, format!(" {{ {before} "));
        edits.insert(it.body.start, format!(" {{ {each_trip} "));
    }
}
