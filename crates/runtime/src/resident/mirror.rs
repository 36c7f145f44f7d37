//! Where elements keep the host's data: at its addresses plus one shift, in pages that cost nothing
//! until they are touched. So swapped pointers and tables of rows need no bookkeeping.

use super::mappings::each_mapping;
use super::spans::{Span, Spans};

const ADDRESS_BITS: u32 = if cfg!(target_arch = "aarch64") { 48 } else { 47 };
const ZONE_BITS: u32 = ADDRESS_BITS - u128::BITS.ilog2();
/// The zones that mappings may grow by, if there is room for that.
const MOST_GROWTH: u32 = 4;

/// A bit for each zone of the address space that this process uses.
pub fn zones_in_use() -> u128 {
    let mut zones = 0;
    let is_known = each_mapping(|it| zones |= zones_of(it.span).unwrap_or(0));
    if is_known { zones } else { u128::MAX }
}

fn zones_of(span: Span) -> Option<u128> {
    let [first, last] = [span.start, span.end - 1].map(|it| it >> ZONE_BITS);
    (last < u128::BITS as usize).then(|| (first..=last).fold(0, |all, it| all | 1 << it))
}

fn grown(zones: u128, by: u32) -> u128 {
    (0..=by).fold(0, |all, it| all | zones.rotate_left(it) | zones.rotate_right(it))
}

#[derive(Clone, Copy)]
pub struct Mirror {
    pub shift: usize,
    /// The host's zones that it has room for.
    zones: u128,
}

impl Mirror {
    pub fn between(host: u128, elements: u128) -> Option<Self> {
        (0..=MOST_GROWTH).rev().find_map(|growth| {
            // No array may wrap around at address 0.
            let free = !grown(elements | 1, growth.max(1));
            let fits = |&by: &u32| grown(host, growth) & !free.rotate_right(by) == 0;
            let by = (1..u128::BITS).find(fits)?;
            Some(Self { shift: (by as usize) << ZONE_BITS, zones: free.rotate_right(by) })
        })
    }

    pub fn holds(&self, spans: &Spans) -> bool {
        spans.iter().all(|it| zones_of(it).is_some_and(|zones| zones & !self.zones == 0))
    }
}

/// What a body adds to the host's addresses, and then masks them with.
pub fn terms(shift: usize) -> [usize; 2] {
    [shift, if shift == 0 { usize::MAX } else { (1 << ADDRESS_BITS) - 1 }]
}

pub fn local(address: usize, shift: usize) -> *mut u8 {
    core::ptr::with_exposed_provenance_mut((address + shift) & terms(shift)[1])
}
