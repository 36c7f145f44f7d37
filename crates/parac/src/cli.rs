//! The commands and their help.

mod describe;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, CommandFactory, Parser, ValueEnum, ValueHint};
use parac_translate::Target;

use crate::commands::{advise, cc, explain, fc, profile, run, translate, verify, view};
use crate::flags::response;
use crate::{fortran, installed};

const SETTINGS: &str = "\
Flags of parac's own, among the compiler's:
  -fno-parac-auto   Parallelize nothing by itself
  -fno-parac-embed  Put no source text or report in objects and programs
  -fparac-check     Check subscripts, arithmetic and messages at run time
  -fparac-mpi       Build for MPI ranks, which mpirun or srun then starts
  -fparac-simulate  Build for the simulator, which PARAC_SIMULATE=PES then starts
  -fparac-force     For tests: take every safe transformation, and make parac's failures errors
  -fparac-trust-openmp
                    Take the OpenMP loop pragmas of a build without -fopenmp as your word

Environment:
  PARAC_CC          The back-end C compiler [default: cc]
  PARAC_FC          The back-end Fortran compiler [default: gfortran]
  PARAC_MPICC       The MPI compiler wrapper for -fparac-mpi [default: mpicc]
  PARAC_CACHE_MB    The size of the cache of `parac run`; 0 turns it off [default: 256]
  PARAC_THREADS     Threads of a compiled program [default: OMP_NUM_THREADS, else the cores]
  PARAC_STATS=FILE  A compiled program writes its counters there as JSON when it exits";

/// A C compiler that turns serial loops into threaded, tiled and vectorized ones, with the same
/// results bit for bit.
#[derive(Parser)]
#[command(name = "parac", bin_name = "parac", version, after_help = SETTINGS)]
enum Cli {
    /// Build a program and run it
    ///
    /// The program's input, output and exit status pass through. The program is kept in a cache, and
    /// built again when anything that its build looked at has changed.
    #[command(override_usage = "parac run FILE... [FLAGS] [-n RANKS] [--simulate PES] [-- ARGS]", after_help = SETTINGS)]
    Run {
        #[command(flatten)]
        build: Build,
        #[command(flatten)]
        options: run::Options,
    },

    /// Stand in for cc, with its flags
    ///
    /// For example `make CC="parac cc"`; `parac-cc` is the same as one word, for CMake. Messages
    /// and the exit status are the back-end compiler's. Without -O1 or higher, loops stay serial.
    #[command(override_usage = "parac cc [FLAGS] FILE...", after_help = SETTINGS)]
    Cc {
        /// Anything that the back-end compiler takes
        #[arg(value_name = "FILE|FLAG", value_hint = ValueHint::AnyPath)]
        words: Vec<OsString>,
    },

    /// Stand in for gfortran, with its flags
    ///
    /// For example `make FC="parac fc"`; `parac-fc` is the same as one word, for CMake.
    #[command(override_usage = "parac fc [FLAGS] FILE...", after_help = SETTINGS)]
    Fc {
        /// Anything that gfortran takes
        #[arg(value_name = "FILE|FLAG", value_hint = ValueHint::AnyPath)]
        words: Vec<OsString>,
    },

    /// Say what became of each loop, and why
    ///
    /// Given a program, a library or objects that parac built, it reports on that build, hottest
    /// loop first. Given sources, it takes their flags from compile_commands.json if there is one.
    #[command(override_usage = "parac explain FILE... [FLAGS] [--json]", after_help = SETTINGS)]
    Explain {
        #[command(flatten)]
        build: Build,
        #[command(flatten)]
        options: explain::Options,
    },

    /// Build serial and parallel, run both, compare them and report the speed-up
    ///
    /// Compares exit status, standard output and the files written, and exits with 1 on any
    /// difference. Fusing of multiply and add is off in both builds. All runs get the same standard
    /// input, and their writes go to private copies, so your files do not change. The serial build
    /// runs twice: what varies between its runs, such as timings, is shown and not compared.
    #[command(override_usage = "parac verify FILE... [FLAGS] [-n RANKS] [-- ARGS]", after_help = SETTINGS)]
    Verify {
        #[command(flatten)]
        build: Build,
        #[command(flatten)]
        options: verify::Options,
    },

    /// Run the serial program, and record where its time goes
    ///
    /// Writes parac.profile, with the time and counts of each loop and call. If hot loops stay
    /// serial, a second run records the dependences that really occur in them. The program's writes
    /// go to private copies. Builds and `advise` use the profile as evidence, never as proof.
    #[command(override_usage = "parac profile FILE... [FLAGS] [-- ARGS]", after_help = SETTINGS)]
    Profile {
        #[command(flatten)]
        build: Build,
    },

    /// Go through the hot loops, to decide on each or state what parac cannot prove
    ///
    /// Reads a terminal or a pipe. Each answer goes to parac.toml at once, and later builds use it.
    /// ARGS are for the program, if you have it verified at the end.
    #[command(override_usage = "parac advise FILE... [FLAGS] [--input FILE] [-- ARGS]")]
    #[command(after_help = SETTINGS)]
    Advise {
        #[command(flatten)]
        build: Build,
        #[command(flatten)]
        options: advise::Options,
    },

    /// Write the parallel program as source
    ///
    /// The PARAC and OpenMP forms are your own file, changed only where a loop is marked as parallel.
    #[command(override_usage = "parac translate FILE [FLAGS] --to parac|openmp|c [-o OUT]")]
    #[command(after_help = SETTINGS)]
    Translate {
        #[command(flatten)]
        build: Build,
        /// The language to write
        #[arg(long, value_name = "LANGUAGE")]
        to: Language,
        /// Where to write it [default: standard output]
        #[arg(short, value_name = "OUT")]
        output: Option<PathBuf>,
    },

