//! Assignments that read all of their right side first: those of sections, `WHERE` and `FORALL`.
//!
//! ```text
//! u(2:n) = u(1:n-1)     =>     for k: new[2 + k] = u[1 + k]
//!                              for k: u[2 + k] = new[2 + k]
//! ```

use super::arrays::{Array, Touch};
use super::statements::USUAL_TRIPS;
use super::{Binding, Writer, c_type};
use crate::Lifting;
use crate::syntax::expr::{Argument, Expr, Part, joined};
use crate::syntax::tree::{Arm, Header, Kind, Stmt};
use std::rc::Rc;

/// Whether the order of the elements could matter.
fn conflict(touched: &[Touch]) -> bool {
    touched.iter().filter(|it| it.is_write).any(|write| {
        touched.iter().any(|it| match it.array.name == write.array.name {
            true => it.subscripts != write.subscripts,
            false => {
                (it.array.is_pointer || write.array.is_pointer) && it.array.ty == write.array.ty
            }
        })
    })
}

fn arguments(parts: &[Part]) -> Option<&[Argument]> {
    parts[parts.len() - 1].arguments.as_deref()
}

impl Writer<'_, '_> {
    pub fn is_section(&mut self, parts: &[Part]) -> Lifting<bool> {
        let has_range =
            arguments(parts).is_none_or(|all| all.iter().any(|it| it.value().is_none()));
        Ok(has_range && matches!(self.binding(parts)?, Binding::Array(_)))
    }

    fn array(&mut self, parts: &[Part]) -> Lifting<Rc<Array>> {
        match self.binding(parts)? {
            Binding::Array(array) => Ok(array),
            Binding::Scalar(name, _) => Err(format!("many assignments to `{name}`")),
        }
    }

    /// The loops over a section, the first dimension innermost. Their counters become the lanes.
    fn open_lanes(&mut self, parts: &[Part]) -> Lifting<String> {
        let array = self.array(parts)?;
        let mut loops = String::new();
        for (at, run) in self.section(&array, arguments(parts))?.into_iter().enumerate() {
            let Err(run) = run else { continue };
            let lane = self.nest.interface.fresh(&format!("at{}", at + 1));
            loops = format!("for (long {lane} = 0; {lane} < {}; {lane}++) {loops}", run.count);
            self.lanes.push(lane);
            let whole = joined(parts.iter().map(|it| &it.name), "%");
            let count = Expr::parse(&match arguments(parts).map(|it| &it[at]) {
                Some(Argument::Range([Some(from), Some(to), None])) => {
                    format!("({to})-({from})+1").replace(' ', "")
                }
                _ => format!("size({whole},{})", at + 1),
            });
            let is_known = self.procedure.scope.find("size").is_none() && self.is_settled(&count);
            self.repeat(if is_known { count.to_string() } else { USUAL_TRIPS.into() });
        }
        Ok(loops)
    }

    pub fn simultaneous(
        &mut self,
        stmt: &Stmt,
        header: Option<&Header>,
        parts: &[Part],
        value: &Expr,
    ) -> Lifting<()> {
        let (start, trips, names) = (self.touched.len(), self.trips[0].len(), self.inner.clone());
        let (opening, closing) = header
            .map(|it| self.concurrent(it, &Default::default()))
            .transpose()?
            .unwrap_or_default();
        let array = self.array(parts)?;
        let loops = opening + &self.open_lanes(parts)?;
        let steering = self.touched.len();
        let text = self.store(parts, value)?;
        if array.is_allocatable && arguments(parts).is_none() {
            self.keep_shape(&array, value, steering)?;
        }
        if !conflict(&self.touched[start..]) {
            self.write(stmt, &format!("{loops}{text}{closing}"));
        } else {
            // The mask and the subscripts are computed again for the copy.
            let steers =
                |it: &Touch| it.array.name == array.name || it.array.is_pointer || array.is_pointer;
            (!self.touched[start..steering].iter().any(steers))
                .then_some(())
                .ok_or("an array that chooses its own elements")?;
            let subscripts =
                self.touched.last().and_then(|it| it.subscripts.clone()).unwrap_or_default();
            let (own, new) =
                (array.element(&subscripts), self.temporary(&array)?.element(&subscripts));
            self.write(stmt, &format!("{loops}{new}{}{closing}", &text[own.len()..]));
            self.write(stmt, &format!("{loops}{own} = {new};{closing}"));
        }
        self.lanes.clear();
        self.trips[0].truncate(trips);
        header.inspect(|it| self.forget(it, &names));
        Ok(())
    }

