//! Sets of the host's bytes, and maps from them.

use alloc::vec::Vec;

pub const PAGE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub const ALL: Self = Self { start: 0, end: isize::MAX as usize + 1 };

    pub fn of(start: usize, bytes: usize) -> Self {
        Self { start, end: start.saturating_add(bytes) }.and(Self::ALL)
    }

    pub fn bytes(self) -> usize {
        self.end.saturating_sub(self.start)
    }

    pub fn and(self, other: Self) -> Self {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    pub fn outward(self, unit: usize) -> Self {
        match self.bytes() {
            0 => self,
            _ => Self { start: self.start / unit * unit, end: self.end.next_multiple_of(unit) },
        }
    }

    pub fn whole_pages(self) -> Self {
        Self { start: self.start.next_multiple_of(PAGE), end: self.end / PAGE * PAGE }
    }
}

/// In order, apart and not empty.
#[derive(Default)]
pub struct Spans(Vec<Span>);

impl From<Vec<Span>> for Spans {
    fn from(mut list: Vec<Span>) -> Self {
        // Most lists are a few ordered ones end to end, which this sort merges.
        list.sort_by_key(|it| it.start);
        let mut kept = 0;
        for at in 0..list.len() {
            match list[at] {
                it if it.bytes() == 0 => {}
                it if kept > 0 && it.start <= list[kept - 1].end => {
                    list[kept - 1].end = list[kept - 1].end.max(it.end);
                }
                it => (list[kept], kept) = (it, kept + 1),
            }
        }
        list.truncate(kept);
        Self(list)
    }
}

impl From<Span> for Spans {
    fn from(span: Span) -> Self {
        Self::from_iter([span])
    }
}

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        Vec::from_iter(spans).into()
    }
}

impl Spans {
    pub fn iter(&self) -> impl Iterator<Item = Span> + '_ {
        self.0.iter().copied()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn bytes(&self) -> usize {
        self.iter().map(Span::bytes).sum()
    }

    pub fn outward(&self, unit: usize) -> Self {
        self.iter().map(|it| it.outward(unit)).collect()
    }

    pub fn or(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }

    pub fn and(&self, other: &Self) -> Self {
        self.minus(&self.minus(other))
    }

    pub fn minus(&self, other: &Self) -> Self {
        let mut from = 0;
        let gaps = |span: Span| {
            from += other.0[from..].iter().take_while(|it| it.end <= span.start).count();
            pieces(other.0[from..].iter().map(|&it| (it, ())), span).filter(|it| it.1.is_none())
        };
        Self(self.iter().flat_map(gaps).map(|it| it.0).collect())
    }
}

/// Cuts a span at the ends of some ordered items, each piece with the value of the item that covers
/// it. No item may end before the span.
fn pieces<V: Copy>(
    mut items: impl Iterator<Item = (Span, V)>,
    mut left: Span,
) -> impl Iterator<Item = (Span, Option<V>)> {
    let mut next = items.next();
    core::iter::from_fn(move || {
        (left.bytes() > 0).then_some(())?;
        let (end, value) = match next {
            Some((span, value)) if span.start <= left.start => {
                next = items.next();
                (span.end, Some(value))
            }
            _ => (next.map_or(left.end, |it| it.0.start), None),
        };
        let piece = Span { start: left.start, end: end.min(left.end) };
        left.start = piece.end;
        Some((piece, value))
    })
}

/// A change rewrites only the shelves that it meets, so that it stays cheap with thousands of ranks.
const SHELF: usize = if cfg!(test) { 3 } else { 24 };

/// Ordered entries, on shelves that are not empty.
pub struct SpanMap<V>(Vec<Vec<(Span, V)>>);

