//! Iterations that run on trial, and take effect in their turn.
//!
//! ```text
//! while some are left:                       a round
//!   for each chunk, on the next free thread:
//!     run it ahead, until an iteration must stop
//!     in turn: replay the log, hand back the buffers, and run what is left of the chunk
//!   choose the next round's chunks by how full the logs became
//! ```

mod copies;
mod doubt;
mod log;
mod rehearsal;
mod room;

use crate::lowering::{Lowering, Scope};
use crate::points::Marked;
use copies::Copies;
use doubt::Doubt;
use log::Log;
use parac_analysis::band::Row;
use parac_analysis::model::{Level, StmtId};
use parac_analysis::product::hold;
use parac_analysis::trial::{Trial, replace_stmts};
use parac_ir::{Block, Expr, Interval, Iterations, Loop, MachineFact, Stmt, StmtKind, Tasks};
use parac_ir::{Technique, Type, VarId, Walk, Wavefront};
use room::Room;

/// The turns of a round, for each thread. Threads idle for about half a turn at its end.
const TURNS_EACH: i64 = 32;
/// The same where the caller applies them all afterwards, so that each needs a room.
const HELD_TURNS_EACH: i64 = 4;
/// Chunks are cut so that the whole loop has at least this many for each thread.
const CHUNKS_EACH: i64 = 64;
const LONGEST_CHUNK: i64 = 1 << 20;
/// How much longer the chunks may be than those of the round before.
const GROWTH: i64 = 8;
const MOST_UNROLLED: i64 = 16;

/// The variables of one loop's generated code.
struct Turns<'a> {
    trial: &'a Trial,
    level: Level,
    room: Room,
    log: Log<'a>,
    copies: Copies<'a>,
    /// The chunk.
    side: Interval,
    /// Where a room notes its first iteration that has not run to its end.
    resumed: Expr,
    /// Where a round notes its longest log, and how many iterations had to run in turn.
    longest: Expr,
    lost: Expr,
    stopped: VarId,
    /// The first iteration of the round.
    next: VarId,
    doubt: Option<Doubt>,
}

fn while_loop(condition: Expr, body: Block) -> Stmt {
    let (init, head, step) = Default::default();
    let iterations = Iterations::InOrder;
    StmtKind::Loop(Loop { init, head, condition, body, step, iterations, test_at: None }.into())
        .into()
}

fn assume(condition: Expr) -> Stmt {
    StmtKind::Assume(condition).into()
}

/// The body of a loop, which leaves that loop at the first assumption that fails.
fn stopping(body: &[Stmt], flag: VarId) -> Block {
    let leave = || Stmt::from(StmtKind::Break);
    replace_stmts(body, &mut |stmt| match &stmt.kind {
        StmtKind::Assume(condition) => {
            let stop = vec![Stmt::assign(flag, Expr::truth(true)), leave()];
            Some(vec![Stmt::when(!condition.clone(), stop)])
        }
        _ if stmt.is_loop() && stmt.any_stmt(|it| matches!(it.kind, StmtKind::Assume(_))) => {
            let mut inner = stmt.clone();
            inner.blocks_mut().into_iter().for_each(|it| *it = stopping(it, flag));
            Some(vec![inner, Stmt::when(Expr::var(flag, Type::BOOL), vec![leave()])])
        }
        _ => None,
    })
}

/// Writes out the short loops of one plain statement, as the back end may in the original.
fn unrolled(block: &[Stmt]) -> Block {
    replace_stmts(block, &mut |stmt| {
        let StmtKind::For(it) = &stmt.kind else { return None };
        let ([only], from, to) = (&it.body[..], it.from.as_int()?, it.to.as_int()?) else {
            return None;
        };
        let trip = |at| {
            let mut trip = only.clone();
            trip.substitute(it.counter, &Expr::long(at));
            trip
        };
        let is_plain = matches!(only.kind, StmtKind::Assign(..) | StmtKind::Store { .. });
        (is_plain && to.saturating_sub(from) <= MOST_UNROLLED)
            .then(|| (from..to).step_by(it.step as usize).map(trip).collect())
    })
}

