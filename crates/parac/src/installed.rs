//! The files that programs are built with: `<parac.h>` and the runtime. They live in the user's
//! cache, since dependency files and makefiles keep their paths.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use crate::cleanup::write_atomically;
use crate::runtime;

pub const HEADER_NAME: &str = "parac.h";

/// The folder that holds `<parac.h>`, and nothing else.
pub fn include_folder() -> Result<PathBuf> {
    folder_with(HEADER_NAME, runtime::HEADER)
}

pub fn runtime_object() -> Result<PathBuf> {
    const NAME: &str = "parac-runtime.o";
    Ok(folder_with(NAME, runtime::OBJECT)?.join(NAME))
}

/// Each content has a folder of its own, so versions of parac can share the cache.
fn folder_with(name: &str, content: &[u8]) -> Result<PathBuf> {
    let absolute =
        |variable| env::var_os(variable).map(PathBuf::from).filter(|it| it.is_absolute());
    let cache = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    let cache = cache.context("there is no cache folder; set XDG_CACHE_HOME")?;
    let folder = cache.join("parac").join(format!("{:016x}", hasher.finish()));
    if !Path::is_file(&folder.join(name)) {
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        write_atomically(&folder.join(name), content)?;
    }
    Ok(folder)
}
