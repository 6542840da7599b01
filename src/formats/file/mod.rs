//! Reads a grid from the bytes of a file, whose format is told from its content.
//!
//! A guess is either safe or reported in a note. Where two readings are likely, the file is
//! refused, with the flag that settles it.

mod encoding;
mod literal;
mod long_double;
mod npy;
mod picture;
mod table;
mod word;

pub(crate) use super::number::Value;
use crate::checkpoint::{Meter, unwatched};
use crate::{Error, Grid};

/// What the user has settled about a file. The default settles nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    pub wall: Option<Value>,
    /// Whether a table's first line is something other than data.
    pub header: Option<bool>,
    /// Whether a table's first column is something other than data.
    pub index: Option<bool>,
    pub decimal: Option<Decimal>,
    pub channel: Option<Channel>,
    /// A table starts with its size, as in a contest.
    pub judge: bool,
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

/// A file's grid, and what the user should know of how it was read.
#[derive(Debug)]
pub(crate) struct Reading {
    pub grid: Grid<'static>,
    pub notes: Vec<String>,
}

/// Why a file was refused. Text from the file is escaped.
#[derive(Debug, thiserror::Error)]
pub(crate) enum FileError {
    #[error(transparent)]
    Grid(#[from] Error),
    #[error("{0}")]
    Format(String),
}

/// Reads any bytes, in time and memory linear in them and in the cells.
pub(crate) fn read(bytes: &[u8], options: &Options) -> Result<Reading, FileError> {
    let mut checkpoint = unwatched;
    let meter = &mut Meter::new(&mut checkpoint);
    let mut notes = Vec::new();
    let grid = if bytes.starts_with(npy::MAGIC) {
        npy::read(bytes, options.wall, &mut notes, meter)?
    } else if bytes.starts_with(picture::MAGIC) {
        picture::read(bytes, options, &mut notes, meter)?
    } else {
        let text = encoding::decode(bytes)?;
        match literal::find(&text, meter)? {
            Some(literal) => literal.read(options.wall, meter)?,
            None => table::read(&text, options, &mut notes, meter)?,
        }
    };
    notes.extend(options.wall.and_then(|wall| missed_wall(&grid, wall.to_f64())));
    Ok(Reading { grid, notes })
}

/// Reads the value of `--wall` as a cell is read, so that it matches cells past 2^53 too.
pub(crate) fn parse_wall(word: &str) -> Result<Value, String> {
    word::parse(word.as_bytes()).map_err(|fault| format!("it {fault}"))
}

/// Data that was once float32 holds a rounded copy of its wall value, which equals nothing.
fn missed_wall(grid: &Grid, wall: f64) -> Option<String> {
    let rounded = f64::from(wall as f32);
    let occurs = || {
        (0..grid.rows()).any(|row| (0..grid.cols()).any(|col| grid.get(row, col) == Some(rounded)))
    };
    (rounded != wall && rounded.is_normal() && occurs()).then(|| {
        format!("cells of {rounded:?} are close to the wall value, but are not walls; --wall={rounded:?} makes them so")
    })
}

#[cfg(test)]
mod tests;
