//! VTK's XML files, with the arrays appended as raw bytes. They have the first axis fastest, so a
//! slab goes to many places in the file.

use std::fs::File;
use std::os::unix::fs::FileExt;

use xmlwriter::{Options, XmlWriter};

use crate::Result;
use crate::field::{Fields, Precision};

#[derive(Clone, Copy, PartialEq)]
pub enum Grid {
    Image,
    Rectilinear,
}

/// Each array starts with its size in bytes.
const SIZE_BYTES: usize = size_of::<u64>();

pub fn write(file: File, fields: &Fields, grid: Grid) -> Result<()> {
    let mesh = &fields.mesh;
    let axes = [0, 1, 2].map(|it| mesh.axes.get(it).map_or(&[0.0][..], |it| it.nodes));
    let width = if mesh.precision == Precision::Single { 4 } else { 8 };
    let mut sizes =
        vec![width * axes.iter().map(|it| it.len()).product::<usize>(); fields.names.len()];
    sizes.extend(axes.iter().filter(|_| grid == Grid::Rectilinear).map(|it| size_of_val(*it)));
    let offset = |array: usize| sizes[..array].iter().map(|it| it + SIZE_BYTES).sum::<usize>();

    let text = describe(fields, axes, grid, offset);
    let (head, tail) = text.split_at(text.rfind('_').unwrap_or_default() + 1);
    let put = |bytes: &[u8], at: usize| file.write_all_at(bytes, (head.len() + at) as u64);
    file.write_all_at(head.as_bytes(), 0)?;
    for (array, &size) in sizes.iter().enumerate() {
        put(&(size as u64).to_le_bytes(), offset(array))?;
        let start = offset(array) + SIZE_BYTES;
        if let Some(axis) = array.checked_sub(fields.names.len()) {
            put(&Vec::from_iter(axes[axis].iter().flat_map(|it| it.to_le_bytes())), start)?;
            continue;
        }
        for slab in mesh.slabs() {
            let (values, mut line) = (fields.slab(array, slab.clone()), Vec::new());
            for across in 0..mesh.stride(0) {
                line.clear();
                for &value in values[across..].iter().step_by(mesh.stride(0)) {
                    match mesh.precision {
                        Precision::Single => line.extend((value as f32).to_le_bytes()),
                        Precision::Double => line.extend(value.to_le_bytes()),
                    }
                }
                let lines_before = across % axes[2].len() * axes[1].len() + across / axes[2].len();
                put(&line, start + width * (lines_before * axes[0].len() + slab.start))?;
            }
        }
    }
    Ok(put(tail.as_bytes(), offset(sizes.len()))?)
}

/// The arrays belong after its last `_`.
fn describe(
    fields: &Fields,
    axes: [&[f64]; 3],
    grid: Grid,
    offset: impl Fn(usize) -> usize,
) -> String {
    let each = |spell: &dyn Fn(&[f64]) -> String| axes.map(spell).join(" ");
    let extent = each(&|it| format!("0 {}", it.len() - 1));
    let kind = if grid == Grid::Image { "ImageData" } else { "RectilinearGrid" };
    // The writer escapes only quotation marks.
    let names = Vec::from_iter(
        fields
            .names
            .iter()
            .map(|it| it.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")),
    );
    let mut xml = XmlWriter::new(Options::default());
    let open = |xml: &mut XmlWriter, name: &str, attributes: &[(&str, &str)]| {
        xml.start_element(name);
        attributes.iter().for_each(|it| xml.write_attribute(it.0, it.1));
    };
    let array = |xml: &mut XmlWriter, kind: &str, name: &str, number: usize| {
        let offset = offset(number).to_string();
        open(
            xml,
            "DataArray",
            &[("type", kind), ("Name", name), ("format", "appended"), ("offset", &offset)],
        );
        xml.end_element();
    };
    open(
        &mut xml,
        "VTKFile",
        &[
            ("type", kind),
            ("version", "1.0"),
            ("byte_order", "LittleEndian"),
            ("header_type", "UInt64"),
        ],
    );
    open(&mut xml, kind, &[("WholeExtent", &extent)]);
    if grid == Grid::Image {
        let spacing = |it: &[f64]| {
            if let [first, .., last] = it { (last - first) / (it.len() - 1) as f64 } else { 1.0 }
        };
        xml.write_attribute("Origin", &each(&|it| format!("{:?}", it[0])));
        xml.write_attribute("Spacing", &each(&|it| format!("{:?}", spacing(it))));
    }
    open(&mut xml, "Piece", &[("Extent", &extent)]);
    open(&mut xml, "PointData", &[("Scalars", &names[0])]);
    let real = if fields.mesh.precision == Precision::Single { "Float32" } else { "Float64" };
    names.iter().enumerate().for_each(|(number, name)| array(&mut xml, real, name, number));
    xml.end_element();
    if grid == Grid::Rectilinear {
        open(&mut xml, "Coordinates", &[]);
        ["x", "y", "z"]
            .iter()
            .zip(names.len()..)
            .for_each(|(name, number)| array(&mut xml, "Float64", name, number));
        xml.end_element();
    }
    xml.end_element();
    xml.end_element();
    open(&mut xml, "AppendedData", &[("encoding", "raw")]);
    xml.write_text("_");
    xml.end_document()
}
