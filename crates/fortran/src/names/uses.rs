//! `USE` statements, and the modules that gfortran has built in.

use super::{Attribute, Constant, Meaning, Names, Scalar, Type, Variable};
use crate::syntax::text::{list, name, split_once};

/// Each with its names. Those of kinds have their values.
const INTRINSIC_MODULES: [(&str, &str); 5] = [
    (
        "iso_fortran_env",
        "real32=4 real64=8 int8=1 int16=2 int32=4 int64=8 atomic_int_kind atomic_logical_kind \
         character_kinds character_storage_size error_unit file_storage_size input_unit \
         integer_kinds iostat_end iostat_eor iostat_inquire_internal_unit logical_kinds \
         numeric_storage_size output_unit real128 real_kinds stat_failed_image stat_locked \
         stat_locked_other_image stat_stopped_image stat_unlocked",
    ),
    (
        "iso_c_binding",
        "c_float=4 c_double=8 c_float_complex=4 c_double_complex=8 c_int=4 c_long=8 c_size_t=8 \
         c_int32_t=4 c_int64_t=8 c_bool c_char c_float128 c_float128_complex c_int8_t c_int16_t \
         c_int128_t c_int_fast8_t c_int_fast16_t c_int_fast32_t c_int_fast64_t c_int_fast128_t \
         c_int_least8_t c_int_least16_t c_int_least32_t c_int_least64_t c_int_least128_t \
         c_intmax_t c_intptr_t c_long_double c_long_double_complex c_long_long c_ptrdiff_t \
         c_short c_signed_char",
    ),
    ("ieee_arithmetic", ""),
    ("ieee_exceptions", ""),
    ("ieee_features", ""),
];

pub struct Use<'a> {
    pub module: &'a str,
    pub is_only: bool,
    /// Each local name with the module's.
    pub items: Vec<(&'a str, &'a str)>,
}

impl<'a> Use<'a> {
    pub fn of(statement: &'a str) -> Option<Self> {
        let text = statement.strip_prefix("use")?;
        let (module, rest) = name(split_once(text, "::").map_or(text, |it| it.1))?;
        let only = rest.strip_prefix(",only:");
        let items = list(only.unwrap_or(rest.trim_start_matches(',')));
        let items = items.into_iter().map(|it| it.split_once("=>").unwrap_or((it, it))).collect();
        Some(Self { module, is_only: only.is_some(), items })
    }
}

pub fn intrinsic_module(name: &str) -> Option<Names> {
    let (_, names) = INTRINSIC_MODULES.iter().find(|it| it.0 == name)?;
    let entry = |item: &str| match item.split_once('=') {
        Some((name, kind)) => Some((name.into(), kind_parameter(kind.parse().ok()?))),
        None => Some((item.into(), Meaning::Unknown)),
    };
    names.split_whitespace().map(entry).collect()
}

fn kind_parameter(kind: i64) -> Meaning {
    let (ty, value) = (Type::Scalar(Scalar::Integer(4)), Some(Constant::Integer(kind)));
    let attributes = [Attribute::Parameter].into();
    Meaning::Variable(Variable { ty, value, attributes, ..Variable::default() }.into())
}
