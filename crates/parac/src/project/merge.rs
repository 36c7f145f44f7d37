//! Joins the units of several files into one, as the linker joins their objects.
//!
//! ```text
//! a.c: static int n; void f(void) { g(); }          n@a.c, f
//! b.c: static int n; void g(void) { n++; }    =>    n@b.c, g
//! ```
//!
//! A name that is one file's own changes only if another file uses it too.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use parac_emit::{Lent, Loan};
use parac_ir::{
    Callee, Expr, ExprKind, Function, MathFunction, Object, Passing, Region, Stmt, Storage,
};
use parac_ir::{FileId, Span, Unit, Walk, callees};

use crate::elf::Symbols;

const MOST_NEIGHBOURS: usize = 400;
const MOST_BOOKKEEPING: usize = 200;

pub struct Part<'a> {
    pub id: u64,
    pub source: &'a str,
    pub unit: &'a Unit,
    /// Of its object.
    pub symbols: &'a Symbols,
    /// The names that reach its definitions from every file.
    pub binds: BTreeSet<&'a str>,
}

#[derive(Default)]
pub struct Merged {
    pub unit: Unit,
    pub shares: Vec<Share>,
    /// The part and the place of each function.
    functions: BTreeMap<String, (usize, usize)>,
    /// A part that can name each function and object.
    namers: BTreeMap<String, usize>,
    /// The functions whose addresses the parts may take.
    pointed_at: Vec<String>,
}

/// What one part has in the merged unit.
pub struct Share {
    pub functions: Range<usize>,
    id: u64,
    first_file: u32,
    /// From the merged names of its functions and objects to its own.
    names: BTreeMap<String, String>,
}

impl Merged {
    /// `outside` are the names that code in none of the parts may use.
    pub fn new(parts: &[Part], outside: BTreeSet<String>) -> Self {
        let used: Vec<_> = parts.iter().map(|part| names_used(part.unit)).collect();
        let mut users = BTreeMap::<&str, usize>::new();
        for (part, used) in parts.iter().zip(&used) {
            let others = part.unit.exposed.iter().chain(part.symbols.all()).map(String::as_str);
            let all: BTreeSet<_> = used.iter().copied().chain(others).collect();
            all.into_iter().for_each(|name| *users.entry(name).or_default() += 1);
        }
        let rebound: BTreeSet<_> = parts.iter().flat_map(|it| &it.unit.rebound).collect();
        let (mut merged, mut labels) = (Self::default(), BTreeSet::new());
        merged.unit.rebound = rebound.iter().copied().cloned().collect();
        for (number, (part, used)) in parts.iter().zip(&used).enumerate() {
            let unit = part.unit;
            let is_bound =
                |name: &String| part.binds.contains(&name[..]) && !rebound.contains(name);
            let unbound = unit.functions.iter().map(|it| &it.name).filter(|it| !is_bound(it));
            let own = unbound.chain(file_objects(unit).filter(|it| !unit.exported.contains(*it)));
            let clashing = own.filter(|name| users[&name[..]] > 1 || outside.contains(*name));
            let label = match labels.insert(part.source) {
                true => part.source.to_owned(),
                false => format!("{}#{number}", part.source),
            };
            merged.add(part, &clashing.map(|it| (&it[..], format!("{it}@{label}"))).collect());
            // The IR leaves out the functions of system headers, and calls that the back end adds.
            let unseen = part.symbols.undefined.iter().filter(|it| !used.contains(&it[..]));
            merged.unit.exposed.extend(unseen.cloned());
        }
        let exposed = merged.functions.keys().filter(|it| merged.unit.exposed.contains(*it));
        merged.pointed_at = exposed.cloned().collect();
        let defined = parts.iter().flat_map(|it| it.symbols.strong.iter().chain(&it.symbols.weak));
        let defined: BTreeSet<_> = defined.collect();
        merged.unit.imported.retain(|name| !defined.contains(name));
        merged.unit.missing.retain(|name| !merged.functions.contains_key(name));
        merged.unit.is_library_customized |= !parac_normalize::has_plain_state(&merged.unit);
        merged.unit.exposed.extend(outside.into_iter().chain(rebound.into_iter().cloned()));
        merged
    }

    /// Whether it names an object that some other file makes a second name for another.
    pub fn may_use_alias(&self, function: &Function) -> bool {
        let mut objects = function.symbols.objects.iter();
        objects.any(|it| it.storage == Storage::File && self.unit.rebound.contains(&it.name))
    }

