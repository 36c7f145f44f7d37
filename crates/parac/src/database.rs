//! `compile_commands.json`, in which a build system lists the flags of each source.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::backend::words;
use crate::flags::{CommandLine, Flag, Role, table};
use crate::session::Session;
use crate::source::Language;

const NAME: &str = "compile_commands.json";

/// Flags whose value is a path, which may be relative to the entry's folder.
const PATHS: &str = "-I -idirafter -imacros -include -iquote -isysroot -isystem --sysroot=";

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    #[serde(flatten)]
    command: Command,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Command {
    Words { arguments: Vec<String> },
    Text { command: String },
}

/// The first entry for each C file that exists, by its canonical path.
type Database = BTreeMap<PathBuf, Entry>;

/// The flags that the databases give to a command's sources, by their canonical paths.
#[derive(Default)]
pub struct Listed(BTreeMap<PathBuf, Vec<Flag>>);

impl Listed {
    /// Also gives the typed words with the sources of each named database in its place.
    pub fn for_command(typed: &[OsString]) -> Result<(Self, Vec<OsString>)> {
        let line = CommandLine::parse(typed.to_vec())?;
        let (named, sources): (Vec<_>, Vec<_>) =
            line.inputs().partition(|it| it.path.extension().is_some_and(|it| it == "json"));
        let mut sources: Vec<_> = sources.iter().filter_map(|it| c_file(&it.path)).collect();
        let (mut databases, mut words) = (BTreeMap::new(), typed.to_vec());
        for input in &named {
            let database = read(&input.path)?;
            ensure!(!database.is_empty(), "{} lists no C file that exists", input.path.display());
            databases.insert(input.path.clone(), database);
            words.retain(|word| *word != input.path);
        }
        if sources.is_empty() {
            let all: BTreeSet<_> = databases.values().flat_map(Database::keys).cloned().collect();
            words.splice(0..0, all.iter().map(OsString::from));
            sources.extend(all);
        }
        let (mut listed, mut used) = (Self::default(), BTreeSet::new());
        for source in sources {
            let folders = source.ancestors().skip(1);
            let near = folders.flat_map(|it| [it.join(NAME), it.join("build").join(NAME)]);
            let given = named.iter().map(|it| it.path.clone());
            for path in given.chain(near.filter(|it| named.is_empty() && it.is_file())) {
                let database = databases.entry(path.clone()).or_insert_with(|| {
                    read(&path)
                        .inspect_err(|it| eprintln!("parac: warning: {it:#}"))
                        .unwrap_or_default()
                });
                if let Some(entry) = database.get(&source) {
                    let flags = entry.flags().with_context(|| path.display().to_string())?;
                    listed.0.insert(source.clone(), flags);
                    used.insert(path);
                    break;
                }
            }
        }
        used.iter().for_each(|path| eprintln!("parac: note: flags from {}", path.display()));
        Ok((listed, words))
    }

    /// Those that hold for the whole command.
    pub fn shared(&self) -> Vec<OsString> {
        let first = self.0.values().next().into_iter().flatten();
        first.filter(|flag| self.is_shared(flag)).flat_map(|flag| flag.words.clone()).collect()
    }

    fn is_shared(&self, flag: &Flag) -> bool {
        match flag.role {
            Role::Preprocess => self.0.len() == 1,
            _ => self.0.values().all(|flags| flags.iter().any(|it| it.words == flag.words)),
        }
    }

    /// Puts the preprocessed text of each listed source in its place, where there are several.
    pub fn preprocess(&self, session: &mut Session) -> Result<()> {
        let mut left_out = BTreeSet::new();
        let typed = session.line.words_for(&[Role::Preprocess, Role::Compile]);
        for source in session.sources.iter_mut().filter(|_| self.0.len() > 1) {
            let Some(flags) = c_file(&source.file).and_then(|it| self.0.get(&it)) else { continue };
            let own = flags.iter().flat_map(|flag| &flag.words);
            let text = session.back_end.fresh_path(source.output_name("i"))?;
            let words = words![..own, ..&typed, "-g0", "-E", ..source.input.words(), "-o", &text];
            session.back_end.ask(&words)?;
            source.input = session.line.replace_input(source.position, text.clone());
            (source.file, source.language) = (text, Language::PreprocessedC);
            let lost = flags
                .iter()
                .filter(|it| it.role == Role::Compile && !left_out.contains(&it.name[..]));
            let lost: Vec<_> =
                lost.filter(|it| !self.is_shared(it)).map(|it| it.name.as_str()).collect();
            left_out.extend(lost);
        }
        if !left_out.is_empty() {
            let flags = Vec::from_iter(left_out).join(" ");
            eprintln!("parac: note: not all files have {flags}; only preprocessing uses them");
        }
        Ok(())
    }
}

fn c_file(path: &Path) -> Option<PathBuf> {
    path.extension().filter(|&it| it == "c").and_then(|_| path.canonicalize().ok())
}

fn read(path: &Path) -> Result<Database> {
    let parse = || anyhow::Ok(serde_json::from_slice::<Vec<Entry>>(&fs::read(path)?)?);
    let entries = parse().with_context(|| path.display().to_string())?.into_iter().rev();
    let located = entries.filter_map(|mut entry| {
        entry.directory = path.with_file_name(&entry.directory);
        Some((c_file(&entry.directory.join(&entry.file))?, entry))
    });
    Ok(located.collect())
}

impl Entry {
    /// Those that say what the source means. They work from any folder.
    fn flags(&self) -> Result<Vec<Flag>> {
        let words = match &self.command {
            Command::Words { arguments } => arguments.clone(),
            Command::Text { command } => shell_words::split(command)?,
        };
        let located = |word: String| match word.strip_prefix('@') {
            Some(file) => format!("@{}", self.directory.join(file).display()).into(),
            None => word.into(),
        };
        let line = CommandLine::parse(words.into_iter().map(located).collect())?;
        let is_wanted = |flag: &&Flag| match flag.role {
            Role::Preprocess => {
                table::listed("-Wp,-D* -Wp,-U* -A* -D* -I* -U* -i* -nostdinc", &flag.name)
            }
            Role::Compile => {
                table::is_repeatable(&flag.name) && !table::listed("-W* -g*", &flag.name)
            }
            Role::Link | Role::Original => false,
        };
        Ok(line.flags().filter(is_wanted).map(|flag| self.locate(flag.clone())).collect())
    }

    fn locate(&self, mut flag: Flag) -> Flag {
        let Some(name) = PATHS.split(' ').find(|it| flag.name.starts_with(it)) else { return flag };
        let value = flag.words.get(1).map_or(Path::new(&flag.name[name.len()..]), Path::new);
        let path = self.directory.join(value);
        if path.exists() {
            let mut word = OsString::from(name);
            word.push(path);
            flag.words = vec![word];
        }
        flag
    }
}
