//! Reads a table: contest input, `numpy.savetxt`, CSV or TSV. Its columns count from 0.

mod axes;
mod doubts;
mod layout;
mod notation;
mod records;

use self::layout::Layout;
use self::records::{Record, records};
use super::decimal::is_number;
use super::options::Options;
use super::unread::Context;
use crate::formats::cells::CellBuilder;
use crate::formats::number::Value;
use crate::formats::rows::{count_words, ragged_row};
use crate::formats::scanner::quote;
use crate::{Error, Grid};

/// Reads a table, each of whose lines is a row. `options` stand in for those of `context`.
pub(super) fn read(
    text: &[u8],
    options: &Options,
    context: &mut Context,
) -> Result<Grid<'static>, Error> {
    let Context { notes, meter, .. } = context;
    let separator = notation::separator(text, options);
    let layout = layout::find(text, separator, options, notes)?;
    let is_cell = |column| layout.cells.contains(&column) && options.has_column(column);
    let body = || records(text, separator, 1).filter(|record| record.line >= layout.first_row.line);
    let decimal = options.decimal.map_or_else(|| notation::decimal(text, body(), &is_cell), Ok)?;

    let mut cells = CellBuilder::new(count_words(text, meter)?, options.walls(), meter)?;
    let mut rows = 0;
    // The last ruled or empty line, and the last of those that had a row below it.
    let mut gap = None;
    let mut inner_gap = None;
    let mut inner_gaps = 0;
    for record in records(text, separator, 1) {
        if !record.comment.is_empty() {
            doubts::check_comment(&record, &layout)?;
        }
        if record.line < layout.first_row.line || record.is_blank() {
            continue;
        }
        if !record.text[0].is_ascii_digit() && (record.is_empty() || record.is_rule()) {
            gap = Some((record, rows));
            continue;
        }
        inner_gaps += usize::from(gap.is_some());
        inner_gap = gap.take().or(inner_gap);
        let mut fields = record.fields();
        let mut column = 0;
        loop {
            while is_cell(column)
                && let Some(cell) = fields.next_number(decimal)
            {
                cells.push(cell, meter)?;
                column += 1;
            }
            let Some(field) = fields.next() else { break };
            if is_cell(column) {
                let cell =
                    decimal.parse(field).map_err(|fault| faulty(&record, column, field, fault));
                cells.push(cell?, meter)?;
            } else if !field.is_empty() && options.columns.is_none() {
                check_outer_field(&record, column, field, &layout)?;
            }
            column += 1;
        }
        if column < layout.cells.end {
            return Err(wrong_width(&record, &layout));
        }
        rows += 1;
    }
    let cols = cells.len() / rows.max(1);
    let grid = cells.finish(cols, meter)?;
    let is_underlined = doubts::check_gaps(inner_gap, inner_gaps, rows)?;
    match layout.size {
        Some(size) => size.check(rows, options.columns.is_none().then_some(cols))?,
        None => {
            doubts::check_first_row(&grid, &layout, body(), options)?;
            doubts::check_axes(&grid, &layout, is_underlined, options)?;
        }
    }
    Ok(grid)
}

/// Visits each field of `text` with its value, for a format whose header gives the shape.
/// The text starts on the line `first_line`.
pub(super) fn for_each_cell(
    text: &[u8],
    first_line: usize,
    options: &Options,
    mut visit: impl FnMut(&[u8], Result<Value, Error>) -> Result<(), Error>,
) -> Result<(), Error> {
    let separator = notation::separator(text, options);
    let records = || records(text, separator, first_line);
    let decimal =
        options.decimal.map_or_else(|| notation::decimal(text, records(), &|_| true), Ok)?;
    for record in records() {
        for (column, field) in record.fields().take(record.width()).enumerate() {
            let fault = |fault| record.error(column, format!("{} {fault}", quote(field)));
            visit(field, decimal.parse(field).map_err(fault))?;
        }
    }
    Ok(())
}

/// Takes a field that is neither empty nor a cell.
fn check_outer_field(
    record: &Record,
    column: usize,
    field: &[u8],
    layout: &Layout,
) -> Result<(), Error> {
    let cause = match column {
        _ if column >= layout.cells.end => return Err(wrong_width(record, layout)),
        _ if column < layout.margin => "this column is empty in the rows above",
        _ if layout.has_labels && is_number(field) => {
            "this column has numbers in some rows only; pass --index if it is an index, or --skip-rows if the words are a preamble"
        }
        _ => return Ok(()),
    };
    Err(record.error(column, cause))
}

#[cold]
fn faulty(record: &Record, column: usize, field: &[u8], fault: &str) -> Error {
    let cause = match field {
        [] => "this cell is empty; write a number, or x or nan for a wall".to_owned(),
        _ => format!("{} {fault}", quote(field)),
    };
    record.error(column, cause + "; if only some columns are cells, name them with --columns")
}

#[cold]
fn wrong_width(record: &Record, layout: &Layout) -> Error {
    let source = match layout.size {
        _ if record.line > layout.first_row.line => "in the first row",
        Some(_) => "the size says",
        None => "--columns says",
    };
    let (expected, found) = (layout.cells.end, record.width());
    // Numbers that name the columns may have no corner above the index.
    let may_follow_header =
        !layout.has_header && (record.line - 1, found - 1) == (layout.first_row.line, expected);
    let advice =
        if may_follow_header { "; if the line above is a header, pass --header" } else { "" };
    record.error(found.min(expected), ragged_row(expected, source, found) + advice)
}

#[cfg(test)]
mod tests;
