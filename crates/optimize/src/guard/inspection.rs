//! Runs the slices of an inspection, and keeps the lowest and the highest byte that they touch.
//!
//! Iterations are apart if each one's range lies above those before it, as the rows of a sparse
//! matrix do. If not, a second pass lists the ranges for the runtime to sort.

use super::overlap::for_each_touch;
use super::require;
use crate::bounds::Range;
use crate::lowering::Lowering;
use crate::points::plain_loops;
use parac_analysis::model::{Inspection, Slice, ends_suffice};
use parac_ir::{AccessKind, Block, Expr, Interval, Stmt, StmtKind, Type, VarId, Walk};
use parac_isl::{Dim, Scanned, Set, Term, scan};

/// The cycles of work that pay for sorting one range among the others.
const WORK_PER_SORTED_RANGE: i64 = 500;

impl Lowering<'_> {
    /// Adds an inspection to a block, and gives what then touches the whole extent of its array.
    pub(super) fn inspect(&mut self, it: &Inspection, block: &mut Block) -> Stmt {
        let whole = self.interval();
        match it.apart_by {
            Some(counter) => block.extend(self.iterations_apart(&it.slices, counter, whole)),
            None => block.extend(self.measure(&it.slices, None, whole)),
        }
        let written = self.model.is_written(it.array);
        touch(whole, if written { AccessKind::Write } else { AccessKind::Read })
    }

    fn iterations_apart(&mut self, slices: &[Slice], counter: VarId, whole: Interval) -> Block {
        let values = slices.iter().map(|it| {
            let inner = &it.nest.counters()[1..];
            it.nest.domain.exists(|dim| inner.iter().any(|&var| dim == Dim::Var(var)))
        });
        let (from, to) = Range::of_counter(&values.collect::<Set>(), counter, &[]).half_open();
        let (own, ordered) = (self.interval(), self.symbols.temporary("ordered", Type::BOOL));
        let (count, total) =
            ((to.clone() - from.clone()).greatest(Expr::long(0)), self.counter("total"));
        let affordable = self.serial_cycles().floor_div(Expr::long(WORK_PER_SORTED_RANGE));
        let may_sort = Expr::truth(self.options.force).or(count.clone().at_most(affordable));
        let mut block = clear(whole);
        let may_sort = self.bind(&mut block, "may_sort", may_sort);
        let mut each_iteration = |then: Stmt| {
            let at = self.counter("at");
            let mut body = self.measure(slices, Some(counter), own);
            body.substitute(counter, &Expr::index(at));
            body.push(then);
            Stmt::counted(at, from.clone(), to.clone(), 1, body)
        };
        let [low, high, start, end] = [own.low, own.high, whole.low, whole.high].map(Expr::index);
        let is_ordered = Expr::var(ordered, Type::BOOL);
        let mut note = vec![
            Stmt::assign(ordered, is_ordered.clone().and(end.clone().at_most(low.clone()))),
            Stmt::assign(total, Expr::index(total) + (high.clone() - low.clone())),
        ];
        note.extend(widen(whole, low.clone(), high.clone()));
        // Ranges that are longer together than their extent overlap, which soon ends a histogram's.
        let have_room = Expr::index(total).at_most(end - start);
        note.push(require(is_ordered.clone().or(may_sort.and(have_room))));
        let first_pass = each_iteration(Stmt::when(low.below(high), note));
        let body = vec![each_iteration(touch(own, AccessKind::Write))];
        block.extend([
            Stmt::assign(ordered, Expr::truth(true)),
            Stmt::assign(total, Expr::long(0)),
            first_pass,
            Stmt::when(!is_ordered, vec![StmtKind::RequireDisjoint { count, body }.into()]),
        ]);
        block
    }

    /// Sets `extent` to what the slices touch, in one iteration of the `fixed` loop if there is one.
    fn measure(&mut self, slices: &[Slice], fixed: Option<VarId>, extent: Interval) -> Block {
        let mut block = Block::new();
        for Slice { nest, body } in slices {
            let mut counters = nest.counters();
            counters.retain(|&it| Some(it) != fixed);
            let iterators: Vec<_> = counters.iter().map(|_| self.counter("at")).collect();
            let time = counters.iter().copied().map(Term::var).collect();
            let points = Scanned {
                statement: 0,
                counters: counters.clone(),
                domain: nest.domain.clone(),
                time,
            };
            let body = StmtKind::If {
                condition: Expr::truth(true),
                then: body.clone(),
                otherwise: Vec::new(),
            };
            block.extend(plain_loops(&scan(&[points], &iterators), &counters, &body.into()));
        }
        self.shorten(&mut block);
        for var in block.vars_assigned() {
            let own = self.symbols.temporary("ahead", self.symbols[var].ty);
            block.substitute(var, &self.symbols.read(own));
            rename_definitions(&mut block, var, own);
        }
        let note =
            |start: Expr, end: Expr, _| widen(extent, start.cast(Type::I64), end.cast(Type::I64));
        [clear(extent), for_each_touch(&block, &note)].concat()
    }

    /// Runs only the first and the last iteration of the loops where that gives the same extent.
    fn shorten(&self, block: &mut Block) {
        for mut stmt in std::mem::take(block) {
            stmt.blocks_mut().into_iter().for_each(|inner| self.shorten(inner));
            match &stmt.kind {
                StmtKind::If { condition, then, .. } if condition.as_int() == Some(1) => {
                    block.extend(then.clone());
                }
                StmtKind::For(it) if ends_suffice(&it.body, it.counter, self.options) => {
                    let (from, to, step) = (it.from.clone(), it.to.clone(), Expr::long(it.step));
                    let steps = (to.clone() - from.clone() - Expr::long(1)).floor_div(step.clone());
                    let ends = [from.clone(), from.clone() + steps * step].map(|value| {
                        let mut body = it.body.clone();
                        body.substitute(it.counter, &value);
                        body
                    });
                    let fits = Expr::long(i32::MIN.into())
                        .at_most(from.clone())
                        .and(to.clone().at_most(Expr::long(i32::MAX.into())));
                    block.push(Stmt::when(
                        from.below(to),
                        vec![Stmt::branch(fits, ends.concat(), vec![stmt])],
                    ));
                }
                _ => block.push(stmt),
            }
        }
    }
}

fn rename_definitions(block: &mut Block, old: VarId, new: VarId) {
    for stmt in block {
        match &mut stmt.kind {
            StmtKind::Assign(var, _) if *var == old => *var = new,
            StmtKind::For(it) if it.counter == old => it.counter = new,
            _ => {}
        }
        stmt.blocks_mut().into_iter().for_each(|inner| rename_definitions(inner, old, new));
    }
}

fn clear(Interval { low, high }: Interval) -> Block {
    vec![Stmt::assign(low, Expr::long(i64::MAX)), Stmt::assign(high, Expr::long(0))]
}

pub(crate) fn widen(Interval { low, high }: Interval, start: Expr, end: Expr) -> Block {
    vec![
        Stmt::assign(low, Expr::index(low).least(start)),
        Stmt::assign(high, Expr::index(high).greatest(end)),
    ]
}

fn touch(extent: Interval, access: AccessKind) -> Stmt {
    let [low, high] = [extent.low, extent.high].map(Expr::index);
    let [start, end] = [low.clone(), high.clone()].map(|it| it.cast(Type::PTR));
    Stmt::when(low.below(high), vec![StmtKind::Touch { start, end, access }.into()])
}
