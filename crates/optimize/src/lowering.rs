//! The walk over a plan, and what it carries along.

use crate::scratch::Chunk;
use crate::tallies::Copies;
use parac_analysis::Model;
use parac_analysis::band::Row;
use parac_analysis::model::{ArrayId, StmtId};
use parac_ir::{Block, Callee, Errno, Expr, ExprKind, Interval, MachineFact, Options, Stmt};
use parac_ir::{StmtKind, Symbols, Technique, Type, VarId, Walk, Width};
use parac_isl::{Set, Term};
use parac_rules::Plan;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) struct Lowering<'a> {
    pub model: &'a Model,
    pub options: &'a Options,
    pub symbols: Symbols,
    pub techniques: BTreeMap<StmtId, BTreeSet<Technique>>,
    /// Set once a call that may set `errno` has been moved.
    pub errno_record: Option<VarId>,
    /// The arrays that are read on more paths than in the source.
    pub probed: BTreeSet<ArrayId>,
    pub chunks: BTreeMap<ArrayId, Chunk>,
    /// The kernels' buffers: their base, and the bytes of them that each thread has.
    pub arena: VarId,
    pub arena_share: VarId,
    pub arena_needs: Vec<Expr>,
    /// The base of each thread's partial results.
    pub slots: VarId,
    /// For each of the model's tallies.
    pub copies: Vec<Copies>,
    /// The address of a byte that is set once a trial's guess at its buffers has turned out wrong.
    pub given_up: Option<Expr>,
}

/// One point of the generated code.
#[derive(Clone)]
pub(crate) struct Scope {
    /// The instances of each statement that are left to run there.
    pub domains: Vec<Set>,
    /// The same without the bounds of the innermost tile.
    pub untiled: Vec<Set>,
    pub worker: Expr,
    /// Where reductions are gathered.
    pub slot: Expr,
}

impl Scope {
    pub fn whole(model: &Model) -> Self {
        let domains: Vec<_> = model.statements.iter().map(|it| it.nest.domain.clone()).collect();
        Self { untiled: domains.clone(), domains, worker: Expr::long(0), slot: Expr::long(0) }
    }

    /// Within one iteration of a loop.
    pub fn at(&self, row: &Row, counter: VarId) -> Self {
        let only = |domains| restrict(domains, row, |value| value.equals(&Term::var(counter)));
        Self { domains: only(&self.domains), untiled: only(&self.untiled), ..self.clone() }
    }

    /// Within one tile along a row.
    pub fn within(&self, row: &Row, Interval { low, high }: Interval) -> Self {
        let domains =
            restrict(&self.domains, row, |it| it.within(&Term::var(low), &Term::var(high)));
        Self { domains, ..self.clone() }
    }
}

fn restrict(domains: &[Set], row: &Row, to: impl Fn(Term) -> Set) -> Vec<Set> {
    let mut domains = domains.to_vec();
    for &id in row.0.keys() {
        domains[id.0] = domains[id.0].and(&to(row.term(id)));
    }
    domains
}

impl<'a> Lowering<'a> {
    pub fn new(model: &'a Model, options: &'a Options) -> Self {
        let mut symbols = model.symbols.clone();
        Self {
            model,
            options,
            techniques: BTreeMap::new(),
            errno_record: None,
            probed: BTreeSet::new(),
            chunks: BTreeMap::new(),
            arena: symbols.temporary("arena", Type::PTR),
            arena_share: symbols.temporary("share", Type::I64),
            arena_needs: Vec::new(),
            copies: Vec::new(),
            given_up: None,
            slots: symbols.temporary("slots", Type::PTR),
            symbols,
        }
    }

