//! What a file declares at its outermost level.

use crate::clang::{Cursor, Kind, Tree};
use crate::tokens::{Bytes, Tokens};
use crate::{Dialect, handlers, pragmas};
use parac_ir::markup::ConstructKind;
use std::collections::{HashMap, HashSet};

pub struct File<'t> {
    pub dialect: &'t Dialect,
    pub tokens: Tokens<'t>,
    /// In the order of the text, those of system headers included.
    pub definitions: Vec<Definition<'t>>,
    /// The offsets of libclang's errors, in order.
    pub errors: Vec<u32>,
    /// The first error in the user's text that lies in no function.
    pub error_at_file_scope: Option<u32>,
    pub changed_arithmetic: Vec<Bytes>,
    /// Whether some struct has gcc's reversed byte order, which libclang ignores.
    pub reverses_bytes: bool,
    pub jumps_from_handler: bool,
    /// PARAC's, by their offsets.
    pub constructs: HashMap<u32, ConstructKind>,
    /// For each function and variable, the attributes of all its declarations.
    attributes: HashMap<String, Vec<&'t str>>,
    user_functions: HashSet<String>,
    /// Those that a pragma makes so, which libclang does not know.
    thread_locals: HashSet<String>,
}

pub struct Definition<'t> {
    pub name: String,
    pub cursor: Cursor<'t>,
    pub bytes: Bytes,
    pub in_system_header: bool,
}

impl<'t> File<'t> {
    pub fn new(text: &'t [u8], tree: &'t Tree, dialect: &'t Dialect) -> Self {
        let tokens = Tokens::new(text);
        let mut definitions = Vec::new();
        let mut attributes: HashMap<_, Vec<_>> = HashMap::new();
        for cursor in tree.root().children() {
            if !matches!(cursor.kind(), Kind::Function | Kind::Variable) {
                continue;
            }
            let name = cursor.name();
            attributes.entry(name.clone()).or_default().extend(attributes_of(cursor, &tokens));
            if cursor.kind() == Kind::Function && cursor.is_definition() {
                let [start, end] = cursor.extent().map(|it| it.offset());
                let in_system_header = cursor.location().is_in_system_header();
                definitions.push(Definition { name, cursor, bytes: start..end, in_system_header });
            }
        }
        for name in tokens.pragmas.iter().flat_map(|it| it.rebound_names()) {
            attributes.entry((*name).to_owned()).or_default().push("weak");
        }
        let thread_locals = tokens.pragmas.iter().flat_map(|it| it.thread_local_names(dialect));
        let thread_locals = thread_locals.map(|&it| it.to_owned()).collect();

        let at_file_scope = |offset: u32| {
            let next = definitions.partition_point(|it| it.bytes.end <= offset);
            definitions.get(next).is_none_or(|it| offset < it.bytes.start)
        };
        let errors = tree.errors();
        let user_errors = errors.iter().filter(|it| !it.is_in_system_header());
        let error_at_file_scope =
            user_errors.map(|it| it.offset()).filter(|&it| at_file_scope(it)).min();
        let mut errors: Vec<_> = errors.iter().map(|it| it.offset()).collect();
        errors.sort_unstable();
        let changed_arithmetic = pragmas::changed_arithmetic(
            tokens.pragmas.iter().filter(|it| at_file_scope(it.offset)),
        );
        let words = tokens.pragmas.iter().flat_map(|it| it.words.first().copied());
        let reverses_bytes =
            words.chain(tokens.attributes(0..u32::MAX)).any(|it| it == "scalar_storage_order");
        let user_functions = definitions.iter().filter(|it| !it.in_system_header);
        let code = user_functions.clone().flat_map(|it| tokens.words(it.bytes.clone()));
        let jumps_from_handler = handlers::may_jump_from_handler(&code.collect::<Vec<_>>());
        let user_functions = user_functions.map(|it| it.name.clone()).collect();
        Self {
            dialect,
            tokens,
            definitions,
            errors,
            error_at_file_scope,
            changed_arithmetic,
            reverses_bytes,
            jumps_from_handler,
            constructs: HashMap::new(),
            attributes,
            user_functions,
            thread_locals,
        }
    }

    pub fn declares(&self, name: &str) -> bool {
        self.attributes.contains_key(name)
    }

    pub fn user_defines(&self, function: &str) -> bool {
        self.user_functions.contains(function)
    }

    pub fn is_thread_local(&self, variable: Cursor) -> bool {
        variable.is_thread_local()
            || !self.thread_locals.is_empty() && self.thread_locals.contains(&variable.name())
    }

    /// The first of these attributes that a function or variable has.
    pub fn attribute(&self, name: &str, wanted: &[&str]) -> Option<&'t str> {
        self.attributes.get(name)?.iter().copied().find(|it| wanted.contains(it))
    }

    /// Whether the name may stand for something other than its declaration in this file.
    pub fn may_be_rebound(&self, declaration: Cursor) -> bool {
        self.attribute(&declaration.name(), &["weak", "weakref", "alias", "ifunc"]).is_some()
            || declaration.children().iter().any(|it| it.kind() == Kind::AsmLabel)
    }
}

/// The attributes between the end of the previous declaration and this one's end or body. They
/// may include those of other names in the same declaration.
fn attributes_of<'t>(declaration: Cursor, tokens: &Tokens<'t>) -> Vec<&'t str> {
    let name = declaration.location().offset();
    let start = tokens.before(name).find(|it| matches!(it.0, ";" | "}")).map_or(0, |it| it.1.end);
    let end = tokens.after(name).find(|it| matches!(it.0, ";" | "{" | "="));
    tokens.attributes(start..end.map_or(name, |it| it.1.start))
}
