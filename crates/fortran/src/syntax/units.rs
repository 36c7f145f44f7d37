//! Cuts a file into program units, and each into its declarations, its body and what it contains.

use super::blocks;
use super::lines::Statement;
use super::text::{assignment, digits, group, is_name, list, name, split_once};
use super::tree::Block;

const TYPES: &str = "integer real doubleprecision doublecomplex complex logical character byte type class procedure";
const PREFIXES: &str = "pure impure elemental recursive non_recursive module";
const SPECIFICATIONS: &str = "allocatable asynchronous automatic bind codimension common contiguous \
    data dimension equivalence external format implicit import intent intrinsic namelist optional \
    parameter pointer private protected public save sequence static target use value volatile";
const ENDS: &str = "program subroutine function module submodule procedure blockdata";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Program,
    Module,
    Subroutine,
    Function,
    /// It has names that this file does not show, as a submodule does.
    Foreign,
}

#[derive(Debug)]
pub struct Heading {
    pub role: Role,
    pub name: String,
    pub dummies: Vec<String>,
    pub result: Option<String>,
    /// The type that stands before `FUNCTION`.
    pub result_type: Option<String>,
    pub is_pure: bool,
    /// Whether `BIND(C)` gives it another symbol than a call by its name alone reaches.
    pub has_binding: bool,
}

#[derive(Debug)]
pub enum Specification {
    Plain(String),
    /// The first statement of a derived type, and its components.
    Type(String, Vec<String>),
    /// The names that an interface or an enumeration declares.
    Names(Vec<String>),
}

#[derive(Debug)]
pub struct Unit {
    pub heading: Heading,
    pub specifications: Vec<Specification>,
    pub statements: Vec<Statement>,
    pub contained: Vec<Unit>,
}

impl Specification {
    pub fn plain(&self) -> Option<&str> {
        if let Self::Plain(text) = self { Some(text) } else { None }
    }
}

impl Unit {
    /// The texts of its specifications of one statement each.
    pub fn declarations(&self) -> impl Iterator<Item = &str> {
        self.specifications.iter().filter_map(Specification::plain)
    }

    /// What follows the first `skipped` statements, which define statement functions.
    pub fn body(&self, skipped: usize) -> Option<Block> {
        self.entries().next().is_none().then(|| blocks::parse(&self.statements[skipped..]))?
    }

    /// The names of its `ENTRY` statements.
    pub fn entries(&self) -> impl Iterator<Item = &str> {
        let texts = self.statements.iter().map(|it| &it.text).filter(|it| assignment(it).is_none());
        texts.filter_map(|it| Some(name(it.strip_prefix("entry")?)?.0))
    }
}

/// None if they do not end as they should.
pub fn units(statements: &[Statement]) -> Option<Vec<Unit>> {
    let (mut rest, mut units) = (statements, Vec::new());
    while !rest.is_empty() {
        let heading = program_unit(&rest[0].text).inspect(|_| rest = &rest[1..]);
        units.push(unit(heading.unwrap_or_else(|| Heading::of(Role::Program, "main")), &mut rest)?);
    }
    Some(units)
}

/// The type at the start of a declaration, and the rest.
pub fn type_prefix(text: &str) -> Option<(&str, &str)> {
    let mut rest = TYPES.split(' ').find_map(|it| text.strip_prefix(it))?;
    rest = match rest.strip_prefix('*') {
        Some(size) => group(size).unwrap_or(digits(size)).1,
        None => group(rest).map_or(rest, |it| it.1),
    };
    Some(text.split_at(text.len() - rest.len()))
}

impl Heading {
    fn of(role: Role, name: &str) -> Self {
        let (dummies, result, result_type, is_pure, has_binding) = Default::default();
        Self { role, name: name.into(), dummies, result, result_type, is_pure, has_binding }
    }
}

fn program_unit(text: &str) -> Option<Heading> {
    assignment(text).is_none().then_some(())?;
    let starts = [
        ("program", Role::Program),
        ("module", Role::Module),
        ("submodule(", Role::Foreign),
        ("blockdata", Role::Foreign),
    ];
    let own =
        starts.iter().find_map(|(word, role)| Some(Heading::of(*role, text.strip_prefix(word)?)));
    own.or_else(|| procedure(text))
}

