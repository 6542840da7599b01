//! Cuts a table into records and fields, sets comments aside, and passes over blank lines.

use std::borrow::Cow;
use std::io::{Cursor, SeekFrom};

use crate::formats::file::word;

/// The records that guesses are made from.
pub(super) const HEAD_RECORDS: usize = 64;

/// As a separator, a space stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';

/// Separates the fields of a record whose quotes have been removed.
const UNIT_SEPARATOR: u8 = 0x1f;

/// What a spreadsheet shows in a cell that has no value. A line that starts so is not a comment.
const SPREADSHEET_ERRORS: [&[u8]; 10] = [
    b"#N/A", b"#DIV/0!", b"#VALUE!", b"#REF!", b"#NAME?", b"#NUM!", b"#NULL!", b"#SPILL!",
    b"#CALC!", b"#ERROR!",
];

/// One line of a table, or several if a quoted field spans them.
#[derive(Clone)]
pub(super) struct Record<'a> {
    pub line: usize,
    text: Cow<'a, [u8]>,
    separator: u8,
    /// The rest of the line, from its `#` or `%` on.
    comment: Option<&'a [u8]>,
}

impl<'a> Record<'a> {
    /// Takes off what frames a row: Markdown's outer pipes, and MATLAB's closing semicolon.
    #[inline(always)]
    fn new(line: usize, text: &'a [u8], separator: u8, comment: Option<&'a [u8]>) -> Self {
        let text = match (separator, text.trim_ascii()) {
            (b'|', [b'|', row @ .., b'|']) => row,
            (SPACES | b'\t', [_, .., b';']) => &text[..text.trim_ascii_end().len() - 1],
            // With one comma, `1,5;` is more likely one number.
            (b',', [row @ .., b';']) if memchr::memchr_iter(b',', row).nth(1).is_some() => row,
            _ => text,
        };
        Self { line, text: Cow::Borrowed(text), separator, comment }
    }

    /// The fields, without blanks or quotes around them.
    #[inline(always)]
    pub fn fields(&self) -> impl Iterator<Item = &[u8]> {
        let separator = self.separator;
        let twin = if separator == SPACES { b'\t' } else { separator };
        self.text
            .split(move |&byte| byte == separator || byte == twin)
            .filter(move |field| separator != SPACES || !field.is_empty())
            .map(trim)
    }

    /// The fields up to the last that is not empty.
    pub fn width(&self) -> usize {
        let filled = self.fields().zip(1..).filter(|(field, _)| !field.is_empty());
        filled.last().map_or(0, |(_, column)| column)
    }

    /// Whether it has nothing but separators, as an empty row of a spreadsheet does.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        !self.text.first().is_some_and(u8::is_ascii_digit) && self.fields().all(<[u8]>::is_empty)
    }

    /// Whether it has not even a separator or a quote, outside its comment.
    #[inline(always)]
    pub fn is_blank(&self) -> bool {
        self.text.trim_ascii().is_empty()
            && self.separator != UNIT_SEPARATOR
            && !(self.separator == b'\t' && self.text.contains(&b'\t'))
    }

    /// Its comment, read as if it were cells.
    #[inline(always)]
    pub fn comment(&self) -> Option<Record<'a>> {
        let text = Cow::Borrowed(self.comment?);
        Some(Record { line: self.line, text, separator: self.separator, comment: None })
    }

    pub fn is_spaced(&self) -> bool {
        self.separator == SPACES
    }

    pub fn is_piped(&self) -> bool {
        self.separator == b'|'
    }

    /// The line without its comment.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The start of the record, for a message.
    pub fn quoted(&self) -> String {
        let shown =
            self.text.iter().take(64).map(|&byte| if byte == UNIT_SEPARATOR { b',' } else { byte });
        crate::formats::scanner::quote(shown.collect::<Vec<_>>().trim_ascii())
    }
}

#[inline(always)]
fn trim(mut field: &[u8]) -> &[u8] {
    if field.first().is_some_and(u8::is_ascii_digit) && field.last().is_some_and(u8::is_ascii_digit)
    {
        return field;
    }
    // Tables copied from web pages are padded with no-break spaces.
    while let [0xc2, 0xa0, rest @ ..] | [rest @ .., 0xc2, 0xa0] = field.trim_ascii() {
        field = rest;
    }
    match field.trim_ascii() {
        [b'"', quoted @ .., b'"'] => quoted,
        bare => bare,
    }
}

