//! Recognizes code in a later version of its file.
//!
//! Users keep these numbers in their files, so what goes into one must never change within a
//! version of the formats. Layout, comments and the code's place do not go in.

use crate::{File, Subject};
use parac_ir::markup::{Bytes, Routine};

/// 64-bit FNV-1a of the words, each followed by a blank.
pub(crate) fn fingerprint<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let bytes = words.into_iter().flat_map(|it| it.bytes().chain([b' ']));
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{hash:016x}")
}

impl<'a> File<'a> {
    /// Without what `__FILE__, __LINE__` became.
    pub(crate) fn lasting_words(&self, bytes: &Bytes) -> Vec<&'a str> {
        let mut words = Vec::new();
        for (word, at) in self.tokens.after(bytes.start).take_while(|it| it.1.start < bytes.end) {
            let is_file =
                word.starts_with('"') && word.as_bytes() == self.lines.at(at.start).quoted_file;
            let is_line = words.ends_with(&["__FILE__", ","]) && word.parse::<u32>().is_ok();
            words.push(if is_file {
                "__FILE__"
            } else if is_line {
                "__LINE__"
            } else {
                word
            });
        }
        words
    }

    pub(crate) fn fingerprint(&self, bytes: &Bytes) -> String {
        fingerprint(self.lasting_words(bytes))
    }

    /// The places of a function that have a fingerprint.
    pub(crate) fn places_like(
        &self,
        routine: &Routine,
        subject: Subject,
        print: &str,
    ) -> Vec<Bytes> {
        let mut all = match subject {
            Subject::Loop => self.loops_in(&routine.bytes).map(|it| it.bytes.clone()).collect(),
            Subject::Statements(count) => {
                let runs = self.blocks_of(&routine.name).flat_map(|it| it.windows(count));
                runs.map(|it| it[0].span.start..it[count - 1].span.end).collect()
            }
            Subject::Recursion => vec![routine.body.clone()],
        };
        all.retain(|it| self.fingerprint(it) == print);
        all
    }
}
