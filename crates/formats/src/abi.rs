//! What the translation calls. Each function gives null, or a message that ends the program.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_char, c_long};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{ptr, slice};

use crate::Result;
use crate::field::{Axis, Fields, Mesh, Precision, Slice};

/// `struct parac_mesh`. For each of the dimensions, the name is a C string, and there is a
/// coordinate for each node. All of them outlive the call.
#[repr(C)]
pub struct RawMesh {
    dimensions: c_long,
    bytes: c_long,
    nodes: [c_long; 3],
    coordinates: [*const f64; 3],
    names: [*const c_char; 3],
}

impl RawMesh {
    fn mesh(&self) -> Mesh<'_> {
        // SAFETY: only the translation makes this struct, and it keeps the struct's contract.
        let axis = |at: usize| unsafe {
            let nodes = slice::from_raw_parts(self.coordinates[at], self.nodes[at] as usize);
            Axis { name: text(self.names[at]), nodes }
        };
        let precision = if self.bytes == 4 { Precision::Single } else { Precision::Double };
        Mesh { axes: (0..self.dimensions as usize).map(axis).collect(), precision }
    }
}

/// # Safety
/// It must be a C string.
unsafe fn text(string: *const c_char) -> String {
    // SAFETY: the caller's word.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into()
}

/// The number takes the place of the last run of `#` in the path, if there is one.
///
/// # Safety
/// `path` and the `count` names must be C strings, and `fetch` must fill no more than its slab.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __parac_write_fields_1(
    path: *const c_char,
    number: c_long,
    mesh: &RawMesh,
    count: c_long,
    names: *const *const c_char,
    slice_axis: c_long,
    slice_node: c_long,
    fetch: extern "C" fn(c_long, c_long, c_long, *mut f64),
) -> *const c_char {
    // SAFETY: the caller's word.
    let (path, names) = unsafe {
        (
            CStr::from_ptr(path),
            slice::from_raw_parts(names, count as usize).iter().map(|&it| text(it)).collect(),
        )
    };
    let fetch = &|field, slab: Range<usize>, to: &mut [f64]| {
        fetch(field as c_long, slab.start as c_long, slab.len() as c_long, to.as_mut_ptr());
    };
    let path = numbered(path.to_bytes(), number);
    let path = Path::new(OsStr::from_bytes(&path));
    let slice = Slice { axis: slice_axis as usize, node: slice_node as usize };
    report("write", path, crate::write(path, &Fields { mesh: mesh.mesh(), names, fetch }, slice))
}

/// # Safety
/// `path` and `name` must be C strings, and `store` must read no more than its slab.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __parac_read_field_1(
    path: *const c_char,
    mesh: &RawMesh,
    name: *const c_char,
    store: extern "C" fn(c_long, c_long, *const f64),
) -> *const c_char {
    // SAFETY: the caller's word.
    let (path, name) = unsafe { (CStr::from_ptr(path), text(name)) };
    let path = Path::new(OsStr::from_bytes(path.to_bytes()));
    let store = &|slab: Range<usize>, from: &[f64]| {
        store(slab.start as c_long, slab.len() as c_long, from.as_ptr())
    };
    report("read", path, crate::read(path, &mesh.mesh(), &name, store))
}

fn numbered(path: &[u8], number: c_long) -> Vec<u8> {
    let name = path.iter().rposition(|&it| it == b'/').unwrap_or(0);
    let Some(last) = path.iter().rposition(|&it| it == b'#').filter(|&it| it >= name) else {
        return path.into();
    };
    let width = path[..=last].iter().rev().take_while(|&&it| it == b'#').count();
    [&path[..last + 1 - width], format!("{number:0width$}").as_bytes(), &path[last + 1..]].concat()
}

fn report(verb: &str, path: &Path, result: Result<()>) -> *const c_char {
    let Err(error) = result else { return ptr::null() };
    let message = format!("cannot {verb} {}: {error}", path.display()).replace('\0', " ");
    CString::new(message).unwrap_or_default().into_raw()
}
