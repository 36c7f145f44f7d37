//! A small, safe wrapper over libisl.
//!
//! Every unknown is a named [`Dim`], so a [`Set`] is just a formula: a statement's domain, a
//! dependence and a condition on the sizes are all of one type, and combine with no bookkeeping
//! of spaces. Only [`scan`] and [`outer_band`] turn names into isl's positional dimensions.
//!
//! All calls happen inside [`with_quota`].
#![allow(unsafe_code)]

mod ast;
mod context;
mod dim;
mod enclosure;
mod schedule;
mod set;
mod term;

#[allow(nonstandard_style, dead_code, clippy::all)]
mod ffi {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

pub use ast::{Node, Scanned, scan};
pub use context::{Failure, with_quota};
pub use dim::Dim;
pub use enclosure::Enclosure;
pub use schedule::{Edge, Instances, outer_band};
pub use set::Set;
pub use term::Term;
