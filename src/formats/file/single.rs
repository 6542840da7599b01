//! Reads a picture or a text, either of which is one grid.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::error::FileError;
use super::lines::lines;
use super::unread::Context;
use super::{digits, literal, metadata, octave, picture, raster, signature, table};
use crate::Grid;

/// Text as UTF-8, by its byte order mark. Without one it passes as it is, since the digits of
/// legacy encodings are ASCII.
pub(crate) fn decode(text: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(text)
}

/// `bytes` have been through [`decode`].
pub(super) fn read(bytes: &mut [u8], context: &mut Context) -> Result<Grid<'static>, FileError> {
    if bytes.starts_with(picture::MAGIC) {
        return picture::read(bytes, context);
    }
    if bytes.trim_ascii().is_empty() {
        return Err(FileError::Format("the input is empty".into()));
    }
    let options = context.options.clone();
    signature::refuse_binary_formats(bytes)?;
    // Skipped lines become blank ones, so that the others keep their numbers.
    let kept = lines(bytes).find(|line| line.number > options.skip_rows);
    let skipped = kept.map_or(bytes.len(), |line| line.offset);
    bytes[..skipped]
        .iter_mut()
        .filter(|byte| !b"\r\n".contains(byte))
        .for_each(|byte| *byte = b' ');
    // DOS programs end a file with Ctrl-Z.
    let text = bytes.strip_suffix(b"\x1a").unwrap_or(bytes);
    signature::refuse_text_formats(text)?;
    metadata::refuse_scaling(text)?;
    metadata::refuse_block_comments(text)?;
    if let Some(raster) = raster::find(text) {
        options.refuse_selection("a raster", true)?;
        return Ok(raster.read(context)?);
    }
    let grid = if let Some(grid) = octave::read(text, context)? {
        grid
    } else if let Some(literal) = literal::find(text, &mut context.meter)? {
        options.refuse_selection("a list", true)?;
        literal.read(context)?
    } else {
        let grid = match options.digits {
            Some(true) => digits::read(text, context)?,
            Some(false) => table::read(text, context)?,
            None => digits::check(text, table::read(text, context))?,
        };
        if options.index.is_none() && options.columns.is_none() {
            metadata::refuse_totals(text, &grid)?;
        }
        grid
    };
    metadata::check_missing_value(text, &grid)?;
    Ok(grid)
}
