//! The functions of `goals.h` and the cells of `parac.h`, under the same contract as `process/abi.rs`.

use super::cell::{self, Name};
use super::group::{Call, Kind, Storage};
use super::watch::{self, Origin, Watch};
use crate::process::creation::Body;
use crate::protocol::identity::{Site, Text};
use core::alloc::Layout;
use core::ffi::c_int;

macro_rules! spawning {
    ($name:ident($($number:ident)?), $kind:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            $($number: i64,)?
            goals: &Storage,
            body: Body,
            arguments: *const u8,
            bytes: usize,
            alignment: usize,
            file: Text,
            line: c_int,
        ) {
            let layout = Layout::from_size_align(bytes, alignment.max(1)).unwrap();
            // SAFETY: the common contract.
            unsafe { goals.spawn($kind, Call { body, arguments, layout }, Site { file, line }) };
        }
    };
}

spawning!(__parac_spawn_3(), Kind::Free);
spawning!(__parac_spawn_on_3(number), Kind::Placed(number));
spawning!(__parac_offer_3(), Kind::Offered);

#[unsafe(no_mangle)]
extern "C" fn __parac_join_3(goals: &Storage, file: Text, line: c_int) {
    goals.join(Site { file, line });
}

#[unsafe(no_mangle)]
extern "C" fn __parac_walk_3(origin: Origin) -> Option<&'static Watch> {
    watch::walk(origin)
}

#[unsafe(no_mangle)]
extern "C" fn __parac_divert_3(
    offering: Body,
    entry: Body,
    call: *mut u8,
    file: Text,
    line: c_int,
) {
    watch::divert(offering, entry, call, Site { file, line });
}

#[unsafe(no_mangle)]
extern "C" fn __parac_cell_new_3() -> Name {
    cell::new()
}

with_site!(__parac_cell_free_at_3, __parac_cell_free_3, cell::free, (name: Name));
with_site!(__parac_bind_at_3, __parac_bind_3, cell::bind, (name: Name, data: *const u8, size: usize));
with_site!(
    __parac_read_at_3, __parac_read_3, cell::read,
    (name: Name, buffer: *mut u8, capacity: usize) -> usize
);
