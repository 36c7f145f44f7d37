//! From a seed to a nest: a body, then its types, storage and sizes.

use fastrand::Rng;

use crate::Family;
use crate::builder::Builder;
use crate::nest::Element::*;
use crate::nest::*;

/// On and around the edges of vectors and tiles.
const EDGES: [u64; 22] =
    [0, 1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 48, 49, 63, 64, 65, 97, 129, 260];
/// Enough for several chunks of a single loop.
const LONG_EDGES: [u64; 4] = [511, 1024, 2049, 4099];
const STEPS: [u64; 7] = [0, 1, 2, 3, 5, 9, 17];
/// For each call: the least size wanted, and the most work allowed.
const CALLS: [(u64, u64); 7] = [
    (0, 300),
    (0, 5_000),
    (0, 50_000),
    (2, 50_000),
    (7, 300_000),
    (15, MAX_WORK / 4),
    (47, MAX_WORK),
];
const MAX_WORK: u64 = 3_000_000;
/// Globals of more dimensions would be huge, since each dimension must fit its largest call.
const MAX_GLOBAL_RANK: usize = 2;
const FLOATING: [Element; 12] = [
    Double, Double, Double, Double, Double, Double, Double, Float, Float, Float, Float, LongDouble,
];
const INTEGERS: [Element; 11] = [
    Int,
    Int,
    Int,
    Long,
    SignedChar,
    UnsignedChar,
    UnsignedChar,
    Short,
    UnsignedShort,
    Unsigned,
    UnsignedLong,
];

impl Nest {
    pub fn from_seed(seed: u64) -> Self {
        let (family, rng) = (Family::of_seed(seed), Rng::with_seed(seed));
        let mut builder = Builder {
            rng,
            element: Double,
            growth: Growth::Bounded,
            arrays: Vec::new(),
            oddity: 0,
        };
        let is_integer = builder.chance(if family == Family::Table { 80 } else { 40 });
        builder.element = builder.pick(if is_integer { &INTEGERS } else { &FLOATING });
        builder.oddity = builder.pick(&[0, 0, 0, 10, 30]);
        let mut body = family.body(&mut builder);
        let twists = builder.pick(&[0, 0, 0, 10, 25]);
        builder.twist(&mut body, &[], twists);
        let mut nest = Self {
            seed,
            family,
            element: builder.element,
            growth: builder.growth,
            counter_type: builder.counter_type(),
            declaration: builder.declaration(),
            home: if builder.chance(15) { Home::File } else { Home::Function },
            live_variables: builder.live_variables(),
            arrays: builder.arrays.clone(),
            overlap: None,
            body,
            calls: Vec::new(),
        };
        builder.choose_storage(&mut nest);
        if builder.chance(20) {
            builder.mix_types(&mut nest);
        } else if builder.chance(15) {
            nest.overlap = builder.overlap(&nest);
            nest.growth = Growth::Unbounded;
        }
        nest.calls = CALLS.map(|(least, most_work)| builder.sizes(&nest, least, most_work)).into();
        nest.calls.extend(builder.long_sizes(&nest));
        nest
    }

    /// The arrays that must keep one type and layout, since their bytes or pointers are moved.
    fn moved(&self) -> Vec<ArrayId> {
        let mut arrays = self.rotated();
        for statement in self.statements() {
            if let Stmt::Do(Action::Copy {
                to: Place::Element(to, _),
                from: Place::Element(from, _),
                ..
            }) = statement
            {
                arrays.extend([to, from]);
            }
        }
        arrays
    }

    fn writes(&self, id: ArrayId) -> bool {
        let writes = |it: &Stmt| matches!(it, Stmt::Assign(Place::Element(to, _), ..) if *to == id);
        self.statements().into_iter().any(writes)
    }
}

