//! Decides whether the first column of a table holds cells, or only names its rows.

use super::decimal::parse_leniently;
use super::survey::Survey;
use crate::Error;
use crate::formats::file::Value;

/// Names that programs give to a column of row numbers.
const NAMES: [&[u8]; 7] = [b"", b"#", b"id", b"idx", b"index", b"row", b"unnamed: 0"];

/// What the first column is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Index {
    /// Cells, like the others.
    None,
    /// An index, by the word of the header or of the user.
    Declared,
    /// Words, so far. A number among them would mean that the words are faulty cells.
    Labels,
}

/// Whether every record starts with a word, or with nothing, and the last goes on with cells.
pub(super) fn has_labels(head: &[Survey]) -> bool {
    head.len() > 1
        && head.last().is_some_and(Survey::is_labelled_row)
        && head.iter().all(|survey| survey.starts_with_word || survey.first_field().is_empty())
}

/// `dropped` are the lines above `rows`, and `header` is the one of them that spans the table.
pub(super) fn guess(
    dropped: &[Survey],
    header: Option<&Survey>,
    rows: &[Survey],
    notes: &mut Vec<String>,
) -> Result<Index, Error> {
    let Some(first) = rows.first().filter(|first| first.width > 1) else { return Ok(Index::None) };
    let is_index_name =
        |header: &Survey| NAMES.iter().any(|name| header.first_field().eq_ignore_ascii_case(name));
    if header.is_some_and(is_index_name) {
        return Ok(Index::Declared);
    }
    // A sheet whose table starts in its second column leaves the first one empty.
    let is_blank = rows.iter().all(|row| row.first_field().is_empty());
    let is_labelled = rows.len() + dropped.len() > 1 && rows.iter().all(Survey::is_labelled_row);
    if is_labelled || (is_blank && rows.len() > 1) {
        return Ok(Index::Labels);
    }

    let counts_from = |start| {
        let is_number = |(row, number): (&Survey, _)| {
            parse_leniently(row.first_field()) == Some(Value::Whole(number))
        };
        rows.len() > 1 && rows.iter().zip(start..).all(is_number)
    };
    if dropped.is_empty() || !(counts_from(0) || counts_from(1)) {
        return Ok(Index::None);
    }
    let lacks_a_name =
        dropped.iter().any(|names| names.width > 1 && names.width + 1 == first.width);
    if lacks_a_name || (header.is_some() && rows.len() > 2 && counts_from(0)) {
        return Err(first.error(
            "the first column counts the rows; pass --index to drop it, or --no-index to keep it",
        ));
    }
    notes.push(
        "the first column counts the rows, but was read as cells; --index drops it".to_owned(),
    );
    Ok(Index::None)
}