    fn add(&mut self, &Part { id, unit, .. }: &Part, renamed: &BTreeMap<&str, String>) {
        let rename = |name: &String| renamed.get(&name[..]).unwrap_or(name).clone();
        let (part, first) = (self.shares.len(), self.unit.functions.len());
        let (first_file, mut names) = (self.unit.files.len() as u32, BTreeMap::new());
        for name in names_used(unit).into_iter().map(str::to_owned) {
            self.namers.entry(rename(&name)).or_insert(part);
            names.insert(rename(&name), name);
        }
        for original in &unit.functions {
            let mut function = Function { name: rename(&original.name), ..original.clone() };
            function.inlinable &= !self.may_use_alias(original);
            let all = &mut self.unit;
            function.span.file.0 += first_file;
            shift_files(&mut function.body, first_file);
            let shifted = |(span, text): (Span, _)| {
                (Span { file: FileId(span.file.0 + first_file), ..span }, text)
            };
            function.loop_texts = function.loop_texts.into_iter().map(shifted).collect();
            for object in &mut function.symbols.objects {
                match object.storage {
                    Storage::File => object.name = rename(&object.name),
                    _ if unit.exposed.contains(&object.name) => {
                        all.exposed.insert(object.name.clone());
                    }
                    _ => {}
                }
            }
            each_call(&mut function.body[..], &mut |call| {
                if let ExprKind::Call(Callee::Function(name), _) = &mut call.kind {
                    *name = rename(name);
                }
            });
            // Calls from here may reach another file's definition, and those from there this one.
            if function.name != original.name && unit.exported.contains(&original.name) {
                all.exposed.extend([function.name.clone(), original.name.clone()]);
            }
            self.namers.insert(function.name.clone(), part);
            self.functions.insert(function.name.clone(), (part, all.functions.len()));
            all.functions.push(function);
        }
        let all = &mut self.unit;
        all.files.extend(unit.files.iter().cloned());
        all.observes_float_flags |= unit.observes_float_flags;
        all.is_library_customized |= unit.is_library_customized;
        all.moves_mappings |= unit.moves_mappings;
        all.has_aliasing_types |= unit.has_aliasing_types;
        all.exported.extend(unit.exported.iter().map(rename));
        all.harmless.extend(unit.harmless.iter().map(rename));
        all.imported.extend(unit.imported.iter().cloned());
        all.missing.extend(unit.missing.iter().cloned());
        all.exposed.extend(unit.exposed.iter().map(rename));
        self.shares.push(Share { id, functions: first..all.functions.len(), first_file, names });
    }

    /// What is known of every name, for [`Self::gather_around`] to fill. A function that it leaves
    /// out is still the program's own, even if the C library has one of that name.
    pub fn without_functions(&self) -> Unit {
        let all = &self.unit;
        Unit {
            files: all.files.clone(),
            exported: all.exported.clone(),
            imported: all.imported.clone(),
            missing: all.missing.iter().chain(self.functions.keys()).cloned().collect(),
            rebound: all.rebound.clone(),
            is_library_customized: all.is_library_customized,
            ..Unit::default()
        }
    }

    /// Fills `near` with a function and the nearest of those that it may call. The passes look
    /// through a whole unit for each loop, which with all the files would take quadratic time.
    pub fn gather_around(&self, function: &Function, near: &mut Unit) {
        // What the loops lead to has the first claim on the room.
        let (mut open, mut later) = (VecDeque::new(), callees(&function.body[..]));
        function.body.each_stmt(&mut |stmt| {
            if stmt.is_loop() {
                open.extend(callees(stmt));
            }
        });
        let (mut seen, mut room) = (BTreeSet::from([&function.name[..]]), MOST_BOOKKEEPING);
        near.functions = vec![function.clone()];
        while let Some(name) = open.pop_front().or_else(|| later.pop())
            && near.functions.len() < MOST_NEIGHBOURS
        {
            if !seen.insert(name) {
                continue;
            } else if name == Callee::THROUGH_POINTER {
                open.extend(self.pointed_at.iter().take(MOST_NEIGHBOURS).map(String::as_str));
            } else if let Some(callee) =
                self.functions.get(name).map(|it| &self.unit.functions[it.1])
                && let Some(left) = room.checked_sub(self.bookkeeping(callee))
            {
                room = left;
                near.functions.push(callee.clone());
                open.extend(callees(&callee.body[..]));
            }
        }
        // The functions that are left out may use any object.
        let exposed = seen.into_iter().filter(|&it| self.unit.exposed.contains(it));
        near.exposed = exposed.map(str::to_owned).chain(file_objects(near).cloned()).collect();
    }

    /// The statements of a function that changes state and does no floating-point arithmetic. Much
    /// of that, as in a decoder, takes long to analyse and keeps a loop serial all the same.
    fn bookkeeping(&self, function: &Function) -> usize {
        let mut statements = 0;
        function.body.each_stmt(&mut |_| statements += 1);
        let computes = self.unit.harmless.contains(&function.name)
            || function.body.any_expr(|it| it.ty.scalar.is_float());
        if computes { 0 } else { statements }
    }

