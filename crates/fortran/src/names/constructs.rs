//! The names that `BLOCK` and `ASSOCIATE` bring.

use super::constants::argument;
use super::{Attribute, Dimension, Meaning, Names, Scalar, Scope, Type, Upper, Variable, storage};
use crate::syntax::expr::{Expr, Part};
use std::rc::Rc;

impl Scope {
    /// That of a construct inside this one, as yet without names.
    pub(super) fn construct(self: &Rc<Self>, number: usize) -> Self {
        let (name, host) = (format!("{}#{number}", self.name), Some(self.clone()));
        let (kinds, implicit, keeps_locals) =
            (self.kinds, self.implicit.clone(), self.keeps_locals);
        Self { name, kinds, own: Names::new(), host, implicit, is_open: false, keeps_locals }
    }

    /// Whether it or a construct in it declares the variable.
    pub fn declares(&self, variable: &Variable) -> bool {
        let rest = variable.identity.0.strip_prefix(&self.name);
        rest.is_some_and(|it| it.is_empty() || it.starts_with('#'))
    }

    pub(super) fn associate(&mut self, host: &Self, name: &str, selector: &Expr) {
        let value = || {
            let ty = Type::Scalar(host.scalar_type(selector)?);
            Some(Variable { ty, attributes: [Attribute::ReadOnly].into(), ..Variable::default() })
        };
        let identity = (self.name.clone(), name.to_owned());
        let meaning = host.selected(selector).or_else(value).map(|it| Variable { identity, ..it });
        self.own.insert(
            name.into(),
            meaning.map_or(Meaning::Unknown, |it| Meaning::Variable(it.into())),
        );
    }

    fn selected(&self, selector: &Expr) -> Option<Variable> {
        let Expr::Path(parts) = selector else { return None };
        let (path, rank) = (self.follow(parts)?, self.rank(parts)?);
        let subscripts = parts.iter().flat_map(|it| it.arguments.iter().flatten());
        let is_integer = |it| matches!(self.scalar_type(it), Some(Scalar::Integer(_)));
        subscripts.filter_map(|it| it.value()).all(is_integer).then_some(())?;
        let (last, any) = (path.last()?, |it| path.iter().any(|own| own.is(it)));
        let overlaps = path.iter().any(|it| it.may_overlap());
        let arrays = path.iter().filter(|it| !it.dimensions.is_empty()).count();
        let is_element = rank == 0 && arrays > 0;
        let is_open_to_pointers = is_element && (overlaps || any(Attribute::Target) || arrays > 1)
            || rank == 0 && last.may_overlap() && matches!(last.ty, Type::Scalar(_));
        let is_whole = arrays == 1
            && !last.dimensions.is_empty()
            && parts.iter().all(|it| it.arguments.is_none());
        let attributes = [
            (Attribute::Unsafe, any(Attribute::Unsafe) || is_open_to_pointers),
            (Attribute::Overlapping, overlaps),
            (Attribute::Target, rank == 0 && any(Attribute::Target)),
            (Attribute::Contiguous, is_whole && last.is_contiguous()),
            (Attribute::Shared, any(Attribute::Shared)),
        ];
        Some(Variable {
            ty: last.ty.clone(),
            dimensions: vec![Dimension { lower: None, upper: Upper::OfTheActual }; rank],
            attributes: attributes.iter().filter(|it| it.1).map(|it| it.0).collect(),
            selector: Some(storage(&path)),
            ..Variable::default()
        })
    }

    /// The type of plain arithmetic on scalars.
    fn scalar_type(&self, expr: &Expr) -> Option<Scalar> {
        match expr {
            Expr::Grouped(it) | Expr::Unary(_, it) => self.scalar_type(it),
            Expr::Binary("+" | "-" | "*" | "/" | "**", left, right) => {
                self.scalar_type(left)?.with(self.scalar_type(right)?)
            }
            Expr::Path(parts)
                if let [Part { name, arguments: Some(arguments) }] = &parts[..]
                    && name == "size"
                    && self.may_be_intrinsic(name) =>
            {
                let kind = argument(arguments, 2, "kind");
                let kind = kind.map_or(Some(self.kinds.integer), |it| self.integer(it));
                kind.map(Scalar::Integer).filter(|it| it.in_c().is_some())
            }
            Expr::Path(_) => match self.selected(expr)? {
                Variable { ty: Type::Scalar(ty), dimensions, .. } if dimensions.is_empty() => {
                    Some(ty)
                }
                _ => None,
            },
            _ => Some(self.constant(expr)?.0),
        }
    }
}
