//! Each file in `cases/` is normalized, and compared with the snapshot of its name.

use crate::source;
use parac_ir::{Options, Region, Text, VarId};
use parac_normalize::Extractor;

#[test]
fn cases_match_their_snapshots() {
    for path in source::files_in("tests/cases") {
        let unit = source::parse_file(&path);
        let options =
            Options { exact_float_flags: unit.observes_float_flags, ..Options::default() };
        let mut text = String::new();
        for function in &unit.functions {
            let extractor = Extractor::new(&unit, function, &options);
            for source_loop in source::outermost_loops(&function.body) {
                text += &match extractor.region(source_loop) {
                    Ok(region) => format!("== {}{}\n", function.name, describe(&region)),
                    Err(obstacle) => format!("== {}: {obstacle:?}\n\n", function.name),
                };
            }
        }
        let name = path.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!(
            { snapshot_path => "../cases", prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!(name, text) }
        );
    }
}

pub fn describe(region: &Region) -> String {
    let Region { symbols, inputs, outputs, body, .. } = region;
    let list = |vars: &[VarId]| {
        vars.iter().map(|var| Text(symbols, var).to_string()).collect::<Vec<_>>().join(", ")
    };
    format!("({}) -> ({})\n{}", list(inputs), list(outputs), Text(symbols, &body[..]))
}
