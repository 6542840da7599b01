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
