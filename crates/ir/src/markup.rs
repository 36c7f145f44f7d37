//! A PARAC file as its text has it.
//!
//! A process may hold any C, and an `Opaque` statement hides what it calls and writes. So what
//! decides a variable's sharing, and what is needed to move a body to a function of its own, is
//! kept here by offsets in the preprocessed text. Every list is in the order of the text.

use crate::clauses::Clauses;
use crate::goals::Spawn;
use crate::layout::{Layout, Member};
use std::ops::Range;

/// Bytes of the preprocessed text.
pub type Bytes = Range<u32>;

pub fn encloses(outer: &Bytes, inner: &Bytes) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

#[derive(Clone, Debug, Default)]
pub struct Markup {
    pub variables: Vec<Variable>,
    pub routines: Vec<Routine>,
    pub constructs: Vec<Construct>,
    pub loops: Vec<SourceLoop>,
    pub accesses: Vec<Access>,
    pub calls: Vec<Call>,
    pub jumps: Vec<Jump>,
    pub spawns: Vec<Spawn>,
    /// Each `join;`.
    pub joins: Vec<Bytes>,
    pub guards: Vec<Guard>,
    /// Those of parameters and in blocks.
    pub declarations: Vec<Declaration>,
    /// Each `__func__` and its like.
    pub function_names: Vec<Bytes>,
    /// The structs and unions that the variables lead to.
    pub records: Vec<Vec<Member>>,
    /// Each name of a function other than as the callee of a call.
    pub function_values: Vec<Call>,
    pub ties: Vec<(u32, Tie)>,
    /// The keywords of the spawns with an argument or a result that holds a pointer.
    pub spawns_with_pointers: Vec<u32>,
}

/// Code that may reach memory in a way that its accesses do not show, or that needs it to be shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    /// A conversion or a union that makes a pointer of other data, or other data of a pointer.
    Disguise,
    Assembly,
    Atomic,
    /// A variable's `cleanup` attribute.
    Cleanup,
    Unparsed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VariableId(pub usize);

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// Its name in its first declaration.
    pub declared: Bytes,
    pub lifetime: Lifetime,
    pub class: Class,
    pub layout: Layout,
    pub is_common: bool,
    pub is_const: bool,
    /// Whether its bytes mean the same in another process: no pointer, and nothing atomic.
    pub is_plain: bool,
    pub is_volatile: bool,
    pub is_thread_local: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    Automatic,
    /// Declared `static` in a block.
    Static,
    /// With linkage.
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Integer,
    Pointer,
    Float,
    Double,
    /// Any other complete type.
    Aggregate,
    Incomplete,
}

impl Class {
    pub fn is_scalar(self) -> bool {
        !matches!(self, Self::Aggregate | Self::Incomplete)
    }
}

/// A function that the user's files define.
#[derive(Clone, Debug)]
pub struct Routine {
    pub name: String,
    /// From the end of the declaration before it.
    pub bytes: Bytes,
    /// With its braces.
    pub body: Bytes,
    pub parameters: Vec<VariableId>,
}

#[derive(Clone, Debug)]
pub struct Construct {
    pub kind: ConstructKind,
    pub keyword: Bytes,
    pub bytes: Bytes,
    /// What its parentheses hold. A `parallel_for` has its header in its loop.
    pub operands: Vec<Bytes>,
    pub clauses: Clauses,
    /// What its braces hold, or a loop's body.
    pub body: Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstructKind {
    Parallel,
    Processor,
    Lock,
    ParallelFor,
    InOrder,
    InTurn,
}

impl ConstructKind {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Parallel => "parallel",
            Self::Processor => "processor",
            Self::Lock => "lock",
            Self::ParallelFor => "parallel_for",
            Self::InOrder => "in_order",
            Self::InTurn => "in_turn",
        }
    }

    /// Whether its body becomes a function of its own.
    pub fn is_outlined(self) -> bool {
        matches!(self, Self::Processor | Self::ParallelFor | Self::InOrder)
    }
}

