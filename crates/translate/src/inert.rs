//! Keeps the OpenMP pragmas that a serial build ignores from coming alive.
//!
//! ```c
//! #pragma omp parallel for      =>      #pragma inert omp parallel for
//! ```

use crate::Edit;
use crate::source::{Source, name_of};
use parac_front::Tokens;

pub fn pragmas(source: &Source) -> Vec<Edit> {
    let directives = source.directives.iter().filter(|it| name_of(it) == "pragma");
    let words = directives.filter_map(|it| it.get(2)).filter(|it| it.word == "omp");
    let lists = source.directives.iter().chain([&source.tokens]);
    let operators = lists.flat_map(|it| it.windows(3)).filter(|it| {
        it[0].word == "_Pragma"
            && it[2].word.strip_prefix('"').is_some_and(|it| it.trim_start().starts_with("omp "))
    });
    let starts = words.map(|it| it.bytes.start).chain(operators.map(|it| it[2].bytes.start + 1));
    starts.map(|start| Edit::insert(start, "inert ")).collect()
}

/// How many OpenMP pragmas a text has.
pub fn openmp_pragmas(preprocessed: &[u8]) -> usize {
    Tokens::new(preprocessed).pragmas.iter().filter(|it| it.words.first() == Some(&"omp")).count()
}
