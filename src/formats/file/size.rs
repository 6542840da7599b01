//! The line with which contest input gives its size: `N M`, or only `N`.

use crate::Error;
use crate::formats::scanner::Place;
use crate::grid::count_cells;

/// The size that a grid claims to have.
#[derive(Clone, Copy)]
pub(super) struct Size {
    line: usize,
    pub rows: usize,
    pub cols: Option<usize>,
}

impl Size {
    pub fn parse<'a>(line: usize, fields: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        // An empty corner makes it a header.
        let mut fields = fields.peekable();
        fields.peek().filter(|first| !first.is_empty())?;
        let words = fields.flat_map(|field| field.split(u8::is_ascii_whitespace));
        let mut numbers = words
            .filter(|word| !word.is_empty())
            .map(|word| str::from_utf8(word).ok()?.parse().ok());
        match (numbers.next()?, numbers.next(), numbers.next()) {
            (Some(rows), None, _) => Some(Self { line, rows, cols: None }),
            (Some(rows), Some(cols @ Some(_)), None) => Some(Self { line, rows, cols }),
            _ => None,
        }
    }

    pub fn check_limit(self) -> Result<(), Error> {
        count_cells(self.rows, self.cols.unwrap_or(1))
            .map(drop)
            .map_err(|error| self.error(error.to_string()))
    }

    /// Compares it with what follows it.
    pub fn check(self, rows: usize, cols: Option<usize>) -> Result<(), Error> {
        let (what, expected, found) = match self.cols.zip(cols) {
            _ if self.rows != rows => ("rows", self.rows, rows),
            Some((expected, found)) if expected != found => ("columns", expected, found),
            _ => return Ok(()),
        };
        Err(self.error(format!("expected {expected} {what} after this size, but found {found}")))
    }

    fn error(self, cause: String) -> Error {
        Place { line: self.line, column: 0 }.error(cause)
    }
}
