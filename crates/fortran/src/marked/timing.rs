//! Probes around the loops that stay with gfortran, so that a profile shows where a directive
//! would pay.
//!
//! ```text
//! do i = 1, n   =>   call probe(site, enter); do i = 1, n; call probe(site, trip); …
//! ```

use super::callees::Statics;
use super::edits::{self, Edits};
use super::{is_concurrent, with_file};
use crate::syntax::lines::Place;
use crate::syntax::tree::Kind;
use crate::{Found, Source};

pub struct Unlifted {
    pub place: Place,
    pub procedure: String,
    pub reason: String,
    pub has_directive: bool,
}

/// Makes them call `void probe(int site, int event)` with 1 at the start, 0 at each trip and -1 at
/// the end. A site is a place in the result. Loops whose trips are too short to bear a call get none.
pub fn add_probes(source: &Source, probe: &str, found: &mut Found) -> Vec<Unlifted> {
    let (mut sites, mut edits) = (Vec::new(), Edits::default());
    with_file(source, &Statics::new(), |file| {
        file.each_loop(&mut |subject, why| {
            let place = &subject.stmt.place;
            let mut add = || {
                let refusal = found.refusals.iter().find(|it| it.place == *place)?;
                let is_long =
                    subject.inside().any(|it| matches!(it.kind, Kind::Do(_) | Kind::Call(..)))
                        || !subject.reach().named.is_empty();
                let fits =
                    why.is_none() && !is_concurrent(subject.it) && subject.way_out().is_none();
                let [first, last] = edits::edges(subject.stmt).ok().filter(|_| is_long && fits)?;
                let [_, end_of_heading] = edits::whole_lines(subject.heading(first)?)?;
                let call = |event: i32| {
                    let declarations = ["integer(4), value :: site", "integer(4), value :: event"];
                    let arguments = format!("{}_4, {event}_4", sites.len());
                    let texts = edits::call("parac_probe", probe, &declarations, &arguments);
                    edits::statements(source.form, place, texts)
                };
                edits.before(source.form, first, subject.stmt.label, &call(1));
                edits.after(end_of_heading, &call(0));
                edits.after(last, &call(-1));
                sites.push(Unlifted {
                    place: place.clone(),
                    procedure: refusal.procedure.clone(),
                    reason: refusal.reason.clone(),
                    has_directive: subject.it.directive.is_some(),
                });
                Some(())
            };
            add();
            false
        });
    });
    found.edits.extend(&edits);
    sites
}
