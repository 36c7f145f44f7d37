//! From sets back to code: expressions, and loops that visit a set's points.

use crate::context::{Owned, ask, context, fail, give, size};
use crate::dim::{tag, tagged_id};
use crate::ffi::*;
use crate::{Dim, Set, Term};
use parac_ir::{BinaryOp, Expr, Type, VarId};

/// The points of one statement, and when each runs.
pub struct Scanned {
    /// Any number by which the caller knows the statement.
    pub statement: usize,
    pub counters: Vec<VarId>,
    pub domain: Set,
    /// Points run in the lexicographic order of these. A missing one is 0.
    pub time: Vec<Term>,
}

pub enum Node {
    For {
        iterator: VarId,
        from: Expr,
        to: Expr,
        step: i64,
        body: Vec<Node>,
    },
    If {
        condition: Expr,
        then: Vec<Node>,
        otherwise: Vec<Node>,
    },
    /// Runs a statement with these values of its counters.
    Instance {
        statement: usize,
        counters: Vec<Expr>,
    },
}

/// Loops over all the points in order, with one of the `iterators` for each level of time.
pub fn scan(statements: &[Scanned], iterators: &[VarId]) -> Vec<Node> {
    let levels: Vec<_> = (0..iterators.len() as u32).map(Dim::Free).collect();
    let mut schedule = give!(isl_union_map_empty_ctx(context()));
    for Scanned { statement, counters, domain, time } in statements {
        let zero = Term::constant(0);
        let timed = levels.iter().enumerate().fold(domain.clone(), |set, (at, &level)| {
            set.and(&Term::dim(level).equals(time.get(at).unwrap_or(&zero)))
        });
        let counters: Vec<_> = counters.iter().copied().map(Dim::Var).collect();
        let id = tagged_id(*statement);
        let map = timed.between(&counters, &levels);
        schedule = give!(isl_union_map_add_map(
            schedule.take(),
            isl_map_set_tuple_id(map, isl_dim_in, id.take())
        ));
    }
    let ids: Vec<_> = iterators.iter().map(|&var| Dim::Var(var).id()).collect();
    let build = give!(isl_ast_build_set_iterators(
        isl_ast_build_from_context(isl_set_universe(isl_union_map_get_space(schedule.keep()))),
        ids.iter().fold(isl_id_list_alloc(context(), 0), |all, id| isl_id_list_add(all, id.take())),
    ));
    nodes(&give!(isl_ast_build_node_from_schedule_map(build.keep(), schedule.take())))
}

impl Set {
    /// A `Bool` that tests the formula.
    pub fn to_expr(&self) -> Expr {
        let set = self.simplified().0;
        let build =
            give!(isl_ast_build_from_context(isl_set_universe(isl_set_get_space(set.keep()))));
        condition(&give!(isl_ast_build_expr_from_set(build.keep(), set.take())))
    }
}

impl Term {
    /// An `I64` with the term's value wherever that is defined, which must be somewhere.
    pub fn to_expr(&self) -> Expr {
        let build = give!(isl_ast_build_from_context(isl_pw_aff_domain(self.0.take())));
        number(&give!(isl_ast_build_expr_from_pw_aff(build.keep(), self.0.take())))
    }
}

