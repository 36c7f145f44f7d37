//! The data of a program: which there are, what they are called and how large they are.

use super::likely::Likely;
use super::{Datum, Place, plain};
use parac_ir::{Expr, ExprKind, Origin, Storage, Symbols};
use std::collections::BTreeMap;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Identity {
    /// By its number among the origins.
    Allocation(u32),
    Global(String),
    /// By its function's number and its own.
    Local(usize, u32),
    /// Memory of unknown origin, by the datum that holds its pointer and the member's offset there.
    Behind(usize, i64),
    /// The same by the variable that holds its pointer.
    Spelled(String),
}

#[derive(Default)]
pub(super) struct Found {
    pub datum: Datum,
    /// As it is declared or allocated, and how often that happens.
    pub size: Likely,
    pub copies: f64,
    /// The most bytes that the loops around one access reach.
    pub extent: f64,
    /// A literal, a variable of the library's, or a small variable in a callee's frame.
    pub is_omitted: bool,
}

#[derive(Default)]
pub(super) struct Data {
    pub all: Vec<Found>,
    known: BTreeMap<Identity, usize>,
}

impl Data {
    pub fn get(&mut self, identity: Identity, name: &str, place: Place) -> usize {
        *self.known.entry(identity).or_insert_with(|| {
            let datum = Datum { name: name.to_owned(), place, ..Datum::default() };
            self.all.push(Found { datum, ..Found::default() });
            self.all.len() - 1
        })
    }

    pub fn find(&self, identity: &Identity) -> Option<usize> {
        self.known.get(identity).copied()
    }

    pub fn alias(&mut self, identity: Identity, datum: usize) {
        self.known.insert(identity, datum);
    }
}

impl Found {
    /// A profile may be of a run with other sizes than the defaults, and rows add up.
    pub fn bytes(&self, is_profiled: bool) -> f64 {
        match self.size.number.filter(|it| *it > 0.0 && !(is_profiled && self.size.is_guess)) {
            Some(size) => self.extent.min(size * self.copies).max(size),
            None => self.extent.max(1.0),
        }
    }
}

pub(super) fn base(mut address: &Expr) -> &Expr {
    while let ExprKind::Element { base, .. } = &address.kind {
        address = base;
    }
    address
}

/// How the source names what a pointer leads into.
pub(super) fn spelling(pointer: &Expr, symbols: &Symbols) -> Option<String> {
    match &base(pointer).kind {
        ExprKind::Var(var) if symbols[*var].origin == Origin::Declared => {
            Some(symbols[*var].name.clone())
        }
        ExprKind::Address(object) if symbols[*object].storage != Storage::Literal => {
            Some(plain(&symbols[*object].name).to_owned())
        }
        ExprKind::Load(place) if let Some(member) = symbols.members.get(place) => {
            Some(member.clone())
        }
        ExprKind::Load(place) if matches!(place.kind, ExprKind::Element { .. }) => {
            Some(spelling(place, symbols)? + "[]")
        }
        ExprKind::Load(place) => spelling(place, symbols),
        _ => None,
    }
}
