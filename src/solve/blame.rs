//! Names the cell that a grid is refused for.
//!
//! The kernels only learn that some cell is wrong. Finding it takes another pass, which is slow,
//! and which only a job that fails pays for.

use std::ops::Range;

use super::objective::Objective;
use super::total::{EXACT_LIMIT, REAL_LIMIT};
use crate::checkpoint::Meter;
use crate::{CellType, Error, Grid};

/// The error for one cell, which breaks a `rule`.
pub(super) fn bad_cell(grid: &Grid, (row, col): (usize, usize), rule: &'static str) -> Error {
    Error::Cell { row, col, value: spell(grid, row, col), rule }
}

/// A cell with the digits that `wall` needs to match it.
fn spell(grid: &Grid, row: usize, col: usize) -> String {
    let number = grid.number(row, col).unwrap_or(f64::NAN);
    match grid.cell_type() {
        CellType::F32 => format!("{:?}", number as f32),
        CellType::F64 => format!("{number:?}"),
        _ => grid.get::<i64>(row, col).unwrap_or_default().to_string(),
    }
}

/// Names the first cell that breaks a `rule`, once a conversion has found that `rows` hold one.
#[cold]
pub(super) fn blame_cell(
    grid: &Grid,
    rows: Range<usize>,
    is_valid: fn(f64) -> bool,
    rule: &'static str,
    meter: &mut Meter,
) -> Error {
    for (row, col) in rows.flat_map(|row| (0..grid.cols()).map(move |col| (row, col))) {
        if let Err(stopped) = meter.tick(10) {
            return stopped.into();
        }
        if grid.get(row, col).is_some_and(|cell| !is_valid(cell)) {
            return bad_cell(grid, (row, col), rule);
        }
    }
    unreachable!("a conversion found an invalid cell in these rows")
}

/// Refuses an infinity that would be the best cell, unless it is the grid's wall.
pub(super) fn check_infinities(
    grid: &Grid,
    objective: Objective,
    meter: &mut Meter,
) -> Result<(), Error> {
    let Some(infinity) = objective.best_infinity() else { return Ok(()) };
    grid.find(infinity, meter)?.map_or(Ok(()), |place| Err(infinite_cell(grid, place)))
}

fn infinite_cell(grid: &Grid, place: (usize, usize)) -> Error {
    let rule = "no best total is infinite; if it marks cells to avoid, give it as wall";
    bad_cell(grid, place, rule)
}

/// What a job adds up, which decides how large its cells may be.
#[derive(Clone, Copy)]
pub(super) struct Summation {
    pub objective: Objective,
    pub exact: bool,
    /// The most cells in one total.
    pub terms: usize,
}

impl Summation {
    /// Why no lanes are wide enough: an infinity, a large cell, or large penalties.
    #[cold]
    pub fn out_of_range(self, grid: &Grid, meter: &mut Meter) -> Error {
        self.out_of_range_within(grid, &|_| 0..grid.cols(), meter)
    }

    /// The same, where only the columns `within` each row count.
    #[cold]
    pub fn out_of_range_within(
        self,
        grid: &Grid,
        within: &dyn Fn(usize) -> Range<usize>,
        meter: &mut Meter,
    ) -> Error {
        let mut largest = 0.0;
        let mut place = (0, 0);
        for (row, col) in (0..grid.rows()).flat_map(|row| within(row).map(move |col| (row, col))) {
            if let Err(stopped) = meter.tick(10) {
                return stopped.into();
            }
            let Some(cell) = grid.number(row, col) else { continue };
            if Some(cell) == self.objective.best_infinity() {
                return infinite_cell(grid, (row, col));
            }
            if cell.is_finite() && cell.abs() > largest {
                largest = cell.abs();
                place = (row, col);
            }
        }
        let (limit, most) =
            if self.exact { ("2^62", EXACT_LIMIT as f64) } else { ("1e307", REAL_LIMIT) };
        let is_rounded = self.exact && largest > grid.greatest_exact_cell() as f64;
        let advice = if is_rounded || largest * self.terms as f64 >= most / 2.0 {
            let (row, col) = place;
            let value = spell(grid, row, col);
            format!(
                "the cell at row {row}, column {col} is {value}; if it marks cells to avoid, give it as wall"
            )
        } else {
            "the penalties are too large".to_owned()
        };
        Error::Overflow { limit, advice }
    }
}
