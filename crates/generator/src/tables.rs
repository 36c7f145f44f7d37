//! Tables of least or greatest values: paths, intervals, alignments and knapsacks.

use crate::builder::{BEST, Builder, CARRY, TEMP, counters};
use crate::nest::Expr::Constant;
use crate::nest::Size::{M, N};
use crate::nest::*;

impl Builder {
    pub fn table(&mut self) -> Vec<Stmt> {
        match self.rng.u32(..6) {
            0 | 1 => self.paths(),
            2 => self.intervals(),
            3 | 4 => self.alignment(),
            _ => self.knapsack(),
        }
    }

    /// Keeps the lesser in `place`, in one of the usual spellings.
    fn relax(&mut self, place: &Place, candidate: Expr) -> Stmt {
        let tested = candidate.clone().below(place.get()).then(vec![place.set(candidate.clone())]);
        self.pick(&[tested, place.set(place.get().min(candidate))])
    }

    fn paths(&mut self) -> Vec<Stmt> {
        let [i, j, k] = counters([N, N, N]);
        // Negative cycles change the pivot row and column while they are read.
        let contents = self.pick(&[Contents::Few, Contents::Few, Contents::Noise]);
        if contents == Contents::Noise {
            self.growth = Growth::Unbounded;
        }
        let d = self.array_of(2, contents);
        let via = self.pick(&[d.at(&[i, k]), d.at(&[i, k]), TEMP]);
        let relax = self.relax(&d.at(&[i, j]), via.get() + d.at(&[k, j]).get());
        let mut row = vec![self.over(j, vec![relax])];
        if via == TEMP {
            row.insert(0, TEMP.set(d.at(&[i, k]).get()));
        }
        let order = self.pick(&[[k, i], [k, i], [k, i], [i, k]]);
        self.over_all(&order, row)
    }

    fn intervals(&mut self) -> Vec<Stmt> {
        let [i, j, k] = counters([N, N, N]);
        let (cost, weight) = (self.array_of(2, Contents::Few), self.array_of(1, Contents::Few));
        let split = cost.at(&[i, k]).get() + cost.index(&[k + 1, j + 0]).get();
        let weighted = split.clone() + weight.at(&[i]).get() * weight.at(&[k]).get();
        let (out, candidate) = (cost.at(&[i, j]), self.pick(&[split, weighted]));
        let best = self.pick(&[BEST, out.clone()]);
        let relax = self.relax(&best, candidate);
        let mut cell = vec![self.over_part(k, Part::Between(i, j), vec![relax])];
        if best == BEST {
            cell.insert(0, BEST.set(out.get()));
            cell.push(out.set(BEST.get()));
        }
        let row = self.over_part(j, Part::Above(i), cell);
        let header = Header { counter: i, part: Part::All, direction: Direction::Down, step: 1 };
        vec![Stmt::For(header, vec![row])]
    }

    /// Edit distance, in a whole table, in two rows or in one.
    fn alignment(&mut self) -> Vec<Stmt> {
        let [i, j] = counters([N, M]).map(|axis| Counter { low: 1, ..axis });
        let [a, b] = [i, j].map(|at| self.array_of(1, Contents::Few).at(&[at]).get());
        let penalty = Condition::Compare(Relation::Equal, a.into(), b.into())
            .choose(Constant(0), Constant(5));
        let (mut before, mut each, mut after) = (Vec::new(), Vec::new(), Vec::new());
        let rows = |table: ArrayId, old, new| {
            [(new, 0), (new, -1), (old, 0), (old, -1)].map(|(row, by)| table.index(&[row, j + by]))
        };
        let [out, left, up, corner] = match self.rng.u32(..4) {
            0 => rows(self.array(2), i + -1, i + 0),
            1 => rows(self.array(2), Subscript::Parity(i, 1), Subscript::Parity(i, 0)),
            2 => {
                let (old, new) = (self.array(1), self.array(1));
                after.push(Stmt::Do(Action::Rotate(vec![old, new])));
                [(new, 0), (new, -1), (old, 0), (old, -1)].map(|(row, by)| row.index(&[j + by]))
            }
            _ => {
                let row = self.array(1);
                before.push(CARRY.set(row.index(&[Subscript::Fixed(0)]).get()));
                each.push(TEMP.set(row.at(&[j]).get()));
                [row.at(&[j]), row.index(&[j + -1]), TEMP, CARRY]
            }
        };
        let better = self.pick(&[Expr::min, Expr::max]);
        each.push(
            out.set(better(better(left.get(), up.get()) + Constant(3), corner.get() + penalty)),
        );
        if corner == CARRY {
            each.push(CARRY.set(TEMP.get()));
        }
        if self.chance(25) {
            each.push(BEST.set(BEST.get().max(out.get())));
        }
        let row = [before, vec![self.over(j, each)], after].concat();
        vec![self.over(i, row)]
    }

    /// One row, updated in place from either end.
    fn knapsack(&mut self) -> Vec<Stmt> {
        let [i, j] = counters([N, M]);
        let j = Counter { low: self.pick(&[1, 3, 17]), ..j };
        let (row, worth) = (self.array(1), self.operand(&[i]).get());
        let relax = self.relax(&row.at(&[j]), row.index(&[j + -(j.low as i32)]).get() + worth);
        let direction = self.pick(&[Direction::Down, Direction::Down, Direction::Up]);
        let update =
            Stmt::For(Header { counter: j, part: Part::All, direction, step: 1 }, vec![relax]);
        vec![self.over(i, vec![update])]
    }
}
