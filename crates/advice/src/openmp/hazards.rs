//! What an OpenMP program may do in any order, though the order shows.

use super::directive::Directive;
use super::ordered::Block;
use super::{Refusal, Shared};
use crate::File;
use parac_analysis::statements::Library;
use parac_ir::MathFunction;
use parac_ir::markup::{Call, CallTarget, Lifetime};

/// The library's functions that keep no state which a program could see.
const STATELESS: &str = "abs labs llabs malloc calloc realloc aligned_alloc posix_memalign free \
    memcpy memmove memset memcmp memchr strlen strnlen strcmp strncmp strcpy strncpy strcat strchr \
    strrchr strstr strdup strtod strtol strtoul atoi atol atof snprintf sprintf sscanf qsort bsearch \
    rand_r erand48 nrand48 jrand48 tolower toupper frexp ldexp modf sincos cabs carg cexp clog cpow \
    csqrt csin ccos creal cimag conj";
const STATELESS_PREFIXES: [&str; 3] = ["__ctype_", "__errno_location", "__is"];

pub(super) fn check(shared: &Shared, blocks: &[Block]) -> Result<(), Refusal> {
    let (file, body) = (shared.file, &shared.source.body);
    let name = &file.markup.routine_at(body.start).name;
    let function = file.unit.functions.iter().find(|it| it.name == *name);
    if let Some(what) = function.and_then(|it| it.untouchable.as_ref()) {
        return Err(format!("its function has {what}"));
    }
    let is_ordered = |offset| blocks.iter().any(|it| it.bytes.contains(&offset));
    for reached in file.effects.reach_by(body, |call| !is_ordered(call.bytes.start)) {
        let calls = file.markup.calls_in(&reached.bytes).iter();
        let mut calls = calls.filter(|it| !is_ordered(it.bytes.start));
        if let Some(call) = calls.find(|it| keeps_state(file, it)) {
            let (line, name) = (file.line(call.bytes.start), &call.name);
            return Err(format!("line {line} calls `{name}`, whose calls must keep their order"));
        }
        let Some(call) = reached.through else { continue };
        let callee = &call.name;
        let is_nested = |it: &&Directive| it.shares_a_loop() || it.name == ["simd"];
        if let Some(it) =
            Directive::all_in(file, file.token(reached.bytes.start).start..reached.bytes.end)
                .iter()
                .find(|it| !is_nested(it))
        {
            return Err(format!("it reaches an {} through `{callee}`", it.spelled()));
        }
        for access in file.markup.accesses_in(&reached.bytes) {
            let Some(variable) = access.variable().map(|it| &file.markup[it]) else { continue };
            let is_listed = shared.clauses.listed.iter().any(|it| it.0 == variable.name)
                || access.variable() == Some(shared.counter);
            let is_raced = file.effects.writes(access)
                && access.action != parac_ir::markup::Action::Initialize
                && (variable.class.is_scalar() || variable.lifetime == Lifetime::Static);
            if variable.lifetime != Lifetime::Automatic && (is_listed || is_raced) {
                return Err(format!(
                    "all iterations would share `{}` through `{callee}`",
                    variable.name
                ));
            }
        }
    }
    Ok(())
}

fn keeps_state(file: &File, call: &Call) -> bool {
    let name = call.name.trim_start_matches("__builtin_");
    let is_listed = |name: &str| STATELESS.split_whitespace().any(|it| it == name);
    let is_stateless = is_listed(name)
        || name
            .strip_suffix(['f', 'l'])
            .is_some_and(|it| is_listed(it) || MathFunction::named(it).is_some())
        || MathFunction::named(name).is_some()
        || STATELESS_PREFIXES.iter().any(|it| name.starts_with(it))
        || (name != call.name && !name.contains("printf") && !name.contains("put"));
    // The last words of a program that fails are worth no serial loop.
    let next = file.tokens.words(call.bytes.end..u32::MAX).nth(1).unwrap_or_default();
    let fails = [name, next].iter().any(|it| Library::ENDINGS.contains(it));
    let is_stateless = is_stateless || file.unit.vouched.contains_key(name);
    call.target == CallTarget::Library && !is_stateless && !fails
}
