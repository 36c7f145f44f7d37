//! Objects as a saved heap has them: for each its id, kind, manager and size, all little-endian, and
//! then its state.

use super::id::{Id, Number};
use super::routes::Routes;
use super::store::Store;
use super::wire::{Deed, Letter, Source};
use super::{Event, Fault, Manager, Sender};
use alloc::vec::Vec;

/// An answer ends with the first object that passes this size.
const ANSWER_BYTES: usize = 256 << 10;

pub struct Image<'a> {
    pub id: Id,
    pub kind: i32,
    pub manager: u32,
    pub state: &'a [u8],
}

impl<'a> Image<'a> {
    pub fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(&self.id.0.to_le_bytes());
        for word in [self.kind as u32, self.manager, self.state.len() as u32] {
            bytes.extend_from_slice(&word.to_le_bytes());
        }
        bytes.extend_from_slice(self.state);
    }

    /// Takes one off the front. None if the bytes end within it.
    pub fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        let id = Id(u64::from_le_bytes(*bytes.split_off(..8)?.first_chunk()?));
        let mut word = || Some(u32::from_le_bytes(*bytes.split_off(..4)?.first_chunk()?));
        let (kind, manager, size) = (word()? as i32, word()?, word()?);
        Some(Self { id, kind, manager, state: bytes.split_off(..size as usize)? })
    }
}

/// The images in an answer to `Question::Dump`, and the cursor for the next. None at the end.
pub fn split_dump(answer: &[u8]) -> Option<(&[u8], u32)> {
    let (images, cursor) = answer.split_last_chunk()?;
    (!images.is_empty()).then_some((images, u32::from_ne_bytes(*cursor)))
}

impl Manager {
    pub(super) fn dump(&mut self, mut cursor: u32) -> Vec<u8> {
        let (mut answer, manager) = (Vec::new(), self.number.into());
        while answer.len() < ANSWER_BYTES
            && let Some(handle) = self.store.next(&mut cursor, None)
        {
            let (id, kind) = (self.store.header(handle).id, self.store.shape(handle).kind);
            Image { id, kind, manager, state: self.store.bytes(handle) }.write(&mut answer);
        }
        answer.extend_from_slice(&cursor.to_ne_bytes());
        answer
    }

    pub(super) fn clear(&mut self) {
        if !(self.backlogs.is_empty() && self.routes.searches.is_empty()) {
            return self.events.push_back(Event::Fault(Fault::InUse));
        }
        (self.store, self.routes) = (Store::default(), Routes::new(self.settings.most_sightings));
        self.traffic = Default::default();
    }

    pub fn clock(&self) -> u64 {
        self.post.clock
    }

    /// No id up to this time is made from now on, by any manager that hears from this one.
    pub fn skip_to(&mut self, time: u64) {
        self.post.clock = self.post.clock.max(time);
    }

    /// The object starts at its home, and then moves to the manager if one is given.
    pub fn restore(&mut self, image: &Image, manager: Option<Number>) {
        let home = self.home_of(image.id);
        self.send_home(image.id, home, image.kind, image.state);
        if let Some(manager) = manager.filter(|&it| it != home) {
            let letter = Letter::new(Deed::Move, image.id, manager.into(), Source::default());
            self.send(Sender::Program, letter, &[]);
        }
    }
}
