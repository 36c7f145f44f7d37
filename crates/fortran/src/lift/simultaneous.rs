//! Assignments that read all of their right side first: those of sections, `WHERE` and `FORALL`.
//!
//! ```text
//! u(2:n) = u(1:n-1)     =>     for k: new[2 + k] = u[1 + k]
//!                              for k: u[2 + k] = new[2 + k]
//! ```

use super::arrays::{Array, Touch};
use super::{Binding, Writer, c_type};
use crate::Lifting;
use crate::syntax::expr::{Expr, Part};
use crate::syntax::lines::marker;
use crate::syntax::text::words;
use crate::syntax::tree::{Arm, Header, Kind, Stmt};
use std::mem::take;
use std::rc::Rc;

/// Whether the order of the elements could matter. Without lanes, any subscript may vary.
fn conflict(touched: &[&Touch], lanes: Option<&[String]>) -> bool {
    let is_fixed = |it: &str| {
        lanes.is_some_and(|lanes| words(it).all(|word| lanes.iter().all(|it| it != word)))
    };
    let in_step = |one: &Touch, other: &Touch| {
        let both = one.subscripts.as_ref().zip(other.subscripts.as_ref());
        both.is_some_and(|it| {
            it.0.iter().zip(it.1).all(|it| it.0 == it.1 || is_fixed(it.0) && is_fixed(it.1))
        })
    };
    touched.iter().filter(|it| it.is_write).any(|write| {
        touched.iter().any(|it| match it.array.name == write.array.name {
            true => it.array.storage == write.array.storage && !in_step(write, it),
            false => may_overlap(&it.array, &write.array),
        })
    })
}

fn may_overlap(one: &Array, other: &Array) -> bool {
    one.storage == other.storage
        || (one.is_pointer || other.is_pointer) && one.ty.kind() == other.ty.kind()
}

impl Writer<'_, '_> {
    fn array(&mut self, parts: &[Part]) -> Lifting<Rc<Array>> {
        match self.binding(parts)? {
            Binding::Array(array) => Ok(array),
            Binding::Scalar(name, _) => Err(format!("many assignments to `{name}`")),
        }
    }

    /// The heads of the loops over a section, whose counters become the lanes.
    fn enter(&mut self, parts: &[Part]) -> Lifting<String> {
        let counts = self.section_counts(parts)?;
        let (loops, lanes) = self.open_lanes(&counts);
        self.lanes = lanes;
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
        let depth = self.nest.certainty.around.len();
        let (opening, closing) = header
            .map(|it| self.concurrent(it, &Default::default()))
            .transpose()?
            .unwrap_or_default();
        let array = self.array(parts)?;
        if array.is_allocatable && parts[parts.len() - 1].arguments.is_none() {
            self.keep_shape(&array, value)?;
        }
        let loops = self.enter(parts)?;
        let target = self.target(parts, true)?;
        let (opening, write) =
            (opening + &take(&mut self.ahead) + &take(&mut self.outside), self.touched.len() - 1);
        let value = self.value(value)?.assigned_to(&target)?;
        let (first, each) = (take(&mut self.outside), take(&mut self.ahead));
        let fill = |place: &str| {
            format!("{opening}{first}{loops}{{ {each}{place} = {value}; }} {closing}")
        };
        let inside = self.touched[start..].iter().filter(|it| header.is_some() || !it.is_outside);
        if !conflict(&Vec::from_iter(inside), header.is_none().then_some(&self.lanes)) {
            self.write(stmt, &fill(&target.text));
        } else {
            // The mask and the subscripts are computed again for the copy.
            (!self.touched[start..write].iter().any(|it| may_overlap(&it.array, &array)))
                .then_some(())
                .ok_or("an array that chooses its own elements")?;
            let subscripts = self.touched[write].subscripts.clone().unwrap_or_default();
            let new = self.temporary(&array)?.element(&subscripts);
            self.write(stmt, &fill(&new));
            self.write(stmt, &format!("{opening}{loops}{} = {new};{closing}", target.text));
        }
        self.lanes.clear();
        self.trips[0].truncate(trips);
        self.nest.certainty.around.truncate(depth);
        header.inspect(|it| self.forget(it, &names));
        Ok(())
    }

    /// An allocatable array would be made anew if the right side had another shape.
    fn keep_shape(&mut self, array: &Array, value: &Expr) -> Lifting<()> {
        let (start, counts) = (
            self.touched.len(),
            if self.rank(value) == 0 { Vec::new() } else { self.counts(value)? },
        );
        let is_steady = |word: &str| {
            let is_input = self.nest.interface.inputs.iter().any(|it| it.name == word);
            let changes = |name| matches!(self.nest.outer.get(name), Some(Binding::Scalar(it, _)) if it == word);
            word == "long"
                || word.starts_with(char::is_numeric)
                || is_input && !self.changed.iter().any(changes)
        };
        let are_known = self.is_root()
            && self.touched.len() == start
            && counts.iter().all(|it| words(&it.in_c).all(is_steady));
        (counts.is_empty() || are_known)
            .then_some(())
            .ok_or(format!("an assignment that may allocate `{}` anew", array.name))?;
        for (extent, count) in array.sides.iter().flat_map(|it| &it.extent).zip(counts) {
            self.nest.interface.conditions.insert(format!("{extent} == {}", count.in_c));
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
        Ok(Array::new(name, like.ty, sides))
    }

    pub fn forall(&mut self, stmt: &Stmt, header: &Header, body: &[Stmt]) -> Lifting<()> {
        let (start, names, trips) = (self.touched.len(), self.inner.clone(), self.trips[0].len());
        let depth = self.nest.certainty.around.len();
        // Each statement computes the header again.
        self.concurrent(header, &Default::default())?;
        self.nest.certainty.around.truncate(depth);
        self.forget(header, &names);
        self.trips[0].truncate(trips);
        let end = self.touched.len();
        for inner in body {
            match &inner.kind {
                Kind::Assign(Expr::Path(parts), value) => {
                    self.simultaneous(stmt, Some(header), parts, value)?
                }
                Kind::Continue => {}
                _ => return Err("a construct inside a `FORALL`".into()),
            }
        }
        let is_in_mask = |it: &Touch| {
            self.touched[start..end].iter().any(|read| may_overlap(&read.array, &it.array))
        };
        (body.len() == 1 || !self.touched[end..].iter().any(|it| it.is_write && is_in_mask(it)))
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
        let loops = self.enter(first.ok_or("an empty `WHERE`")?)?;
        self.write(stmt, "");
        let position = self.code.len();
        self.arms(stmt, arms, &mut Self::masked_block)?;
        let (first, lanes) = (take(&mut self.outside), take(&mut self.lanes));
        self.code.insert_str(position, &format!("{}{first}{loops}{{\n", marker(&stmt.place)));
        self.write(stmt, "}");
        self.trips[0].truncate(trips);
        // gfortran reads such a scalar anew for each element, even in a lone statement.
        let is_stale = |it: &Touch| {
            it.is_outside
                && self.touched[start..]
                    .iter()
                    .any(|own| own.is_write && may_overlap(&own.array, &it.array))
        };
        let is_safe = !conflict(&Vec::from_iter(&self.touched[start..]), Some(&lanes))
            && !self.touched[start..].iter().any(is_stale);
        is_safe.then_some(()).ok_or("a `WHERE` that reads what it writes elsewhere".into())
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
