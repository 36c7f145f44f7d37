//! The compilers that take part.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::options::{Options, ParacBuild};
use crate::program::Program;

const GCC: &str = "gcc -O3 -march=native";
/// `-lgomp` could find LLVM's library of the same name.
const POLLY: &str = "clang-19 -O3 -march=native -mllvm -polly -mllvm -polly-parallel \
                     -mllvm -polly-vectorizer=stripmine -l:libgomp.so.1";
const UNFUSED: &str = "-ffp-contract=off";
/// gcc's vectorizer fuses some patterns whatever `-ffp-contract` says.
const GCC_UNFUSED: &str = "-ffp-contract=off -fno-tree-vectorize";

pub struct Contender {
    pub name: String,
    pub role: Role,
    pub command: Vec<String>,
    /// The flags that stop it from fusing multiplies and adds. Empty if it must never fuse.
    pub unfused: Vec<String>,
    /// What the source goes through first.
    pub translator: Option<Translator>,
}

pub struct Translator {
    pub command: Vec<String>,
    /// Of the file that it writes.
    pub extension: &'static str,
}

#[derive(PartialEq, Eq)]
pub enum Role {
    Peer,
    /// Builds its own programs, from this folder.
    Rival(PathBuf),
    Parac,
}

impl Contender {
    fn new(name: &str, role: Role, command: Vec<String>, unfused: &str) -> Self {
        Self { name: name.into(), role, command, unfused: words(unfused), translator: None }
    }

    /// The build whose output is the right one.
    pub fn reference() -> Self {
        Self::new("reference", Role::Peer, words("gcc -O2 -ffp-contract=off"), "")
    }

    pub fn source(&self, program: &Program) -> PathBuf {
        match &self.role {
            Role::Rival(folder) => folder.join(format!("{}.c", program.name)),
            Role::Peer | Role::Parac => program.path.clone(),
        }
    }
}

/// Peers, then rivals, then parac's builds.
pub fn line_up(options: &Options) -> Result<Vec<Contender>> {
    let autopar = format!("{GCC} -ftree-parallelize-loops={}", options.threads);
    let mut all = vec![
        Contender::new("gcc", Role::Peer, words(GCC), GCC_UNFUSED),
        Contender::new("autopar", Role::Peer, words(&autopar), GCC_UNFUSED),
        Contender::new("polly", Role::Peer, words(POLLY), UNFUSED),
    ];
    all.retain(|peer| !options.skip.contains(&peer.name));
    for peer in options.peer.iter().filter(|peer| !options.skip.contains(&peer.name)) {
        all.push(Contender::new(&peer.name, Role::Peer, peer.value.0.clone(), UNFUSED));
    }
    for rival in &options.rival {
        ensure!(rival.value.is_dir(), "{} is not a folder", rival.value.display());
        all.push(Contender::new(&rival.name, Role::Rival(rival.value.clone()), words(GCC), ""));
    }

    let parac = match &options.parac {
        Some(path) => path.clone(),
        None => env::current_exe().context("cannot find this program")?.with_file_name("parac"),
    };
    let parac = parac.to_str().context("the path of parac is not UTF-8")?;
    let own = |flags: &str| [vec![parac.into()], words(flags)].concat();
    for build in &options.builds {
        let (name, command, unfused) = match build {
            ParacBuild::Plain if cfg!(target_arch = "x86_64") => ("plain", own("cc -O2"), ""),
            ParacBuild::Plain => ("plain", own("cc -O2"), UNFUSED),
            ParacBuild::Native => ("native", own("cc -O3 -march=native"), UNFUSED),
            ParacBuild::Parac => ("parac", own(&format!("cc -O2 {UNFUSED} -fno-parac-auto")), ""),
            ParacBuild::Openmp => ("openmp", words(&format!("gcc -O2 {UNFUSED} -fopenmp")), ""),
        };
        let extension = match build {
            ParacBuild::Parac => Some("parac"),
            ParacBuild::Openmp => Some("c"),
            ParacBuild::Plain | ParacBuild::Native => None,
        };
        let translator = extension.map(|extension| Translator {
            command: own(&format!("translate --to {name}")),
            extension,
        });
        let name = format!("parac {}{name}", if translator.is_some() { "to " } else { "" });
        all.push(Contender { translator, ..Contender::new(&name, Role::Parac, command, unfused) });
    }
    Ok(all)
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}
