//! Programs built with `-fparac-force -fparac-mpi` do on 1 to 4 ranks what the serial build does.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::depth::is_sampled;
use crate::directives::Build;
use crate::{Outcome, Program, ROOT, back_end, parac};

const OWN_FOLDER: &str = "tests/programs/distributed";
/// The ranks of the run whose statistics are checked.
const CHECKED: u32 = 3;
pub const WORKLOADS: &str = "tests/programs/workloads";
/// Those whose hottest parallel work is no loop, or one that docs/distribution.md leaves on the host.
const UNDISTRIBUTED: [&str; 6] =
    ["cholesky", "four_models", "histogram", "nqueens", "raytracer", "tree_sum"];

#[derive(Clone, Copy, Debug)]
enum Mpi {
    Mpich,
    OpenMpi,
}

impl Mpi {
    fn tool(self, name: &str) -> String {
        format!("{name}.{self:?}").to_lowercase()
    }

    fn launch(self, ranks: u32) -> Vec<String> {
        let lenience = match self {
            Self::Mpich => &[][..],
            Self::OpenMpi => &["--allow-run-as-root", "--oversubscribe"],
        };
        let (tool, ranks) = (self.tool("mpiexec"), ranks.to_string());
        [&[&tool[..]], lenience, &["-n", &ranks]].concat().into_iter().map(String::from).collect()
    }
}

pub fn takes(file: &str) -> bool {
    let is_general = [WORKLOADS, "tests/programs/traps"].iter().any(|it| file.starts_with(it));
    file.ends_with(".c") && (file.starts_with(OWN_FOLDER) || is_general && is_sampled(file))
}

impl Program {
    pub fn test_on_ranks(&self) -> Result<()> {
        let serial = self.build("serial", Command::new(back_end()))?;
        let small = self.directives.small.as_deref().unwrap_or_default();
        let expected = self.finish(self.run(&serial).args(small))?;
        self.build_for(Mpi::Mpich)?;
        for ranks in 1..=4 {
            let stats = self.compare_on(&Mpi::Mpich.launch(ranks), small, &expected);
            let stats = stats.with_context(|| format!("{ranks} ranks"))?;
            ensure!(stats.is_null() || stats["ranks"] == ranks, "the run had other ranks: {stats}");
            if ranks == CHECKED {
                self.directives.stats_on_ranks.iter().try_for_each(|it| it.check(&stats))?;
            }
        }
        if self.file.starts_with(WORKLOADS) {
            self.check_hottest_loop(small)?;
        }
        self.check_loops(Build::OnRanks, Some(&self.folder.path().join("program")))
    }

    /// It must really run on the ranks, unless it is known not to.
    fn check_hottest_loop(&self, arguments: &[String]) -> Result<()> {
        let mut explain = parac("explain", Build::Normal);
        explain.arg("--json").arg(self.folder.path().join("program"));
        let report: Value = serde_json::from_slice(&self.finish(&mut explain)?.must_succeed()?)?;
        let mut sites = report["sites"].as_array().into_iter().flatten();
        let hottest = sites.find(|it| it["parallel"] == true).context("nothing is parallel")?;
        let mut run = self.launched(&Mpi::Mpich.launch(2), arguments);
        let told = String::from_utf8(self.finish(run.env("PARAC_EXPLAIN", "1"))?.stderr)?;
        let place = format!("{}:{}: ", self.file, hottest["line"]);
        let has_left = told.lines().any(|it| it.contains(&place) && it.contains("up to 2 ranks"));
        let stays = UNDISTRIBUTED.iter().any(|it| self.file.ends_with(&format!("/{it}.c")));
        ensure!(has_left != stays, "{place}{}\n{told}", hottest["ranks"]);
        Ok(())
    }

    fn launched(&self, launch: &[String], arguments: &[String]) -> Command {
        let mut run = Command::new(&launch[0]);
        run.current_dir(self.folder.path()).args(&launch[1..]).arg("./program").args(arguments);
        run
    }

    /// For one vector width, which saves most of the time.
    fn build_for(&self, mpi: Mpi) -> Result<()> {
        let mut compiler = parac("cc", Build::OnRanks);
        compiler.env("PARAC_MPICC", mpi.tool("mpicc"));
        compiler.args(cfg!(target_arch = "x86_64").then_some("-mno-avx2"));
        self.build("program", compiler).map(drop)
    }

    fn compare_on(
        &self,
        launch: &[String],
        arguments: &[String],
        serial: &Outcome,
    ) -> Result<Value> {
        let stats = self.folder.path().join("stats.json");
        fs::write(&stats, "null")?;
        let mut run = self.launched(launch, arguments);
        // One of the runs has workers too.
        let threads = if launch.last().is_some_and(|it| it == "2") { "2" } else { "1" };
        self.finish(run.env("PARAC_THREADS", threads).env("PARAC_STATS", &stats))?
            .must_equal(serial)?;
        Ok(serde_json::from_slice(&fs::read(stats)?)?)
    }
}

pub fn test_with_open_mpi() -> Result<()> {
    let program = Program::open(format!("{OWN_FOLDER}/serial_code.c"))?;
    let serial = program.build("serial", Command::new(back_end()))?;
    let expected = program.finish(&mut program.run(&serial))?;
    program.build_for(Mpi::OpenMpi)?;
    let stats = program.compare_on(&Mpi::OpenMpi.launch(CHECKED), &[], &expected)?;
    program.directives.stats_on_ranks.iter().try_for_each(|it| it.check(&stats))
}

/// Two grids of 72 MB each, built without force, on 4 real ranks and then on 64 simulated ones.
pub fn test_that_no_rank_holds_a_whole_grid() -> Result<()> {
    const GRID_KB: u64 = 3000 * 3000 * 8 / 1000;
    let (program, size) = (Program::open(format!("{OWN_FOLDER}/resident.c"))?, ["3000".into()]);
    let serial = program.build("serial", Command::new(back_end()))?;
    let expected = program.finish(program.run(&serial).args(&size))?;
    let mut compiler = parac("cc", Build::Normal);
    compiler.arg("-fparac-mpi").env("PARAC_MPICC", Mpi::Mpich.tool("mpicc"));
    let built = program.build("program", compiler)?;

    let (folder, source) = (program.folder.path(), "crates/parac/tests/programs/peak.c");
    let mut compiler = Command::new(back_end());
    compiler.arg(Path::new(ROOT).join(source)).arg("-o").arg(folder.join("measure"));
    program.finish(&mut compiler)?.must_succeed()?;
    let launch =
        [vec![folder.join("measure").display().to_string()], Mpi::Mpich.launch(4)].concat();
    program.compare_on(&launch, &size, &expected)?;
    let peak: u64 = fs::read_to_string(folder.join("peak"))?.parse()?;
    ensure!((GRID_KB / 2..GRID_KB).contains(&peak), "the largest rank had {peak} kB");

    let simulated = program.finish(program.run(&built).args(&size).env("PARAC_SIMULATE", "64"))?;
    let report = String::from_utf8_lossy(&simulated.stderr);
    ensure!(report.starts_with("parac: simulated 64 ranks: "), "{report}");
    ensure!(simulated.stdout == expected.stdout, "the simulation prints something else");
    Ok(())
}
