//! The kinds of program. Consecutive seeds take them in turn.

use crate::builder::Builder;
use crate::nest::Stmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Product,
    Contraction,
    Factorization,
    Stencil,
    Pipeline,
    Recurrence,
    Table,
    Sweep,
    Freeform,
    Calls,
    Branches,
    Indirect,
    Scratch,
    Reduction,
    Generator,
    Output,
    Search,
    Errors,
}

use Family::*;

impl Family {
    /// One round of seeds. The most varied families come twice.
    pub const ROUND: [Self; 21] = [
        Product,
        Calls,
        Stencil,
        Branches,
        Table,
        Indirect,
        Contraction,
        Scratch,
        Pipeline,
        Reduction,
        Factorization,
        Generator,
        Recurrence,
        Output,
        Sweep,
        Search,
        Stencil,
        Errors,
        Table,
        Freeform,
        Reduction,
    ];

    pub(crate) fn of_seed(seed: u64) -> Self {
        Self::ROUND[(seed % Self::ROUND.len() as u64) as usize]
    }

    pub(crate) fn body(self, builder: &mut Builder) -> Vec<Stmt> {
        match self {
            Product => builder.product(),
            Contraction => builder.contraction(),
            Factorization => builder.factorization(),
            Stencil => builder.stencil(),
            Pipeline => builder.pipeline(),
            Recurrence => builder.recurrence(),
            Table => builder.table(),
            Sweep => builder.matrix_vector(),
            Freeform => builder.freeform(),
            Calls => builder.irregular(Builder::calls),
            Branches => builder.irregular(Builder::branches),
            Indirect => builder.irregular(Builder::indirection),
            Scratch => builder.irregular(Builder::scratch_work),
            Reduction => builder.irregular(Builder::reduce),
            Generator => builder.irregular(Builder::draw),
            Output => builder.irregular(Builder::output),
            Search => builder.irregular(Builder::search),
            Errors => builder.irregular(Builder::check),
        }
    }
}
