//! The programs that `parac run` has built. An entry is one file that appears in one step, so runs
//! need no lock. Whatever goes wrong here only costs a build.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, hash::Hash};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use rustix::process::{getegid, geteuid, getgroups};
use serde::{Deserialize, Serialize};

use super::messages::Messages;
use super::sighting::{self, Depth, Sighting};
use crate::cleanup::write_atomically;
use crate::installed::{self, digest};

const LIMIT: &str = "PARAC_CACHE_MB";
const USUAL_MEGABYTES: u64 = 256;

/// The lines of `/proc/cpuinfo` that `-march=native` may depend on.
const PROCESSOR: [&str; 7] =
    ["vendor", "cpu family", "model", "cache", "flags", "Features", "CPU "];

/// All that is kept beside the program.
#[derive(Serialize, Deserialize)]
pub struct Label {
    pub name: OsString,
    pub messages: Messages,
    pub sightings: Vec<Sighting>,
}

/// The place of one command's program.
pub struct Slot {
    path: PathBuf,
    most_bytes: u64,
}

impl Slot {
    /// None if there is no cache. `command` is what the build is given: words and environment.
    pub fn of(command: impl Hash) -> Result<Option<Self>> {
        let megabytes = match env::var_os(LIMIT).filter(|it| !it.is_empty()) {
            None => USUAL_MEGABYTES,
            Some(it) => (it.to_str().and_then(|it| it.parse().ok()))
                .with_context(|| format!("{LIMIT} must be a whole number, not {it:?}"))?,
        };
        let slot = || {
            let folder = installed::cache().ok().filter(|_| megabytes > 0)?.join("programs");
            DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
            // Nobody else may choose what this user runs.
            let found = folder.metadata().ok()?;
            (found.uid() == geteuid().as_raw() && found.mode() & 0o022 == 0).then_some(())?;
            let path = folder.join(format!("{:016x}", digest((command, circumstances().ok()?))));
            Some(Self { path, most_bytes: megabytes.saturating_mul(1 << 20) })
        };
        Ok(slot())
    }

    /// The program, if all that its build saw is still the same.
    pub fn find(&self) -> Option<(Label, Vec<u8>)> {
        let (mut file, mut bytes) = (File::open(&self.path).ok()?, Vec::new());
        file.read_to_end(&mut bytes).ok()?;
        let (body, seal) = bytes.split_last_chunk()?;
        (checksum(body) == *seal).then_some(())?;
        let (label, program) = body.split_once_str("\n")?;
        let label: Label = serde_json::from_slice(label).ok()?;
        label.sightings.iter().all(Sighting::still_holds).then_some(())?;
        file.set_modified(SystemTime::now()).ok();
        Some((label, program.into()))
    }

    pub fn keep(&self, label: &Label, program: &Path) -> Result<()> {
        let mut bytes = [serde_json::to_vec(label)?, b"\n".into(), fs::read(program)?].concat();
        bytes.extend(checksum(&bytes));
        if bytes.len() as u64 <= self.most_bytes {
            write_atomically(&self.path, &bytes)?;
        }
        self.evict()
    }

    /// Keeps those that were used last.
    fn evict(&self) -> Result<()> {
        let files = fs::read_dir(self.path.with_file_name(""))?.flatten();
        let described = |it: fs::DirEntry| {
            let found = it.metadata().ok()?;
            Some((found.modified().ok()?, found.len(), it.path()))
        };
        let mut files: Vec<_> = files.filter_map(described).collect();
        files.sort();
        let mut total = 0;
        for (_, bytes, path) in files.into_iter().rev() {
            total += bytes;
            if total > self.most_bytes {
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut sum = flate2::Crc::new();
    sum.update(bytes);
    sum.sum().to_le_bytes()
}

/// What a build can know without naming a path.
fn circumstances() -> io::Result<impl Hash> {
    let parac = sighting::state("/proc/self/exe".as_ref(), Depth::Stamp);
    let groups: Vec<_> = getgroups()?.iter().map(|it| it.as_raw()).collect();
    let lines = BufReader::new(File::open("/proc/cpuinfo")?).lines().map_while(Result::ok);
    let first = lines.take_while(|it| !it.is_empty());
    let processor: Vec<_> =
        first.filter(|it| PROCESSOR.iter().any(|key| it.starts_with(key))).collect();
    Ok((
        parac,
        env::current_dir()?,
        getegid().as_raw(),
        groups,
        processor,
        io::stderr().is_terminal(),
    ))
}
