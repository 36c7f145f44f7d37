//! `.deq` files through the commands, and their data files through NumPy, VTK and Pillow.

use std::fs;

use serde_json::Value;

use crate::{Project, assert_has};

const HEAT: &str = include_str!("../../../../examples/equations/heat.deq");

/// Debian's own, which sees the packages that `scripts/check` installs.
const PYTHON: &str = "/usr/bin/python3";

#[test]
fn the_time_loop_is_tiled_and_the_solver_is_parallel() {
    let report =
        Project::with(&[("heat.deq", HEAT)]).succeeds("parac explain --json heat.deq -D n=2000");
    let report: Value = serde_json::from_str(&report).unwrap();
    let sites = report["sites"].as_array().unwrap();
    assert!(sites.iter().all(|it| it["file"] == "heat.deq"));
    let line_of = |text| 1 + HEAT.lines().position(|it| it.contains(text)).unwrap();
    let is_tiled =
        |it: &Value| it["reason"].as_str().unwrap().contains("wavefront") && it["vector"] == true;
    assert!(
        sites.iter().any(|it| it["line"] == line_of("ITER steps") && is_tiled(it)),
        "{report:#}"
    );
    for function in
        ["_residual", "_apply", "_assemble", "relax", "gather", "spread", "update", "dot"]
    {
        let is_it = |it: &&Value| {
            it["function"].as_str().unwrap().ends_with(function)
                && (it["line"] == line_of("SOLVE") || function == "dot")
        };
        assert!(
            sites.iter().filter(is_it).any(|it| it["parallel"] == true),
            "{function}: {report:#}"
        );
    }
}

#[test]
fn threads_and_translations_give_the_same_bits() {
    let project = Project::with(&[("heat.deq", HEAT)]);
    let report = project.succeeds("PARAC_THREADS=3 parac verify heat.deq -D n=200 -Dsteps=600");
    assert_has(&report, "same output, the same file written");
    project.succeeds("parac translate heat.deq -D n=200 -Dsteps=600 --to parac -o heat.parac");
    for part in ["parallel_for", "// 12: u = u + dt * k * lapl(u);"] {
        assert_has(&project.read("heat.parac"), part);
    }
    let output = project
        .succeeds("parac cc -c heat.parac; cc heat.o \"$(parac path formats)\" -lm; ./a.out");
    output.lines().for_each(|it| assert_has(&report, it));
    assert!(project.path("heat.png").is_file());
}

#[test]
fn the_examples_run() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/equations");
    let project = Project::with(&[]);
    project.succeeds(&format!(
        "for example in '{folder}'/*.deq; do parac run -O0 -D n=20 \"$example\"; done"
    ));
    for picture in
        ["heat", "plate", "wave", "advection", "gray_scott_00", "gray_scott_03", "cavity"]
    {
        assert!(project.path(&format!("{picture}.png")).is_file(), "{picture}");
    }
}

#[test]
fn errors_name_the_source() {
    let project =
        Project::with(&[("heat.deq", HEAT), ("typo.deq", &HEAT.replace("dt * k", "dt * kk"))]);
    project.fails("parac run typo.deq", "typo.deq:12:18");
    project.fails("parac cc heat.deq -D stepz=3", "did you mean `steps`?");
    project.fails("parac explain heat.deq -D n=1+", "-D n=1+: expected an expression");
    project.fails(
        "parac run -O0 heat.deq -D n=16 -D dt=1",
        "heat.deq:12: error: u became NaN or infinite, at step",
    );
    project.fails("parac cc heat.deq -o heat.deq", "would overwrite the input");
    project.fails("parac translate heat.deq --to parac -o heat.deq", "would overwrite the input");
    assert_eq!(project.read("heat.deq"), HEAT);
}

#[test]
fn only_programs_with_files_get_the_formats() {
    let project = Project::with(&[]);
    let source = b"# temp\xe9rature\r\nDOMAIN x = [0:1];\r\nMESH x = 4;\r\nSCHEME;\r\nPRINT 'caf\xe9', sum(x);\r\nEND SCHEME;\r\n";
    fs::write(project.path("latin 1.DEQ"), source).unwrap();
    project.succeeds("parac cc 'latin 1.DEQ'; ./a.out >out; if grep -q __parac_write_fields a.out; then exit 1; fi");
    assert_eq!(fs::read(project.path("out")).unwrap(), b"caf\xe9 2.5\n");
    let symbols = project.succeeds(
        "nm --extern-only --defined-only --format=just-symbols \"$(parac path formats)\"",
    );
    assert_eq!(symbols, "__parac_read_field_1\n__parac_write_fields_1\n");
}

#[test]
fn other_programs_read_what_is_written() {
    let box_of_slabs = "DOMAIN x = [0:1], y = [1:3], z = [-1:0]; MESH x = 80, y = 70, z = 60;
        VAR u; INIT u = x + 10*y + 100*z;
        SCHEME;
          WRITE u TO 'box.npy'; WRITE u, u < 0 TO 'box.vti'; WRITE u TO 'box.png' AT y = 2;
          READ u FROM 'columns.npy'; PRINT max(abs(u - x * y * z)) < 1e-15;
        END SCHEME;";
    let ring = "DOMAIN x = [0:1], y = [0:1]; MESH x = 4 GRADED x^2, y = 3; PERIODIC y; PRECISION SINGLE;
        VAR u; INIT u = x + y;
        SCHEME; WRITE u TO 'ring.vtr'; WRITE u, 2*u TO 'ring.csv'; WRITE u TO 'ring.npy'; END SCHEME;";
    let readers = include_str!("equations/readers.py");
    let project =
        Project::with(&[("box.deq", box_of_slabs), ("ring.deq", ring), ("readers.py", readers)]);
    let script = format!(
        "{PYTHON} readers.py prepare; parac run -O0 box.deq; parac run -O0 ring.deq; {PYTHON} readers.py check"
    );
    assert_eq!(project.succeeds(&script), "1\n");
}

