//! Analysis across files. In `field`, two loops call into another file, and one needs its callers.

use serde_json::Value;

use crate::{Project, assert_has};

const ALL: [&str; 3] = ["calls", "gather", "inlines"];
const COMPILE: &str = "parac cc $F -c main.c physics.c gather.c";

pub fn field(more: &[(&str, &str)]) -> Project {
    let files = [
        ("field.h", include_str!("field/field.h")),
        ("main.c", include_str!("field/main.c")),
        ("physics.c", include_str!("field/physics.c")),
        ("gather.c", include_str!("field/gather.c")),
    ];
    Project::with(&[&files, more].concat())
}

impl Project {
    fn sites(&self, arguments: &str) -> Vec<Value> {
        let report = self.succeeds(&format!("parac explain --json {arguments}"));
        serde_json::from_str::<Value>(&report).unwrap()["sites"].as_array().unwrap().clone()
    }

    /// Those of the three loops that run on threads.
    pub fn parallel(&self, arguments: &str) -> Vec<&'static str> {
        let sites = self.sites(arguments);
        let is_parallel =
            |name: &&str| sites.iter().any(|it| it["function"] == *name && it["parallel"] == true);
        ALL.into_iter().filter(is_parallel).collect()
    }

    /// Runs a script that builds `program`, with parac and with the back end in its place.
    #[track_caller]
    pub fn builds(&self, script: &str) -> Vec<&'static str> {
        let run = |flags: &str, script: &str| {
            let clean = "rm -f program *.o *.a";
            self.succeeds(&format!("F='{flags}'; {clean}; {script}; PARAC_THREADS=3 ./program"))
        };
        let serial = run("-O2", &script.replace("parac cc", "$PARAC_CC"));
        assert_eq!(run("-O2 -fparac-force -mno-avx", script), serial, "{script}");
        self.parallel("./program")
    }
}

#[test]
fn the_files_of_one_command_know_each_other() {
    let project = field(&[]);
    assert_eq!(project.builds("parac cc $F main.c physics.c gather.c -o program"), ALL);
    assert_eq!(project.parallel("-fparac-force -mno-avx main.c physics.c gather.c"), ALL);
    let stats = project.succeeds("PARAC_STATS=stats ./program; cat stats");
    assert_has(&stats, "\"guards_failed\": 0");
    let clang = "export PARAC_CC=clang-19; parac cc $F -g -MD main.c physics.c gather.c -o program";
    assert_eq!(project.builds(clang), ALL);
}

#[test]
fn objects_and_archives_gain_as_much() {
    let project = field(&[("unused.c", "double potential(void) { return 0; }")]);
    let objects = "parac cc $F -fPIC -c main.c physics.c gather.c unused.c";
    project.succeeds(&format!("F='-O2 -fparac-force -mno-avx'; {objects}; mkdir o; mv *.o o"));
    let serial = project.succeeds("gcc -O2 main.c physics.c gather.c; ./a.out");
    for link in [
        "ar rcs libf.a o/physics.o o/gather.o o/unused.o; echo '-L. -l f' > list; $L o/main.o @list",
        "ar rcsT o/thin.a o/physics.o o/gather.o; $L o/main.o -Wl,--whole-archive,o/thin.a,--no-whole-archive",
        "$L -fuse-ld=gold -Wl,-Map=map o/main.o o/gather.o libf.a; grep -q 'o/main.o' map",
    ] {
        let script = format!("L='parac cc -fparac-force -o program'; {link}; ./program");
        assert_eq!(project.succeeds(&script), serial, "{link}");
        assert_eq!(project.parallel("./program"), ALL, "{link}");
    }
    let sections = project.succeeds("readelf -SW program");
    assert!(!sections.contains(".parac.source"), "{sections}");
}

#[test]
fn link_time_optimization_does_not_hide_files() {
    let script =
        "parac cc $F -flto -g -c main.c physics.c gather.c; ar rcs libf.a physics.o gather.o
                  parac cc $F -flto main.o libf.a -o program";
    assert_eq!(field(&[]).builds(script), ALL);
}

#[test]
fn a_callee_that_is_copied_into_a_region_rounds_alike_where_it_stays() {
    let main = "double cube(double);\ndouble x[5000];
        static void inlines(void) { for (int i = 0; i < 5000; i++) x[i] = cube(i); }
        int main(void) { inlines(); }";
    let project = Project::with(&[
        ("cube.c", "double cube(double x) { return x * x * x + 0.1; }"),
        ("main.c", main),
    ]);
    let fused = |link: &str| {
        project
            .succeeds(&format!("{link} main.o cube.o; objdump --disassemble=cube a.out"))
            .contains("vfmadd")
    };
    project.succeeds("parac cc -O2 -fparac-force -march=haswell -c main.c cube.c");
    assert!(fused("gcc") && !fused("parac cc"));
    assert_eq!(project.parallel("a.out"), ["inlines"]);
}

