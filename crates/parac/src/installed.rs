//! The files that programs are built with: `<parac.h>` and the runtime. They live in the user's
//! cache, since dependency files and makefiles keep their paths.

use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::cleanup::{UNFINISHED_PREFIX, write_atomically};
use crate::runtime;

pub const HEADER_NAME: &str = "parac.h";
const LIBCLANG_NOTE: &str = "libclang";

/// The folder that holds `<parac.h>`, and nothing else.
pub fn include_folder() -> Result<PathBuf> {
    folder_with(HEADER_NAME, runtime::HEADER)
}

pub fn runtime_object() -> Result<PathBuf> {
    const NAME: &str = "parac-runtime.o";
    Ok(folder_with(NAME, runtime::OBJECT)?.join(NAME))
}

/// Loads libclang from where the last run found it, since a search takes longer than most files do.
pub fn load_libclang() {
    static LOADED: Once = Once::new();
    LOADED.call_once(|| {
        let Ok(note) = cache().map(|it| it.join(LIBCLANG_NOTE)) else { return };
        let remembered = fs::read(&note).ok().map(|it| PathBuf::from(OsString::from_vec(it)));
        if let Ok(path) = parac_front::load_libclang(remembered.as_deref())
            && remembered.as_ref() != Some(&path)
            && env::var_os("LIBCLANG_PATH").is_none()
        {
            write_atomically(&note, path.as_os_str().as_encoded_bytes()).ok();
        }
    });
}

/// Has the search for libclang done now, if no run has done it yet.
pub fn find_libclang() {
    if cache().is_ok_and(|it| !it.join(LIBCLANG_NOTE).exists()) {
        load_libclang();
    }
}

/// The same in every run of one build of parac.
pub fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

pub fn cache() -> Result<PathBuf> {
    let absolute =
        |variable| env::var_os(variable).map(PathBuf::from).filter(|it| it.is_absolute());
    let cache = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    Ok(cache.context("there is no cache folder; set XDG_CACHE_HOME")?.join("parac"))
}

/// Whether this module makes what has this name in the cache. The user's files may be there too.
pub fn is_installed(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let is_digest = name.len() == 16 && u64::from_str_radix(&name, 16).is_ok();
    is_digest || name == LIBCLANG_NOTE || name.starts_with(UNFINISHED_PREFIX)
}

/// Each content has a folder of its own, so versions of parac can share the cache.
pub fn folder_with(name: &str, content: &[u8]) -> Result<PathBuf> {
    let folder = cache()?.join(format!("{:016x}", digest(content)));
    if !Path::is_file(&folder.join(name)) {
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        write_atomically(&folder.join(name), content)?;
    }
    Ok(folder)
}
