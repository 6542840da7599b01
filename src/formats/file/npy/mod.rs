//! Reads NumPy's `.npy` files.

mod cell_by_cell;
mod header;
mod in_place;
mod long_double;

use std::io::Read;

pub(super) use self::header::{Header, MAGIC};
use super::error::FileError;
use super::options::Options;
use crate::Grid;
use crate::checkpoint::{Meter, unwatched};

/// The next `len` bytes of an array's data.
pub(super) fn read_data(file: &mut impl Read, len: usize) -> Result<Vec<u8>, FileError> {
    let mut data = Meter::new(&mut unwatched).with_capacity(len)?;
    if file.take(len as u64).read_to_end(&mut data)? < len {
        return Err(FileError::Format("the file ends within its array".into()));
    }
    Ok(data)
}

/// `data` is that of one grid.
pub(super) fn into_grid(
    header: Header,
    data: Vec<u8>,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Grid<'static>, FileError> {
    in_place::take(header, data, options).or_else(|data| {
        cell_by_cell::rebuild(header, &data, options.wall, notes, &mut Meter::new(&mut unwatched))
    })
}
