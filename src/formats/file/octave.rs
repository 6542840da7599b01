//! Reads what Octave's `save` writes: comments that describe a variable, and then its numbers.
//!
//! Only in a full matrix are those numbers rows of cells. The other types are refused.

use super::error::FileError;
use super::lines::{Line, lines};
use super::table;
use super::unread::Context;
use crate::Grid;
use crate::formats::scanner::quote;

/// How Octave's names of types end. A comment with another type is someone else's.
const TYPE_ENDINGS: [&[u8]; 7] =
    [b"matrix", b"scalar", b"bool", b"range", b"string", b"cell", b"struct"];

/// The types that are written row by row.
const DENSE_TYPES: [&[u8]; 4] = [b"matrix", b"float matrix", b"bool matrix", b"bool"];

/// `None` if the text is not Octave's. Every number is a cell, unless a flag says otherwise.
pub(super) fn read(text: &[u8], context: &mut Context) -> Result<Option<Grid<'static>>, FileError> {
    let header = || lines(text).take_while(|line| line.comment().is_some());
    let field = |key| header().find_map(|line| value(&line, key));
    let Some(kind) =
        field("type:").filter(|kind| TYPE_ENDINGS.iter().any(|end| kind.ends_with(end)))
    else {
        return Ok(None);
    };
    if let Some(second) =
        lines(text).skip(header().count()).find(|line| value(line, "name:").is_some())
    {
        let cause = "a second Octave variable starts here; save each to a file of its own";
        return Err(second.error(cause).into());
    }
    if !DENSE_TYPES.contains(&kind.strip_prefix(b"global ").unwrap_or(kind))
        && !kind.ends_with(b"scalar")
    {
        let kind = format!("an Octave variable of the type {}", quote(kind));
        return Err(FileError::unreadable(&kind, "save full(double(A)) instead"));
    }
    if field("ndims:").is_some() {
        let kind = "an Octave array that is written column by column";
        return Err(FileError::unreadable(kind, "save one matrix of it with csvwrite"));
    }
    let has_header = context.options.header == Some(true);
    context.options.header = Some(has_header);
    context.options.index.get_or_insert(false);
    let grid = table::read(text, context)?;
    // A file that is cut within a row has a ragged one, so only rows can go missing unseen.
    let found = grid.rows() + usize::from(has_header);
    match field("rows:").filter(|&rows| rows != found.to_string().as_bytes()) {
        Some(rows) => Err(FileError::Format(format!(
            "the Octave header says {} rows, but the file has {found}",
            quote(rows)
        ))),
        None => Ok(Some(grid)),
    }
}

/// What follows `key` in a comment.
fn value<'a>(line: &Line<'a>, key: &str) -> Option<&'a [u8]> {
    Some(line.comment()?.strip_prefix(key.as_bytes())?.trim_ascii())
}
