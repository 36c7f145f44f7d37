//! Variables, which hold values, and objects, which have addresses.

use crate::{Expr, Region, Type};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VarId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub u32);

/// A value that no pointer reaches: only `Assign` and the loops that count with it change it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Var {
    /// For messages. Names need not be unique.
    pub name: String,
    pub ty: Type,
    pub origin: Origin,
}

/// How the code around a region reads and writes a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The user's local variable or parameter, by its name.
    Declared,
    /// A C expression that yields it, as for the hidden extent of a variable-length array.
    Extent(String),
    /// Bytes of an object, held in a variable while a region runs.
    Promoted { object: ObjectId, offset: i64 },
    /// The same for bytes behind one of the region's inputs, which the region does not assign.
    Field { pointer: VarId, offset: i64 },
    /// How many trips a search looks ahead. Its loop calls the region from its condition, at this
    /// offset of the preprocessed text, and skips these trips if the region succeeds.
    TripsAhead { test_at: u32 },
    /// Made by parac, and never seen outside a region.
    Temporary,
}

/// Named memory: a global, an array, a struct, or a scalar whose address is taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub name: String,
    pub storage: Storage,
    /// In bytes, when it is a constant.
    pub size: Option<i64>,
    /// The integers that fill it, if it seems to be a table of steps. This is a guess.
    pub steps: Vec<i64>,
}

impl Object {
    pub fn new(name: String, storage: Storage, size: Option<i64>) -> Self {
        Self { name, storage, size, steps: Vec::new() }
    }

    /// The guess at the integer at an offset.
    pub fn step_at(&self, offset: i64, ty: Type) -> Option<i64> {
        let fills = self.size? == self.steps.len() as i64 * ty.bytes() && offset % ty.bytes() == 0;
        let step = self.steps.get(usize::try_from(offset / ty.bytes()).ok()?)?;
        (fills && ty.scalar.is_integer()).then(|| ty.scalar.wrap(*step))
    }

    /// What messages call the state behind random numbers.
    pub const GENERATOR: &str = "the generator's state";

    /// The library's `signgam`, for a program that does not name it.
    pub const GAMMA_SIGN: &str = "__parac_signgam";

    pub fn is_library_state(name: &str) -> bool {
        name == Self::GENERATOR || name == Self::output().name
    }

    /// A byte of each thread's that starts as 0, and that a region keeps from one run to the next.
    /// Its name is its spelling, which declares it.
    pub fn lasting_byte() -> Self {
        let name = "(__extension__ ({ static __thread char __parac_byte; &__parac_byte; }))[0]";
        Self::new(name.into(), Storage::File, Some(1))
    }

    /// Stands for all streams.
    pub fn output() -> Self {
        Self::new("the output".into(), Storage::Library, None)
    }
}

impl Region {
    /// Where the search that this region looks ahead in has its condition.
    pub fn search_test(&self) -> Option<u32> {
        self.symbols.vars.iter().find_map(|var| match var.origin {
            Origin::TripsAhead { test_at } => Some(test_at),
            _ => None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Declared at file scope, so that its name holds at the end of the file.
    File,
    /// Declared in a block, `static` or `extern`: it outlives a call, but its name is local.
    Static,
    /// The same in a function that a region has inlined. Its name holds after this offset.
    Callees { declaration_end: u32 },
    /// A string literal, which is never written. Its name is its spelling, in ASCII.
    Literal,
    /// The C library's own state, for which the program has neither a name nor an address.
    Library,
    /// On the stack. The offset of its declaration in the preprocessed text tells whether it
    /// lives inside a region or around it.
    Automatic { declared_at: u32 },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbols {
    pub vars: Vec<Var>,
    pub objects: Vec<Object>,
    /// For messages: how the source spells the pointer at an address, such as `g->source`.
    pub members: BTreeMap<Expr, String>,
    /// Where the declaration of each `static` that all threads share ends.
    pub declaration_ends: BTreeMap<ObjectId, u32>,
    /// Where each `goto` starts, and where its label does. Empty if a label's address is taken.
    pub jumps: BTreeMap<u32, u32>,
    /// The complex variables and parameters whose address the source never takes.
    pub complex_values: BTreeSet<ObjectId>,
}

impl Symbols {
    pub fn add_var(&mut self, var: Var) -> VarId {
        self.vars.push(var);
        VarId(self.vars.len() as u32 - 1)
    }

    pub fn add_object(&mut self, object: Object) -> ObjectId {
        self.objects.push(object);
        ObjectId(self.objects.len() as u32 - 1)
    }

    pub fn temporary(&mut self, name: &str, ty: Type) -> VarId {
        self.add_var(Var { name: name.to_owned(), ty, origin: Origin::Temporary })
    }

    /// The expression that reads a variable.
    pub fn read(&self, var: VarId) -> Expr {
        Expr::var(var, self[var].ty)
    }
}

impl Index<VarId> for Symbols {
    type Output = Var;
    fn index(&self, id: VarId) -> &Var {
        &self.vars[id.0 as usize]
    }
}

impl IndexMut<VarId> for Symbols {
    fn index_mut(&mut self, id: VarId) -> &mut Var {
        &mut self.vars[id.0 as usize]
    }
}

impl IndexMut<ObjectId> for Symbols {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0 as usize]
    }
}

impl Index<ObjectId> for Symbols {
    type Output = Object;
    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }
}