#[derive(Clone, Debug)]
pub struct SourceLoop {
    /// With the pragmas before it.
    pub bytes: Bytes,
    pub test: Option<Bytes>,
    pub body: Bytes,
    /// Those of a body in braces, and else the body.
    pub statements: Vec<Bytes>,
    pub form: LoopForm,
}

impl SourceLoop {
    pub fn is_goto(&self) -> bool {
        matches!(self.form, LoopForm::BackwardGoto)
    }
}

#[derive(Clone, Debug)]
pub enum LoopForm {
    /// Its header counts. Whether its body leaves the count alone is for the analysis to say.
    Counting(Counting),
    Conditional,
    /// From a label to a later `goto`, which is the body.
    BackwardGoto,
}

/// `for (init; counter comparison bound; counter += step)`, or `-=` when it counts down.
#[derive(Clone, Debug)]
pub struct Counting {
    pub counter: VariableId,
    /// With its `;`.
    pub init: Bytes,
    pub comparison: &'static str,
    pub bound: Bytes,
    pub direction: Direction,
    /// None for `++` and `--`.
    pub step: Option<Bytes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
}

/// One use of a variable, of a part of it, or of what a pointer points to.
#[derive(Clone, Debug)]
pub struct Access {
    pub root: Root,
    /// The variable's name, or the expression that gives the pointer.
    pub name: Bytes,
    pub action: Action,
    /// The lvalue that is read, written or locked.
    pub place: Bytes,
    /// Whether that is an integer or a pointer with an address.
    pub is_word: bool,
    /// The full expression or the declarator that holds it.
    pub statement: Bytes,
}

impl Access {
    /// One that is known by the variable's name alone.
    pub fn bare(variable: VariableId, name: Bytes, action: Action) -> Self {
        let (place, statement) = (name.clone(), name.clone());
        Self { root: Root::Named(variable), name, action, place, is_word: false, statement }
    }

