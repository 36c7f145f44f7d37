//! Which datum each load and store meets.

use super::{Call, Touch, Tour};
use crate::graph::data::{Identity, base, spelling};
use crate::graph::likely::{INDIRECT, Likely, Loops, bit};
use crate::graph::{Place, Store, place_name, plain};
use crate::origins::Spot;
use parac_ir::{AccessKind, Expr, ExprKind, ObjectId, Storage, Type};

/// A smaller variable in a callee's frame is not data, but part of its task.
const SMALLEST_LOCAL: i64 = 256;

/// An address, and what is likely of it.
pub(super) type Address<'e> = (&'e Expr, Likely);

impl<'a> Tour<'a> {
    fn place(&self, call: &Call) -> Place {
        self.toured.drafts[call.draft].task.place
    }

    fn spots(&self, call: &Call, pointer: &Expr) -> Vec<Spot> {
        let is_result = matches!(base(pointer).kind, ExprKind::Call(..));
        let known = self.chains.as_ref().zip(call.chain).filter(|_| !is_result);
        known.map_or_else(Vec::new, |(chains, chain)| chains.spots(chain, pointer))
    }

    pub(super) fn object(&mut self, call: &Call, address: &Expr, id: ObjectId) -> Likely {
        let (object, place) = (&call.function.symbols[id], self.place(call));
        let own = self.spots(call, address).first().map(|it| Identity::Allocation(it.allocation));
        let is_in_frame = matches!(object.storage, Storage::Automatic { .. });
        let identity = match object.storage {
            Storage::File => Identity::Global(object.name.clone()),
            _ => own.clone().filter(|_| is_in_frame).unwrap_or(Identity::Local(call.number, id.0)),
        };
        let data = &mut self.toured.data;
        let datum = data.get(identity, plain(&object.name), place);
        own.into_iter().for_each(|it| data.alias(it, datum));
        data.all[datum].datum.store = if is_in_frame { Store::Stack } else { Store::Static };
        let is_small = object.size.is_some_and(|it| it < SMALLEST_LOCAL);
        let is_librarys = ["stdin", "stdout", "stderr"].contains(&&object.name[..]);
        data.all[datum].is_omitted = object.storage == Storage::Literal
            || is_librarys
            || is_in_frame && is_small && self.callers.len() > 1;
        if let Some(size) = object.size {
            data.all[datum].size = Likely::exactly(size as f64);
        }
        Likely { target: Some(datum), ..Likely::default() }
    }

    /// Those that a pointer may lead into.
    pub(super) fn data_at(&mut self, call: &Call, pointer: &Expr, likely: Likely) -> Vec<usize> {
        let (spots, data) = (self.spots(call, pointer), &self.toured.data);
        let known = spots.iter().filter_map(|it| data.find(&Identity::Allocation(it.allocation)));
        let known = Vec::from_iter(known);
        if known.is_empty() {
            return Vec::from_iter(likely.target.or_else(|| self.stand_in(call, pointer)));
        }
        known
    }

    fn stand_in(&mut self, call: &Call, pointer: &Expr) -> Option<usize> {
        let (name, place) = (spelling(pointer, &call.function.symbols)?, self.place(call));
        Some(self.toured.data.get(Identity::Spelled(name.clone()), &name, place))
    }

    pub(super) fn touch(&mut self, call: &Call, address: Address, kind: AccessKind, bytes: f64) {
        if self.times == 0.0 {
            return;
        }
        let (loops, depth) = (address.1.loops, self.trips.len());
        let swept = self.trips.iter().enumerate().filter(|it| loops & bit(it.0) != 0);
        let extent = bytes * swept.map(|it| it.1).product::<f64>().min(self.times.max(1.0));
        let data = self.data_at(call, address.0, address.1);
        let frequency = self.times / data.len() as f64;
        for datum in data {
            let found = &mut self.toured.data.all[datum];
            if found.is_omitted {
                continue;
            }
            found.extent = found.extent.max(extent);
            let touches = &mut self.toured.drafts[call.draft].touches;
            let amount = touches.entry(Touch { datum, kind, loops, depth }).or_default();
            amount.frequency += frequency;
            amount.bytes += frequency * bytes;
        }
    }

