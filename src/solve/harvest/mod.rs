//! Harvest: the most that robots collect together, where a shared cell counts once.
//!
//! It is a minimum-cost flow ([`flow`]), which has a method of its own for [`narrow`] grids. The
//! score of two robots may come from a table of their positions instead ([`pair_table`]).

mod every_column;
mod flow;
mod job;
mod narrow;
mod pair_table;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod textbook;

use fearless_simd::Level;

use self::job::HarvestJob;
pub use self::job::HarvestSolution;
use super::attempt::{AttemptError, in_narrowest_lanes};
use super::blame::Summation;
use super::mask::{check_masks, may_be_masked, quadratic_visits};
use super::no_path::DeadEnd;
use super::objective::Objective;
use super::options::check_column;
use super::solver::impl_solver;
use crate::checkpoint::Meter;
use crate::{Descent, Error, Grid};

const MAX_ROBOTS: usize = 64;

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

impl_solver!(Harvest => HarvestSolution);

impl Harvest {
    /// Two robots in the top corners, and no paths.
    pub fn new() -> Self {
        Self::default()
    }

    /// One column per robot, at most 64, and robots may share one. An empty list means two robots,
    /// in the top corners.
    pub fn start_cols(self, cols: impl Into<Vec<u32>>) -> Self {
        Self { start_cols: cols.into(), ..self }
    }

    /// Whether to return the paths as well as their total.
    pub fn with_path(self, with_path: bool) -> Self {
        Self { with_path, ..self }
    }

    /// Checks the options that need no grid.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        Self::validate_robots(self.start_cols.len())
    }

    /// The same check, for a caller that has yet to copy its list of starts.
    pub(crate) fn validate_robots(robots: usize) -> Result<(), Error> {
        if robots > MAX_ROBOTS {
            return Err(Error::TooManyRobots { robots, limit: MAX_ROBOTS });
        }
        Ok(())
    }

    /// Why [`run`](Self::run) found no path.
    pub(crate) fn why_no_path(&self, grid: &Grid, meter: &mut Meter) -> Result<String, Error> {
        self.validate()?;
        let corners = [0, grid.cols() as u32 - 1];
        let starts = if self.start_cols.is_empty() { &corners[..] } else { &self.start_cols };
        // Robots may share cells, so each has a way down or not, whatever the others do.
        for (robot, &start) in starts.iter().enumerate() {
            if starts[..robot].contains(&start) {
                continue;
            }
            let descent = Descent::new().objective(Objective::Max).start_col(start);
            if let dead_end @ DeadEnd::Row(_) = descent.dead_end(grid, meter)? {
                let reason = dead_end.describe(grid, meter)?;
                return Ok(format!("for the robot that starts in column {start}, {reason}"));
            }
        }
        DeadEnd::End.describe(grid, meter)
    }

    pub(crate) fn run(
        &self,
        grid: &Grid,
        level: Level,
        meter: &mut Meter,
    ) -> Result<Option<HarvestSolution>, Error> {
        self.validate()?;
        let corners = [0, grid.cols() as u32 - 1];
        let starts = if self.start_cols.is_empty() { &corners[..] } else { &self.start_cols };
        for &start in starts {
            check_column("a column in start_cols", start, grid)?;
        }
        let job = HarvestJob { grid, level, starts, with_path: self.with_path };
        let exact = grid.is_exact();
        let summation = Summation { objective: Objective::Max, exact, terms: job.most_cells() };
        let out_of_range = |meter: &mut Meter| summation.out_of_range(grid, meter);
        let solution = in_narrowest_lanes(&job, attempts(&job), out_of_range, meter)?;
        if let Some(solution) = solution.as_ref().filter(|solution| may_be_masked(solution.total)) {
            let visits = solution.paths.iter().flat_map(|path| quadratic_visits(path, 0.0));
            check_masks(grid, visits, &|_| 0..grid.cols(), meter)?;
        }
        Ok(solution)
    }
}

type Attempt = fn(&HarvestJob, &mut Meter) -> Result<Option<HarvestSolution>, AttemptError>;

/// The methods that suit a job, from the quickest to the most general.
fn attempts(job: &HarvestJob) -> impl Iterator<Item = Attempt> + use<> {
    let exact = job.grid.is_exact();
    let attempts: [(bool, Attempt); _] = [
        (exact && every_column::suits(job), every_column::solve),
        (exact && pair_table::suits::<u16>(job), pair_table::solve::<u16>),
        (exact && pair_table::suits::<u32>(job), pair_table::solve::<u32>),
        (exact && pair_table::suits::<i64>(job), pair_table::solve::<i64>),
        (narrow::suits(job), narrow::solve),
        (exact, flow::solve::<i32>),
        (exact, flow::solve::<i64>),
        (!exact, flow::solve::<f64>),
    ];
    attempts.into_iter().filter_map(|(suits, attempt)| suits.then_some(attempt))
}
