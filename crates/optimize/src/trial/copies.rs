//! A thread's copies of the buffers, and the tests that an iteration reads only what it has written.
//!
//! Most buffers fill from their start, so one number tells which elements are written. An element
//! beyond a gap gets a stamp instead, which names the iteration.

use super::assume;
use super::room::Room;
use parac_analysis::model::before_reads;
use parac_analysis::trial::{Buffer, Buffers, replace_stmts};
use parac_analysis::varying::breaks;
use parac_ir::{Block, Expr, ExprKind, For, Stmt, StmtKind, Symbols, Type, VarId, Walk};

/// The most bytes in a copy. An iteration that needs more runs in its turn.
const LARGEST_COPY: i64 = 16 << 20;
const MOST_ELEMENTS: i64 = 4 << 20;
const STAMP: Type = Type::U32;

pub(super) struct Copies<'a> {
    buffers: &'a Buffers,
    all: Vec<Copy>,
    /// The iteration's stamp, which is 1 for the first of a chunk.
    now: VarId,
}

struct Copy {
    ty: Type,
    capacity: i64,
    elements: Expr,
    stamps: Expr,
    /// The iteration has written all the elements below this.
    filled: VarId,
    /// The most that an iteration of the chunk has filled, and where the room notes that.
    reach: (VarId, Expr),
    /// The same for the number of stamps that the chunk has cleared, so that they mean something.
    cleared: (VarId, Expr),
}

/// Whether an `I64` is at least 0 and below a bound that is not negative.
fn is_below(element: &Expr, bound: Expr) -> Expr {
    element.clone().cast(Type::U64).below(bound.cast(Type::U64))
}

fn raise(var: VarId, least: Expr) -> Stmt {
    Stmt::assign(var, Expr::index(var).greatest(least))
}

impl Copy {
    fn element(&self, at: Expr) -> Expr {
        self.elements.clone().element(at, Expr::long(self.ty.bytes()))
    }

    fn stamp(&self, at: Expr) -> Expr {
        self.stamps.clone().element(at, Expr::long(STAMP.bytes()))
    }
}

impl<'a> Copies<'a> {
    pub fn new(buffers: &'a Buffers, room: &mut Room, symbols: &mut Symbols) -> Self {
        let copy = |&Buffer { ty, declared, .. }: &Buffer| {
            let most = MOST_ELEMENTS.min(LARGEST_COPY / ty.bytes());
            let capacity = declared.map_or(most, |it| it.min(most));
            Copy {
                ty,
                capacity,
                filled: symbols.temporary("filled", Type::I64),
                reach: (symbols.temporary("reach", Type::I64), room.word()),
                cleared: (symbols.temporary("cleared", Type::I64), room.word()),
                elements: room.part(capacity * ty.bytes()),
                stamps: room.part(capacity * STAMP.bytes()),
            }
        };
        let all = buffers.all.iter().map(copy).collect();
        Self { buffers, all, now: symbols.temporary("now", STAMP) }
    }

    fn noted(&self) -> impl Iterator<Item = &(VarId, Expr)> {
        self.all.iter().flat_map(|it| [&it.reach, &it.cleared])
    }

    pub fn begin_chunk(&self) -> Block {
        let counts = self.noted().map(|it| Stmt::assign(it.0, Expr::long(0)));
        counts.chain([Stmt::assign(self.now, Expr::zero(STAMP))]).collect()
    }

    pub fn begin_iteration(&self) -> Block {
        let next = Stmt::assign(self.now, Expr::var(self.now, STAMP) + Expr::int(STAMP, 1));
        self.all.iter().map(|it| Stmt::assign(it.filled, Expr::long(0))).chain([next]).collect()
    }

    pub fn end_iteration(&self) -> Block {
        self.all.iter().map(|it| raise(it.reach.0, Expr::index(it.filled))).collect()
    }

