//! Where other managers' objects were last seen: the paper's object allocation table, OAT. When it is
//! full, the oldest entry goes.

use super::id::{Id, Map};
use super::wire::Place;
use alloc::collections::VecDeque;

#[derive(Clone, Copy)]
pub struct Sighting {
    pub place: Place,
    /// Whether letters may be on their way there.
    pub is_in_use: bool,
}

pub struct Sightings {
    limit: usize,
    table: Map<Id, Sighting>,
    by_age: VecDeque<Id>,
}

impl Sightings {
    pub fn new(limit: usize) -> Self {
        Self { limit, table: Map::default(), by_age: VecDeque::new() }
    }

    #[inline]
    pub fn get(&mut self, id: Id) -> Option<&mut Sighting> {
        self.table.get_mut(&id)
    }

    /// Gives the entry that had to go.
    pub fn note(&mut self, id: Id, sighting: Sighting) -> Option<(Id, Sighting)> {
        if let Some(known) = self.table.get_mut(&id) {
            *known = sighting;
            return None;
        }
        let is_full = self.by_age.len() == self.limit;
        let oldest = self.by_age.pop_front_if(|_| is_full);
        let evicted = oldest.and_then(|it| self.table.remove_entry(&it));
        self.by_age.push_back(id);
        self.table.insert(id, sighting);
        evicted
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.table.len()
    }
}
