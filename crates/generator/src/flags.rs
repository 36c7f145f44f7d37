//! The flags of one trial. Code for one vector width costs a third of what all three do.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Build {
    pub choice: Choice,
    pub target: Target,
    pub on_ranks: bool,
}

/// Which transformations parac takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Forced,
    Profitable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// All widths, chosen at run time. Only this one has 16-byte vectors.
    Portable,
    Avx2,
    Avx512,
}

impl Build {
    pub fn from_seed(seed: u64) -> Self {
        // The nest of this seed draws from the uninverted one.
        let mut rng = Rng::with_seed(!seed);
        let choice = if rng.u32(..8) == 0 { Choice::Profitable } else { Choice::Forced };
        let target = match rng.u32(..8) {
            0 => Target::Portable,
            1..5 => Target::Avx2,
            _ => Target::Avx512,
        };
        Self { choice, target: target.or_narrower(), on_ranks: false }
    }

    pub(crate) fn serial_flags(self) -> Vec<&'static str> {
        let target = match self.target {
            Target::Portable => None,
            Target::Avx2 => Some("-march=x86-64-v3"),
            Target::Avx512 => Some("-march=x86-64-v4"),
        };
        ["-O2", "-ffp-contract=off"].into_iter().chain(target).collect()
    }

    pub(crate) fn flags(self) -> Vec<&'static str> {
        let mut flags = self.serial_flags();
        flags.extend((self.choice == Choice::Forced).then_some("-fparac-force"));
        flags.extend(self.on_ranks.then_some("-fparac-mpi"));
        flags
    }

    /// The threads or ranks, and the vector bytes, of each run.
    pub(crate) fn runs(self) -> &'static [(u32, u32)] {
        match self.target {
            Target::Portable if self.on_ranks => &[(2, 16), (3, 16)],
            Target::Avx2 if self.on_ranks => &[(2, 32), (3, 32)],
            Target::Avx512 if self.on_ranks => &[(2, 64), (3, 64)],
            Target::Portable => &[(1, 16), (2, 16), (5, 16), (3, 32), (2, 64)],
            Target::Avx2 => &[(1, 32), (2, 32), (5, 32)],
            Target::Avx512 => &[(1, 64), (2, 64), (5, 64)],
        }
    }
}

impl Target {
    /// This target, or the next that the machine can run.
    pub fn or_narrower(self) -> Self {
        match self {
            Self::Avx512 if !is_x86_feature_detected!("avx512vl") => Self::Avx2.or_narrower(),
            Self::Avx2 if !is_x86_feature_detected!("avx2") => Self::Portable,
            _ => self,
        }
    }
}
