//! Cuts a table into records and fields, sets comments aside, and passes over blank lines.

use crate::Error;
use crate::formats::file::lines::line_len;
use crate::formats::file::word::starts_like_number;
use crate::formats::scanner::Place;

/// As a separator, a space stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';

/// One line of a table, or several if a quoted field spans them.
#[derive(Clone, Copy)]
pub(in crate::formats::file) struct Record<'a> {
    pub line: usize,
    /// The line without its comment.
    pub text: &'a [u8],
    pub separator: u8,
    /// The rest of the line, from its `#` or `%` on.
    pub comment: &'a [u8],
}

impl<'a> Record<'a> {
    /// The fields, without blanks or quotes around them.
    pub fn fields(self) -> impl Iterator<Item = &'a [u8]> {
        let Self { separator, .. } = self;
        let twin = if separator == SPACES { b'\t' } else { separator };
        let mut rest = Some(self.text);
        std::iter::from_fn(move || {
            let text = &rest?[rest?.iter().take_while(|&&byte| self.is_padding(byte)).count()..];
            let mut len = quoted_len(text).unwrap_or(0);
            len +=
                text[len..].iter().take_while(|&&byte| byte != separator && byte != twin).count();
            rest = text.get(len + 1..);
            (len > 0 || separator != SPACES).then(|| trim(&text[..len]))
        })
    }

    fn is_padding(&self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self.separator != b'\t')
    }

    /// The fields up to the last that is not empty. An empty row of a spreadsheet has none.
    pub fn width(&self) -> usize {
        let filled = self.fields().zip(1..).filter(|(field, _)| !field.is_empty());
        filled.last().map_or(0, |(_, width)| width)
    }

    /// Whether it has not even a separator or a quote, outside its comment.
    #[inline(always)]
    pub fn is_blank(&self) -> bool {
        self.text.iter().all(|&byte| self.is_padding(byte))
    }

    /// Whether it is a ruled line. `--` is also a wall, so those need wider gaps between them.
    pub fn is_rule(&self) -> bool {
        let is_wide = || self.separator == b'|' || self.text.windows(3).any(|gap| gap == b"-  ");
        self.text.iter().all(|byte| b"-=_+:| \t".contains(byte))
            && self.text.iter().any(|byte| b"-=_".contains(byte))
            && (is_wide() || self.fields().any(|field| field != b"--"))
    }

    /// Whether it may name all of `width` columns but an index, as R writes a header.
    pub fn lacks_corner(&self, width: usize) -> bool {
        // A title has spaces in it, and none in front.
        let has_no_spaces = self.separator != SPACES && !self.text.contains(&b' ');
        let is_set_off = has_no_spaces || matches!(self.text, [b' ' | b'"', ..]);
        is_set_off && width > 2 && self.width() + 1 == width
    }

    pub fn error(&self, column: usize, cause: impl Into<String>) -> Error {
        Place { line: self.line, column }.error(cause)
    }
}

/// The length of the quotation that `text` starts with, if one does and a field can end after it.
fn quoted_len(text: &[u8]) -> Option<usize> {
    let ends = (2..).zip(text.strip_prefix(b"\"")?).filter(|&(_, &byte)| byte == b'"');
    // A quote within it is doubled.
    let (len, _) = ends.step_by(2).find(|&(len, _)| text.get(len) != Some(&b'"'))?;
    matches!(text.get(len), None | Some(..=b' ' | b',' | b';' | b'|')).then_some(len)
}

fn trim(field: &[u8]) -> &[u8] {
    let mut field = field.trim_ascii();
    // Tables copied from web pages are padded with no-break spaces.
    while let [0xc2, 0xa0, rest @ ..] | [rest @ .., 0xc2, 0xa0] = field {
        field = rest.trim_ascii();
    }
    if let [b'"', quoted @ .., b'"'] = field { quoted.trim_ascii() } else { field }
}

/// The first records that have something in them, from which a table's form is told.
pub(super) fn head(text: &[u8], separator: u8) -> impl Iterator<Item = Record<'_>> {
    records(text, separator).filter(|record| record.fields().any(|field| field != b"")).take(64)
}

/// A comment on a line of its own is a record too. A Markdown fence is none.
pub(in crate::formats::file) fn records(
    mut text: &[u8],
    separator: u8,
) -> impl Iterator<Item = Record<'_>> {
    let mut next_line = 1;
    let every_line = std::iter::from_fn(move || {
        let line = (!text.is_empty()).then_some(next_line)?;
        let (row, rest) = text.split_at(row_len(text, separator, &mut next_line));
        let (comment, end) = rest.split_at(line_len(rest));
        text = end.strip_prefix(b"\r\n").or(end.get(1..)).unwrap_or_default();
        next_line += 1;
        Some(Record { line, text: unframed(row, separator), separator, comment })
    });
    every_line.filter(|row| !(row.text.starts_with(b"```") || row.is_blank() && row.comment == b""))
}

/// Up to the end of the first line, or its comment. Lines that end within quotes are counted.
#[inline(always)]
fn row_len(text: &[u8], separator: u8, line: &mut usize) -> usize {
    let mut len = 0;
    loop {
        let is_plain = |byte: &&u8| !matches!(byte, b'\r' | b'\n' | b'"' | b'#' | b'%');
        len += text[len..].iter().take_while(is_plain).count();
        match text.split_at(len) {
            (before, rest @ [b'"', ..]) => {
                let opens = before.last().is_none_or(|&last| last <= b' ' || last == separator);
                let quotation = &rest[..opens.then(|| quoted_len(rest)).flatten().unwrap_or(1)];
                *line += quotation.iter().filter(|&&byte| byte == b'\n').count();
                len += quotation.len();
            }
            (before, rest @ [b'#' | b'%', ..]) if !is_comment(before, rest, separator) => len += 1,
            _ => return len,
        }
    }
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
fn is_comment(before: &[u8], rest: &[u8], separator: u8) -> bool {
    let starts = |next: u8| rest.get(1) == Some(&next);
    let has_fields = || separator != SPACES && rest[..line_len(rest)].contains(&separator);
    let start = before[..before.len().min(64)].trim_ascii();
    match (rest[0], rest[1..].iter().find(|&&byte| byte != b' ')) {
        _ if (separator != SPACES && starts(separator)) || rest.starts_with(b"#N/A") => false,
        // `%time,a,b` is a header.
        (b'%', _) if before.is_empty() && !starts(b' ') && !starts(b'%') => !has_fields(),
        _ if before.iter().rev().all(|&byte| byte == b' ') => true,
        _ if !before.ends_with(b" ") => false,
        // Between other separators, `Lot #4` is one field.
        (b'#', _) => separator == SPACES || starts(b' '),
        // In `5 %` and `sand %` it is a unit. A comment stands between cells and words.
        (_, next) => next.is_some_and(u8::is_ascii_alphabetic) && starts_like_number(start),
    }
}
