//! Programs on MPI ranks, with each of the two MPIs. Each test is a few shell lines.

mod clusters;
mod failures;
mod loops;
mod objects;
mod programs;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;

use tempfile::TempDir;

const MPIS: [&str; 2] = ["openmpi", "mpich"];
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/ranks");
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

const SETTINGS: [(&str, &str); 6] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    // Open MPI would first look for network hardware, which takes longer than a test.
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,vader"),
    ("PARAC_CC", "gcc"),
];

/// A folder to work in, and the MPI that `parac` and `$mpiexec` use there.
struct Site {
    folder: TempDir,
    mpi: &'static str,
}

#[derive(Debug, PartialEq, Eq)]
struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Site {
    fn new(mpi: &'static str) -> Self {
        Self { folder: TempDir::new().unwrap(), mpi }
    }

    /// With `./program` built for ranks from these words.
    fn with(mpi: &'static str, words: &str) -> Self {
        let site = Self::new(mpi);
        site.succeeds(&format!("parac cc -fparac-mpi -O2 -w {words} -o program -lm"));
        site
    }

    fn shell(&self, script: &str) -> Outcome {
        // MPI spins while it starts and ends, so runs side by side would only slow each other.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let built = Path::new(env!("CARGO_BIN_EXE_parac")).parent().unwrap();
        let output = Command::new("timeout")
            .args(["--kill-after=5", "120", "bash", "-ec", script])
            .current_dir(&self.folder)
            .envs(SETTINGS)
            .envs([("sources", SOURCES), ("root", ROOT)])
            .env("PATH", format!("{}:{}", built.display(), std::env::var("PATH").unwrap()))
            .env("PARAC_MPICC", format!("mpicc.{}", self.mpi))
            .env("mpiexec", format!("mpiexec.{}", self.mpi))
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Outcome { code: output.status.code(), stdout, stderr }
    }

    /// The standard output of a script that must succeed.
    #[track_caller]
    fn succeeds(&self, script: &str) -> String {
        let Outcome { code, stdout, stderr } = self.shell(script);
        assert_eq!(code, Some(0), "{}: {script}\n{stdout}\n{stderr}", self.mpi);
        stdout
    }

    /// Checks that a script fails in time, and that its standard error has each of these.
    #[track_caller]
    fn fails(&self, script: &str, messages: &[&str]) -> Outcome {
        let outcome = self.shell(script);
        let has_failed = !matches!(outcome.code, Some(0 | 124));
        let says = messages.iter().all(|message| outcome.stderr.contains(message));
        assert!(has_failed && says, "{}: {script}\n{messages:?}\n{outcome:#?}", self.mpi);
        outcome
    }

    fn stats(&self) -> serde_json::Value {
        serde_json::from_slice(&fs::read(self.folder.path().join("stats")).unwrap()).unwrap()
    }
}

#[test]
fn a_plain_program_runs_once_and_ends_with_its_status() {
    for mpi in MPIS {
        let site = Site::with(mpi, "$sources/guest.c");
        site.succeeds("gcc -w $sources/guest.c -o serial -lm");
        for way in ["return", "exit", "handler", "pthread_exit", "fork"] {
            let run = |command| site.shell(&format!("echo input | {command} {way}"));
            let (serial, on_ranks) = (run("./serial"), run("$mpiexec -n 3 ./program"));
            assert_eq!(
                (serial.code, serial.stdout),
                (on_ranks.code, on_ranks.stdout),
                "{mpi}, {way}"
            );
        }
        assert_eq!(site.shell("echo | ./program r"), site.shell("echo | ./serial r"));
        site.fails("echo | $mpiexec -n 3 ./program kill", &[]);
    }
}

#[test]
fn run_passes_arguments_input_and_status_through() {
    for mpi in MPIS {
        let site = Site::new(mpi);
        let script = "unset ${!OMPI_*}; echo input | PARAC_STATS=stats parac run -n 3 $sources/guest.c -- r : \"it's $\"";
        let stdout = "constructor\n0 0 0 it's $ input\ndestructor\n".into();
        assert_eq!(site.shell(script), Outcome { code: Some(3), stdout, stderr: String::new() });
        assert_eq!(site.stats()["ranks"], 3);
    }
}

#[test]
fn verify_compares_a_run_on_ranks() {
    for mpi in MPIS {
        let report = Site::new(mpi).succeeds("parac verify -n 2 $root/examples/pipeline.parac");
        assert!(report.contains("ranks: 2") && report.contains("no files written"), "{report}");
    }
}

#[test]
fn ranks_divide_the_cores_whatever_the_launcher_binds_by_default() {
    let cores = std::thread::available_parallelism().unwrap().get();
    for mpi in MPIS {
        let site = Site::with(mpi, "$sources/guest.c");
        site.shell("echo | env -u PARAC_THREADS -u OMP_NUM_THREADS PARAC_STATS=stats $mpiexec -n 2 ./program r");
        assert_eq!(site.stats()["threads"], (cores / 2).max(1));
    }
}

#[test]
fn a_program_that_uses_mpi_itself_keeps_its_meaning() {
    for mpi in MPIS {
        let script = "PARAC_CC=$PARAC_MPICC parac cc -fparac-mpi -O2 $sources/own_mpi.c; $mpiexec -n 3 ./a.out";
        assert_eq!(Site::new(mpi).succeeds(script), "3\n");
    }
}
