//! What became of each loop, and why. Messages and JSON are views of these values.

use crate::spread::Distribution;
use crate::{CHARACTER_TABLES, Callee, ExprKind, Object, Placement, Rule, Stmt, Walk};
use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

/// One loop of the user's program, or one statement of a schedule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub file: String,
    pub line: u32,
    pub function: String,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Rewritten(BTreeSet<Technique>),
    /// The loop runs in order because of the obstacle, as part of a nest that was rewritten.
    InOrder(Obstacle, BTreeSet<Technique>),
    Serial(Obstacle),
    /// It is a statement that runs at the same time as its neighbours.
    Scheduled(Placement),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Technique {
    Threads,
    Wavefront,
    Turns,
    Goals,
    CacheTiles,
    TimeTiles,
    Packing,
    RegisterTiles,
    Lanes,
    PrivateArrays,
    OverlapGuard,
    Ranks(Distribution),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AccessKind {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccessSite {
    pub kind: AccessKind,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Two iterations touch the same place, and one of them writes it.
    Dependence {
        name: String,
        first: AccessSite,
        second: AccessSite,
        /// Only rounding stands in the way: the place is a floating-point sum or product.
        is_inexact_sum: bool,
    },
    /// No test before the loop can tell whether the two overlap.
    MayOverlap {
        name: String,
        access: AccessSite,
        other: String,
        other_access: AccessSite,
    },
    /// A noun phrase for something that parac does not model.
    Unmodelled {
        what: String,
        line: u32,
    },
    Call {
        callee: String,
        line: u32,
        /// What is in the way inside the function, if parac can see into it.
        cause: Option<Box<Self>>,
    },
    /// A call with an effect shares an expression with something that it could affect.
    OpenOrder {
        callee: String,
        line: u32,
    },
    /// A call that is not inlined writes through an argument to what iterations share.
    WritingCall {
        callee: String,
        name: String,
        line: u32,
    },
    /// A function calls itself, and no summary covers what it does. If that is a write to what
    /// calls may share, this has the name and the line.
    Recursion(Option<(String, u32)>),
    /// The cause of a `Call` whose callee has no body that parac can rely on.
    Callee(Unseen),
    /// The loop's test reads something that changes other than by a fixed step.
    Unsettled {
        name: String,
        tested_at: u32,
        written_at: u32,
    },
    /// One array is reached at two sizes, as the members of a union are.
    MixedSizes {
        name: String,
        first: AccessSite,
        second: AccessSite,
    },
    /// The loop was unrolled, or had nothing to do, inside one that was rewritten.
    WrittenOut,
    /// Output or a random number keeps its order, and too little beside it can run in parallel.
    OrderedCall {
        callee: String,
        line: u32,
    },
    /// A `break`, `return` or `goto` leaves the loop.
    EarlyExit {
        line: u32,
    },
    NotCounted,
    TooLittleWork,
    /// The analysis would take too long.
    OverBudget,
    /// The loops before it have used up what one function may cost.
    FunctionOverBudget,
    /// A reason that holds for the whole file, such as `-O0`.
    Build(String),
    /// A fault in parac itself.
    Internal(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unseen {
    Allocator,
    Input,
    Output,
    Ending,
    /// Any other function that a system header declares.
    Library,
    /// It is weak, interposable, variadic or defined in the old style.
    Replaceable,
}

impl Unseen {
    fn cause_and_remedy(self) -> (&'static str, &'static str) {
        match self {
            Self::Allocator => (
                "which changes the heap that all iterations share",
                "allocate before the loop, or free a small block in the iteration that gets it",
            ),
            Self::Input => {
                ("whose input must be read in order", "read into an array in a loop of its own")
            }
            Self::Output => (
                "whose output must keep its order",
                "print in a loop of its own, or drop the result and give a literal format",
            ),
            Self::Ending => (
                "which ends the program on a condition that parac cannot test ahead",
                "make that test in a loop of its own",
            ),
            Self::Library => (
                "a function of a library whose effects parac does not know",
                "make those calls in a loop of their own, and keep the results in an array",
            ),
            Self::Replaceable => (
                "whose definition is weak, variadic, in the old style, or open to replacement at \
                 load time",
                "make it `static`, with a prototype of fixed parameters",
            ),
        }
    }
}

/// For a word in the noun phrase of what is not modelled, what to do about it.
const WAYS_AROUND: [(&str, &str); 19] = [
    ("a `static` variable", "declare the variable outside the function"),
    ("a signal handler", "if no handler jumps, set the handlers in a file that has no `longjmp`"),
    ("static or extern", "declare it before the loop"),
    ("in its test", "keep its result in a variable before the loop"),
    ("long double", "compute in `double`"),
    ("complex", "use `float complex` or `double complex`"),
    ("128-bit", "compute in 64 bits"),
    ("volatile", "copy it to a plain variable before the loop"),
    ("atomic", "use a plain variable in the loop, and update the atomic one after it"),
    ("bit-field", "make it a whole member"),
    ("packed", "copy the members to a struct that is not packed"),
    ("unspecified", "give the call a statement of its own"),
    ("switch", "put each `case` directly in its body, and end each with `break`"),
    ("label", "write the jump as `if`, `break` or `continue`"),
    ("large struct", "point to it, or use `memcpy`"),
    ("large", "allocate it once, before the loop"),
    ("rounds otherwise", "write the power as a product, or compute the constant before the loop"),
    ("is not used", "remove the call"),
    ("leaves its row", "keep each subscript within its own dimension, and count in `long`"),
];

/// What the user would call the parts of the library that parac names in its own way.
fn shown(name: &str) -> &str {
    match name {
        Object::GAMMA_SIGN => "signgam",
        _ if CHARACTER_TABLES.iter().any(|it| name.contains(it.0)) => "<ctype.h>",
        _ => name,
    }
}

impl Verdict {
    fn uses(&self, technique: Technique) -> bool {
        match self {
            Self::Rewritten(used) | Self::InOrder(_, used) => used.contains(&technique),
            Self::Serial(_) | Self::Scheduled(_) => false,
        }
    }

    /// Whether the loop's work runs on several threads.
    pub fn is_parallel(&self) -> bool {
        [Technique::Threads, Technique::Wavefront].into_iter().any(|it| self.uses(it))
            || matches!(self, Self::Scheduled(_))
    }

    pub fn rules(&self) -> Vec<Rule> {
        if let Self::Scheduled(placement) = self {
            return vec![Rule::Independent, placement.rule];
        }
        let sharing = match self {
            _ if self.uses(Technique::Goals) => Rule::Goals,
            _ if self.uses(Technique::Turns) => Rule::InTurn,
            _ => Rule::Tiles,
        };
        let rules = [
            (self.uses(Technique::RegisterTiles), Rule::Products),
            (self.is_parallel() || self.uses(Technique::CacheTiles), sharing),
            (self.is_vector(), Rule::Lanes),
        ];
        rules.into_iter().filter_map(|(fired, rule)| fired.then_some(rule)).collect()
    }

    /// In a program for ranks, what becomes of each part of the nest.
    pub fn distributions(&self) -> Vec<&Distribution> {
        let (Self::Rewritten(used) | Self::InOrder(_, used)) = self else { return Vec::new() };
        used.iter()
            .filter_map(|it| if let Technique::Ranks(it) = it { Some(it) } else { None })
            .collect()
    }

    pub fn is_vector(&self) -> bool {
        self.uses(Technique::Lanes)
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let list = |used: &BTreeSet<Technique>| {
            let local = used.iter().filter(|it| !matches!(it, Technique::Ranks(_)));
            local.map(Technique::to_string).collect::<Vec<_>>().join(", ")
        };
        match self {
            Self::Rewritten(used) => write!(f, "{}", list(used)),
            Self::InOrder(obstacle, used) if !used.iter().any(Technique::is_gain) => {
                obstacle.fmt(f)
            }
            Self::InOrder(obstacle, used) => {
                write!(f, "its iterations keep their order, in a nest with {}: ", list(used))?;
                obstacle.write_cause(f)
            }
            Self::Serial(obstacle) => write!(f, "{obstacle}"),
            Self::Scheduled(placement) => write!(f, "{placement}"),
        }
    }
}

impl Technique {
    /// Whether it makes a loop faster on one node.
    pub fn is_gain(&self) -> bool {
        !matches!(self, Self::OverlapGuard | Self::PrivateArrays | Self::Ranks(_))
    }
}

impl Display for Technique {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Ranks(distribution) => return distribution.fmt(f),
            Self::Threads => "threads",
            Self::Wavefront => "threads in a wavefront",
            Self::Turns => "iterations that overlap in turn",
            Self::Goals => "calls that become goals",
            Self::CacheTiles => "cache tiles",
            Self::TimeTiles => "time tiles",
            Self::Packing => "packed operands",
            Self::RegisterTiles => "register tiles",
            Self::Lanes => "vector lanes",
            Self::PrivateArrays => "private scratch arrays",
            Self::OverlapGuard => "a run-time test for overlap",
        })
    }
}

impl Display for AccessSite {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let verb = if self.kind == AccessKind::Read { "read" } else { "written" };
        write!(f, "{verb} at line {}", self.line)
    }
}

