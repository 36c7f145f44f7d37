//! Covering a block of a permutable loop band with blocks that are mostly regular.
//!
//! Any block may be cut along any side, if the lower part runs first. Depth is cut first, because a
//! kernel gains most from wide blocks. What stays irregular is halved across its rows or columns:
//!
//! ```text
//!   depth →            depth →
//!   ? ? ? ?            ? ? · ·      R  regular
//!   ? ? ? ?     to     ? ? · ·      ?  halved again
//!   ? ? ? ?            R R ? ?      ·  left to the general code, which finds it empty
//!   ? ? ? ?            R R ? ?
//! ```

use core::iter::{once, successors};

const ROWS: usize = 0;
const COLUMNS: usize = 1;
const DEPTH: usize = 2;

/// A shallower regular block does not repay the kernel's loading and storing of its tile.
const LEAST_DEPTH: i64 = 4;

#[derive(Clone, Copy)]
#[repr(C)]
struct Interval {
    low: i64,
    high: i64,
}

impl Interval {
    fn extent(self) -> i64 {
        self.high - self.low
    }

    /// The middle, and places ever farther from each end, which find even a thin corner of a shape.
    fn samples(self) -> impl Iterator<Item = i64> {
        let distances = successors(Some(0_i64), |distance| distance.checked_mul(4)?.checked_add(1));
        let near_ends = distances
            .take_while(move |&distance| distance < self.extent() / 2)
            .flat_map(move |distance| [self.low + distance, self.high - 1 - distance]);
        once(self.low + self.extent() / 2).chain(near_ends)
    }
}

type Point = [i64; 3];

/// A box of rows, columns and depth.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Block([Interval; 3]);

impl Block {
    fn between(mut self, side: usize, low: i64, high: i64) -> Self {
        self.0[side] = Interval { low, high };
        self
    }

    /// Its first and last slice across a side, and the one through a point.
    fn slices(self, side: usize, point: Point) -> [Self; 3] {
        let Interval { low, high } = self.0[side];
        [low, high - 1, point[side]].map(|at| self.between(side, at, at + 1))
    }

    fn slices_and_whole(self, side: usize, point: Point) -> impl Iterator<Item = Self> {
        self.slices(side, point).into_iter().chain([self])
    }

    fn is_empty(self) -> bool {
        self.0.iter().any(|side| side.high <= side.low)
    }
}

pub struct Split<'a> {
    /// For rows and for columns; positive.
    pub least: [i64; 2],
    pub regular: &'a dyn Fn(&Block) -> bool,
    pub on_regular: &'a dyn Fn(&Block),
    pub on_rest: &'a dyn Fn(&Block),
}

