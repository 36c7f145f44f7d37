//! One generated function while it is being written, and the file that it goes into.

use crate::code::{Code, Lines, declare, line_marker};
use crate::guard::TouchList;
use crate::prelude::Prelude;
use crate::scope::{Scope, Value, is_local};
use crate::stmt::Continuation;
use crate::target::Target;
use crate::vector::Vectors;
use parac_ir::{FileId, Region, Span, Stmt, Type, VarId};
use std::collections::BTreeSet;
use std::fmt::Display;

/// Everything that goes at the end of the user's file.
pub struct Appendix<'a> {
    pub files: &'a [String],
    pub prelude: Prelude,
    /// Each comes before its first use.
    pub definitions: String,
    names: usize,
}

impl<'a> Appendix<'a> {
    pub fn new(files: &'a [String]) -> Self {
        Self { files, prelude: Prelude::default(), definitions: String::new(), names: 0 }
    }

    pub fn new_name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("__parac_{stem}{}", self.names)
    }

    fn marker(&self, span: Span) -> String {
        let file = self.files.get(span.file.0 as usize);
        file.map(|file| line_marker(span.line, file)).unwrap_or_default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Tests whether the region is worthwhile. It is inlined among the user's code.
    Entry,
    /// Holds the region's outermost statements.
    Region,
    /// A form of a `ByWidth`, in a place where the guard can still fail.
    Form,
    /// Is called by the runtime, or from such a function.
    Callback,
}

pub struct Function<'a, 'file> {
    pub appendix: &'a mut Appendix<'file>,
    pub region: &'a Region,
    pub target: Target,
    pub role: Role,
    pub scope: Scope,
    /// The source of the current statement, or of the nearest one around it that has any.
    pub span: Span,
    pub loops: Vec<Continuation>,
    pub touch_lists: Vec<TouchList>,
    pub errno_records: Vec<String>,
    pub declarations: Lines,
    pub lines: Lines,
    opening_span: Span,
    marked_file: FileId,
    used: BTreeSet<Value>,
}

impl<'a, 'file> Function<'a, 'file> {
    pub fn new(
        appendix: &'a mut Appendix<'file>,
        region: &'a Region,
        (role, target): (Role, Target),
        scope: Scope,
        span: Span,
    ) -> Self {
        Self {
            appendix,
            region,
            target,
            role,
            scope,
            span,
            loops: Vec::new(),
            touch_lists: Vec::new(),
            errno_records: Vec::new(),
            declarations: Lines::default(),
            lines: Lines::default(),
            opening_span: span,
            marked_file: span.file,
            used: BTreeSet::new(),
        }
    }

    /// Adds the function to the appendix. Its incoming values have been declared already.
    pub fn finish(mut self, head: &str) {
        for value in std::mem::take(&mut self.used) {
            if !self.scope.is_incoming(value) {
                let declaration = self.local_declaration(value);
                self.declarations.push(declaration);
            }
        }
        let marker = self.appendix.marker(self.opening_span);
        let Self { declarations, lines, .. } = self;
        self.appendix.definitions += &format!("\n{marker}{head} {{\n{declarations}{lines}}}\n");
    }

    fn local_declaration(&mut self, value: Value) -> String {
        let Value::Address(object) = value else { return self.declaration(value) + ";" };
        let size = self.region.symbols[object].size.filter(|_| is_local(self.region, object));
        let size = size.expect("an object declared in a region has a constant size");
        let name = value.name(self.region);
        format!("char {name}[{}] __attribute__((__aligned__(64)));", size.max(1))
    }

    pub fn declaration(&mut self, value: Value) -> String {
        declare(&self.value_type(value.ty(self.region)), &value.name(self.region))
    }

    pub fn value(&mut self, value: Value) -> Code {
        self.used.insert(value);
        Code::atom(value.name(self.region))
    }

    pub fn var(&mut self, var: VarId) -> Code {
        self.value(Value::Var(var))
    }

    /// A new variable that the IR does not know.
    pub fn temporary(&mut self, ty: &str, stem: &str) -> String {
        let name = self.appendix.new_name(stem);
        self.declarations.push(declare(ty, &name) + ";");
        name
    }

    pub fn value_type(&mut self, ty: Type) -> String {
        self.appendix.prelude.value_type(ty)
    }

    pub fn vectors(&mut self) -> Vectors<'_> {
        Vectors { prelude: &mut self.appendix.prelude, target: self.target }
    }

    /// Writes a line that debuggers and profilers will attribute to the user's.
    pub fn line(&mut self, text: impl Display) {
        let marker = if self.span.file == self.marked_file {
            format!("# {}\n", self.span.line)
        } else {
            self.appendix.marker(self.span)
        };
        self.marked_file = self.span.file;
        self.lines.push_marker(&marker);
        self.lines.push(text);
    }

    pub fn indented(&mut self, block: &[Stmt]) {
        self.lines.indent();
        self.block(block);
        self.lines.outdent();
    }
}
