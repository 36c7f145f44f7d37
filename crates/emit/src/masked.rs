//! Loads and stores of some lanes of a vector, which must not touch the memory of the others.

use crate::prelude::{OPERANDS, scalar_type};
use crate::target::IS_X86;
use crate::vector::{Vectors, packed};
use parac_ir::{Scalar, Type, Width};

const ADDRESS: &str = OPERANDS[0];
const MASK: &str = OPERANDS[1];
const VALUE: &str = OPERANDS[2];

/// What x86's builtins want, which take lanes of any kind as floating-point ones.
struct Instruction {
    floats: String,
    ending: &'static str,
    mask: String,
}

impl Vectors<'_> {
    fn instruction(&mut self, ty: Type) -> Option<Instruction> {
        let fits = ty.scalar.bytes() >= 4 && ty.bytes() >= 16 && !self.is_too_wide(ty);
        (IS_X86 && fits && self.target.width > Width::Bytes16).then_some(())?;
        let floats =
            Type { scalar: if ty.scalar.bytes() == 4 { Scalar::F32 } else { Scalar::F64 }, ..ty };
        let (integers, size) = self.builtin_integers(ty);
        let mask = match ty.bytes() {
            64 => format!("__builtin_ia32_cvt{size}2mask512(({integers}){MASK})"),
            _ => format!("({integers}){MASK}"),
        };
        Some(Instruction { floats: self.ty(floats), ending: packed(floats), mask })
    }

    pub fn masked_load(&mut self, ty: Type) -> String {
        let name = format!("load_{:?}_where", ty.scalar).to_lowercase();
        self.operation(&name, (ty, &[Type::PTR, ty.truth()]), |it| {
            let Some(Instruction { floats, ending, mask }) = it.instruction(ty) else {
                let element = scalar_type(ty.scalar);
                return it.by_lanes(ty, |at| {
                    format!("{MASK}[{at}] ? (({element} *){ADDRESS})[{at}] : 0")
                });
            };
            let call = match ty.bytes() {
                64 => {
                    format!("loadu{ending}512_mask((void *){ADDRESS}, ({floats}){{ 0 }}, {mask})")
                }
                32 => format!("maskload{ending}256((void *){ADDRESS}, {mask})"),
                _ => format!("maskload{ending}((void *){ADDRESS}, {mask})"),
            };
            format!("return ({})__builtin_ia32_{call};", it.ty(ty))
        })
    }

    pub fn masked_store(&mut self, ty: Type) -> String {
        self.operation("store_where", (Type::VOID, &[Type::PTR, ty.truth(), ty]), |it| {
            let Some(Instruction { floats, ending, mask }) = it.instruction(ty) else {
                let element = scalar_type(ty.scalar);
                let lane = |at| {
                    format!("if ({MASK}[{at}]) (({element} *){ADDRESS})[{at}] = {VALUE}[{at}]; ")
                };
                return (0..ty.lanes).map(lane).collect();
            };
            let call = match ty.bytes() {
                64 => {
                    format!("storeu{ending}512_mask((void *){ADDRESS}, ({floats}){VALUE}, {mask})")
                }
                32 => format!("maskstore{ending}256((void *){ADDRESS}, {mask}, ({floats}){VALUE})"),
                _ => format!("maskstore{ending}((void *){ADDRESS}, {mask}, ({floats}){VALUE})"),
            };
            format!("__builtin_ia32_{call};")
        })
    }
}
