//! Whether a region's written memory is apart from all else that it touches.

use arrayvec::ArrayVec;

#[repr(C)]
pub struct Span {
    start: usize,
    end: usize,
    written: i64,
}

/// Rows that were allocated in turn ascend, so each array is a run. Up to this many are merged.
const MOST_RUNS: usize = 24;

pub fn holds(spans: &mut [Span]) -> bool {
    let runs = spans.chunk_by(|a, b| a.start <= b.start);
    if runs.clone().nth(MOST_RUNS).is_none() {
        return sweep(runs.collect());
    }
    spans.sort_unstable_by_key(|span| span.start);
    sweep([&*spans].into_iter().collect())
}

/// Goes upward through all the runs: a span overlaps an earlier one if it starts before that one ends.
fn sweep(mut runs: ArrayVec<&[Span], MOST_RUNS>) -> bool {
    let (mut touched_to, mut written_to) = (0, 0);
    while let Some(lowest) = (0..runs.len()).min_by_key(|&at| runs[at][0].start) {
        let mut run = runs.swap_remove(lowest);
        let others = runs.iter().map(|it| it[0].start).min().unwrap_or(usize::MAX);
        while let Some(span) = run.first().filter(|it| it.start <= others) {
            run = &run[1..];
            if span.start >= span.end {
                continue;
            }
            if span.start < if span.written == 0 { written_to } else { touched_to } {
                return false;
            }
            touched_to = touched_to.max(span.end);
            if span.written != 0 {
                written_to = span.end;
            }
        }
        runs.extend((!run.is_empty()).then_some(run));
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

    #[test]
    fn finds_one_overlap_among_any_number_of_runs() {
        for runs in [1, 2, 23, 24, 25, 100] {
            let row = |at: usize| (at % 10 * runs + at / 10) * 8;
            let rows = || -> Vec<_> {
                (0..runs * 10)
                    .map(|at| Span { start: row(at), end: row(at) + 8, written: 1 })
                    .collect()
            };
            assert!(super::holds(&mut rows()), "{runs} runs");
            let mut wider = rows();
            wider[runs * 10 - 2].end += 1;
            assert!(!super::holds(&mut wider), "{runs} runs");
        }
    }
}
