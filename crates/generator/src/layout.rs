//! The extents that a nest's arrays need, and the sizes at which it may be called.

use std::fmt::{self, Display, Formatter};

use crate::nest::*;

/// The charge for a line or an item of output. It also keeps the prelude's `list` from filling up.
const OUTPUT_WORK: u64 = 200;

/// A sum of multiples of the sizes, and a constant.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    multiples: Sizes,
    constant: u64,
}

impl Extent {
    /// An extent above every value of the subscript.
    fn above(subscript: Subscript) -> Self {
        let (counters, constant) = match subscript {
            Subscript::Shifted(counter, by) => (vec![counter], (by - counter.high as i32).max(0)),
            Subscript::Reversed(counter)
            | Subscript::Neighbour(counter, ..)
            | Subscript::Indirect(counter, _) => (vec![counter], 0),
            Subscript::Strided(counter) => (vec![counter; MAX_STRIDE], 0),
            Subscript::Last(size, _) | Subscript::Pivot(size) => {
                (vec![Counter { name: 0, size, low: 0, high: 0 }], 0)
            }
            Subscript::Parity(..) => (vec![], 2),
            Subscript::Slot => (vec![], SLOTS),
            Subscript::Sum(first, second) => (vec![first, second], 0),
            Subscript::Doubled(counter) => (vec![counter, counter], 0),
            Subscript::Fixed(index) => (vec![], index as i32 + 1),
        };
        let mut multiples = Sizes::default();
        counters.iter().for_each(|counter| multiples[counter.size as usize] += 1);
        Self { multiples, constant: constant as u64 }
    }

    fn covering(self, other: Self) -> Self {
        let multiples = std::array::from_fn(|size| self.multiples[size].max(other.multiples[size]));
        Self { multiples, constant: self.constant.max(other.constant) }
    }

    pub fn at(self, sizes: Sizes) -> u64 {
        self.constant + self.multiples.iter().zip(sizes).map(|(k, size)| k * size).sum::<u64>()
    }
}

impl Display for Extent {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let terms: Vec<String> = (self.multiples.iter().zip(SIZE_NAMES))
            .filter(|(times, _)| **times > 0)
            .map(
                |(times, name)| if *times == 1 { name.into() } else { format!("{times} * {name}") },
            )
            .chain((self.constant > 0).then(|| self.constant.to_string()))
            .collect();
        if terms.len() == 1 { f.write_str(&terms[0]) } else { write!(f, "({})", terms.join(" + ")) }
    }
}

/// An array that the nest uses.
pub struct Layout {
    pub id: ArrayId,
    pub array: Array,
    pub extents: Vec<Extent>,
}

impl Nest {
    pub(crate) fn layouts(&self) -> Vec<Layout> {
        let mut extents: Vec<Vec<Extent>> = vec![Vec::new(); self.arrays.len()];
        for place in self.places() {
            if let Place::Element(id, subscripts) = place {
                extents[id.0].resize(subscripts.len(), Extent::default());
                for (extent, subscript) in extents[id.0].iter_mut().zip(subscripts) {
                    *extent = extent.covering(Extent::above(*subscript));
                }
            }
        }
        let rotated = self.rotated();
        let shared = (rotated.iter().map(|id| extents[id.0].clone()))
            .filter(|own| !own.is_empty())
            .reduce(|all, own| all.iter().zip(own).map(|(all, own)| all.covering(own)).collect());
        for id in rotated {
            extents[id.0] = shared.clone().unwrap_or_default();
        }
        (extents.into_iter().enumerate())
            .filter(|(_, extents)| !extents.is_empty())
            .map(|(id, extents)| Layout { id: ArrayId(id), array: self.arrays[id], extents })
            .collect()
    }

    /// Whether no variable-length array is empty, each last element exists, and no unsigned
    /// `size - high` wraps around.
    pub(crate) fn is_defined_at(&self, sizes: Sizes) -> bool {
        let is_empty_vla = |layout: &Layout| {
            let in_type = match layout.array.storage {
                Storage::Vla | Storage::Local => &layout.extents[..],
                Storage::PointerToArray => &layout.extents[1..],
                _ => &[],
            };
            in_type.iter().any(|extent| extent.at(sizes) == 0)
        };
        let wraps = |counter: Counter| sizes[counter.size as usize] < counter.high.into();
        let is_missing = |subscript: &Subscript| match *subscript {
            Subscript::Last(size, back) => sizes[size as usize] <= back.into(),
            _ => false,
        };
        !self.layouts().iter().any(is_empty_vla)
            && !self.places().into_iter().flat_map(Place::subscripts).any(is_missing)
            && (self.counter_type.is_signed() || !self.counters().any(wraps))
    }

    /// An upper bound on the assignments made, with a charge for filling and hashing the arrays.
    pub(crate) fn work(&self, sizes: Sizes) -> u64 {
        fn assignments(body: &[Stmt], sizes: Sizes) -> u64 {
            let of = |statement: &Stmt| match statement {
                Stmt::For(header, body) => {
                    sizes[header.counter.size as usize] * assignments(body, sizes)
                }
                Stmt::If(_, then, other) => assignments(then, sizes).max(assignments(other, sizes)),
                Stmt::Within(Frame::While, body) => MAX_TURNS * assignments(body, sizes),
                Stmt::Within(_, body) => assignments(body, sizes),
                Stmt::Use(Sink::Print(_) | Sink::Append, _) => OUTPUT_WORK,
                Stmt::Do(Action::Copy { along, .. }) => sizes[along.size as usize],
                Stmt::Assign(..) | Stmt::Use(..) | Stmt::Do(_) => 1,
            };
            body.iter().map(of).sum()
        }
        let elements =
            |layout: &Layout| layout.extents.iter().map(|e| e.at(sizes)).product::<u64>();
        assignments(&self.body, sizes) + 8 * self.layouts().iter().map(elements).sum::<u64>()
    }
}
