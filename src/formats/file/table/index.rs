//! Decides whether the first column of a table holds cells, or only names its rows.

use super::axis::{self, Trend};
use super::decimal::parse_leniently;
use super::survey::Survey;
use crate::Error;
use crate::formats::number::Value;
use crate::formats::scanner::quote;

const INDEX_FLAGS: &str = "pass --index to drop it, or --no-index to keep it";

/// Names that programs give to a column of row numbers.
const NAMES: [&[u8]; 7] = [b"", b"#", b"id", b"idx", b"index", b"row", b"level_0"];
/// Each trip through pandas adds one of `Unnamed: 0`, `Unnamed: 0.1`, `Unnamed: 1` and so on.
const UNNAMED: &[u8] = b"unnamed: ";

/// What the first column is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Index {
    /// Cells, like the others.
    None,
    /// An index of this many columns, by the word of the header or of the user.
    Declared(usize),
    /// Words, so far. A number among them would mean that the words are faulty cells.
    Labels,
}

impl Index {
    /// The fields of each row that are not cells.
    pub fn fields(self) -> usize {
        match self {
            Self::None => 0,
            Self::Declared(columns) => columns,
            Self::Labels => 1,
        }
    }

    pub fn note(self) -> Option<String> {
        match self.fields() {
            0 => None,
            1 => Some("dropped the first column, which is an index".to_owned()),
            columns => Some(format!("dropped the first {columns} columns, which are an index")),
        }
    }

    /// The first column, and those after it that `header` names as an index. The last never is one.
    pub fn declared(header: Option<&Survey>, first_row: &Survey) -> Self {
        let further = header.map_or(0, |header| {
            let names = header.record.fields().take(header.width.saturating_sub(1));
            let first_name = usize::from(header.width >= first_row.width);
            names.skip(first_name).take_while(|name| is_index_name(name)).count()
        });
        Self::Declared(1 + further)
    }
}

fn is_index_name(field: &[u8]) -> bool {
    NAMES.iter().any(|name| field.eq_ignore_ascii_case(name))
        || field.get(..UNNAMED.len()).is_some_and(|start| start.eq_ignore_ascii_case(UNNAMED))
}

/// Whether every record starts with a word, or with nothing, and the last goes on with cells.
pub(super) fn has_labels(head: &[Survey]) -> bool {
    head.len() > 1
        && head.last().is_some_and(Survey::is_labelled_row)
        && head.iter().all(|survey| survey.starts_with_word || survey.first_field().is_empty())
}

/// `dropped` are the lines above `rows`, and `header` is the one of them that spans the table.
/// `comment` is the last one above them all, where `numpy.savetxt` puts the names.
pub(super) fn guess(
    dropped: &[Survey],
    header: Option<&Survey>,
    comment: Option<&Survey>,
    rows: &[Survey],
    notes: &mut Vec<String>,
) -> Result<Index, Error> {
    let Some(first) = rows.first().filter(|first| first.width > 1) else { return Ok(Index::None) };
    let names_an_index =
        |header: &Survey| is_index_name(header.first_field()) || header.has_space_for_corner(first);
    if header.is_some_and(names_an_index) {
        return Ok(Index::declared(header, first));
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
        !dropped.is_empty() && rows.len() > 1 && rows.iter().zip(start..).all(is_number)
    };
    let short_names =
        dropped.iter().rfind(|names| names.width > 1 && names.width + 1 == first.width);
    let trend = axis::trend(rows);
    let is_axis = header.or(dropped.last()).or(comment).is_some_and(axis::is_named);
    let is_named_ramp = header.is_some() && trend == Trend::RisesEvenly;

    // What speaks for an index, and whether that is too strong to read the column unasked.
    let (sign, is_strong) = if counts_from(0) || counts_from(1) {
        let is_strong = short_names.is_some() || (is_named_ramp && (is_axis || counts_from(0)));
        ("counts the rows".to_owned(), is_strong)
    } else if let Some(header) = header.filter(|_| is_named_ramp) {
        (format!("rises evenly under {}, as an axis does", quote(header.first_field())), is_axis)
    } else if let Some(names) =
        short_names.filter(|_| header.is_none_or(|header| header.width < first.width))
    {
        let sign =
            format!("may have no name in {} on line {}", names.record.quoted(), names.record.line);
        // pandas prints its names indented past the index.
        (sign, names.indent() > first.indent())
    } else if is_axis && trend != Trend::None {
        ("runs one way, and may be an axis".to_owned(), false)
    } else {
        return Ok(Index::None);
    };
    if is_strong {
        return Err(first.error(format!("the first column {sign}; {INDEX_FLAGS}")));
    }
    notes.push(format!("the first column {sign}, but was read as cells; --index drops it"));
    Ok(Index::None)
}
