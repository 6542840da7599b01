//! What separates a table's fields, and which mark its numbers have before their fraction.

use super::records::{Record, SPACES, head};
use crate::Error;
use crate::formats::file::decimal::{is_grouped, is_number, parse_leniently};
use crate::formats::file::options::{Decimal, Options};
use crate::formats::file::word;
use crate::formats::scanner::quote;

/// The separator that cuts the first records into the most numbers and the fewest other things.
pub(in crate::formats::file) fn separator(text: &[u8], options: &Options) -> u8 {
    let has = |byte| memchr::memchr(byte, text).is_some();
    let needs_tabs = |row: Record| {
        let is_named = row.fields().any(word::is_phrase) && row.fields().any(is_number);
        is_named || (row.width() > 1 && row.fields().any(|field| is_grouped(field, b' ')))
    };
    let is_possible = |&separator: &u8| match separator {
        b'\t' => !options.judge,
        _ if !has(separator) => false,
        b',' if options.decimal == Some(Decimal::Comma) => has(b'"'),
        // Cutting "1 234<tab>5 678" or "Lot 4<tab>5" at its spaces would give more columns.
        SPACES if !options.judge && has(b'\t') => !head(text, b'\t').any(needs_tabs),
        _ => true,
    };
    // Never below zero, so that a long title does not outvote a small table.
    let score = |record: Record| {
        let sample = record.fields().take(16).filter(|field| !field.is_empty());
        sample.map(|field| parse_leniently(field).map_or(-1, |_| 2)).sum::<i32>().max(0)
    };
    let total = |&separator: &u8| head(text, separator).map(score).sum::<i32>();
    // A tie goes to the last. Tabs win over spaces, since only they can show an empty cell.
    let separators = [b'|', b';', b',', SPACES, b'\t'].into_iter();
    separators.filter(is_possible).max_by_key(total).unwrap_or(SPACES)
}

/// The first cell that only one mark fits decides.
pub(in crate::formats::file) fn decimal<'a>(
    text: &[u8],
    rows: impl Iterator<Item = Record<'a>>,
    is_cell: &dyn Fn(usize) -> bool,
) -> Result<Decimal, Error> {
    let mut rows = rows.peekable();
    // Where semicolons separate, a point may well stand between thousands.
    let marks: &[u8] = match rows.peek().map(|row| row.separator) {
        Some(b',') if !text.contains(&b'"') => b"",
        Some(b';') => b",.",
        _ => b",",
    };
    let has_mark = |text: &[u8]| marks.iter().any(|mark| memchr::memchr(*mark, text).is_some());
    let cause = " may have a fraction or thousands; pass --decimal point or --decimal comma";
    let mut doubt = None;
    for row in rows.take(if has_mark(text) { usize::MAX } else { 0 }) {
        for (column, cell) in row.fields().enumerate().filter(|&(column, _)| is_cell(column)) {
            match (Decimal::Point.parse(cell), Decimal::Comma.parse(cell)) {
                (Ok(_), Err(_)) => return Ok(Decimal::Point),
                (Err(_), Ok(_)) => return Ok(Decimal::Comma),
                (Ok(_), Ok(_)) if has_mark(cell) => doubt = doubt.or(Some((row, column, cell))),
                _ => {}
            }
        }
    }
    doubt.map_or(Ok(Decimal::Point), |(row, at, cell)| Err(row.error(at, quote(cell) + cause)))
}
