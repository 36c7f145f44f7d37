//! What a translation needs before the user's first line.

use crate::source::{Source, name_of};
use crate::{Edit, Part, Place, Program, Target, comment, recursions, schedules};
use bstr::ByteSlice;
use parac_front::{Masked, is_identifier};
use std::collections::BTreeSet;

const HEADER: &str = include_str!("../../runtime/parac.h");
/// Of the macros that compilers predefine, those without an underscore in front.
const PREDEFINED: [&str; 3] = ["defined", "linux", "unix"];

/// A `-D` flag.
pub struct Definition {
    /// With its parameters, if it has any.
    pub name: String,
    pub value: String,
}

fn mentions(place: &Place, wanted: &str) -> bool {
    let mut parts = place.edits().iter().flat_map(|it| &it.parts);
    parts.any(|part| matches!(part, Part::Text(text) if text.contains(wanted)))
}

pub fn of(program: &Program, target: Target, places: &[Place]) -> String {
    let mut text = String::new();
    if places.iter().any(|it| !it.edits().is_empty()) {
        text += &flag_checks(program);
    }
    match target {
        Target::Parac => text += &renamed_keywords(program),
        Target::OpenMp => {
            if !program.input.obeys_openmp
                && program
                    .input
                    .headers
                    .iter()
                    .map(Vec::as_slice)
                    .chain([program.source.text])
                    .any(|it| it.contains_str("_OPENMP"))
            {
                text += "/* The code that tests for OpenMP stays as it is in the serial build. */\n#undef _OPENMP\n\n";
            }
            let prefix = guard_prefix(program, target);
            if places.iter().any(|it| mentions(it, &format!("{prefix}apart("))) {
                text += &overlap_test(&prefix);
            }
            if places.iter().any(|it| mentions(it, "WITH_SHARE(")) {
                text += &format!("{}\n", recursions::SHARES);
            }
        }
    }
    text
}

/// How the names of the test for overlap begin.
pub fn guard_prefix(program: &Program, target: Target) -> String {
    let names =
        ["apart", "reads", "writes", "reads_rows", "writes_rows", "span", "span_of", "spans_apart"];
    let is_free =
        |prefix: &String| !names.iter().any(|name| program.has_word(&format!("{prefix}{name}")));
    match target {
        Target::Parac => "parac_".into(),
        Target::OpenMp => (1..)
            .map(|count| format!("guard{}", "_".repeat(count)))
            .find(is_free)
            .expect("the file is finite"),
    }
}

/// The part of `<parac.h>` that needs no runtime, under other names.
fn overlap_test(prefix: &str) -> String {
    let part =
        HEADER.split("#ifndef __cplusplus\n").nth(1).and_then(|it| it.split("#endif").next());
    let part = part.expect("the header has the test");
    part.replace("__g_span", &format!("{prefix}span")).replace("__g_", "").replace("parac_", prefix)
        + "\n"
}

/// `<errno.h>` goes after the first of the file's own headers, and so after its feature macros.
pub fn errno_header(program: &Program, places: &[Place], top: usize) -> Option<Edit> {
    let needs =
        places.iter().any(|it| mentions(it, "errno = 0")) && !program.macros.contains_key("errno");
    let source = &program.source;
    let code = source.tokens.first().map_or(source.text.len(), |it| it.bytes.start);
    let mut depth = 0;
    let include = source.directives_in(0..code).iter().find(|directive| {
        let name = name_of(directive);
        depth += i32::from(name.starts_with("if")) - i32::from(name == "endif");
        depth == 0 && name == "include"
    });
    needs.then(|| Edit::insert(include.map_or(top, |it| it[0].bytes.start), "#include <errno.h>\n"))
}

/// What keeps failures in order needs `<errno.h>`, so it goes after the file's own headers.
pub fn steps(program: &Program, target: Target, places: &[Place]) -> Option<Edit> {
    let at = start_of_functions(program)
        .filter(|_| places.iter().any(|it| mentions(it, "step_begins(")))?;
    Some(Edit::insert(at, format!("\n{}", schedules::definitions(target))))
}

pub fn start_of_functions(program: &Program) -> Option<usize> {
    program.lead_in(program.input.markup.routines.iter().find(|it| program.is_own(it.body.start))?)
}

