//! Reads NumPy's `.npy` files.

mod dtype;
mod header;
mod in_place;
mod narrowing;

use std::io::{ErrorKind, Read};

use self::dtype::Dtype;
pub(super) use self::header::{Header, MAGIC};
use super::error::FileError;
use super::unread::Context;
use crate::checkpoint::{Meter, unwatched};
use crate::formats::cells::{CellBuilder, Walls};
use crate::{Error, Grid};

/// The data of the array's next grid.
pub(super) fn read_data(file: &mut dyn Read, header: Header) -> Result<Vec<u8>, FileError> {
    read_narrowed(file, header, false).map(|(_, data)| data)
}

/// The same, with the header that describes it. That is another if it `may_narrow` the cells, and did.
fn read_narrowed(
    file: &mut dyn Read,
    header: Header,
    may_narrow: bool,
) -> Result<(Header, Vec<u8>), FileError> {
    let len = header.grid_bytes();
    // Pages that are never touched take no memory.
    let mut data = Meter::new(&mut unwatched).with_capacity(len)?;
    let ended_early = || FileError::Format("the file ends within its array".into());
    if may_narrow {
        match narrowing::read(file, header, &mut data) {
            Ok(Some(cells)) => return Ok((Header { dtype: Dtype::of(cells), ..header }, data)),
            Ok(None) => {}
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Err(ended_early()),
            Err(error) => return Err(error.into()),
        }
    }
    file.take((len - data.len()) as u64).read_to_end(&mut data)?;
    if data.len() < len {
        return Err(ended_early());
    }
    Ok((header, data))
}

/// Reads an array that is one grid.
pub(super) fn read_grid(
    mut file: impl Read,
    header: Header,
    context: &mut Context,
) -> Result<Grid<'static>, FileError> {
    // A wall is compared as the file's type has it.
    let (header, data) = read_narrowed(&mut file, header, context.options.wall.is_none())?;
    drop(file);
    into_grid(header, data, context)
}

/// `data` is that of one grid.
pub(super) fn into_grid(
    header: Header,
    mut data: Vec<u8>,
    context: &mut Context,
) -> Result<Grid<'static>, FileError> {
    context.options.refuse_selection("an array", false)?;
    context.meter.hold(data.len()).map_err(Error::from)?;
    if header.dtype.code == "b1" {
        data.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    } else if header.is_big_endian {
        data.chunks_exact_mut(header.dtype.size).for_each(<[u8]>::reverse);
    }
    let stored = in_place::take(header, data, &context.options)
        .or_else(|data| rebuild(header, &data, context))?;
    Ok(if header.is_by_columns { stored.transposed() } else { stored })
}

/// Copies the cells into the narrowest type that holds them.
fn rebuild(header: Header, data: &[u8], context: &mut Context) -> Result<Grid<'static>, Error> {
    let Context { options, meter, .. } = context;
    // The wall is compared as the file's type has it, whatever type the cells end up in.
    let walls =
        Walls { value: options.wall.map(|wall| header.dtype.round(wall)), ..options.walls() };
    let (rows, cols) = header.stored_shape();
    let mut cells = CellBuilder::new(rows * cols, walls, meter)?;
    for bytes in data.chunks_exact(header.dtype.size) {
        cells.push((header.dtype.decode)(bytes), meter)?;
    }
    cells.finish(cols, meter)
}