impl<V: Copy + PartialEq> SpanMap<V> {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    pub fn pieces(&self, span: Span) -> impl Iterator<Item = (Span, Option<V>)> + '_ {
        let is_before = |it: &(Span, V)| it.0.end <= span.start;
        let shelves = &self.0[self.0.partition_point(|it| it.last().is_some_and(is_before))..];
        let (first, later) = shelves.split_first().map_or((&[][..], shelves), |it| (it.0, it.1));
        let first = &first[first.partition_point(is_before)..];
        pieces(first.iter().chain(later.iter().flatten()).copied(), span)
    }

    /// The parts of some spans whose value passes.
    pub fn select(&self, spans: &Spans, passes: impl Fn(Option<V>) -> bool) -> Spans {
        spans
            .iter()
            .flat_map(|it| self.pieces(it))
            .filter(|it| passes(it.1))
            .map(|it| it.0)
            .collect()
    }

    pub fn update(&mut self, spans: &Spans, change: impl Fn(Option<V>) -> Option<V>) {
        let mut left = &spans.0[..];
        while let Some(first) = left.first() {
            let ends_before = |shelf: &Vec<(Span, V)>, span: &Span| {
                shelf.last().is_some_and(|it| it.0.end < span.start)
            };
            let shelves = self.0.len();
            let from = self.0.partition_point(|it| ends_before(it, first));
            let from = from.min(shelves.saturating_sub(1));
            let (mut to, mut count) = (shelves.min(from + 1), 0);
            // A span goes with those before it unless a whole shelf lies between.
            while let Some(span) = left.get(count)
                && !self.0.get(to).is_some_and(|it| ends_before(it, span))
            {
                to += self.0[to..].iter().take_while(|it| it[0].0.start <= span.end).count();
                count += 1;
            }
            let new = changed(&self.0[from..to], &left[..count], &change);
            let size = new.len().div_ceil(new.len().div_ceil(SHELF).max(1)).max(1);
            self.0.splice(from..to, new.chunks(size).map(<[_]>::to_vec));
            left = &left[count..];
        }
    }
}

/// The entries of some shelves after a change to some spans, of which there is at least one.
fn changed<V: Copy + PartialEq>(
    shelves: &[Vec<(Span, V)>],
    spans: &[Span],
    change: impl Fn(Option<V>) -> Option<V>,
) -> Vec<(Span, V)> {
    let old = pieces(shelves.iter().flatten().copied(), Span::ALL);
    let mut new = Vec::<(Span, V)>::with_capacity(SHELF * shelves.len() + 2 * spans.len());
    for (piece, value, is_changed) in
        overlay(old, pieces(spans.iter().map(|&it| (it, ())), Span::ALL))
    {
        let Some(value) = (if is_changed.is_some() { change(value) } else { value }) else {
            continue;
        };
        match new.last_mut() {
            Some(it) if it.0.end == piece.start && it.1 == value => it.0.end = piece.end,
            _ => new.push((piece, value)),
        }
    }
    new
}

/// Cuts a span at the ends of the pieces of two divisions of it.
pub fn overlay<A: Copy, B: Copy>(
    mut first: impl Iterator<Item = (Span, A)>,
    mut second: impl Iterator<Item = (Span, B)>,
) -> impl Iterator<Item = (Span, A, B)> {
    let (mut one, mut other) = (first.next(), second.next());
    core::iter::from_fn(move || {
        let (a, b) = (one?, other?);
        if a.0.end <= b.0.end {
            one = first.next();
        }
        if b.0.end <= a.0.end {
            other = second.next();
        }
        Some((a.0.and(b.0), a.1, b.1))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_and_maps_agree_with_plain_tables() {
        const SIZE: usize = 80;
        let mut seed = 1_usize;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 40) % limit
        };
        let has = |spans: &Spans, at| spans.iter().any(|it| (it.start..it.end).contains(&at));
        let (mut map, mut table) = (SpanMap::new(), [None; SIZE]);
        for _ in 0..2000 {
            let [a, b]: [Spans; 2] = [(); 2]
                .map(|()| (0..below(4)).map(|_| Span::of(below(SIZE - 12), below(12))).collect());
            let (step, left, both) = (below(3), a.minus(&b), a.and(&b));
            let change =
                |old: Option<usize>| Some((old.unwrap_or(0) + step) % 3).filter(|&it| it > 0);
            map.update(&a, change);
            for (at, value) in table.iter_mut().enumerate() {
                assert_eq!(has(&left, at), has(&a, at) && !has(&b, at));
                assert_eq!(has(&both, at), has(&a, at) && has(&b, at));
                *value = if has(&a, at) { change(*value) } else { *value };
                assert_eq!(map.pieces(Span::of(at, 1)).next().unwrap().1, *value);
            }
            let runs = table.chunk_by(|a, b| a == b).filter(|it| it[0].is_some());
            assert_eq!(map.count(), runs.count());
        }
    }
}
