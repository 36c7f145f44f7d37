//! Changes that fit a nest of any family: near misses, extra features and loops moved to callees.

use crate::builder::{Builder, CARRY};
use crate::features::FEATURES;
use crate::nest::*;

impl Builder {
    /// Changes each loop and assignment with a chance of `percent`.
    pub fn twist(&mut self, block: &mut [Stmt], scope: &[Counter], percent: u32) {
        for statement in block {
            match statement {
                Stmt::For(header, body) => {
                    let inside = [scope, &[header.counter]].concat();
                    self.twist(body, &inside, percent);
                    if self.chance(percent / 2) {
                        self.growth = Growth::Unbounded;
                        let at = self.rng.u32(..=body.len() as u32) as usize;
                        body.splice(at..at, self.pick(&FEATURES)(self, &inside));
                    }
                    if !scope.is_empty() && self.chance(percent) {
                        let frame = Frame::Function(scope.into());
                        *statement = Stmt::Within(frame, vec![statement.clone()]);
                    }
                }
                Stmt::Assign(place, _, value) if !scope.is_empty() && self.chance(percent) => {
                    self.growth = Growth::Unbounded;
                    *value = value.clone() + self.near(place, scope).get().scaled(2);
                }
                _ => {}
            }
        }
    }

    /// A place that another iteration may have written.
    fn near(&mut self, place: &Place, scope: &[Counter]) -> Place {
        let Place::Element(id, subscripts) = place else {
            return self.pick(&[place.clone(), CARRY]);
        };
        let (mut subscripts, counter) = (subscripts.clone(), self.pick(scope));
        let axis = self.rng.u32(..subscripts.len() as u32) as usize;
        subscripts[axis] = match (self.rng.u32(..5), subscripts[axis]) {
            (0..3, Subscript::Shifted(own, _)) => own + self.pick(&[-(own.low as i32), 1, 2, 8]),
            (3, _) => Subscript::Fixed(self.pick(&[0, 1, 16])),
            _ => self.pick(&[counter + 0, Subscript::Reversed(counter)]),
        };
        Place::Element(*id, subscripts)
    }
}
