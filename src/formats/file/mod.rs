//! Reads a grid from the bytes of a file, whose format is told from its content.
//!
//! A guess is either safe or reported in a note. Where two readings are likely, the file is
//! refused, with the flag that settles it. A format with a header of its own is known by that
//! header, and never reaches the guesses of the table reader.

mod digits;
mod encoding;
mod error;
mod lines;
mod literal;
mod long_double;
mod matlab;
mod metadata;
mod npy;
mod octave;
mod options;
mod picture;
mod raster;
mod signature;
mod table;
mod unwind;
mod wall;
mod word;

pub(crate) use self::error::FileError;
pub(crate) use self::options::{Channel, Decimal, Options};
pub(crate) use super::number::Value;
use crate::Grid;
use crate::checkpoint::{Meter, unwatched};

/// A file's grid, and what the user should know of how it was read.
#[derive(Debug)]
pub(crate) struct Reading {
    pub grid: Grid<'static>,
    pub notes: Vec<String>,
}

/// Reads any bytes, in time and memory linear in them and in the cells. It never panics.
pub(crate) fn read(bytes: &[u8], options: &Options) -> Result<Reading, FileError> {
    unwind::catch(|| read_uncaught(bytes, options))
}

/// [`read`], but a panic gets through, so that a fuzzer can find it.
pub(crate) fn read_uncaught(bytes: &[u8], options: &Options) -> Result<Reading, FileError> {
    let mut checkpoint = unwatched;
    let meter = &mut Meter::new(&mut checkpoint);
    let mut notes = Vec::new();
    let grid = if bytes.starts_with(npy::MAGIC) {
        npy::read(bytes, options.wall, &mut notes, meter)?
    } else if bytes.starts_with(picture::MAGIC) {
        picture::read(bytes, options, &mut notes, meter)?
    } else {
        signature::refuse_binary_formats(bytes)?;
        let text = encoding::decode(bytes);
        signature::refuse_text_formats(&text)?;
        read_text(&text, options, &mut notes, meter)?
    };
    notes.extend(options.wall.and_then(|wall| wall::near_miss(&grid, wall.to_f64())));
    Ok(Reading { grid, notes })
}

fn read_text(
    text: &[u8],
    options: &Options,
    notes: &mut Vec<String>,
    meter: &mut Meter,
) -> Result<Grid<'static>, FileError> {
    metadata::refuse_scaling(text)?;
    if let Some(raster) = raster::find(text) {
        return Ok(raster.read(options, notes, meter)?);
    }
    let grid = if let Some(variable) = octave::find(text)? {
        variable.read(options, notes, meter)?
    } else if let Some(literal) = literal::find(text, meter)? {
        literal.read(options.wall, notes, meter)?
    } else {
        match options.digits {
            Some(true) => digits::read(text, options, notes, meter)?,
            Some(false) => table::read(text, options, notes, meter)?,
            None => digits::check(text, table::read(text, options, notes, meter), notes)?,
        }
    };
    metadata::check_missing_value(text, &grid)?;
    Ok(grid)
}

/// Reads the value of `--wall` as a cell is read, so that it matches cells past 2^53 too.
pub(crate) fn parse_wall(word: &str) -> Result<Value, String> {
    word::parse(word.as_bytes()).map_err(|fault| format!("it {fault}"))
}

#[cfg(test)]
mod tests;
