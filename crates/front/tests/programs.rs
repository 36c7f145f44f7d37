//! The front end on whole programs, with the headers of both compilers.

mod source;

use parac_front::Preprocessor;
use parac_ir::{StmtKind, Walk};
use std::io::Write;
use std::process::{Command, Stdio};

const PREPROCESSORS: [Preprocessor; 2] = [Preprocessor::Gcc, Preprocessor::Clang];

#[test]
fn workloads_lower_with_nothing_opaque_in_their_loops() {
    for group in ["dense", "stencil", "dynamic", "irregular", "tasks"] {
        for path in source::files_in(&format!("../../tests/programs/workloads/{group}")) {
            for function in
                PREPROCESSORS.iter().flat_map(|&it| source::parse(&path, it).1.functions)
            {
                let place = format!("{} in {}", function.name, path.display());
                assert_eq!(function.untouchable, None, "{place}");
                function.body.each_stmt(&mut |outer| {
                    outer.each_stmt(&mut |stmt| match &stmt.kind {
                        StmtKind::Opaque(it) if outer.is_loop() => {
                            panic!("{} on line {} of {place}", it.what, stmt.span.line);
                        }
                        _ => {}
                    });
                });
            }
        }
    }
}

#[test]
fn every_loop_in_the_traps_can_be_wrapped() {
    for path in source::files_in("../../tests/programs/traps") {
        let (mut text, unit) = source::parse(&path, Preprocessor::Gcc);
        assert!(unit.functions.iter().any(|it| it.name == "main"), "{}", path.display());
        let mut insertions = Vec::new();
        for function in unit.functions.iter().filter(|it| it.untouchable.is_none()) {
            function.body.each_stmt(&mut |stmt| {
                if stmt.is_loop() {
                    insertions
                        .extend([(stmt.span.start, "{ if (0) ; else "), (stmt.span.end, " }")]);
                }
            });
        }
        insertions.sort_unstable();
        for (offset, inserted) in insertions.into_iter().rev() {
            text.splice(offset as usize..offset as usize, inserted.bytes());
        }
        let mut gcc = Command::new("gcc");
        gcc.args(["-w", "-fsyntax-only", "-xcpp-output", "-"]).args(source::flags_of(&path));
        let mut gcc = gcc.stdin(Stdio::piped()).spawn().unwrap();
        gcc.stdin.take().unwrap().write_all(&text).unwrap();
        assert!(gcc.wait().unwrap().success(), "{}", path.display());
    }
}

#[test]
fn traps_lower_from_clangs_output() {
    for path in source::files_in("../../tests/programs/traps") {
        let (_, unit) = source::parse(&path, Preprocessor::Clang);
        assert!(unit.functions.iter().any(|it| it.name == "main"), "{}", path.display());
    }
}