impl Split<'_> {
    pub fn cover(&self, block: Block) {
        if block.is_empty() {
            return;
        }
        if (self.regular)(&block) {
            return (self.on_regular)(&block);
        }
        let Interval { low, high } = block.0[DEPTH];
        let (mut covered, mut at) = (low, low);
        while high - at >= LEAST_DEPTH {
            match self.regular_prefix_end(block.between(DEPTH, at, high)) {
                None => at += LEAST_DEPTH,
                Some(end) => {
                    self.halve(block.between(DEPTH, covered, at));
                    (self.on_regular)(&block.between(DEPTH, at, end));
                    (covered, at) = (end, end);
                }
            }
        }
        self.halve(block.between(DEPTH, covered, high));
    }

    /// Where the deepest regular start of the block ends, if it is deep enough.
    fn regular_prefix_end(&self, block: Block) -> Option<i64> {
        let Interval { low, high } = block.0[DEPTH];
        let regular_to = |end| (self.regular)(&block.between(DEPTH, low, end));
        let (mut surely, mut at_most) = (low + LEAST_DEPTH, high);
        if !regular_to(surely) {
            return None;
        }
        while surely < at_most {
            let middle = at_most - (at_most - surely) / 2;
            if regular_to(middle) { surely = middle } else { at_most = middle - 1 }
        }
        Some(surely)
    }

    fn halve(&self, block: Block) {
        if block.is_empty() {
            return;
        }
        let Some(side) = self.side_to_halve(block) else {
            return (self.on_rest)(&block);
        };
        let (Interval { low, high }, least) = (block.0[side], self.least[side]);
        let pieces = (high - low - 1) / least + 1;
        let middle = low + pieces / 2 * least;
        self.cover(block.between(side, low, middle));
        self.cover(block.between(side, middle, high));
    }

    fn side_to_halve(&self, block: Block) -> Option<usize> {
        let extent = |side: usize| block.0[side].extent();
        let longer_first =
            if extent(ROWS) >= extent(COLUMNS) { [ROWS, COLUMNS] } else { [COLUMNS, ROWS] };
        let mut sides =
            longer_first.into_iter().filter(|&it| extent(it) > self.least[it]).peekable();
        sides.peek()?;
        let point = self.regular_point(block)?;
        sides.find(|&side| self.is_cause(block, side, point))
    }

    fn regular_point(&self, block: Block) -> Option<Point> {
        let [rows, columns, depth] = block.0;
        let is_regular = |point: &Point| {
            (self.regular)(&Block(point.map(|low| Interval { low, high: low + 1 })))
        };
        rows.samples().find_map(|row| {
            columns
                .samples()
                .find_map(|column| depth.samples().map(|at| [row, column, at]).find(is_regular))
        })
    }

    /// Whether some part of the block is irregular only while it spans this whole side.
    fn is_cause(&self, block: Block, side: usize, regular_point: Point) -> bool {
        let other = if side == ROWS { COLUMNS } else { ROWS };
        block
            .slices_and_whole(DEPTH, regular_point)
            .flat_map(|part| part.slices_and_whole(other, regular_point))
            .filter(|part| !(self.regular)(part))
            .any(|part| part.slices(side, regular_point).iter().any(self.regular))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use core::cell::{Cell, RefCell};
    use std::vec::Vec;

    /// The points of a convex loop nest, by row, column and depth.
    type Shape = fn(i64, i64, i64) -> bool;

    const LU: Shape = |i, j, k| k < i && k < j;
    const CHOLESKY: Shape = |i, j, k| k < j && j < i;
    const SYRK: Shape = |i, j, _| j <= i;
    const TRMM: Shape = |i, _, k| k > i;
    const BAND: Shape = |i, _, k| (i - k).abs() < 40;

    fn points(block: &Block) -> impl Iterator<Item = [i64; 3]> {
        let [rows, columns, depth] = block.0.map(|side| side.low..side.high);
        let pairs = rows.flat_map(move |i| columns.clone().map(move |j| (i, j)));
        pairs.flat_map(move |(i, j)| depth.clone().map(move |k| [i, j, k]))
    }

    fn inside(shape: Shape, block: &Block) -> bool {
        let ends = |side: usize, corner: usize| {
            [block.0[side].low, block.0[side].high - 1][corner >> side & 1]
        };
        (0..8).all(|corner| shape(ends(ROWS, corner), ends(COLUMNS, corner), ends(DEPTH, corner)))
    }

    /// The parts in their order, and the volume of the regular ones.
    fn cover(shape: Shape, extents: [i64; 3]) -> (Vec<Block>, usize) {
        let (parts, regular_volume) = (RefCell::new(Vec::new()), Cell::new(0));
        let split = Split {
            least: [6, 8],
            regular: &|block| inside(shape, block),
            on_regular: &|block| {
                assert!(inside(shape, block));
                regular_volume.set(regular_volume.get() + points(block).count());
                parts.borrow_mut().push(*block);
            },
            on_rest: &|block| parts.borrow_mut().push(*block),
        };
        split.cover(Block(extents.map(|high| Interval { low: 0, high })));
        (parts.into_inner(), regular_volume.get())
    }

    #[test]
    fn each_point_runs_once_and_after_those_below_it() {
        for shape in [LU, CHOLESKY, SYRK, TRMM, BAND] {
            for extents in [[0, 5, 5], [1, 1, 1], [7, 9, 3], [50, 13, 61], [33, 47, 40]] {
                let mut done = std::vec![[[false; 64]; 64]; 64];
                let parts = cover(shape, extents).0;
                for [i, j, k] in parts.iter().flat_map(points).map(|it| it.map(|x| x as usize)) {
                    assert!(!done[i][j][k]);
                    assert!(i == 0 || done[i - 1][j][k]);
                    assert!(j == 0 || done[i][j - 1][k]);
                    assert!(k == 0 || done[i][j][k - 1]);
                    done[i][j][k] = true;
                }
                assert_eq!(parts.iter().flat_map(points).count() as i64, extents.iter().product());
            }
        }
    }

    #[test]
    fn most_of_the_work_is_regular() {
        let whole = Block([Interval { low: 0, high: 240 }; 3]);
        for shape in [LU, CHOLESKY, SYRK, TRMM, BAND] {
            let work = points(&whole).filter(|&[i, j, k]| shape(i, j, k)).count();
            let regular = cover(shape, [240; 3]).1;
            assert!(regular * 100 >= work * 85, "{regular} of {work}");
        }
    }

    #[test]
    fn a_side_that_is_not_the_cause_stays_whole() {
        assert!(cover(TRMM, [64, 200, 64]).0.iter().all(|part| part.0[COLUMNS].extent() == 200));
        assert!(cover(SYRK, [64, 64, 200]).0.iter().all(|part| part.0[DEPTH].extent() == 200));
    }
}
