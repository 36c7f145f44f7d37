//! Fields as the program lends them: by slabs of the first axis, with the last axis fastest.

use std::ops::Range;

use crate::Result;

/// About how many values a slab has.
const SLAB: usize = 1 << 18;

pub struct Axis<'a> {
    pub name: String,
    pub nodes: &'a [f64],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Single,
    Double,
}

pub struct Mesh<'a> {
    pub axes: Vec<Axis<'a>>,
    pub precision: Precision,
}

/// Where a picture cuts three dimensions.
#[derive(Clone, Copy)]
pub struct Slice {
    pub axis: usize,
    pub node: usize,
}

/// Copies a slab of the field with this number.
pub type Fetch<'a> = &'a dyn Fn(usize, Range<usize>, &mut [f64]);
pub type Store<'a> = &'a dyn Fn(Range<usize>, &[f64]);

pub struct Fields<'a> {
    pub mesh: Mesh<'a>,
    pub names: Vec<String>,
    pub fetch: Fetch<'a>,
}

impl Mesh<'_> {
    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|it| it.nodes.len()).collect()
    }

    /// How far apart the values of neighbours along an axis are.
    pub fn stride(&self, axis: usize) -> usize {
        self.axes[axis + 1..].iter().map(|it| it.nodes.len()).product()
    }

    /// Of the node with this number among all.
    pub fn coordinate(&self, axis: usize, node: usize) -> f64 {
        let nodes = self.axes[axis].nodes;
        nodes[node / self.stride(axis) % nodes.len()]
    }

    pub fn slabs(&self) -> impl Iterator<Item = Range<usize>> {
        let (count, thickness) = (self.axes[0].nodes.len(), SLAB.div_ceil(self.stride(0)));
        (0..count).step_by(thickness).map(move |first| first..count.min(first + thickness))
    }

    /// Stores each slab once `fill` has given it its values.
    pub fn load(
        &self,
        store: Store,
        mut fill: impl FnMut(Range<usize>, &mut [f64]) -> Result<()>,
    ) -> Result<()> {
        self.slabs().try_for_each(|slab| {
            let mut values = vec![0.0; slab.len() * self.stride(0)];
            fill(slab.clone(), &mut values)?;
            if let Some(at) = values.iter().position(|it| !it.is_finite()) {
                let node = slab.start * self.stride(0) + at;
                let each = self
                    .axes
                    .iter()
                    .enumerate()
                    .map(|(at, it)| format!("{} = {}", it.name, self.coordinate(at, node)));
                return Err(format!(
                    "its value for {} is {}",
                    Vec::from_iter(each).join(", "),
                    values[at]
                )
                .into());
            }
            store(slab, &values);
            Ok(())
        })
    }

    pub fn mismatch(&self, found: &[usize]) -> Box<dyn std::error::Error> {
        let spell =
            |shape: &[usize]| Vec::from_iter(shape.iter().map(usize::to_string)).join(" x ");
        let (found, needed) =
            (if found.is_empty() { "1".into() } else { spell(found) }, spell(&self.shape()));
        format!("it has the wrong shape: {found} values, where the mesh has {needed} nodes").into()
    }
}

impl Fields<'_> {
    pub fn slab(&self, field: usize, slab: Range<usize>) -> Vec<f64> {
        let mut values = vec![0.0; slab.len() * self.mesh.stride(0)];
        (self.fetch)(field, slab, &mut values);
        values
    }

    pub fn values(&self, field: usize) -> impl Iterator<Item = f64> {
        self.mesh.slabs().flat_map(move |it| self.slab(field, it))
    }
}
