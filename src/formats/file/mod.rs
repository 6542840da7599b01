//! Reads the grids of a file, whose format is told from its content.
//!
//! What is dropped is reported in a note. A file that could be read in two ways is refused, with
//! the flag for each. A format with a header of its own is known by that header, and never reaches
//! the table reader.

mod decimal;
mod digits;
mod error;
mod limits;
mod lines;
mod literal;
mod matlab;
mod metadata;
mod npy;
mod npz;
mod octave;
mod options;
mod picture;
mod raster;
mod signature;
mod single;
mod size;
mod split;
mod stack;
mod table;
mod unread;
mod wall;
mod word;

pub(crate) use self::error::FileError;
pub(crate) use self::limits::{Limit, ReadLimits};
pub(crate) use self::options::{Channel, Columns, Decimal, Options};
pub(crate) use self::single::decode;
pub(crate) use self::split::{OpenInput, split};
pub(crate) use self::unread::{Parts, Reading, Unread};
pub(crate) use super::number::Value;

/// Reads the value of `--wall` as a cell is read, so that it matches cells past 2^53 too.
pub(crate) fn parse_wall(word: &str) -> Result<Value, String> {
    word::parse(word.as_bytes()).map_err(|fault| format!("it {fault}"))
}

#[cfg(test)]
mod tests;
