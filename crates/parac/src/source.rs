//! The inputs that parac has work to do on.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::flags::Input;
use crate::language::Program;

/// How the C and the assembly that parac writes begin.
pub const SIGNATURE: &str = "/* Written by parac.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    PreprocessedC,
    Parac,
    Assembly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    User,
    /// It needs the runtime, and no second transformation.
    Parac,
}

#[derive(Clone)]
pub struct Source {
    /// For a `.parac` file, its stand-in.
    pub input: Input,
    /// Its place among all the inputs.
    pub position: usize,
    /// Where its text can be read.
    pub file: PathBuf,
    pub language: Language,
    pub author: Author,
    pub program: Option<Arc<Program>>,
}

impl Source {
    /// Other languages, and files that are missing or can be read only once, are left to the back
    /// end.
    pub fn of(input: &Input, position: usize, stdin: Option<&Path>) -> Option<Self> {
        let extension = input.path.extension().and_then(|extension| extension.to_str());
        let language = match (input.language.as_deref(), extension) {
            (Some("c"), _) | (None, Some("c")) => Language::C,
            (Some("cpp-output"), _) | (None, Some("i")) => Language::PreprocessedC,
            (Some("assembler"), _) | (None, Some("s")) => Language::Assembly,
            _ => return None,
        };
        let file = if input.is_stdin() { stdin? } else { &input.path };
        if !file.is_file() {
            return None;
        }
        let mut start = Vec::new();
        File::open(file).ok()?.take(SIGNATURE.len() as u64).read_to_end(&mut start).ok()?;
        let author = if start == SIGNATURE.as_bytes() { Author::Parac } else { Author::User };
        (language != Language::Assembly || author == Author::Parac).then(|| Self {
            input: input.clone(),
            position,
            file: file.into(),
            language,
            author,
            program: None,
        })
    }

    /// As the user typed it.
    pub fn name(&self) -> &Path {
        if self.language == Language::Parac { &self.file } else { &self.input.path }
    }

    /// The file that the back end writes for it when no `-o` is given.
    pub fn output_name(&self, extension: &str) -> PathBuf {
        let mut name = self.input.path.file_stem().unwrap_or_default().to_owned();
        name.push(".");
        name.push(extension);
        name.into()
    }
}
