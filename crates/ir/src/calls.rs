//! The calls whose effects parac knows, other than those to libm.

use crate::{AccessKind, Callee, Expr, ExprKind, MathFunction, Scalar, Type, Walk};

/// A call to one of the library's functions on blocks of memory, with its result dropped. It has
/// the library's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Transfer {
    pub kind: TransferKind,
    /// What the memory is declared to hold.
    pub element: Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TransferKind {
    Copy,
    Move,
    Fill,
}

impl TransferKind {
    pub const ALL: [Self; 3] = [Self::Copy, Self::Move, Self::Fill];

    pub fn name(self) -> &'static str {
        match self {
            Self::Copy => "memcpy",
            Self::Move => "memmove",
            Self::Fill => "memset",
        }
    }
}

/// A function that writes none of the program's memory but its own frames, its result,
/// `errno` and what its parameters' [`Passing`] allows.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PureFunction {
    pub name: String,
    pub parameters: Vec<Passing>,
    pub effect: Effect,
    /// If so, a call's value is 0.
    pub returns_nothing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Effect {
    None,
    /// None, but it follows pointers that it loads, so it may read more than its arguments show.
    Roam,
    /// None, but its results may tell where its arguments point, so that no copy can stand in.
    Locate,
    /// It is the library's, and writes to a stream. Its value is stored to
    /// [`Object::output`](crate::Object::output), which keeps such calls in order.
    Output,
    /// It is the library's, and steps a generator of random numbers or grows a block of the heap.
    /// Such calls keep their order.
    Draw,
    /// It is the library's `qsort`.
    Sort,
    /// None, and it is a short function of the library's.
    Library,
}

/// The library's functions that only read the bytes behind their pointers, with their results and
/// parameters.
const READERS: [(&str, Type, &[Type]); 11] = [
    ("strlen", Type::U64, &[Type::PTR]),
    ("strnlen", Type::U64, &[Type::PTR, Type::U64]),
    ("strcmp", Type::I32, &[Type::PTR; 2]),
    ("strncmp memcmp", Type::I32, &[Type::PTR, Type::PTR, Type::U64]),
    ("strspn strcspn", Type::U64, &[Type::PTR; 2]),
    ("strchr strrchr", Type::PTR, &[Type::PTR, Type::I32]),
    ("memchr", Type::PTR, &[Type::PTR, Type::I32, Type::U64]),
    ("strstr strpbrk", Type::PTR, &[Type::PTR; 2]),
    ("atoi", Type::I32, &[Type::PTR]),
    ("atol atoll", Type::I64, &[Type::PTR]),
    ("atof", Type::F64, &[Type::PTR]),
];

/// The functions through which `<ctype.h>` finds its tables, with the type of their entries.
pub const CHARACTER_TABLES: [(&str, Scalar); 3] = [
    ("__ctype_b_loc", Scalar::U16),
    ("__ctype_tolower_loc", Scalar::I32),
    ("__ctype_toupper_loc", Scalar::I32),
];

/// The result and the parameters of a function of the library's that only reads its arguments.
pub fn reader(name: &str) -> Option<(Type, &'static [Type])> {
    let found = READERS.iter().find(|it| it.0.split(' ').any(|known| known == name));
    found.map(|&(_, result, parameters)| (result, parameters))
}

/// Whether the library's function of this name is known to write nothing but `errno`.
pub fn writes_nothing(name: &str) -> bool {
    reader(name).is_some()
        || ["tolower", "toupper"].contains(&name)
        || CHARACTER_TABLES.iter().any(|it| it.0 == name)
}

/// The names that some code calls, once for each call.
pub fn callees(code: &(impl Walk + ?Sized)) -> Vec<&str> {
    let mut names = Vec::new();
    code.each_expr(&mut |expr| {
        if let ExprKind::Call(Callee::Function(name), _) = &expr.kind {
            names.push(name.as_str());
        }
    });
    names
}

impl Expr {
    /// For a kept call that roams, a made-up pointer to all that it reads.
    pub fn reach(&self) -> Option<Self> {
        let ExprKind::Call(Callee::Pure(function), _) = &self.kind else { return None };
        let call = || ExprKind::Call(Callee::Function(function.name.clone()), Vec::new());
        (function.effect == Effect::Roam).then(|| Self::new(Type::PTR, call()))
    }
}

/// A function that a pointer may lead to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Candidate {
    Own(String),
    Math(MathFunction),
}

/// How an argument in the IR becomes one in C.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Passing {
    AsItIs,
    /// It is the address of a struct, whose type has this spelling at file scope.
    Record(String),
    /// It is where the returned struct goes.
    Result,
    /// The function may write the object that it points into, which holds only numbers.
    Written,
    /// The function touches only these elements behind it.
    Within(Portion),
    /// It is a `FILE *` or a function's address, behind which there is no data of the program's.
    Handle,
    /// The function takes the address of a copy of it.
    Copy,
}

impl Passing {
    pub fn is_written(&self) -> bool {
        matches!(self, Self::Written | Self::Within(Portion { access: AccessKind::Write, .. }))
    }
}

/// A range of elements, from the sum of some arguments up to another sum and a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Portion {
    /// What is written may also be read.
    pub access: AccessKind,
    pub element_bytes: u8,
    /// Positions among the arguments.
    pub from: Vec<usize>,
    pub to: Vec<usize>,
    pub beyond: i64,
    /// If given, it holds only of a range of at least so many elements, which lies between 0 and
    /// [`Self::LARGEST`].
    pub fewest: Option<i64>,
}

impl Portion {
    /// The sum of two such indexes still fits an `int`.
    pub const LARGEST: i64 = (1 << 30) - 1;

    /// As many elements from the start as one of the arguments says.
    pub fn counted_by(count: usize, element_bytes: u8, access: AccessKind) -> Self {
        Self { access, element_bytes, from: Vec::new(), to: vec![count], beyond: 0, fewest: None }
    }

    /// The first index and the one past the last, as `I64`s.
    pub fn ends(&self, arguments: &[Expr]) -> [Expr; 2] {
        let sum = |parts: &[usize], constant| {
            let terms = parts.iter().map(|&at| arguments[at].clone().cast(Type::I64));
            terms.fold(Expr::long(constant), |sum, term| sum + term)
        };
        [sum(&self.from, 0), sum(&self.to, self.beyond)]
    }

    /// The `I64`s that must not be negative.
    pub fn margins(&self, arguments: &[Expr]) -> Vec<Expr> {
        let [from, to] = self.ends(arguments);
        let margins = |fewest| {
            let spare = to.clone() - from.clone() - Expr::long(fewest);
            vec![from, spare, Expr::long(Self::LARGEST) - to]
        };
        self.fewest.map(margins).unwrap_or_default()
    }
}
