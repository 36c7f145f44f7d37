//! The protection of the host's pages between loops, by which serial code needs no change.
//!
//! A page with bytes that are away cannot be read, and one that an element has a copy of cannot be
//! written. Only pages that lie wholly within one of the program's arrays are guarded.

use super::directory::Directory;
use super::mappings::each_mapping;
use super::spans::{PAGE, Span, SpanMap, Spans};
use crate::failure::fail;
use alloc::vec::Vec;
use rustix::mm::{MprotectFlags, mprotect};

/// Each range of pages is a mapping, of which Linux usually allows 65,530.
pub const MOST_RANGES: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    None,
    Read,
    All,
}

pub struct Pages {
    pub guarded: SpanMap<Access>,
    /// Those that have been found unfit.
    refused: Spans,
}

impl Pages {
    pub fn new() -> Self {
        Self { guarded: SpanMap::new(), refused: Spans::default() }
    }

    /// The whole pages of some arrays that are not known yet.
    pub fn new_among(&self, arrays: &Spans) -> Spans {
        let pages: Spans = arrays.iter().map(Span::whole_pages).collect();
        self.guarded.select(&pages, |it| it.is_none()).minus(&self.refused)
    }

    /// Gives those that can be guarded, and remembers the others.
    pub fn sift(&mut self, pages: &Spans) -> Spans {
        let mut fit = Vec::new();
        each_mapping(|it| fit.extend(it.can_be_guarded().then_some(it.span)));
        let fit = pages.and(&fit.into());
        self.refused = self.refused.or(&pages.minus(&fit));
        fit
    }

    /// Allows at least this much on the guarded pages that meet the spans.
    pub fn allow(&mut self, spans: &Spans, access: Access) {
        self.set(&spans.outward(PAGE), access, |old| old < access);
    }

    /// Gives the guarded pages that meet the spans the protection that the directory calls for,
    /// unless that takes too many ranges.
    pub fn close(&mut self, spans: &Spans, directory: &Directory) -> bool {
        let pages = spans.outward(PAGE);
        let [away, shared] =
            [directory.away(&pages), directory.shared(&pages)].map(|it| it.outward(PAGE));
        let fits = self.guarded.count() + 2 * (away.count() + shared.count()) < MOST_RANGES;
        if fits {
            let levels = [pages.minus(&shared), shared.minus(&away), away];
            for (pages, access) in levels.iter().zip([Access::All, Access::Read, Access::None]) {
                self.set(pages, access, |old| old != access);
            }
        }
        fits
    }

    fn set(&mut self, pages: &Spans, access: Access, changes: impl Fn(Access) -> bool) {
        let changed = self.guarded.select(pages, |it| it.is_some_and(&changes));
        let flags = match access {
            Access::None => MprotectFlags::empty(),
            Access::Read => MprotectFlags::READ,
            Access::All => MprotectFlags::READ | MprotectFlags::WRITE,
        };
        for span in changed.iter() {
            // SAFETY: the pages hold only the program's data, and faults on them are handled.
            if unsafe {
                mprotect(core::ptr::without_provenance_mut(span.start), span.bytes(), flags)
            }
            .is_err()
            {
                fail(format_args!("the system refuses more mappings; raise vm.max_map_count"));
            }
        }
        self.guarded.update(&changed, |_| Some(access));
    }
}
