//! The names that code outside the IR may use.

use crate::clang::{Cursor, Kind, StorageClass};
use crate::file::File;
use crate::tokens::{Bytes, Tokens, is_identifier};
use std::collections::BTreeSet;

/// With one of these, the linker or the loader may reach a function or a variable.
const ATTRIBUTES: [&str; 8] =
    ["alias", "constructor", "destructor", "ifunc", "section", "used", "weak", "weakref"];
/// After one of these, a string may name a symbol.
const NAMING_BY_STRING: &str =
    "asm __asm __asm__ alias __alias__ ifunc __ifunc__ weakref __weakref__";
/// Pointers of the C library's that a program may declare without their header.
const LIBRARY_VARIABLES: &str = "environ optarg program_invocation_name program_invocation_short_name stderr stdin stdout tzname";

pub fn names_in(tokens: &Tokens, bytes: Bytes) -> impl Iterator<Item = String> {
    tokens.words(bytes).filter(|it| is_identifier(it)).map(str::to_owned)
}

/// A static variable and what its initializer names, unless that only clears it or is one float.
pub fn by_initializer(tokens: &Tokens, variable: Cursor) -> Vec<String> {
    let Some(initializer) = variable.initializer() else { return Vec::new() };
    let [start, end] = initializer.extent().map(|it| it.offset());
    let clears = |word| matches!(word, "0" | "(" | "void" | "*" | ")" | "{" | "," | "}");
    let text = tokens.trimmed(start..end).trim_end_matches('f');
    let is_float = text.contains('.') && text.parse::<f64>().is_ok();
    if is_float || tokens.words(start..end).all(clears) {
        return Vec::new();
    }
    names_in(tokens, start..end).chain([variable.name()]).collect()
}

/// See [`parac_ir::Unit::exported`].
pub fn exported(declarations: &[Cursor]) -> BTreeSet<String> {
    declarations.iter().filter(|it| it.has_external_linkage()).map(|it| it.name()).collect()
}

/// See [`parac_ir::Unit::imported`] and [`parac_ir::Unit::missing`].
pub fn undefined(declarations: &[Cursor], kind: Kind) -> BTreeSet<String> {
    let is_declared_only = |it: &&Cursor| match kind {
        Kind::Variable => it.storage_class() == StorageClass::Extern && it.initializer().is_none(),
        _ => !it.is_definition() && !it.location().is_in_system_header(),
    };
    let (declared, defined): (Vec<_>, Vec<_>) =
        declarations.iter().filter(|it| it.kind() == kind).partition(is_declared_only);
    let names = |list: Vec<&Cursor>| list.iter().map(|it| it.name()).collect::<BTreeSet<_>>();
    &names(declared) - &names(defined)
}

/// See [`parac_ir::Unit::rebound`].
pub fn rebound(file: &File, declarations: &[Cursor]) -> BTreeSet<String> {
    declarations.iter().filter(|it| file.may_be_rebound(**it)).map(|it| it.name()).collect()
}

/// See [`parac_ir::Unit::exposed`]. Lowering adds those in the code that it leaves out.
pub fn exposed(file: &File, declarations: &[Cursor]) -> BTreeSet<String> {
    let mut exposed: BTreeSet<_> = LIBRARY_VARIABLES.split(' ').map(str::to_owned).collect();
    let names = declarations.iter().map(|it| it.name());
    exposed.extend(names.filter(|name| file.attribute(name, &ATTRIBUTES).is_some()));

    for &variable in declarations.iter().filter(|it| it.kind() == Kind::Variable) {
        exposed.extend(by_initializer(&file.tokens, variable));
        if variable.location().is_in_system_header() {
            exposed.insert(variable.name());
        }
    }

    let functions = declarations.iter().filter(|it| it.kind() == Kind::Function);
    let functions: BTreeSet<_> = functions.map(|it| it.name()).collect();
    let (mut words, mut strings_name) = (file.tokens.words(0..u32::MAX).peekable(), false);
    while let Some(word) = words.next() {
        strings_name =
            word != ";" && (strings_name || NAMING_BY_STRING.split(' ').any(|it| it == word));
        if strings_name && word.starts_with('"') {
            let text = word.replace("\\n", " ").replace("\\t", " ");
            let parts = text.split(|it: char| !it.is_alphanumeric() && it != '_');
            exposed.extend(parts.map(str::to_owned));
        } else if functions.contains(word) && words.peek() != Some(&"(") {
            exposed.insert(word.to_owned());
        }
    }
    exposed
}
