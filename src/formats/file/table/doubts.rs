//! Refuses what could be read in two ways, with the flag for each.

use super::axes::{is_one_cell_a_line, starts_with_axis};
use super::layout::Layout;
use super::records::{Record, SPACES};
use crate::formats::file::decimal::{is_cell, is_grouped};
use crate::formats::file::options::Options;
use crate::formats::file::size::Size;
use crate::formats::scanner::quote;
use crate::{Error, Grid};

/// Names for a column of row numbers, which need not be in order.
const INDEX_NAMES: [&[u8]; 6] = [b"#", b"id", b"idx", b"index", b"row", b"level_0"];

/// `#` is also a wall in a maze, and starts a spreadsheet's errors in every language.
pub(super) fn check_comment(record: &Record, first_row: &Record) -> Result<(), Error> {
    let text @ [b'#', ..] = record.comment else { return Ok(()) };
    let comment = Record { text, ..*record };
    let first = comment.fields().next().unwrap_or_default();
    let is_prose = |byte: &u8| byte.is_ascii_lowercase() || *byte == b' ';
    let is_error = |field: &[u8]| field.starts_with(b"#") && !field.iter().any(is_prose);
    let fits_row = |field| is_error(field) || field.is_empty() || is_cell(field);
    let is_like_row = match (comment.width(), first_row.width()) {
        _ if !record.is_blank() => is_error(first),
        (1, 1) => is_error(first) && first != b"#",
        (width, expected) => width == expected && !first.starts_with(b"# "),
    };
    let is_known_error = is_error(first) && matches!(first, [_, _, .., b'!' | b'?']);
    let is_doubtful = is_known_error || (is_like_row && comment.fields().skip(1).all(fits_row));
    let advice = "write x for each wall, or begin a comment with \"# \" and a word";
    let cause = || format!("{} may be a comment, or cells; {advice}", quote(text));
    if is_doubtful { Err(record.error(record.width(), cause())) } else { Ok(()) }
}

/// Takes the ruled or empty lines among the rows, each with the number of rows above it.
pub(super) fn check_gaps(gaps: &[(Record, usize)], rows: usize) -> Result<(), Error> {
    let empty = "this may be a blank line, or a row of NaN; remove it, or write x for each wall";
    let totals = "totals may follow this ruled line; remove it, and them";
    let is_every_row_ruled = gaps.chunk_by(|a, b| a.1 == b.1).count() + 1 == rows;
    match (gaps.iter().find(|(gap, _)| gap.width() == 0), gaps.last()) {
        (Some((gap, _)), _) => Err(gap.error(0, empty)),
        (_, Some((rule, 2..))) if !is_every_row_ruled => Err(rule.error(0, totals)),
        _ => Ok(()),
    }
}

/// Refuses a first row that may be a rule or the size, and rows that may each be one number.
pub(super) fn check_rows(grid: &Grid, layout: &Layout, options: &Options) -> Result<(), Error> {
    let first @ Record { separator, .. } = layout.rows[0];
    let size = Size::parse(first.line, first.fields()).filter(|size| size.rows > 0);
    let is_size = size.is_some_and(|size| size.check(grid.rows() - 1, Some(grid.cols())).is_ok());
    let is_number = |row: &Record| is_grouped(row.text.trim_ascii(), separator);
    let are_numbers = matches!(separator, b',' | SPACES) && layout.rows.iter().all(is_number);
    // No program would write a cell as `050`.
    let is_padded = |row: &Record| row.text.windows(2).any(|pair| pair == [separator, b'0']);
    let cause = match layout.header {
        Some(_) if first.fields().all(|field| field == b"--") => {
            "a ruled line, or a row of walls; remove it, or write x for each wall"
        }
        None if is_size && separator <= SPACES && options.header.is_none() => {
            "the size or the first row; pass --judge or --header for a size, or --no-header for a row"
        }
        None if are_numbers && options.columns.is_none() && layout.rows.iter().any(is_padded) => {
            "one number with thousands, or several; remove the marks, or pass --columns 0- for several"
        }
        _ => return Ok(()),
    };
    Err(first.error(0, format!("{} may be {cause}", quote(first.text.trim_ascii()))))
}

/// Refuses a first row or column that may say where the cells are, and not be cells.
pub(super) fn check_axes(grid: &Grid, layout: &Layout, options: &Options) -> Result<(), Error> {
    let Layout { header, lacks_corner, cells: std::ops::Range { start, .. }, .. } = *layout;
    let first_row = layout.rows[0];
    // The wall may be among an index's numbers.
    let at = |row, col| grid.get(row, col).unwrap_or(options.wall.map_or(f64::NAN, |w| w.to_f64()));
    let (rows, cols) = (grid.rows(), grid.cols());
    // Beside labels, a header of numbers is as likely as a row. `x` is a name as well as a wall.
    let is_axis = starts_with_axis(rows, cols, if layout.has_labels { 2 } else { 4 }, &at);
    let is_x = rows > 1 && first_row.text.trim_ascii().eq_ignore_ascii_case(b"x");
    let may_be_header = header.is_none() && (is_axis || is_x || layout.is_first_row_odd);

    let is_unsettled = options.columns.is_none() && options.index != Some(false) && cols > 1;
    let name = header.and_then(|names| names.fields().nth(start)).unwrap_or_default();
    let may_be_index = INDEX_NAMES.iter().any(|index| name.eq_ignore_ascii_case(index))
        || (lacks_corner && start == 0)
        || starts_with_axis(cols, rows, header.map_or(4, |_| 3), &|col, row| at(row, col));

    let found = quote(first_row.text.trim_ascii());
    let is_taken = options.header.is_some() || lacks_corner;
    let skip = if is_taken { format!("--skip-rows {}", first_row.line) } else { "--header".into() };
    let (drop, keep) = match start == layout.margin {
        true => ("--index".into(), "--no-index".into()),
        false => (format!("--columns {}-", start + 1), format!("--columns {start}-")),
    };
    Err(first_row.error(start, match (may_be_header && options.header != Some(false), may_be_index && is_unsettled) {
        _ if is_unsettled && cols == 3 && is_one_cell_a_line(rows, &at) => format!(
            "each line may be a cell's row, column and value, which is no grid; pivot the table, or pass {keep} to read it as it stands"
        ),
        (false, false) => return Ok(()),
        (true, false) => format!("{found} may be a header, or cells; pass {skip} to drop it, or --no-header to keep it"),
        (false, true) => format!("this column may be an index or an axis, or cells; pass {drop} to drop it, or {keep} to keep it"),
        (true, true) => format!("this line and this column may be axes, or cells; pass {skip} {drop} to drop them, or --no-header {keep} to keep them"),
    }))
}
