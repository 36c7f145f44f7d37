//! The functions of the C library that touch only what their arguments point into.

use parac_ir::{Callee, TransferKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Library {
    Allocate,
    /// It writes its first argument's memory, and may give that back, as `free` and `realloc` do.
    Replace,
    Copy,
    Inspect,
}

impl Library {
    /// Its functions that end the program.
    pub const ENDINGS: [&str; 8] =
        ["exit", "_exit", "_Exit", "quick_exit", "abort", "__assert_fail", "err", "errx"];

    /// Whether it is one with fixed parameters that ends the program, or says why.
    pub fn is_in_failures(name: &str) -> bool {
        name == "perror" || Self::ENDINGS.contains(&name) && !name.starts_with("err")
    }

    /// With its name. The caller checks that the program does not define that name itself.
    pub fn called_as(callee: &Callee) -> Option<(Self, &str)> {
        let name = match callee {
            Callee::Function(name) => name,
            Callee::Transfer(transfer) => TransferKind::name(transfer.kind),
            _ => return None,
        };
        let kind = match name {
            "malloc" | "calloc" | "aligned_alloc" => Self::Allocate,
            "free" | "realloc" | "memset" => Self::Replace,
            "memcpy" | "memmove" => Self::Copy,
            "memcmp" | "strlen" | "strcmp" | "strncmp" => Self::Inspect,
            _ => return None,
        };
        Some((kind, name))
    }
}
