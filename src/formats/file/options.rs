//! What the user has settled about a file.

use std::ops::{Range, RangeInclusive};
use std::str::FromStr;

use super::error::FileError;
use super::limits::ReadLimits;
use crate::formats::cells::Walls;
use crate::formats::number::Value;

/// What the user has settled about a file. The default settles nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub wall: Option<Value>,
    /// Whether NaN stays NaN, for an alignment to refuse.
    pub keeps_nan: bool,
    /// The lines at the start of a text that are not read.
    pub skip_rows: usize,
    pub columns: Option<Columns>,
    /// Whether a table's first line is something other than data.
    pub header: Option<bool>,
    /// Whether a table's first column is something other than data.
    pub index: Option<bool>,
    /// Whether each character of a line is a cell.
    pub digits: Option<bool>,
    pub decimal: Option<Decimal>,
    pub channel: Option<Channel>,
    /// A table starts with its size, as in a contest.
    pub judge: bool,
    pub limits: ReadLimits,
}

impl Options {
    pub(super) fn walls(&self) -> Walls {
        Walls { value: self.wall, keeps_nan: self.keeps_nan }
    }

    /// Whether `--columns` lets this column be one of cells.
    #[inline(always)]
    pub(super) fn has_column(&self, column: usize) -> bool {
        self.columns.as_ref().is_none_or(|list| list.0.iter().any(|range| range.contains(&column)))
    }

    /// Refuses the flags that would leave nothing out of `what`, which has no such columns.
    pub(super) fn refuse_selection(&self, what: &str, has_lines: bool) -> Result<(), FileError> {
        match self {
            Self { columns: Some(_), .. } => {
                Err(FileError::unreadable(what, "--columns is for tables"))
            }
            Self { skip_rows: 1.., .. } if !has_lines => {
                Err(FileError::unreadable(what, "--skip-rows is for text"))
            }
            _ => Ok(()),
        }
    }
}

/// The columns of a table that are cells, in rising order. An open range ends at `usize::MAX`.
#[derive(Clone, Debug)]
pub(crate) struct Columns(Vec<RangeInclusive<usize>>);

impl Columns {
    /// From the first to the last of them, in a table of `width` columns.
    pub(super) fn span(&self, width: usize) -> Range<usize> {
        let first = &self.0[0];
        let last = &self.0[self.0.len() - 1];
        let end = last.end().checked_add(1).unwrap_or(width.max(last.start().saturating_add(1)));
        *first.start()..end
    }
}

impl FromStr for Columns {
    type Err = &'static str;

    fn from_str(list: &str) -> Result<Self, Self::Err> {
        let range = |item: &str| {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            let last = if last.is_empty() { usize::MAX } else { last.parse().ok()? };
            Some(first.parse().ok()?..=last).filter(|range| !range.is_empty())
        };
        let ranges: Option<Vec<_>> = list.split(',').map(str::trim).map(range).collect();
        let ranges =
            ranges.ok_or("expected columns counted from 0, such as 2, 2-5, 2- or 0,3-4")?;
        match ranges.is_sorted_by(|a, b| a.end() < b.start()) {
            true => Ok(Self(ranges)),
            false => Err("name each column once, from left to right"),
        }
    }
}

/// The mark before the fraction of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Decimal {
    Point,
    Comma,
}

/// What to read of a colour picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Channel {
    Red,
    Green,
    Blue,
    Luma,
}
