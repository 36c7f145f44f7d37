//! C's types, as far as lowering needs them. Unlike libclang's, they know which variable holds
//! each extent of a variable-length array.

use crate::clang::{ClangType, Cursor, Shape};
use parac_ir::{Expr, Scalar, Type, VarId};
use std::rc::Rc;

/// A noun phrase for C that the IR does not model.
#[derive(Clone, Copy, Debug)]
pub struct Unmodelled(pub &'static str);

pub type Lowered<T> = Result<T, Unmodelled>;

/// The most scalars that an aggregate may have and still be moved one by one.
const MAX_SCALARS: usize = 32;

#[derive(Clone)]
pub enum CType<'t> {
    /// An arithmetic type or `void`.
    Scalar(Scalar),
    /// With the type of each part.
    Complex(Scalar),
    Pointer(Rc<Self>),
    Array(Rc<Self>, Extent),
    Record(ClangType<'t>),
    Unmodelled(Unmodelled),
}

#[derive(Clone, Copy)]
pub enum Extent {
    Fixed(i64),
    Held(VarId),
    /// Variable, and in no variable of ours.
    Unknown,
    /// Left out, as in `a[]`.
    Missing,
}

#[derive(Clone)]
pub struct Field<'t> {
    pub declaration: Cursor<'t>,
    pub offset: i64,
    pub ty: CType<'t>,
}

/// A scalar inside an aggregate.
pub struct Leaf {
    pub offset: i64,
    pub ty: Type,
}

impl<'t> CType<'t> {
    pub fn of(ty: ClangType<'t>) -> Self {
        let array = |element, extent| Self::Array(Self::of(element).into(), extent);
        match ty.shape() {
            _ if ty.is_volatile() => Self::unmodelled("a volatile access"),
            Shape::Scalar(scalar) => Self::Scalar(scalar),
            Shape::Pointer(target) => Self::of(target).pointer(),
            Shape::FixedArray(element, count) => array(element, Extent::Fixed(count)),
            Shape::VariableArray(element) => array(element, Extent::Unknown),
            Shape::IncompleteArray(element) => array(element, Extent::Missing),
            Shape::Record => Self::Record(ty),
            Shape::Function | Shape::FunctionWithoutPrototype => {
                Self::unmodelled("a use of a function's address")
            }
            Shape::Erroneous => Self::unmodelled("code that parac cannot parse"),
            Shape::Other(what) => ty.complex_part().map_or(Self::unmodelled(what), Self::Complex),
        }
    }

    /// The type of a parameter or a value, which libclang may give as an array or a function.
    pub fn of_value(ty: ClangType<'t>) -> Self {
        match ty.shape() {
            Shape::Function | Shape::FunctionWithoutPrototype => Self::of(ty).pointer(),
            _ => Self::of(ty).decayed(),
        }
    }

    pub fn unmodelled(what: &'static str) -> Self {
        Self::Unmodelled(Unmodelled(what))
    }

    pub fn pointer(self) -> Self {
        Self::Pointer(self.into())
    }

    pub fn decayed(self) -> Self {
        match self {
            Self::Array(element, _) => Self::Pointer(element),
            other => other,
        }
    }

    /// The IR's type for a value of this one.
    pub fn scalar(&self) -> Lowered<Type> {
        match self {
            Self::Scalar(scalar) => Ok(Type::of(*scalar)),
            Self::Pointer(_) => Ok(Type::PTR),
            Self::Array(..) | Self::Record(_) => Err(Unmodelled("an unusual use of an aggregate")),
            Self::Complex(_) => Err(Unmodelled("an unusual use of a pair of reals")),
            Self::Unmodelled(what) => Err(*what),
        }
    }

    /// Whether calls hand it over by its address.
    pub fn travels_in_memory(&self) -> bool {
        matches!(self, Self::Record(_) | Self::Complex(_))
    }

