//! What the statements of a specification part say of each name.

use super::{Attribute, Dimension, Meaning, Names, Scalar, Scope, Type, Upper, Variable, inherit};
use crate::syntax::expr::Expr;
use crate::syntax::text::{digits, group, is_name, list, name, split, split_once, words};
use crate::syntax::units::type_prefix;
use std::rc::Rc;

const ATTRIBUTES: [(&str, Attribute); 12] = [
    ("optional", Attribute::Optional),
    ("allocatable", Attribute::Allocatable),
    ("pointer", Attribute::Pointer),
    ("target", Attribute::Target),
    ("contiguous", Attribute::Contiguous),
    ("value", Attribute::ByValue),
    ("save", Attribute::Saved),
    ("static", Attribute::Saved),
    ("parameter", Attribute::Parameter),
    ("volatile", Attribute::Unsafe),
    ("asynchronous", Attribute::Unsafe),
    ("codimension", Attribute::Unsafe),
];

impl Scope {
    pub(super) fn declare(&mut self, text: &str) {
        let rest = |keyword| text.strip_prefix(keyword).map(|it| it.trim_start_matches("::"));
        if let Some(rest) = rest("implicit") {
            list(rest).into_iter().for_each(|it| self.imply(it));
        } else if let Some((ty, rest)) = type_prefix(text) {
            let (attributes, entities) = split_once(rest, "::").unwrap_or(("", rest));
            let attributes = list(attributes.trim_start_matches(','));
            for entity in list(entities.trim_start_matches(',')) {
                self.entity(Some(ty), &attributes, entity);
            }
        } else if let Some((inside, _)) = rest("parameter").and_then(group) {
            list(inside).into_iter().for_each(|it| self.entity(None, &["parameter"], it));
        } else if let Some(rest) = rest("common").or(rest("namelist")) {
            let parts = [vec![""], split(rest, b'/')].concat();
            for group in parts.chunks_exact(2) {
                for (item, (own, _)) in
                    list(group[1]).into_iter().filter_map(|it| Some(it).zip(name(it)))
                {
                    let is_hosts = !self.own.contains_key(own) && self.find(own).is_some();
                    if is_hosts && text.starts_with("namelist") {
                        continue;
                    }
                    self.entity(None, &[], item);
                    self.mark([own], Attribute::Shared);
                    if text.starts_with("common") {
                        self.add_to_common(group[0], own);
                    }
                }
            }
        } else if let Some(rest) =
            rest("equivalence").or(rest("pointer").filter(|it| it.starts_with('(')))
        {
            let items = list(rest).into_iter().filter_map(group).flat_map(|it| list(it.0));
            self.mark(items.filter_map(name).map(|it| it.0), Attribute::Unsafe);
        } else if text == "save" {
            self.keeps_locals = true;
        } else if let Some(rest) = rest("data").or(rest("save").filter(|it| it.contains('/'))) {
            // A name that stands nowhere else is still this scope's, and not that of a procedure inside.
            let is_own =
                |it: &&str| is_name(it) && (self.own.contains_key(*it) || self.find(it).is_none());
            let names: Vec<_> = words(rest).filter(is_own).collect();
            self.mark(names, Attribute::Saved);
        } else {
            let keywords =
                ATTRIBUTES.iter().map(|it| it.0).chain(["dimension", "external", "intrinsic"]);
            if let Some((keyword, rest)) = keywords.into_iter().find_map(|it| Some((it, rest(it)?)))
            {
                list(rest).into_iter().for_each(|it| self.entity(None, &[keyword], it));
            }
        }
    }

    /// A statement such as `PUBLIC` makes a variable of each name that is nothing else.
    pub(super) fn declare_listed(&mut self, text: &str) {
        let after_binding = || Some(group(text.strip_prefix("bind")?)?.1);
        let rest = ["public", "private", "protected"].iter().find_map(|it| text.strip_prefix(it));
        let rest = rest.or_else(after_binding).unwrap_or_default();
        for name in list(rest.trim_start_matches("::")) {
            if is_name(name) && self.find(name).is_none() {
                self.change(name, |_| {});
            }
        }
    }

    /// An external name with any attribute is a pointer or a dummy, and may be any procedure.
    fn doubt_external(&mut self, name: &str) {
        if let Some(meaning @ Meaning::External) = self.own.get_mut(name) {
            *meaning = Meaning::Unknown;
        }
    }

    pub(super) fn declare_type(&mut self, heading: &str, components: &[String]) {
        let own = split_once(heading, "::").map_or(&heading["type".len()..], |it| it.1);
        let host = Some(Rc::new(self.clone()));
        let mut inside = Self { own: Names::new(), host, is_open: false, ..self.clone() };
        components.iter().take_while(|it| *it != "contains").for_each(|it| inside.declare(it));
        let parent = heading.split_once("extends").and_then(|it| group(it.1));
        let components = match parent.and_then(|it| self.find(it.0)) {
            Some(Meaning::Type(parent)) => inherit(parent, inside.own),
            _ => inside.own,
        };
        self.own.insert(own.into(), Meaning::Type(components.into()));
    }

    /// Changes a variable of this scope, which is first made if need be.
    pub(super) fn change(&mut self, name: &str, change: impl FnOnce(&mut Variable)) {
        let (identity, ty) = ((self.name.clone(), name.to_owned()), self.implicit_type(name));
        let position = self.own.len();
        let fresh =
            || Meaning::Variable(Variable { identity, ty, position, ..Variable::default() }.into());
        if let Meaning::Variable(it) = self.own.entry(name.into()).or_insert_with(fresh) {
            change(Rc::make_mut(it));
        }
    }

