//! Each program in `tests/fortran` prints what gfortran's build does, and its forced build does to
//! its loops what their `! expect:` comments say. A `! with:` line names a file to compile first.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fortran");

/// A copy of the programs, in which commands run.
struct Folder(TempDir);

impl Folder {
    fn new(saved_as: impl Fn(String) -> String) -> Self {
        let folder = TempDir::new().unwrap();
        for file in fs::read_dir(PROGRAMS).unwrap().map(Result::unwrap) {
            let text = saved_as(fs::read_to_string(file.path()).unwrap());
            fs::write(folder.path().join(file.file_name()), text).unwrap();
        }
        Self(folder)
    }

    fn write(&self, file: &str, text: &str) {
        fs::write(self.0.path().join(file), text).unwrap();
    }

    fn run(&self, script: &str) -> String {
        let tools = Path::new(env!("CARGO_BIN_EXE_parac")).parent().unwrap().display();
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("PATH='{tools}':$PATH; {script}")]).current_dir(self.0.path());
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn check(&self, file: &str, flags: &str) {
        let text = fs::read_to_string(self.0.path().join(file)).unwrap();
        let earlier = text.lines().find_map(|it| it.strip_prefix("! with: ")).unwrap_or_default();
        let files = format!("{flags} {earlier} {file}");
        let serial = self.run(&format!("gfortran -w {files} -o serial; ./serial"));
        self.run(&format!(
            "parac fc -w {files} -o usual; parac-fc -w -fparac-force {files} -o forced"
        ));
        for run in [
            "./usual",
            "PARAC_THREADS=1 PARAC_VECTOR_BYTES=16 ./forced",
            "PARAC_THREADS=3 PARAC_STATS=stats ./forced",
        ] {
            let found = self.run(run);
            let difference =
                found.lines().zip(serial.lines()).enumerate().find(|it| it.1.0 != it.1.1);
            assert!(found == serial, "{run}: {difference:?}");
        }
        let stats: Value = serde_json::from_str(&self.run("cat stats")).unwrap();
        assert!(stats["parallel_regions"].as_u64() > Some(2), "{stats}");
        let report: Value = serde_json::from_str(&self.run("parac explain forced --json")).unwrap();
        for (line, claims) in (1..)
            .zip(text.lines())
            .filter_map(|(at, it)| Some((at, it.split_once("! expect: ")?.1)))
        {
            let mut sites = report["sites"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|it| it["file"] == file && it["line"] == line);
            let holds = |site: &Value, claim: &str| match claim {
                "parallel" => site["parallel"] == true,
                text => site["reason"].as_str().unwrap().contains(text.trim_matches('"')),
            };
            let all: Vec<_> = sites.clone().map(|it| &it["reason"]).collect();
            assert!(
                sites.any(|site| claims.split(", ").all(|it| holds(site, it))),
                "{file}:{line}: {all:?}"
            );
        }
    }
}

#[test]
fn fixed_form_with_carriage_returns() {
    Folder::new(|text| text.replace('\n', "\r\n"))
        .check("legacy.f", "-O2 -ffixed-form -ffixed-line-length-132");
}

#[test]
fn arithmetic_is_gfortrans() {
    Folder::new(|text| text).check("arithmetic.f90", "-O2 -std=f2008");
}

#[test]
fn derived_types_reductions_and_constructs() {
    Folder::new(|text| text).check("modern.f90", "-O2");
}

#[test]
fn pointers_and_targets_share_memory() {
    Folder::new(|text| text).check("aliases.f90", "-O2");
}

#[test]
fn dummies_are_read_at_computed_subscripts() {
    Folder::new(|text| text).check("gathers.f90", "-O2");
}

#[test]
fn automatic_arrays_constants_and_old_idioms() {
    Folder::new(|text| text).check("corners.f90", "-O2");
}

#[test]
fn names_mean_what_they_do_to_gfortran() {
    Folder::new(|text| text).check("scopes.f90", "-O2");
}

#[test]
fn call_sites_name_only_what_they_may() {
    Folder::new(|text| text).check("access.f90", "-O2");
}

#[test]
fn text_that_looks_like_something_else() {
    Folder::new(|text| text).check("lookalikes.f90", "-O2");
}

#[test]
fn components_associate_names_and_optional_arguments() {
    Folder::new(|text| text).check("everyday.f90", "-O2");
}

#[test]
fn loops_ask_whether_a_variable_exists() {
    Folder::new(|text| text).check("status.f90", "-O2");
}

#[test]
fn a_variable_step_needs_no_force() {
    let folder = Folder::new(|text| text);
    let program =
        "subroutine s(a, n, k)\nreal a(n)\ndo i = 1, n, k\na(i) = sqrt(a(i))\nend do\nend";
    folder.write("step.f90", program);
    assert!(folder.run("parac explain -O2 -c step.f90").contains("1 on threads"));
}