    pub fn target(&self) -> Lowered<&Self> {
        match self {
            Self::Pointer(target) => Ok(target),
            _ => Err(Unmodelled("an access through something that is not a pointer")),
        }
    }

    /// In bytes, as an `I64`.
    pub fn size(&self) -> Lowered<Expr> {
        const UNKNOWN: Unmodelled = Unmodelled("a use of a type whose size parac does not know");
        match self {
            // GNU C steps a `void *` by bytes.
            Self::Scalar(Scalar::Void) => Ok(Expr::long(1)),
            Self::Array(element, Extent::Fixed(count)) => Ok(Expr::long(*count) * element.size()?),
            Self::Array(element, Extent::Held(count)) => Ok(Expr::index(*count) * element.size()?),
            Self::Array(..) => Err(UNKNOWN),
            Self::Complex(part) => Ok(Expr::long(2 * part.bytes())),
            Self::Record(record) => record.size().map(Expr::long).ok_or(UNKNOWN),
            _ => Ok(Expr::long(self.scalar()?.bytes())),
        }
    }

    pub fn constant_size(&self) -> Option<i64> {
        self.size().ok()?.as_int()
    }

    /// Every scalar in a value of this type, in the order of their addresses.
    pub fn leaves(&self) -> Lowered<Vec<Leaf>> {
        let mut leaves = Vec::new();
        self.add_leaves(0, &mut leaves).map(|()| leaves)
    }

    fn add_leaves(&self, offset: i64, leaves: &mut Vec<Leaf>) -> Lowered<()> {
        const LARGE: Unmodelled = Unmodelled("a copy or initialization of a large struct or array");
        match self {
            Self::Array(element, Extent::Fixed(count)) => {
                let stride = element.constant_size().filter(|&it| it > 0).ok_or(LARGE)?;
                (0..*count).try_for_each(|i| element.add_leaves(offset + i * stride, leaves))
            }
            Self::Record(record) if record.is_union() => {
                Err(Unmodelled("a copy or initialization of a whole union"))
            }
            Self::Record(record) => Field::all(*record)
                .iter()
                .try_for_each(|field| field.ty.add_leaves(offset + field.offset, leaves)),
            Self::Complex(part) => [0, part.bytes()]
                .into_iter()
                .try_for_each(|at| Self::Scalar(*part).add_leaves(offset + at, leaves)),
            _ if leaves.len() == MAX_SCALARS => Err(LARGE),
            _ => self.scalar().map(|ty| leaves.push(Leaf { offset, ty })),
        }
    }
}

impl<'t> Field<'t> {
    pub fn all(record: ClangType<'t>) -> Vec<Self> {
        record.fields().into_iter().map(|field| Self::new(record, field)).collect()
    }

    /// A member of the record, or of an anonymous record inside it.
    pub fn find(record: ClangType<'t>, wanted: Cursor<'t>) -> Option<Self> {
        let fields = record.fields();
        if fields.contains(&wanted) {
            return Some(Self::new(record, wanted));
        }
        fields.into_iter().filter(|field| field.ty().is_anonymous_record()).find_map(|field| {
            let outer = Self::new(record, field);
            let CType::Record(anonymous) = outer.ty else { return None };
            let inner = Self::find(anonymous, wanted)?;
            Some(Self { offset: outer.offset + inner.offset, ..inner })
        })
    }

    fn new(record: ClangType<'t>, declaration: Cursor<'t>) -> Self {
        let ty = declaration.ty();
        let needed = ty.alignment().unwrap_or(1);
        let offset = declaration.field_offset();
        let ty = match offset {
            _ if declaration.is_bit_field() => CType::unmodelled("a bit-field"),
            Some(at) if at % needed == 0 && record.alignment() >= Some(needed) => CType::of(ty),
            _ => CType::unmodelled("a member of a packed struct"),
        };
        Self { declaration, offset: offset.unwrap_or(0), ty }
    }
}
