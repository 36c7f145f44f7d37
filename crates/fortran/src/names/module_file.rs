//! The names in a `.mod` file, which is nested lists of words.

use super::{
    Attribute, Constant, Dimension, Meaning, Names, Scalar, Type, Upper, Variable, inherit,
};
use crate::syntax::expr::Expr;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Those of gfortran 8 to 15, which agree in all that is read here.
const VERSIONS: [&str; 2] = ["GFORTRAN module version '15'", "GFORTRAN module version '16'"];
const DEEPEST_TYPE: usize = 4;
const ATTRIBUTES: [(&str, Attribute); 11] = [
    ("ALLOCATABLE", Attribute::Allocatable),
    ("POINTER", Attribute::Pointer),
    ("TARGET", Attribute::Target),
    ("CONTIGUOUS", Attribute::Contiguous),
    ("PARAMETER", Attribute::Parameter),
    ("PROTECTED", Attribute::ReadOnly),
    ("IN_COMMON", Attribute::Shared),
    ("VOLATILE", Attribute::Unsafe),
    ("ASYNCHRONOUS", Attribute::Unsafe),
    ("CRAY_POINTEE", Attribute::Unsafe),
    ("CODIMENSION", Attribute::Unsafe),
];

enum Item<'a> {
    Word(&'a str),
    List(Vec<Item<'a>>),
}

impl<'a> Item<'a> {
    fn word(&self) -> &'a str {
        if let Self::Word(it) = self { it } else { "" }
    }

    fn list(&self) -> &[Self] {
        if let Self::List(it) = self { it } else { &[] }
    }
}

fn parse(mut text: &str) -> Option<Vec<Item<'_>>> {
    let mut open = vec![Vec::new()];
    loop {
        text = text.trim_start();
        let (item, length) = match text.chars().next() {
            None => return open.pop(),
            Some('(') => {
                open.push(Vec::new());
                text = &text[1..];
                continue;
            }
            Some(')') => (Item::List(open.pop()?), 1),
            Some('\'') => {
                let mut end = 1 + text[1..].find('\'')?;
                while text[end + 1..].starts_with('\'') {
                    end += 2 + text[end + 2..].find('\'')?;
                }
                (Item::Word(&text[1..end]), end + 1)
            }
            Some(_) => {
                let end = text.find([' ', '\n', '(', ')'])?;
                (Item::Word(&text[..end]), end)
            }
        };
        open.last_mut()?.push(item);
        text = &text[length..];
    }
}

/// Finds a procedure whose source is at hand, by its module and its name there.
type Sources<'a> = &'a dyn Fn(&str, &str) -> Option<usize>;

/// None if the file is of a kind that is not known.
pub fn names(text: &str, sources: Sources) -> Option<Names> {
    let (heading, rest) = text.split_once('\n')?;
    VERSIONS.iter().any(|it| heading.starts_with(it)).then_some(())?;
    let sections = parse(rest)?;
    let [_, _, generics, _, equivalences, _, symbols, public] = &sections[..] else { return None };
    let symbols = symbols.list().chunks_exact(6).map(|it| (it[0].word(), it)).collect();
    let file = File { symbols, sources, has_equivalences: !equivalences.list().is_empty() };
    let mut names = Names::new();
    for generic in generics.list() {
        names.insert(generic.list().first()?.word().into(), Meaning::Unknown);
    }
    for entry in public.list().chunks_exact(3) {
        let meaning = file.meaning(entry[2].word(), 0).unwrap_or(Meaning::Unknown);
        // A type's name has a capital, and its constructor has the same name without.
        let name = entry[0].word().to_lowercase();
        if matches!(meaning, Meaning::Type(_)) || !names.contains_key(&name) {
            names.insert(name, meaning);
        }
    }
    Some(names)
}

struct File<'a> {
    /// By number: the number, name, module, binding label, namespace and description.
    symbols: BTreeMap<&'a str, &'a [Item<'a>]>,
    sources: Sources<'a>,
    has_equivalences: bool,
}

