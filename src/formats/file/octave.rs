//! Reads what Octave's `save` writes: comments that describe a variable, and then its numbers.
//!
//! Only in a full matrix are those numbers rows of cells. The other types are refused.

use super::error::FileError;
use super::lines::{Line, lines};
use super::options::Options;
use super::table;
use crate::Grid;
use crate::checkpoint::Meter;
use crate::formats::scanner::quote;

/// How Octave's names of types end. A comment with another type is someone else's.
const TYPE_ENDINGS: [&[u8]; 7] =
    [b"matrix", b"scalar", b"bool", b"range", b"string", b"cell", b"struct"];

/// The types that are written row by row.
const DENSE_TYPES: [&[u8]; 4] = [b"matrix", b"float matrix", b"bool matrix", b"bool"];

/// The one variable of a file, found but not yet read.
pub(super) struct Variable<'a> {
    text: &'a [u8],
    rows: Option<usize>,
    cols: Option<usize>,
}

pub(super) fn find(text: &[u8]) -> Result<Option<Variable<'_>>, FileError> {
    let header = || lines(text).take_while(|line| line.comment().is_some());
    let field = |key| header().find_map(|line| value(&line, key));
    let kind = field("type:").filter(|kind| TYPE_ENDINGS.iter().any(|end| kind.ends_with(end)));
    let kind = kind.map(|kind| kind.strip_prefix(b"global ").unwrap_or(kind));
    if field("name:").is_some()
        && let Some(second) =
            lines(text).skip(header().count()).find(|line| value(line, "name:").is_some())
    {
        let cause = "a second Octave variable starts here; save each to a file of its own";
        return Err(second.error(cause).into());
    }
    let Some(kind) = kind else { return Ok(None) };
    if !DENSE_TYPES.contains(&kind) && !kind.ends_with(b"scalar") {
        let kind = format!("an Octave variable of the type {}", quote(kind));
        return Err(FileError::unreadable(&kind, "save full(double(A)) instead"));
    }
    if field("ndims:").is_some() {
        let kind = "an Octave array that is written column by column";
        return Err(FileError::unreadable(kind, "save one matrix of it with csvwrite"));
    }
    let count = |key| str::from_utf8(field(key)?).ok()?.parse().ok();
    Ok(Some(Variable { text, rows: count("rows:"), cols: count("columns:") }))
}

/// What follows `key` in a comment.
fn value<'a>(line: &Line<'a>, key: &str) -> Option<&'a [u8]> {
    Some(line.comment()?.strip_prefix(key.as_bytes())?.trim_ascii())
}

impl Variable<'_> {
    /// Every number is a cell, unless a flag says otherwise.
    pub fn read(
        &self,
        options: &Options,
        notes: &mut Vec<String>,
        meter: &mut Meter,
    ) -> Result<Grid<'static>, FileError> {
        let (header, index) = (options.header == Some(true), options.index == Some(true));
        let options = Options { header: Some(header), index: Some(index), ..options.clone() };
        let grid = table::read(self.text, &options, notes, meter)?;
        let found = (grid.rows() + usize::from(header), grid.cols() + usize::from(index));
        match self.rows.zip(self.cols) {
            Some((rows, cols)) if (rows, cols) != found => Err(FileError::Format(format!(
                "the Octave header says {rows} rows of {cols}, but the file has {} of {}",
                found.0, found.1
            ))),
            _ => Ok(grid),
        }
    }
}
