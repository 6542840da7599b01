//! The lines of a text, for the readers that look at a header before any cell is read.

use crate::Error;
use crate::formats::scanner::{Place, quote};

/// A line that is not blank.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// From 1.
    pub number: usize,
    /// Where the line begins in the whole text.
    pub offset: usize,
    /// Without the blanks around it.
    pub text: &'a [u8],
}

impl<'a> Line<'a> {
    /// What follows the `#` or `%` of a line that is a comment.
    pub fn comment(&self) -> Option<&'a [u8]> {
        let marks = self.text.iter().take_while(|byte| b"#%".contains(byte)).count();
        (marks > 0).then(|| self.text[marks..].trim_ascii_start())
    }

    pub fn quoted(&self) -> String {
        quote(self.text)
    }

    /// The note that this line, which is a title or the like, was not read.
    pub fn dropped(&self, what: &str) -> String {
        format!("line {}: dropped the {what} {}", self.number, self.quoted())
    }

    pub fn error(&self, cause: impl Into<String>) -> Error {
        Place { line: self.number, column: 1 }.error(cause)
    }
}

/// The lines that are not blank. They end in LF, CRLF or CR.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = Line<'_>> + Clone {
    let mut offset = 0;
    let mut number = 0;
    let every_line = std::iter::from_fn(move || {
        let rest = text.get(offset..)?;
        let len = line_len(rest);
        number += 1;
        let line = Line { number, offset, text: rest[..len].trim_ascii() };
        offset += len + if rest[len..].starts_with(b"\r\n") { 2 } else { 1 };
        Some(line)
    });
    every_line.filter(|line| !line.text.is_empty())
}

/// The length of the first line, without its end.
#[inline(always)]
pub(super) fn line_len(text: &[u8]) -> usize {
    match text {
        // Most rows of a table have no comment, and setting up a search costs more than they do.
        [b'\r' | b'\n', ..] => 0,
        _ => memchr::memchr2(b'\r', b'\n', text).unwrap_or(text.len()),
    }
}

/// A comment or a Markdown fence. `#1#` is neither: in a maze it would be a row.
pub(super) fn is_remark(line: &[u8]) -> bool {
    matches!(line, [b'#' | b'%', b' ', ..] | [b'`', b'`', b'`', ..])
}

/// The lines that are neither blank nor remarks, from the last up.
pub(super) fn lines_from_end(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let every_line = text.rsplit(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    every_line.filter(|line| !line.is_empty() && !is_remark(line))
}