/// A proof holds for the text that it saw, so other macros from the command line are errors.
fn flag_checks(program: &Program) -> String {
    let definitions = program.input.definitions;
    let flags: Vec<_> =
        definitions.iter().map(|it| format!("-D{}={}", it.name, it.value)).collect();
    let bare = |name: &str| name.split('(').next().unwrap_or_default().to_owned();
    let mut unset = tested_macros(program);
    unset.retain(|name| definitions.iter().all(|it| bare(&it.name) != *name));
    if flags.is_empty() && unset.is_empty() {
        return String::new();
    }
    let valid_for = if flags.is_empty() { "no -D flag".to_owned() } else { flags.join(" ") };
    let mut text = comment::of(
        &format!("The parallel loops were proved safe for a build with {valid_for}."),
        "",
    ) + "\n";
    let complaint = "the -D flags differ from those of the translation; translate the C file again";
    let mut wrong: Vec<_> = unset.iter().map(|it| format!("defined({it})")).collect();
    let mut texts = Vec::new();
    for Definition { name, value } in definitions {
        wrong.push(format!("!defined({})", bare(name)));
        match value.parse::<i32>() {
            _ if *name != bare(name) => {}
            Ok(number) if number.to_string() == *value && number != 1 => {
                wrong.push(format!("{name} != {number}"))
            }
            _ => texts.push((name, value)),
        }
    }
    text += &format!(
        "#if {}\n#error \"{complaint}\"\n#endif\n",
        comment::filled(&wrong, " ||", " \\\n    ")
    );
    let [quoted, spelled] = ["QUOTED", "SPELLED"].map(|it| program.fresh(it));
    if !texts.is_empty() {
        text += &format!(
            "#define {quoted}(...) #__VA_ARGS__\n#define {spelled}(...) {quoted}(__VA_ARGS__)\n"
        );
    }
    for (name, value) in texts {
        text += &format!(
            "__extension__ _Static_assert(!__builtin_strcmp({spelled}({name}), {spelled}({value})),\n    \"{complaint}\");\n"
        );
    }
    text + "\n"
}

/// The macros that the user's conditionals test, and that only the command line could define first.
fn tested_macros(program: &Program) -> BTreeSet<String> {
    let headers: Vec<_> = program.input.headers.iter().map(|it| Source::new(it)).collect();
    let mut tested = BTreeSet::new();
    for source in headers.iter().chain([&program.source]) {
        for (at, directive) in source.directives.iter().enumerate() {
            let defines_it = |next: &Vec<_>| {
                name_of(next) == "define" && next.len() == 3 && next[2].word == directive[2].word
            };
            let is_include_guard = at == 0
                && name_of(directive) == "ifndef"
                && directive.len() == 3
                && source.directives.get(1).is_some_and(defines_it);
            if (name_of(directive).starts_with("if") || name_of(directive).starts_with("elif"))
                && !is_include_guard
            {
                tested.extend(directive[2..].iter().map(|it| it.word.clone()));
            }
        }
    }
    // `<parac.h>` brings these two along.
    tested.retain(|it| {
        is_identifier(it)
            && !it.starts_with('_')
            && !PREDEFINED.contains(&it.as_str())
            && it != "NULL"
            && it != "offsetof"
    });
    tested
}

/// Gives other names to the identifiers that PARAC would take for its own.
fn renamed_keywords(program: &Program) -> String {
    let text = program.input.preprocessed;
    let mut starts = BTreeSet::new();
    match Masked::new(text) {
        Ok(masked) => starts
            .extend((0..text.len()).filter(|&at| masked.text[at] != text[at]).map(|at| at as u32)),
        Err(errors) => starts.extend(errors.iter().map(|it| it.place.start)),
    }
    let mut previous = "";
    let mut words = BTreeSet::new();
    for (word, bytes) in program.tokens.after(0) {
        let is_ordinary =
            !matches!(std::mem::replace(&mut previous, word), "struct" | "union" | "enum");
        if is_identifier(word) && starts.contains(&bytes.start) || word == "sluice" && is_ordinary {
            words.insert(word);
        }
    }
    let lines: String =
        words.iter().map(|it| format!("#define {it} {}\n", program.fresh(it))).collect();
    if lines.is_empty() {
        lines
    } else {
        format!("/* These names mean something else in PARAC. */\n{lines}\n")
    }
}
