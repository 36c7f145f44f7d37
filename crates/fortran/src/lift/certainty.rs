//! The call site works before the nest, so it may do what the original never would. It reads `p%x`,
//! and no test tells it whether `p` dangles. It computes `log(x)`, which may raise an exception.

use super::Writer;
use super::trips::Trips;
use crate::Lifting;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Certainty {
    /// How often each construct around the code at hand runs it. That of a branch is a guess.
    pub around: Vec<Trips>,
    /// Whether an earlier jump may pass over the code at hand.
    pub has_jumped: bool,
    followed: BTreeSet<String>,
}

impl Writer<'_, '_> {
    /// Writes code that may not run.
    pub fn perhaps<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.nest.certainty.around.push(Trips::Guessed);
        let written = write(self);
        self.nest.certainty.around.pop();
        written
    }

    /// Lets the call site read the components of a pointer's target.
    pub fn follow_pointer(&mut self, pointer: String) -> Lifting<()> {
        let is_sure = self.nest.certainty.followed.contains(&pointer) || self.surely_runs();
        if !is_sure {
            return Err(format!(
                "the pointer `{pointer}`, which may be undefined where the loop does not use it"
            ));
        }
        self.nest.certainty.followed.insert(pointer);
        Ok(())
    }

    /// Lets the call site compute in floating point, unless the file could see an exception's flag.
    pub fn may_compute_early(&mut self) -> bool {
        self.nest.interface.computes_early = true;
        !self.nest.program.uses_ieee || self.surely_runs()
    }

    /// Whether the original reaches the code at hand, once the call site's guards hold.
    fn surely_runs(&mut self) -> bool {
        let Certainty { around, has_jumped, .. } = &self.nest.certainty;
        !has_jumped
            && around.clone().into_iter().all(|trips| match trips {
                Trips::Known(count) => count > 0,
                Trips::Computed(count) => self.add_guard(format!("{count} > 0")),
                Trips::Guessed => false,
            })
    }
}
