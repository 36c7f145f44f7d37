//! Nests that read their neighbours: stencils in a time loop, and pipelines of sweeps.

use crate::builder::{BEST, Builder, SUM, TIME, counters};
use crate::nest::Expr::Constant;
use crate::nest::Size::{M, N, P};
use crate::nest::*;

/// What a sweep does where a neighbour is missing.
#[derive(Clone, Copy)]
enum Border {
    Skipped,
    Tested,
    Mapped(Edge),
}

struct Grid {
    /// With margins as wide as a sweep reaches.
    axes: Vec<Counter>,
    border: Border,
}

impl Grid {
    fn whole(&self) -> Vec<Counter> {
        self.axes.iter().map(|&axis| Counter { low: 0, high: 0, ..axis }).collect()
    }
}

impl Builder {
    /// Sweeps in a time loop: in place, back and forth, copied back, or with rotating pointers.
    pub fn stencil(&mut self) -> Vec<Stmt> {
        let rank = self.pick(&[1, 1, 2, 2, 2, 2, 3]);
        let grid = self.grid(rank);
        let [a, b, c] = [(); 3].map(|()| self.array(rank));
        let (mut step, last) = match self.rng.u32(..7) {
            0 => (self.sweep(&grid, &[a], a), Vec::new()),
            1 => (self.sweep(&grid, &[a], b), self.sweep(&grid, &[b], a)),
            2 => (self.sweep(&grid, &[a, b], b), self.sweep(&grid, &[b, a], a)),
            3 => (self.sweep(&grid, &[a], b), self.copy(&grid, b, a)),
            4 => (self.sweep(&grid, &[b, a], c), vec![Stmt::Do(Action::Rotate(vec![a, b, c]))]),
            _ => (self.sweep(&grid, &[a], b), vec![Stmt::Do(Action::Rotate(vec![a, b]))]),
        };
        if self.chance(30) {
            step.extend(self.boundary(&grid, b));
        }
        if self.chance(20) {
            let source = self.operand(&[TIME]).get();
            step.insert(0, a.index(&vec![Subscript::Fixed(0); rank]).set(source));
        }
        let tests_convergence = self.chance(25);
        if tests_convergence {
            let change = b.at(&grid.axes).get() - a.at(&grid.axes).get();
            let size = Expr::Math(Math::Magnitude, change.into());
            let total = self.pick(&[BEST.get().max(size.clone()), BEST.get() + size]);
            step.push(BEST.set(Constant(0)));
            step.extend(self.over_all(&grid.axes, vec![BEST.set(total)]));
        }
        step.extend(last);
        if tests_convergence {
            let is_small = BEST.get().below(Constant(self.rng.u32(1..6)));
            step.push(is_small.then(vec![Stmt::Do(Action::Break)]));
        }
        vec![self.over(TIME, step)]
    }

    /// Neighbouring nests, each of which reads what earlier ones wrote, and may overwrite it.
    pub fn pipeline(&mut self) -> Vec<Stmt> {
        let rank = self.pick(&[1, 2, 2]);
        let (mut stages, mut body) = (vec![self.array(rank)], Vec::new());
        for _ in 0..self.rng.u32(2..=3) {
            let (grid, from) = (self.grid(rank), [stages[stages.len() - 1], self.pick(&stages)]);
            let to = if self.chance(25) { self.pick(&stages) } else { self.array(rank) };
            body.extend(if self.chance(50) {
                self.sweep(&grid, &from, to)
            } else {
                let all = grid.whole();
                let value = from[0].at(&all).get() * Expr::Alpha + from[1].at(&all).get();
                let out = self.pick(&[to.at(&all), to.at(&all), to.at(&all), SUM]);
                self.over_all(&all, vec![out.update(Operator::Add, value)])
            });
            stages.push(to);
        }
        body
    }

    fn grid(&mut self, rank: usize) -> Grid {
        use Border::*;
        self.growth = Growth::Unbounded;
        let radius = self.pick(&[1, 1, 1, 2]);
        let axes = counters([N, M, P]).map(|axis| Counter { low: radius, high: radius, ..axis });
        let mapped = Mapped(self.pick(&[Edge::Clamp, Edge::Clamp, Edge::Remainder, Edge::Wrap]));
        Grid { axes: axes[..rank].into(), border: self.pick(&[Skipped, Skipped, Tested, mapped]) }
    }

    fn sweep(&mut self, grid: &Grid, from: &[ArrayId], to: ArrayId) -> Vec<Stmt> {
        let (neighbours, axes) = (self.rng.u32(2..=4), &grid.axes);
        let mut sum = from[from.len() - 1].at(axes).get();
        for _ in 0..neighbours {
            let shift = |&axis: &Counter| match (
                grid.border,
                self.rng.i32(-(axis.low as i32)..=axis.high as i32),
            ) {
                (Border::Mapped(edge), by) if by != 0 => Subscript::Neighbour(axis, by, edge),
                (_, by) => axis + by,
            };
            sum = sum + from[0].index(&axes.iter().map(shift).collect::<Vec<_>>()).get();
        }
        let (all, value) = (grid.whole(), sum.scaled(10 / (neighbours + 1)));
        match grid.border {
            Border::Skipped => self.over_all(axes, vec![to.at(axes).set(value)]),
            Border::Mapped(_) => self.over_all(&all, vec![to.at(&all).set(value)]),
            Border::Tested => {
                let inside = (axes.iter().map(|&axis| Condition::Inside(axis)))
                    .reduce(|outer, inner| Condition::Both(outer.into(), inner.into()))
                    .expect("a grid has an axis");
                let (out, old) = (to.at(&all), from[0].at(&all).get());
                self.over_all(
                    &all,
                    vec![Stmt::If(inside, vec![out.set(value)], vec![out.set(old)])],
                )
            }
        }
    }

    fn copy(&mut self, grid: &Grid, from: ArrayId, to: ArrayId) -> Vec<Stmt> {
        if self.chance(60) {
            return self
                .over_all(&grid.axes, vec![to.at(&grid.axes).set(from.at(&grid.axes).get())]);
        }
        let all = grid.whole();
        let (&along, rows) = all.split_last().expect("a grid has an axis");
        let copy = Action::Copy { along, to: to.at(&all), from: from.at(&all) };
        self.over_all(rows, vec![Stmt::Do(copy)])
    }

    /// Sets both ends of one axis from the points next to them, or from those at the other end.
    fn boundary(&mut self, grid: &Grid, array: ArrayId) -> Vec<Stmt> {
        let mut others = grid.whole();
        let axis = self.rng.u32(..others.len() as u32) as usize;
        let size = others.remove(axis).size;
        let at = |end| {
            let mut subscripts: Vec<_> = others.iter().map(|&other| other + 0).collect();
            subscripts.insert(axis, end);
            array.index(&subscripts)
        };
        let mut sources = [Subscript::Fixed(1), Subscript::Last(size, 1)];
        self.rng.shuffle(&mut sources);
        let ends = [Subscript::Fixed(0), Subscript::Last(size, 0)].into_iter().zip(sources);
        self.over_all(&others, ends.map(|(end, source)| at(end).set(at(source).get())).collect())
    }
}
