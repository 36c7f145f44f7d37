//! What only an OpenMP build would have seen. The loop is independent in that build, which may have
//! a thread's number, a lock or another pragma where this one has 0 or nothing.

use super::{Refusal, Shared};
use bstr::ByteSlice;
use parac_front::Tokens;
use std::collections::{BTreeMap, BTreeSet};

const TELLTALES: &str = "_OPENMP omp_get_thread_num omp_set_lock omp_set_nest_lock omp_test_lock \
    omp_test_nest_lock";

pub struct Unseen<'a> {
    lines: BTreeMap<&'a str, Vec<&'a [u8]>>,
    /// The telltales, and the macros that may hide one or a pragma.
    names: BTreeSet<&'a [u8]>,
    /// Each variable that some `threadprivate` lists.
    own_copies: BTreeSet<&'a [u8]>,
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|it| !it.is_ascii_alphanumeric() && *it != b'_').filter(|it| !it.is_empty())
}

/// Whether a line is the pragma of a loop that the build may not have, with no other effect.
fn is_loop_pragma(line: &[u8]) -> bool {
    words(line).any(|it| matches!(it, b"for" | b"simd"))
}

impl<'a> Unseen<'a> {
    pub fn new(sources: &'a BTreeMap<String, Vec<u8>>) -> Self {
        let (mut macros, mut own_copies) = (BTreeMap::<_, Vec<Vec<_>>>::new(), BTreeSet::new());
        for text in sources.values() {
            let mut lines = text.lines();
            while let Some(mut line) = lines.next() {
                let mut all: Vec<_> = words(line).collect();
                while line.trim_ascii_end().ends_with(b"\\") {
                    line = lines.next().unwrap_or_default();
                    all.extend(words(line));
                }
                match all[..] {
                    [b"define", name, ..] => macros.entry(name).or_default().push(all.split_off(2)),
                    [b"pragma", b"omp", b"threadprivate", ..] => {
                        own_copies.extend(all.split_off(3))
                    }
                    _ => {}
                }
            }
        }
        let mut names: BTreeSet<_> = words(TELLTALES.as_bytes()).collect();
        loop {
            let before = names.len();
            for (name, bodies) in &macros {
                let hides =
                    |word: &&[u8]| names.contains(word) || bodies.len() > 1 && *word == b"_Pragma";
                if bodies.iter().flatten().any(hides) {
                    names.insert(name);
                }
            }
            if names.len() == before {
                let lines = sources.iter().map(|(name, text)| (&name[..], text.lines().collect()));
                return Self { lines: lines.collect(), names, own_copies };
            }
        }
    }

    pub(super) fn check(&self, shared: &Shared) -> Result<(), Refusal> {
        let file = shared.file;
        for reached in file.effects.reach(&shared.team) {
            let start = file.token(reached.bytes.start).start;
            let name = file.name_at(start);
            let (first, last) = (file.line(start), file.line(reached.bytes.end));
            let lines = self
                .lines
                .get(&name[..])
                .and_then(|it| it.get(first.max(1) as usize - 1..last as usize));
            let lines =
                lines.ok_or(format!("parac cannot read {name}, to see what `_OPENMP` hides"))?;
            let mut hidden = 0;
            for (number, line) in (first..).zip(lines) {
                if let Some(word) = words(line).find(|it| self.names.contains(it)) {
                    let word = word.as_bstr();
                    return Err(format!(
                        "line {number} has `{word}`, so an OpenMP build runs other code"
                    ));
                }
                let is_pragma = words(line).take(2).eq([&b"pragma"[..], b"omp"])
                    && Tokens::new(line).after(0).next().is_none();
                hidden += usize::from(is_pragma && !is_loop_pragma(line));
            }
            let seen = file.tokens.pragmas_in(start..reached.bytes.end).iter().filter(|it| {
                it.words.first() == Some(&"omp")
                    && !it.words.iter().any(|it| matches!(*it, "for" | "simd"))
            });
            if hidden > seen.count() {
                return Err(format!(
                    "a conditional hides an OpenMP pragma in lines {first} to {last}"
                ));
            }
        }
        let used = file.effects.accesses_from(&shared.source.body).filter_map(|it| it.variable());
        let own = used
            .map(|it| &file.markup[it])
            .find(|it| it.is_thread_local || self.own_copies.contains(it.name.as_bytes()));
        own.map_or(Ok(()), |it| Err(format!("each thread has its own `{}`", it.name)))
    }
}
