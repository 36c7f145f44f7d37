//! Build systems, other languages and tools work as they do with `cc`.

use crate::projects::field;
use crate::{Project, assert_has};

const FLAGS: &str = "export CFLAGS='-O2 -fparac-force -mno-avx'";

/// A library function with a loop, and no `main`.
const SCALE: &str = "void NAME(int n, double *x) { for (int i = 0; i < n; i++) x[i] = 2 * i; }\n";

impl Project {
    /// Runs a script, and then a program that must enter a parallel region.
    #[track_caller]
    fn in_parallel(&self, build: &str, program: &str) -> String {
        self.succeeds(&format!(
            "{FLAGS}; rm -f stats; {{ {build}; }} >&2
             PARAC_THREADS=2 PARAC_STATS=stats {program}; grep -q '\"parallel_regions\": [1-9]' stats"
        ))
    }
}

#[test]
fn build_systems_need_only_another_cc() {
    let project = field(&[
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.13)\nproject(field C)
             add_library(physics STATIC physics.c gather.c)\nadd_executable(program main.c)
             target_link_libraries(program physics)",
        ),
        (
            "meson.build",
            "project('field', 'c')\nphysics = static_library('physics', 'physics.c', 'gather.c')
             executable('program', 'main.c', link_with: physics)",
        ),
        (
            "configure.ac",
            "AC_INIT([field], [1])\nAC_PROG_CC\nAC_CHECK_FUNC([malloc], [], [exit 1])
             AC_CHECK_FUNC([absent], [exit 1])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        ),
        (
            "Makefile.in",
            "CC = @CC@\nCFLAGS = @CFLAGS@\nprogram: main.o physics.o gather.o\n\t$(CC) $^ -o $@\n",
        ),
    ]);
    let serial = project.succeeds("gcc -O2 main.c physics.c gather.c; ./a.out");
    for (build, program) in [
        ("CC=parac-cc cmake -B cmake; cmake --build cmake", "cmake/program"),
        ("CC='parac cc' meson setup --buildtype=plain meson; ninja -C meson", "meson/program"),
        ("autoconf; ./configure CC='parac cc'; make", "./program"),
    ] {
        assert_eq!(project.in_parallel(build, program), serial, "{build}");
        assert_eq!(project.parallel(program).len(), 3, "{build}");
    }
}

