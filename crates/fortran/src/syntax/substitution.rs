//! Copies of statements in which some names are replaced.
//!
//! ```text
//! q => p(i):     q%x = q%y     =>     p(i)%x = p(i)%y
//! ```

use super::expr::{Argument, Expr, Part};
use super::tree::{Arm, Block, Control, Do, Kind, Other, Range, Scoping, Stmt};

/// Each name, with what stands for it.
pub struct Substitution<'a>(pub &'a [(String, Expr)]);

impl Substitution<'_> {
    /// None if it has a statement or a use of a name that cannot be copied so.
    pub fn block(&self, block: &[Stmt]) -> Option<Block> {
        let copy = |it: &Stmt| {
            let (kind, place) = (self.kind(&it.kind)?, it.place.clone());
            Some(Stmt { kind, place, edges: None, span: None, ..*it })
        };
        block.iter().map(copy).collect()
    }

    fn kind(&self, kind: &Kind) -> Option<Kind> {
        Some(match kind {
            Kind::Assign(place, value) => Kind::Assign(self.expr(place)?, self.expr(value)?),
            Kind::Do(it) => {
                let (name, directive) = (it.name.clone(), it.directive.clone());
                let (control, body) = (self.control(&it.control)?, self.block(&it.body)?);
                Kind::Do(Do { name, control, body, directive }.into())
            }
            Kind::If(arms) => Kind::If(self.arms(arms)?),
            Kind::Where(arms) => Kind::Where(self.arms(arms)?),
            Kind::Call(name, arguments) => Kind::Call(name.clone(), self.arguments(arguments)?),
            Kind::Exit(name) => Kind::Exit(name.clone()),
            Kind::Cycle(name) => Kind::Cycle(name.clone()),
            Kind::Goto(label) => Kind::Goto(*label),
            Kind::Return => Kind::Return,
            Kind::Continue => Kind::Continue,
            Kind::Other(Other { scoping: Some(Scoping::Associate(pairs)), blocks, .. }) => {
                let pair = |(name, selector): &(String, Expr)| {
                    (!self.involves(name)).then_some((name.clone(), self.expr(selector)?))
                };
                let scoping =
                    Some(Scoping::Associate(pairs.iter().map(pair).collect::<Option<_>>()?));
                let blocks = vec![self.block(&blocks[0])?];
                Kind::Other(Other { scoping, blocks, has_own_names: true, ..Other::default() })
            }
            Kind::Forall(..) | Kind::Other(_) => return None,
        })
    }

    fn involves(&self, name: &str) -> bool {
        self.0.iter().any(|it| it.0 == name || it.1.mentions().contains(name))
    }

    fn control(&self, control: &Control) -> Option<Control> {
        Some(match control {
            Control::Counted(Range { counter, from, to, step }) if !self.involves(counter) => {
                let (from, to, step) = (self.expr(from)?, self.expr(to)?, self.optional(step)?);
                Control::Counted(Range { counter: counter.clone(), from, to, step })
            }
            Control::While(test) => Control::While(self.expr(test)?),
            _ => return None,
        })
    }

    fn arms(&self, arms: &[Arm]) -> Option<Vec<Arm>> {
        arms.iter().map(|(test, block)| self.optional(test).zip(self.block(block))).collect()
    }

    fn optional(&self, expr: &Option<Expr>) -> Option<Option<Expr>> {
        expr.as_ref().map_or(Some(None), |it| self.expr(it).map(Some))
    }

    fn arguments(&self, arguments: &[Argument]) -> Option<Vec<Argument>> {
        let copy = |argument: &Argument| {
            Some(match argument {
                Argument::Value(it) => Argument::Value(self.expr(it)?),
                Argument::Named(keyword, it) => Argument::Named(keyword.clone(), self.expr(it)?),
                Argument::Range([from, to, step]) => Argument::Range([
                    self.optional(from)?,
                    self.optional(to)?,
                    self.optional(step)?,
                ]),
            })
        };
        arguments.iter().map(copy).collect()
    }

    fn expr(&self, expr: &Expr) -> Option<Expr> {
        let boxed = |it| self.expr(it).map(Box::new);
        Some(match expr {
            Expr::Path(parts) => self.path(parts)?,
            Expr::Unary(operator, it) => Expr::Unary(operator, boxed(it)?),
            Expr::Binary(operator, left, right) => {
                Expr::Binary(operator, boxed(left)?, boxed(right)?)
            }
            Expr::Grouped(it) => Expr::Grouped(boxed(it)?),
            Expr::Number(..) | Expr::Truth(_) | Expr::Pair(_) | Expr::Unknown(_) => expr.clone(),
        })
    }

    fn path(&self, parts: &[Part]) -> Option<Expr> {
        let mut parts = parts.to_vec();
        for arguments in parts.iter_mut().flat_map(|it| &mut it.arguments) {
            *arguments = self.arguments(arguments)?;
        }
        match self.0.iter().find(|it| it.0 == parts[0].name).map(|it| it.1.clone()) {
            None => Some(Expr::Path(parts)),
            Some(Expr::Path(mut start)) => {
                if let Some(arguments) = parts[0].arguments.take() {
                    start.last_mut()?.arguments.replace(arguments).is_none().then_some(())?;
                }
                Some(Expr::Path([&start, &parts[1..]].concat()))
            }
            Some(value) => Expr::Path(parts).as_name().map(|_| Expr::Grouped(value.into())),
        }
    }
}
