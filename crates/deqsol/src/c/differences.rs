//! Finite differences, which look the same at every node of a nest.

use std::collections::BTreeMap;

use super::Writer;
use super::arrays::Fact;
use super::nest::Nest;
use super::text::C;
use crate::expr::{Difference, Expr};
use crate::mesh::{Face, Side};
use crate::stencil::Stencil;

impl Writer<'_> {
    /// Times a factor, which joins the powers of the spacing.
    pub(super) fn difference(
        &mut self,
        difference: Difference,
        operands: &[Expr],
        factor: f64,
        nest: &mut Nest,
    ) -> C {
        let (array, mesh) = (self.array_of(&operands[0]), &self.program.mesh);
        let [first, second] = [1, 2].map(|it| Stencil::central(it, self.program.order));
        match difference {
            Difference::First(axis) => self.stencil(array, &[axis], first, factor, nest),
            Difference::Second(axis) => self.stencil(array, &[axis], second, factor, nest),
            Difference::Laplacian => {
                let axes = Vec::from_iter(0..mesh.dimensions());
                let are_alike = |&a: &usize, &b: &usize| {
                    let (a, b) = (&mesh.axes[a], &mesh.axes[b]);
                    a.grading.is_none() && b.grading.is_none() && a.spacing() == b.spacing()
                };
                C::sum(
                    axes.chunk_by(are_alike)
                        .map(|it| self.stencil(array, it, second, factor, nest)),
                )
            }
            Difference::Upwind { axis, order } => {
                let velocity = self.number(&operands[1], nest);
                let velocity = self.keep("velocity", velocity, nest);
                let mut from = |side| {
                    self.stencil(array, &[axis], Stencil::leaning(side, order), factor, nest)
                };
                let slope = match operands[1].number() {
                    Some(it) => from(if it > 0.0 { Side::Low } else { Side::High }),
                    None => velocity
                        .clone()
                        .compare(">", C::atom("0"))
                        .choose(from(Side::Low), from(Side::High)),
                };
                velocity * slope
            }
            Difference::Diffusion(axis) => {
                let conductances = self.conductances(&operands[1], axis, self.program.order, nest);
                let terms = conductances.into_iter().map(|(offset, k)| {
                    self.weight(axis, second, offset, nest)
                        * k
                        * self.rise(array, axis, offset, nest)
                });
                let total = C::sum(terms);
                self.times(factor, total, nest)
            }
        }
    }

    /// The sum over some axes, which are one, or uniform and alike.
    fn stencil(
        &mut self,
        array: usize,
        axes: &[usize],
        stencil: Stencil,
        factor: f64,
        nest: &Nest,
    ) -> C {
        let (axis, offsets) = (&self.program.mesh.axes[axes[0]], stencil.first..=stencil.last);
        if axis.grading.is_some() {
            let term =
                |it| self.weight(axes[0], stencil, it, nest) * self.rise(array, axes[0], it, nest);
            let total = C::sum(offsets.filter(|&it| it != 0).map(term));
            return self.times(factor, total, nest);
        }
        let (weights, divisor) = stencil.whole_weights();
        let mut terms = Vec::new();
        for (offset, weight) in
            offsets.zip(weights).filter(|it| it.1 != 0).collect::<Vec<_>>().into_iter().rev()
        {
            match offset {
                0 => terms.push((weight as f64 * axes.len() as f64, self.read(array, nest))),
                _ => terms.extend(
                    axes.iter().map(|&it| (weight as f64, self.neighbour(array, it, offset, nest))),
                ),
            }
        }
        let scale = factor / (divisor * axis.spacing().powi(stencil.degree as i32));
        self.times(scale, self.combination(terms.into_iter(), nest), nest)
    }

    pub(super) fn weight(&mut self, axis: usize, stencil: Stencil, offset: i64, nest: &Nest) -> C {
        let (own, index) = (&self.program.mesh.axes[axis], offset - stencil.first);
        if own.grading.is_none() {
            let (weights, divisor) = stencil.whole_weights();
            let scale = divisor * own.spacing().powi(stencil.degree as i32);
            return self.literal(weights[index as usize] as f64 / scale, nest);
        }
        let table =
            self.stencils.iter().position(|&it| it == (axis, stencil)).unwrap_or_else(|| {
                self.stencils.push((axis, stencil));
                self.stencils.len() - 1
            });
        nest.entry(&format!("weights{table}[{index}]"), axis, 0)
    }

    fn rise(&mut self, array: usize, axis: usize, offset: i64, nest: &Nest) -> C {
        self.neighbour(array, axis, offset, nest) - self.read(array, nest)
    }

    /// A neighbour in an insulated region looks like the node itself.
    fn neighbour(&mut self, array: usize, axis: usize, offset: i64, nest: &Nest) -> C {
        self.need_ghosts(array, axis, offset, nest);
        let value = nest.beside(&self.arrays[array].name, axis, offset);
        let Some(mask) = self.mask(self.arrays[array].boundary.insulated()) else { return value };
        self.neighbour(mask, axis, offset, nest).nonzero().choose(self.read(array, nest), value)
    }

    /// A neighbour whose value does not matter if it is beyond a face.
    pub(super) fn inner_neighbour(&mut self, array: usize, face: Face, nest: &Nest) -> C {
        let offset = face.side.outward();
        let is_periodic = self.program.mesh.axes[face.axis].is_periodic;
        self.need_ghosts(array, face.axis, if is_periodic { offset } else { 0 }, nest);
        nest.beside(&self.arrays[array].name, face.axis, offset)
    }

    fn need_ghosts(&mut self, array: usize, axis: usize, offset: i64, nest: &Nest) {
        let face = Face { axis, side: if offset < 0 { Side::Low } else { Side::High } };
        let nodes = 0..=self.program.mesh.axes[axis].last_distinct();
        let is_inside = offset == 0 || nodes.contains(&(nest.edge(face) + offset));
        self.need(if is_inside { Fact::Values(array) } else { Fact::Ghosts(array, face) });
    }

    /// The coefficient between a node and each neighbour, by the offset.
    ///
    /// A node on a face has half a cell. With the coefficient at the node itself toward the ghost,
    /// and twice the one at the midpoint less that toward the interior, its difference comes to the
    /// flow through the midpoint less the flow through the face.
    pub(super) fn conductances(
        &mut self,
        k: &Expr,
        axis: usize,
        order: usize,
        nest: &mut Nest,
    ) -> BTreeMap<i64, C> {
        let half = self.literal(0.5, nest);
        if order > 2 {
            let (array, reach) = (self.array_of(k), order as i64 / 2);
            let mean = |it| {
                self.need_ghosts(array, axis, it, nest);
                let other = nest.beside(&self.arrays[array].name, axis, it);
                (it, half.clone() * (self.read(array, nest) + other))
            };
            return (-reach..=reach).filter(|&it| it != 0).map(mean).collect();
        }
        let own = &self.program.mesh.axes[axis];
        let touches =
            Face::both(axis).map(|it| !own.is_periodic && nest.edge(it) == own.end(it.side));
        let [below, above] = [0, 1].map(|side| {
            let face = Face::both(axis)[side];
            let value = if k.is_geometric() {
                let moved = k.replace(&mut |it| {
                    (*it == Expr::Coordinate(axis)).then_some(Expr::Midpoint(face))
                });
                self.number(&moved, nest)
            } else {
                let array = self.array_of(k);
                let (here, there) =
                    (self.read(array, nest), self.inner_neighbour(array, face, nest));
                let mean = half.clone() * (here.clone() + there);
                if touches[side] { nest.is_on(face, 0).nonzero().choose(here, mean) } else { mean }
            };
            self.keep("conductance", value, nest)
        });
        let corrected = |own: &C, other: &C, opposite: usize| match touches[opposite] {
            true => {
                own.clone()
                    + nest.is_on(Face::both(axis)[opposite], 0) * (own.clone() - other.clone())
            }
            false => own.clone(),
        };
        [(-1, corrected(&below, &above, 1)), (1, corrected(&above, &below, 0))].into()
    }
}
