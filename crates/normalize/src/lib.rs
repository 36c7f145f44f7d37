//! What is this loop, underneath? Calls are inlined, scalars leave memory, loops get counters, and
//! subscripts become expressions of those counters. Nothing here makes anything parallel.
//!
//! `pipeline` lists the rewrites, one a file.

mod address;
mod buffers;
mod callbacks;
mod callee;
mod companions;
mod complex;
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
mod growth;
mod holders;
mod induction;
mod inline;
mod jumps;
mod known_calls;
mod last_values;
mod lazy;
mod library;
mod look_ahead;
mod offsets;
mod open_order;
mod partials;
mod pipeline;
mod portions;
mod promote;
mod propagate;
mod ranges;
mod reasons;
mod recurrence;
mod reshape;
mod rotate;
mod screen;
mod selects;
mod simplify;
mod sink;
mod skeleton;
mod stable;
mod stand_ins;
mod stretch;
mod strings;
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
pub use library::{CUSTOMIZERS, has_plain_state};
