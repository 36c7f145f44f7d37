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
        list.sort_unstable();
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
        let gaps = |span| pieces(&other.0, |it| *it, span).filter(|it| it.1.is_none());
        Self(self.iter().flat_map(gaps).map(|it| it.0).collect())
    }
}

/// Cuts a span at the ends of some ordered items, each piece with the item that covers it.
fn pieces<T>(
    items: &[T],
    span_of: fn(&T) -> Span,
    mut left: Span,
) -> impl Iterator<Item = (Span, Option<&T>)> {
    let mut at = items.partition_point(|it| span_of(it).end <= left.start);
    core::iter::from_fn(move || {
        (left.bytes() > 0).then_some(())?;
        let (end, item) = match items.get(at) {
            Some(it) if span_of(it).start <= left.start => (span_of(it).end, Some(it)),
            next => (next.map_or(left.end, |it| span_of(it).start), None),
        };
        let piece = Span { start: left.start, end: end.min(left.end) };
        (at, left.start) = (at + usize::from(item.is_some()), piece.end);
        Some((piece, item))
    })
}

pub struct SpanMap<V>(Vec<(Span, V)>);

impl<V: Copy + PartialEq> SpanMap<V> {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn pieces(&self, span: Span) -> impl Iterator<Item = (Span, Option<V>)> + '_ {
        pieces(&self.0, |it| it.0, span).map(|(piece, entry)| (piece, entry.map(|it| it.1)))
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
        let (Some(first), Some(last)) = (spans.0.first(), spans.0.last()) else { return };
        let from = self.0.partition_point(|it| it.0.end < first.start);
        let to = self.0.partition_point(|it| it.0.start <= last.end);
        let old = &self.0[from..to];
        let start = old.first().map_or(first.start, |it| it.0.start.min(first.start));
        let end = old.last().map_or(last.end, |it| it.0.end.max(last.end));
        let mut new = Vec::<(Span, V)>::new();
        for (part, changed) in pieces(&spans.0, |it| *it, Span { start, end }) {
            for (piece, value) in self.pieces(part) {
                let Some(value) = (if changed.is_some() { change(value) } else { value }) else {
                    continue;
                };
                match new.last_mut() {
                    Some(it) if it.0.end == piece.start && it.1 == value => it.0.end = piece.end,
                    _ => new.push((piece, value)),
                }
            }
        }
        self.0.splice(from..to, new);
    }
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
