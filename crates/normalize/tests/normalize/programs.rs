//! The normalizer on whole programs.

use crate::cases::describe;
use crate::source;
use parac_ir::{Callee, ExprKind, Obstacle, Options, Origin, Region, StmtKind, Walk, verify};
use parac_normalize::Extractor;
use std::collections::BTreeSet;

fn programs(folders: &[&str]) -> impl Iterator<Item = parac_ir::Unit> {
    let files =
        folders.iter().flat_map(|it| source::files_in(&format!("../../tests/programs/{it}")));
    files.map(|path| source::parse_file(&path))
}

#[test]
fn every_loop_gives_a_plain_region_or_a_reason() {
    let options = Options::default();
    let mut regions = 0;
    for unit in programs(&["traps", "workloads/irregular", "workloads/tasks"]) {
        for function in &unit.functions {
            let extractor = Extractor::new(&unit, function, &options);
            function.body.each_stmt(&mut |stmt| {
                if stmt.is_loop()
                    && let Ok(region) = extractor.region(stmt)
                {
                    assert_plain(&region);
                    regions += 1;
                }
            });
        }
    }
    assert!(regions > 200, "only {regions} regions");
}

fn assert_plain(region: &Region) {
    use StmtKind::{Assign, Assume, Break, For, If, Loop, Store};
    let mut border = region.inputs.iter().chain(&region.outputs);
    assert!(border.all(|var| region.symbols[*var].origin != Origin::Temporary));
    assert_eq!(verify(&region.symbols, &region.body), Ok(()));
    region.body.each_stmt(&mut |stmt| {
        let kind = &stmt.kind;
        let is_plain = matches!(
            kind,
            Assign(..) | Store { .. } | If { .. } | For(_) | Loop(_) | Break | Assume(_)
        );
        assert!(is_plain && stmt.span.line > 0, "{stmt:?}");
    });
    assert!(!region.body.any_expr(|it| matches!(it.kind, ExprKind::Call(Callee::Function(_), _))));
}

#[test]
fn kernels_become_counted_nests_with_settled_subscripts() {
    let options = Options::default();
    // These set up and check the data.
    let is_exempt = |name: &str| ["main", "hash_bytes", "new_matrix"].contains(&name);
    for unit in programs(&["workloads/dense", "workloads/stencil", "workloads/dynamic"]) {
        for function in unit.functions.iter().filter(|it| !is_exempt(it.name.as_str())) {
            let extractor = Extractor::new(&unit, function, &options);
            function.body.each_stmt(&mut |stmt| {
                let leaves = stmt.any_stmt(|it| {
                    matches!(
                        it.kind,
                        StmtKind::Return(_) | StmtKind::Evaluate(_) | StmtKind::Opaque(_)
                    )
                });
                if stmt.is_loop() && !leaves {
                    let region = extractor.region(stmt).unwrap();
                    assert_plain(&region);
                    assert!(is_clean(&region), "{}{}", function.name, describe(&region));
                }
            });
        }
    }
}

/// Only an output, such as the pivot of a search, may be assigned and be in a subscript.
fn is_clean(region: &Region) -> bool {
    let mut assigned = BTreeSet::new();
    let mut positions = BTreeSet::new();
    region.body.each_stmt(&mut |stmt| match &stmt.kind {
        StmtKind::Assign(var, _) if !region.outputs.contains(var) => assigned.extend([*var]),
        StmtKind::Store { address, .. } => positions.extend(address.vars_read()),
        StmtKind::For(it) => positions.extend(&it.from.vars_read() | &it.to.vars_read()),
        _ => {}
    });
    region.body.each_expr(&mut |expr| {
        if let ExprKind::Load(address) | ExprKind::StableLoad(address) = &expr.kind {
            positions.extend(address.vars_read());
        }
    });
    assigned.is_disjoint(&positions)
        && !region.body.any_stmt(|it| matches!(it.kind, StmtKind::Loop(_) | StmtKind::Assume(_)))
}

#[test]
fn deep_nests_are_counted_throughout() {
    let headers: String =
        (0..12).map(|level| format!("for (int i{level} = 0; i{level} < n; i{level}++) ")).collect();
    let region =
        only_region(&format!("void f(int n, int *p) {{ {headers} p[i0 + i11] = 0; }}")).unwrap();
    assert!(is_clean(&region), "{}", describe(&region));
}

#[test]
fn calls_that_multiply_are_kept() {
    let doubling =
        (0..30).map(|n| format!("int g{}(int x) {{ return g{n}(x) + g{n}(x + 1); }}\n", n + 1));
    let text = format!(
        "int g0(int x) {{ return x; }} {} void f(int n, int *p) {{ while (n--) p[n] = g30(n); }}",
        doubling.collect::<String>()
    );
    assert!(only_region(&text).unwrap().body.any_expr(parac_ir::Expr::is_pure_call));
}

#[test]
fn adjacent_loops_make_one_region() {
    let unit = source::parse_text(
        "int f(int n, int *p, int *q) { int i, j;
             for (i = 0; i < n; i++) p[i] = i;
             for (j = 0; j < n; j++) q[j] = p[j];
             return i; }",
    );
    let (function, options) = (&unit.functions[0], Options::default());
    let loops = &function.body[..2];
    let region = Extractor::new(&unit, function, &options).region_of(loops).unwrap();
    let outputs: Vec<_> = region.outputs.iter().map(|it| &region.symbols[*it].name).collect();
    assert_eq!(outputs, ["i"]);
    assert_eq!(region.body.iter().filter(|it| it.is_loop()).count(), 2);
    assert_eq!((region.span.start, region.span.end), (loops[0].span.start, loops[1].span.end));
}

/// The region of the first loop of the last function.
fn only_region(text: &str) -> Result<Region, Obstacle> {
    let unit = source::parse_text(text);
    let function = unit.functions.last().unwrap();
    Extractor::new(&unit, function, &Options::default())
        .region(source::outermost_loops(&function.body)[0])
}
