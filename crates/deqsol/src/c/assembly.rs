//! The matrix that a preconditioner works on: a likeness of the equation at order 2, in which a
//! node is coupled only to the next ones along each axis.

use super::Writer;
use super::nest::{LETTERS, Nest};
use super::text::C;
use crate::expr::Operation::Differentiate;
use crate::expr::{Difference, Expr, ZERO};
use crate::linear::{Linear, Summand};
use crate::mesh::{Face, Side};
use crate::program::Solve;
use crate::stencil::{Ghost, Stencil};

impl Writer<'_> {
    /// A node's row is `own * u + below_x * (u - u[below]) + above_x * (u - u[above]) + …`.
    pub(super) fn assemble(&mut self, solve: &Solve) {
        let (unknown, dimensions) = (solve.unknown, self.program.mesh.dimensions());
        let mut nest = Nest::free(self.program, &self.arrays[unknown].boundary);
        let faces = Vec::from_iter((0..dimensions).flat_map(Face::both));
        let links = Vec::from_iter(faces.iter().map(|&it| link(it)));
        nest.body.push(format!("real own = 0, {} = 0;", links.join(" = 0, ")));
        solve.summands.iter().for_each(|it| self.couple(it, unknown, &mut nest));
        nest.body.push(format!(
            "// Smoothing needs one sign throughout.
            const real links = {};
            const real sense = (links != 0 ? links : own) < 0 ? -1 : 1;
            own = sense * fabs{}(own);",
            links.join(" + "),
            self.suffix(&nest)
        ));
        for pair in links.chunks(2).filter(|_| has_drift(solve)) {
            let ([below, above], larger) =
                ([&pair[0], &pair[1]], format!("larger{}", self.suffix(&nest)));
            let lack = C::atom(format!(
                "sense * {larger}(0, {larger}(-sense * {below}, -sense * {above}))"
            ));
            let lack = self.keep("lack", lack, &mut nest);
            nest.body.push(format!("{below} += {lack};\n{above} += {lack};"));
        }
        self.program.mesh.faces().for_each(|it| self.close(unknown, it, &mut nest));
        self.cut_regions(unknown, &faces, &mut nest);

        let places = faces.iter().map(|it| format!("{}[{}]", side_name(it.side), it.axis));
        for (local, place) in links.into_iter().zip(places).chain([("own".into(), "own".into())]) {
            self.emit(format!("layer *const all_{local} = (layer *)levels[0].{place};"));
            let value = self.unless_fixed(unknown, self.weighted(C::atom(&local), &nest), &nest);
            nest.store(&format!("all_{local}"), value);
        }
        let guess = self.unless_fixed(unknown, nest.here(&self.arrays[unknown].name), &nest);
        nest.store("direction", guess);
        if self.may_float(solve) {
            let one = self.unless_fixed(unknown, C::atom("1"), &nest);
            nest.store("free_nodes", one);
        }
        self.emit(nest.loops());
    }

    /// The coefficient inside `dx(a * u)` counts as constant, and deeper derivatives not at all.
    fn couple(
        &mut self,
        Summand { coefficient, operator }: &Summand,
        unknown: usize,
        nest: &mut Nest,
    ) {
        let Expr::Apply(Differentiate(difference), operands) = operator else {
            let own = self.number(coefficient, nest);
            return nest.body.push(format!("own += {own};"));
        };
        let inner = Linear::of(&operands[0], unknown).map(|it| it.summands).unwrap_or_default();
        let plain = inner.into_iter().filter(|it| it.operator.as_field().is_some());
        let factor = self.number(
            &(coefficient.clone() * plain.fold(ZERO, |all, it| all + it.coefficient)),
            nest,
        );
        let factor = self.keep("factor", factor, nest);
        for axis in difference.axes(self.program.mesh.dimensions()) {
            let extras = match *difference {
                Difference::Diffusion(_) => self.conductances(&operands[1], axis, 2, nest),
                Difference::Upwind { .. } => {
                    let (velocity, suffix) = (self.number(&operands[1], nest), self.suffix(nest));
                    let part = |name: &str| {
                        C::call(&format!("{name}{suffix}"), &[velocity.clone(), C::atom("0")])
                    };
                    [(-1, part("larger")), (1, part("smaller"))].into()
                }
                _ => Default::default(),
            };
            for face in Face::both(axis) {
                let stencil = match difference {
                    Difference::Upwind { .. } => Stencil::leaning(face.side, 1),
                    _ => Stencil::central(1 + usize::from(difference.is_second()), 2),
                };
                let weight = factor.clone() * self.weight(axis, stencil, face.side.outward(), nest);
                let weight = extras
                    .get(&face.side.outward())
                    .into_iter()
                    .fold(weight, |all, it| all * it.clone());
                nest.body.push(format!("{} -= {weight};", link(face)));
            }
        }
    }

    /// A link to a held face becomes part of a node's own term, and one to a ghost is folded back.
    fn close(&mut self, unknown: usize, face: Face, nest: &mut Nest) {
        let boundary = self.arrays[unknown].boundary.clone();
        let is_held = boundary.holds(face);
        let outer = nest.is_on(face, i64::from(is_held)) * C::atom(link(face));
        let outer = self.keep("outer", outer, nest);
        nest.body.push(format!("{} -= {outer};", link(face)));
        let [applies, gain, _] = boundary.slope(face);
        if is_held {
            nest.body.push(format!("own += {outer};"));
        } else if applies != ZERO {
            let opposite = Face::both(face.axis)[usize::from(face.side == Side::Low)];
            nest.body.push(format!("{} += {outer};", link(opposite)));
            if gain != ZERO {
                let reach =
                    Ghost::sloped(&self.program.mesh.axes[face.axis], face.side, 1, 1).slope;
                let loss = outer * self.number(&(Expr::Number(reach) * gain), nest);
                let loss = nest.is_on(face, 0).nonzero().choose(loss, C::atom("0"));
                nest.body.push(format!("own -= {loss};"));
            }
        }
    }

    fn cut_regions(&mut self, unknown: usize, faces: &[Face], nest: &mut Nest) {
        let boundary = &self.arrays[unknown].boundary;
        let (insulated, fixed) = (boundary.insulated(), boundary.fixed(&self.program.mesh));
        let (insulated, Some(fixed)) = (self.mask(insulated), self.mask(fixed)) else { return };
        for &face in faces {
            let (link, is_fixed) = (link(face), self.inner_neighbour(fixed, face, nest));
            if let Some(insulated) = insulated {
                let is_insulated = self.inner_neighbour(insulated, face, nest);
                nest.body.push(format!("{link} *= 1 - {is_insulated};"));
            }
            nest.body.push(format!("own += {is_fixed} * {link};\n{link} *= 1 - {is_fixed};"));
        }
    }
}

pub fn has_drift(solve: &Solve) -> bool {
    solve
        .summands
        .iter()
        .any(|it| matches!(it.operator, Expr::Apply(Differentiate(it), _) if !it.is_second()))
}

fn side_name(side: Side) -> &'static str {
    if side == Side::Low { "below" } else { "above" }
}

fn link(face: Face) -> String {
    format!("{}_{}", side_name(face.side), LETTERS[face.axis])
}
