//! Brings the user's word and a profile's evidence to a build.

mod openmp;

pub use openmp::{heed_openmp, is_on_trust};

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