fn procedure(mut text: &str) -> Option<Heading> {
    if let Some(name) = text.strip_prefix("moduleprocedure") {
        return Some(Heading::of(Role::Foreign, name));
    }
    let (mut prefixes, mut result_type) = (Vec::new(), None);
    loop {
        if let Some(prefix) = PREFIXES.split(' ').find(|it| text.starts_with(it)) {
            prefixes.push(prefix);
            text = &text[prefix.len()..];
        } else if let Some((ty, rest)) = type_prefix(text).filter(|_| result_type.is_none()) {
            (result_type, text) = (Some(ty.to_owned()), rest);
        } else {
            break;
        }
    }
    let (role, text) = match text.strip_prefix("function") {
        Some(rest) => (Role::Function, rest),
        None => {
            (Role::Subroutine, text.strip_prefix("subroutine").filter(|_| result_type.is_none())?)
        }
    };
    let (name, rest) = name(text)?;
    let (dummies, rest) = group(rest).or((role == Role::Subroutine).then_some(("", rest)))?;
    // `real functions(200)` declares an array.
    (role == Role::Subroutine || list(dummies).into_iter().all(is_name)).then_some(())?;
    let result = rest.split_once("result").and_then(|it| group(it.1)).map(|it| it.0.to_owned());
    let has = |prefix| prefixes.contains(&prefix);
    Some(Heading {
        dummies: list(dummies).into_iter().map(str::to_owned).collect(),
        result: (role == Role::Function).then(|| result.unwrap_or(name.into())),
        result_type,
        is_pure: has("pure") || has("elemental") && !has("impure"),
        has_binding: rest.contains("bind("),
        ..Heading::of(role, name)
    })
}

fn is_end(text: &str) -> bool {
    let is_unit = |rest: &str| rest.is_empty() || ENDS.split(' ').any(|it| rest.starts_with(it));
    text.strip_prefix("end").is_some_and(is_unit) && !text.contains(['=', ':'])
}

/// `end block data_copy` looks like the end of a `BLOCK DATA`.
fn ends_block(text: &str, earlier: &[Statement]) -> bool {
    let opens = |name| earlier.iter().any(|it| it.text.strip_suffix(":block") == Some(name));
    text.strip_prefix("endblock").is_some_and(opens)
}

fn take<'a>(rest: &mut &'a [Statement]) -> Option<&'a str> {
    rest.split_off_first().map(|it| &it.text[..])
}

fn is_subscripted_name(text: &str) -> bool {
    name(text).and_then(|it| group(it.1)).is_some_and(|it| it.1.is_empty())
}

fn unit(heading: Heading, rest: &mut &[Statement]) -> Option<Unit> {
    let (mut specifications, mut statements, mut contained) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        specifications.extend(std::iter::from_fn(|| specification(rest)));
        // Declarations may follow a statement function, which looks like a store to an element.
        if !assignment(&rest.first()?.text).is_some_and(|it| is_subscripted_name(it.0)) {
            break;
        }
        statements.push(rest.split_off_first()?.clone());
    }
    while let text = &rest.first()?.text
        && text != "contains"
        && (!is_end(text) || ends_block(text, &statements))
    {
        statements.push(rest.split_off_first()?.clone());
    }
    // A jump to the end is a return.
    statements
        .extend(rest[0].label.map(|_| Statement { text: "return".into(), ..rest[0].clone() }));
    if take(rest)? == "contains" {
        while let Some(text) = take(rest).filter(|it| !is_end(it)) {
            contained.push(unit(procedure(text)?, rest)?);
        }
    }
    Some(Unit { heading, specifications, statements, contained })
}

pub(super) fn specification(rest: &mut &[Statement]) -> Option<Specification> {
    let text = &rest.first()?.text[..];
    let is_named = name(text).is_some_and(|it| it.1.starts_with(':') && !it.1.starts_with("::"));
    (assignment(text).is_none() && !is_named).then_some(())?;
    let is_plain =
        type_prefix(text).is_some() || SPECIFICATIONS.split(' ').any(|it| text.starts_with(it));
    let generic = text.strip_prefix("abstract").unwrap_or(text).strip_prefix("interface");
    (is_plain || generic.is_some() || text.starts_with("enum,")).then(|| take(rest))?;
    let mut until = |end: &str| {
        let lines = std::iter::from_fn(|| take(rest).filter(|it| !it.starts_with(end)));
        lines.map(str::to_owned).collect::<Vec<_>>()
    };
    Some(match generic {
        _ if text.starts_with("type") && !text.starts_with("type(") => {
            Specification::Type(text.into(), until("endtype"))
        }
        _ if text.starts_with("enum,") => {
            let lines = until("endenum");
            let items = lines.iter().flat_map(|it| {
                let items = it.trim_start_matches("enumerator");
                list(split_once(items, "::").map_or(items, |it| it.1))
            });
            Specification::Names(items.filter_map(name).map(|it| it.0.into()).collect())
        }
        Some(generic) => {
            let mut names = vec![generic.to_owned()];
            while let Some(text) = take(rest).filter(|it| !it.starts_with("endinterface")) {
                if let Some(heading) = procedure(text).filter(|it| it.role != Role::Foreign) {
                    names.push(unit(heading, rest)?.heading.name);
                }
            }
            Specification::Names(names)
        }
        None => Specification::Plain(text.into()),
    })
}
