//! An element that is replaced only by a better value is stored either way, which makes the loops
//! around it a product of tables.
//!
//! ```text
//! if (d(i, j) > x) d(i, j) = x     =>     d[..] = d[..] > x ? x : d[..]
//! ```

use super::{Binding, Writer};
use crate::Lifting;
use crate::syntax::expr::Expr;
use crate::syntax::tree::{Arm, Kind, Stmt};

/// In fewer loops there is no product, and a masked store does as well.
const LEAST_LOOPS: usize = 3;
const SYS_FUTEX: u32 = if cfg!(target_arch = "x86_64") { 202 } else { 98 };
/// `FUTEX_WAKE_OP_PRIVATE`, and its operation of adding 0.
const WAKE_AND_ADD_NOTHING: (u32, u32) = (133, 1 << 28);

impl Writer<'_, '_> {
    /// Tells whether the `IF` was of this kind.
    pub fn update(&mut self, stmt: &Stmt, arms: &[Arm]) -> Lifting<bool> {
        let [(Some(test @ Expr::Binary("<" | "<=" | ">" | ">=", left, right)), body)] = arms else {
            return Ok(false);
        };
        let [Stmt { kind: Kind::Assign(place @ Expr::Path(parts), value), label: None, .. }] =
            &body[..]
        else {
            return Ok(false);
        };
        let is_contest =
            [(left, right), (right, left)].iter().any(|it| **it.0 == *place && **it.1 == *value);
        if !is_contest || self.loops.len() < LEAST_LOOPS || !self.is_root() {
            return Ok(false);
        }
        let Binding::Array(array) = self.binding(parts)? else { return Ok(false) };
        // A dummy may be a constant, in memory that cannot be written. The kernel finds out.
        if !array.is_local {
            let (call, operation) = WAKE_AND_ADD_NOTHING;
            let word = format!("(long){} & -4L", array.name);
            self.nest.interface.conditions.insert(format!(
                "syscall({SYS_FUTEX}, {word}, {call}L, 0L, 0L, {word}, {operation}L) >= 0"
            ));
        }
        let (test, value, target) =
            (self.test(test)?, self.value(value)?, self.target(parts, true)?);
        self.write(
            stmt,
            &format!("{0} = {test} ? {1} : {0};", target.text, value.assigned_to(&target)?),
        );
        Ok(true)
    }
}
