//! Loads and stores in lanes. A whole vector moves only if every lane would touch its own element.

use super::values::is_running;
use super::{Lanes, Mask};
use parac_analysis::varying::Layout;
use parac_ir::{Block, Expr, ExprKind, Stmt, Type};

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

    pub(super) fn load(&self, load: &Expr, address: &Expr, part: usize, mask: &Mask) -> Expr {
        let mask = mask.part(part).filter(|_| !self.safe_loads.contains(load));
        let apart = self.gather(mask, |lane| self.in_lane(load, part, lane));
        let whole = match self.start(address, load.ty, part) {
            Some((start, layout)) => {
                let mut vector = Expr::new(apart.ty, load.kind.clone());
                *vector.operands_mut()[0] = start;
                self.in_memory_order(vector, layout)
            }
            None => self.gather(None, |lane| self.in_lane(load, part, lane)),
        };
        mask.map_or(whole.clone(), |mask| (!mask.clone()).any().select(apart, whole))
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
        let apart = apart.collect();
        let Some((start, layout)) = self.start(address, value.ty, part) else {
            return out.extend(apart);
        };
        let whole = Stmt::store(start, self.in_memory_order(vector, layout));
        out.push(match mask {
            Some(mask) => Stmt::branch((!mask.clone()).any(), apart, vec![whole]),
            None => whole,
        });
    }
}
