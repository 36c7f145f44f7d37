//! Vector operations that have no operator, or whose operator a compiler handles badly.
//!
//! Each method gives the name of a function. A vector wider than the registers is done in halves,
//! since gcc would otherwise go lane by lane.

use crate::code::{Code, list};
use crate::prelude::{OPERANDS, Prelude, scalar_type, tag};
use crate::target::{Compiler, IS_X86, Target};
use parac_ir::{BinaryOp, MathFunction, Scalar, Type, Width};

const A: &str = OPERANDS[0];
const B: &str = OPERANDS[1];
const C: &str = OPERANDS[2];

/// As a last argument of an AVX-512 builtin: round as the floating-point environment says.
const CURRENT_ROUNDING: i32 = 4;

pub struct Vectors<'a> {
    pub prelude: &'a mut Prelude,
    pub target: Target,
}

#[derive(Clone, Copy)]
pub enum Extreme {
    /// `a < b ? a : b`
    Least,
    /// `a > b ? a : b`
    Greatest,
}

pub fn unsigned(ty: Type) -> Type {
    Type { scalar: Scalar::unsigned(ty.scalar.bytes()), ..ty }
}

fn half(ty: Type) -> Type {
    ty.with_lanes(ty.lanes / 2)
}

/// The ending that x86 gives an instruction on these floating-point lanes.
pub fn packed(ty: Type) -> &'static str {
    if ty.scalar == Scalar::F32 { "ps" } else { "pd" }
}

