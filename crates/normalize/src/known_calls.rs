//! A unit in which each call to the library's output, random numbers or `qsort` shows its effect.
//!
//! ```text
//! call printf("%g\n", x)    =>    call, with the effect of output, printf("%g\n", x)
//! ```

use crate::draft::rewrite;
use crate::library;
use parac_ir::{ExprKind, ObjectId, StmtKind, Unit};

pub fn with_known_calls(unit: &Unit) -> Unit {
    let (mut known, has_plain_state) = (unit.clone(), library::has_plain_state(unit));
    for function in &mut known.functions {
        library::keep_sorts(unit, &function.symbols, &mut function.body);
        if has_plain_state {
            library::keep_draws(unit, &mut function.body);
            let mut symbols = function.symbols.clone();
            library::keep_output(unit, &mut symbols, &mut function.body);
            let is_stream = |object: ObjectId| object.0 as usize >= function.symbols.objects.len();
            rewrite(&mut function.body, &mut |mut stmt, out| {
                if let StmtKind::Store { address, value } = &stmt.kind
                    && matches!(address.kind, ExprKind::Address(it) if is_stream(it))
                {
                    stmt.kind = StmtKind::Evaluate(value.clone());
                }
                out.push(stmt);
            });
        }
    }
    known
}
