//! How is it spelled in C? This crate formats regions, and decides nothing about them.
//!
//! ```c
//! for (i = 0; i < n; i++) a[i] = 0;
//! ```
//! becomes, on the same line, with the new functions at the end of the file,
//! ```c
//! { long out; if (__parac_entry0(n, a, &out)) { i = out; } else { for (i = 0; i < n; i++) a[i] = 0; } }
//! ```
//!
//! The result is preprocessed C for any `-std` from `c89` on. It must be compiled with `-w` and
//! `-ffp-contract=off`, for the processor family that parac itself runs on.

pub mod charges;
mod checks;
mod code;
mod entry;
mod expr;
mod folding;
mod function;
mod guard;
mod itinerary;
pub mod language;
mod loan;
mod look_ahead;
mod masked;
mod math;
mod outline;
mod prelude;
mod pure;
pub mod recursion;
mod scope;
mod splice;
mod spread;
mod statics;
mod stmt;
mod target;
mod vector;

pub use checks::insert_checks;
pub use loan::{Lent, Loan};
pub use prelude::scalar_type;
pub use splice::rewrite;
pub use target::Compiler;
