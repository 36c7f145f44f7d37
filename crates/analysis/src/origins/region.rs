//! What the facts about a function say of the pointers in one of its regions.

use super::flow::{Context, Flow};
use super::memory::{POINTER_BYTES, Pointer, either, moved, start_of};
use super::offsets::Offsets;
use parac_ir::{Callee, Expr, ExprKind, Origin, Region, StmtKind, Storage, Type, VarId, Walk};
use std::collections::BTreeMap;

/// Temporaries that have not settled by then are unknown.
const MOST_ROUNDS: usize = 16;

/// A region, in one context of its function.
pub(super) struct Pointers<'a> {
    flow: &'a Flow<'a>,
    context: &'a Context,
    region: &'a Region,
    /// The variables that normalization has added. None for one that may point anywhere.
    temporaries: BTreeMap<VarId, Option<Pointer>>,
}

impl<'a> Pointers<'a> {
    pub fn new(flow: &'a Flow<'a>, context: &'a Context, region: &'a Region) -> Self {
        let mut assignments = Vec::new();
        region.body.each_stmt(&mut |stmt| {
            if let StmtKind::Assign(var, value) = &stmt.kind
                && value.ty == Type::PTR
                && region.symbols[*var].origin == Origin::Temporary
            {
                assignments.push((*var, value));
            }
        });
        let temporaries = assignments.iter().map(|it| (it.0, Some(Pointer::new()))).collect();
        let mut pointers = Self { flow, context, region, temporaries };
        for _ in 0..MOST_ROUNDS {
            let before = pointers.temporaries.clone();
            for &(var, value) in &assignments {
                let both = pointers.of(value).zip(pointers.temporaries[&var].as_ref());
                let both = both.map(|(new, old)| either(new, old));
                pointers.temporaries.insert(var, both);
            }
            if pointers.temporaries == before {
                return pointers;
            }
        }
        pointers.temporaries.clear();
        pointers
    }

    /// One of the function's variables, or the twin that holds its value on entry.
    fn declared(&self, var: VarId) -> Pointer {
        let own = &self.flow.unit.functions[self.context.function].symbols;
        let is_twin = var.0 as usize >= own.vars.len();
        let is_it = |it: VarId| it == var || is_twin && own[it] == self.region.symbols[var];
        let values = self.context.vars.iter().filter(|it| is_it(*it.0));
        values.map(|it| it.1).fold(Pointer::new(), either)
    }

    /// Where a pointer may lead, at any time while the region runs.
    pub fn of(&self, pointer: &Expr) -> Option<Pointer> {
        let (Self { flow, context, .. }, symbols) = (self, &self.region.symbols);
        Some(match &pointer.kind {
            ExprKind::Int(0) => Pointer::new(),
            ExprKind::Var(var) => match symbols[*var].origin {
                Origin::Declared => self.declared(*var),
                Origin::Promoted { object, offset } => {
                    self.of(&Expr::address(object).offset(Expr::long(offset)).load(Type::PTR))?
                }
                Origin::Field { pointer, offset } => {
                    self.of(&symbols.read(pointer).offset(Expr::long(offset)).load(Type::PTR))?
                }
                _ => self.temporaries.get(var)?.clone()?,
            },
            ExprKind::Address(object) => start_of(*match symbols[*object].storage {
                Storage::File => flow.globals.get(symbols[*object].name.as_str())?,
                _ => context.objects.get(object)?,
            }),
            ExprKind::Element { base, index, stride } => {
                moved(self.of(base)?, Offsets::of(index).times(Offsets::of(stride)))
            }
            ExprKind::Load(address) | ExprKind::StableLoad(address) => {
                flow.memory.load(&self.of(address)?, POINTER_BYTES)
            }
            ExprKind::Select { then, otherwise, .. } => {
                either(self.of(then)?, &self.of(otherwise)?)
            }
            ExprKind::Call(Callee::Function(name), _) => flow.read_by(name)?,
            // Whatever else leads into the new block is computed from this call, and so may lead
            // into the old one too.
            ExprKind::Call(Callee::Pure(function), all) if function.name == "realloc" => {
                moved(self.of(&all[0])?, Offsets::ANY)
            }
            _ => return None,
        })
    }
}
