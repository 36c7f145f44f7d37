//! Which statements of a schedule can run on another rank, and the memory that each needs there.
//!
//! ```text
//! carry(air, state->wind, n);     writes all of `air`'s block, follows the pointer at `state` + 8,
//!                                 and reads all of the block behind that
//! ```
//!
//! A rank runs the callees as they are, on pointers that the runtime has made its own. So each pointer
//! must be found before the statement starts, and none may come back.

use parac_analysis::origins::Origins;
use parac_analysis::statements::{Footprint, Luggage, Reached};
use parac_ir::itinerary::{Holder, Tie, Usage};
use parac_ir::{Expr, ExprKind, Object, ObjectId, Origin, Storage, Targets, Type};
use parac_rules::statements::{StatementSchedule, Step};
use std::collections::BTreeMap;

/// What a statement takes along.
#[derive(Default)]
pub struct Cargo {
    pub parcels: Vec<Parcel>,
    /// Whether some of its pointers are sure to be valid only if none of its loops is empty.
    pub needs_trips: bool,
}

pub struct Parcel {
    pub usage: Usage,
    pub holder: Holder,
    /// A variable or an address, and the offsets of the pointers that lead from there to the base.
    pub root: Expr,
    pub path: Vec<i64>,
    pub bytes: Option<(i64, i64)>,
}

struct Packer<'a> {
    schedule: &'a StatementSchedule<'a>,
    targets: BTreeMap<Expr, Targets>,
}

/// For each step.
pub fn cargoes(schedule: &StatementSchedule, origins: &Origins) -> Vec<Result<Cargo, Tie>> {
    let footprints = Vec::from_iter(schedule.steps.iter().map(|it| &it.footprint));
    let targets = Footprint::targets(&footprints, (schedule.function, &schedule.symbols), origins);
    let packer = Packer { schedule, targets };
    schedule.steps.iter().map(|it| packer.cargo(it)).collect()
}

/// None if an offset varies.
fn route(pointer: &Expr) -> Option<(&Expr, Vec<i64>)> {
    let ExprKind::Load(place) = &pointer.kind else { return Some((pointer, Vec::new())) };
    let (base, offset) = match &place.kind {
        ExprKind::Element { base, index, stride } => (base, index.as_int()? * stride.as_int()?),
        _ => (place, 0),
    };
    let (root, mut path) = route(base)?;
    path.push(offset);
    Some((root, path))
}

impl Parcel {
    /// Whether this one is a pointer that the other may copy or replace.
    fn is_exposed_to(&self, other: &Self) -> bool {
        (self.usage == Usage::Follow && other.usage != Usage::Follow)
            && (&self.root, &self.path) == (&other.root, &other.path)
            && self.bytes.zip(other.bytes).is_none_or(|(a, b)| a.0 < b.1 && b.0 < a.1)
    }
}

impl Packer<'_> {
    fn cargo(&self, step: &Step) -> Result<Cargo, Tie> {
        let luggage = step.footprint.luggage(&step.needs)?;
        if step.gives.iter().any(|&it| self.schedule.symbols[it].ty == Type::PTR) {
            return Err(Tie::Addresses);
        }
        let mut cargo = Cargo::default();
        for item in luggage {
            let unknown = || Tie::UnknownExtent(self.name(&item.pointer));
            let (root, path) = route(&item.pointer).ok_or_else(unknown)?;
            if item.usage == Usage::Follow && item.bytes.is_none() {
                return Err(Tie::UnknownExtent(None));
            }
            let holder = match item.pointer.kind {
                ExprKind::Address(object) if self.is_everywhere(object) => continue,
                ExprKind::Address(object) => {
                    let is_named = self.schedule.objects().contains(&object);
                    declared(&self.schedule.symbols[object], is_named)?
                }
                _ if item.bytes.is_some() && item.usage != Usage::Write => Holder::Anywhere,
                _ => {
                    cargo.needs_trips |= item.used == Reached::InLoops;
                    self.pointee(step, &item)?
                }
            };
            let Luggage { usage, bytes, .. } = item;
            cargo.parcels.push(Parcel { usage, holder, root: root.clone(), path, bytes });
        }
        let all = &cargo.parcels;
        let is_exposed = all.iter().any(|pointer| all.iter().any(|it| pointer.is_exposed_to(it)));
        if is_exposed { Err(Tie::Addresses) } else { Ok(cargo) }
    }

    /// Whether each rank has its own.
    fn is_everywhere(&self, object: ObjectId) -> bool {
        self.schedule.is_local(object) || self.schedule.symbols[object].storage == Storage::Literal
    }

    /// A stale pointer may lead into the runtime's own memory, which must not travel.
    fn pointee(&self, step: &Step, item: &Luggage) -> Result<Holder, Tie> {
        let is_start = self.targets.get(&item.pointer).is_some_and(|it| it.is_start);
        let latest = if step.effort.has_open_loops { Reached::Always } else { Reached::InLoops };
        match is_start {
            false if item.bytes.is_none() => Err(Tie::UnknownExtent(self.name(&item.pointer))),
            _ if item.used > latest => Err(Tie::MayDangle(self.name(&item.pointer))),
            true => Ok(Holder::Start),
            false => Ok(Holder::Anywhere),
        }
    }

    fn name(&self, pointer: &Expr) -> Option<String> {
        let symbols = &self.schedule.symbols;
        match &pointer.kind {
            ExprKind::Var(var) if symbols[*var].origin == Origin::Declared => {
                Some(symbols[*var].name.clone())
            }
            ExprKind::Address(object) => Some(symbols[*object].name.clone()),
            ExprKind::Load(place) => self.name(place),
            ExprKind::Element { base, .. } => self.name(base),
            _ => None,
        }
    }
}

/// `is_named` tells whether the statements' own text names it.
fn declared(object: &Object, is_named: bool) -> Result<Holder, Tie> {
    let size = || object.size.ok_or_else(|| Tie::UnknownExtent(Some(object.name.clone())));
    match object.storage {
        Storage::Automatic { .. } => size().map(Holder::Local),
        Storage::File => size().map(Holder::Global),
        Storage::Static if is_named => size().map(Holder::Global),
        Storage::Library => Err(Tie::Ordered),
        _ => Err(Tie::Static(object.name.clone())),
    }
}
