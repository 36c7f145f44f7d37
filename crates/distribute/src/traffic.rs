//! What `explain` says of a division: the bytes that pass between ranks once the data is in place.

use crate::division::follower;
use crate::{Division, portable};
use parac_analysis::model::{Access, ArrayId, Parameter, StmtId};
use parac_analysis::poly::Poly;
use parac_ir::spread::{Cut, Distribution, Manner};
use parac_ir::{BinaryOp, Expr, ExprKind, Text, Type};
use parac_isl::{Dim, Set, Term};

/// Formulas hold for sizes from this on, which spares them the cases of tiny arrays.
const LARGE: i64 = 64;

impl Division<'_> {
    pub fn summary(&self) -> Distribution {
        let model = self.model;
        let manner = match (&self.cut, &self.steps) {
            _ if self.chunk.is_some() => Manner::Chunks,
            (Cut::Blocks { .. }, _) => Manner::Blocks,
            (Cut::Rounds { .. }, _) => Manner::Rounds,
            (Cut::Pipeline, Some(_)) => Manner::Pipeline,
            (Cut::Pipeline, None) => Manner::Chain,
        };
        let mut counters = model[self.heaviest].nest.counters().into_iter();
        let along = counters.rfind(|&it| self.rows.0[&self.heaviest].reads(it));
        let along = along.map(|it| model.symbols[it].name.clone()).unwrap_or_default();
        let mut traffic: Vec<_> = model.array_ids().flat_map(|it| self.traffic(it)).collect();
        traffic.dedup();
        Distribution::Ranks { manner, along, traffic }
    }

    fn traffic(&self, array: ArrayId) -> Vec<String> {
        let (model, name) = (self.model, &self.model[array].name);
        let (mut everywhere, mut astray, mut near) = (Vec::new(), Vec::new(), Vec::new());
        for &id in self.statements.iter().filter(|_| !self.is_private(array)) {
            for it in model.accesses_by(id).filter(|it| it.array == array && !it.is_write()) {
                let follows = follower(it, &self.rows.0[&id]);
                near.extend(follows.map(|(along, offset)| (it, along, offset)));
                match follows {
                    Some((0, _)) => {}
                    Some(_) if model.is_scratch(array) => {}
                    None if self.is_common(id, it) => everywhere.push(it),
                    _ => astray.push(it),
                }
            }
        }
        if everywhere.iter().any(|it| it.subscripts.is_none()) {
            let size =
                portable::object_size(model, array).map_or("the".into(), |it| it.to_string());
            return vec![format!(
                "each rank reads all {size} bytes of `{name}` whenever they change"
            )];
        }
        let spelled = |accesses: &[&Access]| self.spell(&self.bytes(accesses, None));
        let mut phrases = Vec::from_iter(self.halos(&near));
        if !everywhere.is_empty() {
            let bytes = spelled(&everywhere);
            phrases.push(match model.is_written(array) {
                true => format!("`{name}` passes on up to {bytes} bytes a step"),
                false => format!("each rank reads {bytes} bytes of `{name}` whenever they change"),
            });
        } else if !astray.is_empty() {
            let bytes = spelled(&astray);
            phrases
                .push(format!("up to {bytes} bytes of `{name}` move if it was divided otherwise"));
        }
        phrases
    }

    /// Of reads from one array, each with its subscript that follows the row, and its offset.
    fn halos(&self, reads: &[(&Access, usize, i64)]) -> Option<String> {
        let (first, along, _) = *reads.first()?;
        let offsets = || reads.iter().map(|it| it.2).chain([0]);
        let rows = offsets().max()? - offsets().min()?;
        (rows > 0).then_some(())?;
        let accesses: Vec<_> = reads.iter().map(|it| it.0).collect();
        let bytes = self.spell(&self.bytes(&accesses, Some(along)).times(rows));
        let name = &self.model[first.array].name;
        Some(format!("`{name}` has halos of {bytes} bytes a step at each border"))
    }

    /// Whether rows far apart touch the same element.
    fn is_common(&self, id: StmtId, access: &Access) -> bool {
        let Some(level) = access.nest.levels.first().filter(|_| access.subscripts.is_some()) else {
            return true;
        };
        let [near, far] = [Dim::Var(level.counter), Dim::Later(level.counter)];
        let touches = access.touches.and(&self.model[id].nest.domain);
        let by_far = access.nest.hide(&touches.and(&self.rows.term(id).equals(&Term::dim(far))));
        let by_near = by_far.rename(|it| if it == far { near } else { it });
        by_near
            .and(&Term::dim(near).plus(&Term::constant(LARGE)).below(&Term::dim(far)))
            .meets(&by_far)
    }

    /// The box around some accesses to one array, or its section across one subscript.
    fn bytes(&self, accesses: &[&Access], across: Option<usize>) -> Poly {
        let (model, array) = (self.model, accesses[0].array);
        let elements: Set = accesses.iter().map(|it| it.footprint()).collect();
        let sizes = model.parameters.iter().filter(|it| it.value.ty == Type::I64);
        let is_large = |it: &Parameter| Term::constant(LARGE).at_most(&Term::var(it.var));
        let large = sizes.fold(Set::all(), |all, it| all.and(&is_large(it)));
        let extent = |at: usize| {
            let own = Dim::Free(at as u32);
            let values = elements.exists(|dim| matches!(dim, Dim::Free(_)) && dim != own);
            let values = values.and(&large).simplified().given(&large);
            let widest = values.enclosures(own).into_iter().map(|it| it.greatest - it.least);
            let widths = widest.map(|it| Poly::of(&(it + Expr::long(1))));
            widths.max_by_key(|it| (it.degree(), it.constant_part())).unwrap_or_default()
        };
        let strides = &model[array].strides;
        let subscripts =
            (0..model.indirections(array) + strides.len()).filter(|&it| Some(it) != across);
        subscripts.fold(strides[strides.len() - 1].clone(), |all, at| &all * &extent(at))
    }

    /// The terms of the highest degree.
    fn spell(&self, bytes: &Poly) -> String {
        let symbols = &self.model.symbols;
        let name = |atom: &Expr| match (atom.as_var(), &atom.kind) {
            (Some(var), _) => symbols[var].name.clone(),
            (
                _,
                ExprKind::Binary(op @ (BinaryOp::FloorDiv | BinaryOp::Min | BinaryOp::Max), a, b),
            ) => {
                let [a, b] = [a, b].map(|it| self.spell(&Poly::of(it)).replace("about ", ""));
                match op {
                    BinaryOp::FloorDiv if a.contains(' ') => format!("({a})/{b}"),
                    BinaryOp::FloorDiv => format!("{a}/{b}"),
                    // Either is a bound.
                    BinaryOp::Min => match std::cmp::min_by_key(a, b, String::len) {
                        sum if sum.contains(' ') => format!("({sum})"),
                        term => term,
                    },
                    _ => format!("max({a}, {b})"),
                }
            }
            _ => Text(symbols, atom).to_string(),
        };
        let mut highest = Vec::from_iter(bytes.terms().filter(|it| it.0.len() == bytes.degree()));
        highest.sort_by_key(|it| it.1 < 0);
        let terms: Vec<_> = highest
            .into_iter()
            .map(|(atoms, factor)| {
                let factor = (factor != 1 || atoms.is_empty()).then(|| factor.to_string());
                Vec::from_iter(factor.into_iter().chain(atoms.iter().map(name))).join("*")
            })
            .collect();
        let hedge = if terms.len() < bytes.terms().count() { "about " } else { "" };
        format!("{hedge}{}", terms.join(" + ").replace("+ -", "- "))
    }
}
