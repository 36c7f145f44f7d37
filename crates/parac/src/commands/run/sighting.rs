//! What a build found at a path, and whether the same is still there.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use crate::installed::digest;

/// A file's times move in ticks, of 2 s at worst, so they can miss a second change within one.
const TICK_SECONDS: i64 = 2;
/// A file server's clock can be wrong by more. Small files are cheap to read, so they allow for it.
const SKEW_SECONDS: i64 = 24 * 3600;
const SMALL_BYTES: u64 = 1 << 20;

/// How much of a path matters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Depth {
    /// Whether anything is there, and which file in which version.
    Stamp,
    /// Also the bytes of a file, or the names in a folder.
    Content,
}

#[derive(Serialize, Deserialize)]
pub struct Sighting {
    path: OsString,
    pub depth: Depth,
    state: u64,
}

impl Sighting {
    pub fn of(path: &Path, depth: Depth) -> Self {
        let is_fresh = fs::metadata(path).is_ok_and(|it| it.is_file() && is_fresh(&it));
        let depth = if is_fresh { Depth::Content } else { depth };
        Self { path: path.into(), depth, state: state(path, depth) }
    }

    pub fn still_holds(&self) -> bool {
        state(self.path.as_ref(), self.depth) == self.state
    }
}

fn is_fresh(file: &Metadata) -> bool {
    let age = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64 - file.ctime();
    age <= if file.len() <= SMALL_BYTES { SKEW_SECONDS } else { TICK_SECONDS }
}

pub fn state(path: &Path, depth: Depth) -> u64 {
    let link = fs::read_link(path).ok();
    let found = fs::metadata(path).map_err(|it| it.raw_os_error()).map(|it| {
        let identity = (it.dev(), it.ino(), it.mode(), it.uid(), it.gid());
        // A folder's times change with files that the build never asked for. No program can set a
        // file's `ctime` back.
        let times = (it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec());
        let content = (depth == Depth::Content).then(|| content(path, &it));
        (identity, it.is_file().then_some((it.len(), times)), content)
    });
    digest((link, found))
}

fn content(path: &Path, found: &Metadata) -> u64 {
    if found.is_file() {
        return digest(fs::read(path).ok());
    }
    let entries = fs::read_dir(path).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|it| it.file_name()).collect();
    names.sort();
    digest(names)
}
