//! Files, functions, and the regions cut out of them.

use crate::outline::SourceStatement;
use crate::{Block, Expr, Passing, Precedence, Span, StmtKind, Symbols, Type, VarId, Word};
use std::collections::{BTreeMap, BTreeSet};

/// One preprocessed source file, or several as the linker joins them.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// The user's files, as the line markers name them.
    pub files: Vec<String>,
    /// The functions that the user's files define.
    pub functions: Vec<Function>,
    /// Whether the file names a function that reads floating-point flags or enables their traps.
    pub observes_float_flags: bool,
    /// Whether the file may read an object as another type: by `may_alias`, or through a union.
    pub has_aliasing_types: bool,
    /// Whether a function that it leaves out gives the C library a buffer, a locale or a callback.
    pub is_library_customized: bool,
    /// Whether the program names [`Self::REMAP`].
    pub moves_mappings: bool,
    /// The functions and variables that other files can name.
    pub exported: BTreeSet<String>,
    /// The variables that it declares and does not define.
    pub imported: BTreeSet<String>,
    /// The same for functions, less those of system headers. It includes those declared in a block.
    pub missing: BTreeSet<String>,
    /// The functions, its own or not, that are known to write no memory that a caller can see.
    pub harmless: BTreeSet<String>,
    /// The functions whose result, on the user's word, depends on their arguments alone and is all
    /// that they do. Each has the types of its parameters.
    pub vouched: BTreeMap<String, Vec<Type>>,
    /// The names that may stand for another symbol here, being weak, aliases or labelled by `asm`.
    pub rebound: BTreeSet<String>,
    /// The functions and objects, local ones too, that may be used where the IR does not show it:
    /// in an `Opaque`, in a static initializer, through a function's address, or by a library.
    pub exposed: BTreeSet<String>,
    /// The body of each function, by its name. A unit of several files has none.
    pub outlines: BTreeMap<String, SourceStatement>,
}

impl Unit {
    /// It fails on a mapping that a request for huge pages has divided.
    pub const REMAP: &str = "mremap";
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub span: Span,
    /// Its own variables and every object that it names. `Storage::File` objects of different
    /// functions are the same object when they have the same name.
    pub symbols: Symbols,
    /// A parameter that is an object arrives in a temporary, which the body stores first. A
    /// struct arrives as the address of the caller's value, which the body copies first. A
    /// function that returns a struct takes the address to put it at as its first parameter.
    pub parameters: Vec<VarId>,
    /// How generated code passes each. None if it cannot, or if the function names a thread-local
    /// variable, so that it matters which thread calls it.
    pub passing: Option<Vec<Passing>>,
    /// Those of them that are `restrict`.
    pub restricted: Vec<VarId>,
    pub body: Block,
    /// By the span of each loop.
    pub loop_texts: BTreeMap<Span, LoopText>,
    /// Whether a call by name surely runs this body on arguments of the parameters' types. Not so
    /// for weak, interposable, variadic and old-style definitions.
    pub inlinable: bool,
    /// Why no part of the function may be rewritten or inlined, as a noun phrase.
    pub untouchable: Option<String>,
}

/// What the IR does not show of a loop's place in the preprocessed text.
#[derive(Clone, Debug)]
pub struct LoopText {
    pub body_start: u32,
    /// The end of the token before it.
    pub previous_end: u32,
    pub word: Word,
}

/// A statement of a function, taken out to be rewritten. Its original stays behind a guard.
#[derive(Clone, Debug)]
pub struct Region {
    pub span: Span,
    pub symbols: Symbols,
    /// The variables whose values on entry matter. None is a `Temporary`.
    pub inputs: Vec<VarId>,
    /// The variables that it may assign and that are read afterwards. None is a `Temporary`.
    pub outputs: Vec<VarId>,
    /// A test on the inputs, cheap enough to stand at the call site, that the work is not tiny.
    pub worthwhile: Expr,
    pub body: Block,
    /// What is known of the pointers that its addresses start from.
    pub targets: BTreeMap<Expr, Targets>,
    /// Whether an assumption stands for a way out of the original.
    pub has_exits: bool,
    /// If this is given, the region replaces nothing, and `span` is that of a loop's body.
    pub stretch: Option<Stretch>,
    /// If given, the loop's first clause runs as it is, and the region is called at this offset after it.
    pub after_init: Option<u32>,
    /// Loops that run it again and again, and enter the pool once for all their rounds.
    pub time_loops: Vec<Span>,
}

