//! Reads a picture or a text, either of which is one grid.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::error::FileError;
use super::unread::Context;
use super::{digits, literal, metadata, octave, picture, raster, signature, table};
use crate::Grid;

/// Text as UTF-8, by its byte order mark. Without one it passes as it is, since the digits of
/// legacy encodings are ASCII.
pub(crate) fn decode(text: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(text)
}

/// `bytes` have been through [`decode`].
pub(super) fn read(bytes: &[u8], context: &mut Context) -> Result<Grid<'static>, FileError> {
    if bytes.starts_with(picture::MAGIC) {
        return picture::read(bytes, context);
    }
    signature::refuse_binary_formats(bytes)?;
    signature::refuse_text_formats(bytes)?;
    // DOS programs end a file with Ctrl-Z.
    let text = bytes.strip_suffix(b"\x1a").unwrap_or(bytes);
    metadata::refuse_scaling(text)?;
    metadata::refuse_block_comments(text)?;
    let Context { options, notes, meter } = context;
    if let Some(raster) = raster::find(text) {
        return Ok(raster.read(options, notes, meter)?);
    }
    let grid = if let Some(variable) = octave::find(text)? {
        variable.read(options, notes, meter)?
    } else if let Some(literal) = literal::find(text, meter)? {
        literal.read(context)?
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