    /// See the tasks and data of a program in 3D, and choose their clusters
    ///
    /// Writes one HTML file that needs no network, and opens it if there is a display. The page's
    /// Save button downloads the clusters, and --save writes them into parac.toml.
    #[command(override_usage = "parac view FILE... [FLAGS] [-o PAGE.html] [-k CLUSTERS] [--json]")]
    #[command(after_help = SETTINGS)]
    View {
        #[command(flatten)]
        build: Build,
        #[command(flatten)]
        options: view::Options,
    },

    /// Print where <parac.h> or the runtime is, for other compilers
    ///
    /// For example `c++ -I"$(parac path include)" main.cpp "$(parac path runtime)"`.
    Path { what: Installed },

    /// Print the script with which a shell completes parac's commands
    ///
    /// For example `parac completions bash > ~/.local/share/bash-completion/completions/parac`.
    Completions { shell: clap_complete::Shell },

    /// Print the manual page
    ///
    /// For example `parac manual | man -l -`.
    Manual,
}

#[derive(Clone, Copy, ValueEnum)]
enum Installed {
    /// The folder that holds parac.h
    Include,
    /// The object file to link with
    Runtime,
    /// The object file for equations that WRITE or READ
    Formats,
    /// The folder that holds parac.pc, for PKG_CONFIG_PATH
    Pkgconfig,
}

#[derive(Args)]
struct Build {
    /// C, PARAC, Fortran or .deq files and compiler flags (-I, -D, -O, -l, -f...), after the defaults -O2
    /// -ffp-contract=off and before -lm
    #[arg(value_name = "FILE|FLAG", value_hint = ValueHint::AnyPath, required = true)]
    words: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    /// Your file with `parallel_for` loops; `parac cc` compiles it
    Parac,
    /// Your file with OpenMP pragmas; `gcc -fopenmp` compiles it
    Openmp,
    /// Preprocessed C that calls parac's runtime; `parac cc` compiles it
    C,
}

impl Build {
    /// The words for the compiler, and those after `--` for the program.
    fn split(&self) -> (&[OsString], &[OsString]) {
        match self.words.iter().position(|word| word == "--") {
            Some(at) => (&self.words[..at], &self.words[at + 1..]),
            None => (&self.words, &[]),
        }
    }
}

/// Carries out a command line, given without the program's name.
pub fn dispatch(words: Vec<OsString>) -> Result<u8> {
    match Cli::parse_from(own_options_first(words)?) {
        Cli::Run { build, options } => run::run(build.split().0, build.split().1, &options),
        Cli::Path { what } => {
            let path = match what {
                Installed::Include => installed::include_folder()?,
                Installed::Runtime => installed::runtime_object()?,
                Installed::Formats => crate::equations::formats_object()?,
                Installed::Pkgconfig => describe::pkg_config_folder()?,
            };
            io::stdout().write_all(&[path.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
            Ok(0)
        }
        Cli::Completions { shell } => describe::completions(shell, Cli::command()),
        Cli::Manual => describe::manual(Cli::command()),
        Cli::Cc { words } => cc::cc(words),
        Cli::Fc { words } => fc::fc(words),
        Cli::Explain { build, options } if fortran::is_among(build.split().0) => {
            fc::explain(build.split().0, &options)
        }
        Cli::Explain { build, options } => explain::explain(build.split().0, &options),
        Cli::Profile { build } => profile::profile(build.split().0, build.split().1),
        Cli::Advise { build, options } => {
            advise::advise(build.split().0, build.split().1, &options)
        }
        Cli::View { build, options } => view::view(build.split().0, &options),
        Cli::Verify { build, options } => {
            verify::verify(build.split().0, build.split().1, &options)
        }
        Cli::Translate { build, to, output } => {
            let target = match to {
                Language::Parac => Some(Target::Parac),
                Language::Openmp => Some(Target::OpenMp),
                Language::C => None,
            };
            translate::translate(build.split().0, target, output.as_deref())
        }
    }
}

/// A command's options may stand anywhere among the compiler's flags, which clap cannot parse.
/// This moves them to the front and puts the rest behind a `--`. It also reads the `@file`s among
/// them, since one that is a pipe gives its words only once.
fn own_options_first(words: Vec<OsString>) -> Result<Vec<OsString>> {
    let mut cli = Cli::command();
    cli.build();
    let mut words = words.into_iter();
    let mut own: Vec<OsString> = ["parac".into()].into_iter().chain(words.next()).collect();
    let command = own.get(1).filter(|&name| name != "help");
    let Some(command) = command.and_then(|name| cli.find_subcommand(name)) else {
        return Ok(own.into_iter().chain(words).collect());
    };
    let mut rest = vec![OsString::from("--")];
    // `cc` and `fc` have no option but a lone `--help`: the back end has its own forms of it.
    let has_options = !["cc", "fc"].contains(&command.get_name()) || words.len() == 1;
    while has_options && let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let option = command.get_arguments().find(|option| {
            option.get_short().is_some_and(|short| text == format!("-{short}"))
                || option.get_long().is_some_and(|long| match option.get_action().takes_values() {
                    true => text.split('=').next() == Some(&format!("--{long}")),
                    false => text == format!("--{long}"),
                })
        });
        match option {
            Some(option) if option.get_action().takes_values() && !text.contains('=') => {
                own.extend([word].into_iter().chain(words.next()));
            }
            Some(_) => own.push(word),
            None => rest.push(word),
        }
        if text == "--" {
            break;
        }
    }
    Ok(own.into_iter().chain(response::expand(rest)?).chain(words).collect())
}
