//! Reads a matrix as MATLAB, Octave and Julia write it: `[5 1 7; 2 8 3]`, or one row a line.

use super::lines::{line_len, lines};
use super::word;
use crate::Error;
use crate::checkpoint::Meter;
use crate::formats::rows::RowBuilder;
use crate::formats::scanner::Scanner;

/// Whether the flat list at `scanner` is a matrix, and not one row that may run over several lines.
pub(super) fn is_matrix(scanner: &Scanner) -> Result<bool, Error> {
    let Some(list) = scanner.rest().strip_prefix(b"[") else { return Ok(false) };
    let (body, after) = list.split_at(memchr::memchr(b']', list).unwrap_or(list.len()));
    if memchr::memchr2(b';', b'%', body).is_some() {
        return Ok(true);
    }
    let mut rows = lines(body);
    let (Some(first), Some(second)) = (rows.next(), rows.next()) else { return Ok(false) };
    // NumPy starts at the bracket, has no commas, and indents the lines that it wraps.
    let is_indented = body[second.offset] == b' ';
    if first.number == 1 && is_indented && !body.contains(&b',') && !after.starts_with(b"];") {
        return Err(scanner.place().error(
            "this list may be one wrapped row, or have a row on each line; put it on one line, or end each row with \";\"",
        ));
    }
    // JSON and Python have a comma between any two cells, at the end of a line too.
    Ok(!first.text.ends_with(b",") && !second.text.starts_with(b","))
}

/// Reads a matrix, from its opening bracket to its closing one.
pub(super) fn read(
    scanner: &mut Scanner,
    rows: &mut RowBuilder,
    meter: &mut Meter,
) -> Result<(), Error> {
    scanner.advance(1);
    let mut row_start = None;
    loop {
        scanner.skip_blanks(meter)?;
        match scanner.rest() {
            [] => return Err(scanner.expected("\"]\"")),
            [b'%' | b'#', ..] => scanner.advance(line_len(scanner.rest())),
            // Three points at the end of a line continue its row.
            [b'.', b'.', b'.', rest @ ..]
                if matches!(rest[..line_len(rest)].trim_ascii(), [] | [b'%', ..]) =>
            {
                scanner.advance(line_len(scanner.rest()));
                scanner.take_line_end();
            }
            [b';', ..] => {
                rows.end_row(row_start.take().unwrap_or(scanner.place()))?;
                scanner.advance(1);
            }
            [b']' | b'\r' | b'\n', ..] => {
                row_start.take().map_or(Ok(()), |start| rows.end_row(start))?;
                if scanner.take(b']') {
                    return Ok(());
                }
                scanner.take_line_end();
            }
            _ => {
                row_start.get_or_insert(scanner.place());
                rows.push(scanner.value(word::parse, meter)?, meter)?;
                scanner.skip_blanks(meter)?;
                scanner.take(b',');
            }
        }
    }
}
