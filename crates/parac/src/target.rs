//! What the back end and the user's flags mean for the compiler proper.

use std::collections::BTreeMap;
use std::env::consts::ARCH;

use anyhow::Result;
use parac_emit::Compiler;
use parac_front::{Dialect, Preprocessor};
use parac_ir::{Options, Width};

use crate::backend::{BackEnd, words};
use crate::checks;
use crate::flags::{CommandLine, Role, table};

/// The macros that the back end predefines under the user's flags.
pub struct Target {
    macros: BTreeMap<String, String>,
}

/// The header names the C library. A system may lack its parts for a 32-bit target.
const PROBE: &str = "#if __LP64__ && __has_include(<features.h>)\n#include <features.h>\n#endif\n";

impl Target {
    pub fn probe(back_end: &BackEnd, line: &CommandLine) -> Result<Self> {
        let probe = back_end.fresh_file("probe.c", PROBE.as_bytes())?;
        let flags = line.words_for(&[Role::Preprocess, Role::Compile]);
        // Under `-nostdinc`, gcc rejects `__has_include` unless it has some folder to search.
        let folder = back_end.scratch.path();
        let text =
            back_end.ask(&words![..flags, "-idirafter", folder, "-w", "-E", "-dM", probe])?;
        let text = String::from_utf8_lossy(&text);
        let macros = text.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
        Ok(Self { macros: macros.map(|(name, value)| (name.into(), value.into())).collect() })
    }

    fn defines(&self, names: &[&str]) -> bool {
        names.iter().all(|&name| self.macros.contains_key(name))
    }

    pub fn is_clang(&self) -> bool {
        self.defines(&["__clang__"])
    }

    /// What tells one back end from another.
    pub fn version(&self) -> &str {
        self.macros.get("__VERSION__").map_or("", String::as_str)
    }

    /// Whether the back end may round an expression otherwise than a region does.
    pub fn rounds_loosely(&self, line: &CommandLine) -> bool {
        line.has(table::LOOSE_MATH)
            || self.fuses_unasked()
            || (self.has_fused() && line.active("-ffp-contract=*") != Some("-ffp-contract=off"))
    }

    fn has_fused(&self) -> bool {
        !self.defines(&["__x86_64__"])
            || ["__FMA__", "__FMA4__", "__AVX512F__"].iter().any(|it| self.defines(&[it]))
    }

    /// The vectorizer of gcc 12 fuses `a * b - c` beside `d * e + f` despite `-ffp-contract=off`.
    pub fn fuses_unasked(&self) -> bool {
        self.has_fused() && self.compiler() == Compiler::Gcc(12)
    }

    pub fn compiler(&self) -> Compiler {
        let version = |name| self.macros.get(name).and_then(|it| it.parse().ok());
        let gcc = Compiler::Gcc(version("__GNUC__").unwrap_or(0));
        version("__clang_major__").map_or(gcc, Compiler::Clang)
    }

    /// Whether the runtime that parac carries can be linked into this target's programs.
    pub fn runs_runtime(&self) -> bool {
        self.defines(&[&format!("__{ARCH}__"), "__LP64__", "__linux__", "__GLIBC__", "__GNUC__"])
    }

    /// Why all loops stay serial on this target, if they do.
    pub fn obstacle(&self) -> Option<String> {
        if !self.runs_runtime() {
            Some(format!("the target is not 64-bit {ARCH} Linux with glibc, as parac's runtime is"))
        } else if self.defines(&["__x86_64__"]) && !self.defines(&["__SSE2_MATH__"]) {
            Some("the flags turn off SSE2 arithmetic, the only kind that parac models".into())
        } else {
            None
        }
    }

    pub fn dialect(&self, line: &CommandLine) -> Dialect {
        Dialect {
            preprocessor: if self.is_clang() { Preprocessor::Clang } else { Preprocessor::Gcc },
            flags: line.matching(table::DIALECT).map(|flag| flag.name.clone()).collect(),
        }
    }

    pub fn options(&self, line: &CommandLine) -> Options {
        let exceptions = line.active("-ffp-exception-behavior=*");
        Options {
            force: line.force,
            ranks: line.mpi,
            widths: self.widths(line),
            signed_wraps: line.has("-fwrapv -fno-strict-overflow"),
            strict_aliasing: !line.has("-fno-strict-aliasing"),
            exact_float_flags: line.has("-frounding-math -fsignaling-nans -ffp-model=strict")
                || exceptions.is_some_and(|flag| !flag.ends_with("=ignore")),
            may_reassociate: line.has(table::REASSOCIATING) && !line.has(table::NOT_REASSOCIATING),
            whole_program: line.links_one_source(),
            ..Options::default()
        }
    }