    /// The one place that an address always is.
    fn fixed_spot(&self, call: &Call, (address, likely): Address) -> Option<Spot> {
        let spots = if likely.loops == 0 { self.spots(call, address) } else { Vec::new() };
        spots.first().copied().filter(|_| spots.len() == 1)
    }

    pub(super) fn load(&mut self, call: &Call, load: &Expr, address: Address) -> Likely {
        let (loops, times) = (address.1.loops, self.times);
        // Pointers and sizes stay in registers through the loops that do not move their address.
        if !load.ty.scalar.is_float() && loops & INDIRECT == 0 {
            let unmoving = self.trips.iter().skip((Loops::BITS - loops.leading_zeros()) as usize);
            self.times = (times / unmoving.product::<f64>()).max(times.min(1.0));
        }
        self.touch(call, address, AccessKind::Read, load.ty.bytes() as f64);
        self.times = times;
        if load.ty == Type::PTR {
            let name = spelling(load, &call.function.symbols).unwrap_or_else(|| "unnamed".into());
            let (behind, place) = (self.behind(call, address), self.place(call));
            let target = behind.map(|it| self.toured.data.get(it, &name, place));
            return Likely { target, loops, ..Likely::default() };
        }
        let stored = self.fixed_spot(call, address).and_then(|it| self.stored.get(&it).copied());
        stored.unwrap_or(Likely { loops: loops | (INDIRECT * loops.min(1)), ..Likely::default() })
    }

    fn behind(&mut self, call: &Call, (address, likely): Address) -> Option<Identity> {
        Some(Identity::Behind(*self.data_at(call, address, likely).first()?, likely.offset))
    }

    pub(super) fn store(&mut self, call: &Call, address: Address, (ty, value): (Type, Likely)) {
        self.touch(call, address, AccessKind::Write, ty.bytes() as f64);
        if let Some(target) = value.target.filter(|_| ty == Type::PTR) {
            self.name(call, &address.0.clone().load(ty), target);
            self.behind(call, address)
                .into_iter()
                .for_each(|it| self.toured.data.alias(it, target));
        } else if let Some(spot) = self.fixed_spot(call, address) {
            let value = self.replacing(self.stored.get(&spot).copied(), value);
            // A sum or a count that a loop keeps in memory ends anywhere.
            let is_settled = value.loops == 0 && (self.trips.is_empty() || value.is_guess);
            self.stored.insert(spot, if is_settled { value } else { Likely::default() });
        }
    }

    /// What the statement at hand has allocated is called after the pointer that it goes to.
    pub(super) fn name(&mut self, call: &Call, pointer: &Expr, target: usize) {
        if self.born[call.elders..].contains(&target)
            && let Some(name) = spelling(pointer, &call.function.symbols)
        {
            let (place, datum) = (self.place(call), &mut self.toured.data.all[target].datum);
            (datum.name, datum.place) = (name, place);
        }
    }

    pub(super) fn allocate(&mut self, call: &Call, expr: &Expr, size: Likely) -> Likely {
        let known = self.chains.as_ref().zip(call.chain);
        let own = known.and_then(|(chains, chain)| chains.allocated(chain, expr));
        let place = self.place(call);
        let identity = own.map_or(Identity::Local(call.number, !place.start), Identity::Allocation);
        let name = format!("memory of {}", place_name(call.function, place.line));
        let datum = self.toured.data.get(identity, &name, place);
        let found = &mut self.toured.data.all[datum];
        (found.size, found.copies) = (size, self.times);
        self.born.push(datum);
        Likely { target: Some(datum), ..Likely::default() }
    }
}
