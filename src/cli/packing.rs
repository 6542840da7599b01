//! Between a `Grid` and its message: to send a file's grid, and to draw a job's.

use std::fmt::Write;

use crate::checkpoint::{Meter, unwatched};
use crate::{Grid, proto, wire};

pub(super) fn pack(grid: Grid<'static>) -> proto::Grid {
    if grid.is_exact() && grid.cell_type().is_real() {
        return spell(&grid);
    }
    let packed_type = wire::packed_type(grid.cell_type());
    let (rows, cols) = (grid.rows() as u32, grid.cols() as u32);
    let (bytes, wall) = grid.into_packed();
    proto::Grid {
        rows,
        cols,
        packed: bytes.into_owned().into(),
        packed_type,
        wall,
        ..Default::default()
    }
}

/// Only text can say that numbers past `i64` are whole, so that no total of them is rounded in silence.
fn spell(grid: &Grid) -> proto::Grid {
    let mut text = String::new();
    for row in 0..grid.rows() {
        for col in 0..grid.cols() {
            let _infallible = write!(text, "{:e} ", grid.get(row, col).unwrap_or(f64::NAN));
        }
        text.push('\n');
    }
    proto::Grid { text, ..Default::default() }
}

/// The grid as it was solved.
pub(super) fn unpack(message: &proto::Grid) -> Option<Grid<'_>> {
    wire::read_decoded(message, &mut Meter::new(&mut unwatched)).ok()
}
