//! One number from a whole field. A NaN at any node makes it one.

use super::Writer;
use super::arrays::Fact;
use super::nest::Nest;
use super::text::C;
use crate::expr::{Expr, Reduction};

impl Writer<'_> {
    pub(super) fn reduce(&mut self, reduction: Reduction, operand: &Expr) -> C {
        let mut nest = Nest::whole(self.program);
        let value = self.number(operand, &mut nest);
        let name = self.unique(&format!("{reduction:?}").to_lowercase());
        let total = |nest: Nest, term, result| {
            format!("{}\nconst double {name} = {result};", nest.summing(term))
        };
        let code = match reduction {
            Reduction::Max => extreme(nest, value, &name, ">", "INFINITY"),
            Reduction::Min => extreme(nest, value, &name, "<", "-INFINITY"),
            Reduction::Sum => total(nest, value, "add_parts()"),
            Reduction::Norm => total(nest, C::call("square", &[value]), "sqrt(add_parts())"),
            Reduction::Integral => {
                let weights = (0..nest.ranges.len()).map(|it| nest.entry("quadrature", it, 0));
                let term = weights.fold(value, |term, it| term * it);
                total(nest, term, "add_parts()")
            }
        };
        self.emit(code);
        self.state.collapsed.push(name.clone());
        C::atom(name)
    }

    pub(super) fn point(&mut self, operand: &Expr, coordinates: &[Expr]) -> C {
        let mut arguments = vec![C::atom(self.line().to_string())];
        let coordinates = Vec::from_iter(coordinates.iter().map(|it| self.uniform(it)));
        let array = self.array_of(operand);
        self.need(Fact::Values(array));
        arguments.extend([C::atom(&self.arrays[array].name)].into_iter().chain(coordinates));
        let name = self.unique("point");
        self.emit(format!("const double {name} = {};", C::call("value_at", &arguments)));
        self.state.collapsed.push(name.clone());
        C::atom(name)
    }
}

/// `best` is the infinity that would beat every number.
pub fn extreme(mut nest: Nest, value: C, name: &str, beats: &str, best: &str) -> String {
    nest.body.extend([
        format!("const real value = {value};"),
        format!("const real rank = value == value ? value : {best};"),
        format!("if (rank {beats} {name})\n{name} = rank;"),
    ]);
    let worst = best.strip_prefix('-').map_or(format!("-{best}"), str::to_owned);
    format!("real {name} = {worst};\n{}\nif ({name} == {best})\n{name} = NAN;", nest.loops())
}
