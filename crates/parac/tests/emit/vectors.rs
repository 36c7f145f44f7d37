//! Every vector operation, narrower and wider than each register, against a loop over its lanes.

use crate::fixture::{Draft, Guards, check, long};
use parac_ir::Scalar::{self, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
use parac_ir::{BinaryOp, Callee, Expr, ExprKind, MathFunction, Stmt, StmtKind, Type, Width};

const SCALARS: [Scalar; 10] = [I8, I16, I32, I64, U8, U16, U32, U64, F32, F64];

/// A vector, and the C for its lane `i`.
type Case = (Expr, String);

fn c_type(scalar: Scalar) -> String {
    match scalar {
        F32 => "float".into(),
        F64 => "double".into(),
        _ => format!("{}int{}_t", if scalar.is_signed() { "" } else { "u" }, scalar.bytes() * 8),
    }
}

/// `a` and `b` hold any values, in some lanes the same; `c` holds small positive ones.
fn operands(draft: &mut Draft, ty: Type) -> [Case; 3] {
    ["a", "b", "c"].map(|letter| {
        let name = format!("{letter}{:?}", ty.scalar);
        (draft.global(&name).offset(long(ty.scalar.bytes())).load(ty), format!("{name}[i + 1]"))
    })
}

fn operations(draft: &mut Draft, ty: Type) -> Vec<Case> {
    use BinaryOp::{Add, BitXor, Div, Ge, Gt, Le, Lt, Mul, Ne, Shl, Shr, Sub};
    let [(a, x), (b, y), (c, z)] = operands(draft, ty);
    let both = |op| a.clone().binary(op, b.clone());
    let lanes = ty.lanes;
    let array = |letter| format!("{letter}{:?}", ty.scalar);
    let picks = (0..lanes).map(|lane| lane / 2 + lane % 2 * lanes).collect();
    let any = |mask: Expr| mask.any().select(a.clone(), b.clone());
    let mut cases = vec![
        (both(Add).binary(Sub, -both(Mul)), format!("{x} + {y} - -({x} * {y})")),
        (a.clone().binary(Div, c.clone()), format!("{x} / {z}")),
        (both(Ge), format!("-({x} >= {y})")),
        ((!both(Ne)).select(c.clone(), b.clone()), format!("{x} != {y} ? {y} : {z}")),
        (both(Lt).select(a.clone(), b.clone()), format!("{x} < {y} ? {x} : {y}")),
        (both(Gt).select(a.clone(), b.clone()), format!("{x} > {y} ? {x} : {y}")),
        (both(Le).select(b.clone(), a.clone()), format!("{x} <= {y} ? {y} : {x}")),
        (a.clone().lane(0).splat(lanes), format!("{}[1]", array("a"))),
        (any(c.clone().binary(Ne, c.clone())), y.clone()),
        (any(c.clone().equals(c.clone().lane(lanes - 1).splat(lanes))), x.clone()),
        (
            Expr::new(ty, ExprKind::Shuffle(a.clone().into(), b.clone().into(), picks)),
            format!("(i % 2 ? {} : {})[i / 2 + 1]", array("b"), array("a")),
        ),
        (
            Expr::new(ty, ExprKind::Lanes((0..lanes).rev().map(|it| a.clone().lane(it)).collect())),
            format!("{}[{lanes} - i]", array("a")),
        ),
    ];
    let mut call = |name: &str, operand: &Expr, lane: &str| {
        let callee = Callee::Math(MathFunction::named(name).unwrap());
        cases.push((
            Expr::new(ty, ExprKind::Call(callee, vec![operand.clone()])),
            format!("{name}({lane})"),
        ));
    };
    if ty.scalar.is_float() {
        let suffix = if ty.scalar == F32 { "f" } else { "" };
        call(&format!("sqrt{suffix}"), &c, &z);
        for family in ["fabs", "floor", "ceil", "trunc"] {
            call(&format!("{family}{suffix}"), &a, &x);
        }
        return cases;
    }
    if ty.scalar == I32 {
        call("abs", &a, &x);
    }
    let count = c.binary(BinaryOp::BitAnd, Expr::int(ty.with_lanes(1), 7).splat(lanes));
    let uniform = count.clone().lane(0).splat(lanes);
    let three = Expr::int(ty.with_lanes(1), 3).splat(lanes);
    cases.extend([
        (!both(BitXor).binary(Shl, three), format!("~(({x} ^ {y}) << 3)")),
        (a.clone().binary(Shr, count), format!("{x} >> ({z} & 7)")),
        (a.binary(Shl, uniform), format!("{x} << ({}[1] & 7)", array("c"))),
    ]);
    cases
}

fn conversions(draft: &mut Draft, from: Type) -> Vec<Case> {
    let [any, _, small] = operands(draft, from);
    let convert = |to: Scalar| {
        let (vector, lane) = if from.scalar.is_float() && to.is_integer() { &small } else { &any };
        (vector.clone().cast(Type { scalar: to, ..from }), lane.clone())
    };
    SCALARS.into_iter().filter(|to| to.bytes() * i64::from(from.lanes) <= 64).map(convert).collect()
}

fn check_cases(cases: impl Fn(&mut Draft) -> Vec<Case>) {
    let (mut arrays, mut fill, mut original) = (String::new(), String::new(), String::new());
    for scalar in SCALARS {
        let (ty, s) = (c_type(scalar), format!("{scalar:?}"));
        let value =
            if scalar.is_float() { "(i == 1 ? -0.0 : (int)next() / 1e8)" } else { "next()" };
        arrays += &format!("{ty} a{s}[65], b{s}[65], c{s}[65];\n");
        fill += &format!(
            "a{s}[i] = {value}; b{s}[i] = i % 4 == 1 ? a{s}[i] + 0 : {value};
             c{s}[i] = i + 1.25;\n"
        );
    }
    let listed = cases(&mut Draft::default());
    for (slot, (vector, lane)) in listed.iter().enumerate() {
        let (ty, lanes) = (c_type(vector.ty.scalar), vector.ty.lanes);
        original += &format!("for (i = 0; i < {lanes}; i++) (({ty} *)out[{slot}])[i] = {lane};\n");
    }
    let slots = listed.len();
    let source = format!(
        "#include <math.h>
         #include <stdint.h>
         #include <stdio.h>
         #include <stdlib.h>
         {arrays}
         uint64_t out[{slots}][8], seed = 1;
         static uint64_t next(void) {{ seed = seed * 6364136223846793005u + 1; return seed ^ seed >> 32; }}
         #pragma GCC optimize 0
         __attribute__((optnone)) int main(void) {{
             int i;
             for (i = 0; i < 65; i++) {{ {fill} }}
             @[ {{ {original} }} @]
             for (i = 0; i < {slots} * 8; i++) printf(\"%d %lx\\n\", i / 8, out[i / 8][i % 8]);
         }}
         #pragma GCC reset_options\n"
    );
    check(
        &source,
        &["-fwrapv", "-fno-strict-aliasing"],
        Guards { passed: 1, failed: 0 },
        |spans| {
            let mut draft = Draft::default();
            let out = draft.global("out");
            let store =
                |(slot, (vector, _))| Stmt::store(out.clone().offset(long(64 * slot)), vector);
            let stores: Vec<_> = (0_i64..).zip(cases(&mut draft)).map(store).collect();
            let forms = Width::ALL.map(|width| (width, stores.clone())).into();
            vec![draft.region(spans[0], Expr::truth(true), vec![StmtKind::ByWidth(forms).into()])]
        },
    );
}

fn check_operations(scalars: &[Scalar]) {
    check_cases(|draft| {
        let sizes = |&scalar: &Scalar| {
            [8, 16, 32, 64].map(|it| Type { scalar, lanes: (it / scalar.bytes()) as u8 })
        };
        let types = scalars.iter().flat_map(sizes).filter(|ty| ty.is_vector());
        types.flat_map(|ty| operations(draft, ty)).collect()
    });
}

#[test]
fn floating_point_lanes() {
    check_operations(&[F32, F64]);
}

#[test]
fn wide_integer_lanes() {
    check_operations(&[I32, U32, I64, U64]);
}

#[test]
fn narrow_integer_lanes() {
    check_operations(&[I8, U8, I16, U16]);
}

#[test]
fn conversions_between_all_lanes() {
    let types = SCALARS.map(|scalar| [4, 8, 16, 32].map(|lanes| Type { scalar, lanes }));
    let types = || types.into_iter().flatten().filter(|ty| ty.bytes() <= 64);
    check_cases(|draft| types().flat_map(|from| conversions(draft, from)).collect());
}