impl Lowering<'_> {
    pub fn trial(&mut self, id: StmtId, scope: &Scope) -> Block {
        let model = self.model;
        let (trial, level) = (model.trial.as_ref().expect("a trial"), model[id].nest.levels[0]);
        self.note(&[id], Technique::Threads);
        self.note(&[id], Technique::Turns);
        if !trial.buffers.all.is_empty() {
            self.note(&[id], Technique::PrivateArrays);
        }
        let mut room = Room::new(&mut self.symbols);
        let first_room = self.symbols.read(self.arena);
        let [longest, lost, due, failures] =
            [(); 4].map(|()| first_room.clone().offset(room.take(8)));
        let mut block = Block::new();
        let (from, to) = self.row_range(&Row::of_counter(&[id], level.counter), &[id], scope);
        let (from, to) = (self.bind(&mut block, "from", from), self.bind(&mut block, "to", to));
        let next = self.counter("next");
        let turns = Turns {
            next,
            doubt: self.doubt(&from, next, [due, failures]),
            resumed: room.word(),
            copies: Copies::new(&trial.buffers, &mut room, &mut self.symbols),
            log: Log::new(trial, &mut room, &mut self.symbols, self.options),
            side: self.interval(),
            stopped: self.symbols.temporary("stopped", Type::BOOL),
            trial,
            level,
            room,
            longest,
            lost,
        };
        let rooms_each = if trial.has_ordered_calls() { HELD_TURNS_EACH } else { 1 };
        self.arena_needs.push(Expr::long(rooms_each * turns.room.bytes()));

        let work = [self.rehearse(&turns, &from, &to), self.rounds(&turns, &from, &to, scope)];
        block.push(Stmt::when(from.below(to), work.concat()));
        block
    }

    fn rounds(&mut self, turns: &Turns, from: &Expr, to: &Expr, scope: &Scope) -> Block {
        let (long, step, mut block) = (Expr::long, Expr::long(turns.level.step), Block::new());
        let worth = self.bind(&mut block, "worth", self.threads_for_tasks(self.serial_cycles()));
        let threads = worth.clone().least(Expr::machine(MachineFact::Threads));
        let threads = self.bind(&mut block, "threads", threads);
        let chunks = worth.clone().least(threads.clone() * long(CHUNKS_EACH));
        let most =
            (to.clone() - from.clone()).ceil_div(chunks * step.clone()).least(long(LONGEST_CHUNK));
        let most = self.bind(&mut block, "most", most);
        let (next, size) = (turns.next, self.counter("size"));
        // Once most iterations stop, the rest of the loop is one chunk that is not tried.
        let trusted = self.symbols.temporary("trusted", Type::BOOL);
        let (first, length, is_trusted) =
            (Expr::index(next), Expr::index(size), self.symbols.read(trusted));

        let mut round =
            [&turns.longest, &turns.lost].map(|it| Stmt::store(it.clone(), long(0))).to_vec();
        let left = to.clone() - first.clone();
        let span = is_trusted.clone().select(length.clone() * step, left.clone());
        let span = self.bind(&mut round, "span", span);
        let each = if turns.trial.has_ordered_calls() { HELD_TURNS_EACH } else { TURNS_EACH };
        let each = turns.doubt.as_ref().map_or(long(each), |it| it.turns_each(each));
        let count = left.ceil_div(span.clone()).least(threads.clone() * each);
        let count = self.bind(&mut round, "count", count);
        let Interval { low, high } = turns.side;
        let enter = |chunk: VarId| {
            vec![
                Stmt::assign(low, first.clone() + Expr::index(chunk) * span.clone()),
                Stmt::assign(high, (Expr::index(low) + span.clone()).least(to.clone())),
            ]
        };
        round.extend(self.round(turns, &enter, [&count, &threads, &is_trusted], scope));

        let lost = turns.lost.clone().load(Type::I64);
        let is_hopeless =
            length.clone().equals(long(1)).and(count.clone().below(lost.clone() * long(2)));
        round.extend(turns.doubt.iter().flat_map(|it| it.after_round(&count)));
        let fitting = (length.clone() * long(turns.log.best_bytes))
            .floor_div(turns.longest.clone().load(Type::I64).greatest(long(1)));
        let grown = fitting.least(length.clone() * long(GROWTH)).least(most);
        let resized = lost.equals(long(0)).select(grown, length.floor_div(long(GROWTH)));
        round.extend([
            Stmt::assign(next, first.clone() + count * span),
            Stmt::assign(trusted, !is_hopeless),
            Stmt::assign(size, resized.greatest(long(1))),
        ]);
        block.extend(turns.doubt.iter().flat_map(Doubt::begin));
        block.extend([
            Stmt::assign(next, from.clone()),
            Stmt::assign(size, long(1)),
            Stmt::assign(trusted, long(1).below(worth)),
            while_loop(first.below(to.clone()), round),
        ]);
        block
    }

    /// `enter` sets the bounds of the chunk with a number.
    fn round(
        &mut self,
        turns: &Turns,
        enter: &dyn Fn(VarId) -> Block,
        [count, threads, is_trusted]: [&Expr; 3],
        scope: &Scope,
    ) -> Block {
        let [chunk, column, worker] = ["chunk", "column", "worker"].map(|it| self.counter(it));
        let (own, arena) = (Expr::index(worker), self.symbols.read(self.arena));
        let inside = Scope { worker: own.clone(), slot: own.clone(), ..scope.clone() };
        let ahead = self.ahead(turns, is_trusted, &inside);
        let in_turn = self.in_turn(turns, is_trusted);
        let (count, threads) = (count.clone(), threads.clone());
        if turns.trial.has_ordered_calls() {
            let entry = [enter(chunk), vec![turns.room.enter(arena, Expr::index(chunk))]].concat();
            let applied = [entry.clone(), self.gathering(in_turn, scope)].concat();
            let body = [entry, ahead].concat();
            let tried = Tasks {
                index: chunk,
                worker,
                count: count.clone(),
                threads,
                body,
                precedence: None,
            };
            let applied = Stmt::counted(chunk, Expr::long(0), count, 1, applied);
            return vec![StmtKind::Tasks(tried.into()).into(), applied];
        }
        let is_ahead = Expr::index(column).equals(Expr::long(0));
        let parts = Stmt::branch(is_ahead, ahead, self.gathering(in_turn, &inside));
        let body = [enter(chunk), vec![turns.room.enter(arena, own), parts]].concat();
        let (row, rows, columns) = (chunk, count, Expr::long(2));
        let grid = Wavefront { row, column, worker, rows, columns, free_columns: 1, threads, body };
        vec![StmtKind::Wavefront(grid.into()).into()]
    }

    /// Tries a chunk. An iteration that stops leaves nothing in the log or in a reduction.
    fn ahead(&mut self, turns: &Turns, is_trusted: &Expr, scope: &Scope) -> Block {
        let Turns { trial, level, log, copies, stopped, .. } = turns;
        let [low, high] = [turns.side.low, turns.side.high].map(Expr::index);
        let mut work = unrolled(&log.appending(&copies.tested(&trial.ahead, &mut self.symbols)));
        let mut marked = Marked::new();
        self.mark_inner_loops(trial.statement, &mut work, &mut marked);
        let (assigned, model) = (work.vars_assigned(), self.model);
        let reductions =
            model.reductions.iter().map(|it| it.var).filter(|it| assigned.contains(it));
        let (mut save, mut restore) = (Block::new(), Block::new());
        for var in reductions.chain([log.cursor]) {
            let value = self.symbols.read(var);
            restore.push(Stmt::assign(var, self.bind(&mut save, "before", value)));
        }
        let resume = self.counter("resume");
        let ended = Stmt::assign(resume, Expr::index(level.counter) + Expr::long(level.step));
        let body = [
            save,
            vec![assume(log.has_room())],
            copies.begin_iteration(),
            self.instance(turns, work),
            copies.end_iteration(),
            vec![ended],
        ];
        let end = is_trusted.clone().select(high, low.clone());
        let tried = vec![
            log.rewind(),
            Stmt::assign(resume, low.clone()),
            Stmt::assign(*stopped, Expr::truth(false)),
            turns.over(low, end, stopping(&body.concat(), *stopped)),
            Stmt::when(self.symbols.read(*stopped), restore),
            Stmt::store(turns.resumed.clone(), Expr::index(resume)),
            log.close(),
        ];
        let chunk =
            self.gathering([copies.begin_chunk(), tried, copies.end_chunk()].concat(), scope);
        self.in_each_width(chunk, &marked)
    }

    fn in_turn(&mut self, turns: &Turns, is_trusted: &Expr) -> Block {
        let (model, Turns { trial, log, longest, lost, .. }) = (self.model, turns);
        let (resumed, high) = (turns.resumed.clone().load(Type::I64), Expr::index(turns.side.high));
        let left = (high.clone() - resumed.clone()).greatest(Expr::long(0));
        let mut block = vec![
            Stmt::store(longest.clone(), longest.clone().load(Type::I64).greatest(log.length())),
            Stmt::store(
                lost.clone(),
                lost.clone().load(Type::I64) + left.ceil_div(Expr::long(turns.level.step)),
            ),
        ];
        let mut work = log.replay(&mut self.symbols);
        self.release(trial.statement, &mut work[..]);
        work.extend(turns.copies.hand_back(&mut self.symbols));
        let rest = self.instance(turns, model[trial.statement].body.clone());
        let mut work = match &turns.doubt {
            Some(doubt) => doubt.turn(turns, is_trusted, work, rest),
            None => [work, vec![turns.over(resumed, high, rest)]].concat(),
        };
        // Sums stay in registers.
        for &array in trial.in_order.iter().filter(|&&it| model.is_scratch(it)) {
            let Some(access) = model.accesses_by(trial.statement).find(|it| it.array == array)
            else {
                continue;
            };
            let held =
                self.bind(&mut block, "held", access.address.clone().load(Type::of(access.scalar)));
            hold(&mut work, &access.address, &held);
            work.push(Stmt::store(access.address.clone(), held));
        }
        [block, work].concat()
    }

    /// Some form of the loop's body, for the values of the counter at which the program runs it.
    fn instance(&mut self, turns: &Turns, mut body: Block) -> Block {
        let id = turns.trial.statement;
        self.release(id, &mut body[..]);
        vec![Stmt::when(self.model[id].nest.domain.to_expr(), body)]
    }
}

impl Turns<'_> {
    fn over(&self, from: Expr, to: Expr, body: Block) -> Stmt {
        Stmt::counted(self.level.counter, from, to, self.level.step, body).at(self.level.span)
    }
}
