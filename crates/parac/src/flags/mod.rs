//! A compiler's command line, taken apart just enough to run its steps one by one.

pub mod response;
pub mod table;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

pub use table::Role;
use table::listed;

/// How far the back end is asked to go. When several are named, the earliest wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    /// Preprocessed text, a version, a complaint about the command line: anything but code.
    NoCode,
    Assembly,
    Object,
    #[default]
    Link,
}

#[derive(Clone, Debug)]
pub struct Flag {
    /// The first word, for matching.
    pub name: String,
    pub words: Vec<OsString>,
    pub role: Role,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub path: PathBuf,
    /// The `-x` in force.
    pub language: Option<String>,
    /// Its index in [`CommandLine::words`].
    pub word: usize,
}

/// A link depends on the order of flags and inputs, so they share one list.
#[derive(Clone, Debug)]
pub enum Argument {
    Flag(Flag),
    Input(Input),
}

#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    /// What the user typed, less parac's own flags.
    pub words: Vec<OsString>,
    pub arguments: Vec<Argument>,
    pub goal: Goal,
    pub output: Option<PathBuf>,
    /// `-fparac-force`
    pub force: bool,
    /// `-fno-parac-auto`
    pub manual: bool,
    /// `-fparac-check`.
    pub check: bool,
    /// `-fparac-simulate`
    pub simulated: bool,
    /// `-fparac-mpi`
    pub mpi: bool,
    /// `-fno-parac-embed`
    pub bare: bool,
    /// `-fparac-trust-openmp`
    pub trusts_openmp: bool,
}

impl CommandLine {
    pub fn parse(words: Vec<OsString>) -> Result<Self> {
        let mut line = Self::default();
        line.append(words)?;
        if line.inputs().next().is_none() {
            line.goal = Goal::NoCode;
        }
        Ok(line)
    }

    pub fn append(&mut self, words: Vec<OsString>) -> Result<()> {
        let mut language = None;
        let mut words = response::expand(words)?.into_iter();
        while let Some(word) = words.next() {
            let name = word.to_string_lossy().into_owned();
            if listed("-fparac* -fno-parac*", &name) {
                self.take_own_flag(&name)?;
                continue;
            }
            self.words.push(word.clone());
            if name == "-" || !name.starts_with('-') {
                let (path, language) = (word.into(), language.clone());
                let input = Input { path, language, word: self.words.len() - 1 };
                self.arguments.push(Argument::Input(input));
                continue;
            }
            let mut flag = Flag { role: table::role(&name), name, words: vec![word] };
            if listed(table::TAKES_VALUE, &flag.name) {
                let Some(value) = words.next() else {
                    self.goal = Goal::NoCode;
                    break;
                };
                self.words.push(value.clone());
                flag.words.push(value);
            }
            match flag.value("-x", "--language") {
                Some(name) => language = name.to_str().filter(|&x| x != "none").map(str::to_owned),
                None => self.take_flag(flag),
            }
        }
        Ok(())
    }

    fn take_own_flag(&mut self, name: &str) -> Result<()> {
        match name {
            "-fparac-force" => self.force = true,
            "-fno-parac-force" => self.force = false,
            "-fparac-auto" => self.manual = false,
            "-fno-parac-auto" => self.manual = true,
            "-fparac-check" => self.check = true,
            "-fno-parac-check" => self.check = false,
            "-fparac-simulate" => self.simulated = true,
            "-fparac-embed" => self.bare = false,
            "-fno-parac-embed" => self.bare = true,
            "-fparac-trust-openmp" => self.trusts_openmp = true,
            "-fno-parac-trust-openmp" => self.trusts_openmp = false,
            "-fparac-mpi" => self.mpi = true,
            "-fno-parac-mpi" => self.mpi = false,
            _ => bail!(
                "unknown flag `{name}`; parac has `-fparac-check`, `-fparac-force`, `-fparac-mpi`, `-fparac-simulate`, `-fparac-trust-openmp`, `-fno-parac-auto` and `-fno-parac-embed`"
            ),
        }
        Ok(())
    }

