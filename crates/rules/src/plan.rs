//! The order in which a region's instances run, as a tree.

use parac_analysis::band::Row;
use parac_analysis::dependence::Dependence;
use parac_analysis::model::{ArrayId, StmtId};
use parac_analysis::poly::Poly;
use parac_analysis::product::Product;
use parac_isl::Set;

pub enum Plan {
    Sequence(Vec<Plan>),
    /// The one instance that the loops around it leave.
    Statement(StmtId),
    /// One iteration for each value of the row.
    Loop {
        row: Row,
        pace: Pace,
        body: Box<Plan>,
    },
    Tiles(Box<Tiles>),
    /// All of a statement's instances in a tile, by the register-tiled kernel.
    Product(Box<Product>),
    Split(Box<Split>),
    Table(Box<Table>),
    Halos(Box<Halos>),
    /// All the instances of the statement that the model has on trial.
    Trial(StmtId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    OneByOne,
    /// Its iterations are independent, and run side by side in vector lanes.
    Lanes,
    /// They depend on each other, but only from one step of the loop inside to a later one. So
    /// they can still run in lanes, which take those steps together.
    Lockstep,
    /// Each needs the one before, in a way that a few steps on a whole vector can follow.
    Scan,
}

/// Cuts rows of a band into ranges. The body plans all the instances in one box of ranges.
pub struct Tiles {
    pub axes: Vec<Axis>,
    /// Scratch arrays that need only hold one tile's copies. There is then one axis.
    pub private: Vec<ArrayId>,
    pub body: Plan,
}

pub struct Axis {
    pub row: Row,
    pub order: Order,
    pub grain: Grain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Parallel,
    /// With the one other such axis, it spans a grid in which each tile waits for its neighbours.
    Wavefront,
    /// It is the only axis, and the body is a sequence. Each of its parts waits for the same part
    /// of the tile before, unless its bit is set.
    InTurn {
        free: u64,
    },
    InOrder,
}

/// What an axis is cut for, which decides the length of its pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    /// Only to share the work out.
    Any,
    /// The same in pieces that no machine changes, each with a slot of its own for reductions.
    Fixed,
    /// To share it out in whole vectors, of elements of this many bytes.
    Lanes(i64),
    /// Lanes whose data a loop around them comes back to.
    Stream(i64),
    /// Lanes that hold loops, and run down a strip of memory that should stay in the cache.
    Strip(i64),
    /// One side of a square that is read along one axis and written along the other.
    Block,
    /// The rows of the planes that a stencil reads, which are to stay in the cache until it has
    /// passed them. A point of all the planes together has this many bytes.
    Slab(i64),
    /// A skewed band's axis along which the same data is used again.
    Time,
    /// One along which it is not.
    Space,
    /// A strip of rows that fills a few vectors, with a row in each lane.
    LaneRows,
    ProductRows,
    ProductColumns,
    /// A factorization's depth. The body is tiles of rows and columns. On each of those axes, what
    /// lies before the panel's end is one piece that runs first, and only the rest is parallel.
    Panel,
    /// So that the private arrays stay in the cache.
    Private,
}

/// Finds the boxes of a tile in which products can run as if they were alone and rectangular.
pub struct Split {
    /// The rows along which the products have their rows, columns and depth.
    pub sides: [Row; 3],
    /// No regular box holds both ends of one of these.
    pub hazards: Vec<Dependence>,
    /// Nor both an instance of a statement and a point that keeps its domain from being a product.
    pub holes: Vec<(StmtId, Set)>,
    pub regular: Plan,
    pub rest: Plan,
}

/// Runs first the part of a product that needs nothing from its own tile.
pub struct Table {
    pub early: Plan,
    /// The dependences that end in the product and fix an order.
    pub waits_for: Vec<Dependence>,
    pub rest: Plan,
}

/// Shares out the loop of a statement that reads ahead of what it writes.
pub struct Halos {
    /// The store, as an index into the model's accesses.
    pub written: usize,
    /// By how many bytes each access to its array is ahead of it.
    pub ahead: Vec<Poly>,
    pub body: Plan,
}

impl Plan {
    pub(crate) fn sequence(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 { parts.remove(0) } else { Self::Sequence(parts) }
    }

    pub(crate) fn one_by_one(row: Row, body: Self) -> Self {
        Self::Loop { row, pace: Pace::OneByOne, body: body.into() }
    }

    pub(crate) fn tiles(axes: Vec<Axis>, body: Self) -> Self {
        Self::Tiles(Tiles { axes, private: Vec::new(), body }.into())
    }

    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Sequence(parts) => parts.iter().collect(),
            Self::Loop { body, .. } => vec![body],
            Self::Tiles(tiles) => vec![&tiles.body],
            Self::Halos(halos) => vec![&halos.body],
            Self::Split(split) => vec![&split.regular, &split.rest],
            Self::Table(table) => vec![&table.early, &table.rest],
            Self::Statement(_) | Self::Trial(_) | Self::Product(_) => Vec::new(),
        }
    }

    /// This plan and all those inside it, outer ones first.
    pub fn all(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.parts().into_iter().flat_map(Self::all)).collect()
    }

    pub fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        self.all().into_iter().any(test)
    }

    pub fn statements(&self) -> Vec<StmtId> {
        let own = |plan: &Self| match plan {
            Self::Statement(id) | Self::Trial(id) => Some(*id),
            Self::Product(product) => Some(product.statement),
            _ => None,
        };
        let sorted: std::collections::BTreeSet<_> =
            self.all().into_iter().filter_map(own).collect();
        sorted.into_iter().collect()
    }

    pub fn kernels(&self) -> Vec<&Product> {
        let products = self.all().into_iter().filter_map(|plan| match plan {
            Self::Product(product) => Some(&**product),
            _ => None,
        });
        products.collect()
    }

    pub(crate) fn products(&self) -> Vec<StmtId> {
        self.kernels().iter().map(|product| product.statement).collect()
    }

    pub(crate) fn is_serial_step(&self) -> bool {
        matches!(
            self,
            Self::Sequence(_) | Self::Statement(_) | Self::Loop { pace: Pace::OneByOne, .. }
        )
    }
}

impl Tiles {
    pub fn is_threaded(&self) -> bool {
        self.axes.iter().any(|axis| axis.order != Order::InOrder)
    }
}
