//! Harvest: the most that robots collect together, where a shared cell counts once.
//!
//! Two robots on a narrow grid take a table of their positions ([`pair_table`]). Everything else,
//! paths included, is a minimum-cost flow ([`flow`]).

mod flow;
mod pair_table;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod textbook;

use std::ops::Range;

use fearless_simd::Level;

use super::{
    EXACT_LIMIT, EXACT_OVERFLOW, Halt, REAL_OVERFLOW, Total, blame_cell, check_column,
    in_narrowest_lanes,
};
use crate::checkpoint::{Meter, STRIDE, unwatched};
use crate::grid::{Accept, Bands, Cells, Number, pieces};
use crate::{Checkpoint, Error, Grid};

pub(crate) const MAX_ROBOTS: usize = 64;

/// Finds the most that robots collect together on their way from the top row to the bottom row.
///
/// Each moves at most one column sideways a step, and a cell counts once however many visit it.
/// Cells are 0 or more.
///
/// ```
/// use gridpath::{Grid, Harvest, Total};
///
/// let grid = Grid::new(&[3u8, 1, 1, 2, 5, 1, 1, 5, 5, 2, 1, 1], 3)?;
/// assert_eq!(Harvest::new().solve(&grid)?.unwrap().total, Total::Exact(24));
/// # Ok::<(), gridpath::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Harvest {
    start_cols: Vec<u32>,
    with_path: bool,
}

/// The most that the robots collect, and one way to do it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HarvestSolution {
    /// The sum of the cells that at least one robot visits.
    pub total: Total,
    /// Each robot's column in each row, in the order of the starts. Empty unless asked for.
    pub paths: Vec<Vec<u32>>,
}

impl Harvest {
    /// Two robots in the top corners, and no paths.
    pub fn new() -> Self {
        Self::default()
    }

    /// One column per robot, at most 64, and robots may share one. None means the two top corners.
    pub fn start_cols(self, cols: impl Into<Vec<u32>>) -> Self {
        Self { start_cols: cols.into(), ..self }
    }

    /// Whether to return the paths as well as their total.
    pub fn with_path(self, with_path: bool) -> Self {
        Self { with_path, ..self }
    }

    /// Solves `grid`. `None` means that walls keep a robot from the bottom row.
    pub fn solve(&self, grid: &Grid) -> Result<Option<HarvestSolution>, Error> {
        self.solve_with(grid, &mut unwatched)
    }

    /// Like [`solve`](Self::solve), under the watch of a checkpoint.
    pub fn solve_with(
        &self,
        grid: &Grid,
        checkpoint: &mut dyn Checkpoint,
    ) -> Result<Option<HarvestSolution>, Error> {
        self.run(grid, Level::new(), &mut Meter::new(checkpoint))
    }

    pub(crate) fn run(
        &self,
        grid: &Grid,
        level: Level,
        meter: &mut Meter,
    ) -> Result<Option<HarvestSolution>, Error> {
        let corners = [0, grid.cols() as u32 - 1];
        let starts = if self.start_cols.is_empty() { &corners[..] } else { &self.start_cols };
        if starts.len() > MAX_ROBOTS {
            return Err(Error::TooManyRobots { robots: starts.len(), limit: MAX_ROBOTS });
        }
        for &start in starts {
            check_column("a column in start_cols", start, grid)?;
        }
        let job = Job { grid, level, starts, with_path: self.with_path };
        match (grid.is_exact(), grid.cell_type().is_real()) {
            (false, _) => in_narrowest_lanes(&job, &[flow::solve::<f64>], REAL_OVERFLOW, meter),
            // An exact grid is held as reals only if a cell is past `i64`.
            (true, true) => Err(EXACT_OVERFLOW),
            (true, false) => {
                let attempts = [
                    collect_everything,
                    pair_table::solve::<u16>,
                    pair_table::solve::<u32>,
                    pair_table::solve::<i64>,
                    flow::solve::<i32>,
                    flow::solve::<i64>,
                ];
                in_narrowest_lanes(&job, &attempts, EXACT_OVERFLOW, meter)
            }
        }
    }
}

/// A harvest whose starts are known to lie in its grid.
struct Job<'a> {
    grid: &'a Grid<'a>,
    level: Level,
    starts: &'a [u32],
    with_path: bool,
}

impl Job<'_> {
    /// The most cells that the robots can visit.
    fn most_cells(&self) -> usize {
        self.grid.rows() * self.starts.len().min(self.grid.cols())
    }

    /// Converts `cells`, which lie in `rows`. Walls become `wall`, or outgrow a method that has none.
    fn load<Lane: Number>(
        &self,
        cells: Cells,
        rows: Range<usize>,
        (greatest, wall): (Lane, Option<Lane>),
        lanes: &mut [Lane],
        meter: &mut Meter,
    ) -> Result<(), Halt> {
        let accept = Accept { least: Lane::default(), greatest, wall: wall.unwrap_or_default() };
        let found = cells.convert(self.level, accept, lanes);
        if found.invalid {
            let rule = "harvest needs cells of 0 or more";
            return Err(blame_cell(self.grid, rows, |cell| cell >= 0.0, rule, meter).into());
        }
        if found.too_large || (found.wall && wall.is_none()) {
            return Err(Halt::Outgrown);
        }
        Ok(meter.tick(10 + lanes.len())?)
    }
}

/// With a robot in every column and no walls, going straight down collects every cell.
fn collect_everything(job: &Job, meter: &mut Meter) -> Result<Option<HarvestSolution>, Halt> {
    let (rows, cols) = (job.grid.rows(), job.grid.cols());
    if !(0..cols as u32).all(|col| job.starts.contains(&col)) {
        return Err(Halt::Outgrown);
    }
    let band_rows = rows.min(STRIDE / cols);
    let mut bands = Bands::new(job.grid, band_rows, meter)?;
    let mut cells = meter.filled(band_rows * cols, 0)?;
    let greatest = EXACT_LIMIT / job.most_cells() as i64;
    let mut total = 0;
    for band in pieces(0..rows, band_rows) {
        let cells = &mut cells[..band.len() * cols];
        job.load(bands.read(band.clone(), meter)?, band, (greatest, None), cells, meter)?;
        total += cells.iter().sum::<i64>();
    }
    let starts = if job.with_path { job.starts } else { &[] };
    let paths = starts.iter().map(|&start| meter.filled(rows, start)).collect::<Result<_, _>>()?;
    Ok(Some(HarvestSolution { total: Total::Exact(total), paths }))
}
