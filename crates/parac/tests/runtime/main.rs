//! The runtime as it is shipped, called from C. Each program asserts what it expects.

mod goals;
mod processes;
mod scenes;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use tempfile::TempDir;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runtime");
const HEADERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../runtime");

/// A folder that holds `runtime.o`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::write(folder.path("runtime.o"), parac::runtime::OBJECT).unwrap();
        folder
    }

    /// With `./program` built from this source.
    fn with(source: &str) -> Self {
        let folder = Self::new();
        folder.run(&format!("$cc \"$sources/{source}\" runtime.o -lm -o program"));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, script: &str) -> Output {
        let mut shell = Command::new("bash");
        shell.args(["-ec", script]).current_dir(&self.0).env("sources", SOURCES);
        shell.env("cc", "cc -O2 -D_GNU_SOURCE").env("CPATH", HEADERS);
        for name in ["OMP_NUM_THREADS", "PARAC_VECTOR_BYTES", "PARAC_STATS", "PARAC_CHECK"] {
            shell.env_remove(name);
        }
        let output = shell.env("PARAC_THREADS", "3").output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        output
    }

    fn stats(&self, script: &str) -> serde_json::Value {
        self.run(&format!("export PARAC_STATS=stats; rm -f stats; {script}"));
        serde_json::from_slice(&fs::read(self.path("stats")).unwrap()).unwrap()
    }
}

#[test]
fn all_work_runs_once_and_in_order_on_any_number_of_threads() {
    let script = "for n in 1 2 3 7 64; do PARAC_THREADS=$n timeout 100 ./program; done";
    Folder::with("scheduling.c").run(script);
}

#[test]
fn the_caller_does_the_work_when_no_thread_can_start() {
    let folder = Folder::new();
    folder.run(
        "echo 'int __wrap_pthread_create(void) { return 11; }' > refuse.c
         $cc \"$sources/scheduling.c\" -DNO_CALLER_THREADS refuse.c runtime.o -Wl,--wrap=pthread_create
         timeout 100 ./a.out",
    );
}

#[test]
fn the_program_cannot_tell_that_workers_exist() {
    let stats = Folder::with("guest.c").stats("timeout 100 ./program");
    assert_eq!(stats["parallel_regions"], 7);
}

#[test]
fn reserved_memory_is_aligned_separate_and_reused() {
    Folder::with("reserve.c").run("./program");
}

#[test]
fn workers_stop_before_their_library_is_unloaded() {
    Folder::new().run(
        "$cc -shared -fPIC -DNAME=part \"$sources/part.c\" runtime.o -o part.so
         $cc \"$sources/unload.c\" -ldl && timeout 100 ./a.out",
    );
}

#[test]
fn many_copies_link_as_one_runtime() {
    let folder = Folder::new();
    folder.run(
        "for name in one two; do
             $cc -c -fPIC -DNAME=$name \"$sources/part.c\"
             ld -r part.o runtime.o -o $name.o
         done
         echo 'void one(void), two(void); int main(void) { one(); two(); }' > main.c
         $cc -c -fPIC main.c",
    );
    let links = [
        "cc main.o one.o two.o -pie",
        "cc main.o one.o two.o runtime.o -no-pie -Wl,--gc-sections",
        "cc runtime.o main.o one.o two.o -static",
        "ld -r one.o two.o -o both.o; cc main.o both.o runtime.o",
        "ar rc parts.a one.o two.o; cc main.o parts.a",
        "cc -shared one.o -o one.so -Wl,-z,defs; cc main.o two.o ./one.so",
        "cc -shared one.o -o one.so; cc -shared two.o -o two.so; cc main.o ./one.so ./two.so",
    ];
    let optional = [
        ("g++", "g++"),
        ("clang-19", "clang-19"),
        ("ld.gold", "cc -fuse-ld=gold"),
        ("ld.lld", "cc -fuse-ld=lld"),
    ];
    let is_installed = |tool| Command::new(tool).arg("--version").output().is_ok();
    let optional = optional.into_iter().filter(|&(tool, _)| is_installed(tool));
    let optional = optional.map(|(_, driver)| format!("{driver} main.o one.o two.o runtime.o"));
    for link in links.map(String::from).into_iter().chain(optional) {
        let stats = folder.stats(&format!("{link} -Wl,--fatal-warnings; ./a.out"));
        assert_eq!(stats["parallel_regions"], 2, "{link}");
    }
}

#[test]
fn settings_come_from_the_environment_and_bad_ones_are_reported() {
    let folder = Folder::new();
    folder.run("echo 'int main(void) { return 0; }' > main.c; cc main.c runtime.o");
    let threads = |settings| folder.stats(&format!("{settings} ./a.out"))["threads"].clone();
    assert_eq!(threads("PARAC_THREADS=5 OMP_NUM_THREADS=7"), 5);
    assert_eq!(threads("PARAC_THREADS= OMP_NUM_THREADS=7,2"), 7);
    let first_core = "$(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)";
    assert_eq!(threads(&format!("PARAC_THREADS= taskset -c {first_core}")), 1);
    let stats = folder.stats("PARAC_VECTOR_BYTES=16 ./a.out");
    assert_eq!([&stats["vector_bytes"], &stats["parallel_regions"], &stats["ranks"]], [16, 0, 1]);

    let complaint = |settings: &str| {
        String::from_utf8(folder.run(&format!("PARAC_STATS=stats {settings} ./a.out")).stderr)
            .unwrap()
    };
    for bad in ["0", "-2", "many", "1025", "99999999999999999999"] {
        let expected = format!(
            "parac: ignoring PARAC_THREADS={bad}: it must be a number of threads from 1 to 1024\n"
        );
        assert_eq!(complaint(&format!("PARAC_THREADS={bad}")), expected);
    }
    assert!(complaint("PARAC_VECTOR_BYTES=24").contains("16, 32 or 64"));
    assert!(complaint("PARAC_STATS=missing/stats").contains("No such file or directory"));
}
