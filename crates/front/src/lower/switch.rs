//! A `switch` whose labels all stand directly in its body becomes a chain of branches.
//!
//! ```text
//! switch (k) {
//! case 0: a();                 =>     if k == 0: a(); b()
//! case 1: b(); break;                 else if k == 1: b()
//! default: c(); }                     else: c()
//! ```

use super::{Lowering, value};
use crate::clang::Kind;
use crate::ctype::CType;
use crate::syntax::Node;
use parac_ir::{Block, Expr, Span, Stmt, StmtKind, Type, Walk};

const MOST_SECTIONS: usize = 64;
/// The most sections that control may fall through, each of which is copied.
const LONGEST_FALL: usize = 8;

/// The statements from one run of labels up to the next.
struct Section {
    span: Span,
    /// When its labels are chosen. None if one of them is `default`.
    test: Option<Expr>,
    body: Block,
}

impl<'t> Lowering<'_, 't> {
    pub(super) fn switch(&mut self, value: &Node<'t>, body: &Node<'t>) {
        let ty = CType::of_value(value.ty()).scalar().unwrap_or(Type::I64);
        let value = self.or_opaque_value(value, ty, |it| it.value_as(value, ty));
        if !is_plain(body) {
            let body = self.block_of([body]);
            return self.emit(StmtKind::Switch { value, body });
        }
        let value = self.hold("selector", value);
        let sections = self.sections(&value, body);
        match branches(&sections) {
            Some(chain) => self.block.extend(chain),
            None => {
                let labelled =
                    |it: Section| [vec![Stmt::from(StmtKind::Label).at(it.span)], it.body];
                let body = sections.into_iter().flat_map(labelled).flatten().collect();
                self.emit(StmtKind::Switch { value, body });
            }
        }
    }

    fn sections(&mut self, selector: &Expr, body: &Node<'t>) -> Vec<Section> {
        let mut sections = Vec::new();
        for node in &body.children {
            let (labels, statement) = labels_of(node);
            if !labels.is_empty() {
                let mut tests = labels.iter().map(|bounds| test(selector, bounds));
                let test = tests.try_fold(Expr::truth(false), |any, it| Some(any.or(it?)));
                let span = self.span_of(node, node.end);
                sections.push(Section { span, test, body: Block::new() });
            }
            let section = sections.last_mut().expect("a plain body starts with a label");
            section.body.extend(self.block_of([statement]));
        }
        sections
    }
}

/// The constants of each label in front of a statement, and that statement.
fn labels_of<'n, 't>(mut node: &'n Node<'t>) -> (Vec<&'n [Node<'t>]>, &'n Node<'t>) {
    let mut labels = Vec::new();
    while let (Kind::Case, [bounds @ .., inner]) = (node.kind, &node.children[..]) {
        labels.push(bounds);
        node = inner;
    }
    (labels, node)
}

fn test(selector: &Expr, bounds: &[Node]) -> Option<Expr> {
    let bound = |node| value::constant(node).expect("a plain label").expr.cast(selector.ty);
    let (low, high) = (bound(bounds.first()?), bound(bounds.last()?));
    Some(match low == high {
        true => selector.clone().equals(low),
        false => low.at_most(selector.clone()).and(selector.clone().at_most(high)),
    })
}

/// Whether the body starts with a label, its labels are constants, and none skips a declaration.
fn is_plain(body: &Node) -> bool {
    let is_labelled = |node: &Node| node.kind == Kind::Case;
    let Some(last) = body.children.iter().rposition(is_labelled) else { return false };
    let mut bounds = body.children.iter().flat_map(|it| labels_of(it).0).flatten();
    body.kind == Kind::Compound
        && is_labelled(&body.children[0])
        && bounds.all(|it| value::constant(it).is_ok())
        && body.children[..last].iter().all(|it| labels_of(it).1.kind != Kind::Declarations)
}

fn branches(sections: &[Section]) -> Option<Block> {
    let may_be_entered = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Opaque(opaque) => opaque.jumps,
        kind => *kind == StmtKind::Label,
    };
    if sections.len() > MOST_SECTIONS || sections.iter().any(|it| it.body.any_stmt(may_be_entered))
    {
        return None;
    }
    let default = sections.iter().position(|it| it.test.is_none());
    let mut chain = default.map_or(Some(Block::new()), |at| path(&sections[at..]))?;
    for (at, section) in sections.iter().enumerate().rev() {
        if let Some(test) = &section.test {
            let branch = Stmt::branch(test.clone(), path(&sections[at..])?, chain);
            chain = vec![branch.at(section.span)];
        }
    }
    Some(chain)
}

/// What runs from the first of these sections on. A loop is never copied, since it has one text.
fn path(sections: &[Section]) -> Option<Block> {
    let mut path = sections[0].body.clone();
    for (fallen, next) in sections[1..].iter().enumerate() {
        if always_leaves(&path) {
            break;
        } else if fallen == LONGEST_FALL || next.body.any_stmt(Stmt::is_loop) {
            return None;
        }
        path.extend(next.body.iter().cloned());
    }
    without_breaks(path)
}

fn always_leaves(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) | StmtKind::Goto => true,
        StmtKind::If { then, otherwise, .. } => always_leaves(then) && always_leaves(otherwise),
        _ => false,
    })
}

fn may_break(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Break => true,
        StmtKind::Loop(_) | StmtKind::Switch { .. } => false,
        _ => stmt.blocks().into_iter().flatten().any(may_break),
    }
}

/// Moves what follows a conditional `break` to the side that goes on.
fn without_breaks(mut block: Block) -> Option<Block> {
    let Some(first) = block.iter().position(may_break) else { return Some(block) };
    let mut rest = block.split_off(first + 1);
    let last = block.pop()?;
    match last.kind {
        StmtKind::Break => {}
        StmtKind::If { condition, mut then, mut otherwise } => {
            if always_leaves(&then) {
                otherwise.append(&mut rest);
            } else if always_leaves(&otherwise) {
                then.append(&mut rest);
            } else if rest.first().is_some_and(|it| it.kind != StmtKind::Break) {
                return None;
            }
            let (then, otherwise) = (without_breaks(then)?, without_breaks(otherwise)?);
            block.push(Stmt::branch(condition, then, otherwise).at(last.span));
        }
        _ => return None,
    }
    Some(block)
}
