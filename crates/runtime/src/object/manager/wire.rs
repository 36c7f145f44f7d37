//! What managers send each other. A batch is a row of records, each a letter for an object or a notice
//! for a manager, with some bytes after it.

use super::id::{Id, Number};
use crate::process::message::copy;
use alloc::vec::Vec;
use core::hint::black_box;
use core::ptr;

/// The generation in a letter whose sender leaves it to the home to find the object.
pub const ANY: u32 = u32::MAX;
/// The most bytes of a state, or of a call's arguments.
pub const MOST_BYTES: usize = 1 << 30;
const IS_NOTICE: u32 = 1 << 31;
const WORD: usize = 8;
const WIDEST_ALIGNMENT: usize = 16;

/// One stay of an object with a manager. The generation counts its moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub manager: Number,
    pub generation: u32,
}

/// A file and a line, in terms that hold on every rank.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, packed(4))]
pub struct Source {
    pub file: u64,
    pub line: i32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Deed {
    /// The operand is the method.
    Call,
    /// The operand is the kind, and the bytes are the state.
    Create,
    /// The operand is a manager.
    Move,
    Delete,
    /// Asks for a `Found`. The operand is the ticket of a search.
    Probe,
}

#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub struct Letter {
    pub target: Id,
    pub operand: u64,
    pub source: Source,
    pub generation: u32,
    pub origin: Number,
    pub deed: Deed,
    pub marks: u8,
}

impl Letter {
    /// Which of its origin's two counts has it.
    pub const ERA: u8 = 1;
    /// The home has addressed it, so if it finds nothing the object is gone.
    pub const RELAYED: u8 = 2;
    /// Its origin has been told that its table is wrong.
    pub const CORRECTED: u8 = 4;
    /// It is no error if the object is gone.
    pub const OPTIONAL: u8 = 8;

    #[inline]
    pub fn new(deed: Deed, target: Id, operand: u64, source: Source) -> Self {
        Self { target, operand, source, generation: ANY, origin: 0, deed, marks: 0 }
    }

    /// A copy, for a fast path to pass to a slow one. Its own letter then stays in registers. In memory
    /// it would be written in small parts and read in large ones, which stalls the processor.
    #[inline(always)]
    pub fn spilled(self) -> Self {
        // Unless something may differ, the compiler passes the original in place of the copy.
        Self { target: black_box(self.target), ..self }
    }

    #[inline]
    pub fn has(self, mark: u8) -> bool {
        self.marks & mark != 0
    }

    #[inline]
    pub fn with(self, mark: u8) -> Self {
        Self { marks: self.marks | mark, ..self }
    }
}

/// A letter that is put by.
pub struct Parcel(pub Letter, pub Vec<u8>);

#[derive(Clone, Copy, Debug)]
pub enum Notice {
    // Finding objects.
    Seek {
        id: Id,
        ticket: u32,
        from: Number,
    },
    Found {
        id: Id,
        ticket: u32,
        place: Place,
    },
    Lost {
        id: Id,
        ticket: u32,
    },
    Born {
        id: Id,
    },
    Moved {
        id: Id,
        generation: u32,
    },
    /// To the maker of an id that its home does not know. The echo follows any creation.
    Hail {
        id: Id,
        ticket: u32,
        from: Number,
    },
    Echo {
        id: Id,
        ticket: u32,
    },
    /// The bytes are its unread letters, its header and its state.
    Immigrant {
        kind: i32,
        state_bytes: u32,
    },

    // Settling.
    Audit {
        era: u8,
        from: Number,
    },
    Audited {
        delivered: u64,
    },

    // `parac_each`.
    Prepare {
        from: Number,
    },
    Prepared,
    /// The bytes are the letter.
    Visit {
        cut: Cut,
        from: Number,
    },
    Visited,

    // These are no activity, so that they do not disturb a quiet.
    Count,
    /// The bytes are a `Tally`.
    Counted,
    Forget {
        wave: u64,
    },
    Ask {
        question: Question,
        ticket: u32,
        from: Number,
    },
    Answer {
        ticket: u32,
    },
}

