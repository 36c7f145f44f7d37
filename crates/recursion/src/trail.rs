//! A board in which a search notes its choice for each depth.
//!
//! ```c
//! if (is_safe(queens, row, col)) { queens[row] = col; count += solve(queens, row + 1, n); }
//! ```
//!
//! The claim is that a call writes only the element of its depth, reads only those before it and
//! its own once written, and recurses one deeper after that write. So no call sees what an earlier
//! sibling left, and a copy serves as well.

use crate::counter::is_isolated;
use crate::footprint::Root;
use crate::parts::signed_content;
use crate::ranges::{self, Access, Argument, Claim, Effect, ghost, initial};
use crate::{ISL_QUOTA, Reason, Subject};
use parac_ir::goals::{Extent, Private, Recursion, Role, Sum};
use parac_ir::{AccessKind, Expr, ExprKind, Scalar, StmtKind, Walk};
use parac_isl::{Dim, Set, Term};

/// A longer board is not worth copying.
const LONGEST: i64 = 4096;

#[derive(Clone)]
enum Limit {
    Constant,
    Parameter(usize),
    Global(Root),
}

struct Trail<'a> {
    subject: &'a Subject<'a>,
    board: &'a Root,
    element: Scalar,
    depth: usize,
    /// The length is this plus the constant.
    limit: Limit,
    constant: i64,
}

pub fn plan(subject: &Subject, board: &Root, plan: &mut Recursion) -> Option<()> {
    let (function, own) = (subject.function, subject.footprints.own());
    let mut element = None;
    function.body.each_stmt(&mut |stmt| match &stmt.kind {
        StmtKind::Store { address, value } if own.roots(address).contains(board) => {
            element = Some(value.ty.scalar)
        }
        _ => {}
    });
    let element = element.filter(|it| it.is_integer() && !matches!(board, Root::Held(_)))?;
    let integers = subject.integers();
    let mut limits = Vec::new();
    if let Root::Global(_, bytes) = board {
        limits.push((Limit::Constant, (*bytes)? / element.bytes()));
    } else {
        limits.extend(integers.iter().map(|&it| (Limit::Parameter(it), 0)));
        let is_number = |it: &&Root| {
            matches!(it, Root::Global(_, Some(4 | 8))) && !subject.footprints.changes(it)
        };
        limits.extend(own.uses.keys().filter(is_number).map(|it| (Limit::Global(it.clone()), 0)));
        function.body.each_expr(&mut |expr| match &expr.kind {
            ExprKind::Binary(op, _, bound) if op.is_comparison() => limits.extend(
                bound
                    .as_int()
                    .filter(|it| (2..LONGEST).contains(it))
                    .map(|it| (Limit::Constant, it)),
            ),
            _ => {}
        });
        limits.extend(limits.clone().into_iter().map(|(limit, constant)| (limit, constant + 1)));
    }
    let guesses = integers.iter().flat_map(|&depth| {
        limits.iter().cloned().map(move |(limit, constant)| Trail {
            subject,
            board,
            element,
            depth,
            limit,
            constant,
        })
    });
    let trail = parac_isl::with_quota(ISL_QUOTA, || {
        { guesses }.find(|it| ranges::prove(subject, it, it.given()).is_ok())
    })
    .ok()??;
    let name = |at: usize| subject.parameter_name(at);
    let names = match &trail.limit {
        Limit::Parameter(at) => vec![name(*at)],
        Limit::Global(root) => vec![signed_content(root)],
        _ => Vec::new(),
    };
    let (depth, length, place) =
        (name(trail.depth), Sum { names, constant: trail.constant }, board.place(function)?);
    let (first, longest) = (Sum::of(depth.clone()), Sum::constant(LONGEST));
    plan.ascending.push(vec![Sum::default(), first, length.clone(), longest]);
    let (from, to, access) = (Sum::default(), length.clone(), AccessKind::Write);
    plan.extents.push(Extent {
        place: place.clone(),
        element_bytes: element.bytes(),
        from,
        to,
        access,
    });
    plan.private.push(Private { place, element, role: Role::Trail { depth, length } });
    Some(())
}

impl Trail<'_> {
    /// 1 once the call has written its element.
    fn has_written() -> Term {
        Term::dim(ghost(0))
    }

    fn length(&self, parameter: impl Fn(usize) -> Term) -> Term {
        let variable = match &self.limit {
            Limit::Constant => None,
            Limit::Parameter(at) => Some(parameter(*at)),
            Limit::Global(root) => ranges::stable(self.subject, root),
        };
        variable.unwrap_or(Term::constant(0)).plus(&Term::constant(self.constant))
    }

    fn given(&self) -> Set {
        let (zero, depth, length) = (Term::constant(0), initial(self.depth), self.length(initial));
        let guard = zero
            .at_most(&depth)
            .and(&depth.at_most(&length))
            .and(&length.at_most(&Term::constant(LONGEST)));
        guard.and(&Self::has_written().equals(&zero))
    }
}

impl Claim for Trail<'_> {
    fn access(
        &self,
        state: &mut Set,
        Access { root, offset, bytes, effect, line }: Access,
    ) -> Result<(), Reason> {
        if root != *self.board {
            return (root != Root::Unknown
                || (matches!(self.board, Root::Global(..))
                    && is_isolated(self.subject, self.board)))
            .then_some(())
            .ok_or(Reason::NoRange { line });
        }
        let (size, depth, end) = (self.element.bytes(), initial(self.depth), offset.plus(&bytes));
        let all = self.length(initial).times(size);
        if matches!(root, Root::Global(..)) {
            // C allows no access outside an object.
            *state = state.and(&Term::constant(0).at_most(&offset)).and(&end.at_most(&all));
        }
        let needed = match &effect {
            Effect::Read => Term::constant(0)
                .at_most(&offset)
                .and(&end.at_most(&depth.plus(&Self::has_written()).times(size))),
            Effect::Write(value) => {
                let blank = self.element.wrap(i64::from_ne_bytes([Role::BLANK; 8]));
                let is_marked = match self.element {
                    Scalar::U64 => value.at_most(&Term::constant(i64::MAX)),
                    _ => value.differs(&Term::constant(blank)),
                };
                let is_own =
                    offset.equals(&depth.times(size)).and(&bytes.equals(&Term::constant(size)));
                is_own.and(&end.at_most(&all)).and(&is_marked)
            }
        };
        state.implies(&needed).then_some(()).ok_or(Reason::NoRange { line })?;
        if matches!(effect, Effect::Write(_)) {
            ranges::set(state, ghost(0), &Term::constant(1));
        }
        Ok(())
    }

    fn call(
        &self,
        state: &mut Set,
        (line, _): (u32, &[Expr]),
        arguments: &[Argument],
    ) -> Result<(), Reason> {
        let (one, depth) = (Term::constant(1), &arguments[self.depth].value);
        let is_same_board =
            self.length(|at| arguments[at].value.clone()).equals(&self.length(initial));
        let is_next = depth
            .equals(&initial(self.depth).plus(&one))
            .and(&depth.at_most(&self.length(initial)));
        let holds =
            state.implies(&is_next.and(&is_same_board).and(&Self::has_written().equals(&one)));
        holds.then_some(()).ok_or(Reason::NoRange { line })
    }

    fn changing(&self) -> Vec<Dim> {
        vec![ghost(0)]
    }
}
