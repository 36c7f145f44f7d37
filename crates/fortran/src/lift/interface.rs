//! What passes between a nest and its call site, in an array for each type.

use super::trips::Trips;
use super::{PRELUDE, c_type};
use crate::names::Scalar;
use crate::syntax::expr::joined;
use crate::syntax::text::words;
use std::collections::{BTreeMap, BTreeSet};

pub(super) const PARAMETERS: &str = "long *parac_i, double *parac_d, float *parac_f, \
    double _Complex *parac_z, float _Complex *parac_c";
pub(super) const ARGUMENTS: &str = "parac_i, parac_d, parac_f, parac_z, parac_c";
/// Each has the same name in both languages. The first takes what the others do not.
pub const ARRAYS: [(&str, Scalar); 5] = [
    ("parac_i", Scalar::Integer(8)),
    ("parac_d", Scalar::Real(8)),
    ("parac_f", Scalar::Real(4)),
    ("parac_z", Scalar::Complex(8)),
    ("parac_c", Scalar::Complex(4)),
];

const KEYWORDS: &str = "asm auto bool break case char const continue default do else enum extern false \
    for goto if inline register restrict return short signed sizeof static struct switch true typedef \
    typeof union volatile while";

/// An element of one of the arrays.
#[derive(Clone, Copy)]
pub struct Slot {
    array: usize,
    index: usize,
}

/// Where the Fortran text of a value is right.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    AsWritten,
    /// Where the names of intrinsics mean those, whatever the user has made of them.
    AmongIntrinsics,
    /// The same, but its address is wanted.
    Located,
}

pub struct Fill {
    pub slot: Slot,
    pub value: String,
    pub ty: Scalar,
    pub setting: Setting,
}

/// A constant array has no address, so the call site makes one that has.
pub struct Replica {
    pub name: String,
    pub ty: Scalar,
    pub length: i64,
    pub of: String,
}

pub struct Output {
    pub name: String,
    pub slot: Slot,
    pub ty: Scalar,
    /// A dummy that keeps its value may be a constant, in memory that cannot be written.
    pub has_changed: Slot,
}

/// A parameter of the nest's function.
pub(super) struct Input {
    pub name: String,
    pub ty: String,
    pub value: String,
}

#[derive(Default)]
pub struct Interface {
    /// Fortran conditions, each of which may be tested only if those before it hold.
    pub guards: Vec<String>,
    /// For each statement, the factors of its number of iterations.
    pub trips: Vec<Vec<Trips>>,
    pub fills: Vec<Fill>,
    pub outputs: Vec<Output>,
    pub replicas: Vec<Replica>,
    /// Whether the guards, trips or fills may raise a floating-point exception.
    pub computes_early: bool,
    used: [usize; ARRAYS.len()],
    /// What a message calls each C name.
    names: BTreeMap<String, String>,
    pub(super) inputs: Vec<Input>,
    /// C conditions on the inputs.
    pub conditions: BTreeSet<String>,
    /// C conditions on the slots, under which the arrays have the layout at hand.
    pub(super) layout_tests: Vec<String>,
    /// The same, under which components and scalars lie where parac expects them.
    pub(super) place_tests: Vec<String>,
    /// The names and the bytes of the memory that it needs.
    pub(super) temporaries: Vec<(String, String)>,
    /// Whether two of its arrays may be the same memory.
    pub(super) may_alias: bool,
}

impl Slot {
    pub const HAS_RUN: Self = Self { array: 0, index: 0 };

    pub fn in_fortran(self) -> String {
        format!("{}({})", ARRAYS[self.array].0, self.index + 1)
    }

    fn in_c(self) -> String {
        format!("{}[{}]", ARRAYS[self.array].0, self.index)
    }
}

impl Interface {
    pub fn length(&self, array: usize) -> usize {
        self.used[array] + 1
    }

    /// A C name like this one that nothing else in the nest has.
    pub(crate) fn fresh(&mut self, name: &str) -> String {
        self.fresh_for(name, format!("`{name}`"))
    }

    /// The same for something that has no name in the Fortran.
    pub(super) fn fresh_for(&mut self, name: &str, spoken: String) -> String {
        let mut name = name.replace(['%', '$'], "_");
        while words(KEYWORDS).chain(words(PRELUDE)).any(|it| it == name)
            || self.names.contains_key(&name)
        {
            name.push('_');
        }
        self.names.insert(name.clone(), spoken);
        name
    }

    /// A message about the C, with the names that the Fortran has.
    pub fn in_fortran(&self, message: &str) -> String {
        let piece = |(at, text): (usize, &str)| match at % 2 {
            0 => text.to_owned(),
            _ => self.names.get(text).cloned().unwrap_or(format!("`{text}`")),
        };
        message.split('`').enumerate().map(piece).collect()
    }

    pub(super) fn guard(&mut self, test: String) {
        if !self.guards.contains(&test) {
            self.guards.push(test);
        }
    }

    fn slot(&mut self, ty: Scalar) -> Slot {
        let array = ARRAYS.iter().position(|it| it.1 == ty).unwrap_or(0);
        self.used[array] += 1;
        Slot { array, index: self.used[array] }
    }

    /// Has the call site compute a value, and gives the C that reads it in the entry.
    pub(super) fn fill(&mut self, value: String, ty: Scalar, setting: Setting) -> String {
        let slot = self.slot(ty);
        self.fills.push(Fill { slot, value, ty, setting });
        slot.in_c()
    }

    pub(super) fn input(&mut self, name: &str, ty: String, value: String) -> String {
        let name = self.fresh(name);
        self.inputs.push(Input { name: name.clone(), ty, value });
        name
    }

    pub(super) fn scalar_input(&mut self, name: &str, text: String, ty: Scalar) -> String {
        let value = self.fill(text, ty, Setting::AsWritten);
        self.input(name, c_type(ty).into(), value)
    }

    /// Gives the C place for the last value of a variable that is an input.
    pub(super) fn output(&mut self, name: &str, ty: Scalar) -> String {
        let slot = self.fills.iter().find(|it| it.value == name).expect("an input").slot;
        let has_changed = self.slot(Scalar::Integer(8));
        self.outputs.push(Output { name: name.into(), slot, ty, has_changed });
        slot.in_c()
    }

    pub(super) fn declarations(&self) -> String {
        let restrict =
            |ty: &str| if ty.ends_with('*') && !self.may_alias { "restrict " } else { "" };
        joined(
            self.inputs.iter().map(|it| format!(", {} {}{}", it.ty, restrict(&it.ty), it.name)),
            "",
        )
    }

    pub(super) fn entry(&self, name: &str, calls: &str) -> String {
        let (mut before, mut after) = (String::new(), String::new());
        for (at, Output { slot, has_changed, .. }) in self.outputs.iter().enumerate() {
            let (slot, flag) = (slot.in_c(), has_changed.in_c());
            before += &format!("__typeof__({slot}) old{at} = {slot}; ");
            after += &format!(" {flag} = __builtin_memcmp(&old{at}, &{slot}, sizeof old{at});");
        }
        let hidden = "__attribute__((visibility(\"hidden\")))";
        format!(
            "{hidden} void {name}({PARAMETERS}) {{ parac_i[0] = 0; {before}{calls}{after} }}\n\
             {hidden} void {name}_locate(void *it, long *address) {{ *address = (long)it; }}\n\
             {hidden} void {name}_may_run(long *is_so) {{ void *region; *is_so = __parac_enter_3((void *)&region); }}\n"
        )
    }
}
