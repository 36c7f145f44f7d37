//! An `ASSOCIATE` within a nest is its body with the selectors in place of the names.

use super::Writer;
use super::statements::changed;
use crate::Lifting;
use crate::syntax::expr::{Argument, Expr};
use crate::syntax::substitution::Substitution;
use crate::syntax::tree::Stmt;
use std::collections::BTreeSet;

impl Writer<'_, '_> {
    pub fn associate(&mut self, pairs: &[(String, Expr)], body: &[Stmt]) -> Lifting<()> {
        let changed = changed(body);
        for (name, selector) in pairs {
            if !self.can_stand_for(name, selector, &changed) {
                return Err(format!("an `ASSOCIATE` of `{name}` with `{selector}`"));
            }
        }
        let body = Substitution(pairs).block(body);
        self.block(&body.ok_or("an `ASSOCIATE` around a statement that parac leaves to gfortran")?)
    }

    /// Whether the selector means throughout the body what it means at its start.
    fn can_stand_for(&self, name: &str, selector: &Expr, changed: &BTreeSet<String>) -> bool {
        // gfortran writes out a power by a literal, and need not do so for a name.
        if self.constant(selector).is_some() {
            return false;
        }
        let is_steady = |it: &Expr| {
            let is_scalar = |it: &Expr| match it {
                Expr::Path(parts) => self.scope.rank(parts) == Some(0),
                other => !matches!(other, Expr::Unknown(_)),
            };
            !it.has_call()
                && it.all().into_iter().all(is_scalar)
                && it.mentions().is_disjoint(changed)
        };
        let Expr::Path(parts) = selector else { return is_steady(selector) };
        let Some(path) = self.scope.follow(parts) else { return false };
        let is_subscript = |it: &Argument| it.value().is_some_and(is_steady);
        let last = parts.len() - 1;
        let is_one = |at: usize| match &parts[at].arguments {
            Some(all) => !path[at].dimensions.is_empty() && all.iter().all(is_subscript),
            None => path[at].dimensions.is_empty() || at == last,
        };
        // The nest lists the scalars that it assigns by their own names.
        let is_in_array = path.iter().any(|it| !it.dimensions.is_empty());
        (0..=last).all(is_one) && (is_in_array || !changed.contains(name))
    }
}
