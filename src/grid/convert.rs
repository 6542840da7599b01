//! Converts cells of any type to the lanes that a kernel works in, and checks them on the way.
//!
//! Doing both in one pass over a cached piece of the grid keeps nine cell types from multiplying
//! the kernels, and validation from costing a second read of the grid.

use std::ops::Range;

use fearless_simd::Level;

use super::cell::{CellType, GREATEST_EXACT_REAL, Number, decode, with_cell_type};
use super::dispatch::dispatch_256;

/// Consecutive cells of a grid.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) cell_type: CellType,
    pub(super) wall: Option<f64>,
}

/// The cells that a kernel accepts, and what it wants in place of a wall.
#[derive(Clone, Copy)]
pub(crate) struct Accept<Lane> {
    /// At most 0.
    pub least: Lane,
    /// At least 0. Larger cells are lowered to it, and reported.
    pub greatest: Lane,
    pub wall: Lane,
    /// An infinity that is out of range, and not a wall, unless it is the grid's wall value.
    pub refused_infinity: Option<f64>,
}

/// What a conversion came across.
#[derive(Clone, Copy, Default)]
pub(crate) struct Found {
    pub wall: bool,
    /// A cell below the least, or a fraction where the lanes are integers.
    pub invalid: bool,
    pub too_large: bool,
}

impl Found {
    pub fn all_in_range(self) -> bool {
        !self.invalid && !self.too_large
    }
}

impl<'a> Cells<'a> {
    #[inline]
    pub fn slice(self, cells: Range<usize>) -> Self {
        let size = self.cell_type.size();
        Self { bytes: &self.bytes[cells.start * size..cells.end * size], ..self }
    }

    /// The cells as they are stored.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// Copies the cells in `cols` of each of `rows` rows, which begin `pitch` cells apart.
    pub fn gather<'b>(
        self,
        rows: usize,
        pitch: usize,
        cols: &[u32],
        copy: &'b mut [u8],
    ) -> Cells<'b> {
        let copy = &mut copy[..rows * cols.len() * self.cell_type.size()];
        with_cell_type!(self.cell_type, T => gather::<{ size_of::<T>() }>(self.bytes, pitch, cols, copy));
        Cells { bytes: copy, ..self }
    }

    /// Writes one lane for each cell.
    pub fn convert<Lane: Number>(
        self,
        level: Level,
        accept: Accept<Lane>,
        lanes: &mut [Lane],
    ) -> Found {
        with_cell_type!(self.cell_type, T => {
            let wall = self.wall.and_then(T::from_wall);
            dispatch_256!(level, _ => convert_any::<T, Lane>(self.bytes, wall, accept, lanes))
        })
    }
}

#[inline(always)]
fn convert_any<T: Number, Lane: Number>(
    bytes: &[u8],
    wall: Option<T>,
    accept: Accept<Lane>,
    lanes: &mut [Lane],
) -> Found {
    // Only `f32` cells are ever read as `f32`, and the others need no code for it.
    if const { Lane::IS_REAL && size_of::<Lane>() == 4 && !(T::IS_REAL && size_of::<T>() == 4) } {
        return Found { too_large: true, ..Found::default() };
    }
    match wall {
        Some(wall) => convert(bytes, |cell: T| cell == wall, accept, lanes),
        None if convert_small::<T, Lane>(bytes, accept, lanes) => Found::default(),
        None if convert_ordinary::<T, Lane>(bytes, accept, lanes) => Found::default(),
        None => convert(bytes, |_: T| false, accept, lanes),
    }
}

fn gather<const SIZE: usize>(bytes: &[u8], pitch: usize, cols: &[u32], copy: &mut [u8]) {
    let lines = copy.as_chunks_mut::<SIZE>().0.chunks_exact_mut(cols.len());
    for (row, line) in bytes.as_chunks::<SIZE>().0.chunks(pitch).zip(lines) {
        // Eight at a time, so that the loop's own instructions do not outnumber the copies.
        let (groups, last_cells) = line.as_chunks_mut::<8>();
        let (col_groups, last_cols) = cols.as_chunks::<8>();
        for (group, cols) in groups.iter_mut().zip(col_groups) {
            for (cell, &col) in group.iter_mut().zip(cols) {
                *cell = row[col as usize];
            }
        }
        for (cell, &col) in last_cells.iter_mut().zip(last_cols) {
            *cell = row[col as usize];
        }
    }
}

/// A shortcut for small counts in a wide integer type, as NumPy has them. Returns false if the
/// cells are anything else.
#[inline(always)]
fn convert_small<T: Number, Lane: Number>(
    bytes: &[u8],
    accept: Accept<Lane>,
    lanes: &mut [Lane],
) -> bool {
    let narrows = !T::IS_REAL && !Lane::IS_REAL && size_of::<T>() > size_of::<Lane>();
    if !narrows || accept.least != Lane::default() {
        return false;
    }
    // The bitwise OR of the cells is at least as large as each, and negative if any of them is.
    let mut bits = T::default();
    for (cell, lane) in decode::<T>(bytes).zip(lanes) {
        bits = T::from_i64(bits.to_i64() | cell.to_i64());
        *lane = cell.cast();
    }
    (0..=accept.greatest.to_i64()).contains(&bits.to_i64())
}

/// A shortcut for cells that become `f64`, and are all in range. Returns false if they are not.
#[inline(always)]
fn convert_ordinary<T: Number, Lane: Number>(
    bytes: &[u8],
    accept: Accept<Lane>,
    lanes: &mut [Lane],
) -> bool {
    let greatest = accept.greatest.to_f64();
    if const { !Lane::IS_REAL || size_of::<Lane>() != 8 } || accept.least.to_f64() != -greatest {
        return false;
    }
    // Magnitudes are in the order of their bits, with NaN last, so one too large leaves a sign here.
    let mut margins = 0;
    for (cell, lane) in decode::<T>(bytes).zip(lanes) {
        *lane = cell.cast();
        margins |= greatest.to_bits().wrapping_sub(cell.to_f64().abs().to_bits());
    }
    margins.cast_signed() >= 0
}

/// Free of branches, so that the compiler vectorises it.
#[inline(always)]
fn convert<T: Number, Lane: Number>(
    bytes: &[u8],
    is_marked: impl Fn(T) -> bool,
    accept: Accept<Lane>,
    lanes: &mut [Lane],
) -> Found {
    let most = match T::IS_REAL && !Lane::IS_REAL {
        true => T::from_i64(GREATEST_EXACT_REAL),
        false => T::GREATEST,
    };
    let fewest = if T::IS_REAL { T::from_f64(-most.to_f64()) } else { T::LEAST };
    let least = accept.least.saturate::<T>().greater(fewest);
    let greatest = accept.greatest.saturate::<T>().lesser(most);
    // NaN and the infinities lie outside this range, unless it is widened to the refused one.
    let refused = accept.refused_infinity.map_or(T::default(), T::from_f64);
    let lowest = T::LEAST.lesser(refused);
    let highest = T::GREATEST.greater(refused);
    let mut found = Found::default();
    for (cell, lane) in decode::<T>(bytes).zip(lanes) {
        let wall = is_marked(cell) | (T::IS_REAL & !((cell >= lowest) & (cell <= highest)));
        let fraction = T::IS_REAL && !Lane::IS_REAL && cell.to_f64().trunc() != cell.to_f64();
        found.wall |= wall;
        found.invalid |= !wall & ((cell < least) | fraction);
        found.too_large |= !wall & (cell > greatest);
        *lane = if wall { accept.wall } else { cell.lesser(greatest).cast() };
    }
    found
}