#[allow(non_upper_case_globals)]
fn nodes(node: &Owned<isl_ast_node>) -> Vec<Node> {
    let it = node.keep();
    match ask!(isl_ast_node_get_type(it)) {
        isl_ast_node_block => {
            let list = give!(isl_ast_node_block_get_children(it));
            let count = size(ask!(isl_ast_node_list_size(list.keep()))) as i32;
            (0..count)
                .flat_map(|at| nodes(&give!(isl_ast_node_list_get_at(list.keep(), at))))
                .collect()
        }
        isl_ast_node_for => {
            let test = give!(isl_ast_node_for_get_cond(it));
            let [iterator, bound] = &arguments(&test)[..] else { fail() };
            let past = match ask!(isl_ast_expr_op_get_type(test.keep())) {
                isl_ast_expr_op_le => 1,
                isl_ast_expr_op_lt => 0,
                _ => fail(),
            };
            vec![Node::For {
                iterator: number(iterator).as_var().unwrap_or_else(|| fail()),
                from: number(&give!(isl_ast_node_for_get_init(it))),
                to: number(bound) + Expr::long(past),
                step: number(&give!(isl_ast_node_for_get_inc(it)))
                    .as_int()
                    .unwrap_or_else(|| fail()),
                body: nodes(&give!(isl_ast_node_for_get_body(it))),
            }]
        }
        isl_ast_node_if => vec![Node::If {
            condition: condition(&give!(isl_ast_node_if_get_cond(it))),
            then: nodes(&give!(isl_ast_node_if_get_then_node(it))),
            otherwise: match size(ask!(isl_ast_node_if_has_else_node(it))) {
                0 => Vec::new(),
                _ => nodes(&give!(isl_ast_node_if_get_else_node(it))),
            },
        }],
        isl_ast_node_user => {
            let call = arguments(&give!(isl_ast_node_user_get_expr(it)));
            let statement = tag(&give!(isl_ast_expr_id_get_id(call[0].keep())));
            vec![Node::Instance { statement, counters: call[1..].iter().map(number).collect() }]
        }
        _ => fail(),
    }
}

fn arguments(expr: &Owned<isl_ast_expr>) -> Vec<Owned<isl_ast_expr>> {
    let count = size(ask!(isl_ast_expr_op_get_n_arg(expr.keep()))) as i32;
    (0..count).map(|at| give!(isl_ast_expr_op_get_arg(expr.keep(), at))).collect()
}

fn number(expr: &Owned<isl_ast_expr>) -> Expr {
    convert(expr).cast(Type::I64)
}

fn condition(expr: &Owned<isl_ast_expr>) -> Expr {
    convert(expr).cast(Type::BOOL)
}

#[allow(non_upper_case_globals)]
fn convert(expr: &Owned<isl_ast_expr>) -> Expr {
    match ask!(isl_ast_expr_get_type(expr.keep())) {
        isl_ast_expr_int => Expr::long(give!(isl_ast_expr_int_get_val(expr.keep())).integer()),
        isl_ast_expr_id => match Dim::of(&give!(isl_ast_expr_id_get_id(expr.keep()))) {
            Dim::Var(var) => Expr::index(var),
            _ => fail(),
        },
        _ => operation(ask!(isl_ast_expr_op_get_type(expr.keep())), &arguments(expr)),
    }
}

#[allow(non_upper_case_globals)]
fn operation(kind: isl_ast_expr_op_type, operands: &[Owned<isl_ast_expr>]) -> Expr {
    let op = match kind {
        isl_ast_expr_op_minus => return -number(&operands[0]),
        isl_ast_expr_op_cond | isl_ast_expr_op_select => {
            return condition(&operands[0]).select(number(&operands[1]), number(&operands[2]));
        }
        isl_ast_expr_op_and | isl_ast_expr_op_and_then => BinaryOp::And,
        isl_ast_expr_op_or | isl_ast_expr_op_or_else => BinaryOp::Or,
        isl_ast_expr_op_max => BinaryOp::Max,
        isl_ast_expr_op_min => BinaryOp::Min,
        isl_ast_expr_op_add => BinaryOp::Add,
        isl_ast_expr_op_sub => BinaryOp::Sub,
        isl_ast_expr_op_mul => BinaryOp::Mul,
        isl_ast_expr_op_div | isl_ast_expr_op_pdiv_q => BinaryOp::Div,
        isl_ast_expr_op_fdiv_q => BinaryOp::FloorDiv,
        isl_ast_expr_op_pdiv_r | isl_ast_expr_op_zdiv_r => BinaryOp::Rem,
        isl_ast_expr_op_eq => BinaryOp::Eq,
        isl_ast_expr_op_le => BinaryOp::Le,
        isl_ast_expr_op_lt => BinaryOp::Lt,
        isl_ast_expr_op_ge => BinaryOp::Ge,
        isl_ast_expr_op_gt => BinaryOp::Gt,
        _ => fail(),
    };
    let operand = if matches!(op, BinaryOp::And | BinaryOp::Or) { condition } else { number };
    operands.iter().map(operand).reduce(|a, b| a.binary(op, b)).unwrap_or_else(|| fail())
}
