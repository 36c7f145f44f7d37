//! How much of the work on the test programs is done. See docs/testing.md.

/// One file in so many takes the costly further ways in a quick run.
const SAMPLE: usize = 4;

pub fn is_thorough() -> bool {
    std::env::var_os("PARAC_THOROUGH").is_some()
}

/// A file's name decides, so a new file displaces no other.
pub fn is_sampled(file: &str) -> bool {
    is_thorough() || file.bytes().map(usize::from).sum::<usize>() % SAMPLE == 0
}