impl Region {
    /// One that is always worthwhile, and of which nothing is known yet.
    pub fn of(span: Span, symbols: Symbols, body: Block) -> Self {
        let (inputs, outputs, targets, has_exits, stretch, after_init, time_loops) =
            Default::default();
        let worthwhile = Expr::truth(true);
        Self {
            span,
            symbols,
            inputs,
            outputs,
            worthwhile,
            has_exits,
            body,
            targets,
            stretch,
            after_init,
            time_loops,
        }
    }

    /// If it has one, the region stands for consecutive statements, and is called after their text.
    pub fn precedence(&self) -> Option<&Precedence> {
        self.body.iter().find_map(|stmt| match &stmt.kind {
            StmtKind::Tasks(it) => it.precedence.as_ref(),
            _ => None,
        })
    }
}

/// Says that a region runs some whole rounds of a loop, from the top of its body to the top again.
#[derive(Clone, Debug)]
pub struct Stretch {
    pub around: Span,
    /// The input that counts them. It arrives as the value of [`Self::CALM`].
    pub rounds: VarId,
    /// Lowers that count to the rounds that are left before an event.
    pub foresight: Block,
    /// The region is not tried until [`Self::CALM`] is above this.
    pub patience: i64,
}

impl Stretch {
    /// The C variable that counts the runs of the body since the region last declined.
    pub const CALM: &str = "__parac_calm";
}

/// The memory that a pointer may lead into.
#[derive(Clone, Debug)]
pub struct Targets {
    /// Each is a way to reach the function and a set of allocations. Two pointers that have none
    /// in common never lead into the same allocation at the same time.
    pub sources: BTreeSet<(u32, u32)>,
    /// Whether it always points at the first byte of an allocation.
    pub is_start: bool,
}

/// The size of a vector register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Width {
    Bytes16,
    Bytes32,
    Bytes64,
}

impl Width {
    pub const ALL: [Self; 3] = [Self::Bytes16, Self::Bytes32, Self::Bytes64];

    pub fn bytes(self) -> i64 {
        match self {
            Self::Bytes16 => 16,
            Self::Bytes32 => 32,
            Self::Bytes64 => 64,
        }
    }

    /// How many vector registers go with it.
    pub fn registers(self) -> i64 {
        if self == Self::Bytes64 { 32 } else { 16 }
    }
}

/// What the user's flags and target mean to the compiler proper.
#[derive(Clone, Debug)]
pub struct Options {
    /// `-fparac-force`: take every safe transformation, whatever it costs.
    pub force: bool,
    /// The widths to emit kernels for, narrowest first. The narrowest runs on any processor that
    /// the build targets.
    pub widths: Vec<Width>,
    /// `-fwrapv` and its like: signed overflow wraps.
    pub signed_wraps: bool,
    /// Whether a floating-point object is never reached as an integer, as C has it.
    pub strict_aliasing: bool,
    /// Whether the program may move a mapping, which fails once a hint has divided it.
    pub moves_mappings: bool,
    /// Whether the program may look at floating-point flags, so that no operation may be added.
    pub exact_float_flags: bool,
    /// `-ffast-math` and its like: floating-point sums may take another order.
    pub may_reassociate: bool,
    /// Whether the code outside the unit is the C library, or names only what is `exposed`.
    pub whole_program: bool,
    /// Whether a link looks again at loops that their own file held back.
    pub is_second_look: bool,
    /// `-fparac-mpi`: ranks may share the loops.
    pub ranks: bool,
    /// What has been said of the nest at hand.
    pub word: Word,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            force: false,
            widths: Width::ALL.to_vec(),
            signed_wraps: false,
            moves_mappings: false,
            strict_aliasing: true,
            exact_float_flags: false,
            may_reassociate: false,
            whole_program: false,
            is_second_look: false,
            ranks: false,
            word: Word::default(),
        }
    }
}