    fn take_flag(&mut self, flag: Flag) {
        if let Some(path) = flag.value("-o", "--output") {
            self.output = Some(path.into());
        } else if listed("-c --compile", &flag.name) {
            self.goal = self.goal.min(Goal::Object);
        } else if listed("-S --assemble", &flag.name) {
            self.goal = self.goal.min(Goal::Assembly);
        } else if listed(table::NO_CODE, &flag.name) {
            self.goal = Goal::NoCode;
        } else {
            self.arguments.extend(flag.normalized().into_iter().map(Argument::Flag));
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Input(input) => Some(input),
            Argument::Flag(_) => None,
        })
    }

    /// A header that a flag names, and that only the first step to read it would get.
    pub fn piped_header(&self) -> Option<&Path> {
        let values = |it| {
            [("-include", "--include"), ("-imacros", "--imacros")]
                .map(|(short, long)| Flag::value(it, short, long))
        };
        let mut headers = self.flags().flat_map(values).flatten().map(Path::new);
        headers.find(|it| it.metadata().is_ok_and(|it| it.file_type().is_fifo()))
    }

    /// The files of code that the back end may write.
    pub fn outputs(&self) -> Vec<PathBuf> {
        let named = |extension| {
            let names = self.inputs().filter_map(|it| it.path.file_name());
            names.map(|it| Path::new(it).with_extension(extension)).collect()
        };
        match (&self.output, self.goal) {
            (Some(output), _) => vec![output.clone()],
            (None, Goal::NoCode) => Vec::new(),
            (None, Goal::Assembly) => named("s"),
            (None, Goal::Object) => named("o"),
            (None, Goal::Link) => vec!["a.out".into()],
        }
    }

    /// Gives the input as it is now.
    pub fn replace_input(&mut self, position: usize, path: PathBuf) -> Input {
        let mut inputs = self.arguments.iter_mut().filter_map(|argument| match argument {
            Argument::Input(input) => Some(input),
            Argument::Flag(_) => None,
        });
        let input = inputs.nth(position).expect("the position is that of an input");
        self.words[input.word] = path.clone().into();
        input.path = path;
        input.clone()
    }

    pub fn flags(&self) -> impl Iterator<Item = &Flag> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Flag(flag) => Some(flag),
            Argument::Input(_) => None,
        })
    }

    /// The words of the flags that have one of these roles.
    pub fn words_for(&self, roles: &[Role]) -> Vec<OsString> {
        let flags = self.flags().filter(|flag| roles.contains(&flag.role));
        flags.flat_map(|flag| flag.words.clone()).collect()
    }

    pub fn matching(&self, patterns: &str) -> impl Iterator<Item = &Flag> {
        self.flags().filter(move |flag| listed(patterns, &flag.name))
    }

    /// The last of these flags that no later `-fno-…` takes back.
    pub fn active(&self, patterns: &str) -> Option<&str> {
        let mut active = Vec::new();
        for flag in self.flags() {
            if listed(patterns, &flag.name) {
                active.push(flag.name.as_str());
            } else if let Some(feature) = flag.name.strip_prefix("-fno-") {
                active.retain(|name| name.strip_prefix("-f") != Some(feature));
            }
        }
        active.pop()
    }

    /// Whether the build makes a program of one file and the C library, with no other way in.
    pub fn links_one_source(&self) -> bool {
        let is_plain =
            |flag: &Flag| flag.role != Role::Link || listed(table::PLAIN_LINK, &flag.name);
        self.goal == Goal::Link
            && self.inputs().count() == 1
            && self.flags().all(is_plain)
            && !self.has("-specs* --specs* --for-linker* --library* --config*")
    }

    pub fn has(&self, patterns: &str) -> bool {
        self.active(patterns).is_some()
    }
}

impl Flag {
    fn of(name: String, role: Role) -> Self {
        Self { words: vec![name.clone().into()], name, role }
    }

