//! What a process or a goal needs on another rank, or why it cannot go there.
//!
//! It can go if no pointer can enter or leave it: none is in a variable that it shares, in an argument
//! or in a result, and none is disguised as other data. Every pointer that it has then leads to its own
//! memory, to a literal, or to a variable that it names. So those variables are all that it shares.

mod methods;

use super::effects::{Effects, Fate};
use super::glue::glue;
use parac_ir::MathFunction;
use parac_ir::goals::Spawn;
use parac_ir::markup::{Access, Action, Bytes, Call, CallTarget, Class, Construct, ConstructKind};
use parac_ir::markup::{Lifetime, SourceLoop, VariableId, starting_in};
use parac_ir::sharing::{Anchor, Capture, Cause, Duty, Flaw, Luggage, Sharing, Usage};
use std::collections::{BTreeMap, BTreeSet};

/// Besides mathematics, the functions that keep no state, or whose state an element hands to the host.
/// Their names are without leading underscores, `builtin_` and `_chk`.
const PORTABLE: &str = "
    abort aligned_alloc alloca assert_fail atof atoi atol atoll bsearch calloc div exit Exit free ldiv
    lldiv malloc qsort rand_r realloc strtod strtof strtol strtold strtoll strtoul strtoull
    erand48 jrand48 nrand48 errno_location strerror
    bzero memchr memcmp memcpy memmove memset strcasecmp strcat strchr strcmp strcpy strcspn strdup strlen
    strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr strtok_r
    ctype_b_loc ctype_tolower_loc ctype_toupper_loc isalnum isalpha isblank iscntrl isdigit isgraph islower
    isprint ispunct isspace isupper isxdigit tolower toupper
    fflush fprintf fputc fputs fwrite printf putc putchar puts snprintf sprintf sscanf vfprintf vprintf
    vsnprintf vsprintf
    clock clock_gettime gethostname getpid gettimeofday nanosleep sched_yield sleep time timespec_get usleep
    feclearexcept fegetround feraiseexcept fesetround fetestexcept
    cabs carg cexp cimag clog complex conj cpow creal csqrt exp10 fpclassify frexp huge_val ilogb inf isfinite
    isgreater isgreaterequal isinf isinf_sign isless islessequal isnan isnormal isunordered logb modf nan
    nextafter scalbn signbit sincos
    add_overflow assume_aligned bswap16 constant_p expect ffs ffsll mul_overflow object_size parity parityll
    prefetch sub_overflow trap unreachable va_copy va_end va_start";
/// An element has its own, which lead to the host's.
const STREAMS: [&str; 2] = ["stdout", "stderr"];
/// Parts of the names of the runtime's functions.
const WAITS: [&str; 5] = ["_barrier", "_pass", "_quiet", "_read", "_receive"];
const USE_FILES: [&str; 2] = ["parac_load", "parac_save"];
const USE_THE_PROCESSOR: [&str; 4] = ["_barrier", "_interrupt", "_receive", "_send"];

type Captures = BTreeMap<VariableId, Capture>;

pub struct Packer<'e, 'a> {
    pub effects: &'e Effects<'a>,
    pub sharing: &'e Sharing,
}

fn refuse<T>(at: u32, cause: Cause) -> Result<T, Anchor> {
    Err(Anchor { at, cause })
}

fn is_portable(name: &str) -> bool {
    let bare = name.trim_start_matches('_').trim_start_matches("builtin_").trim_start_matches('_');
    let bare = bare.trim_end_matches("_chk");
    let forms = [Some(bare), bare.strip_suffix('f'), bare.strip_suffix('l')];
    let is_known = |it: &str| {
        PORTABLE.split_whitespace().any(|known| known == it) || MathFunction::named(it).is_some()
    };
    name.starts_with("_mm") || forms.into_iter().flatten().any(is_known)
}

fn is_runtime(call: &Call, parts: &[&str]) -> bool {
    call.target == CallTarget::Runtime && parts.iter().any(|part| call.name.contains(part))
}

