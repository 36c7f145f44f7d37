//! Reads the [`Markup`] of a PARAC file from libclang's tree.

mod declaration;
mod expression;
mod layout;
mod spawn;
mod statement;
mod ties;

use crate::clang::{ClangType, Cursor, Kind, Shape, StorageClass};
use crate::file::File;
use crate::keywords::Masked;
use crate::syntax::{MAX_NESTING, Node};
use crate::tokens::{Bytes, Tokens, is_identifier};
use parac_ir::markup::{Access, Action, Class, Lifetime, Markup, Routine};
use parac_ir::markup::{Tie, Variable, VariableId};
use parac_ir::{Diagnostic, Scalar};
use std::collections::{BTreeMap, BTreeSet, HashMap};

struct Reader<'a, 't> {
    tokens: &'a Tokens<'t>,
    masked: &'a Masked,
    markup: Markup,
    globals: HashMap<String, VariableId>,
    /// By the offset of the name.
    locals: HashMap<u32, VariableId>,
    routines: HashMap<String, usize>,
    /// The `common`s that no variable has claimed yet.
    commons: BTreeMap<u32, Bytes>,
    /// Of the function being read.
    labels: HashMap<String, u32>,
    surroundings: statement::Surroundings,
    /// Indexes into the markup's, by spelling.
    records: HashMap<String, Vec<(ClangType<'t>, usize)>>,
    errors: Vec<Diagnostic>,
}

pub fn read<'t>(file: &File<'t>, root: Cursor<'t>, masked: &Masked) -> (Markup, Vec<Diagnostic>) {
    let definitions: Vec<_> = file.definitions.iter().filter(|it| !it.in_system_header).collect();
    let mut reader = Reader {
        tokens: &file.tokens,
        masked,
        markup: Markup { joins: masked.joins.clone(), ..Markup::default() },
        globals: HashMap::new(),
        locals: HashMap::new(),
        routines: definitions.iter().enumerate().map(|(at, it)| (it.name.clone(), at)).collect(),
        commons: masked.commons.iter().map(|it| (it.start, it.clone())).collect(),
        labels: HashMap::new(),
        surroundings: statement::Surroundings::default(),
        records: HashMap::new(),
        errors: Vec::new(),
    };
    for cursor in root.children().into_iter().filter(|it| it.kind() == Kind::Variable) {
        reader.declare(cursor, cursor.extent()[0].offset());
        reader.initialized_global(cursor);
    }
    for definition in definitions {
        let node = Node::read(definition.cursor);
        if node.truncated {
            let message = format!("this function nests more than {MAX_NESTING} levels deep");
            let error = Diagnostic::error(&reader.name_of(node.cursor), message, "split it");
            reader.errors.push(error);
        }
        reader.routine(&node);
        reader.find_ties(&node);
        if file.errors.iter().any(|it| node.bytes().contains(it)) {
            reader.recover_names(&node);
            reader.markup.ties.push((node.start, Tie::Unparsed));
        }
    }
    let errors = [reader.leftovers(), reader.errors].concat();
    let mut markup = reader.markup;
    markup.accesses.sort_by_key(|it| it.name.start);
    markup.accesses.dedup_by(|a, b| (a.root, &a.name, &a.action) == (b.root, &b.name, &b.action));
    markup.calls.sort_by_key(|it| it.bytes.start);
    markup.function_values.sort_by_key(|it| it.bytes.start);
    markup.ties.sort_by_key(|it| it.0);
    markup.loops.sort_by_key(|it| it.bytes.start);
    markup.jumps.sort_by_key(|it| it.word.start);
    markup.spawns.sort_by_key(|it| it.bytes.start);
    markup.guards.sort_by_key(|it| it.scope.start);
    markup.constructs.sort_by_key(|it| it.keyword.start);
    markup.declarations.sort_by_key(|it| it.bytes.start);
    (markup, errors)
}

fn class_of(declaration: Cursor) -> Class {
    match declaration.ty().shape() {
        Shape::Scalar(Scalar::F32) => Class::Float,
        Shape::Scalar(Scalar::F64) => Class::Double,
        Shape::Scalar(_) => Class::Integer,
        Shape::Pointer(_) => Class::Pointer,
        Shape::Record if declaration.ty().size().is_none() => Class::Incomplete,
        Shape::Record | Shape::Other(_) | Shape::Erroneous => Class::Aggregate,
        _ if declaration.kind() == Kind::Parameter => Class::Pointer,
        Shape::IncompleteArray(_) => Class::Incomplete,
        _ => Class::Aggregate,
    }
}

