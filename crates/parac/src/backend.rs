//! The compiler behind parac.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::cleanup::{self, Scratch};
use crate::flags::response;
use crate::{installed, runtime};

/// Collects words, paths and lists of them into the arguments of a command: `words![..list, "-o"]`.
macro_rules! words {
    (@push $all:ident;) => {};
    (@push $all:ident; ..$list:expr $(, $($rest:tt)*)?) => {
        $all.extend($list.into_iter().map(std::ffi::OsString::from));
        words!(@push $all; $($($rest)*)?);
    };
    (@push $all:ident; $word:expr $(, $($rest:tt)*)?) => {
        words!(@push $all; ..[$word] $(, $($rest)*)?);
    };
    ($($items:tt)*) => {{
        let mut all = Vec::<std::ffi::OsString>::new();
        words!(@push all; $($items)*);
        all
    }};
}
pub(crate) use words;

/// Set for the back end, so that parac notices when the back end turns out to be parac.
const NESTED: &str = "PARAC_IS_CALLING_CC";

/// A command longer than this many bytes goes through an `@file`.
const LONGEST_COMMAND: usize = 100_000;

/// What `PARAC_CC` or `PARAC_FC` says: a program, maybe behind a launcher such as `ccache`, and maybe flags.
#[derive(Clone)]
pub struct Compiler {
    variable: &'static str,
    command: Vec<OsString>,
    pub flags: Vec<OsString>,
    /// Where `<parac.h>` is.
    include_folder: Option<PathBuf>,
}

impl Compiler {
    pub fn from_environment() -> Result<Self> {
        Self::named_by("PARAC_CC", "cc")
    }

    pub fn for_fortran() -> Result<Self> {
        Self::named_by("PARAC_FC", "gfortran")
    }

    fn named_by(variable: &'static str, usual: &str) -> Result<Self> {
        ensure!(
            env::var_os(NESTED).is_none(),
            "the back-end compiler is parac itself; set {variable} to the compiler behind it"
        );
        let setting = env::var_os(variable).unwrap_or_default();
        let mut command = if Path::new(&setting).is_file() {
            vec![setting]
        } else {
            let words = shell_words::split(&setting.to_string_lossy()).context(variable)?;
            words.into_iter().map(OsString::from).collect()
        };
        let first_flag = command.iter().position(|word| word.as_encoded_bytes().starts_with(b"-"));
        let flags = command.split_off(first_flag.unwrap_or(command.len()));
        if command.is_empty() {
            command.push(usual.into());
        }
        // A list of folders in a variable cannot hold one with a colon.
        let include_folder =
            installed::include_folder().ok().filter(|it| env::join_paths([it]).is_ok());
        Ok(Self { variable, command, flags, include_folder })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env(NESTED, "1");
        // A flag would draw a warning from each step that has no use for it.
        for variable in ["C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"] {
            let users = env::var_os(variable).filter(|it| !it.is_empty());
            let folders =
                users.iter().flat_map(env::split_paths).chain(self.include_folder.clone());
            command.envs(env::join_paths(folders).map(|folders| (variable, folders)));
        }
        command
    }

    fn cannot_run(&self, error: io::Error) -> anyhow::Error {
        let (name, variable) = (self.command[0].display(), self.variable);
        anyhow!("cannot run the compiler `{name}`: {error}; install it, or set {variable}")
    }

    /// Becomes the back end. Returns only if that fails.
    pub fn exec(&self, words: &[OsString]) -> anyhow::Error {
        self.cannot_run(self.command().args(words).exec())
    }
}

/// Runs the compiler as often as one command needs.
pub struct BackEnd {
    compiler: Compiler,
    pub scratch: Scratch,
    /// A copy of standard input, when that is a source: several steps read it.
    stdin: Option<PathBuf>,
    /// The time that every step sees as `__TIME__`, in seconds since 1970.
    epoch: Option<u64>,
    names: AtomicUsize,
}

impl BackEnd {
    pub fn new(mut compiler: Compiler) -> Result<Self> {
        let scratch = Scratch::new()?;
        if compiler.include_folder.is_none() {
            let folder = compiler.include_folder.insert(scratch.path().join("include"));
            std::fs::create_dir(&folder)?;
            std::fs::write(folder.join(installed::HEADER_NAME), runtime::HEADER)?;
        }
        Ok(Self { compiler, scratch, stdin: None, epoch: None, names: AtomicUsize::new(0) })
    }

    pub fn is_fortran(&self) -> bool {
        self.compiler.variable == "PARAC_FC"
    }