impl Builder {
    fn counter_type(&mut self) -> CounterType {
        use CounterType::{Int, Long, Short, SizeT, Unsigned};
        self.pick(&[Int, Int, Int, Int, Int, Long, Long, SizeT, SizeT, Unsigned, Short])
    }

    fn declaration(&mut self) -> Declaration {
        use Declaration::*;
        self.pick(&[InLoop, InLoop, InLoop, AtTop, AtTop, AtTopAndPrinted])
    }

    fn live_variables(&mut self) -> Vec<Variable> {
        use Variable::*;
        let chances =
            [(Sum, 70), (Temp, 20), (Carry, 25), (Best, 80), (Found, 100), (Slot, 20), (State, 70)];
        chances.into_iter().filter(|(_, percent)| self.chance(*percent)).map(|(it, _)| it).collect()
    }

    fn choose_storage(&mut self, nest: &mut Nest) {
        use Storage::*;
        let kinds = [Global, Vla, PointerToArray, Flat, Flat, Restricted, Records, Rows, Field];
        let (usual, moved) = (self.pick(&kinds), nest.moved());
        for (index, array) in nest.arrays.iter_mut().enumerate() {
            let is_moved = moved.contains(&ArrayId(index));
            let wanted = if !is_moved && self.chance(15) { self.pick(&kinds) } else { usual };
            array.storage = match wanted {
                // The nest's body has chosen.
                _ if array.storage != Flat => array.storage,
                Global | Restricted | Records if is_moved => Flat,
                Global if array.rank > MAX_GLOBAL_RANK => Vla,
                Rows if self.chance(10) => RepeatedRows,
                _ => wanted,
            };
            if array.storage == RepeatedRows {
                nest.growth = Growth::Unbounded;
            }
        }
    }

    fn mix_types(&mut self, nest: &mut Nest) {
        let (class, moved) = (nest.element.class(), nest.moved());
        for id in (0..nest.arrays.len()).map(ArrayId).filter(|id| !moved.contains(id)) {
            let other = self.pick(&[&FLOATING[..], &INTEGERS].concat());
            if other.class() == class || class == Class::Floating && !nest.writes(id) {
                nest.arrays[id.0].element = other;
            }
        }
    }

    fn overlap(&mut self, nest: &Nest) -> Option<Overlap> {
        use Storage::*;
        let mut arguments: Vec<_> = (nest.layouts().iter())
            .filter(|layout| !matches!(layout.array.storage, Global | Local | Restricted | Records))
            .map(|layout| layout.id)
            .collect();
        self.rng.shuffle(&mut arguments);
        let offset = self.pick(&[0, 0, 1, 3, 8, 64, 1000]);
        Some(Overlap { first: arguments.pop()?, second: arguments.pop()?, offset })
    }

    /// Draws until the sizes fit, asking for less and allowing more with each draw.
    fn sizes(&mut self, nest: &Nest, mut least: u64, mut most_work: u64) -> Sizes {
        loop {
            let edges = &EDGES[EDGES.partition_point(|&edge| edge < least)..];
            let steps = &STEPS[least.min(2) as usize..];
            let sizes = [self.pick(edges), self.pick(edges), self.pick(edges), self.pick(steps)];
            if nest.work(sizes) <= most_work && nest.is_defined_at(sizes) {
                return sizes;
            }
            least -= u64::from(least > 2);
            most_work += 500;
        }
    }

    /// One size far above the others, if the nest can afford it.
    fn long_sizes(&mut self, nest: &Nest) -> Option<Sizes> {
        let mut sizes = [(); 4].map(|()| self.pick(&[3, 5, 9, 17]));
        sizes[self.pick(&[Size::N, Size::N, Size::M, Size::P]) as usize] = self.pick(&LONG_EDGES);
        let grows = |array: &Array| array.storage == Storage::Global && array.rank > 1;
        let fits = nest.work(sizes) <= MAX_WORK && !nest.arrays.iter().any(grows);
        (fits && nest.is_defined_at(sizes)).then_some(sizes)
    }
}