    pub(super) fn mark<'a>(
        &mut self,
        names: impl IntoIterator<Item = &'a str>,
        attribute: Attribute,
    ) {
        for name in names {
            self.doubt_external(name);
            self.change(name, |it| _ = it.attributes.insert(attribute));
        }
    }

    fn imply(&mut self, item: &str) {
        if item.starts_with("none") {
            return self.implicit.clear();
        }
        let Some((ty, letters)) = item.strip_suffix(')').and_then(|it| it.rsplit_once('(')) else {
            return;
        };
        let ty = self.type_of(ty);
        for range in list(letters).into_iter().map(str::as_bytes).filter(|it| !it.is_empty()) {
            self.implicit
                .extend((range[0]..=range[range.len() - 1]).map(|it| (it.into(), ty.clone())));
        }
    }

    pub(super) fn type_of(&self, text: &str) -> Type {
        let Some((keyword, rest)) = name(text) else { return Type::Unknown };
        let inside = group(rest).map(|it| it.0);
        let kind = inside.map(|it| it.trim_start_matches("kind=")).or(rest.strip_prefix('*'));
        let sized = |make: fn(i64) -> Scalar, usual| {
            let bytes = kind.map_or(Some(usual), |it| self.integer(&Expr::parse(it)));
            bytes.map(make).filter(|it| it.in_c().is_some()).map_or(Type::Unknown, Type::Scalar)
        };
        match (keyword, inside.and_then(|it| self.find(it))) {
            ("integer", _) => sized(Scalar::Integer, self.kinds.integer),
            ("logical", _) => sized(Scalar::Logical, self.kinds.integer),
            ("real", _) => sized(Scalar::Real, self.kinds.real),
            ("complex", _) if rest.starts_with('*') => sized(|bytes| Scalar::Complex(bytes / 2), 0),
            ("complex", _) => sized(Scalar::Complex, self.kinds.real),
            ("doublecomplex", _) => sized(Scalar::Complex, self.kinds.double),
            ("character", _) => {
                let length = kind.map_or(Some(1), |it| {
                    self.integer(&Expr::parse(it.trim_start_matches("len=")))
                });
                length.map_or(Type::Unknown, Type::Text)
            }
            ("doubleprecision", _) => sized(Scalar::Real, self.kinds.double),
            ("type" | "class", Some(Meaning::Type(components))) => {
                Type::Derived(components.clone())
            }
            _ => Type::Unknown,
        }
    }

    fn entity(&mut self, ty: Option<&str>, attributes: &[&str], text: &str) {
        let Some((own, rest)) = name(text) else { return };
        let earlier = self.own.get(own).and_then(Meaning::variable);
        let has_attributes = earlier.is_some_and(|it| !it.attributes.is_empty());
        let meaning = match () {
            _ if ty.is_some_and(|it| it.starts_with("procedure")) => Some(Meaning::Unknown),
            _ if attributes.contains(&"intrinsic") => Some(Meaning::Intrinsic),
            _ if !attributes.contains(&"external") => None,
            _ if has_attributes || attributes.len() > 1 => Some(Meaning::Unknown),
            _ => Some(Meaning::External),
        };
        if let Some(meaning) = meaning {
            self.own.insert(own.into(), meaning);
            return;
        }
        if !attributes.is_empty() {
            self.doubt_external(own);
        }
        let shared = attributes.iter().find_map(|it| group(it.strip_prefix("dimension")?));
        let (bounds, rest) =
            group(rest).map_or((shared.map(|it| it.0), rest), |it| (Some(it.0), it.1));
        let is_deferred = attributes.iter().any(|it| ["allocatable", "pointer"].contains(it));
        let dimensions =
            bounds.map(|it| list(it).into_iter().map(|it| self.dimension(it)).collect());
        // A size of its own, as in `real x*8`, or a coarray's brackets.
        let is_odd = rest.starts_with(['*', '[']) || !digits(rest).0.is_empty();
        let ty = ty.map(|it| if is_odd { Type::Unknown } else { self.type_of(it) });
        self.change(own, |it| {
            it.ty = ty.unwrap_or(it.ty.clone());
            it.dimensions = dimensions.unwrap_or(it.dimensions.clone());
            let listed =
                ATTRIBUTES.iter().filter(|own| attributes.iter().any(|it| it.starts_with(own.0)));
            it.attributes.extend(listed.map(|it| it.1));
            it.attributes.extend(rest.starts_with(['=', '/']).then_some(Attribute::Saved));
            if is_deferred || it.is(Attribute::Allocatable) || it.is(Attribute::Pointer) {
                it.dimensions.iter_mut().for_each(|it| it.lower = None);
            }
        });
        if let Some(value) = rest.strip_prefix('=').filter(|_| attributes.contains(&"parameter"))
            && let Some(variable) = self.variable(own).filter(|it| it.dimensions.is_empty())
        {
            let value = self.initial(&variable.ty, &Expr::parse(value));
            self.change(own, |it| it.value = value);
        }
    }

    /// Constant bounds become numbers, which mean the same in any scope.
    fn dimension(&self, text: &str) -> Dimension {
        let bound = |text| {
            let expr = Expr::parse(text);
            self.integer(&expr).map_or(expr, |it| Expr::parse(&it.to_string()))
        };
        let (lower, upper) = split_once(text, ":").unwrap_or(("", text));
        let upper = match upper {
            "" => Upper::OfTheActual,
            "*" => Upper::Unknown,
            _ => Upper::Given(bound(upper)),
        };
        Dimension { lower: Some(bound(if lower.is_empty() { "1" } else { lower })), upper }
    }
}