#[test]
fn what_the_original_skips_raises_no_exception() {
    let folder = Folder::new(|text| text);
    let scale = "real(8) a(100000), x\ndo i = 1, 100000\na(i) = a(i) + i\nif (x > 0) a(i) = a(i) * log(x)\nend do";
    let start = "use ieee_exceptions\nlogical is_raised\n";
    let end =
        "call ieee_get_flag(ieee_divide_by_zero, is_raised)\nprint *, is_raised, nint(a(7))\nend";
    folder.write("flag.f90", &format!("subroutine s(a, x)\n{start}{scale}\n{end}"));
    folder.write("halt.f90", &format!("subroutine s(a, x)\n{scale}\nprint *, nint(a(7))\nend"));
    folder.write("main.f90", "real(8) :: a(100000) = 1\ncall s(a, 0d0)\nend");
    let printed = |script| folder.run(script).split_whitespace().collect::<String>();
    assert_eq!(printed("parac fc -O2 main.f90 flag.f90; ./a.out"), "F8");
    assert_eq!(
        printed("gfortran -c -ffpe-trap=zero main.f90; parac fc -O2 main.o halt.f90; ./a.out"),
        "8"
    );
    assert!(folder.run("parac explain a.out").contains("1 on threads"));
}

#[test]
fn a_standard_frees_the_names_of_gnus_intrinsics() {
    let folder = Folder::new(|text| text);
    let main = "real a(200)\ndo i = 1, 200\na(i) = dfloat(i)\nend do\nprint *, nint(a(7))\nend\n";
    folder.write("own.f90", &format!("{main}function dfloat(i)\ndfloat = 2 * i\nend"));
    let build = "parac fc -O2 -w -fparac-force own.f90";
    assert_eq!(folder.run(&format!("{build}; ./a.out")).trim(), "7");
    assert_eq!(folder.run(&format!("{build} -std=f2008; ./a.out")).trim(), "14");
    assert!(folder.run("parac explain a.out").contains("declare it `EXTERNAL`"));
}

#[test]
fn included_files_are_sought_in_the_module_folder_last() {
    let folder = Folder::new(|text| text);
    let main = "include 'k.inc'\nreal a(200)\ndo i = 1, 200\na(i) = i * k\nend do\nprint *, nint(a(1))\nend";
    folder.write("main.f90", main);
    folder.run("mkdir i j; echo 'parameter (k = 2)' >i/k.inc; echo 'parameter (k = 3)' >j/k.inc");
    assert_eq!(folder.run("parac fc -O2 -fparac-force -Jj -Ii main.f90; ./a.out").trim(), "2");
    assert!(folder.run("parac explain a.out").contains("1 on threads"));
}

#[test]
fn a_file_on_which_parac_fails_has_a_report() {
    let folder = Folder::new(|text| text);
    folder.write(
        "picky",
        "#!/bin/sh\ncase \"$*\" in *calls.f90*) exit 1;; esac\nexec gfortran \"$@\"",
    );
    let program = "subroutine s(a, n)\nreal a(n)\na = sqrt(a)\nend";
    folder.write("roots.f90", program);
    let report = folder.run(
        "chmod +x picky; PARAC_FC=$PWD/picky parac fc -O2 -c roots.f90; parac explain roots.o",
    );
    assert!(report.contains("gfortran rejects the rewritten text"), "{report}");
}

#[test]
fn modules_sections_and_calls() {
    Folder::new(|text| text).check("arrays.F90", "-O2");
}

#[test]
fn cmake_builds_with_modules() {
    let folder = Folder::new(|text| text);
    let project = "cmake_minimum_required(VERSION 3.16)\nproject(p Fortran)\nadd_executable(p arrays.F90 fields.f90)\n";
    folder.write("CMakeLists.txt", project);
    folder.run("FC=parac-fc FFLAGS=-O2 cmake -B build -S . && cmake --build build");
    assert!(folder.run("parac explain build/p").contains("threads"));
    assert_eq!(folder.run("build/p"), folder.run("gfortran -O2 fields.f90 arrays.F90 && ./a.out"));
}

#[test]
fn other_commands_take_fortran_and_leave_no_files() {
    let folder = Folder::new(|text| text);
    let before = folder.run("ls");
    assert!(folder.run("parac verify -w legacy.f").contains("Speed-up"));
    assert!(folder.run("parac explain -w legacy.f").contains("in mult"));
    assert!(folder.run("parac run -fno-parac-auto fields.f90 arrays.F90").contains("4900"));
    assert_eq!(folder.run("ls"), before);
}
