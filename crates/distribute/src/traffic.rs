//! What `explain` says of a division: the bytes that pass between ranks once the data is in place.

use crate::division::follower;
use crate::{Division, portable};
use parac_analysis::model::{Access, ArrayId, Parameter};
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
        let mut traffic: Vec<_> = model.array_ids().filter_map(|it| self.traffic(it)).collect();
        traffic.dedup();
        Distribution::Ranks { manner, along, traffic }
    }

    fn traffic(&self, array: ArrayId) -> Option<String> {
        let model = self.model;
        let own = |id| model.accesses_by(id).filter(|it| it.array == array && !it.is_write());
        let reads: Vec<_> = (self.statements.iter().filter(|_| !self.is_private(array)))
            .flat_map(|&id| own(id).map(move |it| (it, follower(it, &self.rows.0[&id]))))
            .collect();
        let name = &model[array].name;
        let everywhere: Vec<_> = reads.iter().filter(|it| it.1.is_none()).map(|it| it.0).collect();
        if everywhere.iter().any(|it| it.subscripts.is_none()) {
            let size =
                portable::object_size(model, array).map_or("the".into(), |it| it.to_string());
            return Some(format!(
                "each rank reads all {size} bytes of `{name}` whenever they change"
            ));
        }
        if !everywhere.is_empty() {
            let bytes = self.spell(&self.bytes(&everywhere, None));
            return Some(match model.is_written(array) {
                true => format!("`{name}` passes on up to {bytes} bytes a step"),
                false => format!("each rank reads {bytes} bytes of `{name}` whenever they change"),
            });
        }
        let (along, _) = reads.first()?.1?;
        let offsets = || reads.iter().filter_map(|it| it.1).map(|it| it.1).chain([0]);
        let rows = offsets().max()? - offsets().min()?;
        let accesses: Vec<_> = reads.iter().map(|it| it.0).collect();
        let bytes = self.spell(&self.bytes(&accesses, Some(along)).times(rows));
        (rows > 0).then(|| format!("`{name}` has halos of {bytes} bytes a step at each border"))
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
                    BinaryOp::Min => format!("min({a}, {b})"),
                    _ => format!("max({a}, {b})"),
                }
            }
            _ => Text(symbols, atom).to_string(),
        };
        let highest = bytes.terms().filter(|it| it.0.len() == bytes.degree());
        let terms: Vec<_> = highest
            .map(|(atoms, factor)| {
                let factor = (factor != 1 || atoms.is_empty()).then(|| factor.to_string());
                Vec::from_iter(factor.into_iter().chain(atoms.iter().map(name))).join("*")
            })
            .collect();
        let hedge = if terms.len() < bytes.terms().count() { "about " } else { "" };
        format!("{hedge}{}", terms.join(" + ").replace("+ -", "- "))
    }
}
