//! A region as statements, sets of instances, and the elements that each instance touches.
//!
//! A statement may be a whole block, with loops and branches of its own that are not affine. What
//! it touches is then over-approximated, so regular and irregular loops share one analysis.
//!
//! The model holds only if its assumptions do. They are `violations`, `range_checks`, the limits
//! on `parameters`, `inspections`, and that no written array overlaps another. The guard tests all.

mod addresses;
mod affine;
mod boundaries;
mod checksums;
mod inspections;
mod integers;
mod look_ups;
mod overlap;
mod portions;
mod private_arrays;
mod scalars;
mod shape;
mod slices;
mod snapshots;
mod speculation;
mod statements;
mod tallies;
mod word;

pub use affine::{formula, term};
pub use boundaries::Pivot;
pub use inspections::{Inspection, Slice};
pub(crate) use private_arrays::is_read_unfilled;
pub use private_arrays::privatize_arrays;
pub use scalars::declared_inside;
pub(crate) use slices::slice_around;
pub use slices::{before_reads, ends_suffice};
pub use snapshots::with_snapshots;

use crate::poly::Poly;
use crate::reduction::Reduction;
use crate::rows::Rows;
use crate::tally::Tally;
use crate::trial::Trial;
use parac_ir::{AccessKind, AccessSite, Block, Expr, Obstacle, Options, Region, Scalar, Span};
use parac_ir::{Symbols, Targets, VarId, Walk};
use parac_isl::{Dim, Set, Term};
use std::collections::BTreeSet;

/// No parameter is larger, so that sums of small multiples cannot overflow.
pub const PARAMETER_LIMIT: i64 = 1 << 38;

/// The choices that are open in cutting a region into statements.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct View {
    /// A variable that lives across a long loop is expanded if its home is in at most this many.
    pub expansion: usize,
    pub pivots: Vec<Pivot>,
    /// Variables to expand wherever they live.
    pub streamed: BTreeSet<VarId>,
    /// Whether to assume that iterations which write at computed places keep apart.
    pub scatters_apart: bool,
    /// Whether floating-point sums and products count as reductions.
    pub reorders_sums: bool,
    /// The tables whose copies the region gathers into.
    pub tallies: Vec<Tally>,
    /// The rows that stores at computed places are taken to keep to.
    pub rows: Rows,
    /// Whether the straight body of an inner loop is one statement.
    pub glues_bodies: bool,
    /// Whether the outermost loop's body is one statement, which is divided as a [`Trial`].
    pub is_on_trial: bool,
}

/// Statements are numbered in the order of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StmtId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ArrayId(pub usize);

#[derive(Clone)]
pub struct Model {
    pub symbols: Symbols,
    /// In the order in which they can be computed.
    pub parameters: Vec<Parameter>,
    pub statements: Vec<Statement>,
    pub arrays: Vec<Array>,
    pub accesses: Vec<Access>,
    /// Their updates stay in the statements, and count as no access.
    pub reductions: Vec<Reduction>,
    /// The scratch arrays whose updates may take any order.
    pub gathered: Vec<ArrayId>,
    /// Their tables and sizes are parameters. Updates of the copies count as no access.
    pub tallies: Vec<Tally>,
    /// The reduction that is set if an assumption about the data turns out false.
    pub failed: Option<VarId>,
    /// Whether the data may send the program out of the region, before some of its accesses.
    pub may_leave: bool,
    pub trial: Option<Trial>,
    /// What the parameters' types say of their values.
    pub known: Set,
    /// How the parameters that are quotients follow from the others.
    pub quotients: Set,
    /// Whether arrays of different types are taken to be apart, where no test can tell.
    pub strict_aliasing: bool,
    pub word: parac_ir::Word,
    /// Values of the parameters for which the model is wrong.
    pub violations: Vec<Set>,
    pub range_checks: Vec<RangeCheck>,
    pub inspections: Vec<Inspection>,
}

/// An `I64` or a pointer that the region never changes.
#[derive(Clone)]
pub struct Parameter {
    pub var: VarId,
    pub value: Expr,
    /// When the program computes it, if computing it otherwise could fault. Elsewhere it is 0.
    pub when: Option<Set>,
    /// Whether the program may skip it even then, so that its loads must be probed first.
    pub doubtful: bool,
    /// The values for which the model holds, where the type allows others.
    pub limits: Option<(i64, i64)>,
}

/// A polynomial that must stay within a type's range for all the instances in `domain`.
#[derive(Clone)]
pub struct RangeCheck {
    pub value: Poly,
    pub scalar: Scalar,
    pub counters: Vec<VarId>,
    pub domain: Set,
}

