//! Between a `Grid` and its message: to send a file's grid, and to draw a job's.

use std::fmt::Write;

use crate::checkpoint::{Meter, unwatched};
use crate::formats::text;
use crate::{Grid, proto, wire};

pub(super) fn pack(grid: Grid<'static>) -> proto::Grid {
    if grid.is_exact() && grid.cell_type().is_real() {
        return spell(&grid);
    }
    let numbered = (1..).zip(wire::CELL_TYPES).find(|&(_, known)| known == grid.cell_type());
    let packed_type = numbered.map_or(0, |(number, _)| number);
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

/// The grid as it was solved. The server has already checked that it has one form and the right shape.
pub(super) fn unpack(message: &proto::Grid) -> Option<Grid<'_>> {
    let (rows, cols) = (message.rows as usize, message.cols as usize);
    let grid = if !message.text.is_empty() {
        text::parse(message.text.as_bytes(), message.wall, &mut Meter::new(&mut unwatched))
    } else if !message.cells.is_empty() {
        Grid::new(&message.cells, cols)
    } else if !message.real_cells.is_empty() {
        Grid::new(&message.real_cells, cols)
    } else {
        let cell_type = *wire::CELL_TYPES.get((message.packed_type() as usize).checked_sub(1)?)?;
        Grid::from_packed(&message.packed[..], cell_type, rows, cols)
    };
    let grid = match message.wall {
        Some(wall) if message.text.is_empty() => grid.ok()?.with_wall(wall),
        _ => grid.ok()?,
    };
    Some(if message.transpose { grid.transposed() } else { grid })
}
