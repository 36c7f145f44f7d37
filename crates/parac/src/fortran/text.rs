//! One Fortran input, as the crate that understands it wants it.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::PathBuf;

use anyhow::Result;
use flate2::read::GzDecoder;
use parac_fortran::{Source, Wanted};

use super::flags;
use crate::backend::words;
use crate::containment::contain;
use crate::flags::{Input, Role};
use crate::installed::digest;
use crate::session::Session;

pub struct Text<'a> {
    session: &'a Session,
    pub input: &'a Input,
    /// After any preprocessing.
    pub bytes: Vec<u8>,
    pub id: u64,
}

impl<'a> Text<'a> {
    pub fn of(session: &'a Session, input: &'a Input) -> Result<Self> {
        let line = &session.line;
        let bytes = match flags::is_preprocessed(line, input) {
            true => {
                let flags = line.words_for(&[Role::Preprocess, Role::Compile]);
                session.back_end.ask(&words![..flags, "-w", "-E", ..input.words()])?
            }
            false => fs::read(&input.path)?,
        };
        let mut own = line.words_for(&[Role::Compile]);
        own.retain(|it| !it.as_encoded_bytes().starts_with(b"-J"));
        let id = digest((&bytes, input.path.to_string_lossy(), own));
        Ok(Self { session, input, bytes, id })
    }

    /// A panic in `work` becomes an error.
    pub fn read<T: Send>(&self, work: impl FnOnce(&Source) -> T + Send) -> Result<T> {
        let Self { session, input, id, .. } = *self;
        let (line, name) = (&session.line, input.path.to_string_lossy());
        let folders = flags::folders(line, input);
        Ok(contain(|| {
            Ok(work(&Source {
                name: &name,
                text: &self.bytes,
                form: flags::form(line, input),
                kinds: flags::kinds(line),
                id,
                force: line.force,
                read: &|wanted| read(&folders, wanted),
                is_intrinsic: &|name| is_intrinsic(session, name),
            }))
        })?)
    }
}

/// None if the folders hold none, or several that differ.
fn read(folders: &[PathBuf], wanted: Wanted) -> Option<Vec<u8>> {
    match wanted {
        Wanted::Include(name) => folders.iter().find_map(|it| fs::read(it.join(name)).ok()),
        Wanted::Module(name) => {
            let name = format!("{name}.mod");
            let mut files: BTreeSet<_> =
                folders.iter().flat_map(|it| fs::read(it.join(&name))).collect();
            let packed =
                fs::read(name).ok().or_else(|| files.pop_first().filter(|_| files.is_empty()))?;
            let mut text = Vec::new();
            GzDecoder::new(&packed[..]).read_to_end(&mut text).ok().map(|_| text)
        }
    }
}

fn is_intrinsic(session: &Session, name: &str) -> bool {
    let probe =
        session.back_end.fresh_file("probe.f90", format!("intrinsic {name}\nend\n").as_bytes());
    !probe.is_ok_and(|file| session.back_end.ask(&words!["-fsyntax-only", file]).is_err())
}
