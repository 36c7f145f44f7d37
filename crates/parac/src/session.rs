//! One command's view of the build, and the steps that take a source to faster code.
//!
//! The back end always compiles the user's own source too. That run gives the messages, the exit
//! status and the side files, and its object is the fallback, so the steps here are all silent.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Once, OnceLock};

use anyhow::{Context, Result, anyhow, bail};
use bstr::ByteSlice;
use parac_front::FrontError::{LibclangMissing, LibclangTooOld};
use parac_ir::{Obstacle, Verdict};

use crate::backend::{BackEnd, Compiler, words};
use crate::containment::{contain, note_setback};
use crate::equations::{self, Equations};
use crate::flags::{CommandLine, Goal, Input, Role, table};
use crate::installed::digest;
use crate::pipeline::{self, Compiled, Failure};
use crate::project::Record;
use crate::report::Report;
use crate::source::{Author, Language, SIGNATURE, Source};
use crate::target::{MANUAL, Reach, Target, flag_obstacle, rewriting_obstacle};
use crate::{advice, checks, concurrently, language, runtime};

/// Under `-ffast-math` glibc puts this on `sin` and its like. Their vector forms round differently,
/// so a result would depend on where a loop is cut.
const VECTOR_LIBM: &str = r#"__attribute__ ((__simd__ ("notinbranch")))"#;

pub struct Session {
    pub line: CommandLine,
    pub back_end: BackEnd,
    pub sources: Vec<Source>,
    /// The `.deq` files, whose translations are among the sources.
    pub equations: Vec<Equations>,
    /// Whether PARAC is only lowered, and no loop is transformed.
    pub is_reference: bool,
    pub saved: advice::Saved,
    target: OnceLock<Result<Target>>,
    mpi: OnceLock<Result<Vec<OsString>>>,
}

/// What parac makes of one source.
#[derive(Default)]
pub struct Improved {
    /// An object or assembly file to use in place of the back end's own, if there is a better one.
    pub code: Option<PathBuf>,
    pub record: Option<Record>,
}

impl Session {
    pub fn new(compiler: Compiler, mut line: CommandLine) -> Result<Self> {
        // gfortran would never finish reading one, and gcc would call it missing.
        let is_source = |it: &&Input| it.language.is_some() || it.path.extension().is_some();
        if let Some(folder) = line.inputs().filter(is_source).find(|it| it.path.is_dir()) {
            bail!("{} is a folder, not a file", folder.path.display());
        }
        let mut back_end = BackEnd::new(compiler)?;
        if line.inputs().any(Input::is_stdin) {
            back_end.keep_stdin()?;
        }
        crate::fortran::module::offer(&back_end, &mut line)?;
        let equations = equations::substitute(&back_end, &mut line)?;
        let source = |(position, input)| Source::of(input, position, back_end.stdin());
        let sources: Vec<Source> = line.inputs().enumerate().filter_map(source).collect();
        // Warnings about parac's own text help nobody, and would fail under `-Werror`.
        let only_translations = !sources.is_empty() && !line.inputs().any(language::is_parac);
        if only_translations && sources.iter().all(|source| source.author == Author::Parac) {
            line.append(words!["-w"])?;
        }
        let saved = advice::Saved::load(&sources)?;
        let (target, mpi) = Default::default();
        let mut session =
            Self { line, back_end, sources, equations, is_reference: false, saved, target, mpi };
        language::substitute(&mut session)?;
        Ok(session)
    }

    pub fn has_parac(&self) -> bool {
        self.sources.iter().any(|source| source.language == Language::Parac)
    }

    pub fn reach(&self) -> Result<Reach> {
        let reference = self.is_reference.then(|| "this is the build to compare with".to_owned());
        Ok(match reference.or(rewriting_obstacle(&self.line)).or(self.target()?.obstacle()) {
            Some(why) => Reach::Nowhere(why),
            None if self.line.manual => Reach::Marked(MANUAL.into()),
            None => Reach::Everywhere,
        })
    }