pub(super) struct Records<'a> {
    text: &'a [u8],
    at: usize,
    line: usize,
    separator: u8,
    /// Built at the first quote, since most tables have none.
    csv: Option<csv::Reader<Cursor<&'a [u8]>>>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], separator: u8) -> Self {
        Self { text, at: 0, line: 1, separator, csv: None }
    }

    /// For a text that is the end of a file.
    pub fn starting_on(self, line: usize) -> Self {
        Self { line, ..self }
    }

    /// The records that have something in them.
    pub fn filled(text: &'a [u8], separator: u8) -> impl Iterator<Item = Record<'a>> {
        Self::new(text, separator).filter(|record| !record.is_empty())
    }

    /// Reads a line that has a quote, a hash or a percent sign in it.
    fn unusual_record(&mut self) -> Record<'a> {
        let rest = &self.text[self.at..];
        let whole_line = &rest[..memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len())];
        let comment = memchr::memchr2_iter(b'#', b'%', whole_line)
            .find(|&at| self.starts_comment(whole_line, at));
        let content = &whole_line[..comment.unwrap_or(whole_line.len())];
        if self.separator != SPACES
            && content.contains(&b'"')
            && let Some(record) = self.quoted_record()
        {
            return record;
        }
        self.at += whole_line.len();
        Record::new(self.line, content, self.separator, comment.map(|at| &whole_line[at..]))
    }

    fn starts_comment(&self, line: &[u8], at: usize) -> bool {
        if line[at] == b'%' {
            let (before, after) = (line[..at].trim_ascii(), &line[at + 1..]);
            return if before.is_empty() {
                // `%time,a,b` is a header.
                self.separator == SPACES
                    || matches!(after, [b' ' | b'%', ..])
                    || !after.contains(&self.separator)
            } else {
                // In `5 %` and `sand %,clay %` it is a unit. A comment stands between cells and words.
                word::starts_like_number(before)
                    && line[at - 1].is_ascii_whitespace()
                    && !after.starts_with(b"\t")
                    && after.trim_ascii_start().first().is_some_and(u8::is_ascii_alphabetic)
            };
        }
        let names_a_column = self.separator != SPACES && line.get(at + 1) == Some(&self.separator);
        let is_a_cell = SPREADSHEET_ERRORS.iter().any(|error| line[at..].starts_with(error));
        (at == 0 || line[at - 1] == b' ') && !names_a_column && !is_a_cell
    }

    fn quoted_record(&mut self) -> Option<Record<'a>> {
        let csv = self.csv.get_or_insert_with(|| {
            let mut builder = csv::ReaderBuilder::new();
            // Each seek refills the buffer, so a small one is faster.
            builder
                .delimiter(self.separator)
                .has_headers(false)
                .flexible(true)
                .buffer_capacity(256);
            builder.from_reader(Cursor::new(self.text))
        });
        csv.seek_raw(SeekFrom::Start(self.at as u64), csv::Position::new()).ok()?;
        let mut fields = csv::ByteRecord::new();
        csv.read_byte_record(&mut fields).ok()?;
        let source = self.text.get(self.at..self.at + csv.position().byte() as usize)?;
        let source = source.strip_suffix(b"\n").unwrap_or(source);
        let source = source.strip_suffix(b"\r").unwrap_or(source);

        let text = Cow::Owned(fields.iter().collect::<Vec<_>>().join(&UNIT_SEPARATOR));
        let record = Record { line: self.line, text, separator: UNIT_SEPARATOR, comment: None };
        self.at += source.len();
        self.line += memchr::memchr_iter(b'\n', source).count();
        Some(record)
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Record<'a>> {
        while self.at < self.text.len() {
            let rest = &self.text[self.at..];
            let len = rest
                .iter()
                .position(|byte| matches!(byte, b'\r' | b'\n' | b'"' | b'#' | b'%'))
                .unwrap_or(rest.len());
            let record = if let Some(b'"' | b'#' | b'%') = rest.get(len) {
                self.unusual_record()
            } else {
                self.at += len;
                Record::new(self.line, &rest[..len], self.separator, None)
            };
            self.at += if self.text[self.at..].starts_with(b"\r\n") { 2 } else { 1 };
            self.line += 1;
            // A Markdown fence often comes along with a pasted table.
            let is_fence = record.text.starts_with(b"```");
            if !is_fence && (!record.is_blank() || record.comment.is_some()) {
                return Some(record);
            }
        }
        None
    }
}
