//! One Fortran input, as the crate that understands it wants it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use parac_fortran::{Habits, Source, Wanted};

use super::{evidence, flags};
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
    /// Those whose procedures it calls.
    neighbours: Vec<Self>,
    habits: Habits,
    pub has_vector_libm: bool,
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
        let (neighbours, habits) = (Vec::new(), evidence::habits(line, &[]));
        Ok(Self { session, input, bytes, id, neighbours, habits, has_vector_libm: false })
    }

    /// With what its own object shows, and the files that are surely linked with it.
    pub fn among(self, serial: &[u8], linked: &[(&'a Input, Vec<u8>)]) -> Result<Self> {
        let (line, needed) = (&self.session.line, super::object::undefined(serial));
        let called = Vec::from_iter(linked.iter().filter(|it| evidence::needs(&needed, &it.1)));
        let objects = Vec::from_iter(called.iter().map(|it| &it.1[..]).chain([serial]));
        let neighbours =
            called.iter().map(|it| Self::of(self.session, it.0)).collect::<Result<_>>()?;
        let (habits, has_vector_libm) =
            (evidence::habits(line, &objects), evidence::has_vector_libm(line, &objects));
        Ok(Self { neighbours, habits, has_vector_libm, ..self })
    }

    /// Those whose procedures it calls, and then itself.
    pub fn with_neighbours(&self) -> impl Iterator<Item = &Self> {
        self.neighbours.iter().chain([self])
    }

    /// A panic in `work` becomes an error.
    pub fn read<T: Send>(&self, work: impl FnOnce(&Source) -> T + Send) -> Result<T> {
        let (line, all) = (&self.session.line, Vec::from_iter(self.with_neighbours()));
        let names = Vec::from_iter(all.iter().map(|it| it.input.path.to_string_lossy()));
        Ok(contain(|| {
            let readers = Vec::from_iter(
                all.iter().map(|it| |wanted: Wanted| read(it.session, it.input, wanted)),
            );
            let is_intrinsic = |name: &str| is_intrinsic(self.session, name);
            let sources =
                Vec::from_iter(all.iter().zip(&names).zip(&readers).map(|((it, name), read)| {
                    Source {
                        name,
                        text: &it.bytes,
                        form: flags::form(line, it.input),
                        kinds: flags::kinds(line),
                        habits: self.habits,
                        neighbours: &[],
                        id: it.id,
                        force: line.force,
                        read,
                        is_intrinsic: &is_intrinsic,
                    }
                }));
            let (own, neighbours) = sources.split_last().expect("its own at least");
            Ok(work(&Source { neighbours, ..*own }))
        })?)
    }
}

/// None if the folders hold none, or several that differ.
fn read(session: &Session, input: &Input, wanted: Wanted) -> Option<Vec<u8>> {
    let folders = flags::folders(&session.line, input);
    let is_anywhere = |name: &str| folders.iter().any(|it| it.join(name).is_file());
    // gfortran looks last where its own modules are, such as `omp_lib`.
    let in_own_folder = |name: &str| {
        let folder = (!is_anywhere(name))
            .then(|| session.back_end.ask(&words!["-print-file-name=finclude"]))?
            .ok()?;
        fs::read(Path::new(str::from_utf8(folder.trim_ascii()).ok()?).join(name)).ok()
    };
    match wanted {
        Wanted::Include(name) => folders
            .iter()
            .find_map(|it| fs::read(it.join(name)).ok())
            .or_else(|| in_own_folder(name)),
        Wanted::Module(name) => {
            let name = format!("{name}.mod");
            let mut files: BTreeSet<_> =
                folders.iter().flat_map(|it| fs::read(it.join(&name))).collect();
            let packed = fs::read(&name)
                .ok()
                .or_else(|| files.pop_first().filter(|_| files.is_empty()))
                .or_else(|| in_own_folder(&name))?;
            super::module::unpack(&packed)
        }
    }
}

fn is_intrinsic(session: &Session, name: &str) -> bool {
    let probe =
        session.back_end.fresh_file("probe.f90", format!("intrinsic {name}\nend\n").as_bytes());
    !probe.is_ok_and(|file| session.back_end.ask(&words!["-fsyntax-only", file]).is_err())
}
