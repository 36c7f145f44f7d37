//! Lowers PARAC to plain C, as text, so that a body may hold any C.
//!
//! ```c
//! processor(k) { out[k] = x; }
//! ```
//! becomes a call with an environment, and after the enclosing function a function of its own:
//! ```c
//! { union slot env[] = { k, &out, x }; __parac_processor_3(k, body, env, …); }
//!
//! static void body(void *env) { int k = env[0]; double (*out)[9] = env[1]; …  (*out)[k] = x; }
//! ```

mod accesses;
mod clauses;
mod constructs;
mod environment;
mod goals;
mod loops;
mod plans;
mod writer;

use crate::recursion::{GOALS_HEADER, OFFERS};
use crate::splice::top;
use parac_ir::Lines;
use parac_ir::markup::{Bytes, CallTarget, Markup};
use parac_ir::sharing::Sharing;
use std::collections::{BTreeMap, BTreeSet};
use writer::Writer;

pub use plans::method_plans;

pub const PROCESSES_HEADER: &str = include_str!("../../../runtime/processes.h");
const PRELUDE: &str = include_str!("prelude.c");

/// Plain C, and where its parts came from.
#[derive(Default)]
pub struct Lowered {
    pub c: Vec<u8>,
    pub bodies: Vec<OutlinedBody>,
    /// The functions whose spawns may as well be plain calls.
    pub never_waiting: BTreeSet<String>,
    /// Of each `spawn`, with its function.
    pub spawns: Vec<parac_ir::Site>,
    /// By the user's line, the construct that starts on it or the function of `<parac.h>` it calls.
    pub keywords: BTreeMap<u32, String>,
}

pub struct OutlinedBody {
    pub name: String,
    /// The user's function that it was part of.
    pub origin: String,
    pub role: BodyRole,
}

pub enum BodyRole {
    /// Or an `in_order` block.
    Process,
    /// Some iterations of a `parallel_for`. They are the first loop of the function.
    Chunk(Option<Twin>),
}

/// A `parallel_for` that never waits is written as `if (0) LOOP else { hand out chunks }`, with
/// the opposite of its `only_if` in place of the 0. A region made of the serial loop can then stand
/// before the whole statement, and fall back to it.
pub struct Twin {
    pub statement: Bytes,
    /// Whether the user has said that its iterations share something, in order or in a table.
    pub has_serial_part: bool,
}

/// `masked` is the text that the markup describes.
pub fn lower(masked: &[u8], markup: &Markup, sharing: &Sharing) -> Lowered {
    let lines = Lines::new(masked);
    let mut writer = Writer::new(masked, &lines, markup, sharing);
    let (start, resume) = top(masked);
    let mut position = start as u32;
    writer.verbatim(0..position);
    writer.put(format!("# 1 \"<parac>\" 3\n{PROCESSES_HEADER}\n{PRELUDE}\n"));
    if writer.is_for_ranks() {
        writer.put(plans::GATE);
    }
    if !markup.spawns.is_empty() {
        writer.put(format!("{GOALS_HEADER}\nenum {{ {OFFERS} = 1 }};\n"));
    }
    writer.put(resume);
    for routine in &markup.routines {
        writer.verbatim(position..routine.bytes.start);
        writer.routine(routine);
        position = routine.bytes.end;
    }
    writer.verbatim(position..masked.len() as u32);
    if writer.is_for_ranks() {
        writer.plans();
    }
    let calls = markup.calls.iter().filter(|it| it.target == CallTarget::Runtime);
    let calls =
        calls.map(|it| (it.bytes.start, it.name.trim_start_matches('_').trim_end_matches("_at_3")));
    let constructs = markup.constructs.iter().map(|it| (it.keyword.start, it.kind.keyword()));
    let spawns = markup.spawns.iter().map(|it| (it.keyword.start, "spawn"));
    let keywords = calls
        .chain(constructs)
        .chain(spawns)
        .map(|(at, word)| (lines.at(at).number, word.to_owned()));
    Lowered {
        keywords: keywords.collect(),
        never_waiting: sharing.never_waiting.clone(),
        ..writer.lowered
    }
}