    pub fn plan(&mut self, plan: &Plan, scope: &Scope) -> Block {
        match plan {
            _ if !plan.any(&|it| {
                matches!(
                    it,
                    Plan::Tiles(_)
                        | Plan::Product(_)
                        | Plan::Split(_)
                        | Plan::Halos(_)
                        | Plan::Trial(_)
                )
            }) =>
            {
                self.points(plan, scope)
            }
            Plan::Loop { row, body, .. } => {
                let (from, to) = self.row_range(row, &plan.statements(), scope);
                let counter = self.counter("step");
                vec![Stmt::counted(counter, from, to, 1, self.plan(body, &scope.at(row, counter)))]
            }
            Plan::Tiles(tiles) => {
                self.tiles(tiles, &Scope { untiled: scope.domains.clone(), ..scope.clone() }, None)
            }
            Plan::Product(product) => self.product(product, scope),
            Plan::Halos(halos) => self.halos(halos, scope),
            Plan::Trial(id) => self.trial(*id, scope),
            Plan::Table(table) => self.table(table, scope),
            Plan::Split(split) => self.split(split, scope),
            _ => plan.parts().into_iter().flat_map(|part| self.plan(part, scope)).collect(),
        }
    }

    pub fn note(&mut self, statements: &[StmtId], technique: Technique) {
        for &id in statements {
            self.techniques.entry(id).or_default().insert(technique.clone());
        }
    }

    pub fn counter(&mut self, name: &str) -> VarId {
        self.symbols.temporary(name, Type::I64)
    }

    pub fn interval(&mut self) -> Interval {
        Interval { low: self.counter("low"), high: self.counter("high") }
    }

    /// Computes a value once, at the end of a block, and gives what reads it.
    pub fn bind(&mut self, block: &mut Block, name: &str, value: Expr) -> Expr {
        if value.as_int().is_some() {
            return value;
        }
        let var = self.symbols.temporary(name, value.ty);
        block.push(Stmt::assign(var, value));
        self.symbols.read(var)
    }

    /// One form of some code for each vector width.
    pub fn by_width(&mut self, mut form: impl FnMut(&mut Self, Width) -> Block) -> Stmt {
        let widths = &self.options.widths;
        StmtKind::ByWidth(widths.iter().map(|&width| (width, form(self, width))).collect()).into()
    }

    /// Readies a piece of a statement's body to run out of order: loads of what the region never
    /// writes become stable, and calls that may set `errno` carry their place in the serial order.
    pub fn release<T: Walk + ?Sized>(&mut self, id: StmtId, code: &mut T) {
        let model = self.model;
        code.replace(&mut |expr| {
            let kind = match &expr.kind {
                ExprKind::Load(address) => {
                    let access = model.accesses_by(id).find(|it| it.address == **address)?;
                    (!model.is_written(access.array))
                        .then(|| ExprKind::StableLoad(address.clone()))?
                }
                ExprKind::Call(callee, arguments) => {
                    let callee = match callee {
                        Callee::Math(math) if math.errno == Errno::MaySet => {
                            Callee::StampedMath(*math)
                        }
                        Callee::Pure(it) if arguments.len() == it.parameters.len() => {
                            callee.clone()
                        }
                        _ => return None,
                    };
                    let record = *self
                        .errno_record
                        .get_or_insert_with(|| self.symbols.temporary("errno", Type::PTR));
                    let levels = model[id].nest.levels.iter();
                    let place = levels
                        .flat_map(|it| [Expr::long(it.first.0 as i64), Expr::index(it.counter)]);
                    let stamp = [Expr::var(record, Type::PTR)]
                        .into_iter()
                        .chain(place)
                        .chain([Expr::long(id.0 as i64)]);
                    ExprKind::Call(callee, arguments.iter().cloned().chain(stamp).collect())
                }
                _ => return None,
            };
            let mut released = Expr::new(expr.ty, kind);
            released.operands_mut().into_iter().for_each(|operand| self.release(id, operand));
            Some(released)
        });
    }

    pub fn reserve_arena(&mut self) -> Block {
        let Some(share) = self.arena_needs.drain(..).reduce(Expr::greatest) else {
            return Vec::new();
        };
        let bytes =
            Expr::index(self.arena_share).saturating_mul(Expr::machine(MachineFact::Threads));
        vec![
            Stmt::assign(self.arena_share, share.round_up(Expr::long(4096))),
            StmtKind::Reserve { base: self.arena, bytes }.into(),
        ]
    }
}
