//! A `Grid` as its message.

use std::fmt::Write;

use super::grid::packed_type;
use crate::{Grid, proto};

/// Cells that the grid owns as bytes are moved, and any others copied.
impl From<Grid<'_>> for proto::Grid {
    fn from(grid: Grid<'_>) -> Self {
        let transpose = grid.is_transposed();
        let stored = if transpose { grid.transposed() } else { grid };
        if stored.is_exact() && stored.cell_type().is_real() {
            return Self { text: spell(&stored), transpose, ..Self::default() };
        }
        let packed_type = packed_type(stored.cell_type());
        let rows = stored.rows() as u32;
        let cols = stored.cols() as u32;
        let (bytes, wall) = stored.into_packed();
        let packed = bytes.into_owned().into();
        Self { rows, cols, packed, packed_type, wall, transpose, ..Self::default() }
    }
}

/// Only text can say that numbers past `i64` are whole, so that no total of them is rounded in silence.
fn spell(grid: &Grid) -> String {
    let mut text = String::new();
    for row in 0..grid.rows() {
        for col in 0..grid.cols() {
            let _infallible = match grid.number(row, col) {
                Some(number) => write!(text, "{number:e} "),
                None => write!(text, "x "),
            };
        }
        text.push('\n');
    }
    text
}
