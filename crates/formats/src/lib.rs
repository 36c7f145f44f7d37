//! How is a field kept in a file? This goes into the programs that `WRITE` or `READ`, and no others.
//!
//! A field passes through a slab at a time, so it need not fit in the memory of one process.

mod abi;
mod cells;
mod field;
mod numpy;
mod picture;
mod table;
mod vtk;

use std::error::Error;
use std::fs::{self, File};
use std::path::Path;

use field::{Fields, Mesh, Slice, Store};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The file appears whole or not at all.
fn write(path: &Path, fields: &Fields, slice: Slice) -> Result<()> {
    let unfinished = path.with_added_extension(format!("{}.part", std::process::id()));
    let file = File::create(&unfinished)?;
    let written = match extension(path).as_str() {
        "npy" => numpy::write(file, fields),
        "csv" => table::write(file, fields),
        "vti" => vtk::write(file, fields, vtk::Grid::Image),
        "vtr" => vtk::write(file, fields, vtk::Grid::Rectilinear),
        _ => picture::write(file, fields, slice),
    };
    written
        .and_then(|()| Ok(fs::rename(&unfinished, path)?))
        .inspect_err(|_| drop(fs::remove_file(&unfinished)))
}

fn read(path: &Path, mesh: &Mesh, name: &str, store: Store) -> Result<()> {
    match extension(path).as_str() {
        "npy" => numpy::read(File::open(path)?, mesh, store),
        _ => table::read(path, mesh, name, store),
    }
}
