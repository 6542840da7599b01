//! Each problem's options from Python to its message, and its solution back.

use std::borrow::Cow;

use gridpath::local;
use gridpath::proto;
use gridpath::proto::job::Problem as Message;
use gridpath::proto::job_result::Outcome;
use numpy::{PyArray1, PyUntypedArray};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::{invalid_job, job_error};
use crate::grid::{Grid, borrow};
use crate::instance::{Object, array, each, instance};
use crate::signals::SignalWatch;

/// A problem with its options. A column or state may be a negative `i32`, cast to `u32`.
#[pyclass(frozen, module = "pygridpath._core")]
pub struct Problem {
    message: Message,
    counts_from_end: bool,
}

#[pymethods]
impl Problem {
    #[staticmethod]
    fn booster() -> Self {
        Self::new(Message::Booster(proto::Booster {}))
    }

    #[staticmethod]
    fn descent(
        objective: i32,
        max_step: u32,
        step_penalty: f64,
        start_col: Option<i32>,
        end_col: Option<i32>,
    ) -> Self {
        Self::new(Message::Descent(proto::Descent {
            objective,
            max_step: Some(max_step),
            step_penalty,
            start_col: start_col.map(i32::cast_unsigned),
            end_col: end_col.map(i32::cast_unsigned),
        }))
    }

    #[staticmethod]
    fn harvest(start_cols: Vec<i32>) -> Self {
        Self::new(Message::Harvest(proto::Harvest { start_cols: unsigned(start_cols) }))
    }

    #[staticmethod]
    fn trellis(
        objective: i32,
        state_cols: Vec<u32>,
        steps: Vec<(i32, Vec<f64>)>,
        state_steps: Vec<u32>,
        start_states: Vec<i32>,
        end_states: Vec<i32>,
    ) -> Self {
        let table = |(first, penalties)| proto::StepTable { first, penalties };
        Self::new(Message::Trellis(proto::Trellis {
            objective,
            state_cols,
            steps: steps.into_iter().map(table).collect(),
            state_steps,
            start_states: unsigned(start_states),
            end_states: unsigned(end_states),
        }))
    }

    #[staticmethod]
    fn ridges(
        objective: i32,
        count: u32,
        min_gap: u32,
        max_gap: Option<u32>,
        max_step: u32,
        step_penalty: f64,
    ) -> Self {
        let min_gap = Some(min_gap);
        let max_step = Some(max_step);
        let ridges = proto::Ridges { objective, count, min_gap, max_gap, max_step, step_penalty };
        Self::new(Message::Ridges(ridges))
    }

    #[staticmethod]
    fn from_matrix(log_transitions: &Grid) -> PyResult<Self> {
        let trellis = proto::Trellis::from_matrix(log_transitions.cells()).map_err(invalid_job)?;
        Ok(Self::new(Message::Trellis(trellis)))
    }

    #[staticmethod]
    fn alignment(
        phrases: Vec<Vec<Vec<u32>>>,
        blank: i32,
        separator: Option<u32>,
        gap_penalty: f64,
        skip_penalty: f64,
    ) -> Self {
        Self::new(Message::Alignment(proto::Alignment {
            phrases: phrases.into_iter().map(Into::into).collect(),
            blank: blank.cast_unsigned(),
            separator,
            gap_penalty: Some(gap_penalty),
            skip_penalty: Some(skip_penalty),
        }))
    }

    #[staticmethod]
    fn warp(objective: i32, steps: i32, band: Option<u32>, subsequence: bool) -> Self {
        Self::new(Message::Warp(proto::Warp { objective, steps, band, subsequence }))
    }

    /// A solution, or the reason why there is no path.
    fn solve<'py>(
        &self,
        py: Python<'py>,
        grid: &Grid,
        with_path: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let message = self.message_for(grid)?;
        let mut signals = SignalWatch::default();
        let outcome = py.detach(|| local::solve(&message, grid.cells(), with_path, &mut signals));
        signals.into_result()?;
        to_python(py, Some(outcome))
    }

    /// The same for a plain array, in one call. `None` if `grid` needs converting first. Python's
    /// code for that must not run from here, where an exiting interpreter could not end the thread.
    fn solve_array<'py>(
        &self,
        grid: &Bound<'py, PyAny>,
        with_path: &Bound<'py, PyAny>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Ok(array) = grid.cast_exact::<PyUntypedArray>() else { return Ok(None) };
        let Some(cells) = borrow(array, None)? else { return Ok(None) };
        self.solve(grid.py(), &cells, with_path.is_truthy()?).map(Some)
    }
}

