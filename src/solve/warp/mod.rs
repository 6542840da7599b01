//! Warp: the best path from corner to corner, by steps right, down and diagonally.
//!
//! [`sums`] runs down the grid in strips of rows, each of which is computed by the [`wavefront`].

mod region;
mod sums;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod textbook;
mod wavefront;

use fearless_simd::Level;

use self::region::Region;
use self::sums::WarpJob;
pub use self::sums::WarpSolution;
pub use self::wavefront::WarpSteps;
use super::attempt::in_narrowest_lanes;
use super::blame::Summation;
use super::mask::{Visit, check_masks, may_be_masked};
use super::no_path::DeadEnd;
use super::objective::Objective;
use super::solver::impl_solver;
use crate::checkpoint::Meter;
use crate::{Error, Grid};

/// Finds the best path from the top left cell to the bottom right cell, one cell at a step.
///
/// Over a grid of distances this is dynamic time warping. With
/// [`NoDiagonal`](WarpSteps::NoDiagonal) it is the minimum path sum.
///
/// ```
/// use gridpath::{Grid, Total, Warp};
///
/// let distances = Grid::parse("[[1,9,9],[9,2,9],[9,1,1]]")?;
/// let best = Warp::new().with_path(true).solve(&distances)?.expect("a grid without walls");
/// assert_eq!((best.total, best.rows, best.cols), (Total::Exact(4), vec![0, 1, 2], vec![0, 1, 2]));
/// # Ok::<(), gridpath::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Warp {
    objective: Objective,
    steps: WarpSteps,
    band: Option<u32>,
    subsequence: bool,
    with_path: bool,
}

impl Default for Warp {
    fn default() -> Self {
        Self::new()
    }
}

impl_solver!(Warp => WarpSolution);

impl Warp {
    /// The lowest total, all three steps, no band, and no path.
    pub fn new() -> Self {
        Self {
            objective: Objective::Min,
            steps: WarpSteps::Diagonal,
            band: None,
            subsequence: false,
            with_path: false,
        }
    }

    /// Which total to find: [`Objective::Max`] or [`Objective::Min`].
    pub fn objective(self, objective: Objective) -> Self {
        Self { objective, ..self }
    }

    /// Whether a path may step diagonally, and what that costs.
    pub fn steps(self, steps: WarpSteps) -> Self {
        Self { steps, ..self }
    }

    /// Keeps `col - row` between `-band` and `band`, widened on one side by as much as the grid's
    /// sides differ, so that both corners lie within. Cells outside may hold anything. `None` sets
    /// no limit.
    pub fn band(self, band: impl Into<Option<u32>>) -> Self {
        Self { band: band.into(), ..self }
    }

    /// Whether to start anywhere in the top row, and end anywhere in the bottom row. Not with a
    /// [`band`](Self::band).
    pub fn subsequence(self, subsequence: bool) -> Self {
        Self { subsequence, ..self }
    }

    /// Whether to return the path as well as its total.
    pub fn with_path(self, with_path: bool) -> Self {
        Self { with_path, ..self }
    }

    /// Checks the options that need no grid.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        self.objective.check_single()?;
        if self.band.is_some() && self.subsequence {
            let cause = "cannot go with subsequence, whose path need not lie near the diagonal";
            return Err(Error::invalid_option("band", cause));
        }
        Ok(())
    }

    pub(crate) fn run(
        &self,
        grid: &Grid,
        level: Level,
        meter: &mut Meter,
    ) -> Result<Option<WarpSolution>, Error> {
        self.validate()?;
        let Self { objective, steps, subsequence, with_path, .. } = *self;
        let region = Region::new(grid, self.band);
        let job = WarpJob { grid, level, objective, steps, region, subsequence, with_path };
        let within = |row| region.cols(row);
        let summation = Summation { objective, exact: grid.is_exact(), terms: job.most_cells() };
        let out_of_range = |meter: &mut Meter| summation.out_of_range_within(grid, &within, meter);
        // Floats are the quicker, and add whole numbers exactly up to 2^53.
        let attempts = [sums::solve::<f64>, sums::solve::<i64>];
        let attempts = &attempts[..if grid.is_exact() { 2 } else { 1 }];
        let solution = in_narrowest_lanes(&job, attempts, out_of_range, meter)?;
        if let Some(solution) = solution.as_ref().filter(|solution| may_be_masked(solution.total)) {
            let visit = |(&row, &col)| Visit { row: row as usize, col: col as usize, penalty: 0.0 };
            check_masks(grid, solution.rows.iter().zip(&solution.cols).map(visit), &within, meter)?;
        }
        Ok(solution)
    }

    /// Why [`run`](Self::run) found no path.
    pub(crate) fn why_no_path(&self, grid: &Grid, meter: &mut Meter) -> Result<String, Error> {
        self.validate()?;
        let has_diagonal = self.steps != WarpSteps::NoDiagonal;
        if self.band == Some(0) && !has_diagonal && grid.rows() == grid.cols() && grid.rows() > 1 {
            return Ok("a band of 0 holds only the diagonal, and no step is diagonal".into());
        }
        let region = Region::new(grid, self.band);
        // Whether a path reaches each column of the last row that was looked at.
        let mut reached = meter.filled(grid.cols(), self.subsequence)?;
        reached[0] = true;
        for row in 0..grid.rows() {
            let cols = region.cols(row);
            let mut from_corner = cols.start > 0 && reached[cols.start - 1];
            let mut from_left = false;
            let mut is_row_reached = false;
            for col in cols {
                let from_above = reached[col];
                let is_in_reach = from_left || from_above || (from_corner && has_diagonal);
                reached[col] = is_in_reach && grid.get::<f64>(row, col).is_some();
                from_corner = from_above && row > 0;
                from_left = reached[col];
                is_row_reached |= reached[col];
                meter.tick(10)?;
            }
            if !is_row_reached {
                return DeadEnd::Row(row).describe(grid, meter);
            }
        }
        DeadEnd::End.describe(grid, meter)
    }
}
