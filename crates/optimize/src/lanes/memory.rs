//! Loads and stores in lanes. An idle lane touches no memory.

use super::values::is_running;
use super::{Lanes, Mask};
use parac_analysis::varying::Layout;
use parac_ir::{Block, Expr, ExprKind, Stmt, StmtKind, Type};

impl Lanes<'_> {
    /// Where the vector starts in memory, if the lanes are side by side there.
    fn start(&self, address: &Expr, ty: Type, part: usize) -> Option<(Expr, Layout)> {
        let layout = self.varying.layout(address, ty.bytes());
        let lowest = match layout {
            Layout::Forward if ty != Type::BOOL => 0,
            Layout::Backward if ty != Type::BOOL => self.lanes - 1,
            _ => return None,
        };
        Some((self.in_lane(address, part, lowest), layout))
    }

    fn in_memory_order(&self, vector: Expr, layout: Layout) -> Expr {
        if layout == Layout::Forward {
            return vector;
        }
        let lanes = (0..self.lanes).rev().collect();
        Expr::new(vector.ty, ExprKind::Shuffle(vector.clone().into(), vector.into(), lanes))
    }

    /// The mask for a vector of this type, as it lies in memory.
    fn memory_mask(&self, mask: &Expr, ty: Type, layout: Layout) -> Expr {
        self.in_memory_order(self.convert(mask.clone(), ty.truth()), layout)
    }

    pub(super) fn load(&self, load: &Expr, address: &Expr, part: usize, mask: &Mask) -> Expr {
        let mask = mask.part(part).filter(|_| !self.safe_loads.contains(load));
        let Some((start, layout)) = self.start(address, load.ty, part) else {
            let gather = |mask| self.gather(mask, |lane| self.in_lane(load, part, lane));
            return mask
                .map_or(gather(None), |it| (!it.clone()).any().select(gather(mask), gather(None)));
        };
        let ty = load.ty.with_lanes(self.lanes);
        let kind = match (mask, &load.kind) {
            (Some(mask), _) => {
                ExprKind::MaskedLoad(start.into(), self.memory_mask(mask, ty, layout).into())
            }
            (None, ExprKind::StableLoad(_)) => ExprKind::StableLoad(start.into()),
            (None, _) => ExprKind::Load(start.into()),
        };
        let vector = self.in_memory_order(Expr::new(ty, kind), layout);
        // Even the address may be computed only if some lane wants it.
        match mask.filter(|_| self.could_be_seen(address)) {
            Some(mask) => mask.clone().any().select(vector, Expr::zero(ty)),
            None => vector,
        }
    }

    pub(super) fn store(
        &mut self,
        address: &Expr,
        value: &Expr,
        part: usize,
        mask: &Mask,
        out: &mut Block,
    ) {
        let vector = self.value(value, part, mask, out);
        let vector = self.bind(out, "value", vector);
        let mask = mask.part(part);
        let apart = (0..self.lanes).flat_map(|lane| {
            let store =
                vec![Stmt::store(self.in_lane(address, part, lane), vector.clone().lane(lane))];
            if mask.is_some() { vec![Stmt::when(is_running(mask, lane), store)] } else { store }
        });
        let apart: Block = apart.collect();
        let Some((start, layout)) = self.start(address, value.ty, part) else {
            return out.extend(apart);
        };
        let value = self.in_memory_order(vector, layout);
        out.push(match mask {
            Some(mask) => {
                let mask = self.memory_mask(mask, value.ty, layout);
                StmtKind::MaskedStore { address: start, value, mask }.into()
            }
            None => Stmt::store(start, value),
        });
    }
}
