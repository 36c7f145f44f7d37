//! Every workload and trap goes through each of the three translations, and must then do what its
//! serial build does. See docs/translate.md.

#[path = "../common/depth.rs"]
mod depth;
mod files;

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use libtest_mimic::{Arguments, Trial};
use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/programs");
const OWN_PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/translations");
const PARAC: &str = env!("CARGO_BIN_EXE_parac");
/// Kernels of one width take a third of the time to compile.
const NARROW: &[&str] = if cfg!(target_arch = "x86_64") { &["-mno-avx"] } else { &[] };
/// Under this flag parac rewrites no loop, so a `parallel_for` runs on its own word.
const AS_MARKED: &str = "-fnon-call-exceptions";

/// The workloads whose hot loops only `parac cc` runs on threads, with what the translations say.
const LEFT_SERIAL: [(&str, &str); 4] = [
    ("matrix_chain.c", "its run-time test cannot follow its tables of pointers"),
    // The pivot's row and column are split off.
    ("shortest_paths.c", "must rewrite this"),
    // These two are skewed into wavefronts.
    ("smith_waterman.c", "must rewrite this"),
    ("sor.c", "must rewrite this"),
];

fn main() -> Result<ExitCode> {
    let trial = |name: String, test: Box<dyn FnOnce() -> Result<()> + Send>| {
        Trial::test(name, || test().map_err(|error| format!("{error:#}").into()))
    };
    let mut trials =
        Vec::from_iter(files::TESTS.map(|(name, test)| trial(name.into(), Box::new(test))));
    let folders = ["workloads", "traps", "statements"].map(|it| Path::new(PROGRAMS).join(it));
    for folder in folders.iter().chain([&PathBuf::from(OWN_PROGRAMS)]) {
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let file = entry?.into_path();
            let name =
                file.strip_prefix(folder.parent().context("a folder")?)?.display().to_string();
            if name.ends_with(".c") && (file.starts_with(OWN_PROGRAMS) || depth::is_sampled(&name))
            {
                trials.push(trial(name, Box::new(move || Program::open(file)?.test())));
            }
        }
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

struct Program {
    file: PathBuf,
    text: String,
    folder: TempDir,
}

fn succeed(command: &mut Command) -> Result<Output> {
    let output = command.stdin(Stdio::null()).output()?;
    ensure!(output.status.success(), "{command:?}\n{}", output.stderr.as_bstr());
    Ok(output)
}

/// The comment on the first place with threads in `parac cc` that has none in a translation.
fn omission(translation: &str) -> Option<String> {
    translation.match_indices("/* Not marked: ").find_map(|(at, _)| {
        let (comment, code) = translation[at..].split_once("*/\n")?;
        // The hot place is the loop or the one around it. A recursion's comment is before its function.
        let end = if code.starts_with(' ') { "\n" } else { "\n}" };
        let around = translation[..at].trim_end().lines().last();
        let is_hot = |it: &str| it.contains("// expect: parallel") || it.contains("\"wavefront");
        let is_hot = code.split(end).next().into_iter().chain(around).any(is_hot);
        let comment = Vec::from_iter(comment.split_whitespace()).join(" ");
        // The loops in or around these are marked instead.
        let is_covered = ["that is marked calls it", "it may end the program"];
        (is_hot && !is_covered.iter().any(|it| comment.contains(it))).then_some(comment)
    })
}

impl Program {
    fn open(file: PathBuf) -> Result<Self> {
        let text = fs::read(&file)?.to_str_lossy().into_owned();
        Ok(Self { file, text, folder: TempDir::new()? })
    }

    fn directive(&self, start: &str) -> Vec<&str> {
        let line = self.text.lines().find_map(|line| line.strip_prefix(start));
        line.unwrap_or_default().split_whitespace().collect()
    }

    fn is_in(&self, folders: &[&str]) -> bool {
        self.file.iter().any(|part| folders.iter().any(|it| part == *it))
    }

    fn test(&self) -> Result<()> {
        let expected = self.run(&self.build(&["gcc"], &self.file)?).output()?;
        let is_workload = self.is_in(&["workloads"]);
        let has_hot_loops = self.is_in(&["dense", "irregular"]);
        let excuse = LEFT_SERIAL.iter().find(|it| self.file.ends_with(it.0)).map(|it| it.1);
        let manual =
            if self.is_in(&["irregular", "tasks"]) { "-fno-parac-auto" } else { AS_MARKED };
        for (target, name, compiler) in [
            ("parac", "out.parac", &[PARAC, "cc", manual][..]),
            ("openmp", "out.c", &["gcc", "-fopenmp"]),
            ("c", "final.c", &[PARAC, "cc"]),
        ] {
            let forces = !is_workload && target != "c";
            let translation = self.translate(target, name, forces.then_some("-fparac-force"))?;
            let program = self.build(compiler, &translation)?;
            let found = self.run(&program).output()?;
            ensure!(found == expected, "--to {target}\n{found:?}\nserial:\n{expected:?}");
            if target != "c" {
                self.check_marks(&fs::read(&translation)?.to_str_lossy(), has_hot_loops)
                    .context(target)?;
            }
            if target == "parac" && is_workload {
                files::keeps_plans(&self.file, &translation)?;
            }
            if target != "c" && is_workload {
                let omission = omission(&fs::read_to_string(&translation)?);
                let is_listed =
                    omission.as_ref().zip(excuse).is_some_and(|(said, it)| said.contains(it));
                ensure!(
                    is_listed || omission.is_none() && excuse.is_none(),
                    "--to {target}: {omission:?}"
                );
                ensure!(
                    is_listed || self.has_threads(&program)?,
                    "--to {target} ran on one thread"
                );
            }
            let text = fs::read(&translation)?.to_str_lossy().into_owned();
            let needs_common_global =
                target == "parac" && text.contains("` would have to be common");
            if target != "c" && self.text.contains("\"processor ") && !needs_common_global {
                let marks = ["processor(1)", "#pragma omp task", "step_begins(&"];
                ensure!(marks.iter().any(|it| text.contains(it)), "--to {target} has no schedule");
            }
        }
        Ok(())
    }

    /// Whether a second thread gets work, at the small size or else at a larger one.
    fn has_threads(&self, program: &Path) -> Result<bool> {
        let stats = self.folder.path().join("stats.json");
        let small: u32 = self.directive("// small:").first().context("a size")?.parse()?;
        for size in [small, small * 4, small * 32] {
            fs::write(&stats, "{}")?;
            let mut run = Command::new(program);
            run.arg(size.to_string()).env("OMP_NUM_THREADS", "3").env("OMP_WAIT_POLICY", "passive");
            run.env("OMP_DISPLAY_AFFINITY", "true").env("OMP_AFFINITY_FORMAT", "thread %n");
            let found = succeed(run.env("PARAC_STATS", &stats))?;
            let stats: Value = serde_json::from_slice(&fs::read(&stats)?)?;
            let is_shared =
                ["parallel_regions", "goals"].iter().any(|it| stats[it].as_u64() > Some(0));
            if is_shared || found.stderr.contains_str("thread 2") {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A line that ends in `// marked` or `// unmarked` says so of its loop. A hot loop is marked,
    /// or one just inside it is. Each `// spawned` stands for one group of recursive calls.
    fn check_marks(&self, translation: &str, has_hot_loops: bool) -> Result<()> {
        let lines: Vec<_> = translation.lines().collect();
        let is_mark = |line: &&str| {
            line.contains("parallel_for (") || line.contains("#pragma omp parallel for")
        };
        let header = |at: usize| {
            let start = lines[..=at].iter().rposition(|it| it.contains("for (")).unwrap_or(0);
            let pragma = lines[..start]
                .iter()
                .rev()
                .enumerate()
                .take_while(|it| it.0 == 0 || it.1.ends_with('\\'));
            // OpenMP's loop over batches has the original in its `else`.
            let mut earlier =
                lines[..start].iter().rev().take_while(|it| !it.starts_with("    if ("));
            let has_batches =
                lines[start - 1] == "    } else {" && earlier.any(|it| it.contains("ordered(2)"));
            has_batches
                || lines[start].contains(" < batch && ")
                || is_mark(&lines[start])
                || pragma.map(|it| it.1).any(is_mark)
        };
        let ending = |end: &'static str| {
            (0..lines.len()).filter(|&at| lines[at].ends_with(end)).collect::<Vec<_>>()
        };
        let marked = ending("// marked").into_iter().filter(|&at| header(at)).count();
        ensure!(
            marked == self.text.matches("// marked").count(),
            "{marked} loops are marked in\n{translation}"
        );
        ensure!(
            !ending("// unmarked").into_iter().any(header),
            "too many are marked in\n{translation}"
        );
        let spawned = self.text.matches("// spawned").count();
        let reasons = ["/* Parallel: each call", "/* Parallel: the calls"]
            .map(|it| translation.matches(it).count());
        ensure!(
            spawned == 0 || spawned == reasons.iter().sum::<usize>(),
            "other calls are spawned in\n{translation}"
        );
        if let Some(at) =
            lines.iter().position(|it| has_hot_loops && it.contains("// expect: parallel"))
        {
            ensure!(
                header(at) || lines[at..].iter().take(20).any(is_mark),
                "the hot loop is not marked"
            );
        }
        Ok(())
    }

    fn translate(&self, target: &str, name: &str, flag: Option<&str>) -> Result<PathBuf> {
        let translation = self.folder.path().join(name);
        let mut command = Command::new(PARAC);
        command
            .args(["translate", "--to", target])
            .arg(&self.file)
            .args(self.directive("// flags:"));
        succeed(command.args(NARROW).args(flag).arg("-o").arg(&translation))?;
        Ok(translation)
    }

    fn build(&self, compiler: &[&str], file: &Path) -> Result<PathBuf> {
        let program = self.folder.path().join("program");
        let mut command = Command::new(compiler[0]);
        command.args(&compiler[1..]).args(["-O2", "-ffp-contract=off"]).args(NARROW).arg(file);
        succeed(command.args(self.directive("// flags:")).args(["-lm", "-o"]).arg(&program))?;
        Ok(program)
    }

    fn run(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.arg0("program").args(self.directive("// small:")).current_dir(self.folder.path());
        command.env("OMP_NUM_THREADS", "3").env("OMP_WAIT_POLICY", "passive").stdin(Stdio::null());
        command
    }
}