#[test]
fn a_caller_may_have_its_own_name_for_a_callees_type() {
    let main = "#include <stdio.h>\ntypedef struct { double x, y; } pair;\nlong out[3000];
        static void calls(void) {
            long paths(int, pair);
            for (int i = 0; i < 3000; i++) out[i] = paths(i % 9, (pair){i, 2});
        }
        int main(void) { calls(); printf(\"%ld\", out[2996]); }";
    let script = "parac cc $F other.c physics.c -o program";
    assert_eq!(field(&[("other.c", main)]).builds(script), ["calls"]);
}

#[test]
fn two_names_for_one_object_keep_a_loop_in_order() {
    let shift = "double a[5000] = {1};\nextern double b[5000] __attribute__((alias(\"a\")));
        double previous(int i) { return a[i - 1]; }";
    let main = "#include <stdio.h>\nextern double b[5000];\ndouble previous(int);
        static void inlines(void) { for (int i = 1; i < 5000; i++) b[i] = previous(i) + 1; }
        int main(void) { inlines(); printf(\"%g\", b[4999]); }";
    let project = Project::with(&[("shift.c", shift), ("main.c", main)]);
    assert_eq!(project.builds("parac cc $F main.c shift.c -o program"), [""; 0]);
}

#[test]
fn a_changed_object_is_not_trusted() {
    let project = field(&[]);
    let link = "parac cc main.o physics.o gather.o -o program";
    for change in [
        "gcc -O2 -c physics.c",
        "objcopy --redefine-sym calibrate=unused physics.o; echo 'void calibrate(int n) {}' | gcc -xc -c - -o more.o
         ld -r physics.o more.o -o both.o; mv both.o physics.o",
        "strip -g physics.o",
    ] {
        assert_eq!(project.builds(&format!("{COMPILE}; {change}; {link}")), ["gather"], "{change}");
    }
}

#[test]
fn a_name_that_may_reach_other_code_stays_unknown() {
    let other =
        "#include \"field.h\"\ndouble NAME(struct point at) { static int calls; return calls++; }";
    let project = field(&[("other.c", other)]);
    for link in [
        "gcc -DNAME=__wrap_potential -c other.c; parac cc -Wl,--wrap=potential *.o",
        "gcc -DNAME=other -c other.c; parac cc -Wl,--defsym,potential=other *.o",
        "parac cc $F -DNAME=potential -c other.c; parac cc -z muldefs other.o main.o physics.o gather.o",
    ] {
        let parallel = project.builds(&format!("{COMPILE}; {link} -o program"));
        assert!(parallel.contains(&"calls") && !parallel.contains(&"inlines"), "{link}");
    }
    let library =
        "parac cc $F -fPIC -fno-semantic-interposition -shared main.c physics.c gather.c -o libf.so
                   parac cc $F -DNAME=potential other.c ./libf.so -o program";
    project.builds(library);
    assert_eq!(project.parallel("libf.so"), [""; 0]);
}

#[test]
fn a_caller_that_parac_cannot_see_may_pass_anything() {
    let other = "#include <stdio.h>\n#include \"field.h\"
        __attribute__((constructor)) static void in_place(void) {
            static double x[5000]; static int index[5000];
            for (int i = 0; i < 5000; i++) x[i] = i, index[i] = 9999 - 2 * i > i ? i : 0;
            gather(4999, x + 1, x, index);
            printf(\"%a\\n\", x[4990]);
        }";
    let script = format!("{COMPILE}; gcc -c other.c; parac cc *.o -o program");
    assert_eq!(field(&[("other.c", other)]).builds(&script), ["calls", "inlines"]);
}

#[test]
fn code_stays_among_files_whose_flags_mean_the_same() {
    let script = format!("{COMPILE}; parac cc $F -fwrapv -c physics.c; parac cc *.o -o program");
    assert!(!field(&[]).builds(&script).contains(&"inlines"));
}

#[test]
fn pointers_and_output_lead_into_other_files() {
    let apply = "void show(int, double);
        void inlines(int n, double *x, double (*f)(double)) { for (int i = 0; i < n; i++) x[i] = f(i); }
        void calls(int n) {
            for (int i = 0; i < n; i++) {
                double x = i;
                for (int k = 0; k < n; k++) x = x * 0.9 + k;
                show(i, x);
            }
        }";
    let main = "#include <stdio.h>\nvoid inlines(int, double *, double (*)(double)), calls(int);
        static double offset = 3, x[5000];
        static double shifted(double x) { return x * x + offset; }
        void show(int i, double x) { printf(\"%d %a\\n\", i, x); }
        int main(void) { inlines(5000, x, shifted); calls(300); show(0, x[4321]); }";
    let project = Project::with(&[("apply.c", apply), ("main.c", main)]);
    assert_eq!(project.builds("parac cc $F main.c apply.c -o program"), ["calls", "inlines"]);
}

#[test]
fn explain_says_what_linking_through_parac_would_add() {
    let project = field(&[]);
    assert_eq!(project.builds(&format!("{COMPILE}; gcc *.o -o program")), [""; 0]);
    let report = project.succeeds("parac explain ./program");
    assert_has(&report, "linking with `parac cc` would let parac see the body of `paths`");
    assert_has(&report, "would let parac see the callers and allocations in other files");
    assert_has(&project.succeeds("parac explain -c main.c"), "would see the body of `paths`");
    project.fails("gcc -O2 matmul.c; parac explain a.out", "a.out holds no report");
}

#[test]
fn a_programs_loops_come_hottest_first() {
    let main = "void kernel(int n);\nvolatile int n;\nint main(void) {
        for (int i = 0; i < 10; i++) n++;
        for (int t = 0; t < n; t++) kernel(n);\n}";
    let kernel =
        "extern volatile int n;\nvoid kernel(int m) { for (int i = 0; i < m; i++) n += 0; }";
    let project = Project::with(&[("a.c", main), ("b.c", kernel)]);
    project.succeeds("parac cc -O2 -c a.c b.c; parac cc a.o b.o");
    let lines: Vec<_> = project.sites("a.out").iter().map(|it| it["line"].clone()).collect();
    assert_eq!(lines, [5, 2, 4]);
}

#[test]
fn objects_hold_no_source_on_request() {
    field(&[]).succeeds(
        "parac cc -O2 -fno-parac-embed -c gather.c
         gcc -O2 -c gather.c -o own.o; cmp own.o gather.o
         parac cc -O2 -fno-parac-embed main.c physics.c gather.c
         if readelf -SW a.out | grep -F ' .parac.'; then exit 1; fi",
    );
}

#[test]
fn flags_come_from_the_list_of_commands() {
    let list = r#"[
        {"directory": "..", "file": "src/main.c", "command": "ccache cc -Iinc -DN=3 -c src/main.c"},
        {"directory": "..", "file": "src/n.c", "arguments": ["cc", "-I", "inc", "-DN=4", "-fPIC", "src/n.c"]}
    ]"#;
    let project = Project::with(&[
        ("compile_commands.json", list),
        ("n.h", "#include <stdio.h>\nint n(void);\n"),
        (
            "n.c",
            "#include <n.h>\nint n(void) { int s = 0; for (int i = 0; i < N; i++) s++; return s; }",
        ),
        ("main.c", "#include <n.h>\nint main(void) { printf(\"%d %d\\n\", N, n()); }"),
    ]);
    project.succeeds("mkdir src inc build; mv n.c main.c src; mv n.h inc; mv *.json build");
    assert_eq!(project.succeeds("parac run build/compile_commands.json"), "3 4\n");
    assert_eq!(project.succeeds("cd src; parac run main.c n.c"), "3 4\n");
    let report = project.succeeds("cd src; parac explain n.c 2>&1");
    assert_has(&report, "work/build/compile_commands.json\n");
    assert_has(&report, "n.c:2: in n");
    project.fails("echo '[{' > bad.json; parac explain bad.json", "bad.json: EOF");
}

#[test]
fn a_large_link_looks_again_only_near_numerical_work() {
    let filler: String =
        (0..80).map(|at| format!("int f{at}(int x) {{ return x * x; }}\n")).collect();
    let filler = filler + "int length(int x) { int n = 0; while (x >>= 1) n++; return n; }";
    let counts =
        "int f7(int); void counts(int *a, int n) { for (int i = 0; i < n; i++) a[i] = f7(i); }";
    let project = field(&[("filler.c", &filler), ("counts.c", counts)]);
    let gained =
        project.builds("parac cc $F main.c physics.c gather.c filler.c counts.c -o program");
    assert_eq!(gained, ALL);
    let sites = project.sites("./program");
    assert!(sites.iter().any(|it| it["function"] == "counts" && it["parallel"] == false));
}

#[test]
fn a_large_callee_before_a_loop_does_not_hide_those_inside() {
    let stores = |count| (0..count).map(|it| format!("to[{it}] = n + {it};")).collect::<String>();
    let helpers = format!(
        "void record(int *to, int n) {{ {} }}
         void place(int *to, int n) {{ {} }}
         double weigh(int n) {{ int near[30]; place(near, n); return near[n % 30] / 3.0; }}",
        stores(190),
        stores(30)
    );
    let main = r#"#include <stdio.h>
        void record(int *to, int n);
        double weigh(int n), weights[900];
        int history[190];
        __attribute__((noinline)) void calls(int n) {
            record(history, n);
            for (int i = 0; i < n; i++) weights[i] = weigh(i);
        }
        int main(void) { calls(900); printf("%a %d\n", weights[899], history[7]); }"#;
    let project = Project::with(&[("main.c", main), ("helpers.c", &helpers)]);
    assert_eq!(project.builds("parac cc $F main.c helpers.c -o program"), ["calls"]);
}
