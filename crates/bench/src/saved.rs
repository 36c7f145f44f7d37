//! Results kept between runs of the benchmark.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::measure::{Digest, Outcome};

/// Each key is the digest of all that a result depends on, so a changed setting finds nothing.
#[derive(Default, Serialize, Deserialize)]
pub struct Saved {
    pub outcomes: BTreeMap<Digest, Outcome>,
    pub reference_outputs: BTreeMap<Digest, Digest>,
}

impl Saved {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
        read().with_context(|| format!("cannot read saved results from {}", path.display()))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let write = || {
            let file = NamedTempFile::new_in(path.with_file_name("."))?;
            fs::write(&file, serde_json::to_vec_pretty(self)?)?;
            file.persist(path)?;
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot save results to {}", path.display()))
    }
}
