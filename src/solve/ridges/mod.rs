//! Ridges: several descents that stay apart and never cross, with the best sum of totals.
//!
//! Taking the best ridge, and then the best of what is left, can miss that sum by far. The joint
//! optimum is a minimum cut.
//!
//! - [`costs`] turns cells into whole numbers, so that the cut is exact.
//! - [`stages`] adds one ridge at a time, which keeps each cut small.
//! - [`graph`] says what the cut is a cut of, and [`pseudoflow`] finds it.

mod bounds;
mod costs;
mod dead_end;
mod graph;
mod job;
mod limits;
mod pseudoflow;
mod search;
mod single_ridge;
mod stages;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod textbook;

use fearless_simd::Level;

use self::job::RidgesJob;
use self::limits::Limits;
use super::blame::check_infinities;
use super::no_path::DeadEnd;
use super::options::check_step_penalty;
use super::solver::impl_solver;
use crate::checkpoint::Meter;
use crate::{Descent, Error, Grid, Objective, ScoredPath, Total};

const MAX_RIDGES: u32 = 64;

/// Finds several descents that stay apart and never cross, chosen together so that the sum of their
/// totals is the best.
///
/// For two ridges or more, it asks its [`Checkpoint`](crate::Checkpoint) for all its memory at once, before any work.
///
/// ```
/// use gridpath::{Grid, Objective, Ridges, Total};
///
/// // The best single ridge would take the 9, and leave only the 0 far enough away.
/// let grid = Grid::new(&[6u8, 9, 6, 0], 4)?;
/// let ridges = Ridges::new().objective(Objective::Max).count(2).min_gap(2).with_path(true);
/// let solution = ridges.solve(&grid)?.expect("room for two");
/// assert_eq!(solution.total, Total::Exact(12));
/// assert_eq!((solution.ridges[0].cols[0], solution.ridges[1].cols[0]), (0, 2));
/// # Ok::<(), gridpath::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Ridges {
    objective: Objective,
    count: u32,
    min_gap: u32,
    max_gap: Option<u32>,
    max_step: u32,
    step_penalty: f64,
    with_path: bool,
}

/// The best ridges. Where the total is exact, a tie goes to those that are leftmost in every row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RidgesSolution {
    /// The sum of the ridges' totals.
    pub total: Total,
    /// From left to right, each with its own total.
    pub ridges: Vec<ScoredPath>,
}

impl Default for Ridges {
    fn default() -> Self {
        Self::new()
    }
}

impl_solver!(Ridges => RidgesSolution);

impl Ridges {
    /// The highest total of one ridge, any gaps, steps of at most one column, and no paths.
    pub fn new() -> Self {
        Self {
            objective: Objective::Max,
            count: 1,
            min_gap: 1,
            max_gap: None,
            max_step: 1,
            step_penalty: 0.0,
            with_path: false,
        }
    }

    /// Which sum to find: [`Objective::Max`] or [`Objective::Min`].
    pub fn objective(self, objective: Objective) -> Self {
        Self { objective, ..self }
    }

    /// How many ridges to find, from 1 to 64.
    pub fn count(self, count: u32) -> Self {
        Self { count, ..self }
    }

    /// In every row, each ridge lies at least this many columns right of the one before. 1 or more.
    pub fn min_gap(self, min_gap: u32) -> Self {
        Self { min_gap, ..self }
    }

    /// In every row, each ridge lies at most this many columns right of the one before. At least
    /// `min_gap`. `None` sets no limit.
    pub fn max_gap(self, max_gap: impl Into<Option<u32>>) -> Self {
        Self { max_gap: max_gap.into(), ..self }
    }

    /// The most columns that one step may move sideways.
    pub fn max_step(self, max_step: u32) -> Self {
        Self { max_step, ..self }
    }

    /// A step of `d` columns worsens the total by `step_penalty * d * d`. Finite, and 0 or more.
    pub fn step_penalty(self, step_penalty: f64) -> Self {
        Self { step_penalty, ..self }
    }

    /// Whether to return the ridges' columns as well as their totals.
    pub fn with_path(self, with_path: bool) -> Self {
        Self { with_path, ..self }
    }

    pub(crate) fn run(
        &self,
        grid: &Grid,
        level: Level,
        meter: &mut Meter,
    ) -> Result<Option<RidgesSolution>, Error> {
        self.validate()?;
        if self.count == 1 {
            let ridge =
                self.descent().run(grid, level, meter)?.and_then(|paths| paths.max.or(paths.min));
            return Ok(
                ridge.map(|ridge| RidgesSolution { total: ridge.total, ridges: vec![ridge] })
            );
        }
        let Some(limits) = self.limits(grid) else {
            return check_infinities(grid, self.objective, meter).map(|()| None);
        };
        let job = RidgesJob {
            grid,
            limits,
            objective: self.objective,
            penalty: self.step_penalty,
            with_path: self.with_path,
        };
        let solved = meter.scope(|meter| job.solve(meter))?;
        Ok(solved.map(|(total, ridges)| RidgesSolution { total, ridges }))
    }

    /// Why [`run`](Self::run) found no path.
    pub(crate) fn why_no_path(&self, grid: &Grid, meter: &mut Meter) -> Result<String, Error> {
        self.validate()?;
        let Self { count, min_gap, .. } = *self;
        if count == 1 {
            return self.descent().why_no_path(grid, meter);
        }
        let Some(limits) = self.limits(grid) else {
            let needed = u64::from(count - 1) * u64::from(min_gap) + 1;
            let cols = grid.cols();
            return Ok(format!(
                "{count} ridges with a min_gap of {min_gap} need {needed} columns, but the grid has {cols}"
            ));
        };
        let row = dead_end::first_row_without_room(grid, limits, meter)?;
        let reason = row.map_or(DeadEnd::End, DeadEnd::Row).describe(grid, meter)?;
        Ok(format!("for {count} ridges together, {reason}"))
    }

    /// Checks the options that need no grid.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let Self { count, min_gap, .. } = *self;
        self.objective.check_single()?;
        if !(1..=MAX_RIDGES).contains(&count) {
            let cause = format!("is {count}, but it must be 1 to {MAX_RIDGES}");
            return Err(Error::invalid_option("count", cause));
        }
        if min_gap == 0 {
            return Err(Error::invalid_option("min_gap", "is 0, but it must be 1 or more"));
        }
        if let Some(max_gap) = self.max_gap.filter(|&max_gap| max_gap < min_gap) {
            let cause =
                format!("is {max_gap}, but it must be at least min_gap, which is {min_gap}");
            return Err(Error::invalid_option("max_gap", cause));
        }
        check_step_penalty(self.step_penalty)
    }

    /// One ridge alone.
    fn descent(&self) -> Descent {
        Descent::new()
            .objective(self.objective)
            .max_step(self.max_step)
            .step_penalty(self.step_penalty)
            .with_path(self.with_path)
    }

    /// The options, cut down to what `grid` has room for. `None` if the gaps do not fit in it.
    fn limits(&self, grid: &Grid) -> Option<Limits> {
        let rows = grid.rows();
        let cols = grid.cols();
        let width = u64::from(self.count - 1) * u64::from(self.min_gap);
        let slack = (cols as u64 - 1).checked_sub(width)? as usize;
        let min_gap = self.min_gap as usize;
        Some(Limits {
            rows,
            cols,
            count: self.count as usize,
            min_gap,
            max_gap: self.max_gap.map(|gap| gap as usize).filter(|&gap| gap < min_gap + slack),
            max_step: if rows == 1 { 0 } else { slack.min(self.max_step as usize) },
        })
    }
}
