//! Takes an array's bytes for a grid's cells, where that gives what rebuilding it would.

use fearless_simd::Level;

use super::header::Header;
use crate::checkpoint::STRIDE;
use crate::formats::file::options::Options;
use crate::formats::number::Value;
use crate::grid::dispatch_256;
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
    let (rows, cols) = header.stored_shape();
    let Some(cell_type) = header.dtype.cell_type else { return Err(data) };
    let wall = options.wall.map_or(f64::NAN, Value::to_f64);
    // A grid names its wall by a float, which does not hold every 64-bit integer.
    let is_wall_rounded = cell_type == CellType::I64 && wall.abs() >= 2f64.powi(53);
    // Narrower cells may fit a limit that these would not.
    let fits = data.len() + OPTIONS_BYTES <= options.limits.job.bytes;
    if rows * cols <= MOST_REBUILT_CELLS || is_wall_rounded || !fits {
        return Err(data);
    }
    // Only cells of an integer type give exact totals.
    let whole = match cell_type {
        CellType::F32 => make_integers::<f32, i32, 4>(&mut data, wall, options.keeps_nan),
        CellType::F64 => make_integers::<f64, i64, 8>(&mut data, wall, options.keeps_nan),
        _ => Whole::No,
    };
    let (cell_type, wall) = match whole {
        Whole::No => (cell_type, options.wall.map(Value::to_f64)),
        Whole::Integers(cell_type, wall) => (cell_type, wall),
        Whole::BesideNonFinite => return Err(data),
    };
    let grid = Grid::from_packed(data, cell_type, rows, cols);
    let grid = grid.expect("the header's shape was checked against the data");
    Ok(match wall {
        Some(wall) => grid.with_wall(wall),
        None => grid,
    })
}

/// Whether every real is a wall or an `i32`.
enum Whole {
    No,
    /// They have been overwritten with integers of this type, which has this value for any walls.
    Integers(CellType, Option<f64>),
    /// They are, but an infinity or NaN must stay what it is, for the solver to see.
    BesideNonFinite,
}

fn make_integers<Real: Cell, Integer: Cell, const SIZE: usize>(
    data: &mut [u8],
    wall: f64,
    keeps_nan: bool,
) -> Whole {
    let cells = data.as_chunks_mut::<SIZE>().0;
    let wall = Real::from_f64(wall);
    // No `f32` is the first of these, and no `i32` the second.
    let spare = if SIZE == 4 { i32::MAX.into() } else { 1_i64 << 31 };
    match dispatch_256!(Level::new(), _ => survey(cells, wall, keeps_nan)) {
        None => Whole::No,
        Some((_, true)) => Whole::BesideNonFinite,
        Some((has_walls, false)) => {
            dispatch_256!(Level::new(), _ => overwrite(cells, wall, Integer::from_i64(spare)));
            Whole::Integers(Integer::TYPE, has_walls.then_some(spare as f64))
        }
    }
}

/// Whether there are walls, and whether one must stay what it is. `None` if a cell is neither a
/// wall nor an `i32`.
#[inline(always)]
fn survey<Real: Cell, const SIZE: usize>(
    cells: &[[u8; SIZE]],
    wall: Real,
    keeps_nan: bool,
) -> Option<(bool, bool)> {
    let mut has_walls = false;
    let mut must_stay = false;
    for piece in cells.chunks(STRIDE) {
        // With no early exit, the loop runs in vector lanes.
        let mut has_others = false;
        for bytes in piece {
            let cell: Real = bytemuck::pod_read_unaligned(bytes);
            let number = cell.to_f64();
            let is_wall = (cell == wall) | !number.is_finite();
            has_walls |= is_wall;
            must_stay |= (number.is_infinite() & (cell != wall)) | (number.is_nan() & keeps_nan);
            has_others |= !is_wall & (f64::from(wrap_to_i32(number)) != number);
        }
        if has_others {
            return None;
        }
    }
    Some((has_walls, must_stay))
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
        let integer = if (cell == wall) | !cell.to_f64().is_finite() { spare } else { whole };
        bytes.copy_from_slice(bytemuck::bytes_of(&integer));
    }
}

/// Right for any number that is an `i32`. The sum has its units in its lowest bit, and unlike a
/// cast, which saturates, it has a vector instruction.
#[inline(always)]
fn wrap_to_i32(number: f64) -> i32 {
    (number + 1.5 * (1_u64 << 52) as f64).to_bits() as i32
}
