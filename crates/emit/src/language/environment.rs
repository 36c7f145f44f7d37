//! How a body gets its variables. Its function repeats the declarations around it in their own
//! words, so that local types need no spelling:
//!
//! ```c
//! register int k = 0;        =>    int k = in[0].integer;
//! double a[n][n] = …;        =>    double (*a)[in[2].integer][in[3].integer] = in[1].pointer;
//! ```

use super::clauses::initial_value;
use super::writer::Writer;
use parac_ir::clauses::Ownership;
use parac_ir::markup::{
    Adjustment, Bytes, Class, Construct, ConstructKind, Declaration, Declarator,
};
use parac_ir::markup::{Extent, Lifetime, VariableId};
use parac_ir::sharing::Capture;
use std::collections::BTreeMap;

pub struct Environment<'a> {
    construct: &'a Construct,
    pub captures: &'a BTreeMap<VariableId, Capture>,
    /// Their slots come after those of the captures. A loop's step comes last.
    extents: Vec<(&'a Declarator, &'a Extent)>,
    /// What a process takes to another rank from behind an address. Their sizes follow the extents.
    measured: Vec<VariableId>,
}

impl<'a> Environment<'a> {
    pub fn of(writer: &Writer<'a>, construct: &'a Construct) -> Self {
        let (markup, at) = (writer.markup, construct.body.start);
        let is_visible = |it: &&Declarator| {
            !markup.is_hidden(&String::from_utf8_lossy(writer.source(&it.name)), it.name.start, at)
        };
        let declarators = markup.in_scope(at).flat_map(|it| &it.declarators);
        let declarators = declarators.filter(|it| !it.extents.is_empty()).filter(is_visible);
        let extents = declarators.flat_map(|it| it.extents.iter().map(move |extent| (it, extent)));
        let captures = &writer.sharing.bodies[&construct.keyword.start].captures;
        let luggage = writer.luggage(construct.keyword.start);
        let travels = |&id: &VariableId| match captures[&id] {
            Capture::Address => luggage.is_some_and(|it| it.variables.contains_key(&id)),
            capture => capture == Capture::Copy && luggage.is_some(),
        };
        let measured = captures.keys().copied().filter(travels).collect();
        Self { construct, captures, extents: extents.collect(), measured }
    }

    /// Each with the slots of its address and of its size.
    pub fn measured(&self) -> impl Iterator<Item = (VariableId, usize, usize)> {
        let sizes = self.captures.len() + self.extents.len()..;
        self.measured
            .iter()
            .zip(sizes)
            .map(|(&id, size)| (id, self.captures.range(..id).count(), size))
    }

    fn extent(&self, extent: &Extent) -> String {
        let position = self.extents.iter().position(|it| it.1.bytes == extent.bytes);
        position.map_or("1".to_owned(), |at| {
            format!("__parac_in[{}].integer", self.captures.len() + at)
        })
    }

    pub fn step(&self) -> String {
        format!("__parac_in[{}].integer", self.captures.len() + self.extents.len())
    }
}

pub fn member(class: Class, capture: Capture) -> (&'static str, &'static str) {
    match class {
        _ if capture.is_indirect() => ("pointer", "void *"),
        Class::Integer => ("integer", "long"),
        Class::Float => ("single", "float"),
        Class::Double => ("real", "double"),
        _ => ("pointer", "void *"),
    }
}

impl<'a> Writer<'a> {
    /// Declares `__parac_out`, where the construct stands.
    pub fn fill(&mut self, environment: &Environment) {
        let Environment { construct, captures, extents, measured } = environment;
        let is_loop = construct.kind == ConstructKind::ParallelFor;
        let last = captures.len() + extents.len() + measured.len();
        self.put(format!(" union __parac_slot __parac_out[{}];", last + usize::from(is_loop)));
        for (at, (&id, &capture)) in captures.iter().enumerate() {
            let (name, (member, ty)) = (self.name(id), member(self.markup[id].class, capture));
            self.put(format!(" __parac_out[{at}].{member} = ({ty})"));
            match capture {
                Capture::Listed(Ownership::Private) => self.put("0"),
                Capture::Value | Capture::Listed(_) => self.put(name),
                Capture::Address => self.put(format!("&{name}")),
                Capture::Copy => {
                    self.put(format!(
                        "__parac_copy((const void *)&{name}, sizeof {name}, __alignof__({name}), "
                    ));
                    self.place_arguments(construct.keyword.start);
                }
            }
            self.put(";");
        }
        for (at, (declarator, extent)) in extents.iter().enumerate() {
            let type_name = String::from_utf8_lossy(self.source(&declarator.name));
            let whole = declarator
                .variable
                .map_or(format!("(*({type_name} *)__parac_out)"), |it| self.name(it));
            let array = format!("{whole}{}", "[0]".repeat(extent.depth));
            self.put(format!(
                " __parac_out[{}].integer = sizeof {array}[0] ? sizeof {array} / sizeof {array}[0] : 0;",
                captures.len() + at
            ));
        }
        for (id, _, size) in environment.measured() {
            self.put(format!(" __parac_out[{size}].integer = sizeof {};", self.name(id)));
        }
        if is_loop {
            self.put(format!(" __parac_out[{last}].integer = __parac_step;"));
        }
    }

