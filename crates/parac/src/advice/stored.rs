//! `parac.toml` and `parac.profile` on disk.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use parac_advice::answers::{self, Answer, Malformed};
use parac_advice::clusters::{self, Clusters};
use parac_advice::profile::{Profile, Recording};

use crate::cleanup::write_atomically;

pub const ANSWERS: &str = "parac.toml";
pub const PROFILE: &str = "parac.profile";

/// One of the two files, as one source sees it. It need not exist.
pub struct Stored {
    pub path: PathBuf,
    /// What it calls the source.
    pub key: String,
}

impl Stored {
    /// The nearest with this name. A new one goes in the current folder if the source is below
    /// that, and else beside the source.
    pub fn for_source(source: &Path, name: &str) -> Result<Self> {
        let source = source.canonicalize().with_context(|| source.display().to_string())?;
        let folders = || source.ancestors().skip(1);
        let current = env::current_dir().unwrap_or_default();
        let folder = (folders().find(|it| it.join(name).is_file()))
            .or_else(|| folders().find(|it| *it == current))
            .or_else(|| folders().next())
            .context("a source must be a file")?;
        let path = folder.strip_prefix(&current).unwrap_or(folder).join(name);
        Ok(Self { path, key: source.strip_prefix(folder)?.display().to_string() })
    }

    /// Unlike the key, it differs for namesakes that have a file each.
    pub fn source_path(&self) -> String {
        self.path.with_file_name(&self.key).display().to_string()
    }

    fn text(&self) -> Result<Option<String>> {
        match fs::read(&self.path) {
            Ok(bytes) => String::from_utf8(bytes).map(Some).map_err(|error| {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = valid.split(|&byte| byte == b'\n').count();
                self.malformed(Malformed { line, message: "the text is not UTF-8".into() })
            }),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).with_context(|| self.path.display().to_string()),
        }
    }

    fn malformed(&self, error: Malformed) -> anyhow::Error {
        anyhow!("{}:{error}", self.path.display())
    }

    /// Those about the source, each with its line.
    pub fn answers(&self) -> Result<Vec<(usize, Answer)>> {
        let mut all =
            answers::read(&self.text()?.unwrap_or_default()).map_err(|it| self.malformed(it))?;
        all.retain(|it| it.1.file == self.key);
        Ok(all)
    }

    pub fn add_answer(&self, answer: &Answer, outdated: Option<&Answer>) -> Result<()> {
        self.edit(|text| answers::add(text, answer, outdated))
    }

    pub fn edit(&self, change: impl FnOnce(&str) -> Result<String, Malformed>) -> Result<()> {
        let text = change(&self.text()?.unwrap_or_default());
        write_atomically(&self.path, text.map_err(|it| self.malformed(it))?.as_bytes())
    }

    pub fn clusters(&self) -> Result<Option<Clusters>> {
        let text = self.text()?.unwrap_or_default();
        clusters::read(&text, &self.key).map_err(|it| self.malformed(it))
    }

    pub fn profile(&self) -> Result<Profile> {
        self.text()?.map_or(Ok(Profile::default()), |text| {
            Profile::read(&text).map_err(|it| self.malformed(it))
        })
    }

    pub fn put_recording(&self, recording: Recording) -> Result<()> {
        let mut profile = self.profile()?;
        profile.sources.insert(self.key.clone(), recording);
        write_atomically(&self.path, profile.write().as_bytes())
    }
}
