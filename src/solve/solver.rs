//! What every solver offers.

use crate::checkpoint::unwatched;
use crate::{Checkpoint, Error, Grid};

/// A problem with its options, which can be solved on any grid.
///
/// Each solver also has `solve` and `solve_with` as its own, so most code need not import the trait.
///
/// ```
/// use gridpath::{Booster, Descent, Error, Grid, Solver};
///
/// fn count_solvable(solver: &impl Solver, grids: &[Grid]) -> Result<usize, Error> {
///     grids.iter().map(|grid| Ok(usize::from(solver.solve(grid)?.is_some()))).sum()
/// }
///
/// let grids = [Grid::parse("[[1,1],[1,1]]")?, Grid::parse("[[0,1],[1,1]]")?];
/// assert_eq!(count_solvable(&Booster::new(), &grids)?, 1);
/// assert_eq!(count_solvable(&Descent::new(), &grids)?, 2);
/// # Ok::<(), Error>(())
/// ```
pub trait Solver {
    /// The best score, and its paths if they were asked for.
    type Solution;

    /// Solves `grid` on the calling thread. `None` means that no path meets the problem's rules.
    fn solve(&self, grid: &Grid) -> Result<Option<Self::Solution>, Error> {
        self.solve_with(grid, &mut unwatched)
    }

    /// Like [`solve`](Self::solve), with a checkpoint that can pause or stop the work.
    fn solve_with(
        &self,
        grid: &Grid,
        checkpoint: &mut dyn Checkpoint,
    ) -> Result<Option<Self::Solution>, Error>;

    /// Says why `grid` has no path, once solving has found none: the first row that no path
    /// reaches, for example. It may take as long as solving did.
    ///
    /// ```
    /// use gridpath::{Descent, Grid, Solver};
    ///
    /// let reason = Descent::new().explain_no_path(&Grid::parse("1 2\nx x")?, &mut || Ok(()))?;
    /// assert_eq!(reason, "no path reaches row 1, which is all walls");
    /// # Ok::<(), gridpath::Error>(())
    /// ```
    fn explain_no_path(
        &self,
        grid: &Grid,
        checkpoint: &mut dyn Checkpoint,
    ) -> Result<String, Error> {
        let _ = (grid, checkpoint);
        Ok("no path meets the rules".into())
    }
}

/// Implements [`Solver`] by a type's own `run` and `why_no_path`. The type gets `solve` and
/// `solve_with` as its own too, so that callers need not import the trait.
macro_rules! impl_solver {
    ($solver:ty => $solution:ty) => {
        impl $crate::Solver for $solver {
            type Solution = $solution;

            fn solve_with(
                &self,
                grid: &$crate::Grid,
                checkpoint: &mut dyn $crate::Checkpoint,
            ) -> Result<Option<$solution>, $crate::Error> {
                let meter = &mut $crate::checkpoint::Meter::new(checkpoint);
                self.run(grid, fearless_simd::Level::new(), meter)
            }

            fn explain_no_path(
                &self,
                grid: &$crate::Grid,
                checkpoint: &mut dyn $crate::Checkpoint,
            ) -> Result<String, $crate::Error> {
                self.why_no_path(grid, &mut $crate::checkpoint::Meter::new(checkpoint))
            }
        }

        impl $solver {
            /// Solves `grid`. `None` means that no path meets the rules.
            pub fn solve(&self, grid: &$crate::Grid) -> Result<Option<$solution>, $crate::Error> {
                $crate::Solver::solve(self, grid)
            }

            /// Like [`solve`](Self::solve), with a checkpoint that can pause or stop the work.
            pub fn solve_with(
                &self,
                grid: &$crate::Grid,
                checkpoint: &mut dyn $crate::Checkpoint,
            ) -> Result<Option<$solution>, $crate::Error> {
                $crate::Solver::solve_with(self, grid, checkpoint)
            }
        }
    };
}
pub(super) use impl_solver;
