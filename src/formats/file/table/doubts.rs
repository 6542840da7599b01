//! Refuses what could be read in two ways, with the flag for each.

use super::axes::{is_one_cell_a_line, starts_with_axis};
use super::layout::Layout;
use super::records::{Record, SPACES};
use crate::formats::file::decimal::{is_grouped, parse_leniently};
use crate::formats::file::options::Options;
use crate::formats::number::Value;
use crate::{Error, Grid};

/// Names for a column of row numbers, which need not be in order.
const INDEX_NAMES: [&[u8]; 6] = [b"#", b"id", b"idx", b"index", b"row", b"level_0"];

/// `#` is also a wall in a maze, and starts a spreadsheet's errors in every language.
#[cold]
pub(super) fn check_comment(record: &Record, layout: &Layout) -> Result<(), Error> {
    let [b'#', after_mark @ ..] = record.comment else { return Ok(()) };
    let comment = Record { text: record.comment, ..*record };
    let is_error = |field: &[u8]| {
        field.starts_with(b"#")
            && !field.iter().any(|&byte| byte.is_ascii_lowercase() || byte == b' ')
    };
    let first = comment.fields().next().unwrap_or_default();
    let is_like_row = match comment.width() {
        _ if !record.is_blank() => is_error(first),
        1 => {
            is_error(first) && !after_mark.trim_ascii().is_empty() && layout.first_row.width() == 1
        }
        width => width == layout.first_row.width() && !first.starts_with(b"# "),
    };
    let may_be_cell =
        |field| is_error(field) || field.is_empty() || parse_leniently(field).is_some();
    if (is_like_row && comment.fields().skip(1).all(may_be_cell))
        || (is_error(first) && matches!(first, [_, _, .., b'!' | b'?']))
    {
        let advice = "write x for each wall, or begin a comment with \"# \" and a word";
        return Err(record.error(
            record.width(),
            format!("{} may be a comment, or cells; {advice}", comment.quoted()),
        ));
    }
    Ok(())
}

/// Takes the last of `count` ruled or empty lines among the rows, with the rows above it. Returns
/// whether the first row alone is underlined.
pub(super) fn check_gaps(
    last: Option<(Record, usize)>,
    count: usize,
    rows: usize,
) -> Result<bool, Error> {
    match last {
        Some((line, _)) if line.is_empty() => Err(line.error(
            0,
            "this may be a blank line, or a row of NaN; remove it, or write x for each wall",
        )),
        Some((line, 2..)) if count + 1 < rows => {
            Err(line.error(0, "totals may follow this ruled line; remove it, and them"))
        }
        _ => Ok(matches!(last, Some((_, 1)))),
    }
}

/// Refuses a first row that may be the size, and rows that may each be one number.
pub(super) fn check_first_row<'a>(
    grid: &Grid,
    layout: &Layout,
    body: impl Iterator<Item = Record<'a>>,
    options: &Options,
) -> Result<(), Error> {
    let first @ Record { separator, .. } = layout.first_row;
    let is_size = first.size().is_some_and(|size| {
        size.rows > 0 && size.check(grid.rows() - 1, Some(grid.cols())).is_ok()
    });
    // No program would write a cell as `050`.
    let is_padded = |row: &Record| row.text.windows(2).any(|pair| pair == [separator, b'0']);
    let mut has_padded_group = false;
    let mut rows =
        body.filter(|row| !row.is_empty()).inspect(|row| has_padded_group |= is_padded(row));
    let cause = if layout.has_header && first.fields().all(|field| field == b"--") {
        "a ruled line, or a row of walls; remove it, or write x for each wall"
    } else if layout.has_header {
        return Ok(());
    } else if is_size && options.header.is_none() && separator <= SPACES {
        "the size or the first row; pass --judge or --header for a size, or --no-header for a row"
    } else if options.columns.is_none()
        && matches!(separator, b',' | SPACES)
        && rows.all(|row| is_grouped(row.text.trim_ascii(), separator))
        && has_padded_group
    {
        "one number with thousands, or several; remove the marks, or pass --columns 0- for several"
    } else {
        return Ok(());
    };
    Err(first.error(0, format!("{} may be {cause}", first.quoted())))
}

/// Refuses a first row or column that may say where the cells are, and not be cells.
pub(super) fn check_axes(
    grid: &Grid,
    layout: &Layout,
    is_underlined: bool,
    options: &Options,
) -> Result<(), Error> {
    let Layout { above, has_header, first_row, cells: std::ops::Range { start, end }, .. } =
        *layout;
    // The wall may be among an index's numbers.
    let wall = options.wall.map_or(f64::NAN, Value::to_f64);
    let at = |row, col| grid.get(row, col).unwrap_or(wall);
    let (rows, cols) = (grid.rows(), grid.cols());

    // Beside labels, a header of numbers is as likely as a row.
    let even_len = if layout.has_labels { 2 } else { 4 };
    let may_be_x = cols == 1 && rows > 1 && first_row.text.trim_ascii().eq_ignore_ascii_case(b"x");
    let may_be_header = !has_header
        && options.header != Some(false)
        && (is_underlined || may_be_x || starts_with_axis(rows, cols, even_len, &at));
    let is_unsettled = options.columns.is_none() && options.index != Some(false) && cols > 1;
    let names_an_index = above.is_some_and(|names| {
        let name = names.fields().nth(start).filter(|_| has_header).unwrap_or_default();
        (start == 0 && names.lacks_corner(end))
            || INDEX_NAMES.iter().any(|index| name.eq_ignore_ascii_case(index))
    });
    let may_be_index = is_unsettled
        && (names_an_index
            || starts_with_axis(cols, rows, if has_header { 3 } else { 4 }, &|col, row| {
                at(row, col)
            }));

    let drop_row =
        options.header.map_or("--header".into(), |_| format!("--skip-rows {}", first_row.line));
    let (drop_column, keep_column) = match start == layout.margin {
        true => ("--index".into(), "--no-index".into()),
        false => (format!("--columns {}-", start + 1), format!("--columns {start}-")),
    };
    let found = first_row.quoted();
    Err(first_row.error(start, match (may_be_header, may_be_index) {
        _ if is_unsettled && cols == 3 && is_one_cell_a_line(rows, &at) => format!(
            "each line may be a cell's row, column and value, which is no grid; pivot the table, or pass {keep_column} to read it as it stands"
        ),
        (false, false) => return Ok(()),
        (true, false) => format!("{found} may be a header, or cells; pass {drop_row} to drop it, or --no-header to keep it"),
        (false, true) => format!("this column may be an index or an axis, or cells; pass {drop_column} to drop it, or {keep_column} to keep it"),
        (true, true) => format!("this line and this column may be axes, or cells; pass {drop_row} {drop_column} to drop them, or --no-header {keep_column} to keep them"),
    }))
}