    pub fn release(&mut self, environment: &Environment) {
        for (at, _) in environment.captures.values().enumerate().filter(|it| *it.1 == Capture::Copy)
        {
            self.put(format!(" __builtin_free(__parac_in[{at}].pointer);"));
        }
    }

    /// Gives the number of blocks that it leaves open.
    pub fn repeat_declarations(&mut self, environment: &Environment) -> usize {
        let markup = self.markup;
        let declarations: Vec<_> = markup.in_scope(environment.construct.body.start).collect();
        let mut blocks = 0;
        let globals =
            environment.captures.keys().filter(|&&it| markup[it].lifetime == Lifetime::Global);
        let (declared_in_blocks, at_file_scope): (Vec<_>, Vec<_>) = globals.partition(|&&it| {
            declarations.iter().any(|declaration| declaration.names.contains(&markup[it].name))
        });
        self.shadow(environment, &at_file_scope);
        for scope in declarations.chunk_by(|a, b| a.scope == b.scope) {
            self.put(" {");
            blocks += 1;
            scope.iter().for_each(|it| self.repeat(environment, it));
        }
        self.put(" {");
        self.shadow(environment, &declared_in_blocks);
        blocks + 1
    }

    fn shadow(&mut self, environment: &Environment, globals: &[VariableId]) {
        for &id in globals {
            let (name, declarator) = (&self.markup[id].name, self.name(id));
            self.put(format!(
                " __typeof__({name}) {declarator}{};",
                self.initializer(environment, id)
            ));
        }
    }

    fn initializer(&self, environment: &Environment, id: VariableId) -> String {
        match environment.captures.iter().enumerate().find(|it| *it.1.0 == id) {
            Some((at, (_, &capture))) => {
                let member = member(self.markup[id].class, capture).0;
                match capture {
                    Capture::Listed(ownership) => initial_value(ownership, at, member),
                    _ => format!(" = __parac_in[{at}].{member}"),
                }
            }
            None => " = 0".to_owned(),
        }
    }

    fn repeat(&mut self, environment: &Environment, declaration: &Declaration) {
        let mut edits: Vec<(Bytes, String)> =
            declaration.extras.iter().map(|it| (it.clone(), String::new())).collect();
        let mut afterwards = String::new();
        for declarator in &declaration.declarators {
            edits.extend(
                declarator.extents.iter().map(|it| (it.bytes.clone(), environment.extent(it))),
            );
            let Some(id) = declarator.variable else { continue };
            let (mut name, mut initializer) = (self.name(id), self.initializer(environment, id));
            let shape = format!("__parac_shape{}", declarator.name.start);
            match &declarator.adjustment {
                Adjustment::None => {}
                Adjustment::Length(at, length) => edits.push((*at..*at, length.to_string())),
                Adjustment::Decays(brackets) => {
                    name = format!("(*{name})");
                    edits.extend(brackets.clone().map(|it| (it, String::new())));
                }
                Adjustment::DecaysByName => {
                    afterwards += &format!(" __typeof__(&(*{shape})[0]) {name}{initializer};");
                    (name, initializer) = (format!("(*{shape})"), " = __parac_context".to_owned());
                }
                Adjustment::LengthByName(length) => {
                    afterwards +=
                        &format!(" __typeof__((*{shape})[0]) {name}[{length}]{initializer};");
                    (name, initializer) = (format!("(*{shape})"), " = __parac_context".to_owned());
                }
            }
            edits.push((declarator.name.clone(), name));
            edits.push((declarator.end..declarator.end, initializer));
        }
        edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        self.mark(declaration.bytes.start);
        let mut position = declaration.bytes.start;
        if declaration.has_implicit_int {
            self.put("int ");
        } else if let Some((keyword, value)) = &declaration.deduced {
            self.put("__typeof__((void)0, ");
            self.copy(value.clone());
            self.put(") ");
            edits.insert(
                edits.partition_point(|it| it.0.start < keyword.start),
                (keyword.clone(), String::new()),
            );
        }
        for (bytes, text) in edits {
            self.copy(position..bytes.start.max(position));
            self.put(format!(" {text}"));
            position = position.max(bytes.end);
        }
        self.copy(position..declaration.bytes.end);
        self.put(format!(";{afterwards}"));
    }
}
