//! What parac knows of gcc's and clang's flags. In these lists a final `*` matches anything.

/// Which steps of a build a flag belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Preprocess,
    /// Every step. Unknown flags are of this kind.
    Compile,
    Link,
    /// It writes or reads something that describes the user's source, such as a dependency file or
    /// a profile, so parac's own steps must not see it.
    Original,
}

pub fn role(flag: &str) -> Role {
    if listed(ORIGINAL, flag) {
        Role::Original
    } else if listed(PREPROCESS, flag) {
        Role::Preprocess
    } else if listed(LINK, flag) {
        Role::Link
    } else {
        Role::Compile
    }
}

/// Whether the flag is in a list of patterns that are separated by blanks.
pub fn listed(patterns: &str, flag: &str) -> bool {
    let matches = |pattern: &str| match pattern.strip_suffix('*') {
        Some(prefix) => flag.starts_with(prefix),
        None => flag == pattern,
    };
    // The first that matches decides, and one after `!` excepts a flag.
    let first = patterns.split_whitespace().find(|it| matches(it.trim_start_matches('!')));
    first.is_some_and(|it| !it.starts_with('!'))
}

/// Flags whose value is the next word.
pub const TAKES_VALUE: &str = "
    -o -x -A -B -D -F -I -L -T -U -e -l -u -z -MF -MJ -MQ -MT -Tbss -Tdata -Ttext -Xanalyzer
    -Xassembler -Xclang -Xlinker -Xpreprocessor -arch -aux-info -dumpbase -dumpbase-ext -dumpdir
    -idirafter -imacros -imultiarch -imultilib -include -include-pch -iprefix -iquote -isysroot
    -isystem -isystem-after -ivfsoverlay -iwithprefix -iwithprefixbefore -mllvm -resource-dir -rpath
    -serialize-diagnostics -specs -target -wrapper --config --define-macro --include
    --include-directory --language --output --param --serialize-diagnostics --specs --std --sysroot";

/// With one of these the back end makes no machine code, so parac has no part to play.
pub const NO_CODE: &str = "
    -E -M -MM -### -fsyntax-only -emit-llvm -emit-ast -dumpversion -dumpfullversion -dumpmachine
    -dumpspecs -print-* --print-* --analyze --dependencies --user-dependencies --help* --precompile
    --preprocess --target-help --version";

const PREPROCESS: &str = "
    -A* -D* -I* -U* -Wp,* -Xpreprocessor -idirafter* -imacros* -imulti* -include* -iprefix* -iquote*
    -isystem* -iwithprefix* -nostdinc -trigraphs -undef -finput-charset=* --define-macro* --include*";

const LINK: &str = "
    -L* -T* -Wl,* -Xlinker -e -l* -u* -z* -r -s -fuse-ld=* -no-pie -nodefaultlibs -nolibc
    -nostartfiles -nostdlib -pie -rdynamic -rpath -shared* -static* --ld-path=* --shared --static";

/// The flags of a link that bring in no code that could name the program's own symbols.
pub const PLAIN_LINK: &str =
    "-L* -lc -ldl -lm -lpthread -lrt -s -fuse-ld=* -no-pie -pie -static -static-pie";

const ORIGINAL: &str = "
    -C -CC -H -M* -P -Q -Rpass* -v -dD -dI -dM -dN -dU -Wa,-a* -aux-info* -dumpbase* -dumpdir -fanalyzer
    -fauto-profile* -fbranch-probabilities -fcallgraph-info* -fdiagnostics-format=*
    -fdirectives-only -fdump-* -fopt-info* -fpch-preprocess -fprofile-instr-use* -fprofile-sample-use*
    -fprofile-use* -fsave-optimization-record* -fstack-usage -ftime-report -ftime-trace*
    -gsplit-dwarf* -save-temps* -serialize-diagnostics -time --save-temps* --serialize-diagnostics
    --verbose";