/// An affine loop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    pub counter: VarId,
    pub step: i64,
    pub span: Span,
    /// The number of iterations where it is a constant, or else a small constant that bounds it.
    pub trips: Option<i64>,
    /// Whether the statement runs only at an edge of it. `trips` is then a guess.
    pub is_thin: bool,
    /// The first statement inside it, which places the loop among its neighbours.
    pub first: StmtId,
}

/// Some affine loops, and the values of their counters at one point of the text.
#[derive(Clone)]
pub struct Nest {
    pub levels: Vec<Level>,
    pub domain: Set,
}

#[derive(Clone)]
pub struct Statement {
    pub nest: Nest,
    /// `nest`, continued into the statement's own busiest affine loops.
    pub busiest: Nest,
    /// Its addresses are a base plus a polynomial in counters and parameters. It leaves no value
    /// in a variable for another instance.
    pub body: Block,
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub root: Root,
    /// The bytes between neighbours along each subscript, but for those that choose a row.
    pub strides: Vec<Poly>,
    pub targets: Option<Targets>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Root {
    /// An object's address or a pointer, and the offset of the field that holds the array.
    Base(Expr, i64),
    /// The rows that the entries of a table point to. The entry's place in the table is the
    /// first subscript, after those that choose the table if it is a row itself.
    Rows(ArrayId),
    /// Wherever this pointer leads, which the data chooses. It has no subscripts and no extent, so
    /// only types and origins keep it apart from other arrays.
    Chosen(Expr),
    Scratch(Scratch),
}

/// Memory of parac's own, at `base + subscripts · strides`.
#[derive(Clone, Debug, PartialEq)]
pub struct Scratch {
    pub base: VarId,
    /// A variable for each subscript but the last, whose stride is the element's size.
    pub strides: Vec<VarId>,
    /// The loops that get a copy for each iteration. Their counters are the first subscripts.
    pub copies: Vec<VarId>,
    /// Whether it has about as many elements as the region has work, so that it must be chunked.
    pub is_large: bool,
    /// The variable whose value a scratch array of one element starts with, or ends up in.
    pub input: Option<VarId>,
    pub output: Option<VarId>,
}

#[derive(Clone)]
pub struct Access {
    /// None for a read of something that the region must never write, and for a tally's merge.
    pub statement: Option<StmtId>,
    pub array: ArrayId,
    pub site: AccessSite,
    pub address: Expr,
    pub bytes: i64,
    pub scalar: Scalar,
    /// All the affine loops around it, those inside its statement too.
    pub nest: Nest,
    /// Whether it happens at every point of `nest`, and not just at some.
    pub certain: bool,
    /// None if they are not affine: it may then touch any element.
    pub subscripts: Option<Vec<Poly>>,
    /// `nest.domain`, with a `Dim::Free` for each subscript.
    pub touches: Set,
}

impl Model {
    pub fn new(region: &Region, view: &View, options: &Options) -> Result<Self, Obstacle> {
        let mut builder = statements::Builder::new(region, view, options);
        builder.region()?;
        let mut model = builder.shape_arrays()?;
        if view.scatters_apart {
            model.assume_scatters_apart(region, options);
        }
        if view.is_on_trial {
            model.trial = Some(Trial::of(&mut model, options).ok_or(Obstacle::TooLittleWork)?);
        }
        overlap::check(&mut model, region, options)?;
        speculation::secure(&mut model, options)?;
        checksums::check(&model, region)?;
        Ok(model)
    }

    pub fn ids(&self) -> Vec<StmtId> {
        (0..self.statements.len()).map(StmtId).collect()
    }

    pub fn array_ids(&self) -> impl Iterator<Item = ArrayId> + use<> {
        (0..self.arrays.len()).map(ArrayId)
    }

    pub fn accesses_by(&self, statement: StmtId) -> impl Iterator<Item = &Access> + Clone {
        self.accesses.iter().filter(move |access| access.statement == Some(statement))
    }

    pub fn accesses_to(&self, array: ArrayId) -> impl Iterator<Item = &Access> + Clone {
        self.accesses.iter().filter(move |access| access.array == array)
    }

    pub fn is_written(&self, array: ArrayId) -> bool {
        self.accesses_to(array).any(Access::is_write)
    }

    /// The statements that touch an array.
    pub fn users(&self, array: ArrayId) -> Vec<StmtId> {
        let mut users: Vec<_> = self.accesses_to(array).filter_map(|it| it.statement).collect();
        users.sort();
        users.dedup();
        users
    }

