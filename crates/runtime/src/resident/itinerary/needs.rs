//! From what generated code says that a statement touches to the bytes themselves.

use super::Journey;
use crate::ranks::image::Name;
use crate::readable;
use crate::resident::spans::Span;
use crate::resident::{allocation, is_on_main_stack};
use alloc::vec::Vec;
use core::ptr;

/// In the order of the compiler's.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i64)]
#[allow(dead_code, reason = "generated code makes them")]
pub enum Usage {
    Read,
    Write,
    /// It loads a pointer there, which an element must first make its own.
    Follow,
}

/// What the base of a need points to, in the order of the compiler's.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i64)]
#[allow(dead_code, reason = "generated code makes them")]
enum Holder {
    Slots,
    /// These two have a size.
    Global,
    Local,
    /// The start of an object, which the runtime can measure if `malloc` made it.
    Start,
    Anywhere,
}

#[repr(C)]
pub struct Need {
    usage: Usage,
    holder: Holder,
    size: usize,
    from: isize,
    to: isize,
    hops: usize,
    offsets: [isize; 4],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Item {
    pub task: usize,
    pub usage: Usage,
    pub span: Span,
    /// Whether it lies in one of the program's objects, whose pages may be guarded.
    pub is_certain: bool,
}

impl Item {
    /// Whether it lies in the program's own file, where code finds it by name.
    pub fn is_named(&self) -> bool {
        Name::of(self.span.start).is_some()
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.span.start < other.span.end && other.span.start < self.span.end
    }

    /// A pointer that an element has made its own must not be seen as numbers, or be replaced.
    pub fn clashes(&self, other: &Self) -> bool {
        (self.usage == Usage::Follow) != (other.usage == Usage::Follow) && self.meets(other)
    }
}

impl Need {
    /// 0 behind a null pointer, which the statement cannot follow.
    fn base(&self, slots: usize) -> Option<usize> {
        let mut base = slots;
        for (hop, &offset) in self.offsets[..self.hops].iter().enumerate() {
            let place = base.checked_add_signed(offset)?;
            (hop == 0 || readable::holds(place, place.checked_add(size_of::<usize>())?))
                .then_some(())?;
            // SAFETY: it can be read.
            base = unsafe { ptr::with_exposed_provenance::<usize>(place).read_unaligned() };
            if base == 0 {
                break;
            }
        }
        Some(base)
    }

    /// The bytes, and whether they are certain. They may have been meant for a path that is not
    /// taken, so what returns from an element must not land beside the object.
    fn span(&self, base: usize, journey: &Journey) -> Option<(Span, bool)> {
        let size = match self.holder {
            Holder::Global => Name::of(base).map(|_| self.size),
            Holder::Local => Some(self.size),
            Holder::Start => allocation::bytes_at(base),
            Holder::Slots | Holder::Anywhere => None,
        };
        let object = size.map(|it| Span::of(base, it));
        if self.to == isize::MAX {
            return Some((object?, true));
        }
        let (start, end) = (base.checked_add_signed(self.from)?, base.checked_add_signed(self.to)?);
        let span = Span { start, end };
        if let Some(object) = object {
            return Some((span.and(object), true));
        }
        let is_in_a_callers_frame =
            is_on_main_stack(start) && start >= journey.context + journey.itinerary.context_bytes;
        let is_safe = self.holder == Holder::Slots
            || self.holder != Holder::Global
                && (self.usage != Usage::Write || is_in_a_callers_frame)
                && Name::of(start).is_none()
                && readable::holds(start, end);
        is_safe.then_some((span, false))
    }
}

/// None if the statement must stay on the host.
pub(super) fn of(journey: &Journey, task: usize) -> Option<Vec<Item>> {
    let needs = journey.itinerary.errands()[task].needs().filter(|_| journey.cycles(task) > 0)?;
    let mut items = Vec::new();
    for need in needs {
        if let base @ 1.. = need.base(journey.slots.expose_provenance())? {
            let (span, is_certain) = need.span(base, journey)?;
            let item = Item { task, usage: need.usage, span, is_certain };
            items.extend((span.start < span.end).then_some(item));
        }
    }
    Some(items)
}
