//! Reads NumPy's `.npy` files.

mod dtype;
mod header;
mod in_place;

use std::io::Read;

pub(super) use self::header::{Header, MAGIC};
use super::error::FileError;
use super::unread::Context;
use crate::checkpoint::{Meter, unwatched};
use crate::formats::cells::{CellBuilder, Walls};
use crate::{Error, Grid};

/// The next `len` bytes of an array's data.
pub(super) fn read_data(file: &mut dyn Read, len: usize) -> Result<Vec<u8>, FileError> {
    let mut data = Meter::new(&mut unwatched).with_capacity(len)?;
    if file.take(len as u64).read_to_end(&mut data)? < len {
        return Err(FileError::Format("the file ends within its array".into()));
    }
    Ok(data)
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
