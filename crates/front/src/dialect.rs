//! What the user's flags mean for the reading of C.

/// Which compiler's `-E` made the text. System headers expand differently for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preprocessor {
    Gcc,
    Clang,
}

#[derive(Clone, Debug)]
pub struct Dialect {
    pub preprocessor: Preprocessor,
    /// The user's `-std`, `-ansi`, `-O`, `-f` and `-m` flags, in order. Unknown ones are ignored.
    pub flags: Vec<String>,
}

/// What gcc has built in and its headers use, in terms that libclang knows. Each type stands for
/// one with the same representation and arithmetic.
const GCC_SHIM: [&str; 7] = [
    "-D_Float32=float",
    "-D_Float64=double",
    "-D_Float32x=double",
    "-D_Float64x=long double",
    "-D_Float128=__float128",
    "-D__malloc__(...)=__malloc__",
    "-D__builtin_c23_va_start(list,...)=__builtin_va_start(list,0)",
];

/// Flags that change types or keywords, and that both compilers read alike.
const FORWARDED: &str = "-ansi -funsigned-char -fsigned-char -fno-unsigned-char -fno-signed-char \
    -fshort-enums -fno-short-enums -fshort-wchar -fno-short-wchar -fms-extensions -fno-asm -fasm \
    -mms-bitfields -mno-ms-bitfields -fvisibility=hidden -fvisibility=default \
    -fvisibility=protected -fvisibility=internal";

/// Beginnings of flags under which types, literals or arithmetic are not the IR's.
const FOREIGN: &str = "-m32 -mx32 -m16 -mfpmath=387 -mfpmath=both -mfpmath=sse+ -mfpmath=sse, \
    -mlong-double-64 -fsingle-precision-constant -fpack-struct -fsso-struct -fexec-charset \
    -fwide-exec-charset -fplan9-extensions -ftrapv -ffp-eval-method";

impl Dialect {
    pub(crate) fn libclang_arguments(&self) -> Vec<String> {
        let fixed = ["-xc", "-undef", "-nostdinc", "-w", "-Wno-everything", "-ferror-limit=0"];
        let shim: &[&str] = if self.preprocessor == Preprocessor::Gcc { &GCC_SHIM } else { &[] };
        let forwarded = self.flags.iter().filter_map(|flag| match flag.strip_prefix("-std=") {
            Some(standard) => Some(format!("-std={}", oldest_name(standard))),
            None => FORWARDED.split(' ').any(|known| known == flag).then(|| flag.clone()),
        });
        fixed.iter().chain(shim).map(|&flag| flag.to_owned()).chain(forwarded).collect()
    }

    pub(crate) fn foreign_flag(&self) -> Option<&str> {
        let foreign = |flag: &&str| FOREIGN.split(' ').any(|start| flag.starts_with(start));
        self.flags.iter().map(String::as_str).find(foreign)
    }

    /// Whether a standard function's name promises its standard behaviour.
    pub(crate) fn is_builtin(&self, name: &str) -> bool {
        !self.is_on(&["-fno-builtin"], &["-fbuiltin"])
            && !self.is_on(&["-ffreestanding", "-fno-hosted"], &["-fhosted"])
            && !self.is_on(&[&format!("-fno-builtin-{name}")], &[])
    }

    /// Whether the back end surely computes `pow(x, 2)` as `x * x`.
    pub(crate) fn squares_by_multiplying(&self) -> bool {
        let may_keep = ["-Og", "-O0", "-ffp-", "-frounding", "-fsignaling", "-ftrapping"];
        let keeps = |flag: &String| {
            !flag.starts_with("-ffp-contract") && may_keep.iter().any(|it| flag.starts_with(it))
        };
        !self.flags.iter().any(keeps)
    }

    /// Whether another module may replace this one's exported functions.
    pub(crate) fn allows_interposition(&self) -> bool {
        self.is_on(&["-fPIC", "-fpic"], &["-fno-PIC", "-fno-pic", "-fPIE", "-fpie"])
            && !self.is_on(&["-fno-semantic-interposition"], &["-fsemantic-interposition"])
    }

    /// Whether `extern inline` gives a body that calls need not run.
    pub(crate) fn has_gnu89_inline(&self) -> bool {
        let standards = ["-std=gnu89", "-std=gnu90", "-std=c89", "-std=c90", "-ansi"];
        self.is_on(&standards, &[]) || self.is_on(&["-fgnu89-inline"], &["-fno-gnu89-inline"])
    }

    pub fn obeys_openmp(&self) -> bool {
        self.is_on(&["-fopenmp", "-fopenmp=libomp", "-fopenmp=libgomp"], &["-fno-openmp"])
            || self.is_on(&["-fopenmp-simd"], &["-fno-openmp-simd"])
    }

    pub(crate) fn obeys_openacc(&self) -> bool {
        self.is_on(&["-fopenacc"], &["-fno-openacc"])
    }

    /// The last flag of either kind decides.
    fn is_on(&self, on: &[&str], off: &[&str]) -> bool {
        let mut flags = self.flags.iter().rev().map(String::as_str);
        flags.find(|it| on.contains(it) || off.contains(it)).is_some_and(|it| on.contains(&it))
    }
}

/// The name under which every supported libclang knows a standard.
fn oldest_name(standard: &str) -> &str {
    match standard {
        "c23" | "c2y" | "iso9899:2024" => "c2x",
        "gnu23" | "gnu2y" => "gnu2x",
        _ => standard,
    }
}
