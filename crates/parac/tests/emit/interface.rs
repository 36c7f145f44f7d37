//! Values going into and out of regions, and what becomes of the user's text.

use crate::fixture::{Draft, Guards, at, check, long};
use parac_ir::{Expr, ExprKind, Origin, Stmt, StmtKind, Storage, Type};

#[test]
fn values_of_every_origin_go_in_and_come_out_only_on_success() {
    let source = r#"
        #include <stdio.h>
        struct { int before; long long total; } sums = { 1, 5 };
        static __thread long own[2] = { 0, 7 };
        static void add(const int n, int step) {
            static const long table[2] = { 0, 100 };
            long rows[2][n + 1];
            register const long (*p)[2] = &table;
            int last;
            rows[0][0] = 1000;
            sums.total++;
            if (n) @[ {
                sums.total += own[1] + table[1] + rows[0][0] + (long)sizeof rows[0] + step;
                last = n;
                p++;
            } @] else last = -1;
            printf("%ld %d %d\n", (long)sums.total, last, (int)(p - &table));
        }
        int main(void) { add(0, 1); add(1, 1); add(2, 1); add(3, -1); add(4, 2); return 0; }
    "#;
    check(source, &["-std=c89", "-g"], Guards { passed: 2, failed: 1 }, |spans| {
        let mut draft = Draft::default();
        let sums = draft.object("sums", Storage::File, Some(16));
        let total = draft.input("total", Type::I64, Origin::Promoted { object: sums, offset: 8 });
        let extent = draft.input("extent", Type::I64, Origin::Extent("sizeof rows[0]".into()));
        let [n, step, last] = ["n", "step", "last"].map(|name| draft.declared(name, Type::I32));
        let p = draft.declared("p", Type::PTR);
        let table = Expr::address(draft.object("table", Storage::Static, Some(16)));
        let rows = Expr::address(draft.object("rows", Storage::Automatic { declared_at: 0 }, None));
        let own =
            Expr::new(Type::I64, ExprKind::StableLoad(at(&draft.global("own"), &long(1)).into()));
        let loads = own.clone() + at(&table, &long(1)).load(Type::I64) + rows.load(Type::I64);
        let sum = total.clone() + loads + extent + step.clone().cast(Type::I64);
        let body = vec![
            Stmt::assign(draft.output(&total), sum),
            Stmt::assign(draft.output(&last), n.clone()),
            Stmt::assign(draft.output(&p), p.offset(long(16))),
            StmtKind::Require(Expr::zero(Type::I32).below(step)).into(),
        ];
        vec![draft.region(spans[0], long(8).below(n.cast(Type::I64) + own), body)]
    });
}

#[test]
fn nested_regions_and_pragmas_keep_their_lines() {
    let source = r#"
        #include <stdio.h>
        long count;
        int main(void) {
            int i, line = 0;
            @[
            #pragma GCC unroll 2
            for (i = 0; i < 3 + 0 * (line = __builtin_LINE()); i++) @[count++;@]@]
            printf("%ld %d %d %s\n", count, line, __builtin_LINE(), __builtin_FILE());
        }
    "#;
    check(source, &["-g"], Guards { passed: 3, failed: 1 }, |spans| {
        let refuse = vec![StmtKind::Require(Expr::truth(false)).into()];
        let mut inner = Draft::default();
        let count = inner.global("count");
        let increment = vec![Stmt::store(count.clone(), count.load(Type::I64) + long(1))];
        vec![
            inner.region(spans[1], Expr::truth(true), increment),
            Draft::default().region(spans[0], Expr::truth(true), refuse),
        ]
    });
}

#[test]
fn unmasked_traps_keep_the_original() {
    let source = r#"
        #define _GNU_SOURCE
        #include <fenv.h>
        static void nothing(void) { @[;@] }
        int main(void) {
            nothing();
            if (feenableexcept(FE_DIVBYZERO) != -1) nothing();
        }
    "#;
    check(source, &[], Guards { passed: 1, failed: 0 }, |spans| {
        vec![Draft::default().region(spans[0], Expr::truth(true), Vec::new())]
    });
}

#[test]
fn constants_and_precedence_are_exact() {
    use parac_ir::BinaryOp::{FloorDiv, Max, Min, SaturatingMul, Shl};
    let source = r#"
        #include <stdio.h>
        union { double real; long whole; } out[16];
        int main(int argc, char **argv) {
            long one = argc;
            int i;
            @[ {
                out[0].real = 0.1; out[1].real = -0.0; out[2].real = 4.9406564584124654e-324;
                out[3].real = -__builtin_inf(); out[4].real = 0.1f; out[5].real = 1e300;
                out[6].whole = -9223372036854775807L - 1; out[7].whole = -2147483647 - 1;
                out[8].whole = 5; out[9].whole = 9; out[10].whole = -4; out[11].whole = -(1L << 56);
                out[12].whole = 1; out[13].whole = 1; out[14].whole = 254; out[15].whole = 1L << 56;
            } @]
            for (i = 0; i < 16; i++) printf("%d %lx\n", i, out[i].whole);
            return 0;
        }
    "#;
    check(source, &["-std=c89", "-pedantic-errors"], Guards { passed: 1, failed: 0 }, |spans| {
        let mut draft = Draft::default();
        let (out, one) = (draft.global("out"), draft.declared("one", Type::I64));
        let one = || one.clone();
        let reals = [0.1, -0.0, 5e-324, f64::NEG_INFINITY].map(|it| Expr::float(Type::F64, it));
        let others = [
            Expr::float(Type::F32, 0.1_f32.into()).cast(Type::F64),
            Expr::float(Type::F64, 1e300),
            long(i64::MIN),
            Expr::new(Type::I64, ExprKind::Cast(Expr::int(Type::I32, i32::MIN.into()).into())),
            long(7) - (long(3) - one()),
            one().binary(Shl, long(3)) + one(),
            (one() - long(8)).binary(FloorDiv, long(2)),
            (one() + long(1 << 40)).binary(SaturatingMul, long(-1 << 40)),
            -(-one()),
            one().binary(Max, long(-3)).binary(Min, long(4)),
            (!one().cast(Type::of(parac_ir::Scalar::U8))).cast(Type::I64),
            (one() + long(1 << 30)).binary(SaturatingMul, long(1 << 30)),
        ];
        let values = (0..).zip(reals.into_iter().chain(others));
        let body =
            values.map(|(index, value)| Stmt::store(at(&out, &long(index)), value)).collect();
        vec![draft.region(spans[0], Expr::truth(true), body)]
    });
}
