//! `.csv`: a row for each node, with its coordinates and values. A plain matrix can be read too.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use csv::{ReaderBuilder, Trim, Writer};

use crate::Result;
use crate::field::{Fields, Mesh, Precision, Store};

/// A file's coordinate may be this share of the axis away from its node's.
const ROUNDING: f64 = 1e-4;

pub fn write(file: File, fields: &Fields) -> Result<()> {
    let (mesh, mut table) = (&fields.mesh, Writer::from_writer(file));
    table.write_record(mesh.axes.iter().map(|it| &it.name).chain(&fields.names))?;
    let mut columns = Vec::from_iter((0..fields.names.len()).map(|it| fields.values(it)));
    let spell = |value: f64| match mesh.precision {
        Precision::Single => format!("{:?}", value as f32),
        Precision::Double => format!("{value:?}"),
    };
    for node in 0..mesh.shape().iter().product() {
        let place = (0..mesh.axes.len()).map(|it| format!("{:?}", mesh.coordinate(it, node)));
        table.write_record(place.chain(columns.iter_mut().flat_map(Iterator::next).map(spell)))?;
    }
    Ok(table.flush()?)
}

struct Row {
    line: u64,
    cells: Vec<String>,
}

/// What each column of the rows of numbers holds.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    Coordinate(usize),
    Value,
    Other,
}

pub fn read(path: &Path, mesh: &Mesh, name: &str, store: Store) -> Result<()> {
    let first = rows(path)?.next().ok_or("it is empty")??.cells;
    let (count, shape) = (rows(path)?.count(), mesh.shape());
    let is_numbering =
        first.iter().zip(0..).all(|(cell, number): (_, u64)| *cell == number.to_string());
    let has_head = first.iter().any(|it| it.parse::<f64>().is_err())
        || (is_numbering && count == shape[0] + 1);
    let columns =
        if has_head { named_columns(&first, mesh, name) } else { vec![Column::Value; first.len()] };
    let columns = match columns[..] {
        [Column::Value, Column::Value] if shape.len() == 1 => {
            vec![Column::Coordinate(0), Column::Value]
        }
        _ => columns,
    };
    let found =
        [count - usize::from(has_head), columns.iter().filter(|&&it| it == Column::Value).count()];
    if found[0] * found[1] != shape.iter().product()
        || ![1, shape[shape.len() - 1]].contains(&found[1])
    {
        return Err(mesh.mismatch(&found));
    }

    let (mut rows, mut pending, mut node) =
        (rows(path)?.skip(has_head.into()), Vec::new().into_iter(), 0);
    mesh.load(store, |_, values| {
        for value in values {
            if pending.len() == 0 {
                pending =
                    values_of(&rows.next().ok_or("it ends too early")??, &columns, mesh, node)?
                        .into_iter();
            }
            *value = pending.next().unwrap_or_default();
            node += 1;
        }
        Ok(())
    })
}

/// With no column of the field's name, all hold values but the axes and an unnamed index.
fn named_columns(head: &[String], mesh: &Mesh, name: &str) -> Vec<Column> {
    let has_own = head.iter().any(|it| it == name);
    let column = |title: &String| match mesh.axes.iter().position(|it| it.name == *title) {
        Some(axis) => Column::Coordinate(axis),
        None if title == name || !(has_own || title.is_empty()) => Column::Value,
        None => Column::Other,
    };
    head.iter().map(column).collect()
}

/// The row starts with this node.
fn values_of(
    Row { line, cells }: &Row,
    columns: &[Column],
    mesh: &Mesh,
    node: usize,
) -> Result<Vec<f64>> {
    if cells.len() != columns.len() {
        return Err(format!(
            "line {line} has {} columns, and the first has {}",
            cells.len(),
            columns.len()
        )
        .into());
    }
    let mut values = Vec::new();
    for (cell, column) in cells.iter().zip(columns).filter(|it| *it.1 != Column::Other) {
        let number: f64 =
            cell.parse().map_err(|_| format!("line {line} has {cell:?}, which is no number"))?;
        let Column::Coordinate(axis) = *column else {
            values.push(number);
            continue;
        };
        let (name, nodes, expected) =
            (&mesh.axes[axis].name, mesh.axes[axis].nodes, mesh.coordinate(axis, node));
        if (number - expected).abs() > ROUNDING * (nodes[nodes.len() - 1] - nodes[0]) {
            let order = "the rows must follow the mesh, with the last axis fastest";
            return Err(format!(
                "line {line} has {name} = {number}, where its node has {expected}; {order}"
            )
            .into());
        }
    }
    Ok(values)
}

/// The first row shows what separates the columns. Where that is no comma, one is a decimal point.
fn rows(path: &Path) -> Result<impl Iterator<Item = Result<Row>>> {
    let mut lines = BufReader::new(File::open(path)?).split(b'\n');
    let is_data = |line: &Vec<u8>| {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        !line.trim_ascii().is_empty() && !line.starts_with(b"#")
    };
    let first = lines.find(|it| it.as_ref().map_or(true, is_data)).transpose()?.unwrap_or_default();
    let separator = b";\t,".iter().copied().find(|it| first.contains(it)).unwrap_or(b' ');
    let mut reader = ReaderBuilder::new();
    reader
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .comment(Some(b'#'))
        .trim(Trim::All);
    let rows = reader.from_path(path)?.into_byte_records().map(move |record| {
        let record = record?;
        let cells = record
            .iter()
            .filter(|it| separator != b' ' || !it.is_empty())
            .map(String::from_utf8_lossy);
        let mut cells = Vec::from_iter(
            cells.map(|it| if separator == b',' { it.into() } else { it.replace(',', ".") }),
        );
        while cells.pop_if(|it| it.is_empty()).is_some() {}
        Ok(Row { line: record.position().map_or(0, |it| it.line()), cells })
    });
    Ok(rows.filter(|row: &Result<Row>| !row.as_ref().is_ok_and(|it| it.cells.is_empty())))
}
