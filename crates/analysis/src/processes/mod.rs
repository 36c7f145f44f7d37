//! What PARAC's constructs mean for the variables and loops of a file, and what is wrong in it.

mod captures;
mod carried;
mod clauses;
mod effects;
mod errors;
mod glue;
mod goals;
mod luggage;
mod races;
mod residence;
mod waiting;

pub use carried::{are_independent, inevitable_dependence, proved_dependence};
pub use clauses::table_updates;
pub use effects::{Effects, Fate};
pub use waiting::counted;

use parac_ir::Diagnostic;
use parac_ir::markup::Markup;
use parac_ir::sharing::{Residences, Sharing};

/// Whether the back end will build with ThreadSanitizer, which must see each publishing store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Publishing {
    AtEachStore,
    AtEndsOfCountedLoops,
}

/// For a build for ranks, of a file without errors.
pub fn residences(markup: &Markup, text: &[u8], sharing: &Sharing) -> Residences {
    residence::decide(&Effects::new(markup, text), sharing)
}

/// The sharing means nothing if one of the diagnostics is an error.
pub fn analyze(markup: &Markup, text: &[u8], publishing: Publishing) -> (Sharing, Vec<Diagnostic>) {
    let effects = Effects::new(markup, text);
    let mut diagnostics = errors::misplaced(&effects);
    diagnostics.extend(goals::misplaced(markup));
    if !diagnostics.is_empty() {
        return (Sharing::default(), diagnostics);
    }
    let mut sharing = waiting::decide(&effects, publishing);
    sharing.bodies = captures::decide(&effects, &sharing);
    goals::decide(&effects, &mut sharing);
    diagnostics.extend(goals::unshared(&effects));
    diagnostics.extend(errors::unshared(&effects, &sharing));
    diagnostics.extend(races::warnings(&effects, &sharing));
    (sharing, diagnostics)
}
