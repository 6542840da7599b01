//! Trellis: a descent with the caller's own steps, over states that may share columns.
//!
//! The [sweep](super::sweep) that descent uses does the work, except for long trellises of [`ctc`].

mod ctc;
mod fewest_rows;
mod matrix;
mod options;
mod step_table;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod textbook;

use fearless_simd::Level;

use self::fewest_rows::fewest_rows;
use self::options::{are_whole, check_entries, check_tables, usable_steps};
pub use self::step_table::StepTable;
use super::attempt::{AttemptError, in_narrowest_lanes};
use super::ctc::Tuning;
use super::mask::{Visit, check_masks, may_be_masked};
use super::no_path::too_few_frames;
use super::objective::Objective;
use super::solver::impl_solver;
use super::sweep::{Side, SweepJob, dead_end, general_attempts};
use super::total::{ScoredPath, Total};
use crate::checkpoint::{Meter, unwatched};
use crate::grid::MAX_CELLS;
use crate::{Error, Grid};

/// Finds the best path that stands on one state in each row, top to bottom, by steps of your own.
///
/// This is Viterbi decoding. Each state scores the cell of one column, and each step between rows
/// costs what a [`StepTable`] says. [`monotonic`](Self::monotonic) and [`ctc`](Self::ctc) build the
/// two common kinds of alignment.
///
/// ```
/// use gridpath::{Grid, Objective, StepTable, Total, Trellis};
///
/// // A step costs as much as it is long.
/// let linear = StepTable::new(-3, [3.0, 2.0, 1.0, 0.0, 1.0, 2.0, 3.0]);
/// let trellis = Trellis::new().objective(Objective::Max).steps([linear]).with_path(true);
/// let best = trellis.solve(&Grid::parse("[[9,0,0,0],[0,0,0,9]]")?)?.expect("a path");
/// assert_eq!((best.total, best.states), (Total::Exact(15), vec![0, 3]));
/// # Ok::<(), gridpath::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Trellis {
    pub(crate) objective: Objective,
    pub(crate) state_cols: Vec<u32>,
    pub(crate) steps: Vec<StepTable>,
    pub(crate) state_steps: Vec<u32>,
    pub(crate) start_states: Vec<u32>,
    pub(crate) end_states: Vec<u32>,
    /// Stands in for `end_states` where the last state depends on the grid's width.
    pub(crate) ends_in_last_state: bool,
    with_path: bool,
}

/// The best total, and its path.
///
/// Where the total is exact, a tie goes to the lowest state in the bottom row, and from there
/// upwards, to the lowest state in each row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TrellisSolution {
    /// The sum of the path's cells, worsened by its penalties. It is exact if the cells are
    /// integers and every allowed step's penalty is whole.
    pub total: Total,
    /// The path's state in each row. Empty unless asked for.
    pub states: Vec<u32>,
}

impl Default for Trellis {
    fn default() -> Self {
        Self::new()
    }
}

impl_solver!(Trellis => TrellisSolution);

impl Trellis {
    /// The highest total, a state for each column, any start and end, and no path. It still needs
    /// its [`steps`](Self::steps).
    pub fn new() -> Self {
        Self {
            objective: Objective::Max,
            state_cols: Vec::new(),
            steps: Vec::new(),
            state_steps: Vec::new(),
            start_states: Vec::new(),
            end_states: Vec::new(),
            ends_in_last_state: false,
            with_path: false,
        }
    }

    /// Monotonic alignment: the highest total of a path from the first column to the last, which in
    /// each row stays or advances by one.
    ///
    /// Rows are frames, and columns are tokens. Scores that are stored as tokens x frames need
    /// [`Grid::transposed`], which copies nothing.
    ///
    /// ```
    /// use gridpath::{Grid, Trellis};
    ///
    /// let tokens_by_frames = Grid::parse("[[1,0,9,0],[0,0,1,0],[0,9,0,1]]")?;
    /// let alignment = Trellis::monotonic().with_path(true).solve(&tokens_by_frames.transposed())?;
    /// assert_eq!(alignment.expect("enough frames").states, [0, 0, 1, 2]);
    /// # Ok::<(), gridpath::Error>(())
    /// ```
    pub fn monotonic() -> Self {
        let trellis = Self::new().steps([StepTable::new(0, [0.0; 2])]);
        Self { ends_in_last_state: true, ..trellis.start_states([0]) }
    }

