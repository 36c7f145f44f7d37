//! What an object carries, so that a link can look into it and compile it again.

use std::io::{Read, Write};
use std::path::Path;
use std::{env, fs};

use anyhow::Result;
use bstr::ByteSlice;
use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use object::elf::SHF_EXCLUDE;
use parac_ir::Site;
use serde::{Deserialize, Serialize};

use crate::elf::{self, Elf, Symbols};
use crate::flags::{CommandLine, Role, table};
use crate::installed::digest;
use crate::report::{self, Report};
use crate::session::Session;
use crate::source::Source;

/// The recipe as a line of JSON and then the text, in gzip. A digest of the rest of the file ends
/// it, so the record of an object that any tool has changed is void.
const SECTION: &str = ".parac.source";
const DIGEST_BYTES: usize = 8;

pub struct Record {
    pub report: Report,
    /// None if compiling the text again might not give the same code.
    pub recipe: Option<Recipe>,
    /// Preprocessed.
    pub text: Vec<u8>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Recipe {
    pub back_end: String,
    flags: Vec<String>,
    /// Where it was compiled, if its debug information says so too.
    folder: Option<String>,
}

impl Record {
    pub fn new(session: &Session, source: &Source, text: Vec<u8>, report: Report) -> Result<Self> {
        let line = &session.line;
        let flags = line.words_for(&[Role::Compile]).into_iter().map(|it| it.into_string().ok());
        let flags = flags.chain(line.force.then(|| Some("-fparac-force".into())));
        let flags = flags.chain(line.mpi.then(|| Some("-fparac-mpi".into())));
        let names_folder = line.active("-g*").is_some_and(|it| it != "-g0")
            && !line.has("-fdebug-compilation-dir* -fdebug-prefix-map=* -ffile-prefix-map=*");
        let folder = env::current_dir().ok().filter(|_| names_folder);
        let folder = folder.and_then(|it| it.into_os_string().into_string().ok());
        let back_end = session.target()?.version().to_owned();
        let assembles_files = text.contains_str(".incbin") || text.contains_str(".include ");
        let flags = flags.collect::<Option<_>>().filter(|_| !assembles_files);
        let recipe = flags.map(|flags| Recipe { back_end, flags, folder });
        let source = source.name().file_name().unwrap_or_default().display().to_string();
        let report = Report { source, ..report };
        Ok(Self { report, recipe, text })
    }

    /// For a file that no link compiles again.
    pub fn of_sites(sites: &[Site]) -> Self {
        Self { report: Report::of_sites(sites), recipe: None, text: Vec::new() }
    }

    /// None if the object has none, or has been changed.
    pub fn of_object(object: &[u8]) -> Option<Self> {
        let packed = elf::section(object, SECTION)?;
        let (rest, seal) = object.split_last_chunk::<DIGEST_BYTES>()?;
        (digest(rest).to_le_bytes() == *seal).then_some(())?;
        let mut unpacked = Vec::new();
        GzDecoder::new(packed).read_to_end(&mut unpacked).ok()?;
        let (recipe, text) = unpacked.split_once_str("\n")?;
        let report = Report::all_in(object).pop()?;
        Some(Self { report, recipe: serde_json::from_slice(recipe).ok(), text: text.into() })
    }

    /// None if the object is not of a kind that can carry it.
    pub fn add_to(&mut self, object: &[u8]) -> Option<Vec<u8>> {
        self.add_with_flags(object, 0)
    }

    fn add_with_flags(&mut self, object: &[u8], report_flags: u32) -> Option<Vec<u8>> {
        self.report.defines = Symbols::of(&Elf::parse(object).ok()?).strong;
        self.report.defines.retain(|name| !name.starts_with("__parac_"));
        let object =
            elf::with_section(object, report::SECTION, report_flags, &report::pack(&self.report))?;
        let Some(recipe) = &self.recipe else { return Some(object) };
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed
            .write_all(&[&serde_json::to_vec(recipe).ok()?, &b"\n"[..], &self.text].concat())
            .ok()?;
        let data = [packed.finish().ok()?, vec![0; DIGEST_BYTES]].concat();
        let mut object = elf::with_section(&object, SECTION, SHF_EXCLUDE, &data)?;
        let (rest, seal) = object.split_last_chunk_mut::<DIGEST_BYTES>()?;
        *seal = digest(&*rest).to_le_bytes();
        Some(object)
    }

    /// For an object that only this command will link. Gives the report, which the linker drops.
    pub fn add_to_file(mut self, object: &Path) -> Result<Report> {
        if let Some(bytes) = self.add_with_flags(&fs::read(object)?, SHF_EXCLUDE) {
            fs::write(object, bytes)?;
        }
        Ok(self.report)
    }
}

impl Recipe {
    /// None if it has a flag that parac does not take from an object.
    pub fn command_line(&self) -> Option<CommandLine> {
        self.flags.iter().all(|it| !it.starts_with('@')).then_some(())?;
        let mut line = CommandLine::parse(self.flags.iter().map(Into::into).collect()).ok()?;
        line.flags().all(|flag| table::is_repeatable(&flag.name)).then_some(())?;
        line.inputs().next().is_none().then_some(())?;
        if let (Some(then), Ok(now)) = (&self.folder, env::current_dir()) {
            line.append(vec![format!("-fdebug-prefix-map={}={then}", now.display()).into()])
                .ok()?;
        }
        Some(line)
    }
}
