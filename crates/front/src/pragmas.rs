//! The pragmas that change what a function means, and those that bring the user's word.

use crate::Dialect;
use crate::clang::{Cursor, Kind};
use crate::ctype::CType;
use crate::tokens::{Bytes, Pragma, Tokens};
use parac_ir::{Type, Word};
use std::collections::BTreeMap;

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

    /// The variables of which OpenMP gives each thread a copy.
    pub fn thread_local_names(&self, dialect: &Dialect) -> &[&str] {
        match &self.words[..] {
            ["omp", "threadprivate", names @ ..] if dialect.obeys_openmp() => names,
            _ => &[],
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

/// What the pragmas just before a loop say of it.
pub fn word_on(tokens: &Tokens, gap: Bytes) -> Word {
    let mut word = Word::default();
    tokens.pragmas_in(gap).iter().for_each(|it| word.hear(it.text));
    word
}

/// See [`parac_ir::Unit::vouched`].
pub fn vouched(tokens: &Tokens, root: Cursor) -> BTreeMap<String, Vec<Type>> {
    let names: Vec<_> = (tokens.pragmas.iter())
        .filter_map(|it| match it.words[..] {
            ["parac", "pure", name] => Some(name),
            _ => None,
        })
        .collect();
    let declarations = if names.is_empty() { Vec::new() } else { root.children() };
    let named = declarations
        .into_iter()
        .filter(|it| it.kind() == Kind::Function && names.contains(&&it.name()[..]));
    let signature = |function: Cursor| {
        let scalar = |ty| CType::of_value(ty).scalar().ok();
        scalar(function.result_type()).filter(|it| *it != Type::VOID && !function.is_variadic())?;
        let types = function.parameters().into_iter().map(|it| scalar(it.ty()));
        Some((function.name(), types.collect::<Option<_>>()?))
    };
    named.filter_map(signature).collect()
}
