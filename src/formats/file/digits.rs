//! Grids in which each character is a cell, as puzzles have them: `517` over `283`.

use super::error::FileError;
use super::lines::{is_remark, lines, lines_from_end};
use super::size::Size;
use super::unread::Context;
use crate::formats::number::Value;
use crate::formats::rows::RowBuilder;
use crate::formats::scanner::{Place, quote};
use crate::{Error, Grid};

/// Reads a digit as a number and `x` as a wall. Blanks between them mean nothing.
pub(super) fn read(text: &[u8], context: &mut Context) -> Result<Grid<'static>, Error> {
    let Context { options, notes, meter } = context;
    // One letter among digits is a faulty cell. Two in a row make a title.
    let is_letter = |byte: &u8| (byte.is_ascii_alphabetic() || *byte > 127) && !is_cell(byte);
    let mut rest = lines(text).filter(|line| !is_remark(line.text)).peekable();
    while let Some(title) =
        rest.next_if(|line| line.text.windows(2).any(|pair| pair.iter().all(is_letter)))
    {
        notes.push(title.dropped("title"));
    }
    let Some(&first) = rest.peek() else {
        return Err(
            Place { line: 1, column: 1 }.error("expected rows of digits, but the file has none")
        );
    };
    // The first line is the size if `--judge` says so, or if it is not written as the next one is.
    let size = Size::parse(first.number, [first.text].into_iter()).filter(|size| {
        let mut top = rest.clone().skip(1);
        let stands_out = top.next().is_some_and(|next| match size.cols {
            Some(_) => !next.text.contains(&b' '),
            None => first.text.len() != next.text.len() && top.count() + 1 == size.rows,
        });
        options.header != Some(false) && (options.judge || stands_out)
    });
    if size.is_some() || (options.header == Some(true) && notes.is_empty()) {
        notes.extend((!options.judge).then(|| first.dropped(size.map_or("header", |_| "size"))));
        rest.next();
    }

    let mut rows = RowBuilder::new(text, options.walls(), meter)?;
    for line in rest {
        let cells = line.text.iter().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace());
        for (column, (at, byte)) in cells.enumerate().skip(usize::from(options.index == Some(true)))
        {
            match byte {
                _ if !options.has_column(column) => {}
                b'0'..=b'9' => rows.push(Value::Whole((byte - b'0').into()), meter)?,
                b'x' | b'X' => rows.push(Value::Wall, meter)?,
                _ => {
                    let found = quote(&line.text[at..]);
                    let cause = format!("expected a digit, or x for a wall, but found {found}");
                    return Err(Place { line: line.number, column: at + 1 }.error(cause));
                }
            }
        }
        rows.end_row(Place { line: line.number, column: 1 })?;
    }
    let grid = rows.finish(meter)?;
    size.map_or(Ok(()), |size| {
        size.check(grid.rows(), options.columns.is_none().then_some(grid.cols()))
    })?;
    Ok(grid)
}

fn is_cell(byte: &u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'x' | b'X')
}

/// Passes on what the table reader made of `text`, unless its rows may as well be rows of digits.
pub(super) fn check(
    text: &[u8],
    table: Result<Grid<'static>, Error>,
) -> Result<Grid<'static>, FileError> {
    let last = lines_from_end(text).next().unwrap_or_default();
    let is_like_last =
        |line: &&[u8]| line.len() > 1 && line.len() == last.len() && line.iter().all(is_cell);
    let digit_lines = lines_from_end(text).take_while(is_like_last).count();
    let cause = match table {
        Ok(grid) if digit_lines < grid.rows() => return Ok(grid),
        Err(error) if digit_lines < 2 => return Err(error.into()),
        Ok(_) => format!(
            "a line such as {} may be a row of digits or one number; pass --digits for a row, or --no-digits for a number",
            quote(last)
        ),
        Err(error) => format!("{error}; if each character is a cell, pass --digits"),
    };
    Err(FileError::Format(cause))
}
