//! Guesses at what stays true in a loop.

use parac_isl::{Set, Term};

/// `moving` has each variable that the loop changes, with its value at the start.
pub fn guesses(moving: &[(Term, Term)], anchors: &[Term]) -> Vec<Set> {
    let (mut guesses, zero) = (Vec::new(), Term::constant(0));
    let steps: Vec<_> = moving.iter().map(|(now, start)| now.minus(start)).collect();
    for (at, (now, start)) in moving.iter().enumerate() {
        guesses.extend([now.at_most(start), start.at_most(now)]);
        for anchor in anchors.iter().chain([&zero]) {
            for bound in [-1, 0, 1].map(|it| anchor.plus(&Term::constant(it))) {
                guesses.extend([now.at_most(&bound), bound.at_most(now)]);
            }
        }
        for (second, step) in steps.iter().enumerate().filter(|it| it.0 != at) {
            guesses.extend([steps[at].at_most(step), steps[at].plus(step).equals(&zero)]);
            guesses.extend(steps[..second].iter().map(|third| steps[at].equals(&step.plus(third))));
        }
    }
    guesses
}