    pub fn end_chunk(&self) -> Block {
        self.noted().map(|(var, place)| Stmt::store(place.clone(), Expr::index(*var))).collect()
    }

    /// Gives the program's buffers what the chunk has written. That may include some stores of an
    /// iteration that stopped, which it repeats before it reads them.
    pub fn hand_back(&self, symbols: &mut Symbols) -> Block {
        let loops = self.all.iter().zip(&self.buffers.all).flat_map(|(copy, buffer)| {
            let counter = symbols.temporary("element", Type::I64);
            let at = Expr::index(counter);
            let place = buffer.start.clone().element(at.clone(), Expr::long(buffer.stride));
            let store = vec![Stmt::store(place, copy.element(at.clone()).load(copy.ty))];
            let stamped = Stmt::when(copy.stamp(at).load(STAMP).cast(Type::BOOL), store.clone());
            let [reach, cleared] =
                [&copy.reach, &copy.cleared].map(|it| it.1.clone().load(Type::I64));
            [
                Stmt::counted(counter, Expr::long(0), reach.clone(), 1, store),
                Stmt::counted(counter, reach, cleared, 1, vec![stamped]),
            ]
        });
        loops.collect()
    }

    /// A block that works on the copies, with an `Assume` for each test.
    pub fn tested(&self, block: &[Stmt], symbols: &mut Symbols) -> Block {
        let mut block = replace_stmts(&self.with_tests(block, &[], symbols), &mut |stmt| {
            let StmtKind::Store { address, value } = &stmt.kind else { return None };
            let (copy, at) = self.place(address)?;
            Some(vec![Stmt::store(copy.element(at), value.clone()).at(stmt.span)])
        });
        self.redirect(&mut block[..]);
        block
    }

    fn place(&self, address: &Expr) -> Option<(&Copy, Expr)> {
        self.buffers.place(address).map(|(number, at)| (&self.all[number], at.to_expr()))
    }

    fn in_copy(&self, address: &Expr) -> Option<Expr> {
        let (copy, mut at) = self.place(address)?;
        self.redirect(&mut at);
        Some(copy.element(at))
    }

    /// Has loads and sorts use the copies.
    fn redirect<T: Walk + ?Sized>(&self, code: &mut T) {
        code.replace(&mut |expr| match &expr.kind {
            ExprKind::Load(address) => Some(self.in_copy(address)?.load(expr.ty)),
            _ if Buffers::sorted(expr).is_some() => {
                let mut call = expr.clone();
                *call.operands_mut()[0] = self.in_copy(expr.operands()[0])?;
                call.operands_mut().into_iter().skip(1).for_each(|it| self.redirect(it));
                Some(call)
            }
            _ => None,
        });
    }

    /// The stores to the `filling` addresses need no test.
    fn with_tests(&self, block: &[Stmt], filling: &[&Expr], symbols: &mut Symbols) -> Block {
        let mut tested = Block::new();
        for stmt in block {
            let reads =
                stmt.exprs().into_iter().flat_map(|it| before_reads(it, &|it| self.test_read(it)));
            let (mut tests, mut new): (Block, _) = (reads.collect(), stmt.clone());
            new.blocks_mut().into_iter().for_each(|it| *it = self.with_tests(it, filling, symbols));
            match (&stmt.kind, &mut new.kind) {
                (_, StmtKind::Loop(it)) => it.head.append(&mut tests),
                (StmtKind::Store { address, .. }, _) if !filling.contains(&address) => {
                    tests.extend(self.note_write(address, symbols));
                }
                (StmtKind::For(it), _) => new = self.filling(it, new, symbols),
                _ => {}
            }
            tested.extend(tests.into_iter().chain([new]).map(|it| it.at(stmt.span)));
        }
        tested
    }

