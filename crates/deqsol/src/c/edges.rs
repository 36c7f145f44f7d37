//! Boundary values and ghosts. A ghost lets a node on a face use the differences of the interior.

use super::Writer;
use super::nest::Nest;
use super::text::{C, harmless};
use crate::expr::{Expr, ONE, ZERO};
use crate::mesh::{Face, Side};
use crate::stencil::Ghost;

impl Writer<'_> {
    /// Arrays start as zeros.
    pub(super) fn impose_constants(&mut self) {
        for (field, own) in self.program.fields.iter().enumerate() {
            if self.has_constant_values(field) && own.boundary.values().any(|it| *it.1 != ZERO) {
                self.span = own.bound_span;
                let array = self.arrays[field].clone();
                self.impose(field, &array.name);
                if array.has_spare {
                    self.impose(field, &array.spare());
                }
            }
        }
    }

    /// Stores a field's boundary values in an array.
    pub(super) fn impose(&mut self, field: usize, array: &str) {
        let mut nests = Vec::new();
        for (place, value) in self.program.fields[field].boundary.values() {
            let mut nest =
                place.face.map_or(Nest::whole(self.program), |it| Nest::face(self.program, it));
            let mut value = self.number(value, &mut nest);
            if place.condition != ONE {
                value = self.condition(&place.condition, &mut nest).choose(value, nest.here(array));
            }
            nest.store(array, value);
            nests.push(nest.loops());
        }
        if !nests.is_empty() {
            self.emit(format!(
                "// The boundary values of {}.\n{}",
                self.title(field),
                nests.join("\n")
            ));
        }
    }

    pub(super) fn fill_ghosts(&mut self, array: usize, face: Face) {
        let (mesh, name) = (&self.program.mesh, self.arrays[array].name.clone());
        let (axis, outward) = (&mesh.axes[face.axis], face.side.outward());
        let mut nest = Nest::face(self.program, face);
        if axis.is_periodic {
            // The last node is a ghost of the first.
            let nearest = i64::from(face.side == Side::Low);
            for layer in nearest..nearest + self.program.reach {
                let [ghost, twin] = [layer, layer - axis.intervals]
                    .map(|it| nest.beside(&name, face.axis, it * outward));
                nest.body.push(format!("{ghost} = {twin};"));
            }
        } else {
            self.continue_outward(array, face, &mut nest);
        }
        let place = harmless(mesh.describe(face).as_bytes());
        self.emit(format!("// The ghosts of {} at {place}.\n{}", self.title(array), nest.loops()));
    }

    fn continue_outward(&mut self, array: usize, face: Face, nest: &mut Nest) {
        let (own, axis) = (self.arrays[array].clone(), &self.program.mesh.axes[face.axis]);
        let [applies, gain, offset] = own.boundary.slope(face);
        let slope = gain * Expr::field(array) + offset;
        let slope = (slope != ZERO).then(|| self.number(&slope, nest));
        let choice = applies.number().is_none().then(|| self.condition(&applies, nest));
        for layer in 1..=self.program.reach {
            let node = |depth: i64| nest.beside(&own.name, face.axis, -depth * face.side.outward());
            let spell = |ghost: Ghost| {
                let nodes = ghost.weights.into_iter().zip((0..).map(node));
                self.combination(nodes.chain(slope.clone().map(|it| (ghost.slope, it))), nest)
            };
            let free = spell(Ghost::extrapolated(axis, face.side, layer, own.farthest));
            let sloped =
                spell(Ghost::sloped(axis, face.side, layer, self.program.order as i64 - 1));
            let value = match choice.clone() {
                Some(choice) => choice.choose(sloped, free),
                None if applies == ZERO => free,
                None => sloped,
            };
            let store = format!("{} = {value};", node(-layer));
            nest.body.push(store);
        }
    }

    /// Terms with the same weight, but for its sign, share one product.
    pub(super) fn combination(&self, terms: impl Iterator<Item = (f64, C)>, nest: &Nest) -> C {
        let mut groups: Vec<(f64, C)> = Vec::new();
        for (weight, term) in terms.filter(|it| it.0 != 0.0) {
            // A weight that is whole in theory is so in the code, and then reproduces constants.
            let is_whole = (weight - weight.round()).abs() < 1e-12 * weight.abs();
            let weight = if is_whole { weight.round() } else { weight };
            match groups.iter_mut().find(|it| it.0.abs() == weight.abs()) {
                Some((own, group)) if *own == weight => *group = group.clone() + term,
                Some((_, group)) => *group = group.clone() - term,
                None => groups.push((weight, term)),
            }
        }
        groups.sort_by_key(|it| it.0 < 0.0);
        let total = groups.into_iter().fold(None, |total: Option<C>, (weight, group)| {
            Some(match total {
                None => self.times(weight, group, nest),
                Some(total) if weight < 0.0 => total - self.times(-weight, group, nest),
                Some(total) => total + self.times(weight, group, nest),
            })
        });
        total.unwrap_or(C::atom("0"))
    }
}
