//! The statements that test values. They find the index in `__parac_i`, operands in `__parac_l` and
//! `__parac_r`, and the result in `__parac_v`. Their comparisons raise no floating-point flag.

use crate::code::string_literal;
use parac_ir::check::{
    Arithmetic, Check, Conversion, Extent, Float, Operation, Operator, Pole, Reach,
};

/// The arguments with which every report begins.
pub fn place(check: &Check) -> String {
    let what = check.quotation.as_deref().map_or("0".to_owned(), string_literal);
    format!("{}, {}, {what}", string_literal(&check.file), check.line)
}

fn rarely(condition: &str, statement: &str) -> String {
    format!("if (__builtin_expect({condition}, 0)) {statement}")
}

pub fn index(place: &str, extent: &Extent, reach: Reach) -> String {
    let end = i64::from(reach == Reach::End);
    let (array, bytes) = match extent {
        Extent::Fixed(count) => {
            let outside = format!("(unsigned long)__parac_i >= {}UL", count + end);
            return rarely(&outside, &bad_index(place, &count.to_string(), end));
        }
        Extent::OfType(array) => (array, format!("sizeof({array})")),
        Extent::Block { block, pointer } => (pointer, format!("__parac_size{block}")),
    };
    // Only the report divides.
    let element = format!("sizeof({array}[0])");
    let outside = format!(
        "__parac_i < 0 || __builtin_mul_overflow(__parac_i + {}UL, {element}, &__parac_n) \
         || __parac_n > {bytes}",
        1 - end
    );
    let report = bad_index(place, &format!("{bytes} / {element}"), end);
    format!("unsigned long __parac_n; {}", rarely(&outside, &format!("if ({element}) {report}")))
}

fn bad_index(place: &str, extent: &str, end: i64) -> String {
    format!("__parac_i = __parac_bad_index({place}, __parac_i, {extent}, {end});")
}

/// Declares and computes the result.
pub fn operation(place: &str, operation: &Operation) -> String {
    let (operator, after_fault) = match operation.operator {
        Operator::Add => ('+', ""),
        Operator::Subtract => ('-', ""),
        Operator::Multiply => ('*', ""),
        Operator::Divide => ('/', "__parac_r ? __parac_l : 0"),
        Operator::Remainder => ('%', "__parac_r ? 0 : __parac_l"),
    };
    let value = format!("__parac_l {operator} __parac_r");
    if operation.arithmetic == Arithmetic::Float {
        let pole = if operation.operator == Operator::Divide { "__parac_r == 0" } else { "0" };
        let test = finite(place, pole, "__parac_v", "__parac_l, __parac_r, 0");
        return format!("__auto_type __parac_v = {value}; {test}");
    }
    let least = "(__parac_t)-2 * ((__parac_t)1 << (sizeof(__parac_t) * 8 - 2))";
    let faults = format!(
        "!__parac_r || ((__parac_t)-1 < 0 && (__parac_t)__parac_r == -1 && __parac_l == {least})"
    );
    let report =
        format!("{{ __parac_bad_division({place}, !__parac_r); __parac_v = {after_fault}; }}");
    format!(
        "typedef __typeof__({value}) __parac_t; __parac_t __parac_v; {} else __parac_v = {value};",
        rarely(&faults, &report)
    )
}

pub fn conversion(place: &str, conversion: Conversion) -> String {
    let (from, to) = match conversion {
        Conversion::Narrow(to) => {
            return finite(place, "0", &format!("({})__parac_v", name(to)), "__parac_v, 0, 0");
        }
        Conversion::Truncate(from, to) => (from, to),
    };
    let (suffix, digits) = match from {
        Float::Single => ("f", 24),
        Float::Double => ("", 53),
        Float::Long => ("L", 64),
    };
    let bits = to.bytes() * 8 - i64::from(to.is_signed());
    let above = 1i128 << bits;
    let least = if to.is_signed() { -above } else { 0 };
    // Where `least - 1` is not a value of the type, nothing lies between it and `least`.
    let (comparison, bound) = if least == 0 || bits < digits {
        ("isgreater", least - 1)
    } else {
        ("isgreaterequal", least)
    };
    let outside = format!(
        "!(__builtin_{comparison}(__parac_v, {bound}.0{suffix}) \
         && __builtin_isless(__parac_v, {above}.0{suffix}))"
    );
    rarely(&outside, &format!("__parac_bad_truncation({place});"))
}

pub fn arguments(types: &[Float]) -> String {
    types.iter().enumerate().map(|(at, &ty)| format!("{} __parac_a{at}; ", name(ty))).collect()
}

pub fn call(place: &str, arguments: usize, pole: Pole) -> String {
    let pole = match pole {
        Pole::Always => "1",
        Pole::AtZero if arguments > 0 => "__parac_a0 == 0",
        Pole::AtZero | Pole::Never => "0",
    };
    let operand = |at| if at < arguments { format!("__parac_a{at}") } else { "0".to_owned() };
    finite(place, pole, "__parac_v", &[0, 1, 2].map(operand).join(", "))
}

fn finite(place: &str, pole: &str, result: &str, operands: &str) -> String {
    let report = format!("__parac_not_finite({place}, {pole}, {result}, {operands});");
    rarely(&format!("!__builtin_isfinite({result})"), &report)
}

fn name(ty: Float) -> &'static str {
    match ty {
        Float::Single => "float",
        Float::Double => "double",
        Float::Long => "long double",
    }
}
