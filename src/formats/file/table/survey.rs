//! What one of a table's first records looks like: data, names, or a size.

use super::decimal::parse_leniently;
use super::records::{Record, SPACES};
use super::size::Size;
use crate::Error;
use crate::formats::file::word;
use crate::formats::number::Value;
use crate::formats::scanner::{Place, quote};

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
                Some(Value::Wall | Value::Nan | Value::Infinite(_)) => {}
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

    /// Whether it is all cells, but for a label.
    pub fn could_be_row(&self) -> bool {
        self.words == 0 || self.is_labelled_row()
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

    /// Whether it has a field for each of `row`, as a header does.
    pub fn spans(&self, row: &Survey) -> bool {
        (row.width..=row.padded_width).contains(&self.width) || self.has_space_for_corner(row)
    }

    /// Whether it may be a row like `row` with a fault in it, and so must not be dropped unasked.
    pub fn may_be_faulty_row(&self, row: &Survey) -> bool {
        let is_like_row = if self.spans(row) {
            // `1O`, `5%` and Fortran's `*****` are more likely faulty cells than names.
            let is_no_name = |field: &[u8]| {
                word::starts_like_number(field)
                    || parse_leniently(field).is_some()
                    || !(field.is_empty() || word::has_letter(field))
            };
            self.numbers > 0 || self.record.fields().take(self.width).all(is_no_name)
        } else {
            self.words < self.numbers && !(self.starts_with_word && self.numbers + 1 < row.width)
        };
        is_like_row || self.is_numbers_and_signs()
    }

    /// Whether it has digits and no letters outside its cells, as `5.00-10.00 7.00` has.
    /// An empty corner makes such fields names, as it does for dates over an index.
    pub fn is_numbers_and_signs(&self) -> bool {
        let is_wordless = |field| !word::has_letter(field) || parse_leniently(field).is_some();
        self.record.text().iter().any(u8::is_ascii_digit)
            && !self.first_field().is_empty()
            && self.record.fields().all(is_wordless)
    }

    /// Whether the fields after `skip` are 0, 1, 2 and so on, as pandas names columns.
    pub fn counts_columns(&self, skip: usize) -> bool {
        let names = self.record.fields().take(self.width).skip(skip);
        self.width > skip && names.enumerate().all(|(col, name)| name == col.to_string().as_bytes())
    }

    /// The record as a contest's `N` or `N M`.
    pub fn size(&self) -> Option<Size> {
        if self.record.fields().take(self.width).any(<[u8]>::is_empty) {
            return None;
        }
        let words = self.record.fields().flat_map(|field| field.split(u8::is_ascii_whitespace));
        Size::parse(self.record.line, words)
    }

    /// The note that it was dropped as a title or the like.
    pub fn dropped(&self, what: &str) -> String {
        format!("line {}: dropped the {what} {}", self.record.line, self.record.quoted())
    }

    /// The note that it was read in one of two ways.
    pub fn read_as(&self, how: &str) -> String {
        format!("line {}: read {} as {how}", self.record.line, self.record.quoted())
    }

    pub fn error(&self, cause: impl Into<String>) -> Error {
        Place { line: self.record.line, column: 1 }.error(cause)
    }

    /// The error that names its first field that is not a cell.
    pub fn fault(&self, advice: &str) -> Error {
        let mut fields = self.record.fields().zip(1..);
        let (field, column) = fields
            .find(|(field, _)| !field.is_empty() && parse_leniently(field).is_none())
            .unwrap_or_default();
        let fault =
            if word::is_run_together(field) { word::RUN_TOGETHER } else { "is not a number" };
        Place { line: self.record.line, column }
            .error(format!("{} {fault}; {advice}", quote(field)))
    }
}