impl Problem {
    fn new(mut message: Message) -> Self {
        let counts_from_end = message.counts_from_end();
        Self { message, counts_from_end }
    }

    /// The message, with every column and state counted from the start.
    pub fn message_for(&self, grid: &Grid) -> PyResult<Cow<'_, Message>> {
        if !self.counts_from_end {
            return Ok(Cow::Borrowed(&self.message));
        }
        self.message.resolve(grid.cells().cols()).map(Cow::Owned).map_err(invalid_job)
    }
}

/// "No path" is its reason, and a job's error is raised.
pub fn to_python(py: Python<'_>, outcome: Option<Outcome>) -> PyResult<Object<'_>> {
    let total = |exact: Option<i64>, rounded: Option<f64>| match exact {
        Some(exact) => exact.into_bound_py_any(py),
        None => rounded.into_bound_py_any(py),
    };
    let scored = |path: &proto::ScoredPath| {
        instance!(
            py,
            ScoredPath { total: total(path.exact_total, path.total)?, cols: array(py, &path.cols) }
        )
    };
    let span = |span: &proto::Span| {
        instance!(py, Span { start: span.start, end: span.end, confidence: span.confidence })
    };
    match outcome {
        Some(Outcome::Booster(found)) => instance!(
            py,
            BoosterSolution {
                jumps: found.jumps(),
                rows: array(py, &found.rows),
                cols: array(py, &found.cols),
            }
        ),
        Some(Outcome::Descent(found)) => instance!(
            py,
            DescentSolution {
                max: found.max.as_ref().map(scored).transpose()?,
                min: found.min.as_ref().map(scored).transpose()?,
            }
        ),
        Some(Outcome::Harvest(found)) => instance!(
            py,
            HarvestSolution {
                total: total(found.exact_total, found.total)?,
                paths: each(&found.paths, |path| instance!(
                    py,
                    RobotPath { cols: array(py, &path.cols) }
                ))?,
            }
        ),
        Some(Outcome::Trellis(found)) => instance!(
            py,
            TrellisSolution {
                total: total(found.exact_total, found.total)?,
                states: array(py, &found.states),
            }
        ),
        Some(Outcome::Ridges(found)) => instance!(
            py,
            RidgesSolution {
                total: total(found.exact_total, found.total)?,
                ridges: each(&found.ridges, scored)?,
            }
        ),
        Some(Outcome::Alignment(found)) => instance!(
            py,
            AlignmentSolution {
                total: found.total,
                words: each(&found.words, span)?,
                tokens: each(&found.tokens, span)?,
            }
        ),
        Some(Outcome::Warp(found)) => instance!(
            py,
            WarpSolution {
                total: total(found.exact_total, found.total)?,
                rows: array(py, &found.rows),
                cols: array(py, &found.cols),
            }
        ),
        Some(Outcome::NoPath(none)) => none.reason.into_bound_py_any(py),
        Some(Outcome::Error(error)) => Err(job_error(error)),
        None => {
            Err(PyRuntimeError::new_err("the result is of a kind that this version does not know"))
        }
    }
}

fn unsigned(list: Vec<i32>) -> Vec<u32> {
    list.into_iter().map(i32::cast_unsigned).collect()
}

type TrellisFields = (Vec<u32>, Vec<(i32, Vec<f64>)>, Vec<u32>, Vec<u32>, Vec<u32>);

/// The fields of a CTC trellis, in the order of the proto file.
#[pyfunction]
pub fn ctc(tokens: Vec<u32>, blank: u32) -> PyResult<TrellisFields> {
    let ctc = proto::Trellis::ctc(&tokens, blank).map_err(invalid_job)?;
    let steps = ctc.steps.into_iter().map(|table| (table.first, table.penalties)).collect();
    Ok((ctc.state_cols, steps, ctc.state_steps, ctc.start_states, ctc.end_states))
}

/// Each state's table of steps.
#[pyfunction]
pub fn matrix_steps<'py>(
    py: Python<'py>,
    log_transitions: &Grid,
) -> PyResult<Vec<(i32, Bound<'py, PyArray1<f64>>)>> {
    let trellis = proto::Trellis::from_matrix(log_transitions.cells()).map_err(invalid_job)?;
    let tables = trellis.steps.into_iter();
    Ok(tables.map(|table| (table.first, PyArray1::from_vec(py, table.penalties))).collect())
}