    /// Spells a region of the merged unit with the names that a part has, and those that it must
    /// borrow.
    pub fn bring_home(&self, part: usize, region: &mut Region) -> Vec<Loan> {
        let mut loans = Vec::new();
        // Gives whether it is borrowed. What no part names is parac's own.
        let mut spell = |name: &mut String, lent| {
            // The part may declare another's function only in a block, or with other names for types.
            let is_foreign = self.functions.get(name).is_some_and(|&(home, _)| home != part);
            if let Some(own) = self.shares[part].names.get(name).filter(|_| !is_foreign) {
                name.clone_from(own);
            } else if let Some(&lender) = self.namers.get(name) {
                let Share { id, names, .. } = &self.shares[lender];
                let loan = Loan { lender, lender_id: *id, name: names[name].clone(), lent };
                *name = loan.borrowed_name();
                loans.push(loan);
                return true;
            }
            false
        };
        for object in region.symbols.objects.iter_mut().filter(|it| it.storage == Storage::File) {
            spell(&mut object.name, Lent::Object);
        }
        let mut localize = |call: &mut Expr| {
            let ExprKind::Call(Callee::Pure(function), arguments) = &mut call.kind else { return };
            let parameters =
                arguments.iter().take(function.parameters.len()).map(|it| it.ty).collect();
            let lent =
                Lent::Function { function: (**function).clone(), parameters, result: call.ty };
            if spell(&mut function.name, lent) {
                function.parameters.fill(Passing::AsItIs);
            }
        };
        each_call(&mut region.body[..], &mut localize);
        each_call(&mut region.worthwhile, &mut localize);
        loans
    }

    /// Makes a region of a part's own unit refer to the merged unit's files.
    pub fn adopt(&self, part: usize, region: &mut Region) {
        region.span.file.0 += self.shares[part].first_file;
        shift_files(&mut region.body, self.shares[part].first_file);
    }

    /// The parts whose code a function's region may hold a copy of.
    pub fn parts_inside(&self, function: &Function, region: &Region) -> BTreeSet<usize> {
        let (mut reached, mut open) = (BTreeSet::new(), Vec::new());
        function.body.each_stmt(&mut |stmt| {
            if (region.span.start..region.span.end).contains(&stmt.span.start) {
                open.extend(stmt.exprs().into_iter().flat_map(callees));
            }
        });
        let mut pointed_at = self.pointed_at.iter().map(String::as_str);
        while let Some(name) = open.pop() {
            if name == Callee::THROUGH_POINTER {
                open.extend(&mut pointed_at);
            } else if let Some(&(part, at)) = self.functions.get(name)
                && reached.insert((part, at))
            {
                open.extend(callees(&self.unit.functions[at].body[..]));
            }
        }
        reached.into_iter().map(|(part, _)| part).collect()
    }
}

/// Whether a region needs a symbol of libm's whose name the unit has given to a `static` of its own.
pub fn is_misread_in(unit: &Unit, region: &Region) -> bool {
    let mut families = BTreeSet::new();
    let mut note = |expr: &Expr| {
        if let ExprKind::Call(Callee::Math(it) | Callee::StampedMath(it), _) = &expr.kind {
            families.insert(it.family);
        }
    };
    region.body.each_expr(&mut note);
    region.worthwhile.each_expr(&mut note);
    let is_needed = |name: &str| match name {
        "signgam" => region.symbols.objects.iter().any(|it| it.name == Object::GAMMA_SIGN),
        // The back end makes one call of two.
        "sincos" | "sincosf" => families.contains("sin") && families.contains("cos"),
        _ => (MathFunction::named(name).or(MathFunction::complex(name)))
            .is_some_and(|it| families.contains(it.family)),
    };
    let defined = unit.functions.iter().map(|it| &it.name).chain(file_objects(unit));
    defined.chain(&unit.exposed).any(|it| is_needed(it) && !unit.exported.contains(it))
}

fn file_objects(unit: &Unit) -> impl Iterator<Item = &String> {
    let objects = unit.functions.iter().flat_map(|it| &it.symbols.objects);
    objects.filter(|it| it.storage == Storage::File).map(|it| &it.name)
}

/// The functions and objects that the IR of a unit shows.
fn names_used(unit: &Unit) -> BTreeSet<&str> {
    let defined = unit.functions.iter().map(|it| &it.name).chain(file_objects(unit));
    let called = unit.functions.iter().flat_map(|it| callees(&it.body[..]));
    defined.map(String::as_str).chain(called).collect()
}

fn each_call(code: &mut (impl Walk + ?Sized), change: &mut dyn FnMut(&mut Expr)) {
    code.replace(&mut |expr| {
        let mut call = matches!(expr.kind, ExprKind::Call(..)).then(|| expr.clone())?;
        call.operands_mut().into_iter().for_each(|argument| each_call(argument, change));
        change(&mut call);
        Some(call)
    });
}

fn shift_files(block: &mut [Stmt], by: u32) {
    for stmt in block {
        stmt.span.file.0 += by;
        stmt.blocks_mut().into_iter().for_each(|inner| shift_files(inner, by));
    }
}