impl Vectors<'_> {
    pub fn operation(
        &mut self,
        name: &str,
        signature: (Type, &[Type]),
        body: impl FnOnce(&mut Vectors) -> String,
    ) -> String {
        let target = self.target;
        let widest = signature
            .1
            .iter()
            .fold(signature.0, |ty, &operand| if operand.is_vector() { operand } else { ty });
        let name = format!("{name}_{}", tag(widest));
        self.prelude
            .operation(target, &name, signature, |prelude| body(&mut Vectors { prelude, target }))
    }

    pub fn ty(&mut self, ty: Type) -> String {
        self.prelude.value_type(ty)
    }

    pub fn is_too_wide(&self, ty: Type) -> bool {
        ty.bytes() > self.target.width.bytes()
    }

    fn halves(&mut self, ty: Type) -> String {
        let (whole, half) = (self.ty(ty), self.ty(half(ty)));
        self.prelude.define(format!("__parac_halves_{}", tag(ty)), |_, name| {
            format!("typedef union {{ {whole} whole; {half} half[2]; }} {name};")
        })
    }

    /// Statements that apply `function` to the low halves of the operands, and to the high ones.
    fn by_halves(&mut self, function: &str, result: Type, operands: &[Type]) -> String {
        let mut text = format!("{} __parac_result;", self.halves(result));
        for (&ty, name) in operands.iter().zip(OPERANDS) {
            text += &format!(" {} {name}_in = {{ {name} }};", self.halves(ty));
        }
        for side in 0..2 {
            let names = &OPERANDS[..operands.len()];
            let call = Code::call(function, names.iter().map(|it| format!("{it}_in.half[{side}]")));
            text += &format!("\n  __parac_result.half[{side}] = {call};");
        }
        text + "\n  return __parac_result.whole;"
    }

    pub fn by_lanes(&mut self, ty: Type, lane: impl Fn(u8) -> String) -> String {
        format!("return ({}){{ {} }};", self.ty(ty), list((0..ty.lanes).map(lane)))
    }

    pub fn splat(&mut self, ty: Type) -> String {
        self.operation("splat", (ty, &[ty.with_lanes(1)]), |it| it.by_lanes(ty, |_| A.to_owned()))
    }

    pub fn compare(&mut self, op: BinaryOp, operator: &str, ty: Type) -> String {
        let name = format!("{op:?}").to_lowercase();
        self.operation(&name, (ty.truth(), &[ty, ty]), |it| {
            if it.is_too_wide(ty) {
                let on_half = it.compare(op, operator, half(ty));
                return it.by_halves(&on_half, ty.truth(), &[ty, ty]);
            }
            let mask = it.ty(ty.truth());
            let compare = format!("({mask})({A} {operator} {B})");
            let is_sse2 = IS_X86 && it.target.width == Width::Bytes16;
            if is_sse2 && it.target.is_gcc() && ty.scalar.bytes() == 8 {
                // Once gcc knows these lanes for truth values, it combines them one at a time.
                format!("{mask} {C} = {compare}; __asm__(\"\" : \"+x\"({C})); return {C};")
            } else {
                format!("return {compare};")
            }
        })
    }

    pub fn select(&mut self, ty: Type) -> String {
        self.operation("select", (ty, &[ty.truth(), ty, ty]), |it| {
            let (value, mask) = (it.ty(ty), it.ty(ty.truth()));
            let blends = it.is_gcc_with_avx2() && (16..=32).contains(&ty.bytes());
            if blends && ty.scalar.bytes() >= 4 {
                let scalar = if ty.scalar.bytes() == 4 { Scalar::F32 } else { Scalar::F64 };
                let (floats, wide) =
                    (Type { scalar, ..ty }, if ty.bytes() == 32 { "256" } else { "" });
                let (ending, floats) = (packed(floats), it.ty(floats));
                let operands = list([C, B, A].map(|it| format!("({floats}){it}")));
                return format!("return ({value})__builtin_ia32_blendv{ending}{wide}({operands});");
            }
            format!("return ({value})(({A} & ({mask}){B}) | (~{A} & ({mask}){C}));")
        })
    }

    /// The one instruction for a comparison and a select, which clang finds itself and gcc does not.
    pub fn extreme(&mut self, extreme: Extreme, ty: Type) -> Option<String> {
        if !IS_X86 || !self.target.is_gcc() || ty.bytes() < 16 || self.is_too_wide(ty) {
            return None;
        }
        let name = match extreme {
            Extreme::Least => "min",
            Extreme::Greatest => "max",
        };
        let bits = ty.bytes() * 8;
        let call = if ty.scalar.is_float() {
            let builtin = format!("__builtin_ia32_{name}{}", packed(ty));
            match bits {
                128 => format!("{builtin}({A}, {B})"),
                256 => format!("{builtin}256({A}, {B})"),
                _ => format!("{builtin}512_mask({A}, {B}, {A}, -1, {CURRENT_ROUNDING})"),
            }
        } else {
            let is_64_bit = ty.scalar.bytes() == 8;
            if self.target.width < if is_64_bit { Width::Bytes64 } else { Width::Bytes32 } {
                return None;
            }
            let (lanes, size) = self.builtin_integers(ty);
            let sign = if ty.scalar.is_signed() { 's' } else { 'u' };
            let builtin = format!("__builtin_ia32_p{name}{sign}{size}{bits}");
            if bits == 512 || is_64_bit {
                format!("{builtin}_mask(({lanes}){A}, ({lanes}){B}, ({lanes}){A}, -1)")
            } else {
                format!("{builtin}(({lanes}){A}, ({lanes}){B})")
            }
        };
        Some(self.operation(name, (ty, &[ty, ty]), |it| format!("return ({}){call};", it.ty(ty))))
    }

    /// The one instruction that doubles the size of lanes, for which gcc would use four.
    pub fn widening(&mut self, from: Type, to: Type) -> Option<String> {
        let is_doubling = to.bytes() == 2 * from.bytes() && to.bytes() >= 32;
        if !IS_X86 || !self.target.is_gcc() || !is_doubling || self.is_too_wide(to) {
            return None;
        }
        let (instruction, operand, result) = match (from.scalar, to.scalar) {
            (Scalar::F32, Scalar::F64) => ("cvtps2pd".to_owned(), self.ty(from), self.ty(to)),
            (Scalar::I32, Scalar::F64) => ("cvtdq2pd".to_owned(), self.ty(from), self.ty(to)),
            (narrow, wide) if narrow.is_integer() && wide.is_integer() => {
                let fill = if narrow.is_signed() { 's' } else { 'z' };
                let (operand, narrow) = self.builtin_integers(from);
                let (result, wide) = self.builtin_integers(to);
                (format!("pmov{fill}x{narrow}{wide}"), operand, result)
            }
            _ => return None,
        };
        let all_lanes = format!("({operand}){A}, ({result}){{ 0 }}, -1");
        let call = match (to.bytes(), from.scalar) {
            (32, _) => format!("{instruction}256(({operand}){A})"),
            (_, Scalar::F32) => format!("{instruction}512_mask({all_lanes}, {CURRENT_ROUNDING})"),
            _ => format!("{instruction}512_mask({all_lanes})"),
        };
        Some(self.operation(&format!("{}_from", tag(to)), (to, &[from]), |it| {
            format!("return ({})__builtin_ia32_{call};", it.ty(to))
        }))
    }

    /// The two instructions that halve the size of four lanes, for which gcc would use five.
    pub fn narrowing(&mut self, from: Type, to: Type) -> Option<String> {
        const EVEN_WORDS: u8 = 0b10_00_10_00;
        let are_integers = from.scalar.is_integer() && to.scalar.is_integer();
        let fits = are_integers && (from.lanes, from.bytes(), to.bytes()) == (4, 32, 16);
        (fits && self.is_gcc_with_avx2()).then_some(())?;
        Some(self.operation(&format!("{}_from", tag(to)), (to, &[from]), |it| {
            let floats = it.ty(Type { scalar: Scalar::F32, lanes: 8 });
            let halves =
                [0, 1].map(|at| format!("__builtin_ia32_vextractf128_ps256(({floats}){A}, {at})"));
            format!("return ({})__builtin_ia32_shufps({}, {EVEN_WORDS});", it.ty(to), list(halves))
        }))
    }

    fn is_gcc_with_avx2(&self) -> bool {
        IS_X86 && self.target.is_gcc() && self.target.width == Width::Bytes32
    }

    /// The type that x86 builtins take for integer lanes of this size, and their letter for it.
    pub fn builtin_integers(&mut self, ty: Type) -> (String, char) {
        let (element, letter) = match ty.scalar.bytes() {
            1 => ("char", 'b'),
            2 => ("short", 'w'),
            4 => ("int", 'd'),
            _ => ("long long", 'q'),
        };
        (self.prelude.vector_type(&format!("{letter}x{}", ty.lanes), element, ty.bytes()), letter)
    }

    pub fn any(&mut self, mask: Type) -> String {
        self.operation("any", (Type::BOOL, &[mask]), |it| {
            let as_lanes =
                |scalar: Scalar| Type { scalar, lanes: (mask.bytes() / scalar.bytes()) as u8 };
            let wide = if mask.bytes() == 32 { "256" } else { "" };
            if it.is_too_wide(mask) {
                let (halves, any) = (it.halves(mask), it.any(half(mask)));
                format!("{halves} {B} = {{ {A} }}; return {any}({B}.half[0] | {B}.half[1]);")
            } else if mask.bytes() < 16 {
                format!("return ({}){A} != 0;", scalar_type(Scalar::unsigned(mask.bytes())))
            } else if !IS_X86 {
                let words = as_lanes(Scalar::U64);
                let lanes: Vec<_> = (0..words.lanes).map(|lane| format!("{B}[{lane}]")).collect();
                let words = it.ty(words);
                format!("{words} {B} = ({words}){A}; return ({}) != 0;", lanes.join(" | "))
            } else if mask.bytes() == 64 {
                let (lanes, size) = it.builtin_integers(mask);
                format!("return __builtin_ia32_cvt{size}2mask512(({lanes}){A}) != 0;")
            } else if mask.scalar.bytes() >= 4 {
                let floats =
                    as_lanes(if mask.scalar.bytes() == 4 { Scalar::F32 } else { Scalar::F64 });
                let builtin = format!("__builtin_ia32_movmsk{}{wide}", packed(floats));
                format!("return {builtin}(({}){A}) != 0;", it.ty(floats))
            } else {
                let (bytes, _) = it.builtin_integers(as_lanes(Scalar::I8));
                format!("return __builtin_ia32_pmovmskb{}(({bytes}){A}) != 0;", mask.bytes() * 8)
            }
        })
    }

    /// It never touches `errno` for `sqrt`, whose inactive lanes may be negative.
    pub fn math(&mut self, function: MathFunction, ty: Type) -> String {
        self.operation(function.family, (ty, &[ty]), |it| {
            let rounding = ["floor", "ceil", "trunc"].iter().position(|&it| it == function.family);
            let rounding = rounding.filter(|_| IS_X86 && it.target.width > Width::Bytes16);
            match function.family {
                "fabs" | "abs" | "labs" | "llabs" => it.magnitude(ty),
                family if family != "sqrt" && rounding.is_none() => {
                    it.by_lanes(ty, |lane| format!("__builtin_{}({A}[{lane}])", function.name()))
                }
                _ if it.is_too_wide(ty) => {
                    let on_half = it.math(function, half(ty));
                    it.by_halves(&on_half, ty, &[ty])
                }
                _ if ty.bytes() < 16 => {
                    let full = ty.with_lanes(4);
                    let (on_full, full) = (it.math(function, full), it.ty(full));
                    let doubled = format!("({full}){{ {A}[0], {A}[1], {A}[0], {A}[1] }}");
                    let result = it.by_lanes(ty, |lane| format!("{B}[{lane}]"));
                    format!("{full} {B} = {on_full}({doubled}); {result}")
                }
                _ => rounding.map_or_else(|| it.square_root(ty), |mode| round(mode + 1, ty)),
            }
        })
    }

    fn magnitude(&mut self, ty: Type) -> String {
        let (value, bits, sign) = (self.ty(ty), self.ty(unsigned(ty)), ty.scalar.bytes() * 8 - 1);
        if ty.scalar.is_float() {
            format!("return ({value})(({bits}){A} & {:#x}U);", (1_u64 << sign) - 1)
        } else {
            format!(
                "{bits} {B} = ({bits})({A} >> {sign}); return ({value})((({bits}){A} ^ {B}) - {B});"
            )
        }
    }

    fn square_root(&self, ty: Type) -> String {
        let builtin = format!("__builtin_ia32_sqrt{}", packed(ty));
        match (self.target.compiler, ty.bytes()) {
            (Compiler::Clang(18..), _) => format!("return __builtin_elementwise_sqrt({A});"),
            _ if !IS_X86 => {
                let shape = if ty.scalar == Scalar::F32 { "4s" } else { "2d" };
                format!("__asm__(\"fsqrt %0.{shape}, %0.{shape}\" : \"+w\"({A})); return {A};")
            }
            (_, 16) => format!("return {builtin}({A});"),
            (_, 32) => format!("return {builtin}256({A});"),
            (Compiler::Clang(_), _) => format!("return {builtin}512({A}, {CURRENT_ROUNDING});"),
            (Compiler::Gcc(_), _) => {
                format!("return {builtin}512_mask({A}, {A}, -1, {CURRENT_ROUNDING});")
            }
        }
    }
}

/// Mode 1 rounds down, 2 up and 3 toward zero.
fn round(mode: usize, ty: Type) -> String {
    const NEVER_INEXACT: usize = 8;
    let (mode, lanes) = (mode | NEVER_INEXACT, packed(ty));
    match ty.bytes() {
        16 => format!("return __builtin_ia32_round{lanes}({A}, {mode});"),
        32 => format!("return __builtin_ia32_round{lanes}256({A}, {mode});"),
        _ => format!(
            "return __builtin_ia32_rndscale{lanes}_mask({A}, {mode}, {A}, -1, {CURRENT_ROUNDING});"
        ),
    }
}
