//! Types as libclang has them.

use super::{Cursor, Tree, take_string};
use clang_sys::*;
use parac_ir::Scalar;
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct ClangType<'t>(CXType, PhantomData<&'t Tree>);

/// The outermost level of a type, with typedefs resolved.
pub enum Shape<'t> {
    /// Any arithmetic type that the IR has, or `void`.
    Scalar(Scalar),
    Pointer(ClangType<'t>),
    FixedArray(ClangType<'t>, i64),
    VariableArray(ClangType<'t>),
    IncompleteArray(ClangType<'t>),
    Record,
    Function,
    FunctionWithoutPrototype,
    /// The type of an expression that holds an error.
    Erroneous,
    /// With a noun phrase for a use of it.
    Other(&'static str),
}

impl<'t> ClangType<'t> {
    pub(super) fn new(raw: CXType) -> Self {
        Self(raw, PhantomData)
    }

    /// Calls one of libclang's queries, each of which accepts a type of any kind.
    fn ask<T>(self, query: unsafe fn(CXType) -> T) -> T {
        // SAFETY: the tree is alive, and the library is current on this thread.
        unsafe { query(self.0) }
    }

    fn canonical(self) -> Self {
        Self::new(self.ask(clang_getCanonicalType))
    }

    fn declaration(self) -> Cursor<'t> {
        Cursor::new(self.canonical().ask(clang_getTypeDeclaration))
    }

    pub fn shape(self) -> Shape<'t> {
        let ty = self.canonical();
        let element = || Self::new(ty.ask(clang_getArrayElementType));
        let bytes = || ty.ask(clang_Type_getSizeOf);
        match ty.0.kind {
            CXType_Void => Shape::Scalar(Scalar::Void),
            CXType_Bool => Shape::Scalar(Scalar::Bool),
            CXType_Char_U | CXType_UChar | CXType_UShort | CXType_UInt | CXType_ULong
            | CXType_ULongLong => Shape::Scalar(Scalar::unsigned(bytes())),
            CXType_Char_S | CXType_SChar | CXType_Short | CXType_Int | CXType_Long
            | CXType_LongLong => Shape::Scalar(Scalar::signed(bytes())),
            CXType_Float => Shape::Scalar(Scalar::F32),
            CXType_Double => Shape::Scalar(Scalar::F64),
            CXType_Enum => ty.declaration().enum_integer_type().shape(),
            CXType_Pointer => Shape::Pointer(Self::new(ty.ask(clang_getPointeeType))),
            CXType_ConstantArray => Shape::FixedArray(element(), ty.ask(clang_getArraySize)),
            CXType_VariableArray => Shape::VariableArray(element()),
            CXType_IncompleteArray => Shape::IncompleteArray(element()),
            CXType_Record => Shape::Record,
            CXType_FunctionProto => Shape::Function,
            CXType_FunctionNoProto => Shape::FunctionWithoutPrototype,
            CXType_Dependent => Shape::Erroneous,
            CXType_LongDouble => Shape::Other("a long double"),
            CXType_Complex => Shape::Other("a complex number of an unusual type"),
            CXType_Int128 | CXType_UInt128 => Shape::Other("a 128-bit integer"),
            CXType_Float128 => Shape::Other("a 128-bit float"),
            CXType_Vector | CXType_ExtVector => Shape::Other("a vector type"),
            CXType_Atomic => Shape::Other("an atomic access"),
            _ => Shape::Other("a value of an unusual type"),
        }
    }

    /// As it is written, with its typedef names.
    pub fn spelling(self) -> String {
        // SAFETY: the string is fresh.
        unsafe { take_string(self.ask(clang_getTypeSpelling)) }
    }

    /// The type of each part, if it is a complex `float` or `double`.
    pub fn complex_part(self) -> Option<Scalar> {
        let ty = Some(self.canonical()).filter(|it| it.0.kind == CXType_Complex)?;
        match Self::new(ty.ask(clang_getElementType)).shape() {
            Shape::Scalar(part) if part.is_float() => Some(part),
            _ => None,
        }
    }

    pub fn is_long_double(self) -> bool {
        self.canonical().0.kind == CXType_LongDouble
    }

    pub fn is_128_bit_integer(self) -> bool {
        matches!(self.canonical().0.kind, CXType_Int128 | CXType_UInt128)
    }

    pub fn is_volatile(self) -> bool {
        self.canonical().ask(clang_isVolatileQualifiedType) != 0
    }

    pub fn is_const(self) -> bool {
        self.canonical().ask(clang_isConstQualifiedType) != 0
    }

    pub fn is_restrict(self) -> bool {
        self.canonical().ask(clang_isRestrictQualifiedType) != 0
    }

    pub fn is_union(self) -> bool {
        self.declaration().is_union()
    }

    /// Whether this is a struct or union whose members count as those of the record around it.
    pub fn is_anonymous_record(self) -> bool {
        self.declaration().is_anonymous_record()
    }

    pub fn is_same_record(self, other: Self) -> bool {
        self.declaration() == other.declaration()
    }

    pub fn size(self) -> Option<i64> {
        Some(self.ask(clang_Type_getSizeOf)).filter(|&bytes| bytes >= 0)
    }

    pub fn alignment(self) -> Option<i64> {
        Some(self.ask(clang_Type_getAlignOf)).filter(|&bytes| bytes > 0)
    }

    pub fn fields(self) -> Vec<Cursor<'t>> {
        extern "C" fn push(field: CXCursor, list: CXClientData) -> CXVisitorResult {
            // SAFETY: `list` is the vector below, which nothing else borrows during the visit.
            unsafe { &mut *list.cast::<Vec<Cursor>>() }.push(Cursor::new(field));
            CXVisit_Continue
        }
        let mut list: Vec<Cursor<'t>> = Vec::new();
        // SAFETY: the tree is alive, and `push` gets the type that it expects.
        unsafe { clang_Type_visitFields(self.canonical().0, push, (&raw mut list).cast()) };
        list
    }
}
