//! A `.parac` file has no serial build, so its comments say what it prints and what parac says of it.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use crate::directives::{Build, Message};
use crate::{Outcome, Program, THREADS, parac};

const BUILDS: [(Build, &[&str]); 5] = [
    (Build::Normal, &[]),
    (Build::Forced, &[]),
    (Build::Forced, &["-fno-parac-auto"]),
    (Build::Normal, &["-O0"]),
    (Build::Normal, &["-fparac-check"]),
];

impl Program {
    pub fn test_language(&self) -> Result<()> {
        let is_refused = self.directives.messages.iter().any(|it| it.severity == "error");
        let stdout = self.directives.prints.clone().into_bytes();
        ensure!(is_refused || !stdout.is_empty(), "it has neither `prints:` nor `error:`");
        let expected = Outcome { status: ExitStatus::from_raw(0), stdout, stderr: Vec::new() };
        for (at, (build, flags)) in BUILDS.into_iter().enumerate() {
            let program = self.folder.path().join(format!("program{at}"));
            let mut compiler = parac("cc", build);
            compiler
                .current_dir(crate::ROOT)
                .args(self.flags())
                .args(flags)
                .arg("-o")
                .arg(&program);
            let built = self.finish(&mut compiler)?;
            if at == 0 {
                self.check_messages(&built.stderr.to_str_lossy())?;
            }
            if is_refused {
                ensure!(!built.status.success() && !program.exists(), "it was built");
                return Ok(());
            }
            built.must_succeed().with_context(|| format!("{build:?} build {flags:?}"))?;
            for threads in THREADS {
                let stats = self.compare(&program, threads, 16, &expected);
                let stats = stats
                    .with_context(|| format!("{build:?} build {flags:?}, {threads} threads"))?;
                if threads == 2 {
                    self.directives.stats.iter().try_for_each(|stat| stat.check(&stats))?;
                }
            }
            if flags.is_empty() {
                self.check_loops(build, Some(&program))?;
            }
        }
        Ok(())
    }

    fn check_messages(&self, stderr: &str) -> Result<()> {
        let found: Vec<_> = stderr.split("\n\n").filter(|it| it.contains(" --> ")).collect();
        for Message { severity, line, text } in &self.directives.messages {
            let is_it = |message: &&str| {
                // An excerpt shows the very comment that makes the claim.
                let mut own = message.lines().flat_map(|it| it.split("//").next());
                message.starts_with(severity)
                    && message.contains(&format!("--> {}:{line}:", self.file))
                    && own.any(|it| it.contains(text))
            };
            ensure!(found.iter().any(is_it), "no {severity} `{text}` at line {line} in\n{stderr}");
        }
        ensure!(found.len() == self.directives.messages.len(), "too many messages in\n{stderr}");
        Ok(())
    }
}
