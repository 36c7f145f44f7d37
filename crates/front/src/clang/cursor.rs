//! Declarations, statements and expressions.

use super::{ClangType, Location, Tree, take_string};
use clang_sys::*;
use std::marker::PhantomData;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Function,
    Variable,
    Parameter,
    Typedef,
    Enumerator,
    AsmLabel,
    /// The field that a designator names.
    FieldName,

    Name,
    Member,
    Subscript,
    Call,
    /// An integer, floating or character literal.
    Number,
    /// A literal such as `1.0i`, around its number.
    Imaginary,
    String,
    Parentheses,
    Unary,
    Binary,
    CompoundAssignment,
    Conditional,
    Cast,
    CompoundLiteral,
    InitializerList,
    StatementExpression,
    /// `sizeof` or `_Alignof`.
    Measure,
    Generic,
    /// Implicit conversions, designators, most builtins, and much else.
    OtherExpression,

    Compound,
    Declarations,
    If,
    Switch,
    For,
    While,
    Do,
    Label,
    /// `case` or `default`.
    Case,
    Goto,
    ComputedGoto,
    Break,
    Continue,
    Return,
    Asm,
    Empty,
    /// A statement with attributes or loop pragmas.
    Attributed,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StorageClass {
    Unstated,
    Register,
    Static,
    Extern,
}

pub enum Constant {
    Int(i64),
    Float(f64),
}

#[derive(Clone, Copy)]
pub struct Cursor<'t>(CXCursor, PhantomData<&'t Tree>);

impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: the tree is alive.
        unsafe { clang_equalCursors(self.0, other.0) != 0 }
    }
}

impl<'t> Cursor<'t> {
    pub(super) fn new(raw: CXCursor) -> Self {
        Self(raw, PhantomData)
    }

    /// Calls one of libclang's queries, each of which accepts a cursor of any kind.
    fn ask<T>(self, query: unsafe fn(CXCursor) -> T) -> T {
        // SAFETY: the tree is alive, and the library is current on this thread.
        unsafe { query(self.0) }
    }

    fn related(self, query: unsafe fn(CXCursor) -> CXCursor) -> Option<Self> {
        Some(Self::new(self.ask(query))).filter(|it| it.ask(clang_Cursor_isNull) == 0)
    }

    pub fn kind(self) -> Kind {
        match self.0.kind {
            CXCursor_FunctionDecl => Kind::Function,
            CXCursor_VarDecl => Kind::Variable,
            CXCursor_ParmDecl => Kind::Parameter,
            CXCursor_TypedefDecl => Kind::Typedef,
            CXCursor_EnumConstantDecl => Kind::Enumerator,
            CXCursor_AsmLabelAttr => Kind::AsmLabel,
            CXCursor_MemberRef => Kind::FieldName,
            CXCursor_DeclRefExpr => Kind::Name,
            CXCursor_MemberRefExpr => Kind::Member,
            CXCursor_ArraySubscriptExpr => Kind::Subscript,
            CXCursor_CallExpr => Kind::Call,
            CXCursor_IntegerLiteral
            | CXCursor_FloatingLiteral
            | CXCursor_CharacterLiteral
            | CXCursor_CXXBoolLiteralExpr => Kind::Number,
            CXCursor_ImaginaryLiteral => Kind::Imaginary,
            CXCursor_StringLiteral => Kind::String,
            CXCursor_ParenExpr => Kind::Parentheses,
            CXCursor_UnaryOperator => Kind::Unary,
            CXCursor_BinaryOperator => Kind::Binary,
            CXCursor_CompoundAssignOperator => Kind::CompoundAssignment,
            CXCursor_ConditionalOperator => Kind::Conditional,
            CXCursor_CStyleCastExpr => Kind::Cast,
            CXCursor_CompoundLiteralExpr => Kind::CompoundLiteral,
            CXCursor_InitListExpr => Kind::InitializerList,
            CXCursor_StmtExpr => Kind::StatementExpression,
            CXCursor_UnaryExpr => Kind::Measure,
            CXCursor_GenericSelectionExpr => Kind::Generic,
            CXCursor_CompoundStmt => Kind::Compound,
            CXCursor_DeclStmt => Kind::Declarations,
            CXCursor_IfStmt => Kind::If,
            CXCursor_SwitchStmt => Kind::Switch,
            CXCursor_ForStmt => Kind::For,
            CXCursor_WhileStmt => Kind::While,
            CXCursor_DoStmt => Kind::Do,
            CXCursor_LabelStmt => Kind::Label,
            CXCursor_CaseStmt | CXCursor_DefaultStmt => Kind::Case,
            CXCursor_GotoStmt => Kind::Goto,
            CXCursor_IndirectGotoStmt => Kind::ComputedGoto,
            CXCursor_BreakStmt => Kind::Break,
            CXCursor_ContinueStmt => Kind::Continue,
            CXCursor_ReturnStmt => Kind::Return,
            CXCursor_AsmStmt | CXCursor_MSAsmStmt => Kind::Asm,
            CXCursor_NullStmt => Kind::Empty,
            CXCursor_UnexposedStmt => Kind::Attributed,
            _ if self.is_expression() => Kind::OtherExpression,
            _ => Kind::Other,
        }
    }