    pub fn variable(&self) -> Option<VariableId> {
        match self.root {
            Root::Named(variable) => Some(variable),
            Root::Behind(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    Named(VariableId),
    /// Reached through a pointer, which may be a variable's value.
    Behind(Option<VariableId>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Only its type or its address matters.
    Inspect,
    Read,
    Write(Assignment),
    /// Its declaration gives it a value.
    Initialize,
    Lock,
    /// Its address is an argument of the call that starts at this offset.
    Pass {
        call: u32,
        position: usize,
        is_const: bool,
    },
    /// Its address is assigned to a pointer variable.
    Flow(VariableId),
    /// Its address goes where it is not followed.
    Escape,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    pub bytes: Bytes,
    /// `=`, `+=` and its like, `++` or `--`.
    pub operator: Bytes,
    pub value_is_used: bool,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub bytes: Bytes,
    /// Empty for a call through a pointer.
    pub name: String,
    pub target: CallTarget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallTarget {
    /// An index into [`Markup::routines`].
    Routine(usize),
    /// The C library, or a builtin.
    Library,
    /// One of `<parac.h>`.
    Runtime,
    Unseen,
}

#[derive(Clone, Debug)]
pub struct Jump {
    /// The keyword to show.
    pub word: Bytes,
    pub from: u32,
    /// The label; for `continue` the loop's body, for `break` the statement that it leaves, and
    /// for `return` no offset of the text.
    pub to: u32,
}

/// The test of an `if`, a `switch` or a loop, and what it governs.
#[derive(Clone, Debug)]
pub struct Guard {
    pub test: Bytes,
    pub scope: Bytes,
    pub repeats: bool,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    /// Without the final `;`.
    pub bytes: Bytes,
    pub scope: Bytes,
    /// Every ordinary name that it declares.
    pub names: Vec<String>,
    /// Empty unless it declares types, or variables without linkage.
    pub declarators: Vec<Declarator>,
    /// What is no part of the type: storage classes, initializers and some attributes.
    pub extras: Vec<Bytes>,
    pub register: Option<Bytes>,
    pub has_implicit_int: bool,
    /// `__auto_type`, and the initializer whose type it takes.
    pub deduced: Option<(Bytes, Bytes)>,
}

#[derive(Clone, Debug)]
pub struct Declarator {
    /// None for a typedef.
    pub variable: Option<VariableId>,
    pub name: Bytes,
    /// Where an initializer would go.
    pub end: u32,
    pub adjustment: Adjustment,
    pub extents: Vec<Extent>,
}

/// How a declared type differs from what the declarator spells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Adjustment {
    None,
    /// A parameter that is a pointer, though written as a function or with these brackets.
    Decays(Option<Bytes>),
    /// A parameter whose array type has a name.
    DecaysByName,
    /// The initializer gives the length, which goes at this offset.
    Length(u32, i64),
    /// The same for an array type that has a name.
    LengthByName(i64),
}

/// A variable extent of an array type.
#[derive(Clone, Debug)]
pub struct Extent {
    /// Between the brackets.
    pub bytes: Bytes,
    /// How many subscripts lead from the declared name to that array.
    pub depth: usize,
}

impl std::ops::Index<VariableId> for Markup {
    type Output = Variable;
    fn index(&self, id: VariableId) -> &Variable {
        &self.variables[id.0]
    }
}

/// The items of a sorted list that start in a range.
pub fn starting_in<'a, T>(list: &'a [T], bytes: &Bytes, start: impl Fn(&T) -> u32) -> &'a [T] {
    let index = |offset| list.partition_point(|it| start(it) < offset);
    &list[index(bytes.start)..index(bytes.end)]
}

impl Markup {
    pub fn accesses_in(&self, bytes: &Bytes) -> &[Access] {
        starting_in(&self.accesses, bytes, |it| it.name.start)
    }

    pub fn calls_in(&self, bytes: &Bytes) -> &[Call] {
        starting_in(&self.calls, bytes, |it| it.bytes.start)
    }

    pub fn constructs_in(&self, bytes: &Bytes) -> &[Construct] {
        starting_in(&self.constructs, bytes, |it| it.keyword.start)
    }

    pub fn spawns_in(&self, bytes: &Bytes) -> &[Spawn] {
        starting_in(&self.spawns, bytes, |it| it.bytes.start)
    }

    pub fn routine_at(&self, offset: u32) -> &Routine {
        &self.routines[self.routines.partition_point(|it| it.bytes.end <= offset)]
    }

    /// The part of a function that comes before an offset in it.
    pub fn leading_to(&self, offset: u32) -> Bytes {
        self.routine_at(offset).bytes.start..offset
    }

    /// The constructs whose bodies hold an offset, innermost first.
    pub fn around(&self, offset: u32) -> impl Iterator<Item = &Construct> {
        let earlier = self.constructs_in(&self.leading_to(offset));
        earlier.iter().rev().filter(move |it| it.body.contains(&offset))
    }

    pub fn innermost(&self, kind: ConstructKind, offset: u32) -> Option<&Construct> {
        self.around(offset).find(|it| it.kind == kind)
    }

    /// The declarations whose names hold at an offset, outermost first.
    pub fn in_scope(&self, offset: u32) -> impl DoubleEndedIterator<Item = &Declaration> {
        let earlier =
            starting_in(&self.declarations, &self.leading_to(offset), |it| it.bytes.start);
        earlier.iter().filter(move |it| it.scope.contains(&offset) && it.bytes.end <= offset)
    }

    /// Whether a later declaration hides, at an offset, the name that was declared at another.
    pub fn is_hidden(&self, name: &str, declared: u32, offset: u32) -> bool {
        let mut later = self.in_scope(offset).filter(|it| it.bytes.start > declared);
        later.any(|declaration| declaration.names.iter().any(|it| it == name))
    }

    /// Whether a variable has no linkage, and is declared before an offset.
    pub fn is_local_before(&self, id: VariableId, offset: u32) -> bool {
        self[id].lifetime != Lifetime::Global && self[id].declared.start < offset
    }

    /// The loop of a `parallel_for`.
    pub fn loop_of(&self, construct: &Construct) -> &SourceLoop {
        &starting_in(&self.loops, &construct.bytes, |it| it.bytes.start)[0]
    }
}
