//! Charges for the simulator, in the user's own text.
//!
//! ```c
//! for (…) body    =>    for (…) if (__parac_cycles_3 += 7, 0); else body
//! ```

use crate::splice::top;
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// After the opening brace.
    Function,
    /// Before the loop's body.
    Iteration,
}

/// Each charge is an offset, what is there, and cycles.
pub fn charge(text: &[u8], charges: BTreeSet<(u32, Place, u64)>) -> Vec<u8> {
    let (mut copied, resume) = top(text);
    let mut out = [&text[..copied], b"extern unsigned long __parac_cycles_3;\n", resume].concat();
    for (offset, place, cycles) in charges {
        out.extend(&text[copied..offset as usize]);
        out.extend(
            match place {
                Place::Function => format!(" __parac_cycles_3 += {cycles};"),
                Place::Iteration => format!(" if (__parac_cycles_3 += {cycles}, 0); else "),
            }
            .bytes(),
        );
        copied = offset as usize;
    }
    out.extend(&text[copied..]);
    out
}
