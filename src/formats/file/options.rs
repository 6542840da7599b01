//! What the user has settled about a file.

use crate::formats::number::Value;

/// What the user has settled about a file. The default settles nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    pub wall: Option<Value>,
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
    /// The most bytes that a grid may take where it is solved. `None` sets no limit.
    pub largest_grid: Option<usize>,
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
