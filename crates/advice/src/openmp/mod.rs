//! Takes a switched-off OpenMP loop pragma at its word, by saying the same in PARAC.
//!
//! ```c
//! #pragma omp parallel for private(j) reduction(+: sum)
//! for (i = 0; i < n; i++) sum += f(i, &j);
//! ```
//! becomes
//! ```c
//! parallel_for (i = 0; i < n; i++) private(j) { { __auto_type t = f(i, &j); in_order { sum += t; } } }
//! ```
//!
//! OpenMP promises less than the serial build's result, so a loop is refused wherever the two
//! could differ.

mod directive;
mod hazards;
mod ordered;
mod unseen;
mod variables;

use crate::{Edits, File};
use directive::{Clauses, Directive};
use parac_analysis::processes::counted;
use parac_ir::markup::{Bytes, SourceLoop, VariableId};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use unseen::Unseen;

/// A loop whose iterations a pragma shares among threads.
pub struct Claim {
    pub file: String,
    pub lines: RangeInclusive<u32>,
    /// What makes it a `parallel_for`, or why parac does not take the pragma's word.
    pub edits: Result<Edits, Refusal>,
}

/// A clause that completes "the loop stays serial:".
pub type Refusal = String;

/// Whether the work must pay for putting a part of each iteration off.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Price {
    Counts,
    Ignored,
}

/// One loop under judgement.
struct Shared<'a> {
    file: &'a File<'a>,
    source: &'a SourceLoop,
    counter: VariableId,
    /// The statement of its `parallel` directive, which may be the loop itself.
    team: Bytes,
    clauses: Clauses,
}

/// Those of the outermost such loops, in the order of the text. `sources` has the text of each of
/// the user's files.
pub fn claims(file: &File, sources: &BTreeMap<String, Vec<u8>>, price: Price) -> Vec<Claim> {
    let (mut claims, mut taken_until) = (Vec::new(), 0);
    let unseen = Unseen::new(sources);
    for source in file.loops_in(&(0..u32::MAX)) {
        let keyword = file.token(source.bytes.start);
        if keyword.start < taken_until || !is_shared(file, source) {
            continue;
        }
        let edits = Shared::new(file, source).and_then(|it| it.edits(&unseen, price));
        if edits.is_ok() {
            taken_until = source.bytes.end;
        }
        let lines = file.line(keyword.start)..=file.line(source.bytes.end);
        claims.push(Claim { file: file.name_at(keyword.start), lines, edits });
    }
    claims
}

fn own_directives<'a>(file: &'a File, source: &SourceLoop) -> Vec<Directive<'a>> {
    Directive::all_in(file, source.bytes.start..file.token(source.bytes.start).start)
}

fn is_shared(file: &File, source: &SourceLoop) -> bool {
    own_directives(file, source).iter().any(Directive::shares_a_loop)
}

impl<'a> Shared<'a> {
    fn new(file: &'a File<'a>, source: &'a SourceLoop) -> Result<Self, Refusal> {
        let counting = counted(&file.effects, source)
            .map_err(|_| "it does not count to a bound that its body leaves alone")?;
        let start = file.token(source.bytes.start).start;
        let earlier = Directive::all_in(file, file.markup.leading_to(start));
        let around = earlier.iter().rev().filter(|it| it.governed(file).contains(&start));
        let mut clauses = Clauses::default();
        for directive in around {
            clauses.add(directive)?;
            if directive.name[0] == "parallel" {
                let team = directive.governed(file);
                return Ok(Self { file, source, counter: counting.counter, team, clauses });
            }
        }
        Err("its `omp parallel` is in another function, so parac cannot tell which memory each \
             thread has to itself"
            .into())
    }

    fn edits(&self, unseen: &Unseen, price: Price) -> Result<Edits, Refusal> {
        unseen.check(self)?;
        let blocks = ordered::blocks(self)?;
        hazards::check(self, &blocks)?;
        let variables = variables::classify(self, &blocks)?;
        let mut edits = Edits::default();
        edits.replace(self.file.token(self.source.bytes.start), "parallel_for");
        edits.insert(self.source.body.start, format!("{} {{", variables.clauses));
        ordered::defer(self, blocks, &variables, price, &mut edits)?;
        edits.insert(self.source.body.end, " }");
        Ok(edits)
    }
}
