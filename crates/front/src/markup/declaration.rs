//! Local declarations, taken apart so that another function can repeat their types.

use super::Reader;
use crate::clang::{ClangType, Cursor, Kind, Shape};
use crate::keywords::listed;
use crate::syntax::Node;
use crate::tokens::Bytes;
use parac_ir::markup::{Adjustment, Declaration, Declarator, Extent, VariableId};

const STORAGE_WORDS: &str =
    "auto register static _Thread_local __thread thread_local __extension__";
/// With their parentheses, these belong to one object and not to its type.
const OBJECT_WORDS: &str =
    "_Alignas alignas asm __asm __asm__ cleanup __cleanup__ section __section__";

impl<'t> Reader<'_, 't> {
    pub(super) fn parameters(&mut self, function: &Node<'t>) -> Vec<VariableId> {
        self.surroundings.scope = function.bytes();
        let cursors = function.cursor.parameters();
        let ids = cursors.iter().map(|&it| self.variable(it)).collect();
        let mut nodes: Vec<_> = cursors.into_iter().map(Node::read).collect();
        nodes.retain(|it| !it.cursor.name().is_empty());
        nodes.sort_by_key(|it| it.end);
        // An old-style definition may declare several in one declaration.
        for group in nodes.chunk_by(|a, b| a.start == b.start) {
            self.declaration(group[0].start..group[group.len() - 1].end, group);
        }
        ids
    }

    pub(super) fn declarations(&mut self, statement: &Node<'t>) {
        self.declaration(statement.start..statement.end - 1, &statement.children);
    }

    fn declaration(&mut self, bytes: Bytes, nodes: &[Node<'t>]) {
        let (mut declarators, mut extras, mut deduced) = (Vec::new(), Vec::new(), None);
        for node in nodes {
            self.surroundings.statement = node.bytes();
            let initializer = node.initializer().filter(|_| node.kind == Kind::Variable);
            self.in_type(&node.children[..node.children.len() - initializer.iter().len()]);
            let variable = match node.kind {
                Kind::Variable => Some(self.declare(node.cursor, bytes.start)),
                Kind::Parameter => Some(self.variable(node.cursor)),
                Kind::Typedef => None,
                _ => continue,
            };
            let end = self.declarator_end(node, bytes.end);
            if let Some(value) = initializer {
                self.assigned(value, variable);
                self.initialized(node, variable);
                extras.push(end..value.end);
                let keyword = self.tokens.after(bytes.start).take_while(|it| it.1.end <= end);
                let keyword = keyword.filter(|it| it.0 == "__auto_type").last();
                deduced = keyword.map(|it| (it.1, value.bytes()));
            }
            if variable.is_none() || !node.cursor.has_linkage() {
                declarators.push(self.declarator(node.cursor, variable, end));
            }
        }
        let mut declaration = Declaration {
            bytes,
            scope: self.surroundings.scope.clone(),
            names: nodes.iter().flat_map(ordinary_names).collect(),
            declarators,
            extras,
            register: None,
            has_implicit_int: false,
            deduced,
        };
        if declaration.declarators.iter().any(|it| it.variable.is_some()) {
            self.find_extras(&mut declaration);
        }
        self.markup.declarations.push(declaration);
    }

    /// At the initializer's `=`, the next declarator's `,`, or the end of the declaration.
    fn declarator_end(&self, node: &Node, limit: u32) -> u32 {
        let mut depth = 0;
        let rest =
            self.tokens.after(self.name_of(node.cursor).end).take_while(|it| it.1.start < limit);
        for (word, bytes) in rest {
            match word {
                "(" | "[" => depth += 1,
                ")" | "]" => depth = 0.max(depth - 1),
                "," | "=" if depth == 0 => return bytes.start,
                _ => {}
            }
        }
        limit
    }

    fn declarator(&self, cursor: Cursor<'t>, variable: Option<VariableId>, end: u32) -> Declarator {
        let name = self.name_of(cursor);
        let brackets = self.brackets(name.end..end);
        let first = brackets
            .first()
            .filter(|it| self.tokens.words(name.end..it.start - 1).all(|it| it == ")"));
        let adjustment = match (cursor.kind(), cursor.ty().shape(), first) {
            (Kind::Parameter, Shape::Function | Shape::FunctionWithoutPrototype, _) => {
                Adjustment::Decays(None)
            }
            (
                Kind::Parameter,
                Shape::FixedArray(..) | Shape::VariableArray(_) | Shape::IncompleteArray(_),
                _,
            ) => first.map_or(Adjustment::DecaysByName, |it| {
                Adjustment::Decays(Some(it.start - 1..it.end + 1))
            }),
            (Kind::Variable, Shape::FixedArray(_, length), None) => {
                Adjustment::LengthByName(length)
            }
            (Kind::Variable, Shape::FixedArray(_, length), Some(inside))
                if self.tokens.next(inside.start) == "]" =>
            {
                Adjustment::Length(inside.start, length)
            }
            _ => Adjustment::None,
        };
        let levels = array_levels(cursor.ty()).into_iter().zip(brackets);
        let mut extents: Vec<_> = levels
            .filter(|((_, shape), _)| matches!(shape, Shape::VariableArray(_)))
            // libclang calls `[3][n]` variable at both levels.
            .filter(|(_, inside)| {
                self.tokens.words(inside.clone()).any(crate::tokens::is_identifier)
            })
            .map(|((depth, _), bytes)| Extent { bytes, depth })
            .collect();
        extents.retain(|it| it.depth > 0 || cursor.kind() != Kind::Parameter);
        Declarator { variable, name, end, adjustment, extents }
    }

    /// What the brackets after a declared name hold, without those in parameter lists.
    fn brackets(&self, bytes: Bytes) -> Vec<Bytes> {
        let (mut found, mut depth, mut open) = (Vec::new(), 0, 0);
        for (word, token) in self.tokens.after(bytes.start).take_while(|it| it.1.start < bytes.end)
        {
            match (word, depth) {
                ("[", 0) => (depth, open) = (1, token.end),
                ("]", 1) => {
                    depth = 0;
                    found.push(open..token.start);
                }
                ("(" | "[", _) => depth += 1,
                (")" | "]", 1..) => depth -= 1,
                _ => {}
            }
        }
        found
    }

    fn find_extras(&self, declaration: &mut Declaration) {
        let Declaration { bytes, extras, declarators, .. } = declaration;
        let mut initializers = extras.clone().into_iter().peekable();
        let (mut position, mut depth, mut has_type) = (bytes.start, 0, false);
        while let Some((word, token)) =
            self.tokens.after(position).next().filter(|it| it.1.start < bytes.end)
        {
            position = token.end;
            if let Some(initializer) = initializers.next_if(|it| it.start <= token.start) {
                position = initializer.end;
            } else if depth == 0 && listed(STORAGE_WORDS, word) {
                if word == "register" {
                    declaration.register = Some(token.clone());
                }
                extras.push(token);
            } else if listed(OBJECT_WORDS, word) && self.tokens.next(position) == "(" {
                position = self.tokens.group_end(position);
                extras.push(token.start..position);
                // A variable in a named register has to keep its keyword.
                declaration.register.take_if(|_| word.contains("asm"));
            } else {
                depth +=
                    i32::from(matches!(word, "[" | "{")) - i32::from(matches!(word, "]" | "}"));
                has_type |= token.start < declarators[0].name.start && !matches!(word, "*" | "(");
            }
        }
        declaration.has_implicit_int = !has_type;
    }
}

fn ordinary_names(node: &Node) -> Vec<String> {
    match node.kind {
        Kind::Variable | Kind::Parameter | Kind::Typedef | Kind::Function | Kind::Enumerator => {
            vec![node.cursor.name()]
        }
        _ => node.children.iter().flat_map(ordinary_names).collect(),
    }
}

/// The arrays in a type from the outside in, each with the subscripts that lead to it.
fn array_levels(mut ty: ClangType) -> Vec<(usize, Shape)> {
    let mut levels = Vec::new();
    for depth in 0.. {
        ty = match ty.shape() {
            Shape::Pointer(target) => target,
            shape @ (Shape::FixedArray(element, _)
            | Shape::VariableArray(element)
            | Shape::IncompleteArray(element)) => {
                levels.push((depth, shape));
                element
            }
            _ => break,
        };
    }
    levels
}
