//! Each file in `cases/` is lowered, and compared with the snapshot of its name.

mod source;

use parac_front::Preprocessor;
use parac_ir::{Callee, ExprKind, Function, Origin, Storage, Text, Walk};
use std::collections::BTreeSet;

#[test]
fn cases_match_their_snapshots() {
    for path in source::files_in("tests/cases") {
        let (_, unit) = source::parse(&path, Preprocessor::Gcc);
        let text: Vec<_> = unit.functions.iter().map(describe).collect();
        let name = path.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!(
            { snapshot_path => "cases", prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!(name, text.join("\n")) }
        );
    }
}

/// The body, after the facts that its text does not show.
fn describe(function: &Function) -> String {
    let Function { name, symbols, body, .. } = function;
    let parameters: Vec<_> =
        function.parameters.iter().map(|it| Text(symbols, it).to_string()).collect();
    let mut lines = vec![format!("== {name}({})", parameters.join(", "))];
    match &function.untouchable {
        Some(reason) => lines.push(format!("# untouchable: {reason}")),
        None if !function.inlinable => lines.push("# not inlinable".to_owned()),
        None => {}
    }
    for var in &symbols.vars {
        if let Origin::Extent(count) = &var.origin {
            lines.push(format!("# {} is {count}", var.name));
        }
    }
    for object in &symbols.objects {
        if let Storage::File | Storage::Static = object.storage {
            lines.push(format!("# {}: {:?}, {:?}", object.name, object.storage, object.size));
        }
    }
    let mut math = BTreeSet::new();
    body.each_expr(&mut |expr| {
        if let ExprKind::Call(Callee::Math(function), _) = expr.kind {
            math.insert(function.name());
        }
    });
    lines.extend(math.iter().map(|name| format!("# {name} is the library's")));
    lines.push(Text(symbols, &body[..]).to_string());
    lines.join("\n")
}
