//! The loops that move a product's values between the user's memory and the kernel's buffers.

use crate::kernel::Kernel;
use crate::lanes::Mark;
use crate::lowering::Lowering;
use parac_analysis::varying::{Layout, Varying};
use parac_ir::{Block, Expr, ExprKind, Stmt, Type, VarId, Walk};
use parac_rules::Pace;

impl Kernel<'_> {
    /// Columns are counted from the tile's first.
    pub fn carried_place(&self, at: usize, ty: Type, row: Expr, column: Expr) -> Expr {
        self.carried[at].clone().element(row * self.pitch.clone() + column, Expr::long(ty.bytes()))
    }

    pub fn column_place(&self, at: usize, panel: &Expr, point: Expr, column: Expr) -> Expr {
        let index = (panel.clone() * self.block_depth.clone() + point)
            * Expr::long(self.shape.columns())
            + column;
        self.column_buffers[at]
            .clone()
            .element(index, Expr::long(self.product.column_operands[at].1.ty.bytes()))
    }

    /// The buffer keeps the direction of the user's memory, so that it is filled by vectors.
    pub fn row_place(&self, at: usize, row: Expr, point: Expr) -> Expr {
        let index = match self.rows_run_along_depth() {
            true => row * self.row_pitch.clone() + point,
            false => point * Expr::long(self.shape.rows) + row,
        };
        self.row_buffers[at]
            .clone()
            .element(index, Expr::long(self.product.row_operands[at].1.ty.bytes()))
    }

    fn rows_run_along_depth(&self) -> bool {
        is_contiguous(&self.product.row_operands, self.innermost_depth())
    }

    fn innermost_depth(&self) -> VarId {
        self.product.depth.last().expect("a product has depth").counter
    }

    /// The number of the current point of depth within the block.
    fn point(&self) -> Expr {
        let mut counters = self.product.depth.iter().map(|it| Expr::index(it.counter));
        let steps = counters.next().expect("a product has depth") - self.steps[0].clone();
        let inner = counters.zip(&self.extents.depth[1..]);
        inner.fold(steps, |outer, (counter, [from, extent])| {
            outer * extent.clone() + (counter - from.clone())
        })
    }

    fn along_depth(&self, body: Block) -> Block {
        let loops = self.product.depth.iter().zip(&self.extents.depth).enumerate().rev();
        loops.fold(body, |body, (at, (depth, [from, extent]))| {
            let [from, to] = if at == 0 {
                self.steps.clone()
            } else {
                [from.clone(), from.clone() + extent.clone()]
            };
            vec![Stmt::counted(depth.counter, from, to, 1, body)]
        })
    }
}

fn is_contiguous(operands: &[(VarId, Expr)], counter: VarId) -> bool {
    let along = Varying::new(&[], counter, 1, Default::default());
    !operands.iter().any(|(_, value)| {
        value.any_expr(|it| match &it.kind {
            ExprKind::Load(address) | ExprKind::StableLoad(address) => {
                along.layout(address, it.ty.bytes()) == Layout::Scattered
            }
            _ => false,
        })
    })
}

