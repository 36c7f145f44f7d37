//! `.csv`: a row for each node, with its coordinates and values. A plain matrix can be read too.

use std::fs::File;
use std::path::Path;

use csv::Writer;

use crate::Result;
use crate::cells::{Commas, Row, number, rows, separator};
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

/// What each column of the rows of numbers holds.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    Coordinate(usize),
    Value,
    Other,
}

pub fn read(path: &Path, mesh: &Mesh, name: &str, store: Store) -> Result<()> {
    let (shape, separator) = (mesh.shape(), separator(path, name)?);
    let rows = || rows(path, separator);
    let (mut heads, mut count, mut commas) = (Vec::new(), 0, Commas::default());
    let mut first = None;
    for row in rows()? {
        let row = row?;
        if first.is_none() && row.cells.iter().all(|it| number(it).is_none()) {
            heads.push(row);
            continue;
        }
        commas.note(&row);
        count += 1;
        first.get_or_insert(row);
    }
    commas.check(separator)?;
    let first = first.ok_or(if heads.is_empty() { "it is empty" } else { "it has no numbers" })?;
    // pandas numbers its columns, and a pivot table names them after the nodes.
    let width = first.cells.len();
    let is_numbering =
        first.cells.iter().zip(0..).all(|(cell, it): (_, u64)| *cell == it.to_string());
    let is_odd = is_numbering || first.cells.iter().any(|it| number(it).is_none());
    if is_odd && [shape[0], shape.iter().product()].contains(&(count - 1)) {
        heads.push(first);
        count -= 1;
    }
    // A title may stand above the header, and units below it.
    let named = Vec::from_iter(heads.iter().map(|it| named_columns(&it.cells, mesh, name)));
    let has_own = |at: &usize| heads[*at].cells.iter().any(|it| it.eq_ignore_ascii_case(name));
    let fitting = || (0..heads.len()).filter(|&at| named[at].len() == width);
    let head = fitting().find(has_own).or(fitting().next());
    let columns = head.map_or(vec![Column::Value; width], |at| named[at].clone());
    let columns = match columns[..] {
        [Column::Value, Column::Value] if shape.len() == 1 => {
            vec![Column::Coordinate(0), Column::Value]
        }
        _ => columns,
    };
    let found = [count, columns.iter().filter(|&&it| it == Column::Value).count()];
    if found[0] * found[1] != shape.iter().product()
        || ![1, shape[shape.len() - 1]].contains(&found[1])
    {
        let head = heads.last().map(|it| format!("; its header ends with line {}", it.line));
        return Err(format!("{}{}", mesh.mismatch(&found), head.unwrap_or_default()).into());
    }

    let (mut rows, mut pending, mut node) = (rows()?.skip(heads.len()), Vec::new().into_iter(), 0);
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
/// Letter case matters only where it tells titles apart.
fn named_columns(head: &[String], mesh: &Mesh, name: &str) -> Vec<Column> {
    let find = |name: &str| {
        let alike = || head.iter().position(|it| it.eq_ignore_ascii_case(name));
        head.iter().position(|it| it == name).or_else(alike)
    };
    let own = find(name);
    let column = |(at, title): (usize, &String)| match mesh
        .axes
        .iter()
        .position(|it| find(&it.name) == Some(at))
    {
        Some(axis) if title != name => Column::Coordinate(axis),
        _ if own.map_or(!title.is_empty(), |own| own == at) => Column::Value,
        _ => Column::Other,
    };
    head.iter().enumerate().map(column).collect()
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
        let number =
            number(cell).ok_or_else(|| format!("line {line} has {cell:?}, which is no number"))?;
        let Column::Coordinate(axis) = *column else {
            values.push(number);
            continue;
        };
        let (name, nodes, expected) =
            (&mesh.axes[axis].name, mesh.axes[axis].nodes, mesh.coordinate(axis, node));
        if number.is_nan()
            || (number - expected).abs() > ROUNDING * (nodes[nodes.len() - 1] - nodes[0])
        {
            let order = "the rows must follow the mesh, with the last axis fastest";
            return Err(format!(
                "line {line} has {name} = {number}, where its node has {expected}; {order}"
            )
            .into());
        }
    }
    Ok(values)
}
