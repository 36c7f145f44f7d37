//! A loop twice: without its branch for as long as a sample of its choices is erratic, and then as it was.
//!
//! ```c
//! for (i = 0; i < n; i++) S    =>    i = 0;  if (due) for (; erratic && i < n; i++) selection
//!                                    if (!due || !erratic) for (; i < n; i++) S
//! ```

use super::inline;
use super::text::Definition;
use parac_ir::goals::Selection;
use parac_ir::markup::Bytes;

pub const SAMPLE: &str = include_str!("sample.c");

/// A `for` or `while` loop of a text.
pub struct Clauses {
    keyword: &'static str,
    /// With its `;`.
    init: Bytes,
    pub test: Bytes,
    end: u32,
}

impl Clauses {
    /// None for a `do`.
    pub fn of(definition: &Definition, bytes: &Bytes) -> Option<Self> {
        let tokens = &definition.outline.tokens;
        let first = tokens.partition_point(|it| it.start < bytes.start);
        let mut depth = 0;
        let mut stops = (first + 2..tokens.len()).filter(|&at| {
            let word = definition.word(at);
            depth += i32::from(word == "(") - i32::from(word == ")");
            depth < 0 || depth == 0 && word == ";"
        });
        let (keyword, before_test) = match definition.word(first) {
            "for" => ("for (;", stops.next()?),
            "while" => ("while (", first + 1),
            _ => return None,
        };
        let (init, test) = (tokens[first + 1].end, tokens[before_test].end);
        Some(Self {
            keyword,
            init: init..test,
            test: test..tokens[stops.next()?].start,
            end: bytes.end,
        })
    }

    /// `statement` is the selection's place. `checkpoint` goes before the test.
    pub fn twice(
        &self,
        own: &Definition,
        it: &Selection,
        statement: &Bytes,
        checkpoint: &[u8],
    ) -> Vec<u8> {
        let (keyword, test) =
            (self.keyword.as_bytes(), [checkpoint, own.source(&self.test)].concat());
        let test = if test.trim_ascii().is_empty() { b"1" } else { &test[..] };
        let start = own.marker(self.test.start);
        [
            b"{ static __thread struct __parac_sample __parac_sample; unsigned long __parac_choices; ",
            own.source(&self.init),
            b" if ((__parac_choices = __parac_resume(&__parac_sample))) { ",
            keyword,
            b"__parac_is_erratic(&__parac_sample, &__parac_choices) && (",
            test,
            b")",
            own.source(&(self.test.end..statement.start)),
            inline::selection(it).as_bytes(),
            &own.marker(statement.end - 1),
            own.source(&(statement.end..self.end)),
            b" __atomic_store_n(&__parac_sample.choices, __parac_choices, 0); } if (!__parac_choices) ",
            &start,
            keyword,
            test,
            own.source(&(self.test.end..self.end)),
            b" }",
        ]
        .concat()
    }
}