    fn test_read(&self, read: &Expr) -> Option<Stmt> {
        if let Some([address, count]) = Buffers::sorted(read) {
            let ((copy, first), count) = (self.place(address)?, count.clone().cast(Type::I64));
            let end = Expr::index(copy.filled) + Expr::long(1);
            return Some(assume(is_below(&first, end.clone()).and(is_below(&count, end - first))));
        }
        let ExprKind::Load(address) = &read.kind else { return None };
        let (copy, at) = self.place(address)?;
        let is_stamped = is_below(&at, Expr::index(copy.cleared.0))
            .and(copy.stamp(at.clone()).load(STAMP).equals(Expr::var(self.now, STAMP)));
        Some(assume(is_below(&at, Expr::index(copy.filled)).or(is_stamped)))
    }

    fn note_write(&self, address: &Expr, symbols: &mut Symbols) -> Block {
        let Some((copy, element)) = self.place(address) else { return Block::new() };
        let [var, counter] = ["element", "stamp"].map(|name| symbols.temporary(name, Type::I64));
        let (at, filled) = (Expr::index(var), Expr::index(copy.filled));
        let next = at.clone() + Expr::long(1);
        let clear = Stmt::store(copy.stamp(Expr::index(counter)), Expr::zero(STAMP));
        let stamp = vec![
            Stmt::counted(counter, Expr::index(copy.cleared.0), next.clone(), 1, vec![clear]),
            raise(copy.cleared.0, next.clone()),
            Stmt::store(copy.stamp(at.clone()), Expr::var(self.now, STAMP)),
        ];
        let note = vec![
            assume(is_below(&at, Expr::long(copy.capacity))),
            Stmt::branch(
                at.clone().equals(filled.clone()),
                vec![Stmt::assign(copy.filled, next)],
                stamp,
            ),
        ];
        vec![Stmt::assign(var, element), Stmt::when(!is_below(&at, filled), note)]
    }

    /// Where a loop fills runs of elements, they are tested once. Else it is the `tested` one.
    fn filling(&self, it: &For, tested: Stmt, symbols: &mut Symbols) -> Stmt {
        let (body, assigned) = (&it.body, it.body.vars_assigned());
        let loads = |part: &Expr| {
            part.any_expr(|it| matches!(it.kind, ExprKind::Load(_) | ExprKind::Call(..)))
        };
        if it.step > 1
            || breaks(body)
            || body.any_stmt(Stmt::is_loop)
            || loads(&it.from)
            || loads(&it.to)
        {
            return tested;
        }
        let (mut addresses, mut fits, mut notes) =
            (Vec::new(), it.from.clone().below(it.to.clone()), Block::new());
        for stmt in body {
            let StmtKind::Store { address, .. } = &stmt.kind else { continue };
            let Some((number, at)) = self.buffers.place(address) else { continue };
            let is_read = body.any_expr(|part| {
                part.operands()
                    .first()
                    .and_then(|it| self.buffers.place(it))
                    .is_some_and(|it| it.0 == number)
            });
            let is_run = at.slope(it.counter).and_then(|it| it.as_constant()) == Some(1);
            let is_fixed = |part: &Expr| part.vars_read().is_disjoint(&assigned) && !loads(part);
            if is_run && !is_read && [&at.to_expr(), &it.from, &it.to].into_iter().all(is_fixed) {
                let [first, end] = [&it.from, &it.to].map(|bound| {
                    let mut at = at.to_expr();
                    at.substitute(it.counter, bound);
                    at
                });
                let Copy { filled, capacity, .. } = self.all[number];
                let joins = is_below(&first, Expr::index(filled) + Expr::long(1));
                fits = fits.and(joins).and(end.clone().at_most(Expr::long(capacity)));
                notes.push(raise(filled, end));
                addresses.push(address);
            }
        }
        if addresses.is_empty() {
            return tested;
        }
        let fill = self.with_tests(body, &addresses, symbols);
        let fill = Stmt::counted(it.counter, it.from.clone(), it.to.clone(), 1, fill);
        Stmt::branch(fits, [vec![fill], notes].concat(), vec![tested])
    }
}
