//! Where a variable's numbers lie. Ranks merge their writes byte by byte, but two may store to one
//! common integer at once, and the result must be one of their values.

use parac_ir::layout::{Layout, Member, Parts};
use parac_ir::sharing::Glue;

const WORD: i64 = 8;
const MOST_WORDS: i64 = 1 << 14;

/// None if it takes too many words to describe.
pub fn glue(layout: &Layout, records: &[Vec<Member>]) -> Option<Glue> {
    let mut element = layout;
    while let Parts::Array(inner) = &element.parts {
        element = inner;
    }
    let Some(bytes) = element.bytes.filter(|&it| it > 0) else { return Some(Glue::default()) };
    let repeats = WORD >> bytes.trailing_zeros().min(WORD.trailing_zeros());
    let mut walk = Walk { records, words: Vec::new() };
    for offset in (0..repeats).map(|index| index * bytes) {
        match element.parts {
            // Whole floating-point numbers are merged faster.
            Parts::Scalar(_) => walk.join(offset, bytes)?,
            _ => walk.integers(element, offset)?,
        }
    }
    Some(Glue { words: walk.words, period: repeats * bytes / WORD })
}

struct Walk<'a> {
    records: &'a [Vec<Member>],
    words: Vec<u8>,
}

impl Walk<'_> {
    fn join(&mut self, offset: i64, bytes: i64) -> Option<()> {
        for byte in (offset + 1..offset + bytes).filter(|byte| byte % WORD != 0) {
            let word = Some(byte / WORD).filter(|&it| it < MOST_WORDS)? as usize;
            self.words.resize(self.words.len().max(word + 1), 0);
            self.words[word] |= 1 << (byte % WORD);
        }
        Some(())
    }

    /// The members of a union have no boundaries in common.
    fn members(&self, record: usize) -> &[Member] {
        let members = &self.records[record];
        let has_size = |it: &&Member| it.layout.bytes != Some(0);
        let is_union = members.iter().filter(has_size).nth(1).is_some_and(|it| it.offset == 0);
        if is_union { &[] } else { members }
    }

    fn has_integers(&self, layout: &Layout) -> bool {
        match &layout.parts {
            Parts::Scalar(scalar) => !scalar.is_float() && layout.bytes > Some(1),
            Parts::Array(element) => self.has_integers(element),
            Parts::Record(record) => {
                self.members(*record).iter().any(|it| self.has_integers(&it.layout))
            }
            Parts::Pointer(_) | Parts::Unknown => false,
        }
    }

    fn integers(&mut self, layout: &Layout, offset: i64) -> Option<()> {
        match &layout.parts {
            _ if !self.has_integers(layout) => Some(()),
            Parts::Array(element) => {
                let offsets = (0..layout.bytes?).step_by(element.bytes?.max(1) as usize);
                offsets.into_iter().try_for_each(|it| self.integers(element, offset + it))
            }
            Parts::Record(record) => {
                let mut members = self.records[*record].iter();
                members.try_for_each(|it| self.integers(&it.layout, offset + it.offset))
            }
            _ => self.join(offset, layout.bytes?),
        }
    }
}
