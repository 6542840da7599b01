//! Cuts a table into records and fields, sets comments aside, and passes over blank lines.

use crate::Error;
use crate::formats::file::lines::line_len;
use crate::formats::file::options::Decimal;
use crate::formats::file::size::Size;
use crate::formats::file::word;
use crate::formats::number::{self, Value};
use crate::formats::scanner::{Place, quote};

/// The records from which a table's form is told.
const HEAD_RECORDS: usize = 64;
/// As a separator, a space stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';

/// One line of a table, or several if a quoted field spans them.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub line: usize,
    /// The line without its comment.
    pub text: &'a [u8],
    pub separator: u8,
    /// The rest of the line, from its `#` or `%` on.
    pub comment: &'a [u8],
}

impl<'a> Record<'a> {
    /// The fields, without blanks or quotes around them.
    #[inline(always)]
    pub fn fields(&self) -> Fields<'a> {
        Fields { rest: Some(self.text), separator: self.separator }
    }

    /// The fields up to the last that is not empty.
    pub fn width(&self) -> usize {
        let filled = self.fields().zip(1..).filter(|(field, _)| !field.is_empty());
        filled.last().map_or(0, |(_, width)| width)
    }

    /// Whether it has nothing but separators, as an empty row of a spreadsheet does.
    pub fn is_empty(&self) -> bool {
        self.fields().all(<[u8]>::is_empty)
    }

    /// Whether it has not even a separator or a quote, outside its comment.
    pub fn is_blank(&self) -> bool {
        self.text.iter().all(|&byte| byte == b' ' || (byte == b'\t' && self.separator != b'\t'))
    }

    /// Whether it is a ruled line. `--` is also a wall, so those need wider gaps between them.
    pub fn is_rule(&self) -> bool {
        let is_wide = self.separator == b'|' || self.text.windows(3).any(|gap| gap == b"-  ");
        self.text.iter().all(|byte| b"-=_+:| \t".contains(byte))
            && self.text.iter().any(|byte| b"-=_".contains(byte))
            && (is_wide || self.fields().any(|field| field != b"--"))
    }

    /// Whether it may name all of `width` columns but an index, as R writes a header.
    pub fn lacks_corner(&self, width: usize) -> bool {
        // A title has spaces in it, and none in front.
        let is_set_off = match self.separator {
            SPACES => self.text.starts_with(b" "),
            _ => !self.text.contains(&b' '),
        };
        (is_set_off || self.text.starts_with(b"\"")) && width > 2 && self.width() + 1 == width
    }

    /// The record as a contest's `N` or `N M`.
    pub fn size(&self) -> Option<Size> {
        Size::parse(self.line, self.fields()).filter(|_| self.fields().next() != Some(b""))
    }

    pub fn quoted(&self) -> String {
        quote(self.text.trim_ascii())
    }

    pub fn error(&self, column: usize, cause: impl Into<String>) -> Error {
        Place { line: self.line, column }.error(cause)
    }
}

pub(super) struct Fields<'a> {
    rest: Option<&'a [u8]>,
    separator: u8,
}

impl Fields<'_> {
    /// Reads the next field in one pass, if it is a bare number as most cells are.
    #[inline(always)]
    pub fn next_number(&mut self, decimal: Decimal) -> Option<Value> {
        let text = self.rest?;
        let ends_at = |len| text.get(len).is_none_or(|&next: &u8| next == self.separator);
        let (value, len) = match number::leading_integer(text) {
            Some((whole, len)) if ends_at(len) => (Value::Whole(whole), len),
            _ if decimal == Decimal::Comma => return None,
            _ => number::leading_real(text).filter(|&(_, len)| ends_at(len))?,
        };
        self.rest = text.get(len + 1..);
        Some(value)
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        let separator = self.separator;
        let twin = if separator == SPACES { b'\t' } else { separator };
        let mut text = self.rest?;
        while let [blank @ (b' ' | b'\t'), after @ ..] = text
            && (*blank == b' ' || separator != b'\t')
        {
            text = after;
        }
        let mut len = quoted_len(text).unwrap_or(0);
        while len < text.len() && text[len] != separator && text[len] != twin {
            len += 1;
        }
        self.rest = text.get(len + 1..);
        (len > 0 || separator != SPACES).then(|| trim(&text[..len]))
    }
}

