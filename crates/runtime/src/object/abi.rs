//! The objects of `parac.h`, under the same contract as `process/abi.rs`.

use super::manager::id::Id;
use super::{archive, balance, operations};
use crate::protocol::identity::{Site, Text};
use core::ffi::c_int;

unsafe fn new(kind: c_int, state: *const u8, size: usize, site: Site) -> Id {
    // SAFETY: the common contract.
    unsafe { operations::new_on(None, kind, state, size, site) }
}

unsafe fn new_on(element: c_int, kind: c_int, state: *const u8, size: usize, site: Site) -> Id {
    // SAFETY: the common contract.
    unsafe { operations::new_on(Some(element), kind, state, size, site) }
}

with_site!(
    __parac_new_at_3, __parac_new_3, new,
    (kind: c_int, state: *const u8, size: usize) -> Id
);
with_site!(
    __parac_new_on_at_3, __parac_new_on_3, new_on,
    (element: c_int, kind: c_int, state: *const u8, size: usize) -> Id
);
with_site!(
    __parac_call_at_3, __parac_call_3, operations::call,
    (id: Id, method: usize, arguments: *const u8, size: usize)
);
with_site!(
    __parac_each_at_3, __parac_each_3, operations::each,
    (kind: c_int, method: usize, arguments: *const u8, size: usize)
);
with_site!(__parac_quiet_at_3, __parac_quiet_3, operations::quiet, ());
with_site!(__parac_move_at_3, __parac_move_3, operations::relocate, (id: Id, element: c_int));
with_site!(__parac_balance_at_3, __parac_balance_3, balance::balance, ());
with_site!(__parac_delete_at_3, __parac_delete_3, operations::delete, (id: Id));
with_site!(__parac_save_at_3, __parac_save_3, archive::save, (path: Text));
with_site!(__parac_load_at_3, __parac_load_3, archive::load, (path: Text));
