//! The cells of a `.csv` file, however a spreadsheet or a script separates and spells them.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use csv::{ReaderBuilder, Trim};

use crate::Result;

pub struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

/// The first line that is mostly numbers shows it. A lone column may have decimal commas.
pub fn separator(path: &Path, name: &str) -> Result<u8> {
    let mut is_lone = false;
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        let line = line?;
        if line.starts_with(b"\xff\xfe") || line.starts_with(b"\xfe\xff") {
            return Err("it is in UTF-16; save it as UTF-8".into());
        }
        let line = String::from_utf8_lossy(&line).replace(['"', '\u{feff}'], "");
        let words =
            Vec::from_iter(line.split([';', '\t', ',', ' ', '\r']).filter(|it| !it.is_empty()));
        let numbers = words.iter().filter(|it| number(it).is_some()).count();
        if !line.starts_with('#') && 2 * numbers > words.len() {
            let found = b";\t,".iter().copied().find(|&it| line.contains(char::from(it)));
            return Ok(found.filter(|_| !is_lone).unwrap_or(b' '));
        }
        is_lone |= line.trim() == name;
    }
    Ok(b',')
}

pub fn rows(path: &Path, separator: u8) -> Result<impl Iterator<Item = Result<Row>> + use<>> {
    let mut reader = ReaderBuilder::new();
    reader
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .comment(Some(b'#'))
        .trim(Trim::All);
    let rows = reader.from_path(path)?.into_byte_records().map(move |record| {
        let record = record?;
        let cells = record.iter().filter(|it| separator != b' ' || !it.is_empty());
        let mut cells = Vec::from_iter(cells.map(|it| String::from_utf8_lossy(it).into_owned()));
        while cells.pop_if(|it| it.is_empty()).is_some() {}
        Ok(Row { line: record.position().map_or(0, |it| it.line()), cells })
    });
    Ok(rows.filter(|row: &Result<Row>| !row.as_ref().is_ok_and(|it| it.cells.is_empty())))
}

/// Also with a decimal comma, a typeset minus, or Fortran's `D` for the exponent.
pub fn number(cell: &str) -> Option<f64> {
    let respelled = || cell.replace(',', ".").replace('\u{2212}', "-").replace(['D', 'd'], "e");
    cell.parse().or_else(|_| respelled().parse()).ok()
}

/// Tells decimal commas from those that group thousands.
#[derive(Default)]
pub struct Commas {
    /// The first cell with a comma, and its line.
    first: Option<(u64, String)>,
    is_any_decimal: bool,
    has_points: bool,
}

impl Commas {
    pub fn note(&mut self, row: &Row) {
        for cell in &row.cells {
            self.has_points |= cell.contains('.') && !self.has_points && number(cell).is_some();
            let Some((whole, rest)) = cell.split_once(',').filter(|_| number(cell).is_some())
            else {
                continue;
            };
            let whole = whole.trim_start_matches(['-', '\u{2212}']);
            self.is_any_decimal |= rest.len() != 3 || whole.len() > 3 || whole.starts_with('0');
            self.first.get_or_insert_with(|| (row.line, cell.clone()));
        }
    }

    /// Semicolons come from places that write decimal commas.
    pub fn check(&self, separator: u8) -> Result<()> {
        match &self.first {
            Some((line, cell))
                if self.has_points || !(self.is_any_decimal || separator == b';') =>
            {
                let advice = "save it with decimal points, and no grouping";
                Err(format!("line {line} has {cell:?}, whose comma may group thousands; {advice}")
                    .into())
            }
            _ => Ok(()),
        }
    }
}
