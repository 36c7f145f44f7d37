//! The cache of `parac run`. The back ends here count their runs on a descriptor, which tells a
//! build from a reuse without a clock.

use crate::{Project, assert_has};

/// `run` prints the program's output, and then `built` or `reused`.
const PRELUDE: &str = r#"
    export XDG_CACHE_HOME=$PWD/cache PARAC_CC='sh counted gcc' PARAC_FC='sh counted gfortran'
    run() {
        echo $(parac run "$@" 3>calls) $(test -s calls && echo built || echo reused)
    }
"#;

const SHOW: &str = "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", N); }\n";

fn project(files: &[(&str, &str)]) -> Project {
    Project::with(&[files, &[("counted", "echo >&3; exec \"$@\""), ("show.c", SHOW)]].concat())
}

impl Project {
    /// Each step is some shell lines, and after ` => ` what they print.
    #[track_caller]
    fn steps(&self, steps: &str) {
        let steps = steps.trim().lines().map(|it| it.trim().split_once(" => ").unwrap());
        let (script, expected): (Vec<_>, Vec<_>) = steps.unzip();
        let output = self.succeeds(&format!("{PRELUDE}{}", script.join("\n")));
        let paired = |lines: Vec<_>| Vec::from_iter(script.iter().copied().zip(lines));
        assert_eq!(paired(output.lines().collect()), paired(expected));
    }
}

#[test]
fn sources_headers_and_settings_count() {
    project(&[]).steps(
        "mkdir near far; echo '#define N 1' >far/n.h; sed -i '1i#include <n.h>' show.c; run show.c -Inear -Inone -Ifar => 1 built
         touch other; PARAC_THREADS=3 run show.c -Inear -Inone -Ifar -- x => 1 reused
         cp -p far/n.h old; echo '#define N 2' >far/n.h; touch -r old far/n.h; run show.c -Inear -Inone -Ifar => 2 built
         mkdir none; echo '#define N 3' >none/n.h; run show.c -Inear -Inone -Ifar => 3 built
         ln -s ../old near/n.h; run show.c -Inear -Inone -Ifar => 1 built
         ln -sf ../far/n.h near/n.h; run show.c -Inear -Inone -Ifar => 2 built
         CPATH=far run show.c => 2 built
         CPATH=none run show.c => 3 built
         echo -Ifar >flags; run show.c @flags => 2 built
         echo -Inone >flags; run show.c @flags => 3 built
         sed -i 's/, N/, -N/' show.c; run show.c @flags => -3 built
         run show.c @<(echo -Ifar) => -2 built
         run show.c @<(echo -Inear -DUNUSED) => -2 built
         cp far/n.h cache/parac; run show.c -Icache/parac => -2 built
         cp none/n.h cache/parac; run show.c -Icache/parac => -3 built",
    );
}

#[test]
fn libraries_and_tools_count() {
    let library = "make() { echo \"int n = $2;\" | gcc -xc -c - -o n.o; ar rc $1/libn.a n.o; }";
    project(&[("library", library), ("a.c", &format!("extern int n;\n#define N n\n{SHOW}"))]).steps(
        r#"mkdir near far bin; . library; make far 1; run a.c -Lnear -Lfar -ln => 1 built
           make far 2; run a.c -Lnear -Lfar -ln => 2 built
           make near 3; run a.c -Lnear -Lfar -ln => 3 built
           real=$(which parac); PATH=$PWD/bin:$PATH; run show.c -DN=4 => 4 built
           printf '#!/bin/sh\nexec %s "$@" -w -DN=5' $(which gcc) >bin/gcc; chmod +x bin/gcc; run show.c -DN=4 => 5 built
           run show.c -DN=4 => 5 reused
           cp $real bin; run show.c -DN=4 => 5 built"#,
    );
}

#[test]
fn paracs_own_files_count() {
    let commands = r#"[{"directory": "..", "file": "show.c", "command": "cc -DN=2"}]"#;
    let show = format!("#ifndef N\n#define N 1\n#endif\n{SHOW}");
    project(&[("commands", commands), ("text", &show)]).steps(
        "cp text show.c; run show.c => 1 built
         mkdir build; cp commands build/compile_commands.json; run show.c => 2 built
         echo nonsense >parac.profile; run show.c 2>err; grep -q 'not used' err => 2 built
         run show.c 2>err; grep -q 'not used' err => 2 reused
         echo nonsense >../parac.toml; parac run show.c 2>&1 | grep -o parac.toml:1 => parac.toml:1",
    );
}

