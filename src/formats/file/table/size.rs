//! The line with which contest input gives its size: `N M`, or only `N`.

use crate::formats::scanner::Place;
use crate::{Error, Grid};

/// The size that a grid claims to have.
#[derive(Clone, Copy)]
pub(in crate::formats::file) struct Size {
    pub line: usize,
    pub rows: usize,
    pub cols: Option<usize>,
}

impl Size {
    pub fn parse<'a>(line: usize, words: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let mut numbers = words
            .filter(|word| !word.is_empty())
            .map(|word| str::from_utf8(word).ok()?.parse().ok());
        match (numbers.next()?, numbers.next(), numbers.next()) {
            (Some(rows), None, _) => Some(Self { line, rows, cols: None }),
            (Some(rows), Some(cols @ Some(_)), None) => Some(Self { line, rows, cols }),
            _ => None,
        }
    }

    pub fn check(self, grid: &Grid) -> Result<(), Error> {
        let (what, expected, found) = match self.cols {
            _ if self.rows != grid.rows() => ("rows", self.rows, grid.rows()),
            Some(cols) if cols != grid.cols() => ("columns", cols, grid.cols()),
            _ => return Ok(()),
        };
        let cause = format!("expected {expected} {what} after this size, but found {found}");
        Err(Place { line: self.line, column: 1 }.error(cause))
    }
}
