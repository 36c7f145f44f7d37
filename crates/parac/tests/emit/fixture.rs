//! Builds a program with and without its regions, and compares what the two print.

use parac_emit::{Compiler, rewrite};
use parac_ir::{Block, Expr, Object, ObjectId, Options, Origin, Region, Span, Storage, Symbols};
use parac_ir::{Type, Var, VarId, verify};
use std::fs;
use std::process::Command;

/// The parts of a region, gathered as a test names them.
#[derive(Default)]
pub struct Draft {
    pub symbols: Symbols,
    pub inputs: Vec<VarId>,
    pub outputs: Vec<VarId>,
}

impl Draft {
    pub fn input(&mut self, name: &str, ty: Type, origin: Origin) -> Expr {
        let var = self.symbols.add_var(Var { name: name.to_owned(), ty, origin });
        self.inputs.push(var);
        Expr::var(var, ty)
    }

    pub fn declared(&mut self, name: &str, ty: Type) -> Expr {
        self.input(name, ty, Origin::Declared)
    }

    /// Makes an input an output too.
    pub fn output(&mut self, input: &Expr) -> VarId {
        self.outputs.extend(input.as_var());
        input.as_var().unwrap()
    }

    pub fn temporary(&mut self, name: &str, ty: Type) -> (VarId, Expr) {
        let var = self.symbols.temporary(name, ty);
        (var, Expr::var(var, ty))
    }

    pub fn index(&mut self, name: &str) -> (VarId, Expr) {
        self.temporary(name, Type::I64)
    }

    pub fn object(&mut self, name: &str, storage: Storage, size: Option<i64>) -> ObjectId {
        self.symbols.add_object(Object::new(name.to_owned(), storage, size))
    }

    pub fn global(&mut self, name: &str) -> Expr {
        Expr::address(self.object(name, Storage::File, None))
    }

    pub fn region(self, span: Span, worthwhile: Expr, body: Block) -> Region {
        verify(&self.symbols, &body).unwrap();
        let Self { symbols, inputs, outputs } = self;
        Region { inputs, outputs, worthwhile, ..Region::of(span, symbols, body) }
    }
}

pub fn long(value: i64) -> Expr {
    Expr::long(value)
}

/// The address of an eight-byte element.
pub fn at(base: &Expr, index: &Expr) -> Expr {
    base.clone().element(index.clone(), long(8))
}

/// How often regions must run, and how often they must fall back on their original.
pub struct Guards {
    pub passed: u32,
    pub failed: u32,
}

/// In `source`, `@[` and `@]` enclose the regions, whose spans `build` gets in opening order.
pub fn check(source: &str, flags: &[&str], guards: Guards, build: impl Fn(&[Span]) -> Vec<Region>) {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("test.c"), source).unwrap();
    fs::write(path("runtime.o"), parac::runtime::OBJECT).unwrap();
    for (name, compiler) in compilers() {
        let cc = |arguments: &[&str]| {
            let mut command = Command::new(name);
            command.current_dir(&folder).args(["-O2", "-w", "-ffp-contract=off"]);
            output(command.args(flags).args(arguments))
        };
        let (text, spans) = without_marks(cc(&["-E", "test.c"]));
        let files = ["a \"quoted\" \\ naïve.c".to_owned()];
        let rewritten =
            rewrite(text.as_bytes(), &files, &build(&spans), &Options::default(), compiler);
        fs::write(path("serial.i"), text).unwrap();
        fs::write(path("parallel.i"), rewritten).unwrap();
        cc(&["serial.i", "-o", "serial", "-lm"]);
        cc(&["parallel.i", "runtime.o", "-o", "parallel", "-lm"]);

        let expected = output(&mut Command::new(path("serial")));
        for (threads, bytes) in [("1", "16"), ("2", "32"), ("5", "64")] {
            let mut run = Command::new(path("parallel"));
            run.env("PARAC_THREADS", threads).env("PARAC_VECTOR_BYTES", bytes);
            let printed = output(run.env("PARAC_STATS", path("stats")));
            let difference = printed.lines().zip(expected.lines()).find(|(a, b)| a != b);
            assert!(printed == expected, "{name}, {bytes} bytes: {difference:?}");
            let Guards { passed, failed } = guards;
            let stats = fs::read_to_string(path("stats")).unwrap();
            let counts = format!("\"guards_passed\": {passed}, \"guards_failed\": {failed},");
            assert!(stats.contains(&counts), "{name}: {stats}");
        }
    }
}

/// gcc, and clang where it is installed.
fn compilers() -> Vec<(&'static str, Compiler)> {
    let major = |name| {
        let version = Command::new(name).arg("-dumpversion").output().ok()?.stdout;
        String::from_utf8(version).ok()?.trim().split('.').next()?.parse().ok()
    };
    let clang =
        ["clang-19", "clang"].into_iter().find_map(|it| Some((it, Compiler::Clang(major(it)?))));
    [("gcc", Compiler::Gcc(major("gcc").expect("gcc is installed")))]
        .into_iter()
        .chain(clang)
        .collect()
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{errors:.4000}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

/// A span starts at the first word after its mark, which may be a pragma.
fn without_marks(text: String) -> (String, Vec<Span>) {
    let (mut spans, mut open) = (Vec::new(), Vec::new());
    for (offset, _) in text.match_indices('@') {
        if let Some(rest) = text[offset..].strip_prefix("@[") {
            open.push(spans.len());
            let start = (text.len() - rest.trim_start().len()) as u32;
            spans.push(Span { start, line: 1, ..Span::default() });
        } else if text[offset..].starts_with("@]") {
            spans[open.pop().unwrap()].end = offset as u32;
        }
    }
    (text.replace("@[", "  ").replace("@]", "  "), spans)
}
