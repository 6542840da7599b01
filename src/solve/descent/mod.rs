//! Descent: the highest and lowest totals from the top row to the bottom row.
//!
//! The sweep's kernels minimise, and find the highest total as the lowest of the mirrored cells.

mod lanes;
mod long_step;
mod narrow_bytes;
mod sweep;
mod table;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod textbook;
mod three_wide;
mod unit_step;

use fearless_simd::Level;

use self::lanes::{Bytes, Doubles, Floats, Integers, Longs, WholeDoubles};
use self::sweep::sweep;
use super::{EXACT_OVERFLOW, REAL_OVERFLOW, Total, check_column, in_narrowest_lanes};
use crate::checkpoint::{Meter, unwatched};
use crate::{CellType, Checkpoint, Error, Grid};

/// Finds the highest and lowest totals of a path that takes one cell from each row, top to bottom.
///
/// Without paths, its memory depends on the width of the grid alone.
///
/// ```
/// use gridpath::{Descent, Grid, Objective, Total};
///
/// let grid = Grid::new(&[5u8, 0, 5, 0, 9, 0], 3)?;
/// let descent = Descent::new().objective(Objective::Max).with_path(true);
/// let max = descent.solve(&grid)?.and_then(|solution| solution.max).unwrap();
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

/// Which totals a [`Descent`] finds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Objective {
    /// The highest and the lowest.
    #[default]
    Both,
    /// The highest.
    Max,
    /// The lowest.
    Min,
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

/// A path and its total. Where that is exact, a tie goes to the path that is leftmost in every row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScoredPath {
    /// The sum of the path's cells, worsened by its penalties.
    pub total: Total,
    /// The path's column in each row. Empty unless paths were asked for.
    pub cols: Vec<u32>,
}

impl Default for Descent {
    fn default() -> Self {
        Self::new()
    }
}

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

    /// Solves `grid`. `None` means that no path meets the rules.
    pub fn solve(&self, grid: &Grid) -> Result<Option<DescentSolution>, Error> {
        self.solve_with(grid, &mut unwatched)
    }

    /// Like [`solve`](Self::solve), under the watch of a checkpoint.
    pub fn solve_with(
        &self,
        grid: &Grid,
        checkpoint: &mut dyn Checkpoint,
    ) -> Result<Option<DescentSolution>, Error> {
        self.run(grid, Level::new(), &mut Meter::new(checkpoint))
    }

    pub(crate) fn run(
        &self,
        grid: &Grid,
        level: Level,
        meter: &mut Meter,
    ) -> Result<Option<DescentSolution>, Error> {
        let job = Job::new(self, grid, level)?;
        if !grid.is_exact() || self.step_penalty.fract() != 0.0 {
            let attempts = [sweep::<Floats>, sweep::<Doubles>];
            let skipped = usize::from(grid.cell_type() != CellType::F32);
            return in_narrowest_lanes(&job, &attempts[skipped..], REAL_OVERFLOW, meter);
        }
        let attempts = [
            three_wide::solve,
            sweep::<Bytes>,
            sweep::<Integers>,
            sweep::<WholeDoubles>,
            sweep::<Longs>,
        ];
        in_narrowest_lanes(&job, &attempts, EXACT_OVERFLOW, meter)
    }
}

/// A descent whose options are known to suit its grid.
struct Job<'a> {
    grid: &'a Grid<'a>,
    level: Level,
    sides: &'static [Side],
    step: Step,
    start_col: Option<usize>,
    end_col: Option<usize>,
    with_path: bool,
}

/// The sideways moves that a path may make from one row to the next.
#[derive(Clone, Copy)]
struct Step {
    /// In columns.
    reach: usize,
    penalty: f64,
}

impl Step {
    const UNIT: Self = Self { reach: 1, penalty: 0.0 };

    fn is_unit(self) -> bool {
        self.reach == 1 && self.penalty == 0.0
    }
}

impl<'a> Job<'a> {
    fn new(options: &Descent, grid: &'a Grid<'a>, level: Level) -> Result<Self, Error> {
        let penalty = options.step_penalty;
        if !(penalty.is_finite() && penalty >= 0.0) {
            return Err(Error::StepPenalty { penalty });
        }
        let step = match (options.max_step as usize).min(grid.cols() - 1) {
            _ if grid.rows() == 1 || grid.cols() == 1 => Step::UNIT,
            0 => Step { reach: 0, penalty: 0.0 },
            reach => Step { reach, penalty },
        };
        let column =
            |name, col: Option<u32>| col.map(|col| check_column(name, col, grid)).transpose();
        Ok(Self {
            grid,
            level,
            sides: match options.objective {
                Objective::Both => &[Side::Max, Side::Min],
                Objective::Max => &[Side::Max],
                Objective::Min => &[Side::Min],
            },
            step,
            start_col: column("start_col", options.start_col)?,
            end_col: column("end_col", options.end_col)?,
            with_path: options.with_path,
        })
    }
}

/// One of the two objectives.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Max,
    Min,
}

impl DescentSolution {
    fn set(&mut self, side: Side, path: ScoredPath) {
        match side {
            Side::Max => self.max = Some(path),
            Side::Min => self.min = Some(path),
        }
    }
}
