//! What do the user and a profile say of this file? Each of their words ends as an edit to the
//! preprocessed text, so whatever compiles that text later hears the same.

mod file;
pub mod openmp;

pub use file::{Edits, File};
