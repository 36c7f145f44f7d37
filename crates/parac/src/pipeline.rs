//! The compiler proper: preprocessed C in, rewritten C and a verdict for each loop out.

use parac_front::{Dialect, FrontError};
use parac_ir::{Options, Site};

pub struct Compiled {
    /// `None` when there is nothing to gain.
    pub c: Option<Vec<u8>>,
    pub sites: Vec<Site>,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Front(#[from] FrontError),
    #[error("{0}")]
    Internal(String),
}

pub fn compile(
    _preprocessed: &[u8],
    _dialect: &Dialect,
    _options: &Options,
) -> Result<Compiled, Failure> {
    Ok(Compiled { c: None, sites: Vec::new() })
}
