//! What do the user and a profile say of this file? Each of their words ends as an edit to the
//! preprocessed text, so whatever compiles that text later hears the same.

pub mod answers;
pub mod clusters;
mod fact;
mod file;
mod fingerprint;
mod grounds;
pub mod openmp;
mod places;
mod probes;
pub mod profile;
mod timing;
mod watch;

pub use fact::Fact;
pub use file::{Edits, File};
pub use places::{HOT_SHARE, Outdated, Place, Spot, Subject};
pub use timing::{PROFILER, rows};
pub use watch::Suspect;