    pub fn is_expression(self) -> bool {
        (CXCursor_UnexposedExpr..CXCursor_UnexposedStmt).contains(&self.0.kind)
    }

    pub fn children(self) -> Vec<Self> {
        extern "C" fn push(child: CXCursor, _: CXCursor, list: CXClientData) -> CXChildVisitResult {
            // SAFETY: `list` is the vector below, which nothing else borrows during the visit.
            unsafe { &mut *list.cast::<Vec<Cursor>>() }.push(Cursor::new(child));
            CXChildVisit_Continue
        }
        let mut list: Vec<Self> = Vec::new();
        // SAFETY: the tree is alive, and `push` gets the type that it expects.
        unsafe { clang_visitChildren(self.0, push, (&raw mut list).cast()) };
        list
    }

    pub fn name(self) -> String {
        // SAFETY: the string is fresh.
        unsafe { take_string(self.ask(clang_getCursorSpelling)) }
    }

    /// An array or function parameter, and what is computed from it, has the type as written.
    pub fn ty(self) -> ClangType<'t> {
        ClangType::new(self.ask(clang_getCursorType))
    }

    pub fn result_type(self) -> ClangType<'t> {
        ClangType::new(self.ask(clang_getCursorResultType))
    }

    pub(super) fn enum_integer_type(self) -> ClangType<'t> {
        ClangType::new(self.ask(clang_getEnumDeclIntegerType))
    }

    /// Of a declaration, where its name is.
    pub fn location(self) -> Location<'t> {
        Location::new(self.ask(clang_getCursorLocation))
    }

    /// The start of the first token and the end of the last.
    pub fn extent(self) -> [Location<'t>; 2] {
        let range = self.ask(clang_getCursorExtent);
        // SAFETY: the tree is alive.
        unsafe { [clang_getRangeStart(range), clang_getRangeEnd(range)] }.map(Location::new)
    }

    pub fn referenced(self) -> Option<Self> {
        self.related(clang_getCursorReferenced)
    }

    /// The first declaration of the same thing.
    pub fn canonical(self) -> Self {
        Self::new(self.ask(clang_getCanonicalCursor))
    }

    pub fn is_thread_local(self) -> bool {
        self.ask(clang_getCursorTLSKind) != CXTLS_None
    }

    pub fn initializer(self) -> Option<Self> {
        self.related(clang_Cursor_getVarDeclInitializer)
    }

    pub fn parameters(self) -> Vec<Self> {
        let count = self.ask(clang_Cursor_getNumArguments).max(0) as u32;
        // SAFETY: the tree is alive, and the index is in range.
        (0..count).map(|i| Self::new(unsafe { clang_Cursor_getArgument(self.0, i) })).collect()
    }

    pub fn storage_class(self) -> StorageClass {
        match self.ask(clang_Cursor_getStorageClass) {
            CX_SC_Register => StorageClass::Register,
            CX_SC_Static => StorageClass::Static,
            CX_SC_Extern => StorageClass::Extern,
            _ => StorageClass::Unstated,
        }
    }

    pub fn has_linkage(self) -> bool {
        self.ask(clang_getCursorLinkage) > CXLinkage_NoLinkage
    }

    pub fn has_external_linkage(self) -> bool {
        self.ask(clang_getCursorLinkage) == CXLinkage_External
    }

    pub fn has_default_visibility(self) -> bool {
        self.ask(clang_getCursorVisibility) == CXVisibility_Default
    }

    pub fn is_definition(self) -> bool {
        self.ask(clang_isCursorDefinition) != 0
    }

    pub fn is_invalid_declaration(self) -> bool {
        self.ask(clang_isInvalidDeclaration) != 0
    }

    pub fn is_inline(self) -> bool {
        self.ask(clang_Cursor_isFunctionInlined) != 0
    }

    pub fn is_variadic(self) -> bool {
        self.ask(clang_Cursor_isVariadic) != 0
    }

    pub fn is_bit_field(self) -> bool {
        self.ask(clang_Cursor_isBitField) != 0
    }

    pub(super) fn is_anonymous_record(self) -> bool {
        self.ask(clang_Cursor_isAnonymousRecordDecl) != 0
    }

    pub(super) fn is_union(self) -> bool {
        self.0.kind == CXCursor_UnionDecl
    }

    /// In bytes from the start of the record that directly holds the field.
    pub fn field_offset(self) -> Option<i64> {
        Some(self.ask(clang_Cursor_getOffsetOfField)).filter(|&bits| bits >= 0).map(|bits| bits / 8)
    }

    /// The value of a constant expression. Side effects are ignored, not refused.
    pub fn evaluate(self) -> Option<Constant> {
        let result = Some(self.ask(clang_Cursor_Evaluate)).filter(|it| !it.is_null())?;
        // SAFETY: the result is read as the kind that it has, then freed once.
        unsafe {
            let constant = match clang_EvalResult_getKind(result) {
                CXEval_Int => Some(Constant::Int(clang_EvalResult_getAsLongLong(result))),
                CXEval_Float => Some(Constant::Float(clang_EvalResult_getAsDouble(result))),
                _ => None,
            };
            clang_EvalResult_dispose(result);
            constant
        }
    }
}
