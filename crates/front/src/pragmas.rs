//! The pragmas that change what a function means.

use crate::Dialect;
use crate::tokens::{Bytes, Pragma};

impl Pragma<'_> {
    pub fn changes_arithmetic(&self) -> bool {
        matches!(
            self.words[..],
            ["STDC" | "float_control", ..]
                | ["clang", "fp", ..]
                | ["GCC", "optimize" | "target", ..]
        )
    }

    pub fn starts_parallel_work(&self, dialect: &Dialect) -> bool {
        match self.words[..] {
            ["omp", ..] => dialect.obeys_openmp(),
            ["acc", ..] => dialect.obeys_openacc(),
            _ => false,
        }
    }

    /// The names that the linker may bind to something else.
    pub fn rebound_names(&self) -> &[&str] {
        match &self.words[..] {
            ["weak" | "redefine_extname", names @ ..] => names,
            _ => &[],
        }
    }
}

/// Where pragmas at file scope have changed the arithmetic. A range that is never closed ends at
/// `u32::MAX`.
pub fn changed_arithmetic<'p>(pragmas: impl Iterator<Item = &'p Pragma<'p>>) -> Vec<Bytes> {
    let mut ranges = Vec::new();
    // For each level of push and pop, where its first change was made.
    let mut levels = vec![None];
    let mut permanent = None;
    for pragma in pragmas {
        match pragma.words[..] {
            ["GCC", "push_options"] => levels.push(None),
            ["clang", "attribute", "push", ..] => levels.push(Some(pragma.offset)),
            ["GCC", "pop_options"] | ["clang", "attribute", "pop"] if levels.len() > 1 => {
                ranges.extend(levels.pop().flatten().map(|start| start..pragma.offset));
            }
            ["GCC", ..] if pragma.changes_arithmetic() => {
                let innermost = levels.len() - 1;
                levels[innermost].get_or_insert(pragma.offset);
            }
            _ if pragma.changes_arithmetic() => permanent = permanent.or(Some(pragma.offset)),
            _ => {}
        }
    }
    ranges.extend(levels.into_iter().chain([permanent]).flatten().map(|start| start..u32::MAX));
    ranges
}
