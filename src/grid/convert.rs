//! Converts cells of any type to the lanes that a kernel works in, and checks them on the way.
//!
//! Doing both in one pass over a cached piece of the grid keeps nine cell types from multiplying the
//! kernels, and validation from costing a second read of the grid.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::{Cell, CellType, Number, decode, with_cell_type};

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

    /// The bytes themselves, if they are values of `T` and no value stands for a wall.
    #[inline]
    pub fn verbatim<T: Cell>(self) -> Option<&'a [u8]> {
        let plain = self.cell_type == T::TYPE && self.wall.and_then(T::from_wall).is_none();
        plain.then_some(self.bytes)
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
            dispatch!(level, _ => match wall {
                Some(wall) => convert(self.bytes, |cell: T| cell == wall, accept, lanes),
                None if narrow::<T, Lane>(self.bytes, accept, lanes) => Found::default(),
                None => convert(self.bytes, |_: T| false, accept, lanes),
            })
        })
    }
}

/// A shortcut for small counts in a wide integer type, as NumPy has them. False if it doesn't apply.
#[inline(always)]
fn narrow<T: Number, Lane: Number>(bytes: &[u8], accept: Accept<Lane>, lanes: &mut [Lane]) -> bool {
    let narrows = !T::IS_REAL && !Lane::IS_REAL && size_of::<T>() > size_of::<Lane>();
    if !narrows || accept.least != Lane::default() {
        return false;
    }
    // No cell is greater than all of their bits together, and one that is negative makes them so.
    let mut bits = T::default();
    for (cell, lane) in decode::<T>(bytes).zip(lanes) {
        bits = T::from_i64(bits.to_i64() | cell.to_i64());
        *lane = cell.cast();
    }
    (0..=accept.greatest.to_i64()).contains(&bits.to_i64())
}

/// Free of branches, so that the compiler vectorises it.
#[inline(always)]
fn convert<T: Number, Lane: Number>(
    bytes: &[u8],
    is_marked: impl Fn(T) -> bool,
    accept: Accept<Lane>,
    lanes: &mut [Lane],
) -> Found {
    let (least, greatest): (T, T) = (accept.least.saturate(), accept.greatest.saturate());
    let mut found = Found::default();
    for (cell, lane) in decode::<T>(bytes).zip(lanes) {
        let wall = is_marked(cell) | cell.is_always_wall();
        let fraction = T::IS_REAL && !Lane::IS_REAL && cell.to_f64().trunc() != cell.to_f64();
        found.wall |= wall;
        found.invalid |= !wall & ((cell < least) | fraction);
        found.too_large |= !wall & (cell > greatest);
        *lane = if wall { accept.wall } else { cell.lesser(greatest).cast() };
    }
    found
}
