//! Reads a table: contest input, `numpy.savetxt`, CSV or TSV. Its columns count from 0.

mod axes;
mod doubts;
mod layout;
pub(super) mod notation;
pub(super) mod records;
#[cfg(test)]
mod tests;

use self::layout::Layout;
use self::records::{Record, records};
use super::decimal::is_number;
use super::unread::Context;
use crate::formats::cells::CellBuilder;
use crate::formats::rows::{count_words, ragged_row};
use crate::formats::scanner::quote;
use crate::{Error, Grid};

pub(super) fn read(text: &[u8], context: &mut Context) -> Result<Grid<'static>, Error> {
    let Context { options, notes, meter } = context;
    let separator = notation::separator(text, options);
    let mut layout = layout::find(text, separator, options, notes)?;
    let is_cell = |column| layout.cells.contains(&column) && options.has_column(column);
    let first_row = layout.rows[0];
    let body = records(text, separator).filter(|row| row.line >= first_row.line);
    let decimal = options.decimal.map_or_else(|| notation::decimal(text, body, &is_cell), Ok)?;

    let mut cells = CellBuilder::new(count_words(text, meter)?, options.walls(), meter)?;
    let mut rows = 0;
    let mut gaps = Vec::new();
    for row in records(text, separator) {
        doubts::check_comment(&row, &first_row)?;
        if row.line < first_row.line || row.is_blank() {
            continue;
        }
        if !row.text[0].is_ascii_digit() && (row.is_rule() || row.fields().all(<[u8]>::is_empty)) {
            meter.push(&mut gaps, (row, rows))?;
            continue;
        }
        // Most cells are bare numbers, which are read without first being cut out.
        let mut rest = Some(row.text);
        let mut width = 0;
        while is_cell(width)
            && let Some(cell) = decimal.take_number(&mut rest, separator)
        {
            cells.push(cell, meter)?;
            width += 1;
        }
        for field in rest.iter().flat_map(|&text| Record { text, ..row }.fields()) {
            if is_cell(width) {
                let explain = |fault| faulty_cell(&row, width, field, fault, &layout);
                cells.push(decimal.parse(field).map_err(explain)?, meter)?;
            } else if !field.is_empty() && options.columns.is_none() {
                check_outer_field(&row, width, field, &layout)?;
            }
            width += 1;
        }
        if width < layout.cells.end {
            return Err(wrong_width(&row, &layout));
        }
        rows += 1;
    }
    let cols = cells.len() / rows.max(1);
    let grid = cells.finish(cols, meter)?;
    gaps.retain(|&(_, rows_above)| rows_above < rows);
    doubts::check_gaps(&gaps, rows)?;
    if let Some(size) = layout.size {
        return size.check(rows, options.columns.is_none().then_some(cols)).map(|()| grid);
    }
    layout.is_first_row_odd |= matches!(gaps[..], [.., (_, 1)]);
    doubts::check_rows(&grid, &layout, options)?;
    doubts::check_axes(&grid, &layout, options).map(|()| grid)
}

/// The first lines alone have told which columns are no cells, so the later ones must agree.
fn check_outer_field(row: &Record, at: usize, field: &[u8], layout: &Layout) -> Result<(), Error> {
    let cause = "this column has numbers in some rows only; pass --index if it is an index, --columns to name the cells, or --skip-rows if the rows above are a preamble";
    match at < layout.margin || (layout.has_labels && is_number(field)) {
        _ if at >= layout.cells.end => Err(wrong_width(row, layout)),
        true => Err(row.error(at, cause)),
        false => Ok(()),
    }
}

fn faulty_cell(row: &Record, column: usize, field: &[u8], fault: &str, layout: &Layout) -> Error {
    let may_be_header = layout.may_lack_header && row.line == layout.rows[0].line;
    let header = if may_be_header { "; if this line is a header, pass --header" } else { "" };
    let columns = "if only some columns are cells, name them with --columns";
    row.error(column, format!("{} {fault}{header}; {columns}", quote(field)))
}

fn wrong_width(row: &Record, layout: &Layout) -> Error {
    let rows_above = row.line - layout.rows[0].line;
    let source = match layout.size {
        _ if rows_above > 0 => "in the first row",
        Some(_) => "the size says",
        None if layout.is_first_row_odd => "in the next row",
        None => "--columns says",
    };
    // Numbers that name the columns may have no corner above the index.
    let may_be_header = layout.may_lack_header && rows_above < 2;
    let header = if may_be_header { "; if the first line is a header, pass --header" } else { "" };
    let cause = ragged_row(layout.cells.end, source, row.width()) + header;
    row.error(row.width().min(layout.cells.end), cause)
}