    /// The value, if this is `-s VALUE`, `-sVALUE`, `--long VALUE` or `--long=VALUE`.
    fn value(&self, short: &str, long: &str) -> Option<&OsStr> {
        if self.name == short || self.name == long {
            return self.words.get(1).map(OsString::as_os_str);
        }
        let word = self.words[0].as_bytes();
        let joined = word.strip_prefix(long.as_bytes()).and_then(|rest| rest.strip_prefix(b"="));
        joined.or(word.strip_prefix(short.as_bytes())).map(OsStr::from_bytes)
    }

    /// The same in the spelling that the tables use, with one meaning to a flag.
    fn normalized(self) -> Vec<Self> {
        if let Some(standard) = self.value("-std=", "--std") {
            vec![Self::of(format!("-std={}", standard.display()), Role::Compile)]
        } else if let Some((kind @ ("-fsanitize" | "-fno-sanitize"), list)) =
            self.name.split_once('=')
        {
            list.split(',').map(|one| Self::of(format!("{kind}={one}"), Role::Compile)).collect()
        } else if self.name.starts_with("-Wp,") && self.name.contains(",-M") {
            let mut parts = self.name.split(',').skip(1);
            let mut flags = Vec::new();
            while let Some(part) = parts.next() {
                let value = listed("-MD -MMD -MF -MQ -MT", part).then(|| parts.next()).flatten();
                let name = ["-Wp", part].into_iter().chain(value).collect::<Vec<_>>().join(",");
                let role = if part.starts_with("-M") { Role::Original } else { Role::Preprocess };
                flags.push(Self::of(name, role));
            }
            flags
        } else {
            vec![self]
        }
    }
}

impl Input {
    pub fn is_stdin(&self) -> bool {
        ["-", "/dev/stdin", "/dev/fd/0"].iter().any(|name| self.path == Path::new(name))
    }

    /// The words that name this input alone.
    pub fn words(&self) -> Vec<OsString> {
        let language = self.language.as_deref().unwrap_or("none");
        vec!["-x".into(), language.into(), self.path.clone().into()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> CommandLine {
        CommandLine::parse(text.split(' ').map(OsString::from).collect()).unwrap()
    }

    #[test]
    fn values_of_flags_are_not_inputs() {
        let line = parse("-include x.c -MT y.c -c -x c a.txt -xnone b.c -oa.o -fparac-force");
        let inputs: Vec<_> = line.inputs().map(|input| input.words().join(" ".as_ref())).collect();
        assert_eq!(inputs, ["-x c a.txt", "-x none b.c"]);
        assert_eq!((line.goal, line.output), (Goal::Object, Some("a.o".into())));
        assert!(line.force && !line.words.contains(&"-fparac-force".into()));
    }

    #[test]
    fn the_earliest_goal_wins() {
        assert_eq!(parse("-S -c a.c").goal, Goal::Assembly);
        assert_eq!(parse("-MM -c a.c").goal, Goal::NoCode);
        assert_eq!(parse("-MMD a.c").goal, Goal::Link);
        assert_eq!(parse("a.c -o").goal, Goal::NoCode);
    }

    #[test]
    fn a_definition_survives_beside_a_dependency_flag() {
        let line = parse("-Wp,-MD,a.d,-DN=3 -MP a.c");
        assert_eq!(line.words_for(&[Role::Preprocess]), ["-Wp,-DN=3"]);
        assert_eq!(line.words_for(&[Role::Original]), ["-Wp,-MD,a.d", "-MP"]);
    }

    #[test]
    fn a_later_negation_takes_a_flag_back() {
        assert!(!parse("-fwrapv -fno-wrapv a.c").has("-fwrapv"));
        assert!(parse("-fno-wrapv -fwrapv a.c").has("-fwrapv"));
        assert!(parse("-fsanitize=undefined,thread a.c").has("-fsanitize=thread"));
    }
}
