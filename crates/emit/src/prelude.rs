//! The types and small functions that generated code uses. Each is defined on its first use.

use crate::code::{Code, declare};
use crate::target::Target;
use parac_ir::{BinaryOp, Scalar, Type};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Prelude {
    defined: BTreeSet<String>,
    pub text: String,
    /// Whether the program may read the same bytes as two types.
    pub mixes_types: bool,
}

pub fn scalar_type(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Void => "void",
        Scalar::Bool => "_Bool",
        Scalar::I8 => "signed char",
        Scalar::I16 => "short",
        Scalar::I32 => "int",
        Scalar::I64 => "long",
        Scalar::U8 => "unsigned char",
        Scalar::U16 => "unsigned short",
        Scalar::U32 => "unsigned",
        Scalar::U64 => "unsigned long",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        Scalar::Ptr => "char *",
    }
}

/// A word for a type, such as `f64x4`.
pub fn tag(ty: Type) -> String {
    let scalar = format!("{:?}", ty.scalar).to_lowercase();
    if ty.is_vector() { format!("{scalar}x{}", ty.lanes) } else { scalar }
}

/// The parameters of every small function, in order.
pub const OPERANDS: [&str; 3] = ["__parac_a", "__parac_b", "__parac_c"];

impl Prelude {
    /// Gives back the name. What the definition uses comes before it.
    pub fn define(&mut self, name: String, make: impl FnOnce(&mut Self, &str) -> String) -> String {
        if self.defined.insert(name.clone()) {
            let definition = make(self, &name);
            self.text.extend([&definition, "\n"]);
        }
        name
    }

    pub fn value_type(&mut self, ty: Type) -> String {
        if !ty.is_vector() {
            return scalar_type(ty.scalar).to_owned();
        }
        self.vector_type(&tag(ty), scalar_type(ty.scalar), ty.bytes())
    }

    pub fn vector_type(&mut self, tag: &str, element: &str, bytes: i64) -> String {
        self.define(format!("__parac_{tag}"), |_, name| {
            format!("typedef {element} {name} __attribute__((__vector_size__({bytes})));")
        })
    }

    /// The type through which a value is loaded and stored. Scalars keep their own, so that the
    /// compiler can still tell a `double` from an `int`.
    pub fn memory_type(&mut self, ty: Type) -> String {
        if ty.is_vector() || ty == Type::PTR || self.mixes_types {
            self.aliasing_type(ty)
        } else {
            self.value_type(ty)
        }
    }

    /// A type that reaches a value however the user declared it, aligned like one lane.
    pub fn aliasing_type(&mut self, ty: Type) -> String {
        self.define(format!("__parac_{}_in_memory", tag(ty)), |prelude, name| {
            let (declared, bytes) = (declare(&prelude.value_type(ty), name), ty.scalar.bytes());
            format!("typedef {declared} __attribute__((__aligned__({bytes}), __may_alias__));")
        })
    }

    /// The name of an inline function of the `OPERANDS`. `body` gives its statements.
    pub fn operation(
        &mut self,
        target: Target,
        name: &str,
        (result, operands): (Type, &[Type]),
        body: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let is_scalar = !result.is_vector() && !operands.iter().any(|ty| ty.is_vector());
        let target = if is_scalar { target.at_baseline() } else { target };
        let name = match target.width {
            width if width == target.baseline => format!("__parac_{name}"),
            width => format!("__parac_{name}_w{}", width.bytes()),
        };
        self.define(name, |prelude, name| {
            let parameters = operands.iter().zip(OPERANDS);
            let parameters = parameters.map(|(&ty, name)| declare(&prelude.value_type(ty), name));
            let head = Code::call(name, parameters).to_string();
            let head = declare(&prelude.value_type(result), &head);
            format!("{} {head}\n{{ {} }}", target.inlined(), body(prelude))
        })
    }

    /// The function for one of the operations on bounds, which C lacks.
    pub fn bound_operation(&mut self, target: Target, op: BinaryOp) -> String {
        let [a, b, c] = OPERANDS;
        let most = BinaryOp::SATURATED;
        let (name, body) = match op {
            BinaryOp::Min => ("min", format!("return {a} < {b} ? {a} : {b};")),
            BinaryOp::Max => ("max", format!("return {a} > {b} ? {a} : {b};")),
            BinaryOp::FloorDiv => ("floor_div", format!("return {a} / {b} - ({a} % {b} < 0);")),
            _ => (
                "saturating_mul",
                format!(
                    "long {c};\n  \
                     if (__builtin_mul_overflow({a}, {b}, &{c})) \
                     return ({a} < 0) == ({b} < 0) ? {most}L : -{most}L;\n  \
                     return {c} > {most}L ? {most}L : {c} < -{most}L ? -{most}L : {c};"
                ),
            ),
        };
        self.operation(target, name, (Type::I64, &[Type::I64; 2]), |_| body)
    }

    /// The function that gives a machine fact, by the runtime's number for it.
    pub fn fact(&mut self, target: Target) -> String {
        let [which, known, _] = OPERANDS;
        self.operation(target, "fact", (Type::I64, &[Type::I64]), |_| {
            format!(
                "long {known} = __atomic_load_n(&__parac_facts_3[{which}], 0);\n  \
                 return {known} ? {known} : __parac_find_fact_3({which});"
            )
        })
    }
}
