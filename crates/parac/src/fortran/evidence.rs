//! What gfortran's own objects show of the way it computes. Some of its roundings depend on how it
//! optimizes.

use std::collections::BTreeSet;

use object::{Object, ObjectSymbol};
use parac_fortran::Habits;

use super::object::undefined;
use crate::flags::CommandLine;
use crate::flags::table::{LOOSE_MATH, listed};

/// glibc's vector functions, which gfortran calls where it can.
const VECTOR_LIBM: &str = "_ZGV*";
const INTEGER_POWER: &str = "__powi*";
/// gfortran computes these itself where it finds constants, and may then round otherwise.
const APPROXIMATE: &str = "exp* log* sin* cos* tan* asin* acos* atan* erf* hypot* pow powf";
/// Its objects hold no code yet.
const LATE_CODE: &str = "-flto -flto=*";
const KEEPS_LOCALS: &str = "-fno-automatic -finit-* -fmax-stack-var-size=*";

fn calls(objects: &[&[u8]], patterns: &str) -> bool {
    objects.iter().flat_map(|it| undefined(it)).any(|it| listed(patterns, &it))
}

pub fn has_vector_libm(line: &CommandLine, objects: &[&[u8]]) -> bool {
    line.has(LATE_CODE) || calls(objects, VECTOR_LIBM)
}

pub fn habits(line: &CommandLine, objects: &[&[u8]]) -> Habits {
    let level = line.active("-O*").unwrap_or_default();
    // Only code that it optimizes for size leaves a constant power to the library.
    let has_cold_code = objects.iter().flat_map(|it| object::File::parse(*it)).any(|file| {
        file.section_by_name(".text.unlikely").is_some() || line.has("-ffunction-sections")
    });
    let is_all_fast = listed("-O2 -O3 -Ofast", level) && !has_cold_code;
    Habits {
        keeps_locals: line.has(KEEPS_LOCALS),
        multiplies_powers: !objects.is_empty()
            && !line.has(LATE_CODE)
            && (is_all_fast || !calls(objects, INTEGER_POWER)),
        unrolls: listed("-O3 -Ofast", level)
            || line.has("-funroll-loops -funroll-all-loops -fpeel-loops"),
    }
}

/// Whether the calls in front of the nests have left gfortran's choices for the rest as they were.
pub fn rounds_alike(line: &CommandLine, serial: &[u8], rewritten: &[u8]) -> bool {
    let chosen = |object| {
        let mut names = undefined(object);
        // It may join a sine and a cosine, or not.
        for suffix in ["", "f"] {
            if names.remove(&format!("sincos{suffix}")) {
                names.extend(["sin", "cos"].map(|it| format!("{it}{suffix}")));
            }
        }
        let is_libm = |it: &str| listed(APPROXIMATE, it) && !it.contains('_');
        names.retain(|it| listed(VECTOR_LIBM, it) || listed(INTEGER_POWER, it) || is_libm(it));
        names
    };
    line.has(LOOSE_MATH) || line.has(LATE_CODE) || chosen(serial) == chosen(rewritten)
}

/// Whether the first calls or reads something of the second.
pub fn needs(user: &BTreeSet<String>, other: &[u8]) -> bool {
    let file = object::File::parse(other);
    let mut symbols = file.iter().flat_map(|it| it.symbols());
    symbols.any(|it| {
        it.is_definition() && it.is_global() && it.name().is_ok_and(|it| user.contains(it))
    })
}
