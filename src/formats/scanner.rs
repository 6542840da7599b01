//! Walks through text, and knows the line and column for messages.

use super::number::{self, MAX_NUMBER_BYTES, Value};
use crate::Error;
use crate::checkpoint::Meter;

/// Reads the word of one cell. The error completes a sentence about the word.
pub(super) type ReadWord = fn(&[u8]) -> Result<Value, &'static str>;

/// A line and a column of text, both from 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub line: usize,
    pub column: usize,
}

impl Place {
    #[cold]
    pub fn error(self, cause: impl Into<String>) -> Error {
        Error::Text { line: self.line, column: self.column, cause: cause.into() }
    }
}

/// A position in text that may be invalid UTF-8. Lines end in LF, CRLF or CR.
#[derive(Clone)]
pub(super) struct Scanner<'a> {
    rest: &'a [u8],
    line: usize,
    /// The length of `rest` where the line began.
    line_start: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text, line: 1, line_start: text.len() }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    pub fn place(&self) -> Place {
        Place { line: self.line, column: self.line_start - self.rest.len() + 1 }
    }

    #[inline(always)]
    pub fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    /// Passes `len` bytes of the current line.
    #[inline(always)]
    pub fn advance(&mut self, len: usize) {
        self.rest = &self.rest[len..];
    }

    /// Passes `byte`, if it is next.
    #[inline(always)]
    pub fn take(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.advance(1);
        }
        found
    }

    /// Passes the end of a line, if it is next.
    #[inline(always)]
    pub fn take_line_end(&mut self) -> bool {
        let found = self.take(b'\r') | self.take(b'\n');
        if found {
            self.line += 1;
            self.line_start = self.rest.len();
        }
        found
    }

    /// Passes spaces and tabs.
    #[inline(always)]
    pub fn skip_blanks(&mut self, meter: &mut Meter) -> Result<(), Error> {
        while let Some(b' ' | b'\t') = self.peek() {
            self.advance(1);
            meter.tick(2)?;
        }
        Ok(())
    }

    /// Passes spaces, tabs and ends of lines.
    #[inline(always)]
    pub fn skip_space(&mut self, meter: &mut Meter) -> Result<(), Error> {
        loop {
            self.skip_blanks(meter)?;
            if !self.take_line_end() {
                return Ok(());
            }
            meter.tick(4)?;
        }
    }

    /// Reads the cell that starts here.
    #[inline(always)]
    pub fn value(&mut self, read_word: ReadWord, meter: &mut Meter) -> Result<Value, Error> {
        let (value, len) = match number::leading_integer(self.rest) {
            Some((whole, len)) if self.rest.get(len).is_none_or(|&next| ends_word(next)) => {
                (Value::Whole(whole), len)
            }
            _ => self.spelled_value(read_word)?,
        };
        self.advance(len);
        meter.tick(8 + 4 * len)?;
        Ok(value)
    }

    fn spelled_value(&self, read_word: ReadWord) -> Result<(Value, usize), Error> {
        let word = self.word();
        if word.is_empty() {
            return Err(self.expected("a number or a wall (x or nan)"));
        }
        let value = read_word(word)
            .map_err(|fault| self.place().error(format!("{} {fault}", quote(word))))?;
        Ok((value, word.len()))
    }

    /// The word that starts here, cut off once it is too long for a number.
    pub fn word(&self) -> &'a [u8] {
        let window = &self.rest[..self.rest.len().min(MAX_NUMBER_BYTES + 1)];
        &window[..window.iter().position(|&byte| ends_word(byte)).unwrap_or(window.len())]
    }

    /// The error for finding something other than `wanted` here.
    #[cold]
    pub fn expected(&self, wanted: &str) -> Error {
        let found = match self.peek() {
            None => "the end of the text".to_owned(),
            Some(b'\r' | b'\n') => "the end of the line".to_owned(),
            Some(_) => quote(&self.rest[..self.word().len().max(1)]),
        };
        self.place().error(format!("expected {wanted}, but found {found}"))
    }
}

/// Written without branches, so that counting words runs on vectors.
#[inline(always)]
pub(super) fn ends_word(byte: u8) -> bool {
    // A brace differs from its bracket in one bit.
    let as_brace = byte | 0x20;
    (byte <= b' ') | (byte == b',') | (byte == b';') | (as_brace == b'{') | (as_brace == b'}')
}

/// The start of `text` in quotes, escaped so that it is safe on a terminal and in a header.
pub(super) fn quote(text: &[u8]) -> String {
    const MAX_QUOTED_BYTES: usize = 30;
    let mut quoted = String::new();
    // Four bytes more show that there is more, even after a character that is cut in two.
    for character in String::from_utf8_lossy(&text[..text.len().min(MAX_QUOTED_BYTES + 4)]).chars()
    {
        let len_before = quoted.len();
        match character {
            '\'' => quoted.push(character),
            _ => quoted.extend(character.escape_debug()),
        }
        if quoted.len() > MAX_QUOTED_BYTES {
            return format!("\"{}\"...", &quoted[..len_before]);
        }
    }
    format!("\"{quoted}\"")
}
