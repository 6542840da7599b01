//! Reads a picture or a text, either of which is one grid.

use super::error::FileError;
use super::options::Options;
use super::{digits, encoding, literal, metadata, octave, picture, raster, signature, table};
use crate::Grid;
use crate::checkpoint::{Meter, unwatched};

pub(super) fn read(
    bytes: &[u8],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Grid<'static>, FileError> {
    let mut checkpoint = unwatched;
    let meter = &mut Meter::new(&mut checkpoint);
    if bytes.starts_with(picture::MAGIC) {
        return picture::read(bytes, options, notes, meter);
    }
    signature::refuse_binary_formats(bytes)?;
    let text = encoding::decode(bytes);
    signature::refuse_text_formats(&text)?;
    read_text(&text, options, notes, meter)
}

fn read_text(
    text: &[u8],
    options: &Options,
    notes: &mut Vec<String>,
    meter: &mut Meter,
) -> Result<Grid<'static>, FileError> {
    metadata::refuse_scaling(text)?;
    metadata::refuse_block_comments(text)?;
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
