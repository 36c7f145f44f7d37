//! The functions of the C library that keep no pointer that they are given.

use super::memory::{Memory, POINTER_BYTES, Pointer, either, moved, unknown};
use super::offsets::Offsets;
use parac_ir::Expr;

#[derive(Clone, Copy)]
pub(super) enum Library {
    Allocate,
    Reallocate,
    AllocateInto,
    Free,
    Copy,
    Fill,
    Compare,
    Input,
    Output,
    /// With this many arguments before the places that it fills.
    Scan(usize),
}

impl Library {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "malloc" | "calloc" | "aligned_alloc" => Self::Allocate,
            "realloc" => Self::Reallocate,
            "posix_memalign" => Self::AllocateInto,
            "free" => Self::Free,
            "memcpy" | "memmove" => Self::Copy,
            "memset" => Self::Fill,
            "memcmp" => Self::Compare,
            "fread" => Self::Input,
            "fwrite" => Self::Output,
            "scanf" => Self::Scan(1),
            "fscanf" | "sscanf" => Self::Scan(2),
            _ => return None,
        })
    }

    /// Does what the call does and gives its value, unless the arguments do not fit the function.
    pub fn call(
        self,
        memory: &mut Memory,
        arguments: &[Expr],
        values: &[Pointer],
        fresh: Pointer,
    ) -> Option<Pointer> {
        match (self, values) {
            (Self::Allocate, _) => return Some(fresh),
            (Self::Reallocate, [old, _]) => return Some(either(fresh, old)),
            (Self::AllocateInto, [place, _, _]) => memory.store(place, POINTER_BYTES, &fresh),
            (Self::Free | Self::Compare, _) => {}
            (Self::Copy, [to, from, _]) => {
                memory.copy(to, from);
                return Some(to.clone());
            }
            (Self::Fill, [to, _, _]) => {
                if arguments[1].as_int() != Some(0) {
                    memory.store(&moved(to.clone(), Offsets::ANY), 1, &unknown());
                }
                return Some(to.clone());
            }
            (Self::Input, [buffer, _, _, _]) => {
                let (address, count) = transferred(buffer, arguments);
                memory.store(&address, count, &unknown());
            }
            (Self::Output, [buffer, _, _, _]) => {
                let (address, count) = transferred(buffer, arguments);
                memory.read_numbers(&address, count);
            }
            // Only `%p` makes a pointer, and it lies right at its argument.
            (Self::Scan(leading), _) => {
                values.iter().skip(leading).for_each(|place| memory.store(place, 1, &unknown()));
            }
            _ => return None,
        }
        Some(Pointer::new())
    }
}

/// The bytes that `fread` or `fwrite` moves.
fn transferred(buffer: &Pointer, arguments: &[Expr]) -> (Pointer, i64) {
    let small = |at: usize| arguments[at].as_int().filter(|it| (0..1 << 15).contains(it));
    match small(1).zip(small(2)) {
        Some((size, count)) => (buffer.clone(), size * count),
        None => (moved(buffer.clone(), Offsets::ANY), 1),
    }
}
