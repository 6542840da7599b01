//! Reads NumPy's `.npy` files.

mod dtype;
mod header;
mod in_place;
mod narrowing;

use std::io::{self, Read};

pub(super) use self::header::{Header, MAGIC};
use super::error::FileError;
use super::unread::Context;
use crate::checkpoint::{Meter, unwatched};
use crate::formats::cells::{CellBuilder, Walls};
use crate::{Error, Grid};

/// The next `len` bytes of an array's data.
pub(super) fn read_data(file: &mut dyn Read, len: usize) -> Result<Vec<u8>, FileError> {
    let mut data = Meter::new(&mut unwatched).with_capacity(len)?;
    read_more(file, &mut data, len)?;
    Ok(data)
}

/// Reads until `data` has `len` bytes.
fn read_more(file: &mut dyn Read, data: &mut Vec<u8>, len: usize) -> Result<(), FileError> {
    file.take((len - data.len()) as u64).read_to_end(data)?;
    if data.len() < len { Err(ended_early(io::ErrorKind::UnexpectedEof.into())) } else { Ok(()) }
}

fn ended_early(error: io::Error) -> FileError {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => FileError::Format("the file ends within its array".into()),
        _ => error.into(),
    }
}

/// Reads an array that is one grid.
pub(super) fn read_grid(
    mut file: impl Read,
    mut header: Header,
    context: &mut Context,
) -> Result<Grid<'static>, FileError> {
    // A wall is compared as the file's type has it.
    let (data, narrowed) = match context.options.wall {
        Some(_) => (read_data(&mut file, header.grid_bytes())?, None),
        None => narrowing::read(&mut file, header)?,
    };
    drop(file);
    header.dtype = narrowed.map_or(header.dtype, dtype::Dtype::of);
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
