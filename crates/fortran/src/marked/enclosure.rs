//! The names of the `BLOCK`, `ASSOCIATE` and `SELECT TYPE` constructs around a loop.

use super::flow::{Names, declared_by};
use super::sharing::{Sharing, Subject};
use crate::Lifting;
use crate::names::program::Procedure;
use crate::syntax::tree::{Other, Scoping, Stmt};
use crate::syntax::units::Specification;

#[derive(Clone, Default)]
pub struct Enclosure {
    /// They may mean something else than in their procedure.
    pub hidden: Names,
    /// They may stand for each other.
    aliased: Names,
}

impl Enclosure {
    /// None if the construct has names that cannot be listed.
    pub fn within(&self, procedure: &Procedure, stmt: &Stmt, it: &Other) -> Option<Self> {
        let mut inside = self.clone();
        inside.hidden.extend(declared_by(procedure, stmt));
        match &it.scoping {
            Some(Scoping::Block(specifications)) => {
                let is_use = |it: &Specification| matches!(it, Specification::Plain(text) if text.starts_with("use"));
                (!specifications.iter().any(is_use)).then_some(())?;
                inside.hidden.extend(it.mentions.clone());
            }
            None if !it.text.starts_with("select") => return None,
            _ => inside.aliased.extend(it.mentions.clone()),
        }
        Some(inside)
    }

    pub fn check(&self, subject: &Subject, sharing: &Sharing) -> Lifting<()> {
        if let Some(name) = sharing.changed().find(|it| self.aliased.contains(*it)) {
            return Err(format!(
                "it changes `{name}`, which has another name in the construct around it"
            ));
        }
        let is_known = |name: &&String| {
            !self.hidden.contains(*name)
                || subject.is_counter(name)
                || subject.clauses.private.contains(*name)
        };
        sharing.changed().find(|it| !is_known(it)).map_or(Ok(()), |name| {
            Err(format!("it changes `{name}` of the `BLOCK` around it; list it as private, or declare it outside"))
        })
    }
}
