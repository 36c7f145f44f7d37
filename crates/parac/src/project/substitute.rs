//! Puts objects in the place of others in a link's arguments. An archive that holds one is copied,
//! so that the linker takes the same members in the same order.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use object::read::archive::ArchiveFile;

use super::trace::{Place, Trace, as_path};
use crate::backend::{BackEnd, words};

pub fn substitute(
    back_end: &BackEnd,
    arguments: &[OsString],
    trace: &Trace,
    objects: &BTreeMap<Place, PathBuf>,
) -> Result<Vec<OsString>> {
    let (mut files, mut libraries) = (BTreeMap::new(), BTreeMap::new());
    for (place, object) in objects {
        if let Place::File(path) = place {
            files.insert(path.clone(), object.clone());
        }
    }
    for (name, archives) in &trace.archives {
        let shared = Path::new(name).with_extension("so");
        let is_sole = archives.len() == 1 && trace.pieces.iter().all(|it| it.name != shared);
        for archive in archives {
            if let Some(copy) = copy_with(back_end, archive, name, objects)? {
                libraries.extend(is_sole.then(|| (name.as_bytes(), copy.clone())));
                files.insert(archive.clone(), copy);
            }
        }
    }
    let replaced = |word: &[u8]| {
        let copy = match word.strip_prefix(b"-l") {
            Some([b':', name @ ..]) => libraries.get(name),
            Some(stem) => libraries.get(&[b"lib", stem, b".a"].concat()[..]),
            None => as_path(word).canonicalize().ok().and_then(|path| files.get(&path)),
        };
        copy.map_or(word, |it| it.as_os_str().as_bytes()).to_vec()
    };
    let (mut words, mut rest) = (Vec::new(), arguments.iter().map(|it| it.as_bytes()));
    while let Some(word) = rest.next() {
        words.push(OsString::from_vec(match word {
            b"-l" => replaced(&[word, rest.next().unwrap_or_default()].concat()),
            _ if word.starts_with(b"-Wl,") => bstr::join(",", word.split_str(",").map(replaced)),
            _ => replaced(word),
        }));
    }
    Ok(words)
}

/// None if no member of the archive is replaced.
fn copy_with(
    back_end: &BackEnd,
    path: &Path,
    name: &OsStr,
    objects: &BTreeMap<Place, PathBuf>,
) -> Result<Option<PathBuf>> {
    let bytes = fs::read(path)?;
    let mut members = Vec::new();
    for (index, member) in ArchiveFile::parse(&*bytes)?.members().enumerate() {
        let member = member?;
        let place = match member.is_thin() {
            true => Place::File(path.with_file_name(as_path(member.name())).canonicalize()?),
            false => Place::Member { archive: path.into(), index },
        };
        members.push((place, member));
    }
    if members.iter().all(|(place, _)| !objects.contains_key(place)) {
        return Ok(None);
    }
    let mut files: Vec<OsString> = Vec::new();
    for (place, member) in members {
        files.push(match (objects.get(&place), place) {
            (Some(object), _) => object.into(),
            (None, Place::File(file)) => file.into(),
            (None, Place::Member { .. }) => {
                let file =
                    back_end.fresh_path(as_path(member.name()).file_name().unwrap_or(name))?;
                fs::write(&file, member.data(&*bytes)?)?;
                file.into()
            }
        });
    }
    let copy = back_end.fresh_path(name)?;
    back_end
        .run_tool(&[], "ar", &words!["qcs", &copy, ..files])
        .context("cannot copy an archive")?;
    Ok(Some(copy))
}