impl File<'_> {
    fn meaning(&self, number: &str, depth: usize) -> Option<Meaning> {
        let [_, name, module, _, _, description] = self.symbols.get(number)? else { return None };
        let description = description.list();
        let (attributes, ty) = (description.first()?, description.get(2)?);
        let (value, bounds) = match attributes.list().first()?.word() {
            "DERIVED" if depth < DEEPEST_TYPE => {
                let components =
                    description[1].list().iter().enumerate().filter_map(|(position, it)| {
                        let [_, name, ty, bounds, _, _, attributes, access, ..] = it.list() else {
                            return None;
                        };
                        let mut variable =
                            self.variable(attributes, ty, bounds, depth + 1).unwrap_or_default();
                        let is_hidden = match access.word() {
                            "UNKNOWN-ACCESS" => description[2].word() == "PRIVATE",
                            access => access == "PRIVATE",
                        };
                        variable.attributes.extend(is_hidden.then_some(Attribute::Hidden));
                        let identity = (String::new(), name.word().to_owned());
                        Some(Variable { identity, position, ..variable })
                    });
                let mut components = components.peekable();
                // The first component of an extension is its parent.
                let is_extension = attributes.list().get(6)?.word() != "0";
                let parent = components.next_if(|_| is_extension).map(|it| it.ty);
                let own = components
                    .map(|it| (it.identity.1.clone(), Meaning::Variable(it.into())))
                    .collect();
                return Some(Meaning::Type(Rc::new(match parent {
                    Some(Type::Derived(parent)) => inherit(&parent, own),
                    _ => own,
                })));
            }
            "PROCEDURE" if module.word() == "(intrinsic)" => return Some(Meaning::Intrinsic),
            "PROCEDURE" if attributes.list().get(2)?.word() == "MODULE-PROC" => {
                return (self.sources)(module.word(), name.word()).map(Meaning::Procedure);
            }
            "VARIABLE" => (None, description.get(6)?),
            "PARAMETER" => (constant(description.get(6)?), description.get(7)?),
            _ => return None,
        };
        let mut variable = self.variable(attributes, ty, bounds, depth)?;
        let is_at_risk = self.has_equivalences && !variable.is(Attribute::Parameter);
        variable.attributes.extend(is_at_risk.then_some(Attribute::Unsafe));
        let identity = (module.word().into(), name.word().into());
        Some(Meaning::Variable(Variable { identity, value, ..variable }.into()))
    }

    fn variable(
        &self,
        attributes: &Item,
        ty: &Item,
        bounds: &Item,
        depth: usize,
    ) -> Option<Variable> {
        let has = |word| attributes.list().iter().any(|it| it.word() == word);
        let ty = match ty.list() {
            [class, number, ..] if class.word() == "DERIVED" => {
                match self.meaning(number.word(), depth)? {
                    Meaning::Type(components) => Type::Derived(components),
                    _ => return None,
                }
            }
            [class, .., length] if class.word() == "CHARACTER" => {
                match constant(length.list().first()?)? {
                    Constant::Integer(length) => Type::Text(length),
                    Constant::Text(_) => return None,
                }
            }
            _ => Type::Scalar(scalar(ty)?),
        };
        let number = |item| match constant(item)? {
            Constant::Integer(value) => Some(Expr::parse(&value.to_string())),
            Constant::Text(_) => None,
        };
        let dimensions =
            bounds.list().get(3..).unwrap_or_default().chunks_exact(2).map(|it| Dimension {
                lower: number(&it[0]),
                upper: number(&it[1]).map_or(Upper::OfTheActual, Upper::Given),
            });
        let attributes = ATTRIBUTES.iter().filter(|it| has(it.0)).map(|it| it.1).collect();
        Some(Variable { ty, dimensions: dimensions.collect(), attributes, ..Variable::default() })
    }
}

fn scalar(ty: &Item) -> Option<Scalar> {
    let bytes = ty.list().get(1)?.word().parse().ok()?;
    let scalar = match ty.list()[0].word() {
        "INTEGER" => Scalar::Integer(bytes),
        "REAL" => Scalar::Real(bytes),
        "COMPLEX" => Scalar::Complex(bytes),
        "LOGICAL" => Scalar::Logical(bytes),
        _ => return None,
    };
    scalar.in_c().map(|_| scalar)
}

fn constant(item: &Item) -> Option<Constant> {
    let [kind, ty, _, value, ..] = item.list() else { return None };
    let (ty, value) = (scalar(ty).filter(|_| kind.word() == "CONSTANT")?, value.word());
    Some(match ty {
        Scalar::Integer(_) => Constant::Integer(value.parse().ok()?),
        Scalar::Logical(_) => Constant::Text(value.parse::<u8>().ok()?.to_string()),
        Scalar::Complex(_) => return None,
        // As `-0.8@1`, in base 16.
        Scalar::Real(_) => {
            let (digits, exponent) = value.split_once('@')?;
            let exponent = 4 * exponent.parse::<i32>().ok()?;
            Constant::Text(format!(
                "(({}){}p{exponent})",
                ty.in_c()?,
                digits.replacen("0.", "0x0.", 1)
            ))
        }
    })
}