#[test]
fn every_language_is_reused() {
    let parac = "#include <stdio.h>\ncommon int n;\nint main(void) {\n\
        parallel(2) { processor(1) { n = 7; } }\nprintf(\"%d\\n\", n); }";
    let equations = "PROG a; CONST n = 4; DOMAIN x = [0:1]; MESH x = 4; VAR u;
        SCHEME; PRINT n; END SCHEME; END PROG;";
    let fortran = "use sizes\ninclude 'k.inc'\nprint *, n + k\nend\n";
    let module = "module sizes\ninteger, parameter :: n = 10\nend module\n";
    let files = [("a.parac", parac), ("a.deq", equations), ("a.f90", fortran), ("m.f90", module)];
    project(&files).steps(
        "run a.parac => 7 built
         run a.parac => 7 reused
         run a.deq => 4 built
         run a.deq => 4 reused
         run a.deq -Dn=5 => 5 built
         gfortran -c m.f90; echo 'parameter (k = 1)' >k.inc; run a.f90 => 11 built
         run a.f90 => 11 reused
         echo 'parameter (k = 2)' >k.inc; run a.f90 => 12 built
         sed -i s/10/20/ m.f90; gfortran -c m.f90; run a.f90 => 22 built
         run ./m.f90 a.f90 => 22 built
         sed -i s/20/30/ m.f90; parac run m.f90 a.f90 3>calls 2>&1 | grep -o 'sizes.mod is out' => sizes.mod is out
         rm sizes.mod; run m.f90 a.f90 => 32 built",
    );
}

#[test]
fn a_build_that_reads_the_clock_or_leaves_files_is_done_each_time() {
    let pasted = format!("#define JOIN(a, b) a##b\n#define N (int)sizeof JOIN(__TI, ME__)\n{SHOW}");
    project(&[("clock.c", &pasted)]).steps(
        "run clock.c >/dev/null; run clock.c => 9 built
         export TZ=XYZ3; run clock.c >/dev/null; run clock.c => 9 built
         PARAC_CC='sh counted clang-19' run clock.c >/dev/null; PARAC_CC='sh counted clang-19' run clock.c => 9 built
         run show.c -DN=1 -MD -MF a.d >/dev/null; rm a.d; run show.c -DN=1 -MD -MF a.d; test -s a.d => 1 built
         run -xc - -DN=2 <show.c => 2 built
         sed 's/, N/, -N/' show.c | run -xc - -DN=2 => -2 built",
    );
}

#[test]
fn a_build_that_lost_its_gain_by_accident_is_not_kept() {
    let flaky = "echo >&3; case $* in *rewritten.i*) if read -r line <&4; then exit 1; fi; esac
        exec gcc \"$@\"";
    let sum = "double a[1 << 22]; int main(void) { for (int i = 0; i < 1 << 22; i++) a[i] = 1. / (i + 1); }";
    project(&[("flaky", flaky), ("a.c", sum)]).steps(
        "export PARAC_CC='sh flaky'; run a.c 4<flaky => built
         run a.c 4</dev/null => built
         run a.c 4</dev/null => reused",
    );
}

#[test]
fn a_back_end_may_start_a_daemon() {
    let starts = "echo >&3; setsid true && exec gcc \"$@\"";
    project(&[("starts", starts)]).steps("PARAC_CC='sh starts' run show.c -DN=1 => 1 built");
}

#[test]
fn warnings_are_shown_again_in_their_colours() {
    let project = project(&[("a.c", "int main(void) { int idle; }")]);
    project.steps(
        r#"run a.c -Wall 2>first => built
           run a.c -Wall 2>second => reused
           export -f run; unset GCC_COLORS; TERM=xterm SHELL=$BASH script -qc 'run a.c -Wall; run a.c -Wall' /dev/null >seen; echo . => ."#,
    );
    assert_has(&project.read("first"), "unused variable");
    assert_eq!(project.read("first"), project.read("second"));
    let seen = project.read("seen");
    let (first, second) = seen.split_once("built\r\n").unwrap();
    assert_has(first, "\x1b[");
    assert_eq!(second, format!("{first}reused\r\n"));
}

#[test]
fn the_cache_is_bounded_and_may_be_shared_or_damaged() {
    let project = project(&[]);
    project.steps(
        "for i in 1 2 3; do parac run show.c -DN=1 3>&2 2>calls >$i & done; wait; echo $(cat 1 2 3) => 1 1 1
         entry=$(echo cache/parac/programs/*); run show.c -DN=1 => 1 reused
         printf garbage | dd of=$entry bs=1 seek=200000 conv=notrunc status=none; run show.c -DN=1 => 1 built
         truncate -s 3 $entry; run show.c -DN=1 => 1 built
         truncate -s 4M cache/parac/programs/old; touch -d 2001-01-01 cache/parac/programs/old; echo . => .
         PARAC_CACHE_MB=4 run show.c -DN=2 => 2 built
         ls cache/parac/programs | wc -l => 2
         PARAC_CACHE_MB=0 run show.c -DN=2 => 2 built
         chmod o+w cache/parac/programs; run show.c -DN=2 => 2 built",
    );
    project.fails("PARAC_CACHE_MB=much parac run show.c", "PARAC_CACHE_MB must be a whole number");
}

#[test]
fn a_full_or_read_only_cache_only_costs_a_build() {
    let script = "mkdir cache; for options in size=32k ro; do
            mount -t tmpfs -o $options none cache; run show.c -DN=1; find cache -path '*/programs/*'
        done";
    let project = project(&[("script", &format!("{PRELUDE}{script}"))]);
    assert_eq!(project.succeeds("unshare -rm bash -e script"), "1 built\n1 built\n");
}
