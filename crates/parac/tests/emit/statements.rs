//! The statements that call the runtime, nested in each other.

use crate::fixture::{Draft, Guards, at, check, long};
use parac_ir::{AccessKind, BinaryOp, Block, Callee, Expr, ExprKind, Interval, Loop, MachineFact};
use parac_ir::{
    MathFunction, Split, Stmt, StmtKind, Storage, Tasks, Type, VarId, Wavefront, Width,
};

const ONCE: Guards = Guards { passed: 1, failed: 0 };

fn tasks(draft: &mut Draft, index: VarId, count: Expr, body: Block) -> Stmt {
    let (worker, threads) = (draft.index("worker").0, Expr::machine(MachineFact::Threads));
    StmtKind::Tasks(Tasks { index, worker, count, threads, body, precedence: None }.into()).into()
}

fn in_every_width(body: Block) -> Stmt {
    StmtKind::ByWidth(Width::ALL.map(|width| (width, body.clone())).into()).into()
}

#[test]
fn overlap_and_lack_of_memory_fall_back() {
    let source = r#"
        #include <stdio.h>
        long data[600];
        static void shift(long *to, long *from, long n, long bytes, long spans) {
            long i, sum = 0;
            @[ for (i = 0; i < n; i++) to[i] = from[i] + 1; @]
            for (i = 0; i < 600; i++) sum = sum % 1000003 * 3 + data[i];
            printf("%ld %ld\n", sum, n);
        }
        int main(void) {
            shift(data + 300, data, 300, 2400, 600);
            shift(data, data + 300, 0, 0, 0);
            shift(data + 299, data, 300, 2400, 600);
            shift(data + 300, data, 300, 1L << 56, 600);
            shift(data + 300, data, 300, 2400, 1L << 62);
            shift(data + 300, data, 300, 2400, 599);
            return 0;
        }
    "#;
    check(source, &["-std=gnu89", "-fPIC"], Guards { passed: 2, failed: 4 }, |spans| {
        let mut draft = Draft::default();
        let [to, from] = ["to", "from"].map(|name| draft.declared(name, Type::PTR));
        let [n, bytes, count] = ["n", "bytes", "spans"].map(|name| draft.declared(name, Type::I64));
        let ((counter, i), (base, copy)) = (draft.index("i"), draft.temporary("copy", Type::PTR));
        let touch = |array: &Expr, access| {
            let start = at(array, &i);
            Stmt::from(StmtKind::Touch { end: start.clone().offset(long(8)), start, access })
        };
        let touches = vec![touch(&to, AccessKind::Write), touch(&from, AccessKind::Read)];
        let each = |body| Stmt::counted(counter, long(0), n.clone(), 1, body);
        let add_one = Stmt::store(at(&to, &i), at(&copy, &i).load(Type::I64) + long(1));
        let body = vec![
            StmtKind::RequireDisjoint { count, body: vec![each(touches)] }.into(),
            in_every_width(vec![StmtKind::Reserve { base, bytes }.into()]),
            each(vec![Stmt::store(at(&copy, &i), at(&from, &i).load(Type::I64))]),
            tasks(&mut draft, counter, n, vec![add_one]),
        ];
        vec![draft.region(spans[0], Expr::truth(true), body)]
    });
}

#[test]
fn a_split_inside_a_wavefront_inside_width_forms() {
    let source = r#"
        #include <stdio.h>
        unsigned long a[64][64];
        int main(void) {
            long i, j, k, n = 64;
            for (i = 0; i < n * n; i++) a[i / n][i % n] = i * i + 1;
            @[ for (i = 0; i < n; i++) for (j = 0; j < n; j++) for (k = 0; k < i && k < j; k++)
                a[i][j] = a[i][j] * 3 + a[i][k] * a[k][j]; @]
            for (i = 0; i < n * n; i++) printf("%lx\n", a[i / n][i % n]);
            return 0;
        }
    "#;
    check(source, &["-std=c89", "-pedantic-errors"], ONCE, |spans| {
        let mut draft = Draft::default();
        let (a, n) = (draft.global("a"), draft.declared("n", Type::I64));
        let [row, column, worker] = ["row", "column", "worker"].map(|name| draft.index(name).0);
        let [i, j, k] = ["i", "j", "k"].map(|name| draft.index(name));
        let sides =
            [(); 3].map(|()| Interval { low: draft.index("low").0, high: draft.index("high").0 });
        let (low, high) =
            (|at: usize| Expr::index(sides[at].low), |at: usize| Expr::index(sides[at].high));
        let cell = |i: &Expr, j: &Expr| at(&a.clone().element(i.clone(), long(512)), j);
        let value = |i, j| cell(i, j).load(Type::U64);
        let sum =
            value(&i.1, &j.1) * Expr::int(Type::U64, 3) + value(&i.1, &k.1) * value(&k.1, &j.1);
        let nest = |depth_end| {
            let depth = Stmt::counted(
                k.0,
                low(2),
                depth_end,
                1,
                vec![Stmt::store(cell(&i.1, &j.1), sum.clone())],
            );
            vec![Stmt::counted(
                i.0,
                low(0),
                high(0),
                1,
                vec![Stmt::counted(j.0, low(1), high(1), 1, vec![depth])],
            )]
        };
        let split = Split {
            sides,
            least: [long(4), long(4)],
            regular: high(2).at_most(low(0).least(low(1))),
            on_regular: vec![in_every_width(nest(high(2)))],
            on_rest: nest(high(2).least(i.1.clone()).least(j.1.clone())),
        };
        let tile = |at| [Expr::index(at) * long(16), Expr::index(at) * long(16) + long(16)];
        let ends = sides.iter().flat_map(|side| [side.low, side.high]);
        let whole = ends.zip([tile(row), tile(column), [long(0), n]].concat());
        let mut body: Block = whole.map(|(end, value)| Stmt::assign(end, value)).collect();
        body.push(StmtKind::Split(split.into()).into());
        let wavefront = Wavefront {
            row,
            column,
            worker,
            rows: long(4),
            columns: long(4),
            free_columns: 0,
            threads: long(9),
            body,
        };
        let body = vec![in_every_width(vec![StmtKind::Wavefront(wavefront.into()).into()])];
        vec![draft.region(spans[0], Expr::truth(true), body)]
    });
}

