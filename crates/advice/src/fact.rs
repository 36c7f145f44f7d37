//! What a user can say of a place.

use crate::profile::Dependence;
use std::fmt::{self, Display, Formatter};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    Accept,
    /// Not this place, but perhaps the loops inside it.
    Reject,
    /// Neither this place nor the loops inside it.
    Serial,
    Apart(String, String),
    Pure(String),
    Distinct(String),
    Reorder,
}

impl Fact {
    pub const FORMS: &str =
        "accept, reject, serial, apart ARRAY ARRAY, pure FUNCTION, distinct ARRAY or reorder";

    /// Reads what [`Display`] writes.
    pub fn parse(text: &str) -> Option<Self> {
        let is_name = |it: char| it.is_alphanumeric() || "_$.->".contains(it);
        text.split_whitespace().all(|word| word.chars().all(is_name)).then_some(())?;
        Some(match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["accept"] => Self::Accept,
            ["reject"] => Self::Reject,
            ["serial"] => Self::Serial,
            ["reorder"] => Self::Reorder,
            ["apart", one, other] if one != other => Self::Apart(one.into(), other.into()),
            ["pure", function] => Self::Pure(function.into()),
            ["distinct", array] => Self::Distinct(array.into()),
            _ => return None,
        })
    }

    /// Whether it ends the talk about its place.
    pub fn is_decision(&self) -> bool {
        matches!(self, Self::Accept | Self::Reject | Self::Serial)
    }

    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Apart(one, other) => vec![one, other],
            Self::Pure(name) | Self::Distinct(name) => vec![name],
            _ => Vec::new(),
        }
    }

    pub fn meaning(&self) -> String {
        match self {
            Self::Accept => "run it in parallel".into(),
            Self::Reject => "not here; go on to the places further down".into(),
            Self::Serial => "keep it serial, with the loops inside it".into(),
            Self::Apart(one, other) => format!("`{one}` and `{other}` never overlap"),
            Self::Pure(name) => format!(
                "`{name}` has no side effects, and its result depends only on its arguments and what they point to"
            ),
            Self::Distinct(name) => format!("no two iterations touch the same element of `{name}`"),
            Self::Reorder => {
                "its floating-point sums may be reordered, which changes their last bits".into()
            }
        }
    }

    /// Whether it says that accesses by these names never meet in two iterations.
    pub(crate) fn rules_out(&self, first: &str, second: &str) -> bool {
        match self {
            Self::Apart(one, other) => {
                is_part(first, one) && is_part(second, other)
                    || is_part(first, other) && is_part(second, one)
            }
            Self::Distinct(array) => is_part(first, array) && is_part(second, array),
            _ => false,
        }
    }

    pub fn is_contradicted_by(&self, Dependence { first, second }: &Dependence) -> bool {
        let is_inside =
            |name: &str| [first, second].iter().any(|it| it.writes && it.function == name);
        self.rules_out(&first.name, &second.name)
            || matches!(self, Self::Pure(name) if is_inside(name))
    }
}

/// Whether an access's name is that of an array, or of a member of it.
pub(crate) fn is_part(access: &str, array: &str) -> bool {
    access.strip_prefix(array).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Display for Fact {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Accept => "accept",
            Self::Reject => "reject",
            Self::Serial => "serial",
            Self::Apart(..) => "apart",
            Self::Pure(_) => "pure",
            Self::Distinct(_) => "distinct",
            Self::Reorder => "reorder",
        })?;
        self.names().iter().try_for_each(|name| write!(f, " {name}"))
    }
}
