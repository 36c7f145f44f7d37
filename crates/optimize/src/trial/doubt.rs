//! Gives up a wrong guess that an array is a buffer, so that the original code runs, with the
//! regions of its inner loops.
//!
//! The first round is short, and its turns wait until some iteration has run to its end. If none
//! does, the original can start over. A thread that has given up, then or later, tries no more.

use super::Turns;
use crate::guard::require;
use crate::lowering::Lowering;
use parac_ir::{Block, Expr, Object, Stmt, Type, VarId};

/// The iterations of the first round, for each thread.
const FIRST_TURNS_EACH: i64 = 2;
/// A round of fewer chunks that mostly stop says nothing of later runs.
const FEWEST_WITNESSES: i64 = 4;

pub(super) struct Doubt {
    given_up: Expr,
    /// The loop's first iteration.
    from: Expr,
    is_first_round: Expr,
    /// Where the turns note the first iteration that has not taken effect.
    due: Expr,
    /// Where they count the chunks of a round whose first iteration stopped.
    failures: Expr,
    /// The counter of a turn's two parts, which share one copy of the loop's body.
    part: VarId,
    can_start_over: bool,
}

impl Lowering<'_> {
    /// The first test of the guard, if the region makes such a guess.
    pub fn unless_given_up(&mut self) -> Block {
        let guess = self.model.trial.as_ref().filter(|it| !it.buffers.all.is_empty());
        self.given_up =
            guess.map(|_| Expr::address(self.symbols.add_object(Object::lasting_byte())));
        self.given_up.iter().map(|it| require(!it.clone().load(Type::BOOL))).collect()
    }

    pub(super) fn doubt(
        &mut self,
        from: &Expr,
        next: VarId,
        [due, failures]: [Expr; 2],
    ) -> Option<Doubt> {
        Some(Doubt {
            given_up: self.given_up.clone()?,
            from: from.clone(),
            is_first_round: Expr::index(next).equals(from.clone()),
            due,
            failures,
            part: self.counter("part"),
            can_start_over: self.model.trial.as_ref()?.can_start_over,
        })
    }
}

impl Doubt {
    pub fn begin(&self) -> Block {
        vec![Stmt::store(self.due.clone(), self.from.clone()), self.forget_failures()]
    }

    pub fn turns_each(&self, usual: i64) -> Expr {
        self.is_first_round.clone().select(Expr::long(FIRST_TURNS_EACH), Expr::long(usual))
    }

    fn may_start_over(&self) -> Expr {
        Expr::truth(self.can_start_over)
            .and(self.due.clone().load(Type::I64).equals(self.from.clone()))
    }

    fn forget_failures(&self) -> Stmt {
        Stmt::store(self.failures.clone(), Expr::long(0))
    }

    /// A turn that may wait, or else first makes up for those that have. `tried` applies what ran
    /// ahead, and `body` is that of the source.
    pub fn turn(&self, turns: &Turns, is_trusted: &Expr, tried: Block, body: Block) -> Block {
        let [low, high] = [turns.side.low, turns.side.high].map(Expr::index);
        let [due, resumed, failures] =
            [&self.due, &turns.resumed, &self.failures].map(|it| it.clone().load(Type::I64));
        let has_failed = is_trusted.clone().and(resumed.clone().equals(low.clone()));
        let note = Stmt::store(self.failures.clone(), failures + Expr::long(1));
        let waits = has_failed.clone().and(self.may_start_over());
        let is_own = Expr::index(self.part).equals(Expr::long(1));
        let from = is_own.clone().select(resumed, due);
        let to = is_own.clone().select(high.clone(), low);
        let parts = vec![Stmt::when(is_own, tried), turns.over(from, to, body)];
        let turn = vec![
            Stmt::counted(self.part, Expr::long(0), Expr::long(2), 1, parts),
            Stmt::store(self.due.clone(), high),
        ];
        vec![Stmt::when(has_failed, vec![note]), Stmt::when(!waits, turn)]
    }

    pub fn after_round(&self, count: &Expr) -> Block {
        let give_up = Stmt::store(self.given_up.clone(), Expr::truth(true));
        let is_wrong = Expr::long(FEWEST_WITNESSES)
            .at_most(count.clone())
            .and(count.clone().below(self.failures.clone().load(Type::I64) * Expr::long(2)));
        vec![
            Stmt::when(is_wrong.or(self.may_start_over()), vec![give_up]),
            require(!self.may_start_over()),
            self.forget_failures(),
        ]
    }
}
