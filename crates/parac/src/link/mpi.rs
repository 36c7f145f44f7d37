//! The user's MPI: its compiler wrapper builds the shim and names its libraries, and its launcher
//! starts the ranks.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, io};

use anyhow::{Context, Result, anyhow, ensure};
use bstr::ByteSlice;

use crate::backend::{BackEnd, words};
use crate::cleanup::supervise;

const SHIM: [&str; 3] = [
    include_str!("../../../runtime/ranks/shim.h"),
    include_str!("../../../runtime/ranks/mpi.c"),
    include_str!("../../../runtime/ranks/guest.c"),
];

const MOST_LOCAL_RANKS: i64 = 4096;

const INSTALL: &str = "ranks need MPI: install it (on Debian or Ubuntu, libopenmpi-dev and \
    openmpi-bin, or libmpich-dev and mpich)";

/// Open MPI refuses root and more ranks than cores, and adds notes of its own to a status that is
/// not 0. The user's own settings win.
const LAUNCHER_SETTINGS: [(&str, &str); 6] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_hwloc_base_binding_policy", "none"),
    ("OMPI_MCA_orte_execute_quiet", "1"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
];

/// Checks the value of `-n`.
pub fn ranks() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=MOST_LOCAL_RANKS)
}

fn setting(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from)
}

fn is_wrapper(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"mpicc"))
}

/// A back end that is a wrapper links its own MPI, and a program can have only one.
fn wrapper() -> PathBuf {
    let back_end = setting("PARAC_CC").filter(|it| is_wrapper(it));
    setting("PARAC_MPICC").or(back_end).unwrap_or("mpicc".into())
}

/// The one beside the wrapper: `mpicc.mpich` has `mpiexec.mpich`.
fn launcher() -> PathBuf {
    let beside = Some(wrapper()).filter(|it| is_wrapper(it)).and_then(|wrapper| {
        let name = wrapper.file_name()?.as_bytes().replacen("mpicc", "mpiexec", 1);
        Some(wrapper.with_file_name(OsString::from_vec(name)))
    });
    setting("PARAC_MPIRUN").or(beside).unwrap_or("mpiexec".into())
}

fn missing(program: &Path, variable: &str, error: &io::Error) -> anyhow::Error {
    anyhow!("cannot run `{}`: {error}; {INSTALL}, or set {variable}", program.display())
}

/// What a link needs besides the runtime: the shim's object, and MPI's libraries.
pub fn link_words(back_end: &BackEnd) -> Result<Vec<OsString>> {
    let wrapper = wrapper();
    let ask = |words: &[OsString]| {
        let output = supervise(
            Command::new(&wrapper).args(words).stdout(Stdio::piped()).stderr(Stdio::piped()),
            Child::wait_with_output,
        );
        let output = output.map_err(|error| missing(&wrapper, "PARAC_MPICC", &error))?;
        let messages = output.stderr.trim_ascii_end().to_str_lossy();
        ensure!(output.status.success(), "`{}` fails; {INSTALL}:\n{messages}", wrapper.display());
        Ok(output.stdout)
    };
    let shown = ask(&words!["-show"])?;
    let shown = shell_words::split(&shown.to_str_lossy()).context("the output of `mpicc -show`")?;
    let flags = shown.into_iter().skip_while(|it| !it.starts_with('-'));
    let source = back_end.fresh_file("parac-shim.c", SHIM.concat().as_bytes())?;
    let object = source.with_extension("o");
    ask(&words!["-std=gnu11", "-O1", "-fPIC", "-w", "-c", source, "-o", &object])?;
    Ok(words![object, ..flags.filter(|it| !it.starts_with("-I")), "-ldl"])
}

/// A command that runs a program on this machine under a name, with these variables set for it alone.
/// Launchers have a syntax of their own for arguments, so a script carries them.
pub fn launch(
    back_end: &BackEnd,
    ranks: u32,
    variables: &[(&str, OsString)],
    name: &OsStr,
    command: &[OsString],
) -> Result<Command> {
    let quoted = |word: &OsStr| [b"'", &word.as_bytes().replace("'", r"'\''")[..], b"'"].concat();
    let assignments =
        variables.iter().map(|(name, value)| [name.as_bytes(), b"=", &quoted(value)].concat());
    let words = assignments
        .chain([b"exec -a".to_vec(), quoted(name)])
        .chain(command.iter().map(|it| quoted(it)));
    let script = back_end.fresh_file("rank", &bstr::join(" ", words))?;
    let mut command = Command::new(launcher());
    command.args(["-n", &ranks.to_string(), "bash"]).arg(script);
    command.envs(LAUNCHER_SETTINGS.into_iter().filter(|it| env::var_os(it.0).is_none()));
    Ok(command)
}

pub fn cannot_launch(error: io::Error) -> anyhow::Error {
    missing(&launcher(), "PARAC_MPIRUN", &error)
}