#[test]
fn each_task_has_its_own_objects_and_copies() {
    let source = r#"
        #include <stdio.h>
        long out[5000];
        int main(void) {
            long first = 3;
            @[ for (long i = 0; i < 5000; i++) {
                long history[64], j = 0, sum = first;
                do { history[j] = i + j; if (j % 3 == 0) continue; sum += history[j / 2]; } while (++j < 64);
                out[i] = sum;
            } @]
            for (int i = 0; i < 5000; i++) printf("%ld\n", out[i]);
        }
    "#;
    check(source, &[], ONCE, |spans| {
        let mut draft = Draft::default();
        let (out, first) = (draft.global("out"), draft.declared("first", Type::I64));
        let inside = Storage::Automatic { declared_at: spans[0].start + 40 };
        let history = Expr::address(draft.object("history", inside, Some(512)));
        let [(index, i), (counter, j), (total, sum)] = ["i", "j", "sum"].map(|it| draft.index(it));
        let earlier = at(&history, &j.clone().binary(BinaryOp::Div, long(2))).load(Type::I64);
        let is_skipped = j.clone().binary(BinaryOp::Rem, long(3)).equals(long(0));
        let inner = Loop {
            init: vec![Stmt::assign(counter, long(0))],
            head: Vec::new(),
            condition: Expr::truth(true),
            iterations: parac_ir::Iterations::InOrder,
            test_at: None,
            body: vec![
                Stmt::store(at(&history, &j), i.clone() + j.clone()),
                Stmt::when(is_skipped, vec![StmtKind::Continue.into()]),
                Stmt::assign(total, sum.clone() + earlier),
            ],
            step: vec![
                Stmt::assign(counter, j.clone() + long(1)),
                Stmt::when(long(64).at_most(j), vec![StmtKind::Break.into()]),
            ],
        };
        let task = vec![
            in_every_width(vec![StmtKind::Loop(inner.into()).into()]),
            Stmt::store(at(&out, &i), sum),
        ];
        let body = vec![Stmt::assign(total, first), tasks(&mut draft, index, long(5000), task)];
        vec![draft.region(spans[0], Expr::truth(true), body)]
    });
}

#[test]
fn errno_is_that_of_the_last_call_in_serial_order() {
    let source = r#"
        #include <errno.h>
        #include <math.h>
        #include <stdio.h>
        double x[4000], y[4000], z[4000];
        static __attribute__((noinline)) void apply(void) {
            @[ for (long i = 0; i < 4000; i++) { y[i] = sin(y[i]); z[i] = log(x[i]); } @]
        }
        static void (*volatile run)(void) = apply;
        static void report(long infinite, long zero, long negative) {
            for (long i = 0; i < 4000; i++) {
                x[i] = i == zero ? 0 : i == negative ? -1 : 2;
                y[i] = i == infinite ? INFINITY : 1;
            }
            errno = EINTR;
            run();
            printf("%d\n", errno);
        }
        int main(void) {
            report(-1, -1, -1); report(-1, 10, 3990); report(-1, 3990, 10);
            report(3000, 5, -1); report(3000, 3000, -1);
        }
    "#;
    check(source, &[], Guards { passed: 5, failed: 0 }, |spans| {
        let mut draft = Draft::default();
        let [x, y, z] = ["x", "y", "z"].map(|name| draft.global(name));
        let ((index, task), (record, address)) =
            (draft.index("task"), draft.temporary("record", Type::PTR));
        let i = long(3999) - task;
        let apply = |name, from, to| {
            let arguments = vec![at(from, &i).load(Type::F64), address.clone(), long(0), i.clone()];
            let callee = Callee::StampedMath(MathFunction::named(name).unwrap());
            Stmt::store(at(to, &i), Expr::new(Type::F64, ExprKind::Call(callee, arguments)))
        };
        let body = vec![tasks(
            &mut draft,
            index,
            long(4000),
            vec![apply("sin", &y, &y), apply("log", &x, &z)],
        )];
        vec![draft.region(
            spans[0],
            Expr::truth(true),
            vec![StmtKind::KeepErrno { record, body }.into()],
        )]
    });
}