#[test]
fn data_files_are_read_as_people_save_them() {
    let source = |format| {
        format!(
            "DOMAIN x = [0:2], y = [0:3]; MESH x = 2, y = 3; VAR u;
            SCHEME; READ u FROM 'data.{format}'; PRINT max(abs(u - 4*x - y)); WRITE u TO 'out/u.{format}'; END SCHEME;"
        )
    };
    let writers = include_str!("equations/writers.py");
    let project = Project::with(&[
        ("npy.deq", &source("npy")),
        ("csv.deq", &source("csv")),
        ("writers.py", writers),
    ]);
    project.succeeds(&format!(
        "{PYTHON} writers.py; parac cc -O0 npy.deq -o npy; parac cc -O0 csv.deq -o csv"
    ));
    let run = |name: &str| format!("file={name}; cp $file data.${{file#*.}}; ./${{file#*.}}");
    project.fails(&run("good/plain.csv"), "csv.deq:2: error: cannot write out/u.csv: No such file");
    project.succeeds("mkdir out");
    let good = fs::read_dir(project.path("good"))
        .unwrap()
        .map(|it| format!("good/{}", it.unwrap().file_name().display()));
    for name in good.chain(["out/u.csv".into(), "out/u.npy".into()]) {
        assert_eq!(project.succeeds(&run(&name)), "0\n", "{name}");
    }
    for (name, message) in [
        (
            "turned.npy",
            "npy.deq:2: error: cannot read data.npy: it has the wrong shape: 4 x 3 values, where the mesh has 3 x 4",
        ),
        ("turned.csv", "wrong shape: 4 x 3"),
        ("complex.npy", "save them as float64"),
        ("cut.npy", "ends too early"),
        ("nan.npy", "its value for x = 1, y = 1 is NaN"),
        ("word.csv", "line 2 has \"n/a\""),
        ("ragged.csv", "line 3 has 3 columns"),
        ("x_fastest.csv", "last axis fastest"),
        ("first.csv", "line 1 has \"n/a\""),
        ("thousands.csv", "line 3 has \"1,100\", whose comma may group thousands"),
        ("wide.csv", "UTF-16"),
        ("empty.csv", "it is empty"),
    ] {
        project.fails(&run(&format!("bad/{name}")), message);
    }
}

#[test]
fn a_long_run_shows_progress_on_a_terminal() {
    let endless =
        "DOMAIN x = [0:1]; MESH x = 4; SCHEME;\nITER 1e15; t = t + 1; END ITER; END SCHEME;";
    let terminal = include_str!("equations/terminal.py");
    let project = Project::with(&[("endless.deq", endless), ("terminal.py", terminal)]);
    let shown =
        project.succeeds(&format!("parac cc -O0 endless.deq; {PYTHON} terminal.py ./a.out"));
    assert!(
        shown.starts_with("line 2: step ") && shown.contains(" of 1000000000000000 (0%)"),
        "{shown}"
    );
}

const FOR_RANKS: &str = "PARAC_MPICC=mpicc.mpich parac cc -fparac-mpi -o spread";

/// Linux leaves it to the program, or to a batch system, to keep within `ulimit -m`.
#[test]
fn a_mesh_above_the_limit_of_one_rank_runs_on_several() {
    const LIMIT_KB: u64 = 95_000;
    const _: () = assert!(LIMIT_KB < 3600 * 3600 * 8 / 1024, "not even one field fits");
    let source = "CONST n = 3600; DOMAIN x = [0:1], y = [0:1]; MESH x = n, y = n; VAR u;
        INIT u = x * y^2; BOUND u = 0 AT all;
        SCHEME; ITER 4; u = u + 0.2 / n^2 * lapl(u); END ITER; PRINT integral(u), u(0.9, 0.9); END SCHEME;";
    let project =
        Project::with(&[("large.deq", source), ("peak.c", include_str!("../programs/peak.c"))]);
    let alone =
        project.succeeds(&format!("gcc peak.c -o measure; {FOR_RANKS} large.deq; ./spread"));
    let limit = format!("ulimit -m {LIMIT_KB};");
    project.fails(
        &format!("bash -c '{limit} ./spread'"),
        "large.deq:1: error: the mesh is too large for memory",
    );
    // With a blank setting the runtime goes by the limit, as it does for any C.
    for setting in ["", "PARAC_SPREAD_MB="] {
        let script = format!("{limit} {setting} ./measure mpiexec.mpich -n 4 ./spread");
        assert_eq!(project.succeeds(&format!("bash -c '{script}'")), alone);
        let peak: u64 = project.read("peak").parse().unwrap();
        assert!(peak < LIMIT_KB, "the largest rank had {peak} kB in: {script}");
    }
}

#[test]
fn a_solve_gives_the_same_bits_on_ranks() {
    let source = "DOMAIN x = [0:1], y = [0:1]; MESH x = 9, y = 6; VAR u; BOUND u = y AT all;
        SCHEME; SOLVE u OF lapl(u) = x TOL 1e-3; PRINT norm(u); WRITE u TO 'u.csv'; END SCHEME;";
    let project = Project::with(&[("small.deq", source)]);
    let spread = project.succeeds(&format!(
        "{FOR_RANKS} -fparac-force small.deq; mpiexec.mpich -n 3 ./spread; cat u.csv"
    ));
    assert_eq!(spread, project.succeeds("parac run -O0 small.deq; cat u.csv"));
}