    /// An allocatable array would be made anew if the right side had another shape.
    fn keep_shape(&mut self, array: &Array, value: &Expr, since: usize) -> Lifting<()> {
        let along_lanes = |it: &&Touch| {
            !it.is_write && it.subscripts.iter().flatten().any(|it| it.contains(&self.lanes[0]))
        };
        let mut shaped = self.touched[since..].iter().filter(along_lanes).peekable();
        if shaped.peek().is_none() {
            return Ok(());
        }
        let whole = shaped.find(|it| self.is_root() && names_whole(value, &it.array.name));
        let whole =
            whole.ok_or(format!("an assignment that may allocate `{}` anew", array.name))?;
        for (own, other) in array.sides.iter().zip(&whole.array.sides) {
            let extents = joined(own.extent.iter().chain(&other.extent), " == ");
            self.nest.interface.conditions.insert(extents);
        }
        Ok(())
    }

    /// An array with the same bounds, of which only the pages in use cost anything.
    fn temporary(&mut self, like: &Array) -> Lifting<Array> {
        let bytes = like.bytes.clone().filter(|_| self.is_root());
        let bytes = bytes.ok_or(format!("an assignment that needs a copy of `{}`", like.name))?;
        let interface = &mut self.nest.interface;
        let memory = format!("parac_new{}", interface.temporaries.len());
        interface.temporaries.push((memory.clone(), bytes));
        let name = interface.input(
            &format!("new_{}", like.name),
            format!("{} *", c_type(like.ty)),
            memory,
        );
        let sides =
            Array::packed(like.sides.iter().map(|it| (it.lower.clone(), it.extent.clone())));
        Ok(Array { name, sides, ..like.clone() })
    }

    pub fn forall(&mut self, stmt: &Stmt, header: &Header, body: &[Stmt]) -> Lifting<()> {
        let start = self.touched.len();
        for inner in body {
            match &inner.kind {
                Kind::Assign(Expr::Path(parts), value) => {
                    self.simultaneous(stmt, Some(header), parts, value)?
                }
                Kind::Continue => {}
                _ => return Err("a construct inside a `FORALL`".into()),
            }
        }
        let mask = header.mask.iter().flat_map(Expr::mentions).collect::<Vec<_>>();
        let is_in_mask = |it: &Touch| {
            it.array.is_pointer || mask.iter().any(|name| it.array.name.contains(name))
        };
        let written = self.touched[start..].iter().any(|it| it.is_write && is_in_mask(it));
        (body.len() == 1 || mask.is_empty() || !written)
            .then_some(())
            .ok_or("a mask that the `FORALL` changes".into())
    }

    /// One pass over the elements, which is right if each is touched by itself alone.
    pub fn masked(&mut self, stmt: &Stmt, arms: &[Arm]) -> Lifting<()> {
        let (start, trips) = (self.touched.len(), self.trips[0].len());
        let first = stmt.all().into_iter().find_map(|it| match &it.kind {
            Kind::Assign(Expr::Path(parts), _) => Some(parts),
            _ => None,
        });
        let loops = self.open_lanes(first.ok_or("an empty `WHERE`")?)?;
        self.write(stmt, &loops);
        self.arms(stmt, arms, &mut Self::masked_block)?;
        self.lanes.clear();
        self.trips[0].truncate(trips);
        (!conflict(&self.touched[start..]))
            .then_some(())
            .ok_or("a `WHERE` that reads what it writes elsewhere".into())
    }

    fn masked_block(&mut self, block: &[Stmt]) -> Lifting<()> {
        for stmt in block {
            match &stmt.kind {
                Kind::Assign(Expr::Path(parts), value) => {
                    let text = self.store(parts, value)?;
                    self.write(stmt, &text);
                }
                Kind::Where(arms) => self.arms(stmt, arms, &mut Self::masked_block)?,
                _ => {}
            }
        }
        Ok(())
    }
}

/// Whether an array with this C name stands in an expression with no subscripts, and gives it its shape.
fn names_whole(expr: &Expr, name: &str) -> bool {
    match expr {
        Expr::Grouped(it) | Expr::Unary(_, it) => names_whole(it, name),
        Expr::Binary(_, left, right) => names_whole(left, name) || names_whole(right, name),
        Expr::Path(parts) => match arguments(parts) {
            None => joined(parts, "_") == name,
            Some(inside) => {
                let is_inquiry = ["size", "lbound", "ubound"].contains(&&parts[0].name[..]);
                !is_inquiry
                    && inside.iter().filter_map(Argument::value).any(|it| names_whole(it, name))
            }
        },
        _ => false,
    }
}
