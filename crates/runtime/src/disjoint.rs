//! Whether a region's written memory is apart from all else that it touches.

#[repr(C)]
pub struct Span {
    start: usize,
    end: usize,
    written: i64,
}

/// Sweeps upward: a span overlaps an earlier one if it starts before that one ends.
pub fn holds(spans: &mut [Span]) -> bool {
    spans.sort_unstable_by_key(|span| span.start);
    let (mut touched_to, mut written_to) = (0, 0);
    for span in spans.iter().filter(|span| span.start < span.end) {
        if span.start < if span.written == 0 { written_to } else { touched_to } {
            return false;
        }
        touched_to = touched_to.max(span.end);
        if span.written != 0 {
            written_to = span.end;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::Span;
    use std::vec::Vec;

    #[test]
    fn agrees_with_comparing_every_pair() {
        let span =
            |code: usize| Span { start: code % 5, end: code / 5 % 5, written: code as i64 / 25 };
        for code in 0..50 * 50 * 50 {
            let mut spans: Vec<_> = [code % 50, code / 50 % 50, code / 2500].map(span).into();
            let clash = [(0, 1), (0, 2), (1, 2)].iter().any(|&(a, b)| {
                let (a, b) = (&spans[a], &spans[b]);
                a.written + b.written > 0 && a.start.max(b.start) < a.end.min(b.end)
            });
            assert_eq!(super::holds(&mut spans), !clash, "case {code}");
        }
    }
}