/// The latest times of the objects that a `parac_each` takes in.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    /// For those that its own manager made.
    pub own: u64,
    pub others: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Question {
    /// To the coordinator. It answers at a quiet, with a `Tally`.
    Quiet,
    /// To oneself. The answer comes when all earlier letters are delivered.
    Settle,
    Survey,
    /// The answer has some objects from this cursor on, and then the next cursor.
    Dump {
        cursor: u32,
    },
    Clear,
}

impl Notice {
    pub fn is_activity(&self) -> bool {
        use Notice::{Answer, Ask, Count, Counted, Forget};
        !matches!(self, Count | Counted | Forget { .. } | Ask { .. } | Answer { .. })
    }
}

pub trait Heading: Copy {
    const TAG: u32;
}

impl Heading for Letter {
    const TAG: u32 = 0;
}

impl Heading for Notice {
    const TAG: u32 = IS_NOTICE;
}

pub enum Record {
    Letter(Letter),
    Notice(Notice),
}

/// Where the bytes of a record start. They are as aligned as a type of their size can need.
#[inline]
fn body_at<H>(record: usize, bytes: usize) -> usize {
    let start = record + (size_of::<u32>() + size_of::<H>()).next_multiple_of(WORD);
    let is_wide = bytes > 0 && bytes.is_multiple_of(WIDEST_ALIGNMENT);
    if is_wide { start.next_multiple_of(WIDEST_ALIGNMENT) } else { start }
}

/// The length of a row after one more record.
#[inline]
pub fn length_with<H>(row: &[u8], bytes: &[u8]) -> usize {
    body_at::<H>(row.len(), bytes.len()) + bytes.len().next_multiple_of(WORD)
}

#[inline(always)]
pub fn push<H: Heading>(row: &mut Vec<u8>, heading: H, bytes: &[u8]) {
    assert!(bytes.len() < IS_NOTICE as usize);
    let (start, end) = (row.len(), length_with::<H>(row, bytes));
    row.reserve(end - start);
    // SAFETY: there is room up to `end`. The padding is only ever copied.
    unsafe {
        let base = row.as_mut_ptr();
        base.add(start).cast::<u32>().write_unaligned(bytes.len() as u32 | H::TAG);
        base.add(start + size_of::<u32>()).cast::<H>().write_unaligned(heading);
        copy(bytes.as_ptr(), base.add(body_at::<H>(start, bytes.len())), bytes.len());
        row.set_len(end);
    }
}

/// The record at the cursor, which then passes it.
///
/// # Safety
/// The row must have been made by `push`, and the cursor must be at a record or at the end.
#[inline(always)]
pub unsafe fn read<'a>(row: &'a [u8], cursor: &mut usize) -> Option<(Record, &'a [u8])> {
    let start = *cursor;
    let word = u32::from_ne_bytes(*row.get(start..)?.first_chunk()?);
    let (bytes, heading) = ((word & !IS_NOTICE) as usize, row[start + size_of::<u32>()..].as_ptr());
    // SAFETY: as above.
    let (record, body) = unsafe {
        if word & IS_NOTICE == 0 {
            (Record::Letter(ptr::read_unaligned(heading.cast())), body_at::<Letter>(start, bytes))
        } else {
            (Record::Notice(ptr::read_unaligned(heading.cast())), body_at::<Notice>(start, bytes))
        }
    };
    *cursor = body + bytes.next_multiple_of(WORD);
    Some((record, &row[body..body + bytes]))
}

/// # Safety
/// The row must have been made by `push`.
pub unsafe fn parcels(row: &[u8]) -> impl Iterator<Item = Parcel> {
    let mut cursor = 0;
    // SAFETY: as above.
    core::iter::from_fn(move || match unsafe { read(row, &mut cursor) }? {
        (Record::Letter(letter), bytes) => Some(Parcel(letter, bytes.to_vec())),
        (Record::Notice(_), _) => None,
    })
}

/// Takes a value off the end of some bytes.
///
/// # Safety
/// They must end in the bytes of such a value.
pub unsafe fn split_last<T: Copy>(bytes: &[u8]) -> (&[u8], T) {
    let (rest, last) = bytes.split_at(bytes.len() - size_of::<T>());
    // SAFETY: as above.
    (rest, unsafe { last.as_ptr().cast::<T>().read_unaligned() })
}