#[test]
fn other_languages_link_its_objects() {
    let project = Project::with(&[
        ("scale.c", SCALE),
        (
            "main.cpp",
            "#include <iostream>\nextern \"C\" void one(int, double *), two(int, double *);
             int main() { static double x[9000]; one(9000, x); two(9000, x); std::cout << x[21]; }",
        ),
        (
            "main.f90",
            "use iso_c_binding\ninterface\nsubroutine one(n, x) bind(c)\nimport
             integer(c_int), value :: n\nreal(c_double) :: x(*)\nend subroutine\nend interface
             real(c_double) :: x(9000)\ncall one(9000, x)\nwrite(*, '(i0)', advance='no') int(x(22))\nend\n",
        ),
        (
            "module.c",
            "#include <Python.h>\nvoid one(int, double *);
             static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, \"scale\"};
             PyMODINIT_FUNC PyInit_scale(void) {
                 static double x[9000]; one(9000, x);
                 PyObject *it = PyModule_Create(&module);
                 PyModule_AddIntConstant(it, \"answer\", x[21]);
                 return it;
             }",
        ),
    ]);
    project.succeeds(&format!(
        "{FLAGS}; for name in one two; do parac cc $CFLAGS -fPIC -DNAME=$name -c scale.c -o $name.o; done"
    ));
    for (build, program) in [
        ("g++ main.cpp one.o two.o; test $(nm a.out | grep -c ' __parac_enter_') = 1", "./a.out"),
        ("gfortran main.f90 one.o", "./a.out"),
        (
            "gcc -shared -fPIC $(python3-config --includes) module.c one.o -o scale.so",
            "python3 -c 'import scale; print(scale.answer)'",
        ),
    ] {
        assert_eq!(project.in_parallel(build, program).trim(), "42", "{build}");
    }
}

#[test]
fn libraries_with_two_versions_of_the_runtime_share_a_process() {
    let main = "#include <stdio.h>\nvoid one(int, double *), two(int, double *);
        int main(void) {
            static double x[9000], y[9000];
            for (int i = 0; i < 50; i++) one(9000, x), two(9000, y);
            printf(\"%g\", x[20] + y[1]);
        }";
    let build = "for name in one two; do parac cc $CFLAGS -fPIC -DNAME=$name -c scale.c -o $name.o; done
        nm -g two.o | awk '/__parac_/ { print $NF, $NF \"_other\" }' > names
        objcopy --redefine-syms names two.o
        gcc -shared one.o -o one.so; parac cc -shared two.o -o two.so; gcc main.c ./one.so ./two.so";
    let project = Project::with(&[("scale.c", SCALE), ("main.c", main)]);
    assert_eq!(project.in_parallel(build, "./a.out"), "42");
}

#[test]
fn code_with_threads_of_its_own_keeps_its_meaning() {
    let main =
        "#include <omp.h>\n#include <pthread.h>\n#include <stdio.h>\nvoid NAME(int, double *);
        static double x[6][9000];
        static void *work(void *row) { NAME(9000, row); return 0; }
        int main(void) {
            pthread_t threads[2];
            int team = 0;
            for (int t = 0; t < 2; t++) pthread_create(&threads[t], 0, work, x[4 + t]);
            #pragma omp parallel for num_threads(4) reduction(+ : team)
            for (int t = 0; t < 4; t++) work(x[t]), team += omp_get_thread_num();
            for (int t = 0; t < 2; t++) pthread_join(threads[t], 0);
            double sum = 0;
            for (int t = 0; t < 6; t++) sum += x[t][3];
            printf(\"%g\", team + sum);
        }";
    let project = Project::with(&[("scale.c", SCALE), ("main.c", main)]);
    let build = "parac cc $CFLAGS -fopenmp -pthread -DNAME=scale main.c scale.c";
    assert_eq!(project.in_parallel(build, "./a.out"), "42");
}

#[test]
fn the_back_end_may_be_a_wrapper_that_adds_a_library() {
    let project = Project::with(&[("wrapper", "exec gcc \"$@\" -L. -lshared"), ("a.c", "int a;")]);
    let build = "gcc -shared a.c -o libshared.so; PARAC_CC='sh wrapper' parac cc $CFLAGS matmul.c";
    assert_eq!(
        project.in_parallel(build, "LD_LIBRARY_PATH=. ./a.out 50"),
        project.serial_product()
    );
}

#[test]
fn debuggers_see_the_users_lines_inside_a_region() {
    let project = field(&[]);
    let build =
        "parac cc $CFLAGS -g -c main.c physics.c gather.c; mkdir bin; cd bin; parac cc ../*.o";
    project.in_parallel(build, "./a.out");
    // Each row of the line table, with the function that it lies in.
    let lines = project.succeeds(
        "objdump -dl bin/a.out | awk '/^[0-9a-f]+ </ { name = $2 } /^\\/.*:[0-9]+/ { print name, $1 }'",
    );
    let folder = project.path("").canonicalize().unwrap();
    let generated: String = lines.lines().filter(|it| it.starts_with("<__parac_")).collect();
    assert_has(&generated, &format!("{}/main.c:13", folder.display()));
    assert_has(&generated, &format!("{}/physics.c:16", folder.display()));
}

#[test]
fn a_link_across_files_gives_the_same_program_each_time() {
    field(&[]).succeeds(&format!(
        "{FLAGS}; for name in one two; do parac cc $CFLAGS -g main.c physics.c gather.c; mv a.out $name; done
         cmp one two"
    ));
}
