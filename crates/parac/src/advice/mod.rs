//! Brings the user's word and a profile's evidence to a build.

mod openmp;
mod prerequisites;
mod presentation;
pub mod proposals;
mod saved;
mod stored;

pub use openmp::{heed_openmp, is_on_trust};
pub use prerequisites::Prerequisites;
pub use saved::{Current, Entry, Saved, annotate, measurements};

use anyhow::Result;
use parac_advice::File;
use parac_front::Masked;

use crate::containment::contain;
use crate::session::Session;

/// Reads preprocessed C, and lends it to `work`.
pub fn with_file<T: Send>(
    session: &Session,
    text: &[u8],
    work: impl FnOnce(&File) -> T + Send,
) -> Result<T> {
    let dialect = session.target()?.dialect(&session.line);
    Ok(contain(|| {
        let marked = parac_front::parse_marked(&Masked::plain(text), &dialect)?;
        Ok(work(&File::new(text, &marked)))
    })?)
}
