//! The call site reads `p%x` before the nest, and no test tells it whether `p` dangles. So it
//! follows a pointer only where the original surely would.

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
        let Certainty { around, has_jumped, followed } = &self.nest.certainty;
        let is_sure = followed.contains(&pointer)
            || !has_jumped
                && around.clone().into_iter().all(|trips| match trips {
                    Trips::Known(count) => count > 0,
                    Trips::Computed(count) => self.add_guard(format!("{count} > 0")),
                    Trips::Guessed => false,
                });
        if !is_sure {
            return Err(format!(
                "the pointer `{pointer}`, which may be undefined where the loop does not use it"
            ));
        }
        self.nest.certainty.followed.insert(pointer);
        Ok(())
    }
}
