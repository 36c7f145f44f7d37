//! What goes into a link, as the linker itself tells it: it alone knows which file a `-l` finds
//! and which members of an archive it takes.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use object::read::archive::ArchiveFile;

use crate::backend::{BackEnd, words};

/// Flags that make the linker write a file, which must go on describing the user's own link.
const SIDE_FILES: [&str; 2] = ["-Map", "--dependency-file"];

/// How the names end of the files that gcc makes from objects that the linker has listed already.
const LTO_RESULTS: [&str; 3] = [".ltrans.o", ".lto.o", ".debug.temp.o"];

/// Its paths are canonical.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// This is also where a member of a thin archive is.
    File(PathBuf),
    Member {
        archive: PathBuf,
        index: usize,
    },
}

/// An object, a shared library or a linker script.
pub struct Piece {
    pub place: Place,
    pub name: OsString,
    pub bytes: Vec<u8>,
    /// Not so for the members of an archive that share a name, if the linker took only some.
    pub is_surely_linked: bool,
}

pub struct Trace {
    pub output: Vec<u8>,
    pub pieces: Vec<Piece>,
    /// By the file name that a `-l` would look for.
    pub archives: BTreeMap<OsString, BTreeSet<PathBuf>>,
}

/// Why parac does not look across the files of a link, through no fault of its own.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Declined(pub String);

impl Trace {
    /// Links to a temporary file of this name.
    pub fn link(back_end: &BackEnd, arguments: &[OsString], name: &OsStr) -> Result<Self> {
        let output = back_end.fresh_path(name)?;
        let is_given = |flag: &&str| arguments.iter().any(|it| it.as_bytes().contains_str(flag));
        let discarded =
            SIDE_FILES.into_iter().filter(is_given).map(|it| format!("-Wl,{it}=/dev/null"));
        let lines =
            back_end.ask(&words![..arguments, ..discarded, "-w", "-Wl,-t,-t", "-o", &output])?;
        let output = fs::read(output)?;
        let mut trace = Self { output, pieces: Vec::new(), archives: BTreeMap::new() };

        let mut files = BTreeMap::<PathBuf, Vec<&[u8]>>::new();
        let mut names = BTreeMap::new();
        for line in
            lines.lines().filter(|line| !LTO_RESULTS.iter().any(|it| line.ends_with_str(it)))
        {
            let Some((file, member)) = parse(line) else {
                bail!(Declined(format!("the linker read `{}`, which is gone", line.as_bstr())));
            };
            let path = file.canonicalize()?;
            names.entry(path.clone()).or_insert(file.file_name().unwrap_or_default());
            files.entry(path).or_default().extend(member);
        }
        for (path, taken) in files {
            trace.add(&path, names[&path], &taken).with_context(|| path.display().to_string())?;
        }
        Ok(trace)
    }

    fn add(&mut self, path: &Path, name: &OsStr, taken: &[&[u8]]) -> Result<()> {
        let bytes = fs::read(path)?;
        let Ok(archive) = ArchiveFile::parse(&*bytes) else {
            let place = Place::File(path.into());
            self.pieces.push(Piece { place, name: name.into(), bytes, is_surely_linked: true });
            return Ok(());
        };
        self.archives.entry(name.into()).or_default().insert(path.into());
        let members: Vec<_> = archive.members().collect::<Result<_, _>>()?;
        if archive.is_thin() {
            // lld gives a member's name, and gold its path from the current folder.
            let names: BTreeSet<_> = members.iter().map(|it| it.name()).collect();
            for member in taken {
                let beside = names.contains(member).then(|| path.with_file_name(as_path(member)));
                let file = beside.as_deref().unwrap_or(as_path(member));
                self.add(&file.canonicalize()?, file.file_name().unwrap_or_default(), &[])?;
            }
            return Ok(());
        }
        let mut counts = BTreeMap::<&[u8], (usize, usize)>::new();
        taken.iter().for_each(|name| counts.entry(name).or_default().0 += 1);
        members.iter().for_each(|it| counts.entry(it.name()).or_default().1 += 1);
        for (index, member) in members.iter().enumerate() {
            if let (taken @ 1.., all) = counts[member.name()] {
                self.pieces.push(Piece {
                    place: Place::Member { archive: path.into(), index },
                    name: as_path(member.name()).into(),
                    bytes: member.data(&*bytes)?.into(),
                    is_surely_linked: taken == all,
                });
            }
        }
        Ok(())
    }
}

pub fn as_path(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}

/// `file`, `(archive)member` from GNU ld, or `archive(member)` from gold and lld.
fn parse(line: &[u8]) -> Option<(&Path, Option<&[u8]>)> {
    let splits = |text: Option<_>, at: &'static str| {
        let text: &[u8] = text.unwrap_or_default();
        text.find_iter(at).map(move |at| (as_path(&text[..at]), Some(&text[at + 1..])))
    };
    let members = splits(line.strip_prefix(b"("), ")").chain(splits(line.strip_suffix(b")"), "("));
    [(as_path(line), None)].into_iter().chain(members).find(|(file, _)| file.is_file())
}
