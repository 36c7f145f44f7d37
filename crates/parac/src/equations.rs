//! `.deq` files. Each is replaced by its translation before anything else looks at the command,
//! so that it takes the road of any C file. `#line` marks keep all reports in its own lines.

use std::ffi::OsString;
use std::fs;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use parac_deqsol::{Error, Override, Span, Translation};

use crate::backend::{BackEnd, words};
use crate::flags::{CommandLine, Flag, Goal, Input};
use crate::installed;
use crate::language::Rejected;

/// A relocatable object with the file formats, in which only these two functions are global.
const FORMATS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/formats.o"));
const FORMAT_FUNCTIONS: [&str; 2] = ["__parac_write_fields_1", "__parac_read_field_1"];

/// A `.deq` file, and the C that stands in for it.
pub struct Equations {
    pub file: PathBuf,
    stand_in: PathBuf,
    translation: Translation,
}

fn is_deq(input: &Input) -> bool {
    input.language.is_none()
        && input.path.extension().is_some_and(|it| it.eq_ignore_ascii_case("deq"))
}

/// Also adds the formats to a link that needs them, which may be one of objects or translations.
pub fn substitute(back_end: &BackEnd, line: &mut CommandLine) -> Result<Vec<Equations>> {
    let mut all = Vec::new();
    if line.inputs().any(is_deq) {
        let overrides = take_overrides(line)?;
        let inputs = Vec::from_iter(line.inputs().cloned().enumerate().filter(|it| is_deq(&it.1)));
        for (position, Input { path, .. }) in inputs {
            let equations = Equations::translate(path, &overrides, back_end)?;
            equations.protect_from(line.output.as_deref())?;
            line.replace_input(position, equations.stand_in.clone());
            all.push(equations);
        }
        // Nobody wants equations solved slowly, or with their checks for NaNs left out.
        let optimizes = (!line.has("-O*")).then_some("-O2");
        let contracts = (!line.has("-ffp-contract=*")).then_some("-ffp-contract=off");
        line.append(words![..optimizes, ..contracts, "-fno-finite-math-only", "-w"])?;
    }
    if line.goal == Goal::Link && !line.has("-r") {
        let formats = line
            .inputs()
            .any(uses_formats)
            .then(|| formats_object().or_else(|_| back_end.fresh_file("formats.o", FORMATS)));
        let formats = formats.transpose()?.map(|it| words!["-Xlinker", it]);
        let needs_libm = formats.is_some() || !all.is_empty();
        line.append(words![..formats.unwrap_or_default(), ..needs_libm.then_some("-lm")])?;
    }
    Ok(all)
}

pub fn formats_object() -> Result<PathBuf> {
    const NAME: &str = "parac-formats.o";
    Ok(installed::folder_with(NAME, FORMATS)?.join(NAME))
}

fn uses_formats(input: &Input) -> bool {
    let is_plain = input
        .path
        .extension()
        .is_some_and(|it| ["c", "parac", "i", "s", "o"].iter().any(|own| it == *own));
    let content = (is_plain && input.path.is_file()).then(|| fs::read(&input.path).ok()).flatten();
    content.is_some_and(|it| FORMAT_FUNCTIONS.iter().any(|name| it.contains_str(name)))
}

/// Takes the `-D` flags off the command, since they are no macros.
fn take_overrides(line: &mut CommandLine) -> Result<Vec<Override>> {
    let definition = |flag: &Flag| {
        let text = Vec::from_iter(flag.words.iter().map(|it| it.to_string_lossy())).concat();
        let text = text.strip_prefix("-D")?;
        let (name, value) = text.split_once('=').unwrap_or((text, "1"));
        // Build systems give these to every file.
        let is_for_c = name.starts_with('_') || name == "NDEBUG";
        (!is_for_c).then(|| Override { name: name.trim().into(), value: value.into() })
    };
    let mut overrides = Vec::new();
    let mut kept: Vec<OsString> = line.words.clone();
    for flag in line.flags() {
        let Some(own) = definition(flag) else { continue };
        if let Some(at) = kept.windows(flag.words.len()).position(|it| it == flag.words) {
            kept.drain(at..at + flag.words.len());
        }
        overrides.push(own);
    }
    (line.words, line.arguments) = (Vec::new(), Vec::new());
    line.append(kept)?;
    Ok(overrides)
}

impl Equations {
    fn translate(file: PathBuf, overrides: &[Override], back_end: &BackEnd) -> Result<Self> {
        let source = fs::read(&file).with_context(|| file.display().to_string())?;
        let translation = parac_deqsol::translate(&source, file.as_os_str().as_bytes(), overrides)
            .map_err(|error| Rejected(render(&error, &file, &source) + "\n"))?;
        let stand_in =
            back_end.fresh_path(file.with_extension("c").file_name().unwrap_or_default())?;
        fs::write(&stand_in, translation.marked())?;
        Ok(Self { file, stand_in, translation })
    }

    pub fn protect_from(&self, output: Option<&Path>) -> Result<()> {
        let output = output.and_then(|it| it.canonicalize().ok());
        let overwrites =
            output.is_some_and(|it| self.file.canonicalize().is_ok_and(|own| own == it));
        ensure!(!overwrites, "{}: the output would overwrite the input", self.file.display());
        Ok(())
    }

    /// Makes the stand-in the text for people to read, which has no `#line`.
    pub fn unmark(&self) -> Result<()> {
        Ok(fs::write(&self.stand_in, self.translation.plain())?)
    }

    /// The source's `file:line` for a line of the unmarked stand-in.
    pub fn origin(&self, line: u32) -> String {
        format!("{}:{}", self.file.display(), self.translation.origin(line as usize).unwrap_or(1))
    }
}

fn render(Error { span, message, help }: &Error, file: &Path, source: &[u8]) -> String {
    let (text, name) = (source.to_str_lossy(), file.to_string_lossy());
    let place = span.map(|Span { start, end }| {
        let [start, end] = [start, end].map(|it| source[..it].to_str_lossy().len());
        Snippet::source(&*text).path(&*name).annotation(AnnotationKind::Primary.span(start..end))
    });
    let group = Group::with_title(Level::ERROR.primary_title(message))
        .elements(place)
        .elements(help.iter().map(|it| Level::HELP.message(it)));
    let is_coloured = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    if is_coloured { Renderer::styled() } else { Renderer::plain() }.render(&[group])
}
