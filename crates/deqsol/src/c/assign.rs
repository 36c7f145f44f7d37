//! Assignments. No field is copied to keep its old values: two arrays trade places.
//!
//! ```text
//! u = u + lapl(u);                   =>    next = u + lapl(u);  swap(u, next)
//! u, old = 2*u - old + lapl(u), u;   =>    old = 2*u - old + lapl(u);  swap(u, old)
//! ```

use super::Writer;
use super::arrays::Fact;
use super::nest::Nest;
use super::text::C;
use crate::expr::Operation::Differentiate;
use crate::expr::{Expr, Variable};
use crate::program::{Action, Assignment, Statement};

/// Which nodes an assignment leaves alone, besides the held faces.
#[derive(Clone, Copy, PartialEq)]
pub enum Sparing {
    AllRegions,
    /// Before the scheme, a region that depends on a field is not yet where it will be.
    SteadyRegions,
}

/// `old = new` beside an assignment to `new`.
#[derive(Clone, Copy)]
struct Exchange {
    new: usize,
    old: usize,
}

impl Writer<'_> {
    pub(super) fn assign(&mut self, all: &[Assignment], sparing: Sparing) {
        let mut afterwards = Vec::new();
        for Assignment { target, value } in all {
            let Variable::Scalar(scalar) = *target else { continue };
            let mut value = self.uniform(value).text;
            if all.len() > 1 {
                let name = self.unique("next");
                self.emit(format!("const double {name} = {value};"));
                value = name;
            }
            afterwards.push(format!("{} = {value};", self.scalar_name(scalar)));
        }
        let exchange = self.exchange(all);
        let mut fields = field_assignments(all);
        fields.retain(|it| exchange.is_none_or(|exchange| exchange.old != it.0));
        let groups =
            Vec::from_iter(fields.chunk_by(|a, b| self.free(a.0).ranges == self.free(b.0).ranges));
        let mut nests = Vec::new();
        for group in &groups {
            let (mut nest, mut stores) = (self.free(group[0].0), Vec::new());
            for &(field, value) in *group {
                let is_read = |&(other, value): &(usize, &Expr)| {
                    reads_around(value, field)
                        || (groups.len() > 1 && other != field && value.mentions(field))
                };
                let (name, value) = (
                    self.arrays[field].name.clone(),
                    self.spared(field, value, sparing, &mut nest),
                );
                let array = match exchange {
                    Some(Exchange { new, old }) if new == field => {
                        self.need(Fact::Values(new));
                        self.arrays[old].name.clone()
                    }
                    _ if fields.iter().any(is_read) => {
                        self.arrays[field].has_spare = true;
                        self.arrays[field].spare()
                    }
                    _ => name.clone(),
                };
                if array != name {
                    let held = self.unique("swapped");
                    afterwards.push(format!(
                        "layer *const {held} = {name};\n{name} = {array};\n{array} = {held};"
                    ));
                }
                stores.push((
                    array,
                    if group.len() > 1 { self.keep("new", value, &mut nest) } else { value },
                ));
            }
            stores.into_iter().for_each(|(array, value)| nest.store(&array, value));
            nests.push(nest.loops());
        }
        nests.into_iter().chain(afterwards).for_each(|it| self.emit(it));
        all.iter().for_each(|it| self.change(it.target));
        if let Some(exchange) =
            exchange.filter(|it| self.loses_values(*it) && !self.prepared.contains(&it.old))
        {
            self.impose(exchange.new, &self.arrays[exchange.new].name.clone());
        }
    }

    fn free(&self, field: usize) -> Nest {
        Nest::free(self.program, &self.arrays[field].boundary)
    }

    fn spared(&mut self, field: usize, value: &Expr, sparing: Sparing, nest: &mut Nest) -> C {
        let value = self.number(value, nest);
        let fixed = self.arrays[field].boundary.fixed(&self.program.mesh);
        let applies = sparing == Sparing::AllRegions || fixed.is_steady();
        match applies.then(|| self.mask(fixed)).flatten() {
            // Values that are out of date stay so, and are renewed when they are read.
            Some(mask) => {
                self.read(mask, nest).nonzero().choose(nest.here(&self.arrays[field].name), value)
            }
            None => value,
        }
    }

    fn exchange(&self, all: &[Assignment]) -> Option<Exchange> {
        let fields = field_assignments(all);
        fields.iter().find_map(|&(old, value)| {
            let new = value
                .as_field()
                .filter(|&new| new != old && fields.iter().any(|it| it.0 == new))?;
            let boundary = &self.arrays[old].boundary;
            let shares_nest =
                |it: &(usize, _)| it.0 == old || self.free(it.0).ranges == self.free(new).ranges;
            let fits = (boundary.rules.is_empty() || *boundary == self.arrays[new].boundary)
                && fields.iter().all(|it| shares_nest(it) && !reads_around(it.1, old));
            fits.then_some(Exchange { new, old })
        })
    }

    /// Whether the new field may get an array that lacks its constant boundary values.
    fn loses_values(&self, Exchange { new, old }: Exchange) -> bool {
        self.has_constant_values(new)
            && self.arrays[new].boundary.values().next().is_some()
            && self.arrays[old].boundary.rules.is_empty()
    }

    /// The old and new fields of the exchanges in a loop's body whose old field can take the
    /// other's boundary values before the loop, since nothing reads its own there.
    pub(super) fn preparable(&self, body: &[Statement]) -> Vec<(usize, usize)> {
        let each = body.iter().enumerate().filter_map(|(at, statement)| {
            let Action::Assign(all) = &statement.action else { return None };
            let Exchange { new, old } =
                self.exchange(all).filter(|&it| all.len() == 2 && self.loses_values(it))?;
            let changes = |it: &Statement| it.targets().contains(&Variable::Field(old));
            let reads = |it: &Statement| it.expressions().iter().any(|it| it.mentions(old));
            let looks_afar = |it: &Expr| match it {
                Expr::Apply(operation, _) => {
                    (operation.collapses() || matches!(operation, Differentiate(_)))
                        && it.mentions(old)
                }
                _ => false,
            };
            let is_unseen = !body[..at].iter().flat_map(Statement::all).any(reads)
                && body.iter().flat_map(Statement::all).filter(|it| changes(it)).count() == 1
                && !all.iter().flat_map(|it| it.value.parts()).any(looks_afar)
                && !self.arrays[..self.program.fields.len()].iter().any(|it| it.depends_on(old));
            is_unseen.then_some((old, new))
        });
        each.collect()
    }
}

fn field_assignments(all: &[Assignment]) -> Vec<(usize, &Expr)> {
    let of_field = |it| match it {
        &Assignment { target: Variable::Field(field), ref value } => Some((field, value)),
        _ => None,
    };
    all.iter().filter_map(of_field).collect()
}

/// Whether a node's value takes the field's at other nodes.
fn reads_around(value: &Expr, field: usize) -> bool {
    value.differences().any(|(_, operands)| operands.iter().any(|it| it.as_field() == Some(field)))
}