impl Lowering<'_> {
    fn with_lanes(&mut self, kernel: &Kernel, counter: VarId, mut block: Block) -> Block {
        self.vectorize(
            &mut block,
            &|it| (it == counter).then_some(Mark { pace: Pace::Lanes, trips: None }),
            kernel.shape.width,
        );
        block
    }

    pub fn pack_columns(&mut self, kernel: &Kernel) -> Block {
        let Kernel { product, extents, shape, .. } = *kernel;
        let (panel, point, column) = (self.counter("panel"), self.counter("point"), product.column);
        let (origin, width) = (extents.columns[0].clone(), Expr::long(shape.columns()));
        let mut block = Vec::new();
        let panels = self.bind(
            &mut block,
            "panels",
            (extents.columns[1].clone() - origin.clone()).ceil_div(width.clone()),
        );

        let last = panels.clone() - Expr::long(1);
        let zeros = product.column_operands.iter().enumerate().flat_map(|(at, (_, value))| {
            let place = |part| {
                kernel.column_place(at, &last, Expr::index(point), Expr::long(part * shape.lanes))
            };
            (0..shape.vectors)
                .map(|part| {
                    Stmt::store(place(part), Expr::zero(value.ty.with_lanes(shape.lanes as u8)))
                })
                .collect::<Block>()
        });
        let padded =
            extents.columns[1].clone().below(origin.clone() + panels.clone() * width.clone());
        block.push(Stmt::when(
            padded,
            vec![Stmt::counted(
                point,
                Expr::long(0),
                kernel.block_depth.clone(),
                1,
                zeros.collect(),
            )],
        ));

        let start = origin + Expr::index(panel) * width.clone();
        let stores = product.column_operands.iter().enumerate().map(|(at, (_, value))| {
            Stmt::store(
                kernel.column_place(
                    at,
                    &Expr::index(panel),
                    kernel.point(),
                    Expr::index(column) - start.clone(),
                ),
                value.clone(),
            )
        });
        let end = (start.clone() + width).least(extents.columns[1].clone());
        let across = |body| {
            let in_panel = Stmt::counted(column, start.clone(), end.clone(), 1, body);
            vec![Stmt::counted(panel, Expr::long(0), panels.clone(), 1, vec![in_panel])]
        };
        // Either way the user's memory is read in its own order.
        let loops = match is_contiguous(&product.column_operands, column) {
            true => kernel.along_depth(across(stores.collect())),
            false => across(kernel.along_depth(stores.collect())),
        };
        block.extend(self.with_lanes(kernel, column, loops));
        block
    }

    /// Rows past the tile's end repeat its last.
    pub fn pack_rows(&mut self, kernel: &Kernel) -> Block {
        let Kernel { product, extents, shape, .. } = *kernel;
        let stores = |row: Expr| -> Block {
            let source =
                (kernel.strip.clone() + row.clone()).least(extents.rows[1].clone() - Expr::long(1));
            let stores = product.row_operands.iter().enumerate().map(|(at, (_, value))| {
                let mut value = value.clone();
                value.substitute(product.row, &source);
                Stmt::store(kernel.row_place(at, row.clone(), kernel.point()), value)
            });
            stores.collect()
        };
        if !kernel.rows_run_along_depth() {
            return kernel.along_depth((0..shape.rows).map(Expr::long).flat_map(stores).collect());
        }
        let row = self.counter("row");
        let rows = Stmt::counted(
            row,
            Expr::long(0),
            Expr::long(shape.rows),
            1,
            kernel.along_depth(stores(Expr::index(row))),
        );
        self.with_lanes(kernel, kernel.innermost_depth(), vec![rows])
    }

    /// Runs `before` for the strip. What no instance owns of its panels is set to zero.
    pub fn fill_carried(&mut self, kernel: &Kernel) -> Block {
        let Kernel { product, extents, shape, .. } = *kernel;
        let mut body = product.before.clone();
        let set = product.before.vars_assigned();
        let mut zeros = Vec::new();
        let idle = self.counter("idle");
        for (at, &var) in product.carried.iter().enumerate() {
            let ty = self.symbols[var].ty;
            let value = if set.contains(&var) { self.symbols.read(var) } else { Expr::zero(ty) };
            body.push(Stmt::store(own_place(kernel, at, ty, product.column), value));
            zeros.push(Stmt::store(own_place(kernel, at, ty, idle), Expr::zero(ty)));
        }
        let mut per_row = Vec::new();
        let [from, to] =
            extents.columns_of_row.clone().map(|bound| self.bind(&mut per_row, "column", bound));
        let [first, end] = kernel
            .panels
            .clone()
            .map(|panel| extents.columns[0].clone() + panel * Expr::long(shape.columns()));
        per_row.extend([
            Stmt::counted(idle, first.clone(), from.clone(), 1, zeros.clone()),
            Stmt::counted(idle, to.clone().greatest(first), end, 1, zeros),
            Stmt::counted(product.column, from, to, 1, body),
        ]);
        let rows = Stmt::counted(
            product.row,
            kernel.strip.clone(),
            kernel.strip.clone() + Expr::long(shape.rows),
            1,
            per_row,
        );
        self.with_lanes(kernel, product.column, vec![rows])
    }

    /// Runs `after` for the strip.
    pub fn drain_carried(&mut self, kernel: &Kernel) -> Block {
        let Kernel { product, extents, shape, .. } = *kernel;
        let loads = product.carried.iter().enumerate().map(|(at, &var)| {
            let ty = self.symbols[var].ty;
            Stmt::assign(var, own_place(kernel, at, ty, product.column).load(ty))
        });
        let [from, to] = extents.columns_of_row.clone();
        let columns = Stmt::counted(
            product.column,
            from,
            to,
            1,
            loads.chain(product.after.iter().cloned()).collect(),
        );
        let rows = Stmt::counted(
            product.row,
            kernel.strip.clone(),
            kernel.strip.clone() + Expr::long(shape.rows),
            1,
            vec![columns],
        );
        self.with_lanes(kernel, product.column, vec![rows])
    }
}

/// The place in a carried buffer of the current row, and of the column that a counter holds.
fn own_place(kernel: &Kernel, at: usize, ty: Type, column: VarId) -> Expr {
    let row = Expr::index(kernel.product.row) - kernel.strip.clone();
    kernel.carried_place(at, ty, row, Expr::index(column) - kernel.extents.columns[0].clone())
}