    /// CTC forced alignment of `tokens` to log probabilities: the highest total of a path that
    /// spells them.
    ///
    /// Rows are frames, and columns are the vocabulary. The states are a `blank`, the first token,
    /// a blank, and so on, so the token at index `i` is the state `2 * i + 1`. A path may skip the
    /// blank between two tokens that differ, and those at either end. It is an error for a token to
    /// be the blank.
    ///
    /// ```
    /// use gridpath::{Grid, Trellis};
    ///
    /// let ctc = Trellis::ctc(&[1, 1], 0)?.with_path(true);
    /// let best = ctc.solve(&Grid::parse("[[-3,-1],[-3,-1],[-3,-1]]")?)?.expect("enough frames");
    /// let labels: Vec<u32> = best.states.iter().filter_map(|&state| ctc.col_of(state)).collect();
    /// assert_eq!((best.states, labels), (vec![1, 2, 3], vec![1, 0, 1]));
    /// # Ok::<(), gridpath::Error>(())
    /// ```
    pub fn ctc(tokens: &[u32], blank: u32) -> Result<Self, Error> {
        if let Some(index) = tokens.iter().position(|&token| token == blank) {
            return Err(Error::invalid_option(
                format!("tokens[{index}]"),
                format!("is {blank}, but that is the blank"),
            ));
        }
        let states = 2 * tokens.len() + 1;
        let (mut state_cols, mut state_steps) = (vec![blank; states], vec![0; states]);
        for (index, &token) in tokens.iter().enumerate() {
            state_cols[2 * index + 1] = token;
            state_steps[2 * index + 1] = u32::from(index > 0 && token != tokens[index - 1]);
        }
        let last = (states - 1) as u32;
        Ok(Self::new()
            .state_cols(state_cols)
            .steps([StepTable::new(0, [0.0; 2]), StepTable::new(0, [0.0; 3])])
            .state_steps(state_steps)
            .start_states([0, last.min(1)])
            .end_states([last.saturating_sub(1), last]))
    }

    /// A hidden Markov model: the highest total, where the cell of `log_transitions` in row `a` and
    /// column `b` scores the step from state `a` to state `b`.
    ///
    /// The matrix is square, and -infinity or a wall forbids a step. NaN, +infinity and
    /// probabilities are errors. For initial probabilities, add their logarithms to the top row of
    /// the grid that is solved.
    ///
    /// ```
    /// use gridpath::{Grid, Trellis};
    ///
    /// let model = Trellis::from_matrix(&Grid::parse("[[0,-5],[-1,0]]")?)?.with_path(true);
    /// let best = model.solve(&Grid::parse("[[-2,0],[0,-3],[-1,0]]")?)?.expect("a path");
    /// assert_eq!(best.states, [1, 0, 0]);
    /// # Ok::<(), gridpath::Error>(())
    /// ```
    pub fn from_matrix(log_transitions: &Grid) -> Result<Self, Error> {
        let tables = matrix::step_tables(log_transitions)?;
        let indices: Vec<u32> = (0..tables.len() as u32).collect();
        Ok(Self::new().steps(tables).state_steps(indices))
    }

    /// Which total to find: [`Objective::Max`] or [`Objective::Min`].
    pub fn objective(self, objective: Objective) -> Self {
        Self { objective, ..self }
    }

    /// The column whose cell each state scores. Several states may share one. An empty list means
    /// that the states are the columns.
    pub fn state_cols(self, cols: impl Into<Vec<u32>>) -> Self {
        Self { state_cols: cols.into(), ..self }
    }

    /// At least one table of steps. Required.
    pub fn steps(self, tables: impl Into<Vec<StepTable>>) -> Self {
        Self { steps: tables.into(), ..self }
    }

    /// For each state, the index in [`steps`](Self::steps) of the table by which a path may arrive
    /// there. An empty list means the first table, for all.
    pub fn state_steps(self, indices: impl Into<Vec<u32>>) -> Self {
        Self { state_steps: indices.into(), ..self }
    }

    /// The states allowed in the top row, in any order and with repeats. An empty list allows any.
    pub fn start_states(self, states: impl Into<Vec<u32>>) -> Self {
        Self { start_states: states.into(), ..self }
    }

    /// The states allowed in the bottom row, in any order and with repeats. An empty list allows
    /// any.
    pub fn end_states(self, states: impl Into<Vec<u32>>) -> Self {
        Self { end_states: states.into(), ends_in_last_state: false, ..self }
    }

    /// Whether to return the path as well as its total.
    pub fn with_path(self, with_path: bool) -> Self {
        Self { with_path, ..self }
    }

    /// The column that `state` scores, which in CTC is its label. `None` if it lies past the end of
    /// [`state_cols`](Self::state_cols).
    pub fn col_of(&self, state: u32) -> Option<u32> {
        if self.state_cols.is_empty() {
            Some(state)
        } else {
            self.state_cols.get(state as usize).copied()
        }
    }

    /// Checks the options that need no grid.
    #[cfg_attr(not(test), allow(dead_code, reason = "`run` makes the same checks, with its meter"))]
    pub(crate) fn validate(&self) -> Result<(), Error> {
        self.check_options(&mut Meter::new(&mut unwatched))
    }

    pub(crate) fn run(
        &self,
        grid: &Grid,
        level: Level,
        meter: &mut Meter,
    ) -> Result<Option<TrellisSolution>, Error> {
        let tuning = (self.state_cols.len() >= ctc::FEWEST_STATES).then(Tuning::default);
        self.run_tuned(grid, level, tuning, meter)
    }

