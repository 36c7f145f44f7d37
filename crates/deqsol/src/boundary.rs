//! A field's conditions, on faces of the domain and in regions of it.

use std::collections::BTreeSet;

use crate::expr::{Expr, ONE, Variable, ZERO};
use crate::mesh::{Face, Mesh};

/// The nodes of a face, or of the whole mesh, at which a condition holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub face: Option<Face>,
    pub condition: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// Dirichlet's.
    Value(Expr),
    /// Neumann's and Robin's: the outward derivative is `gain * u + offset`.
    Slope { gain: Expr, offset: Expr },
    /// A region that nothing flows into.
    Insulated,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Boundary {
    /// In the order of the source. No two on one face meet, nor do two regions.
    pub rules: Vec<(Place, Rule)>,
    /// The faces with a rule at each node, as far as the text shows.
    covered: BTreeSet<Face>,
    /// Those whose rules are all values.
    held: BTreeSet<Face>,
}

impl Boundary {
    /// It overrides what is there.
    pub fn add(&mut self, place: Place, rule: Rule) {
        for (earlier, _) in self.rules.iter_mut().filter(|it| it.0.face == place.face) {
            earlier.condition = earlier.condition.clone() & !place.condition.clone();
        }
        let is_whole = place.condition == ONE;
        self.covered.extend(place.face.filter(|_| is_whole));
        match rule {
            Rule::Value(_) => self.held.extend(place.face.filter(|_| is_whole)),
            _ => self.held.retain(|&face| Some(face) != place.face),
        }
        self.rules.push((place, rule));
        self.rules.retain(|it| it.0.condition != ZERO);
    }

    pub fn holds(&self, face: Face) -> bool {
        self.held.contains(&face)
    }

    /// Whether each node of a face has a rule, if only that of a region.
    pub fn covers(&self, face: Face, mesh: &Mesh) -> bool {
        let places =
            self.rules.iter().map(|it| &it.0).filter(|it| it.face.is_none_or(|it| it == face));
        self.covered.contains(&face)
            || mesh.holds_on(face, &places.fold(ZERO, |all, it| all | it.condition.clone()))
    }

    /// Whether there is a rule for some of a face.
    pub fn touches(&self, face: Face, mesh: &Mesh) -> bool {
        self.rules.iter().any(|it| it.0.face == Some(face)) || self.covers(face, mesh)
    }

    pub fn values(&self) -> impl Iterator<Item = (&Place, &Expr)> {
        self.rules.iter().filter_map(|(place, rule)| match rule {
            Rule::Value(value) => Some((place, value)),
            _ => None,
        })
    }

    /// The condition, gain and offset of a face's slopes, taken together.
    pub fn slope(&self, face: Face) -> [Expr; 3] {
        let mut all = [ZERO, ZERO, ZERO];
        for (place, rule) in self.rules.iter().filter(|it| it.0.face == Some(face)) {
            let Rule::Slope { gain, offset } = rule else { continue };
            let ([applies, other_gain, other_offset], here) = (all, || place.condition.clone());
            all = [
                applies | here(),
                here().select(gain.clone(), other_gain),
                here().select(offset.clone(), other_offset),
            ];
        }
        all
    }

    /// Where assignments and solves leave the field alone, apart from the held faces.
    pub fn fixed(&self, mesh: &Mesh) -> Expr {
        self.rules.iter().fold(ZERO, |all, (place, rule)| match (place.face, rule) {
            (None, _) => all | place.condition.clone(),
            (Some(face), Rule::Value(_)) if !self.holds(face) => {
                all | (mesh.on(face) & place.condition.clone())
            }
            _ => all,
        })
    }

    pub fn insulated(&self) -> Expr {
        let regions = self.rules.iter().filter(|it| it.1 == Rule::Insulated);
        regions.fold(ZERO, |all, it| all | it.0.condition.clone())
    }

    /// What the values and their places depend on.
    pub fn value_sources(&self) -> BTreeSet<Variable> {
        let formulas = self.values().flat_map(|(place, value)| [&place.condition, value]);
        formulas.flat_map(Expr::variables).collect()
    }

    /// The conditions of the difference between two fields that both meet these.
    pub fn homogeneous(&self) -> Self {
        let mut boundary = self.clone();
        boundary.rules.retain_mut(|(_, rule)| {
            if let Rule::Slope { offset, .. } = rule {
                *offset = ZERO;
            }
            !matches!(rule, Rule::Value(_))
        });
        boundary
    }
}
