//! From a seed to a nest: a shape, then its types, storage and sizes.

use fastrand::Rng;

use crate::builder::Builder;
use crate::nest::*;

/// On and around the edges of vectors and tiles.
const EDGES: [u64; 19] = [0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 33, 47, 48, 49, 63, 65, 97, 130, 260];
const STEPS: [u64; 7] = [0, 1, 2, 3, 5, 9, 17];
/// For each call: the least size wanted, and the most work allowed.
const CALLS: [(u64, u64); 7] = [
    (0, 300),
    (0, 5_000),
    (0, 50_000),
    (2, 50_000),
    (7, 300_000),
    (15, 1_000_000),
    (47, 8_000_000),
];
/// Globals of more dimensions would be huge, since each dimension must fit its largest call.
const MAX_GLOBAL_RANK: usize = 2;

impl Nest {
    pub fn from_seed(seed: u64) -> Self {
        let mut builder = Builder { rng: Rng::with_seed(seed), arrays: Vec::new(), oddity: 0 };
        builder.oddity = builder.pick(&[0, 0, 10, 30]);
        let (body, growth) = match builder.rng.u32(..20) {
            0..5 => (builder.product(), Growth::Bounded),
            5 | 6 => (builder.contraction(), Growth::Bounded),
            7..10 => (builder.factorization(), Growth::Unbounded),
            10 | 11 => (builder.stencil(), Growth::Unbounded),
            12 | 13 => (builder.recurrence(), Growth::Unbounded),
            14 | 15 => (builder.matrix_vector(), Growth::Bounded),
            _ => {
                builder.oddity += 15;
                (builder.freeform(), Growth::Unbounded)
            }
        };
        builder.choose_storage();
        let mut nest = Self {
            seed,
            element: builder.element(),
            growth,
            counter_type: builder.counter_type(),
            declaration: builder.declaration(),
            live_scalars: SCALARS.into_iter().filter(|_| builder.chance(25)).collect(),
            arrays: builder.arrays.clone(),
            overlap: None,
            body,
            calls: Vec::new(),
        };
        if builder.chance(15) {
            nest.overlap = builder.overlap(&nest);
            nest.growth = Growth::Unbounded;
        }
        nest.calls = CALLS.map(|(least, most_work)| builder.sizes(&nest, least, most_work)).into();
        nest
    }
}

impl Builder {
    fn element(&mut self) -> Element {
        use Element::*;
        self.pick(&[Double, Double, Double, Float, Float, Unsigned, Int])
    }

    fn counter_type(&mut self) -> CounterType {
        use CounterType::*;
        self.pick(&[Int, Int, Int, Long, SizeT, Unsigned])
    }

    fn declaration(&mut self) -> Declaration {
        use Declaration::*;
        self.pick(&[InLoop, InLoop, InLoop, AtTop, AtTop, AtTopAndPrinted])
    }

    fn choose_storage(&mut self) {
        use Storage::*;
        let kinds = [Global, Vla, PointerToArray, Flat, Rows, Field];
        let usual = self.pick(&kinds);
        for index in 0..self.arrays.len() {
            let wanted = if self.chance(15) { self.pick(&kinds) } else { usual };
            let array = &mut self.arrays[index];
            array.storage = match wanted {
                _ if array.storage == Local => Local,
                Global if array.rank > MAX_GLOBAL_RANK => Vla,
                Rows if array.rank != 2 => Flat,
                _ => wanted,
            };
        }
    }

    fn overlap(&mut self, nest: &Nest) -> Option<Overlap> {
        let mut arguments: Vec<_> = (nest.layouts().iter())
            .filter(|layout| !matches!(layout.array.storage, Storage::Global | Storage::Local))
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
            most_work += 100;
        }
    }
}