/// gcc reads most other `--name` as `-fname`, which the lists here would miss.
pub const KNOWN_LONG: &str = "
    --coverage --define-macro* --gcc-install-dir=* --gcc-toolchain=* --include* --ld-path=* --param*
    --pedantic* --pipe --rtlib=* --save-temps* --serialize-diagnostics --shared --specs* --static
    --sysroot* --target=* --unwindlib=* --verbose";

/// Flags that choose the back end's tools and target.
pub const TOOLCHAIN: &str = "-B* -target --target=* --sysroot* --gcc-*";

/// Flags that may change what preprocessed text means. The front end picks those that do.
pub const DIALECT: &str = "-ansi -std=* -O* -f* -m*";

/// Flags that let the back end round one expression in more than one way.
pub const LOOSE_MATH: &str = "
    -Ofast -fapprox-func -fassociative-math -ffast-math -ffp-model=aggressive -ffp-model=fast
    -fno-signed-zeros -freciprocal-math -funsafe-math-optimizations";

pub const REASSOCIATING: &str = "
    -Ofast -fassociative-math -ffast-math -ffp-model=aggressive -ffp-model=fast
    -funsafe-math-optimizations";
/// Wherever one of these stands, sums keep their order, which is never wrong.
pub const NOT_REASSOCIATING: &str = "
    -ffp-model=precise -ffp-model=strict -fno-associative-math -fno-fast-math
    -fno-unsafe-math-optimizations";

/// Flags that give a function's source a meaning of its own, so that it may not be copied into a
/// file without them.
pub const MEANING: &str = "
    -fcx-* -fdenormal-fp-math* -ffinite-math-only -fno-delete-null-pointer-checks -fno-honor-*
    -fno-math-errno -fno-sanitize=* -fno-trapping-math -fsanitize=*";

const REPEATABLE: &str = "
    -O* -Qunused-arguments -W* -ansi -f* -g* -m* -no-canonical-prefixes -pedantic* -pipe -pthread
    -std=* -target -w --param* --pedantic* --pipe --sysroot* --target=*";
const NOT_REPEATABLE: &str = "-fmodule* -fpass-plugin* -fplugin* -mllvm*";

/// Whether parac takes this flag from an object or a list of commands. Those may be a stranger's,
/// so it takes none that makes the back end run other code.
pub fn is_repeatable(flag: &str) -> bool {
    listed(REPEATABLE, flag) && !listed(NOT_REPEATABLE, flag)
}

pub const NO_C_LIBRARY: &str = "-ffreestanding -nodefaultlibs -nolibc -nostartfiles -nostdlib";

/// Flags that keep a whole file serial, each list with the end of a sentence that says why.
pub const KEEPS_SERIAL: [(&str, &str); 5] = [
    (
        "-ffp-eval-method=double -ffp-eval-method=extended -fnon-call-exceptions
         -fsingle-precision-constant -ftrapv -mfpmath=387* -mfpmath=both -mfpmath=sse+387
         -mfpmath=sse,387",
        "changes arithmetic in a way that parac does not model",
    ),
    (
        "-fcall-saved-* -fcall-used-* -fexec-charset=* !-ffixed-form !-ffixed-line-length-*
         -ffixed-* -fno-signed-bitfields -fpack-struct*
         -fsplit-stack -fsso-struct=* -funsigned-bitfields -fwide-exec-charset=* -mabi=ms
         -mcmodel=kernel -mlong-double-128 -mlong-double-64 -mms-bitfields",
        "changes the layout of data or calls in a way that parac does not model",
    ),
    (
        "--coverage -coverage -p -pg -fcoverage-mapping -fcs-profile-generate* -finstrument-function*
         -fprofile-arcs -fprofile-generate* -fprofile-instr-generate* -fsanitize-coverage=*
         -ftest-coverage",
        "measures the program as it was written",
    ),
    (
        "-fsanitize=cfi* -fsanitize=dataflow -fsanitize=fuzzer* -fsanitize=hwaddress -fsanitize=kcfi
         -fsanitize=kernel-* -fsanitize=memory -fsanitize=safe-stack -fsanitize=thread",
        "needs all code instrumented, which parac's runtime is not",
    ),
    (NO_C_LIBRARY, "builds without the C library, which parac's runtime needs"),
];
