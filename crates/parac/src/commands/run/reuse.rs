//! Takes a program from the cache, or has a second parac build it under observation.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use super::cache::{Label, Slot};
use super::messages::Messages;
use super::observer::{Dependences, hides_the_clock, observe};
use super::{Built, Options, PROGRAM};
use crate::backend::words;
use crate::cleanup::exit_code;
use crate::flags::table::listed;
use crate::flags::{CommandLine, Input};
use crate::{containment, installed};

/// Tells the second parac to build into this folder, and to run nothing.
const ORDER: &str = "PARAC_BUILDS_INTO";
/// Its files there: the program's name, and a sign that another try might give a faster program.
const NAME: &str = "name";
const MAKESHIFT: &str = "makeshift";

/// Variables for the program or the shell. The build does not get them, so they cannot change it.
const WITHHELD: &str = "
    _ OLDPWD SHLVL TMPDIR OMP_* PARAC_CACHE_MB PARAC_CHECK PARAC_DISPATCH* PARAC_EXPLAIN
    PARAC_LOOKUP PARAC_PATIENCE PARAC_SEED PARAC_SHARED_MEMORY PARAC_SIMULATE* PARAC_STATS
    PARAC_THREADS PARAC_VECTOR_BYTES";

/// None if the caller has to build the program itself.
pub fn obtain(typed: &[OsString], options: &Options, folder: &Path) -> Result<Option<Built>> {
    let variables = env::vars_os().filter(|it| !listed(WITHHELD, &it.0.to_string_lossy()));
    let variables: BTreeMap<_, _> = variables.collect();
    let implied =
        [options.ranks.map(|_| "-fparac-mpi"), options.simulate.map(|_| "-fparac-simulate")];
    let words = words!["run", ..typed, ..implied.into_iter().flatten()];
    let Some(slot) = Slot::of((&words, &variables))? else { return Ok(None) };
    let path = folder.join(PROGRAM);
    if let Some((label, program)) = slot.find() {
        fs::write(&path, program).with_context(|| format!("cannot write {}", path.display()))?;
        fs::set_permissions(&path, fs::Permissions::from_mode(0o700))?;
        label.messages.show();
        return Ok(Some(Ok(label.name)));
    }
    // A stream gives its text once, so there would be no second try.
    let is_stream = |it: &Input| it.is_stdin() || !it.path.is_file();
    if hides_the_clock() || CommandLine::parse(typed.into())?.inputs().any(is_stream) {
        return Ok(None);
    }
    // The search lists thousands of folders, on which the program would then depend.
    installed::find_libclang();
    let mut command = Command::new("/proc/self/exe");
    command.args(words).env_clear().envs(variables).env(ORDER, folder).env("TMPDIR", folder);
    let Ok((messages, (status, dependences))) = Messages::of(command, |it| observe(it, folder))
    else {
        return Ok(None);
    };
    if let Dependences::Disturbed = dependences {
        return Ok(None);
    }
    messages.show();
    if !status.success() {
        if status.code().is_none() {
            eprintln!("parac: error: the build ended with {status}");
        }
        return Ok(Some(Err(exit_code(status))));
    }
    let name = OsString::from_vec(fs::read(folder.join(NAME))?);
    if let Dependences::Only(sightings) = dependences
        && !folder.join(MAKESHIFT).exists()
    {
        slot.keep(&Label { name: name.clone(), messages, sightings }, &path).ok();
    }
    Ok(Some(Ok(name)))
}

/// Where to build, if this is the second parac.
pub fn order() -> Option<PathBuf> {
    env::var_os(ORDER).map(PathBuf::from)
}

/// Hands the result to the first.
pub fn deliver(built: Built, folder: &Path) -> Result<u8> {
    if containment::has_had_setback() {
        fs::write(folder.join(MAKESHIFT), "")?;
    }
    match built {
        Ok(name) => Ok(fs::write(folder.join(NAME), name.into_vec()).map(|()| 0)?),
        Err(code) => Ok(code),
    }
}
