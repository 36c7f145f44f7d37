//! Building, checking and timing one program with every contender.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempPath};

use crate::contender::{Contender, Role, Translator};
use crate::options::{Options, Words};
use crate::process::{self, Finished};
use crate::program::{Program, own_flags};
use crate::saved::Saved;

pub type Digest = u64;

const THREAD_VARIABLES: [&str; 3] = ["PARAC_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"];

#[derive(Clone, Serialize, Deserialize)]
pub enum Outcome {
    Timed(Timing),
    TimedOut {
        limit_seconds: u32,
    },
    Failed(String),
    /// A rival has no such program.
    Absent,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Timing {
    pub seconds: f64,
    /// CPU time over wall time, for the whole process.
    pub cores_used: f64,
    pub compile_seconds: f64,
    pub agreement: Agreement,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Agreement {
    Same,
    /// The same once fused multiply-adds are turned off.
    Fused,
    Wrong,
    NotCompared,
}

impl Outcome {
    /// The time, if it is that of a right answer.
    pub fn valid_seconds(&self) -> Option<f64> {
        match self {
            Self::Timed(timing) if timing.agreement != Agreement::Wrong => Some(timing.seconds),
            _ => None,
        }
    }
}

impl From<anyhow::Error> for Outcome {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(format!("{error:#}"))
    }
}

struct Build {
    binary: TempPath,
    seconds: f64,
}

/// A contender that has built the program, and its runs so far.
struct Entrant {
    build: Build,
    first_output: Digest,
    spent_seconds: f64,
    best: Timing,
}

enum State {
    Running(Entrant),
    Done(Outcome),
}

pub struct Bench<'a> {
    pub options: &'a Options,
    pub program: &'a Program,
    /// Where binaries go and programs run.
    pub folder: &'a Path,
}