    /// With a `tuning`, the trellises of CTC are pruned.
    fn run_tuned(
        &self,
        grid: &Grid,
        level: Level,
        tuning: Option<Tuning>,
        meter: &mut Meter,
    ) -> Result<Option<TrellisSolution>, Error> {
        let found = self.with_job(grid, level, meter, |job, meter| {
            if let Some(tuning) = tuning
                && let Some(chain) = ctc::recognise(job, meter)?
            {
                match meter.scope(|meter| ctc::best_path(job, &chain, tuning, meter)) {
                    Ok(found) => return Ok(found.map(|(path, cost)| (path, Total::Real(cost)))),
                    Err(AttemptError::Failed(error)) => return Err(error),
                    Err(AttemptError::Outgrown) => {}
                }
            }
            let job = &job.without_needless_steps();
            let out_of_range = |meter: &mut Meter| job.out_of_range(meter);
            let paths = in_narrowest_lanes(job, general_attempts(job), out_of_range, meter)?;
            let path = paths.ok().and_then(|paths| paths.max.or(paths.min));
            Ok(path.map(|path @ ScoredPath { total, .. }| (path, total)))
        })?;
        // Paths were compared by `sum`, from which the pruned search has taken each frame's best.
        let Some((path, sum)) = found else { return Ok(None) };
        if may_be_masked(sum) && path.total.exact().is_none() {
            check_masks(grid, self.visits(&path.cols), &|_| 0..grid.cols(), meter)?;
        }
        Ok(Some(TrellisSolution { total: path.total, states: path.cols }))
    }

    /// Why [`run`](Self::run) found no path.
    pub(crate) fn why_no_path(&self, grid: &Grid, meter: &mut Meter) -> Result<String, Error> {
        self.with_job(grid, Level::new(), meter, |job, meter| {
            match meter.scope(|meter| fewest_rows(job, meter))? {
                Some(needed) if needed > grid.rows() => Ok(too_few_frames(needed, grid)),
                _ => dead_end(*job, meter)?.describe(grid, meter),
            }
        })
    }

    /// Checks the options, and does `work` on the job that they make.
    fn with_job<T>(
        &self,
        grid: &Grid,
        level: Level,
        meter: &mut Meter,
        work: impl FnOnce(&SweepJob, &mut Meter) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.check_options(meter)?;
        let states = self.check_grid(grid, meter)?;
        let steps = usable_steps(&self.steps, &self.state_steps, states - 1, meter)?;
        let last_state = [states as u32 - 1];
        let job = SweepJob {
            grid,
            level,
            sides: if self.objective == Objective::Max { &[Side::Max] } else { &[Side::Min] },
            states,
            state_cols: &self.state_cols,
            steps: &steps,
            state_steps: &self.state_steps,
            starts: &self.start_states,
            ends: if self.ends_in_last_state { &last_state } else { &self.end_states },
            exact: grid.is_exact() && are_whole(&self.steps, meter)?,
            with_path: self.with_path,
            seeks_dead_row: false,
        };
        work(&job, meter)
    }

    fn visits(&self, path: &[u32]) -> impl Iterator<Item = Visit> + Clone {
        path.iter().enumerate().map(move |(row, &state)| {
            let table = self.table_of(state as usize);
            let index = |from: u32| i64::from(state) - i64::from(from) - i64::from(table.first);
            let penalty =
                if row == 0 { 0.0 } else { table.penalties[index(path[row - 1]) as usize] };
            Visit { row, col: self.col_of(state).unwrap_or(state) as usize, penalty }
        })
    }

    fn table_of(&self, state: usize) -> &StepTable {
        &self.steps[self.state_steps.get(state).map_or(0, |&table| table as usize)]
    }

    fn check_options(&self, meter: &mut Meter) -> Result<(), Error> {
        self.objective.check_single()?;
        check_tables(&self.steps, meter)?;
        let tables = ("the tables in steps", self.steps.len());
        check_entries(("state_steps", &self.state_steps), tables, meter)?;
        match self.state_cols.len() {
            0 => Ok(()),
            states @ ..=MAX_CELLS => self.check_states(states, meter),
            states => {
                let cause = format!("has {states} entries, but the limit is {MAX_CELLS}");
                Err(Error::invalid_option("state_cols", cause))
            }
        }
    }

    /// Returns the number of states.
    fn check_grid(&self, grid: &Grid, meter: &mut Meter) -> Result<usize, Error> {
        if self.state_cols.is_empty() {
            self.check_states(grid.cols(), meter)?;
            return Ok(grid.cols());
        }
        let cols = ("the grid's columns", grid.cols());
        check_entries(("state_cols", &self.state_cols), cols, meter)?;
        Ok(self.state_cols.len())
    }

    fn check_states(&self, states: usize, meter: &mut Meter) -> Result<(), Error> {
        let entries = self.state_steps.len();
        if entries != 0 && entries != states {
            let cause = format!(
                "has a length of {entries}, but it needs one entry for each of the {states} states, or none"
            );
            return Err(Error::invalid_option("state_steps", cause));
        }
        check_entries(("start_states", &self.start_states), ("the states", states), meter)?;
        check_entries(("end_states", &self.end_states), ("the states", states), meter)
    }
}
