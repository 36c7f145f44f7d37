//! Why a whole file could not be read. Errors in the C itself only make functions untouchable.

use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FrontError {
    /// With the loader's own words.
    LibclangMissing(String),
    LibclangTooOld(PathBuf),
    /// libclang gave no tree. With its error code.
    LibclangFailed(i32),
    /// Offsets in the text would not fit libclang's source locations.
    TooLarge,
}

impl Display for FrontError {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        const ADVICE: &str = "install libclang 14 or later (`libclang-dev` on Debian and Ubuntu, \
                              `clang-devel` on Fedora), or set LIBCLANG_PATH to it";
        match self {
            Self::LibclangMissing(cause) => write!(f, "cannot load libclang: {cause}; {ADVICE}"),
            Self::LibclangTooOld(path) => write!(f, "{} is too old; {ADVICE}", path.display()),
            Self::LibclangFailed(code) => {
                write!(f, "libclang could not read the file with these flags (error {code})")
            }
            Self::TooLarge => write!(f, "the preprocessed file is larger than 1 GiB"),
        }
    }
}

impl std::error::Error for FrontError {}
