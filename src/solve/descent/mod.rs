//! Descent: the highest and lowest totals from the top row to the bottom row.
//!
//! It is a [sweep](super::sweep) whose steps are symmetric. The usual step, of at most one column
//! and with no penalty, has kernels of its own, and [`choice`] picks among them.

mod choice;
mod narrow_bytes;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod textbook;
mod three_wide;
mod three_wide_path;
mod unit_step;

use fearless_simd::Level;

use super::attempt::in_narrowest_lanes;
use super::mask::{check_masks, may_be_masked, quadratic_visits};
use super::no_path::DeadEnd;
use super::objective::Objective;
use super::options::{check_column, check_step_penalty};
use super::solver::impl_solver;
use super::sweep::{BestPaths, Side, Steps, SweepJob, dead_end};
use super::total::ScoredPath;
use crate::checkpoint::Meter;
use crate::{Error, Grid};

/// Finds the highest and lowest totals of a path that takes one cell from each row, top to bottom.
///
/// Without paths, its memory depends on the width of the grid alone.
///
/// ```
/// use gridpath::{Descent, Grid, Total};
///
/// let grid = Grid::new(&[5u8, 0, 5, 0, 9, 0], 3)?;
/// let max = Descent::new().with_path(true).solve_max(&grid)?.expect("a grid without walls");
/// assert_eq!((max.total, max.cols), (Total::Exact(14), vec![0, 1]));
/// # Ok::<(), gridpath::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Descent {
    objective: Objective,
    max_step: u32,
    step_penalty: f64,
    start_col: Option<u32>,
    end_col: Option<u32>,
    with_path: bool,
}

/// The best paths for the objectives that were asked for.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DescentSolution {
    /// The path with the highest total.
    pub max: Option<ScoredPath>,
    /// The path with the lowest total.
    pub min: Option<ScoredPath>,
}

impl Default for Descent {
    fn default() -> Self {
        Self::new()
    }
}

impl_solver!(Descent => DescentSolution);

impl Descent {
    /// Both objectives, steps of at most one column, any start and end, and no paths.
    pub fn new() -> Self {
        Self {
            objective: Objective::Both,
            max_step: 1,
            step_penalty: 0.0,
            start_col: None,
            end_col: None,
            with_path: false,
        }
    }

    /// Which totals to find.
    pub fn objective(self, objective: Objective) -> Self {
        Self { objective, ..self }
    }

    /// The most columns that one step may move sideways.
    pub fn max_step(self, max_step: u32) -> Self {
        Self { max_step, ..self }
    }

    /// A step of `d` columns worsens the total by `step_penalty * d * d`. Finite, and 0 or more.
    pub fn step_penalty(self, step_penalty: f64) -> Self {
        Self { step_penalty, ..self }
    }

    /// The path's column in the top row. `None` allows any.
    pub fn start_col(self, col: impl Into<Option<u32>>) -> Self {
        Self { start_col: col.into(), ..self }
    }

    /// The path's column in the bottom row. `None` allows any.
    pub fn end_col(self, col: impl Into<Option<u32>>) -> Self {
        Self { end_col: col.into(), ..self }
    }

    /// Whether to return the paths as well as their totals.
    pub fn with_path(self, with_path: bool) -> Self {
        Self { with_path, ..self }
    }

    /// Finds only the highest total, whatever the objective. `None` means that there is no path.
    pub fn solve_max(&self, grid: &Grid) -> Result<Option<ScoredPath>, Error> {
        Ok(self.clone().objective(Objective::Max).solve(grid)?.and_then(|solution| solution.max))
    }

    /// Finds only the lowest total, whatever the objective. `None` means that there is no path.
    pub fn solve_min(&self, grid: &Grid) -> Result<Option<ScoredPath>, Error> {
        Ok(self.clone().objective(Objective::Min).solve(grid)?.and_then(|solution| solution.min))
    }

    /// Checks the options that need no grid.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        check_step_penalty(self.step_penalty)
    }

    pub(crate) fn run(
        &self,
        grid: &Grid,
        level: Level,
        meter: &mut Meter,
    ) -> Result<Option<DescentSolution>, Error> {
        let steps = [self.steps(grid)?];
        let job = self.job(grid, level, &steps);
        let out_of_range = |meter: &mut Meter| job.out_of_range(meter);
        let paths = in_narrowest_lanes(&job, choice::attempts(&job), out_of_range, meter)?;
        let Ok(BestPaths { max, min }) = paths else { return Ok(None) };
        for path in max.iter().chain(&min).filter(|path| may_be_masked(path.total)) {
            let visits = quadratic_visits(&path.cols, self.step_penalty);
            check_masks(grid, visits, &|_| 0..grid.cols(), meter)?;
        }
        Ok(Some(DescentSolution { max, min }))
    }

    /// Why [`run`](Self::run) found no path.
    pub(crate) fn why_no_path(&self, grid: &Grid, meter: &mut Meter) -> Result<String, Error> {
        self.dead_end(grid, meter)?.describe(grid, meter)
    }

    pub(super) fn dead_end(&self, grid: &Grid, meter: &mut Meter) -> Result<DeadEnd, Error> {
        let steps = [self.steps(grid)?];
        dead_end(self.job(grid, Level::new(), &steps), meter)
    }

    /// Checks the options, and cuts the steps down to those that `grid` has room for.
    fn steps(&self, grid: &Grid) -> Result<Steps<'static>, Error> {
        self.validate()?;
        for (option, col) in [("start_col", self.start_col), ("end_col", self.end_col)] {
            col.map(|col| check_column(option, col, grid)).transpose()?;
        }
        Ok(match (self.max_step as usize).min(grid.cols() - 1) {
            // No step can go sideways, so the quickest kernels serve.
            _ if grid.rows() == 1 || grid.cols() == 1 => Steps::UNIT,
            0 => Steps::Quadratic { reach: 0, penalty: 0.0 },
            reach => Steps::Quadratic { reach, penalty: self.step_penalty },
        })
    }

    fn job<'a>(&'a self, grid: &'a Grid, level: Level, steps: &'a [Steps]) -> SweepJob<'a> {
        SweepJob {
            grid,
            level,
            sides: match self.objective {
                Objective::Both => &[Side::Max, Side::Min],
                Objective::Max => &[Side::Max],
                Objective::Min => &[Side::Min],
            },
            states: grid.cols(),
            state_cols: &[],
            steps,
            state_steps: &[],
            starts: self.start_col.as_slice(),
            ends: self.end_col.as_slice(),
            exact: grid.is_exact() && self.step_penalty.fract() == 0.0,
            with_path: self.with_path,
            seeks_dead_row: false,
        }
    }
}