    pub fn compiler(&self) -> Compiler {
        self.compiler.clone()
    }

    pub fn header(&self) -> PathBuf {
        self.compiler.include_folder.clone().unwrap_or_default().join(installed::HEADER_NAME)
    }

    pub fn keep_stdin(&mut self) -> Result<()> {
        let path = self.scratch.path().join("stdin");
        io::copy(&mut io::stdin(), &mut File::create(&path)?).context("standard input")?;
        self.stdin = Some(path);
        Ok(())
    }

    pub fn stop_the_clock(&mut self) {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        self.epoch = env::var_os("SOURCE_DATE_EPOCH").is_none().then_some(now);
    }

    pub fn stdin(&self) -> Option<&Path> {
        self.stdin.as_deref()
    }

    /// A path in a new folder. Only its last part can reach an object, so builds are repeatable.
    pub fn fresh_path(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let number = self.names.fetch_add(1, Ordering::Relaxed);
        let folder = self.scratch.path().join(number.to_string());
        std::fs::create_dir(&folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(folder.join(name))
    }

    pub fn fresh_file(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.fresh_path(name)?;
        std::fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    pub fn fits_in_a_command(words: &[OsString]) -> bool {
        words.iter().map(|word| word.len() + 1).sum::<usize>() <= LONGEST_COMMAND
    }

    fn command(&self, words: &[OsString]) -> Result<Command> {
        let mut command = self.compiler.command();
        if !Self::fits_in_a_command(words) {
            command.arg(self.response_file(words)?);
        } else {
            command.args(words);
        }
        if let Some(path) = &self.stdin {
            command.stdin(File::open(path)?);
        }
        command.envs(self.epoch.map(|epoch| ("SOURCE_DATE_EPOCH", epoch.to_string())));
        command.env("TMPDIR", self.scratch.path());
        Ok(command)
    }

    fn finish(&self, command: &mut Command) -> Result<Output> {
        cleanup::supervise(command, Child::wait_with_output)
            .map_err(|error| self.compiler.cannot_run(error))
    }

    /// Runs a step whose messages go straight to the user.
    pub fn show(&self, words: &[OsString]) -> Result<ExitStatus> {
        Ok(self.finish(&mut self.command(words)?)?.status)
    }

    /// Runs a step whose messages may be shown later, with [`replay`].
    pub fn record(&self, words: &[OsString]) -> Result<Output> {
        let colour = io::stderr().is_terminal()
            && env::var_os("TERM").is_some_and(|terminal| terminal != "dumb")
            && env::var_os("GCC_COLORS").is_none_or(|colours| !colours.is_empty());
        let colour = colour.then(|| OsString::from("-fdiagnostics-color=always"));
        let words: Vec<_> = colour.into_iter().chain(words.iter().cloned()).collect();
        self.finish(self.command(&words)?.stdout(Stdio::piped()).stderr(Stdio::piped()))
    }

    /// Runs a step of parac's own, and gives its standard output. Its messages become the error.
    pub fn ask(&self, words: &[OsString]) -> Result<Vec<u8>> {
        let mut command = self.command(words)?;
        self.capture(command.env_remove("DEPENDENCIES_OUTPUT").env_remove("SUNPRO_DEPENDENCIES"))
    }

    /// Runs the back end's `ld` or `ar`. `toolchain` are the flags that choose it.
    pub fn run_tool(&self, toolchain: &[OsString], tool: &str, words: &[OsString]) -> Result<()> {
        let path = self.ask(&words![..toolchain, format!("-print-prog-name={tool}")])?;
        let mut command = Command::new(OsStr::from_bytes(path.trim_ascii_end()));
        self.capture(command.arg(self.response_file(words)?)).map(drop)
    }

    fn response_file(&self, words: &[OsString]) -> Result<OsString> {
        let mut word = OsString::from("@");
        word.push(self.fresh_file("arguments", &response::join(words))?);
        Ok(word)
    }

    fn capture(&self, command: &mut Command) -> Result<Vec<u8>> {
        let output = self.finish(command.stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        if !output.status.success() {
            bail!("{}", String::from_utf8_lossy(&output.stderr).trim_end());
        }
        Ok(output.stdout)
    }
}

pub fn replay(output: &Output) -> Result<ExitStatus> {
    io::stdout().write_all(&output.stdout)?;
    io::stdout().flush()?;
    io::stderr().write_all(&output.stderr).ok();
    Ok(output.status)
}