impl Bench<'_> {
    /// One outcome for each contender. Those of peers are taken from `saved`, or added to it.
    pub fn measure(&self, contenders: &[Contender], saved: &mut Saved) -> Vec<Outcome> {
        let expected = match self.reference_output(saved) {
            Ok(expected) => expected,
            Err(error) => return vec![error.context("serial build").into(); contenders.len()],
        };
        let mut states: Vec<State> = contenders
            .iter()
            .map(|contender| match self.recall(contender, saved) {
                Some(outcome) => State::Done(outcome),
                None => self.enter(contender, expected).unwrap_or_else(|e| State::Done(e.into())),
            })
            .collect();
        // Round by round, so that a change in the machine's load falls on all alike.
        for _ in 1..self.options.rounds.get() {
            for state in &mut states {
                if let State::Running(entrant) = state
                    && entrant.spent_seconds < self.options.budget.into()
                    && let Err(error) = self.repeat(entrant)
                {
                    *state = State::Done(error.into());
                }
            }
        }
        let finish = |(contender, state): (&Contender, State)| {
            let outcome = match state {
                State::Running(entrant) => Outcome::Timed(entrant.best),
                State::Done(outcome) => outcome,
            };
            if contender.role != Role::Parac
                && matches!(outcome, Outcome::Timed(_) | Outcome::TimedOut { .. })
            {
                saved.outcomes.insert(self.key(contender), outcome.clone());
            }
            outcome
        };
        contenders.iter().zip(states).map(finish).collect()
    }

    fn key(&self, contender: &Contender) -> Digest {
        let options = self.options;
        let own = contender.source(self.program);
        let sources: Vec<_> =
            options.source.iter().chain([&own]).map(|p| fs::read(p).ok()).collect();
        let flags = (&options.flags.0, listed(&options.time_flags), listed(&options.check_flags));
        let running = (&options.args.0, options.threads, options.self_timed);
        digest((sources, &contender.name, &contender.command, flags, running))
    }

    fn recall(&self, contender: &Contender, saved: &Saved) -> Option<Outcome> {
        match saved.outcomes.get(&self.key(contender))? {
            Outcome::TimedOut { limit_seconds } if *limit_seconds < self.options.timeout => None,
            outcome => Some(outcome.clone()),
        }
    }

    fn reference_output(&self, saved: &mut Saved) -> Result<Digest> {
        let reference = Contender::reference();
        let key = self.key(&reference);
        if let Some(&output) = saved.reference_outputs.get(&key) {
            return Ok(output);
        }
        let output = self.checked_output(&reference, &[])?;
        saved.reference_outputs.insert(key, output);
        Ok(output)
    }

    /// Builds the program, makes the first timed run, and checks the output.
    fn enter(&self, contender: &Contender, expected: Digest) -> Result<State> {
        let is_rival = matches!(contender.role, Role::Rival(_));
        if is_rival && !contender.source(self.program).exists() {
            return Ok(State::Done(Outcome::Absent));
        }
        let build = self.build(contender, listed(&self.options.time_flags))?;
        let Some(run) = self.run(&build)? else {
            return Ok(State::Done(Outcome::TimedOut { limit_seconds: self.options.timeout }));
        };
        let first_output = self.output(&run);
        let best = Timing {
            seconds: self.seconds(&run)?,
            cores_used: run.cpu_seconds / run.wall_seconds,
            compile_seconds: build.seconds,
            agreement: if is_rival {
                Agreement::NotCompared
            } else {
                self.agreement(contender, first_output, expected).context("checking its output")?
            },
        };
        Ok(State::Running(Entrant { build, first_output, spent_seconds: run.wall_seconds, best }))
    }

    fn repeat(&self, entrant: &mut Entrant) -> Result<()> {
        let run = self.run(&entrant.build)?.context("a repeated run timed out")?;
        entrant.spent_seconds += run.wall_seconds;
        let best = &mut entrant.best;
        if best.agreement != Agreement::NotCompared && self.output(&run) != entrant.first_output {
            best.agreement = Agreement::Wrong;
        }
        let seconds = self.seconds(&run)?;
        if seconds < best.seconds {
            best.seconds = seconds;
            best.cores_used = run.cpu_seconds / run.wall_seconds;
        }
        Ok(())
    }

    fn agreement(
        &self,
        contender: &Contender,
        timed: Digest,
        expected: Digest,
    ) -> Result<Agreement> {
        let separate = self.options.time_flags.is_some() || self.options.check_flags.is_some();
        let output = if separate { self.checked_output(contender, &[])? } else { timed };
        Ok(if output == expected {
            Agreement::Same
        } else if !contender.unfused.is_empty()
            && self.checked_output(contender, &contender.unfused)? == expected
        {
            Agreement::Fused
        } else {
            Agreement::Wrong
        })
    }

    fn checked_output(&self, contender: &Contender, flags: &[String]) -> Result<Digest> {
        let build = self.build(contender, &[listed(&self.options.check_flags), flags].concat())?;
        Ok(self.output(&self.run(&build)?.context("the run timed out")?))
    }

    fn build(&self, contender: &Contender, flags: &[String]) -> Result<Build> {
        let mut source = contender.source(self.program);
        let flags = [&own_flags(&source)?[..], &self.options.flags.0, flags].concat();
        let mut headers = Vec::new();
        if let Some(Translator { command, extension }) = &contender.translator {
            let translation = self.folder.join(format!("translation.{extension}"));
            self.compile(command, |it| it.arg(&source).args(&flags).arg("-o").arg(&translation))?;
            headers = vec!["-iquote".into(), Path::new(".").join(&source).with_file_name("")];
            source = translation;
        }
        let binary = NamedTempFile::new_in(self.folder)?.into_temp_path();
        let seconds = self.compile(&contender.command, |command| {
            command.arg(&source).args(&self.options.source).args(&headers).args(&flags);
            command.arg("-lm").arg("-o").arg(&binary)
        })?;
        Ok(Build { binary, seconds })
    }

    /// Gives the seconds that it took.
    fn compile(
        &self,
        words: &[String],
        add_rest: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<f64> {
        let (compiler, own) = words.split_first().context("the command is empty")?;
        let mut command = Command::new(compiler);
        // A compiler's passes must stop with it, or they would slow the runs that follow.
        add_rest(command.process_group(0).args(own));
        let run =
            process::run(&mut command, self.options.timeout)?.context("the build timed out")?;
        ensure!(run.status.success(), "the build failed, {}", run.complaint());
        Ok(run.wall_seconds)
    }

    fn run(&self, build: &Build) -> Result<Option<Finished>> {
        let mut command = Command::new(&build.binary);
        command.args(&self.options.args.0).current_dir(self.folder);
        command.envs(THREAD_VARIABLES.map(|name| (name, self.options.threads.to_string())));
        let run = process::run(&mut command, self.options.timeout)?;
        if let Some(run) = &run {
            ensure!(run.status.success(), "the run failed, {}", run.complaint());
        }
        Ok(run)
    }

    fn output(&self, run: &Finished) -> Digest {
        digest(if self.options.self_timed { &run.stderr } else { &run.stdout })
    }

    fn seconds(&self, run: &Finished) -> Result<f64> {
        if !self.options.self_timed {
            return Ok(run.wall_seconds);
        }
        let text = String::from_utf8_lossy(&run.stdout);
        let seconds = text.trim().parse().ok().filter(|s: &f64| s.is_finite() && *s > 0.0);
        seconds.with_context(|| format!("expected seconds above zero, found `{:.40}`", text.trim()))
    }
}

fn listed(words: &Option<Words>) -> &[String] {
    words.as_ref().map_or(&[], |words| &words.0)
}

fn digest(value: impl Hash) -> Digest {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
