//! What is this loop, underneath? Calls are inlined, scalars leave memory, loops get counters, and
//! subscripts become expressions of those counters. Nothing here makes anything parallel.
//!
//! `pipeline` lists the rewrites, one a file.

mod address;
mod buffers;
mod callee;
mod contest;
mod counted;
mod dead;
mod def_use;
mod draft;
mod effects;
mod entry;
mod error_paths;
mod extract;
mod fields;
mod foldable;
mod fuse;
mod induction;
mod inline;
mod jumps;
mod known_calls;
mod lazy;
mod library;
mod look_ahead;
mod offsets;
mod partials;
mod pipeline;
mod promote;
mod propagate;
mod ranges;
mod recurrence;
mod reshape;
mod rotate;
mod screen;
mod selects;
mod simplify;
mod sink;
mod stable;
mod stretch;
mod summary;
mod targets;
mod transfers;
mod trip_count;
mod unroll;
mod updates;
mod variation;
mod webs;

pub use extract::Extractor;
pub use known_calls::with_known_calls;