impl Packer<'_, '_> {
    pub fn of_process(&self, process: &Construct) -> Result<Luggage, Anchor> {
        let captures = &self.sharing.bodies[&process.keyword.start].captures;
        self.pack(self.texts_from(process.body.clone()), Some(captures))
    }

    pub fn of_goal(&self, spawn: &Spawn) -> Result<Luggage, Anchor> {
        let markup = self.effects.markup;
        let at = spawn.keyword.start;
        if markup.spawns_with_pointers.contains(&at) {
            return refuse(at, Cause::PointerArgument);
        }
        let calls = markup.calls_in(&spawn.expression).iter();
        let own = calls
            .filter(|it| it.bytes.start == spawn.callee.bytes.start)
            .max_by_key(|it| it.bytes.end);
        match own.map(|call| (call, call.target)) {
            Some((_, CallTarget::Routine(routine))) => {
                self.pack(self.texts_from(markup.routines[routine].bytes.clone()), None)
            }
            Some((call, CallTarget::Runtime)) if call.name == "parac_self" => {
                Ok(Luggage::default())
            }
            other => refuse(at, Cause::Call(other.map(|it| it.0.name.clone()).unwrap_or_default())),
        }
    }

    fn functions_named_in(&self, text: &Bytes) -> impl Iterator<Item = &Call> + use<'_> {
        let markup = self.effects.markup;
        markup
            .calls_in(text)
            .iter()
            .chain(starting_in(&markup.function_values, text, |it| it.bytes.start))
    }

    /// The text, and each function that it may call, by name or through a pointer of its own making.
    fn texts_from(&self, text: Bytes) -> Vec<Bytes> {
        let (mut texts, mut seen, mut next) = (vec![text], BTreeSet::new(), 0);
        while let Some(text) = texts.get(next).cloned() {
            for call in self.functions_named_in(&text) {
                if let CallTarget::Routine(routine) = call.target
                    && seen.insert(routine)
                {
                    texts.push(self.effects.markup.routines[routine].bytes.clone());
                }
            }
            next += 1;
        }
        texts
    }

    /// A process has captures, which hold for its own text. That is the first.
    fn pack(&self, texts: Vec<Bytes>, process: Option<&Captures>) -> Result<Luggage, Anchor> {
        let (markup, mut luggage) = (self.effects.markup, Luggage::default());
        for (index, text) in texts.iter().enumerate() {
            self.check_code(text)?;
            luggage.is_attached |=
                self.functions_named_in(text).any(|it| is_runtime(it, &USE_THE_PROCESSOR));
            let captures = process.filter(|_| index == 0);
            for access in markup.accesses_in(text) {
                let Some(id) = access.variable() else { continue };
                let capture = captures.and_then(|it| it.get(&id)).copied();
                if self.is_shared(access, id, capture, &texts)? {
                    let usage = self.usage(access, id, process.is_some());
                    let shared = luggage.variables.entry(id).or_default();
                    if usage == Usage::Written && shared.usage != usage {
                        let irregular = Cause::Variable(markup[id].name.clone(), Flaw::Irregular);
                        let anchor = Anchor { at: access.name.start, cause: irregular };
                        shared.glue = glue(&markup[id].layout, &markup.records).ok_or(anchor)?;
                    }
                    shared.usage = shared.usage.max(usage);
                }
            }
        }
        Ok(Luggage { texts, ..luggage })
    }

    fn check_code(&self, text: &Bytes) -> Result<(), Anchor> {
        let markup = self.effects.markup;
        let first = markup.loops.partition_point(|it| it.bytes.start < text.start);
        let loops = starting_in(&markup.loops, text, |it| it.bytes.start).iter();
        let mut waiting =
            loops.zip(&self.sharing.duties[first..]).filter(|it| *it.1 >= Duty::Share);
        if let Some((spinning, _)) = waiting.find(|it| !self.synchronizes(it.0)) {
            return refuse(spinning.bytes.start, Cause::Spins);
        }
        let is_foreign = |call: &&Call| match call.target {
            CallTarget::Routine(_) => false,
            CallTarget::Runtime => is_runtime(call, &USE_FILES),
            CallTarget::Library => !is_portable(&call.name),
            CallTarget::Unseen => !call.name.is_empty() && !self.is_passed_as_a_method(call),
        };
        if let Some(call) = self.functions_named_in(text).find(is_foreign) {
            return refuse(call.bytes.start, Cause::Call(call.name.clone()));
        }
        match starting_in(&markup.ties, text, |it| it.0) {
            [] => Ok(()),
            [(at, tie), ..] => refuse(*at, Cause::Tie(*tie)),
        }
    }

    /// Whether each round takes a lock or waits, under no condition of the loop's own.
    fn synchronizes(&self, it: &SourceLoop) -> bool {
        let markup = self.effects.markup;
        let guards = starting_in(&markup.guards, &it.body, |it| it.scope.start);
        let is_certain =
            |at: u32| !guards.iter().any(|guard| guard.scope.contains(&at) && !guard.repeats);
        let is_lock = |it: &Construct| it.kind == ConstructKind::Lock;
        let does = |text: &Bytes, is_counted: &dyn Fn(u32) -> bool| {
            markup.constructs_in(text).iter().any(|it| is_lock(it) && is_counted(it.keyword.start))
                || markup
                    .calls_in(text)
                    .iter()
                    .any(|it| is_runtime(it, &WAITS) && is_counted(it.bytes.start))
        };
        let reached = self.effects.reach_by(&it.bytes, |call| is_certain(call.bytes.start));
        does(&it.bytes, &is_certain) || reached[1..].iter().any(|it| does(&it.bytes, &|_| true))
    }

    /// Whether another rank needs a mirror of the variable for this access.
    fn is_shared(
        &self,
        access: &Access,
        id: VariableId,
        capture: Option<Capture>,
        texts: &[Bytes],
    ) -> Result<bool, Anchor> {
        let (markup, variable) = (self.effects.markup, &self.effects.markup[id]);
        let is_global = variable.lifetime == Lifetime::Global;
        let is_declared_in = |text: &Bytes| text.contains(&variable.declared.start);
        let is_stream =
            is_global && STREAMS.contains(&&*variable.name) && access.action == Action::Read;
        if access.action == Action::Inspect
            || is_stream
            || variable.lifetime == Lifetime::Automatic && capture.is_none()
        {
            return Ok(false);
        }
        let is_own = capture.is_some_and(|it| it != Capture::Address);
        let is_in_the_file = variable.is_const && capture.is_none();
        let is_mirrored = !is_own && !is_in_the_file;
        let is_hidden = is_global && markup.routines.iter().any(|it| is_declared_in(&it.body));
        let flaws = [
            (Flaw::Pointer, !variable.is_plain),
            (Flaw::Volatile, !is_own && variable.is_volatile),
            (Flaw::ThreadLocal, !is_own && variable.is_thread_local),
            (
                Flaw::Static,
                is_mirrored
                    && variable.lifetime == Lifetime::Static
                    && texts.iter().any(is_declared_in),
            ),
            (Flaw::UnknownSize, is_mirrored && (variable.class == Class::Incomplete || is_hidden)),
        ];
        match flaws.into_iter().find(|it| it.1) {
            Some((flaw, _)) => {
                refuse(access.name.start, Cause::Variable(variable.name.clone(), flaw))
            }
            None => Ok(is_mirrored),
        }
    }

    /// A process has its own copy of what is not common, as far as it can tell.
    fn usage(&self, access: &Access, id: VariableId, is_process: bool) -> Usage {
        let effects = self.effects;
        if effects.fate(access) >= Fate::Written || effects.may_cast_const_away(access) {
            Usage::Written
        } else if is_process && !effects.markup[id].is_common && !effects.exposed.contains(&id) {
            Usage::Steady
        } else {
            Usage::Read
        }
    }
}