    pub fn scratch_arrays(&self) -> impl Iterator<Item = (ArrayId, &Scratch)> {
        self.array_ids().filter_map(|id| match &self[id].root {
            Root::Scratch(scratch) => Some((id, scratch)),
            _ => None,
        })
    }

    /// Whether a statement stores to an array declared inside it, which no access stands for.
    pub fn has_own_arrays(&self, id: StmtId) -> bool {
        let listed =
            |address: &_| self.accesses_by(id).any(|it| it.is_write() && it.address == *address);
        !crate::product::stored_addresses(&self[id].body).iter().all(|(address, _)| listed(address))
    }

    pub fn reduces(&self, id: StmtId) -> bool {
        self.reductions.iter().any(|it| self[id].body.reads(it.var))
    }

    /// Whether the data chooses some of its pointers, as in a list or a tree.
    pub fn has_chosen_pointers(&self) -> bool {
        self.arrays.iter().any(|it| matches!(it.root, Root::Chosen(_)))
    }

    pub fn is_scratch(&self, array: ArrayId) -> bool {
        matches!(self[array].root, Root::Scratch(_))
    }

    /// Whether, while only the `moving` counters change, a statement reaches what it stores at
    /// `address` by no other address.
    pub fn is_alone_at(&self, id: StmtId, address: &Expr, moving: &[VarId]) -> bool {
        let outer = &self[id].nest;
        let reach = |it: &Access| {
            it.touches.exists(|dim| {
                matches!(dim, Dim::Var(var) if moving.contains(&var) || (it.nest.has(var) && !outer.has(var)))
            })
        };
        let (own, others): (Vec<_>, Vec<_>) =
            self.accesses_by(id).partition(|it| it.address == *address);
        own.iter().all(|it| it.bytes == own[0].bytes)
            && own.iter().any(|it| it.is_write())
            && own.iter().all(|it| {
                others
                    .iter()
                    .all(|other| other.array != it.array || !reach(other).meets(&reach(it)))
            })
    }

    /// How many of an array's subscripts choose a row.
    pub fn indirections(&self, array: ArrayId) -> usize {
        match self[array].root {
            Root::Rows(table) => self.indirections(table) + 1,
            _ => 0,
        }
    }
}

impl Nest {
    pub fn counters(&self) -> Vec<VarId> {
        self.levels.iter().map(|level| level.counter).collect()
    }

    pub fn has(&self, counter: VarId) -> bool {
        self.levels.iter().any(|level| level.counter == counter)
    }

    /// What `set` says of everything but these counters.
    pub fn hide(&self, set: &Set) -> Set {
        set.exists(|dim| matches!(dim, Dim::Var(var) if self.has(var)))
    }

    /// `set`, said of the second of two instances.
    pub fn later(&self, set: &Set) -> Set {
        set.rename(|dim| match dim {
            Dim::Var(var) if self.has(var) => Dim::Later(var),
            _ => dim,
        })
    }

    /// The counters of the loops around both.
    pub fn shared_with(&self, other: &Self) -> Vec<VarId> {
        self.counters().into_iter().take_while(|&counter| other.has(counter)).collect()
    }
}

/// For each counter, the pairs of instances in which it is the first to differ and is greater in
/// the second; then the pairs in which none differs.
pub fn lexicographic_cases(counters: &[VarId]) -> (Vec<Set>, Set) {
    let mut equal = Set::all();
    let mut cases = Vec::new();
    for &counter in counters {
        let (first, second) = (Term::var(counter), Term::dim(Dim::Later(counter)));
        cases.push(equal.and(&first.below(&second)));
        equal = equal.and(&first.equals(&second));
    }
    (cases, equal)
}

impl Access {
    pub fn is_write(&self) -> bool {
        self.site.kind == AccessKind::Write
    }

    /// Whether each subscript is a counter plus a constant.
    pub fn is_sweep(&self) -> bool {
        let follows = |subscript: &Poly| {
            self.nest
                .counters()
                .into_iter()
                .any(|it| (subscript - &Poly::var(it)).as_constant().is_some())
        };
        self.subscripts.as_ref().is_some_and(|all| all.iter().all(follows))
    }

    /// The elements that it touches over the whole region.
    pub fn footprint(&self) -> Set {
        self.nest.hide(&self.touches)
    }
}

impl std::ops::Index<StmtId> for Model {
    type Output = Statement;
    fn index(&self, id: StmtId) -> &Statement {
        &self.statements[id.0]
    }
}

impl std::ops::Index<ArrayId> for Model {
    type Output = Array;
    fn index(&self, id: ArrayId) -> &Array {
        &self.arrays[id.0]
    }
}
