use parac_ir::{Expr, Symbols, Text, Type, VarId};
use parac_isl::*;

fn variables<const N: usize>(names: [&str; N]) -> (Symbols, [VarId; N]) {
    let mut symbols = Symbols::default();
    let vars = names.map(|name| symbols.temporary(name, Type::I64));
    (symbols, vars)
}

fn triangle(i: VarId, j: VarId, n: VarId) -> Set {
    let zero = Term::constant(0);
    Term::var(i).within(&zero, &Term::var(n)).and(&Term::var(j).within(&zero, &Term::var(i)))
}

#[test]
fn extremes_of_a_projection() {
    let (symbols, [i, j, n]) = variables(["i", "j", "n"]);
    let texts = with_quota(100_000, || {
        let columns = triangle(i, j, n).exists(|dim| dim == Dim::Var(i));
        let (least, greatest) = columns.extremes(Dim::Var(j));
        let inhabited = columns.exists(|dim| dim == Dim::Var(j));
        [least.to_expr(), greatest.to_expr(), inhabited.to_expr()]
            .map(|expr| Text(&symbols, &expr).to_string())
    });
    assert_eq!(texts.unwrap(), ["0", "(n - 2)", "(n >= 2)"]);
}

#[test]
fn scanning_interchanges_loops() {
    let (_, [i, j, n, outer, inner]) = variables(["i", "j", "n", "outer", "inner"]);
    let nodes = with_quota(100_000, || {
        let time = vec![Term::var(j), Term::var(i)];
        let points =
            Scanned { statement: 7, counters: vec![i, j], domain: triangle(i, j, n), time };
        scan(&[points], &[outer, inner])
    });
    let [Node::For { body, .. }] = &nodes.unwrap()[..] else { panic!("no outer loop") };
    let [Node::For { from, body, .. }] = &body[..] else { panic!("no inner loop") };
    let [Node::Instance { statement: 7, counters }] = &body[..] else { panic!("no statement") };
    assert_eq!(*from, Expr::index(outer) + Expr::long(1));
    assert_eq!(*counters, [Expr::index(inner), Expr::index(outer)]);
}

#[test]
fn the_scheduler_finds_a_band() {
    let (_, [i, j, n]) = variables(["i", "j", "n"]);
    let rows = with_quota(1_000_000, || {
        let domain = triangle(i, j, n);
        let step =
            |var, by| Term::dim(Dim::Later(var)).equals(&Term::var(var).plus(&Term::constant(by)));
        let pairs = domain.and(&step(i, 1)).and(&step(j, -1));
        outer_band(
            &[Instances { counters: &[i, j], domain: &domain }],
            &[Edge { from: 0, to: 0, pairs: &pairs }],
        )
    });
    assert_eq!(rows.unwrap().len(), 2);
}

#[test]
fn the_quota_stops_the_work() {
    let (_, [i, j, n]) = variables(["i", "j", "n"]);
    assert_eq!(with_quota(10, || triangle(i, j, n).is_empty()), Err(Failure::OverQuota));
    assert_eq!(with_quota(100_000, || triangle(i, j, n).is_empty()), Ok(false));
}