impl<'t> Reader<'_, 't> {
    fn name_of(&self, declaration: Cursor) -> Bytes {
        let start = declaration.location().offset();
        start..start + self.tokens.next(start).len() as u32
    }

    fn routine(&mut self, node: &Node<'t>) {
        let ends_declaration = |it: &(&str, Bytes)| matches!(it.0, ";" | "}");
        let previous = self.tokens.before(node.start).find(ends_declaration);
        let start = previous.map_or(node.start, |it| it.1.end);
        let labels = node.descendants().filter(|it| it.kind == Kind::Label);
        self.labels = labels.map(|it| (it.cursor.name(), it.start)).collect();
        let parameters = self.parameters(node);
        let name = node.cursor.name();
        let body = node.children.last().map_or(node.bytes(), Node::bytes);
        self.markup.routines.push(Routine { name, bytes: start..node.end, body, parameters });
        if let Some(body) = node.children.last().filter(|it| it.kind == Kind::Compound) {
            self.statement(body);
        }
        let names = self.tokens.after(node.start).take_while(|it| it.1.start < node.end);
        self.markup.function_names.extend(names.filter_map(|(word, bytes)| match word {
            "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__" => Some(bytes),
            "__builtin_FUNCTION" => Some(bytes.start..self.tokens.group_end(bytes.end)),
            _ => None,
        }));
    }

    /// The variable of a declaration, which is new unless an earlier one had its linkage.
    fn variable(&mut self, cursor: Cursor<'t>) -> VariableId {
        let (name, declared) = (cursor.name(), self.name_of(cursor));
        let fresh = VariableId(self.markup.variables.len());
        let (id, lifetime) = match cursor.storage_class() {
            _ if cursor.has_linkage() => {
                (self.globals.entry(name.clone()).or_insert(fresh), Lifetime::Global)
            }
            StorageClass::Static => {
                (self.locals.entry(declared.start).or_insert(fresh), Lifetime::Static)
            }
            _ => (self.locals.entry(declared.start).or_insert(fresh), Lifetime::Automatic),
        };
        let id = *id;
        if id == fresh {
            let layout = self.layout(cursor.ty());
            self.markup.variables.push(Variable {
                name,
                declared,
                lifetime,
                class: class_of(cursor),
                layout,
                is_common: false,
                is_const: cursor.ty().is_const(),
                is_plain: ties::is_plain(cursor.ty()) && class_of(cursor) != Class::Pointer,
                is_volatile: cursor.ty().is_volatile(),
                is_thread_local: cursor.is_thread_local(),
            });
        }
        id
    }

    /// The same, for a declaration whose specifiers start at an offset.
    fn declare(&mut self, cursor: Cursor<'t>, start: u32) -> VariableId {
        let id = self.variable(cursor);
        let blank = self.tokens.before(start).next().map_or(0, |it| it.1.end);
        let name = self.name_of(cursor).start;
        let is_outermost = |keyword: &&Bytes| {
            let words = self.tokens.words(start..keyword.start);
            words
                .map(|it| i32::from(matches!(it, "{" | "(")) - i32::from(matches!(it, "}" | ")")))
                .sum::<i32>()
                == 0
        };
        let keywords =
            parac_ir::markup::starting_in(&self.masked.commons, &(blank..name), |it| it.start);
        let variable = &mut self.markup.variables[id.0];
        if let Some(keyword) = keywords.iter().find(is_outermost) {
            self.commons.remove(&keyword.start);
            variable.is_common = true;
        }
        if variable.class == Class::Incomplete {
            variable.class = class_of(cursor);
        }
        id
    }

    /// libclang drops some of the GNU C that it rejects. What that names may be used in any way.
    fn recover_names(&mut self, function: &Node<'t>) {
        let seen = self.markup.accesses.iter().map(|it| it.name.start);
        let seen: BTreeSet<_> = seen.chain(self.locals.keys().copied()).collect();
        let known = function.descendants().filter(|it| it.kind == Kind::Name).map(|it| it.start);
        let known: BTreeSet<_> = known.collect();
        for (word, name) in
            self.tokens.after(function.start).take_while(|it| it.1.end < function.end)
        {
            let mut before = self.tokens.before(name.start).map(|it| it.0);
            let is_member = matches!(
                (before.next(), before.next()),
                (Some("." | "struct" | "union" | "enum" | "goto"), _) | (Some(">"), Some("-"))
            );
            if !is_identifier(word)
                || is_member
                || seen.contains(&name.start)
                || known.contains(&name.start)
            {
                continue;
            }
            if let Some(variable) = self.visible(word, name.start) {
                self.markup.accesses.push(Access::bare(variable, name, Action::Escape));
            }
        }
    }

    /// The variable that a word would name at an offset.
    fn visible(&self, word: &str, offset: u32) -> Option<VariableId> {
        let visible = self.markup.declarations.iter().rev();
        let visible = visible.filter(|it| it.scope.contains(&offset) && it.bytes.end <= offset);
        let mut locals = visible.flat_map(|it| &it.declarators).filter_map(|it| it.variable);
        locals.find(|&it| self.markup[it].name == word).or(self.globals.get(word).copied())
    }

    /// The keywords that nothing in the tree accounts for.
    fn leftovers(&self) -> Vec<Diagnostic> {
        let commons = self.commons.values().map(|keyword| {
            let message =
                "only a variable can be `common`, not a parameter, member, type or function";
            Diagnostic::error(
                keyword,
                message,
                "put `common` on the declaration of the variable itself",
            )
        });
        let read: BTreeSet<_> = self.markup.constructs.iter().map(|it| it.keyword.start).collect();
        let headers = self.masked.constructs.values().map(|it| (&it.keyword, it.kind));
        let blocks = self.masked.blocks.values().map(|it| (&it.0, it.1));
        let lost = headers.chain(blocks).filter(|it| !read.contains(&it.0.start));
        let lost = lost.map(|(keyword, kind)| {
            let message = format!("parac cannot parse the code around this `{}`", kind.keyword());
            Diagnostic::error(keyword, message, "keep to C that clang accepts in this function")
        });
        commons.chain(lost).chain(self.malformed_spawns()).collect()
    }
}