    fn widths(&self, line: &CommandLine) -> Vec<Width> {
        let assured = if self.defines(&["__AVX512BW__", "__AVX512DQ__", "__AVX512VL__"]) {
            Width::Bytes64
        } else if self.defines(&["__AVX2__"]) {
            Width::Bytes32
        } else {
            Width::Bytes16
        };
        let processor_is_named = assured > Width::Bytes16 && line.has("-march=*");
        let widest = if processor_is_named
            || !self.defines(&["__x86_64__"])
            || line.has("-mno-avx -mno-avx2")
        {
            assured
        } else if line.has("-mno-avx512*") {
            assured.max(Width::Bytes32)
        } else {
            Width::Bytes64
        };
        Width::ALL.into_iter().filter(|width| (assured..=widest).contains(width)).collect()
    }

    /// Flags under which every path through a region rounds alike.
    pub fn exact_math(&self, line: &CommandLine) -> Vec<&'static str> {
        let mut flags = Vec::new();
        if line.has(table::LOOSE_MATH) {
            if self.is_clang() {
                flags.push("-fno-approx-func");
            } else if line.has("-Ofast -ffast-math -funsafe-math-optimizations") {
                // The first flag turns traps on again, which makes `floor` and its like need libm.
                flags.extend(["-fno-unsafe-math-optimizations", "-fno-trapping-math"]);
            }
            flags.extend(["-fno-associative-math", "-fno-reciprocal-math", "-fsigned-zeros"]);
        }
        flags.push("-ffp-contract=off");
        flags
    }
}

/// Which loops of a `.parac` file may be transformed, and why the others may not.
pub enum Reach {
    Everywhere,
    /// Those in a process or a `parallel_for`.
    Marked(String),
    Nowhere(String),
}

pub const MANUAL: &str = "`-fno-parac-auto` turns automatic parallelization off";

/// Why the flags alone keep all automatic loops serial, if they do.
pub fn flag_obstacle(line: &CommandLine) -> Option<String> {
    rewriting_obstacle(line).or(line.manual.then(|| MANUAL.into()))
}

/// Why they rule out tiles and lanes as well.
pub fn rewriting_obstacle(line: &CommandLine) -> Option<String> {
    if line.check {
        return Some(checks::KEEPS_SERIAL.into());
    }
    if let Some(header) = line.piped_header() {
        return Some(format!("{} is a pipe, which can be read only once", header.display()));
    }
    let mut long_flags = line.matching("--*");
    if let Some(flag) = long_flags.find(|flag| !table::listed(table::KNOWN_LONG, &flag.name)) {
        return Some(format!("parac does not know what `{}` means", flag.name));
    }
    if line.active("-O*").is_none_or(|level| level == "-O0") {
        return Some("the build is not optimized (`-O0`); add `-O2`".into());
    }
    let mut lists = table::KEEPS_SERIAL.iter();
    lists.find_map(|(flags, why)| line.active(flags).map(|flag| format!("`{flag}` {why}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(macros: &str, flags: &str) -> Options {
        let line = CommandLine::parse(flags.split(' ').map(Into::into).collect()).unwrap();
        Target { macros: macros.split(' ').map(|name| (name.into(), "1".into())).collect() }
            .options(&line)
    }

    #[test]
    fn widths_start_at_what_the_flags_assure() {
        use Width::*;
        assert_eq!(options("__x86_64__", "-O2").widths, Width::ALL);
        assert_eq!(options("__x86_64__", "-march=x86-64-v2").widths, Width::ALL);
        assert_eq!(options("__x86_64__ __AVX2__", "-mavx2").widths, [Bytes32, Bytes64]);
        assert_eq!(options("__x86_64__ __AVX2__", "-march=haswell").widths, [Bytes32]);
        assert_eq!(options("__x86_64__", "-mno-avx512f").widths, [Bytes16, Bytes32]);
        assert_eq!(options("__aarch64__", "-O2").widths, [Bytes16]);
    }

    #[test]
    fn flags_set_the_rules_of_arithmetic() {
        assert!(options("", "-fno-strict-overflow").signed_wraps);
        assert!(options("", "-ffp-exception-behavior=strict").exact_float_flags);
        assert!(!options("", "-ffp-exception-behavior=ignore").exact_float_flags);
    }
}