    pub fn target(&self) -> Result<&Target> {
        let target = self.target.get_or_init(|| Target::probe(&self.back_end, &self.line));
        target.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    /// Why every loop of this build stays serial, if it does.
    pub fn obstacle(&self) -> Result<Option<String>> {
        flag_obstacle(&self.line).map_or_else(|| Ok(self.target()?.obstacle()), |why| Ok(Some(why)))
    }

    /// The sources that [`Self::improve`] may make something of.
    pub fn candidates(&self) -> Vec<&Source> {
        let transforms = self.line.check
            || self.line.simulated
            || (self.line.mpi && !self.is_reference)
            || (flag_obstacle(&self.line).is_none() && !self.is_reference);
        let needs_parac =
            |it: &Source| it.author == Author::Parac || it.language == Language::Parac;
        self.sources.iter().filter(|source| transforms || needs_parac(source)).collect()
    }

    /// With the user's saved answers and the profile in it.
    pub fn preprocess(&self, source: &Source) -> Result<Vec<u8>> {
        advice::annotate(self, source, self.preprocess_plainly(source)?)
    }

    pub fn preprocess_plainly(&self, source: &Source) -> Result<Vec<u8>> {
        if source.language != Language::C {
            return Ok(fs::read(&source.file)?);
        }
        let flags = self.line.words_for(&[Role::Preprocess, Role::Compile]);
        // `-g3` would leave the definitions of macros in the text.
        let words = words![..flags, "-g0", "-w", "-E", ..source.input.words()];
        concurrently::both(|| self.target().is_ok(), || self.back_end.ask(&words)).1
    }

    /// Runs the compiler proper.
    pub fn analyze(&self, preprocessed: &[u8]) -> Result<Compiled> {
        Ok(self.analyze_and_report(preprocessed)?.0)
    }

    pub fn analyze_and_report(&self, preprocessed: &[u8]) -> Result<(Compiled, Report)> {
        let id = digest((preprocessed, self.line.words_for(&[Role::Compile])));
        if !parac_front::has_loop(preprocessed) && !parac_front::has_recursion(preprocessed) {
            return Ok((
                Compiled { c: None, sites: Vec::new() },
                Report { id, ..Report::default() },
            ));
        }
        let target = self.target()?;
        let (dialect, options) = (target.dialect(&self.line), target.options(&self.line));
        let (mut compiled, mut report) = contain(|| {
            let (compiled, unit) =
                pipeline::compile(preprocessed, &dialect, &options, target.compiler())?;
            let report = Report { id, ..Report::new(&unit, &compiled.sites) };
            Ok((compiled, report))
        })?;
        advice::heed_openmp(self, preprocessed, &mut compiled, &mut report)?;
        Ok((self.settle(compiled)?, report))
    }

    /// Plain C for the simulator.
    pub fn charged(&self, text: &[u8]) -> Result<Compiled> {
        let (target, reach) = (self.target()?, self.reach()?);
        let (dialect, options) = (target.dialect(&self.line), target.options(&self.line));
        self.settle(contain(|| crate::simulation::compile(text, &dialect, &options, &reach))?)
    }

    /// What the user's flags ask of any result of the compiler proper.
    pub fn settle(&self, mut compiled: Compiled) -> Result<Compiled> {
        for site in compiled.sites.iter().filter(|_| self.line.force) {
            if let Verdict::Serial(Obstacle::Internal(fault))
            | Verdict::InOrder(Obstacle::Internal(fault), _) = &site.verdict
            {
                bail!("{}:{}: {fault}", site.file, site.line);
            }
        }
        if self.line.has(table::LOOSE_MATH) {
            compiled.c = compiled.c.map(|c| c.replace(VECTOR_LIBM, ""));
        }
        Ok(compiled)
    }

    /// Has the back end take rewritten C as far as `step` says.
    pub fn compile_rewritten(&self, c: &[u8], step: &[OsString]) -> Result<()> {
        let file = self.back_end.fresh_file("rewritten.i", c)?;
        let mut flags = self.line.words_for(&[Role::Compile]);
        flags.retain(|flag| flag != "-pedantic-errors");
        let checks = if self.line.check { checks::flags(self.target()?) } else { Vec::new() };
        let words = words![..flags, ..checks, "-w", "-fno-lto", ..step, "-x", "cpp-output", file];
        self.compile_exactly(&words).context("the back end rejects the rewritten text")
    }

    /// Runs the back end so that a region and its original round alike.
    pub fn compile_exactly(&self, words: &[OsString]) -> Result<()> {
        let target = self.target()?;
        let words = words![..words, ..target.exact_math(&self.line)];
        if !target.fuses_unasked() {
            return self.back_end.ask(&words).map(drop);
        }
        let dump = self.back_end.fresh_file("optimized.txt", b"")?;
        let mut dumping = OsString::from("-fdump-tree-optimized=");
        dumping.push(&dump);
        self.back_end.ask(&words![..&words, dumping])?;
        if fs::read(dump)?.contains_str(".VEC_FM") {
            let scalar = ["-fno-tree-loop-vectorize", "-fno-tree-slp-vectorize"];
            self.back_end.ask(&words![..words, ..scalar])?;
        }
        Ok(())
    }

    pub fn improve(&self, source: &Source) -> Result<Improved> {
        let (text, record) = self.rewritten(source)?;
        let code = text.map(|text| self.code_of(source, &text)).transpose()?.flatten();
        Ok(Improved { code, record })
    }

    fn rewritten(&self, source: &Source) -> Result<(Option<Vec<u8>>, Option<Record>)> {
        if let Some(program) = &source.program {
            let (c, record) = language::record(self, program)?;
            return Ok((c, Some(record)));
        }
        let text = self.preprocess(source)?;
        let plans = (source.author == Author::User).then(|| language::plan_methods(self, &text));
        let Some(with_plans) = plans.transpose()?.flatten() else {
            return self.rewritten_c(source, text);
        };
        let (c, mut record) = self.rewritten_c(source, text.clone())?;
        // The link must not compile it again, without the plans.
        record.iter_mut().for_each(|it| it.recipe = None);
        Ok((Some(with_plans(&c.unwrap_or(text))), record))
    }

    fn rewritten_c(
        &self,
        source: &Source,
        text: Vec<u8>,
    ) -> Result<(Option<Vec<u8>>, Option<Record>)> {
        Ok(match source.author {
            Author::Parac => (Some(text), None),
            Author::User if self.line.check => (Some(checks::insert(self, &text)?), None),
            Author::User if self.line.simulated => (self.charged(&text)?.c, None),
            Author::User if self.obstacle()?.is_some() => (None, None),
            Author::User => {
                let (compiled, report) = self.analyze_and_report(&text)?;
                let mut record = Record::new(self, source, text, report)?;
                record.recipe.take_if(|_| compiled.c.as_deref().is_some_and(advice::is_on_trust));
                (compiled.c, Some(record))
            }
        })
    }

    fn code_of(&self, source: &Source, text: &[u8]) -> Result<Option<PathBuf>> {
        let code = self.back_end.fresh_path("rewritten.o")?;
        match (source.language, self.line.goal) {
            (Language::Assembly, Goal::Assembly) => return Ok(None),
            (Language::Assembly, _) => {
                let flags = self.line.words_for(&[Role::Compile]);
                self.back_end.ask(&words![..flags, "-c", ..source.input.words(), "-o", &code])?;
            }
            (_, Goal::Assembly) => {
                self.compile_rewritten(text, &words!["-S", "-o", &code])?;
                let note = format!("{SIGNATURE} Assemble it with `parac cc`. */\n");
                fs::write(&code, [note.into_bytes(), fs::read(&code)?].concat())?;
                return Ok(Some(code));
            }
            _ => self.compile_rewritten(text, &words!["-c", "-o", &code])?,
        }
        self.merge_runtime(&code, &source.output_name("o")).map(Some)
    }

    /// With the runtime inside it, an object links under any compiler driver.
    pub fn merge_runtime(&self, code: &Path, name: &Path) -> Result<PathBuf> {
        let merged = self.back_end.fresh_path(name)?;
        let tools = self.line.matching(table::TOOLCHAIN).flat_map(|flag| &flag.words);
        // Not through the back end, which may be a wrapper such as `mpicc` that adds libraries.
        let words = words!["-r", code, self.runtime()?, "-o", &merged];
        let linked = self.back_end.run_tool(&words![..tools], "ld", &words);
        linked.context("cannot add the runtime to the object")?;
        Ok(merged)
    }

    pub fn runtime(&self) -> Result<PathBuf> {
        self.back_end.fresh_file("parac-runtime.o", runtime::OBJECT)
    }

    /// The words that make a link's program one for ranks.
    pub fn mpi(&self) -> Result<&[OsString]> {
        let words = self.mpi.get_or_init(|| crate::link::mpi::link_words(&self.back_end));
        words.as_deref().map_err(|error| anyhow!("{error:#}"))
    }

    /// A failure of parac's costs speed, not the build, except under `-fparac-force` or
    /// `-fparac-check`, or where PARAC is involved, which has no serial build.
    pub fn tolerate<T>(&self, place: &Path, result: Result<T>) -> Result<Option<T>> {
        static WARNED: Once = Once::new();
        let is_c = |it: &Source| it.language != Language::Parac && it.name() == place;
        let needs_parac = self.has_parac() && !self.sources.iter().any(is_c);
        match result {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.is::<language::Rejected>() => Err(error),
            Err(error) if self.line.force || self.line.check || needs_parac => {
                Err(error.context(place.display().to_string()))
            }
            Err(error) => {
                note_setback();
                if let Some(Failure::Front(LibclangMissing(_) | LibclangTooOld(_))) =
                    error.downcast_ref()
                {
                    WARNED
                        .call_once(|| eprintln!("parac: warning: all loops stay serial: {error}"));
                }
                Ok(None)
            }
        }
    }
}
