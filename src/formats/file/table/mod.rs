//! Reads a table: contest input, `numpy.savetxt`, CSV or TSV. In messages a column is a field.

mod decimal;
mod dropped;
mod index;
mod layout;
mod records;
mod separator;
mod survey;

use self::decimal::Evidence;
use self::dropped::Dropped;
use self::index::Index;
use self::layout::Layout;
use self::records::{HEAD_RECORDS, Record, Records};
use super::{Decimal, Options, Value};
use crate::checkpoint::Meter;
use crate::formats::rows::{RowBuilder, ragged_row};
use crate::formats::scanner::{Place, quote};
use crate::{Error, Grid};

pub(super) fn read(
    text: &[u8],
    options: &Options,
    notes: &mut Vec<String>,
    meter: &mut Meter,
) -> Result<Grid<'static>, Error> {
    let separator = separator::find(text, options);
    let layout = layout::find(text, separator, options, notes)?;
    let table = Table { text, separator, layout };
    let decimal = match options.decimal {
        Some(decimal) => decimal,
        None => table.find_decimal(notes)?,
    };

    let mut rows = RowBuilder::new(text, options.wall, meter)?;
    let mut dropped = Dropped::default();
    for record in Records::new(text, separator) {
        let is_empty = record.is_empty();
        if is_empty || record.comment().is_some() {
            dropped.inspect(&record, table.layout.width);
        }
        if !is_empty && record.line >= table.layout.first_line {
            table.read_row(&record, decimal, &mut rows, meter)?;
        }
    }
    notes.extend(dropped.into_notes());

    let grid = rows.finish(meter)?;
    match table.layout.promised_rows {
        Some((line, promised)) if promised != grid.rows() => {
            let cause =
                format!("expected {promised} rows after this size, but found {}", grid.rows());
            Err(Place { line, column: 1 }.error(cause))
        }
        _ => Ok(grid),
    }
}

struct Table<'a> {
    text: &'a [u8],
    separator: u8,
    layout: Layout,
}

impl<'a> Table<'a> {
    fn body(&self) -> impl Iterator<Item = Record<'a>> {
        Records::new(self.text, self.separator)
            .filter(|record| record.line >= self.layout.first_line)
    }

    fn index_fields(&self) -> usize {
        self.layout.index.fields()
    }

    /// The first number that only one mark fits decides.
    fn find_decimal(&self, notes: &mut Vec<String>) -> Result<Decimal, Error> {
        // Where semicolons separate, a point may well stand between thousands.
        let is_doubtful =
            |text: &[u8]| text.contains(&b',') || (self.separator == b';' && text.contains(&b'.'));
        if !is_doubtful(self.text) || (self.separator == b',' && !self.text.contains(&b'"')) {
            return Ok(Decimal::Point);
        }
        let mut doubt = None;
        for record in self.body() {
            for (field, column) in record.fields().zip(1..).skip(self.index_fields()) {
                match decimal::evidence(field) {
                    Evidence::Proves(decimal) => {
                        if decimal == Decimal::Comma {
                            notes.push(format!(
                                "line {}: read {} with a decimal comma",
                                record.line,
                                quote(field)
                            ));
                        }
                        return Ok(decimal);
                    }
                    Evidence::FitsBoth if doubt.is_none() && is_doubtful(field) => {
                        let cause = "may have a fraction or thousands; pass --decimal point or --decimal comma";
                        doubt = Some(
                            Place { line: record.line, column }
                                .error(format!("{} {cause}", quote(field))),
                        );
                    }
                    Evidence::FitsBoth | Evidence::None => {}
                }
            }
        }
        doubt.map_or(Ok(Decimal::Point), Err)
    }

    #[inline(always)]
    fn read_row(
        &self,
        record: &Record,
        decimal: Decimal,
        rows: &mut RowBuilder,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let place = |column| Place { line: record.line, column };
        let mut column = 0;
        for field in record.fields() {
            column += 1;
            if column > self.layout.width {
                if !field.is_empty() {
                    return Err(self.wrong_width(record));
                }
            } else if column > self.index_fields() {
                let value = decimal.parse(field).map_err(|fault| match field {
                    [] => place(column)
                        .error("this cell is empty; write a number, or x or nan for a wall"),
                    _ => place(column).error(format!("{} {fault}", quote(field))),
                })?;
                rows.push(value, meter)?;
            } else if self.layout.index == Index::Labels
                && decimal.parse(field).is_ok_and(|cell| cell != Value::Wall)
            {
                let cause = "the first column has numbers in some rows only; if it is an index, pass --index";
                return Err(place(1).error(cause));
            }
        }
        if column < self.layout.width {
            return Err(self.wrong_width(record));
        }
        rows.end_row(place(1))
    }

    #[cold]
    fn wrong_width(&self, record: &Record) -> Error {
        let expected = self.layout.width;
        let found = survey::Survey::new(record.clone()).width;
        let source = match self.layout.promised_rows {
            Some(_) if record.line == self.layout.first_line => "the size says",
            _ => "in the first row",
        };
        Place { line: record.line, column: found.min(expected) + 1 }
            .error(ragged_row(expected, source, found))
    }
}
