//! Spells a program in C. Each field is an array with a halo of ghost nodes, and each statement a
//! nest or a few, in `main`.

mod arrays;
mod assembly;
mod assign;
mod checks;
mod differences;
mod edges;
mod files;
mod library;
mod nest;
mod reductions;
mod solve;
mod statements;
mod text;
mod value;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::error::{Error, Result, Span};
use crate::expr::Variable;
use crate::program::{Precision, Program};
use crate::stencil::Stencil;
use arrays::{Array, Fact};
use text::{Line, harmless, quote};

pub use text::Translation;

struct Writer<'a> {
    program: &'a Program,
    source: &'a [u8],
    line_starts: Vec<usize>,
    /// The program's fields, and then those that the translation adds.
    arrays: Vec<Array>,
    /// The weights that graded axes need, each with its axis.
    stencils: Vec<(usize, Stencil)>,
    /// The names of numbered series of files.
    series: Vec<&'a [u8]>,
    /// The C for the count of each loop around the statement at hand.
    steps: Vec<String>,
    /// Whether the code at hand runs again and again.
    repeats: bool,
    /// Fields whose arrays already hold the boundary values of the field they trade places with.
    prepared: BTreeSet<usize>,
    /// The facts that are being established.
    underway: Vec<Fact>,
    /// Of the statement at hand.
    span: Span,
    state: State,
    fault: OnceCell<Error>,
}

/// What a rehearsal takes back.
#[derive(Clone, Default)]
struct State {
    code: Vec<Line>,
    functions: Vec<Line>,
    names: usize,
    /// What is sure to hold at the end of the code.
    fresh: BTreeSet<Fact>,
    needed: BTreeSet<Fact>,
    changed: BTreeSet<Variable>,
    /// The variables with the results of reductions, for the statement at hand to check.
    collapsed: Vec<String>,
}

pub fn write(program: &Program, source: &[u8], file: &[u8]) -> Result<Translation> {
    let mut writer = Writer {
        program,
        source,
        line_starts: [0].into_iter().chain(source.find_iter("\n").map(|it| it + 1)).collect(),
        arrays: arrays::of_fields(program),
        stencils: Vec::new(),
        series: Vec::new(),
        steps: Vec::new(),
        repeats: false,
        prepared: BTreeSet::new(),
        underway: Vec::new(),
        span: program.mesh_span,
        state: State::default(),
        fault: OnceCell::new(),
    };
    // The start must know which fields turn out to need a second array.
    writer.rehearse(Writer::run);
    let main = writer.capture(Writer::main);
    let functions = std::mem::take(&mut writer.state.functions);
    let support = writer.support(&[&functions, &main]);
    let head = writer.capture(|it| it.head(file));
    let lines = [head, support, functions, main].concat();
    writer.fault.into_inner().map_or_else(|| Ok(Translation::new(lines, file)), Err)
}

impl<'a> Writer<'a> {
    fn head(&mut self, file: &[u8]) {
        let Program { mesh, order, reach, precision, .. } = self.program;
        let real = if *precision == Precision::Single { "float" } else { "double" };
        let sizes = (1..mesh.dimensions()).map(|it| format!("[{}]", self.size(it)));
        let sizes: String = sizes.collect();
        self.emit(format!("// Translated by parac from {}.", harmless(file)));
        for header in
            ["math", "stdarg", "stdio", "stdlib", "string", "sys/resource", "time", "unistd"]
        {
            self.emit(format!("#include <{header}.h>"));
        }
        self.emit(format!(
            "
            #define SOURCE {}

            // Node n of an axis has the subscript n + HALO. The nodes outside are ghosts.
            enum {{ DIMENSIONS = {}, ORDER = {order}, HALO = {reach} }};
            typedef {real} real;
            typedef real layer{sizes};
            ",
            quote(file),
            mesh.dimensions(),
        ));
    }

    /// An array's length along an axis. Long rows fill whole cache lines, so that a vector and its
    /// neighbours in other rows are aligned alike, and an odd number, so that they share no set.
    fn size(&self, axis: usize) -> i64 {
        let Program { mesh, reach, precision, .. } = self.program;
        let size = mesh.axes[axis].intervals + 1 + 2 * reach;
        let line = if *precision == Precision::Single { 16 } else { 8 };
        let is_long_row = axis > 0 && axis + 1 == mesh.dimensions() && size > 8 * line;
        if is_long_row { (((size + line - 1) / line) | 1) * line } else { size }
    }

    fn main(&mut self) {
        self.emit("int main(void)\n{\nset_up();");
        self.run();
        self.span = self.program.mesh_span;
        self.emit(format!("return finish({});\n}}", self.line()));
    }

    fn run(&mut self) {
        self.impose_constants();
        self.initialize();
        self.block(&self.program.scheme);
    }

    fn line_of(&self, span: Span) -> usize {
        self.line_starts.partition_point(|&it| it <= span.start)
    }

    fn line(&self) -> usize {
        self.line_of(self.span)
    }

    /// The source's text, on one line.
    fn excerpt(&self, span: Span) -> Vec<u8> {
        let words = self.source[span.start..span.end].split(u8::is_ascii_whitespace);
        bstr::join(" ", words.filter(|it| !it.is_empty()))
    }

    fn emit(&mut self, text: impl AsRef<str>) {
        let origin = self.line();
        self.state
            .code
            .extend(text.as_ref().split('\n').map(|it| Line { origin, text: it.into() }));
    }

    fn unique(&mut self, stem: &str) -> String {
        self.state.names += 1;
        format!("{stem}_{}", self.state.names)
    }

    /// Gives the code in place of adding it.
    fn capture(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Line> {
        let outer = std::mem::take(&mut self.state.code);
        write(self);
        std::mem::replace(&mut self.state.code, outer)
    }

    /// Tells what some code would need and change, and keeps none of it.
    fn rehearse(&mut self, write: impl FnOnce(&mut Self)) -> State {
        let (real, span) = (std::mem::take(&mut self.state), self.span);
        write(self);
        self.span = span;
        std::mem::replace(&mut self.state, real)
    }
}