/// The length of the quotation that `text` starts with, if one does and a field can end after it.
#[inline(always)]
fn quoted_len(text: &[u8]) -> Option<usize> {
    let mut rest = text.strip_prefix(b"\"")?;
    loop {
        rest = &rest[rest.iter().position(|&byte| byte == b'"')? + 1..];
        match rest {
            [b'"', after @ ..] => rest = after,
            [] | [..=b' ' | b',' | b';' | b'|', ..] => return Some(text.len() - rest.len()),
            _ => return None,
        }
    }
}

#[inline(always)]
fn trim(mut field: &[u8]) -> &[u8] {
    if matches!(field, [b'-'..=b'9', .., b'0'..=b'9'] | [b'0'..=b'9']) {
        return field;
    }
    // Tables copied from web pages are padded with no-break spaces.
    while let [0xc2, 0xa0, rest @ ..] | [rest @ .., 0xc2, 0xa0] = field.trim_ascii() {
        field = rest;
    }
    match field.trim_ascii() {
        [b'"', quoted @ .., b'"'] => quoted.trim_ascii(),
        bare => bare,
    }
}

/// The first records that have something in them.
pub(super) fn head(text: &[u8], separator: u8) -> impl Iterator<Item = Record<'_>> {
    records(text, separator, 1).filter(|record| !record.is_empty()).take(HEAD_RECORDS)
}

/// The records of `text`, which starts on `line`. A comment on a line of its own is one too.
pub(super) fn records(
    mut text: &[u8],
    separator: u8,
    mut line: usize,
) -> impl Iterator<Item = Record<'_>> {
    let every_line = std::iter::from_fn(
        #[inline(always)]
        move || {
            let mut record = Record {
                line,
                text: Some(text).filter(|text| !text.is_empty())?,
                separator,
                comment: &[],
            };
            let mut len = 0;
            loop {
                let is_mark = |byte: &u8| matches!(byte, b'\r' | b'\n' | b'"' | b'#' | b'%');
                len += text[len..].iter().position(is_mark).unwrap_or(text.len() - len);
                let (before, rest) = text.split_at(len);
                match rest {
                    [b'"', ..]
                        if before.last().is_none_or(|&last| last <= b' ' || last == separator) =>
                    {
                        let quotation = &rest[..quoted_len(rest).unwrap_or(1)];
                        line += quotation.iter().filter(|&&byte| byte == b'\n').count();
                        len += quotation.len();
                    }
                    [b'#' | b'%', ..] if starts_comment(before, rest, separator) => {
                        record.comment = &rest[..line_len(rest)];
                        break;
                    }
                    [b'"' | b'#' | b'%', ..] => len += 1,
                    _ => break,
                }
            }
            record.text = unframed(&text[..len], separator);
            let end = &text[len + record.comment.len()..];
            text = end.strip_prefix(b"\r\n").or(end.get(1..)).unwrap_or_default();
            line += 1;
            Some(record)
        },
    );
    // A Markdown fence often comes along with a pasted table.
    every_line.filter(|record| {
        !(record.text.starts_with(b"```") || (record.is_blank() && record.comment.is_empty()))
    })
}

/// Takes off what frames a row: Markdown's outer pipes, and MATLAB's closing semicolon.
#[inline(always)]
fn unframed(text: &[u8], separator: u8) -> &[u8] {
    match (separator, text.trim_ascii()) {
        (b'|', [b'|', row @ .., b'|']) => row,
        (SPACES | b'\t', [_, .., b';']) => &text[..text.trim_ascii_end().len() - 1],
        // With one comma, `1,5;` is more likely one number.
        (b',', [row @ .., b';']) if memchr::memchr_iter(b',', row).nth(1).is_some() => row,
        _ => text,
    }
}

/// Whether the `#` or `%` that `rest` starts with begins a comment.
fn starts_comment(before: &[u8], rest: &[u8], separator: u8) -> bool {
    let is_first = before.iter().all(|&byte| byte == b' ');
    let names_columns = separator != SPACES && rest.get(1) == Some(&separator);
    match rest {
        _ if names_columns || rest.starts_with(b"#N/A") => false,
        // Between other separators, `Lot #4` is one field.
        [b'#', after @ ..] => {
            is_first || (before.ends_with(b" ") && (separator == SPACES || after.starts_with(b" ")))
        }
        // `%time,a,b` is a header.
        [_, b' ' | b'%', ..] if is_first => true,
        _ if is_first => separator == SPACES || !rest[..line_len(rest)].contains(&separator),
        // In `5 %` and `sand %,clay %` it is a unit. A comment stands between cells and words.
        [_, b' ', letter, ..] | [_, letter, ..] => {
            letter.is_ascii_alphabetic()
                && before.ends_with(b" ")
                && word::starts_like_number(before.trim_ascii())
        }
        _ => false,
    }
}
