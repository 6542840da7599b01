//! Reads a table: contest input, `numpy.savetxt`, CSV or TSV. In messages a column is a field.

mod axis;
mod decimal;
mod dropped;
mod index;
mod layout;
mod records;
mod rules;
mod separator;
mod size;
mod survey;

pub(super) use self::decimal::parse_leniently;
use self::dropped::Dropped;
use self::index::Index;
use self::layout::Layout;
use self::records::{Record, Records};
pub(super) use self::size::Size;
use super::options::{Decimal, Options};
use crate::checkpoint::Meter;
use crate::formats::number::Value;
use crate::formats::rows::{RowBuilder, ragged_row};
use crate::formats::scanner::{Place, quote};
use crate::{Error, Grid};

/// Reads a table, each of whose lines is a row.
pub(super) fn read(
    text: &[u8],
    options: &Options,
    notes: &mut Vec<String>,
    meter: &mut Meter,
) -> Result<Grid<'static>, Error> {
    let separator = separator::find(text, options);
    let layout = layout::find(text, separator, options, notes)?;
    let records = || Records::new(layout.text, separator);
    let decimal = match decimal::settled(text, separator, options) {
        Some(decimal) => decimal,
        None => {
            let body = records().filter(|record| record.line >= layout.first_line);
            decimal::find(body, separator, layout.index.fields(), notes)?
        }
    };

    let mut rows = RowBuilder::new(text, options.walls(), meter)?;
    let mut dropped = Dropped::default();
    for record in records() {
        let is_empty = record.is_empty();
        if is_empty || record.comment().is_some() {
            dropped.inspect(&record, layout.width);
        }
        if !is_empty && record.line >= layout.first_line {
            read_row(&record, &layout, decimal, &mut rows, meter)?;
        }
    }
    notes.extend(dropped.into_notes());

    let grid = rows.finish(meter)?;
    layout.size.map_or(Ok(()), |size| size.check(&grid))?;
    Ok(grid)
}

/// Visits each field of `text` with its value, for a format whose header gives the shape.
/// The text starts on the line `first_line`.
pub(super) fn for_each_cell(
    text: &[u8],
    first_line: usize,
    options: &Options,
    notes: &mut Vec<String>,
    mut visit: impl FnMut(&[u8], Result<Value, Error>) -> Result<(), Error>,
) -> Result<(), Error> {
    let separator = separator::find(text, options);
    let records = || Records::new(text, separator).starting_on(first_line);
    let decimal = match decimal::settled(text, separator, options) {
        Some(decimal) => decimal,
        None => decimal::find(records(), separator, 0, notes)?,
    };
    for record in records() {
        for (field, column) in record.fields().take(record.width()).zip(1..) {
            visit(field, read_cell(field, decimal, Place { line: record.line, column }))?;
        }
    }
    Ok(())
}

#[inline(always)]
fn read_cell(field: &[u8], decimal: Decimal, place: Place) -> Result<Value, Error> {
    decimal.parse(field).map_err(|fault| match field {
        [] => place.error("this cell is empty; write a number, or x or nan for a wall"),
        _ => place.error(format!("{} {fault}", quote(field))),
    })
}

#[inline(always)]
fn read_row(
    record: &Record,
    layout: &Layout,
    decimal: Decimal,
    rows: &mut RowBuilder,
    meter: &mut Meter,
) -> Result<(), Error> {
    let place = |column| Place { line: record.line, column };
    let mut column = 0;
    for field in record.fields() {
        column += 1;
        if column > layout.width {
            if !field.is_empty() {
                return Err(wrong_width(record, layout));
            }
        } else if column > layout.index.fields() {
            rows.push(read_cell(field, decimal, place(column))?, meter)?;
        } else if layout.index == Index::Labels
            && decimal.parse(field).is_ok_and(|cell| cell.to_f64().is_finite())
        {
            let cause =
                "the first column has numbers in some rows only; if it is an index, pass --index";
            return Err(place(1).error(cause));
        }
    }
    if column < layout.width {
        return Err(wrong_width(record, layout));
    }
    rows.end_row(place(1))
}

#[cold]
fn wrong_width(record: &Record, layout: &Layout) -> Error {
    let (expected, found) = (layout.width, record.width());
    let source = match layout.size {
        Some(_) if record.line == layout.first_line => "the size says",
        _ => "in the first row",
    };
    Place { line: record.line, column: found.min(expected) + 1 }
        .error(ragged_row(expected, source, found))
}
