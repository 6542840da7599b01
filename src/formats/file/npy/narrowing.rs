//! Reads an array of reals as small integers, for as long as its cells are such.
//!
//! Only cells of an integer type give exact totals. Converting each piece as it arrives, while it
//! is in the cache, saves two passes over the array and most of its memory.

use std::io::{self, Read};

use bytemuck::Pod;
use fearless_simd::Level;

use super::header::Header;
use crate::grid::dispatch_256;
use crate::{Cell, CellType};

/// It fits the second-level cache. A smaller array is not worth narrowing.
const PIECE_BYTES: usize = 128 << 10;

/// Reads into `data` for as long as it can narrow. If that is to the end, it returns the cells' new
/// type. If not, `data` has the start of the array as the file does.
pub(super) fn read(
    file: &mut dyn Read,
    header: Header,
    data: &mut Vec<u8>,
) -> io::Result<Option<CellType>> {
    let len = header.grid_bytes();
    match header.dtype.cell_type.filter(|_| len > PIECE_BYTES && !header.is_big_endian) {
        Some(CellType::F32) => read_reals::<f32>(file, len, data),
        Some(CellType::F64) => read_reals::<f64>(file, len, data),
        _ => Ok(None),
    }
}

fn read_reals<R: Real>(
    file: &mut dyn Read,
    len: usize,
    data: &mut Vec<u8>,
) -> io::Result<Option<CellType>> {
    let mut piece = vec![R::default(); PIECE_BYTES / size_of::<R>()];
    let mut are_bytes = true;
    for start in (0..len).step_by(PIECE_BYTES) {
        let piece = &mut piece[..PIECE_BYTES.min(len - start) / size_of::<R>()];
        file.read_exact(bytemuck::cast_slice_mut(piece))?;
        if are_bytes && !append::<R, u8>(piece, data) {
            widen::<u8, u16>(data);
            are_bytes = false;
        }
        if !are_bytes && !append::<R, u16>(piece, data) {
            widen::<u16, R>(data);
            data.extend_from_slice(bytemuck::cast_slice(piece));
            return Ok(None);
        }
    }
    data.shrink_to_fit();
    Ok(Some(if are_bytes { CellType::U8 } else { CellType::U16 }))
}

/// Appends the cells as `T`, unless that would change one.
fn append<R: Real, T: Cell + Into<R>>(cells: &[R], data: &mut Vec<u8>) -> bool {
    let old_len = data.len();
    data.resize(old_len + cells.len() * size_of::<T>(), 0);
    let mut are_same = true;
    dispatch_256!(Level::new(), _ => {
        // With no early exit, the loop runs in vector lanes.
        let mut changes = R::Bits::default();
        for (&cell, bytes) in cells.iter().zip(data[old_len..].chunks_exact_mut(size_of::<T>())) {
            let whole = T::from_i64(cell.wrapped().into());
            changes |= cell.bits() ^ whole.into().bits();
            bytes.copy_from_slice(bytemuck::bytes_of(&whole));
        }
        are_same = changes == R::Bits::default();
    });
    if !are_same {
        data.truncate(old_len);
    }
    are_same
}

/// Converts in place, from the last cell to the first.
fn widen<Narrow: Pod + Into<Wide>, Wide: Pod>(data: &mut Vec<u8>) {
    let count = data.len() / size_of::<Narrow>();
    data.resize(count * size_of::<Wide>(), 0);
    for index in (0..count).rev() {
        let bytes = &data[index * size_of::<Narrow>()..][..size_of::<Narrow>()];
        let cell: Wide = bytemuck::pod_read_unaligned::<Narrow>(bytes).into();
        data[index * size_of::<Wide>()..][..size_of::<Wide>()]
            .copy_from_slice(bytemuck::bytes_of(&cell));
    }
}

trait Real: Cell + From<u8> + From<u16> {
    type Bits: Default + PartialEq + std::ops::BitXor<Output = Self::Bits> + std::ops::BitOrAssign;

    fn bits(self) -> Self::Bits;
    /// Right for any number that is a `u16`. Unlike a cast, it has a vector instruction.
    fn wrapped(self) -> u16;
}

macro_rules! real {
    ($real:ty, $bits:ty) => {
        impl Real for $real {
            type Bits = $bits;

            #[inline(always)]
            fn bits(self) -> $bits {
                self.to_bits()
            }

            #[inline(always)]
            fn wrapped(self) -> u16 {
                // The sum has its units in its lowest bit.
                (self + 1.0 / <$real>::EPSILON).to_bits() as u16
            }
        }
    };
}
real!(f32, u32);
real!(f64, u64);
