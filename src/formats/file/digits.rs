//! Grids in which each character is a cell, as puzzles have them: `517` over `283`.

use super::error::FileError;
use super::lines::{Line, is_remark, lines, lines_from_end};
use super::options::Options;
use super::table::Size;
use crate::checkpoint::Meter;
use crate::formats::number::Value;
use crate::formats::rows::RowBuilder;
use crate::formats::scanner::{Place, quote};
use crate::{Error, Grid};

/// From this many digits on, a line is no more likely to be a number than a row.
const LONG_LINE: usize = 10;

/// Reads a digit as a number and `x` as a wall. Blanks between them mean nothing.
pub(super) fn read(
    text: &[u8],
    options: &Options,
    notes: &mut Vec<String>,
    meter: &mut Meter,
) -> Result<Grid<'static>, Error> {
    let mut rest = lines(text).filter(|line| !is_remark(line.text)).peekable();
    let mut has_title = false;
    while let Some(title) = rest.next_if(|line| has_word(line.text)) {
        notes.push(title.dropped("title"));
        has_title = true;
    }
    let size = find_size(rest.clone(), options);
    if (size.is_some() || (options.header == Some(true) && !has_title))
        && let Some(line) = rest.next()
        && !options.judge
    {
        notes.push(line.dropped(if size.is_some() { "size" } else { "header" }));
    }
    if rest.peek().is_none() {
        let cause = "expected rows of digits, but the file has none";
        return Err(Place { line: 1, column: 1 }.error(cause));
    }

    let mut rows = RowBuilder::new(text, options.walls(), meter)?;
    for line in rest {
        let cells = line.text.iter().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace());
        for (at, byte) in cells.skip(usize::from(options.index == Some(true))) {
            let value = match byte {
                b'0'..=b'9' => Value::Whole((byte - b'0').into()),
                b'x' | b'X' => Value::Wall,
                _ => {
                    let found = quote(&line.text[at..]);
                    let cause = format!("expected a digit, or x for a wall, but found {found}");
                    return Err(Place { line: line.number, column: at + 1 }.error(cause));
                }
            };
            rows.push(value, meter)?;
        }
        rows.end_row(Place { line: line.number, column: 1 })?;
    }
    let grid = rows.finish(meter)?;
    size.map_or(Ok(()), |size| size.check(&grid))?;
    Ok(grid)
}

/// One letter among digits is a faulty cell. Two in a row make a title.
fn has_word(line: &[u8]) -> bool {
    let is_letter = |byte: &u8| (byte.is_ascii_alphabetic() || *byte > 127) && !is_cell(byte);
    line.windows(2).any(|pair| pair.iter().all(is_letter))
}

fn is_cell(byte: &u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'x' | b'X')
}

/// The first line is the size if `--judge` says so, or if it is not written as the next one is.
fn find_size<'a>(mut lines: impl Iterator<Item = Line<'a>>, options: &Options) -> Option<Size> {
    let (first, next) = (lines.next()?, lines.next()?);
    let size = Size::parse(first.number, first.text.split(u8::is_ascii_whitespace))?;
    let stands_out = match size.cols {
        Some(_) => !next.text.contains(&b' '),
        None => first.text.len() != next.text.len() && lines.count() + 1 == size.rows,
    };
    (options.header != Some(false) && (options.judge || stands_out)).then_some(size)
}

/// Passes on what the table reader made of `text`, unless its lines may well be rows of digits.
pub(super) fn check(
    text: &[u8],
    table: Result<Grid<'static>, Error>,
    notes: &mut Vec<String>,
) -> Result<Grid<'static>, FileError> {
    let grid = match table {
        Ok(grid) if grid.cols() > 1 => return Ok(grid),
        Ok(grid) => grid,
        Err(error) if digit_lines_from_end(text).nth(1).is_none() => return Err(error.into()),
        Err(error) => {
            let hint = "if each character is a cell, pass --digits";
            return Err(FileError::Format(format!("{error}; {hint}")));
        }
    };
    let Some(first) = digit_lines_from_end(text).nth(grid.rows() - 1) else { return Ok(grid) };
    let has_leading_zero = digit_lines_from_end(text).take(grid.rows()).any(|line| line[0] == b'0');
    if first.len() >= LONG_LINE || has_leading_zero {
        return Err(FileError::Format(format!(
            "a line such as {} may be a row of digits or one number; pass --digits for a row, or --no-digits for a number",
            quote(first)
        )));
    }
    notes.push(format!(
        "read each line, such as {}, as one number; if each digit is a cell, pass --digits",
        quote(first)
    ));
    Ok(grid)
}

/// The last lines, as far up as they are digits and of one length. Few files have even one.
fn digit_lines_from_end(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut len = None;
    lines_from_end(text).map(|(line, _)| line).take_while(move |line| {
        line.len() > 1 && *len.get_or_insert(line.len()) == line.len() && line.iter().all(is_cell)
    })
}