impl Obstacle {
    /// The first ordered call in a block, if it has any.
    pub fn of_ordered_call(block: &[Stmt]) -> Option<Self> {
        let mut first = None;
        block.each_stmt(&mut |stmt| {
            for value in stmt.exprs() {
                value.each_expr(&mut |expr| match &expr.kind {
                    ExprKind::Call(Callee::Pure(it), _)
                        if expr.is_ordered_call() && first.is_none() =>
                    {
                        first = Some(Self::OrderedCall {
                            callee: it.name.clone(),
                            line: stmt.span.line,
                        });
                    }
                    _ => {}
                });
            }
        });
        first
    }

    fn write_cause(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Dependence { name, first, second, .. } => {
                write!(f, "`{}` is {first} and may be {second} in a later iteration", shown(name))
            }
            Self::MayOverlap { name, access, other, other_access } => write!(
                f,
                "`{}`, {access}, may overlap `{}`, {other_access}, and its extent is not known \
                 before the loop",
                shown(name),
                shown(other)
            ),
            Self::Unmodelled { what, line } => write!(f, "line {line} has {what}"),
            Self::Call { callee, line, cause: None } if callee == Callee::THROUGH_POINTER => {
                write!(
                    f,
                    "line {line} calls through a function pointer, and parac cannot see the effects of \
                 any function that it may lead to"
                )
            }
            Self::OrderedCall { callee, line } => {
                write!(f, "line {line} calls `{callee}`, whose calls must keep their order")
            }
            Self::Callee(unseen) => f.write_str(unseen.cause_and_remedy().0),
            Self::Unsettled { name, tested_at, written_at } => write!(
                f,
                "the number of iterations is not known at its start, since `{name}` is tested at \
                 line {tested_at} and written at line {written_at}"
            ),
            Self::Call { callee, line, cause: Some(cause) } => {
                let link = if matches!(**cause, Self::Callee(_)) { "" } else { "where " };
                write!(f, "line {line} calls `{callee}`, {link}")?;
                cause.write_cause(f)
            }
            Self::OpenOrder { callee, line } => write!(
                f,
                "line {line} calls `{callee}`, which has an effect, in an expression whose order C \
                 leaves open"
            ),
            Self::WritingCall { callee, name, line } => {
                write!(f, "line {line} calls `{callee}`, which may write any part of `{name}`")
            }
            Self::Recursion(Some((name, line))) => {
                write!(f, "every recursive call may write `{name}` at line {line}")
            }
            Self::Recursion(None) => write!(
                f,
                "a recursive call has a static variable or an error path, or calls what parac cannot see, or through a pointer that is no parameter"
            ),
            Self::MixedSizes { name, first, second } => {
                write!(f, "`{name}` is {first} and {second} as elements of different sizes")
            }
            Self::WrittenOut => {
                write!(f, "it is unrolled into the loop around it, and runs with that")
            }
            Self::Call { callee, line, cause: None } => {
                write!(f, "line {line} calls `{callee}`, whose effects parac cannot see")
            }
            Self::EarlyExit { line } => write!(f, "line {line} may leave the loop early"),
            Self::NotCounted => write!(f, "the number of iterations is not known at its start"),
            Self::TooLittleWork => write!(f, "it does too little work to gain anything"),
            Self::OverBudget => write!(f, "the nest is too complex for the analysis budget"),
            Self::FunctionOverBudget => {
                write!(f, "the loops before it have used up the function's analysis budget")
            }
            Self::Build(reason) => write!(f, "{reason}"),
            Self::Internal(message) => write!(f, "parac failed on it ({message})"),
        }
    }

    /// What the user could change.
    fn remedy(&self) -> Option<&'static str> {
        Some(match self {
            Self::Dependence { is_inexact_sum: true, .. } => {
                "floating-point sums and products keep their order: if its last bits may change, \
                 give `-ffast-math`, or the advice `reorder`"
            }
            Self::Dependence { first, second, .. } => match (first.kind, second.kind) {
                (AccessKind::Read, _) => "write the new values to a second array",
                (_, AccessKind::Read) => {
                    "if you can, compute it from the counter, or keep a value for each iteration and \
                     combine them after the loop"
                }
                _ => "declare it inside the loop, or give each iteration an element of its own",
            },
            Self::MayOverlap { .. } => {
                "give each array its own `malloc` in this file, or make the parameters `restrict`; \
                 in Fortran, declare their bounds"
            }
            Self::Unmodelled { what, .. } => {
                let known = WAYS_AROUND.iter().find(|it| what.contains(it.0));
                known.map_or("move it out of the loop", |it| it.1)
            }
            Self::Call { callee, cause: None, .. } if callee == Callee::THROUGH_POINTER => {
                "call the function by its name, or define in this file those that it may lead to"
            }
            Self::Call { cause: None, .. } => {
                "move the call out of the loop, define the function in this file, or link with parac"
            }
            Self::Callee(unseen) => unseen.cause_and_remedy().1,
            Self::OrderedCall { .. } => "make those calls in a loop of their own, on an array",
            Self::Call { cause: Some(cause), .. } => return cause.remedy(),
            Self::OpenOrder { .. } => "give the call a statement of its own",
            Self::WritingCall { .. } => {
                "pass it the bounds of the iteration's own part, or a copy that is declared inside \
                 the loop"
            }
            Self::Recursion(Some(_)) => {
                "return its result, or pass it the address of a local variable"
            }
            Self::Recursion(None) => "keep those out of the recursive function",
            Self::MixedSizes { .. } => "convert from one array into another",
            Self::EarlyExit { .. } => {
                "test for the exit before or after the loop, or keep stores, divisions by variables \
                 and unbounded loops out of it, so that parac can look ahead"
            }
            Self::NotCounted | Self::Unsettled { .. } => {
                "count up or down to a bound that the loop does not change"
            }
            Self::OverBudget => "split it into smaller nests",
            Self::FunctionOverBudget => "split the function, or run `parac profile`",
            Self::Internal(_) => "please report this",
            Self::TooLittleWork | Self::WrittenOut | Self::Build(_) => return None,
        })
    }
}

impl Display for Obstacle {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.write_cause(f)?;
        self.remedy().map_or(Ok(()), |remedy| write!(f, "; {remedy}"))
    }
}
