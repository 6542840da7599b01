//! What one of a table's first records looks like: data, names, or a size.

use super::decimal::parse_leniently;
use super::records::{Record, SPACES};
use crate::Error;
use crate::formats::file::Value;
use crate::formats::scanner::Place;

/// A record, and the kinds of its fields. A wall is neither a number nor a word.
pub(super) struct Survey<'a> {
    pub record: Record<'a>,
    /// The fields up to the last that is not empty.
    pub width: usize,
    /// With the empty fields at the end.
    pub padded_width: usize,
    pub numbers: usize,
    pub words: usize,
    pub starts_with_word: bool,
}

impl<'a> Survey<'a> {
    pub fn new(record: Record<'a>) -> Self {
        let (mut width, mut padded_width, mut numbers, mut words, mut starts_with_word) =
            (0, 0, 0, 0, false);
        for field in record.fields() {
            padded_width += 1;
            if field.is_empty() {
                continue;
            }
            width = padded_width;
            match parse_leniently(field) {
                Some(Value::Wall) => {}
                Some(_) => numbers += 1,
                None => {
                    words += 1;
                    starts_with_word |= width == 1;
                }
            }
        }
        Self { record, width, padded_width, numbers, words, starts_with_word }
    }

    pub fn first_field(&self) -> &[u8] {
        self.record.fields().next().unwrap_or_default()
    }

    /// Whether it is a word, and then only cells.
    pub fn is_labelled_row(&self) -> bool {
        self.starts_with_word && self.words == 1 && self.width > 1
    }

    /// The spaces that it starts with.
    pub fn indent(&self) -> usize {
        self.record.text().iter().take_while(|&&byte| byte == SPACES).count()
    }

    /// Whether it is one field short of `row`, and only it starts with a space. That is how pandas
    /// writes the empty name of an index when spaces separate.
    pub fn has_space_for_corner(&self, row: &Survey) -> bool {
        self.record.is_spaced()
            && self.width + 1 == row.width
            && (self.indent(), row.indent()) == (1, 0)
    }

    /// Whether it has too few numbers to be a faulty row of `width` cells.
    pub fn is_prose(&self, width: usize) -> bool {
        self.words >= self.numbers || (self.starts_with_word && self.numbers + 1 < width)
    }

    /// Whether the fields after `skip` are 0, 1, 2 and so on, as pandas names columns.
    pub fn counts_columns(&self, skip: usize) -> bool {
        let names = self.record.fields().take(self.width).skip(skip);
        self.width > skip && names.enumerate().all(|(col, name)| name == col.to_string().as_bytes())
    }

    /// Whether it starts like a number. `1O` and `5%` are more likely faulty cells than names.
    pub fn has_only_faulty_numbers(&self) -> bool {
        let mut fields = self.record.fields().take(self.width);
        fields.all(|field| {
            field.first().is_some_and(|byte| byte.is_ascii_digit() || b"+-.".contains(byte))
        }) && self.record.fields().any(|field| field.iter().any(u8::is_ascii_digit))
    }

    /// The record as a contest's `N` or `N M`.
    pub fn size(&self) -> Option<Size> {
        if self.record.fields().take(self.width).any(<[u8]>::is_empty) {
            return None;
        }
        let words = self.record.fields().flat_map(|field| field.split(u8::is_ascii_whitespace));
        let mut numbers = words
            .filter(|word| !word.is_empty())
            .map(|word| str::from_utf8(word).ok()?.parse().ok());
        match (numbers.next()?, numbers.next(), numbers.next()) {
            (Some(rows), None, _) => Some(Size { rows, cols: None }),
            (Some(rows), Some(cols @ Some(_)), None) => Some(Size { rows, cols }),
            _ => None,
        }
    }

    pub fn error(&self, cause: impl Into<String>) -> Error {
        Place { line: self.record.line, column: 1 }.error(cause)
    }
}

/// The size that a table claims to have.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub rows: usize,
    pub cols: Option<usize>,
}
