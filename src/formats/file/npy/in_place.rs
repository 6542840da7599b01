//! Takes an array's bytes for a grid's cells, where that gives what rebuilding it would.

use fearless_simd::{Level, dispatch};
use npyz::TypeChar;

use super::header::Header;
use crate::checkpoint::STRIDE;
use crate::formats::file::options::Options;
use crate::formats::number::Value;
use crate::grid::decode;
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
        CellType::F32 => make_integers::<f32, i32>(&mut data, wall),
        CellType::F64 => make_integers::<f64, i64>(&mut data, wall),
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
fn make_integers<Real: Cell, Integer: Cell>(data: &mut [u8], wall: f64) -> Option<(CellType, f64)> {
    // Adding this moves a number's units to its lowest bit. Unlike a cast, it runs in vector lanes.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    let wall: f64 = Real::from_f64(wall).cast();
    let is_wall = |cell: f64| (cell == wall) | !cell.is_finite();
    let is_whole = |cell: f64| {
        (cell >= i32::MIN.into()) & (cell <= i32::MAX.into()) & (cell + ROUNDER - ROUNDER == cell)
    };
    // No `f32` is the first of these, and no `i32` the second.
    let spare = if size_of::<Real>() == 4 { i32::MAX.into() } else { 1_i64 << 31 };

    dispatch!(Level::new(), _ => {
        let (mut has_walls, mut has_others) = (false, false);
        for piece in data.chunks(STRIDE) {
            for cell in decode::<Real>(piece).map(Real::cast) {
                has_walls |= is_wall(cell);
                has_others |= !is_wall(cell) & !is_whole(cell);
            }
            if has_others {
                return None;
            }
        }
        for bytes in data.chunks_exact_mut(size_of::<Real>()) {
            let cell: f64 = bytemuck::pod_read_unaligned::<Real>(bytes).cast();
            let whole = (cell + ROUNDER).to_bits() as i32;
            let integer = Integer::from_i64(if is_wall(cell) { spare } else { whole.into() });
            bytes.copy_from_slice(bytemuck::bytes_of(&integer));
        }
        Some((Integer::TYPE, if has_walls { spare as f64 } else { f64::NAN }))
    })
}
