//! Takes an array's bytes for a grid's cells, where that gives what rebuilding it would.

use fearless_simd::{Level, dispatch};
use npyz::TypeChar;

use super::header::Header;
use crate::checkpoint::STRIDE;
use crate::formats::file::options::Options;
use crate::formats::number::Value;
use crate::{Cell, CellType, Grid};

/// Rebuilding this few cells takes no longer than opening their file, and lets them be drawn.
const MOST_REBUILT_CELLS: usize = 2048;
/// For the rest of the job, beside its grid.
const OPTIONS_BYTES: usize = 4 << 10;

/// Gives `data` back if the array has to be rebuilt.
pub(super) fn take(
    header: Header,
    mut data: Vec<u8>,
    options: &Options,
) -> Result<Grid<'static>, Vec<u8>> {
    let Header { rows, cols, is_by_columns, .. } = header;
    let Some(mut cell_type) = cell_type(header) else { return Err(data) };
    let mut wall = options.wall.map_or(f64::NAN, Value::to_f64);
    // A grid names its wall by a float, which does not hold every 64-bit integer.
    let is_wall_rounded = cell_type == CellType::I64 && wall.abs() >= 2f64.powi(53);
    // Narrower cells may fit a limit that these would not.
    let fits = options.largest_grid.is_none_or(|most| data.len() + OPTIONS_BYTES <= most);
    if rows * cols <= MOST_REBUILT_CELLS || is_wall_rounded || !fits {
        return Err(data);
    }
    // Only cells of an integer type give exact totals.
    let integers = match cell_type {
        CellType::F32 => make_integers::<f32, i32, 4>(&mut data, wall),
        CellType::F64 => make_integers::<f64, i64, 8>(&mut data, wall),
        _ => None,
    };
    (cell_type, wall) = integers.unwrap_or((cell_type, wall));
    let grid = match is_by_columns {
        true => Grid::from_packed(data, cell_type, cols, rows).map(Grid::transposed),
        false => Grid::from_packed(data, cell_type, rows, cols),
    };
    let grid = grid.expect("the header's shape was checked against the data");
    Ok(if wall.is_nan() { grid } else { grid.with_wall(wall) })
}

fn cell_type(header: Header) -> Option<CellType> {
    Some(match (header.kind, header.cell_bytes) {
        (_, 2..) if header.is_big_endian => return None,
        (TypeChar::Uint, 1) => CellType::U8,
        (TypeChar::Uint, 2) => CellType::U16,
        (TypeChar::Uint, 4) => CellType::U32,
        (TypeChar::Int, 1) => CellType::I8,
        (TypeChar::Int, 2) => CellType::I16,
        (TypeChar::Int, 4) => CellType::I32,
        (TypeChar::Int, 8) => CellType::I64,
        (TypeChar::Float, 4) => CellType::F32,
        (TypeChar::Float, 8) => CellType::F64,
        _ => return None,
    })
}

/// If every real is a wall or an `i32`, overwrites it with an integer of the same size. Returns
/// that type, and the value of its walls, which is NaN if there are none.
fn make_integers<Real: Cell, Integer: Cell, const SIZE: usize>(
    data: &mut [u8],
    wall: f64,
) -> Option<(CellType, f64)> {
    let (cells, wall) = (data.as_chunks_mut::<SIZE>().0, Real::from_f64(wall));
    // No `f32` is the first of these, and no `i32` the second.
    let spare = if SIZE == 4 { i32::MAX.into() } else { 1_i64 << 31 };
    let has_walls = dispatch!(Level::new(), _ => find_walls_among_whole(cells, wall))?;
    dispatch!(Level::new(), _ => overwrite(cells, wall, Integer::from_i64(spare)));
    Some((Integer::TYPE, if has_walls { spare as f64 } else { f64::NAN }))
}

/// Whether there are walls, or `None` if a cell is neither a wall nor an `i32`.
#[inline(always)]
fn find_walls_among_whole<Real: Cell, const SIZE: usize>(
    cells: &[[u8; SIZE]],
    wall: Real,
) -> Option<bool> {
    let mut has_walls = false;
    for piece in cells.chunks(STRIDE) {
        // Counting, with no early exit, lets the loop run in vector lanes.
        let (mut walls, mut others) = (0_u32, 0_u32);
        for bytes in piece {
            let cell: Real = bytemuck::pod_read_unaligned(bytes);
            let is_wall = (cell == wall) | cell.is_always_wall();
            walls += u32::from(is_wall);
            others +=
                u32::from(!is_wall & (f64::from(wrap_to_i32(cell.to_f64())) != cell.to_f64()));
        }
        if others > 0 {
            return None;
        }
        has_walls |= walls > 0;
    }
    Some(has_walls)
}

#[inline(always)]
fn overwrite<Real: Cell, Integer: Cell, const SIZE: usize>(
    cells: &mut [[u8; SIZE]],
    wall: Real,
    spare: Integer,
) {
    for bytes in cells {
        let cell: Real = bytemuck::pod_read_unaligned(bytes);
        let whole = Integer::from_i64(wrap_to_i32(cell.to_f64()).into());
        let integer = if (cell == wall) | cell.is_always_wall() { spare } else { whole };
        bytes.copy_from_slice(bytemuck::bytes_of(&integer));
    }
}

/// Right for any number that is an `i32`. The sum has its units in its lowest bit, and unlike a
/// cast, which saturates, it has a vector instruction.
#[inline(always)]
fn wrap_to_i32(number: f64) -> i32 {
    (number + 1.5 * (1_u64 << 52) as f64).to_bits() as i32
}
