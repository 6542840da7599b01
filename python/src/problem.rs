//! A problem's message, and solving it on the calling thread.

use std::borrow::Cow;

use gridpath::proto::job::Problem as Message;
use gridpath::{local, proto};
use pyo3::prelude::*;

use crate::errors::invalid_job;
use crate::grid::Grid;
use crate::outcome;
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
        let (min_gap, max_step) = (Some(min_gap), Some(max_step));
        let ridges = proto::Ridges { objective, count, min_gap, max_gap, max_step, step_penalty };
        Self::new(Message::Ridges(ridges))
    }

    fn solve<'py>(
        &self,
        py: Python<'py>,
        grid: &Grid,
        with_path: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (message, mut signals) = (self.message_for(grid)?, SignalWatch::default());
        let outcome = py.detach(|| local::solve(&message, grid.cells(), with_path, &mut signals));
        signals.into_result()?;
        outcome::to_python(py, Some(outcome))
    }
}

impl Problem {
    fn new(mut message: Message) -> Self {
        let counts_from_end = positions(&mut message).any(|(_, index)| index.cast_signed() < 0);
        Self { message, counts_from_end }
    }

    /// The message, with every column and state counted from the start.
    pub fn message_for(&self, grid: &Grid) -> PyResult<Cow<'_, Message>> {
        if !self.counts_from_end {
            return Ok(Cow::Borrowed(&self.message));
        }
        let (count, things) = match &self.message {
            Message::Trellis(trellis) if !trellis.state_cols.is_empty() => {
                (trellis.state_cols.len(), "states")
            }
            _ => (grid.cells().cols(), "columns"),
        };
        let mut message = self.message.clone();
        for (field, index) in positions(&mut message).filter(|(_, index)| index.cast_signed() < 0) {
            let negative = index.cast_signed();
            *index = (count as u32).checked_add_signed(negative).ok_or_else(|| {
                invalid_job(format!("{field} has {negative}, but there are only {count} {things}"))
            })?;
        }
        Ok(Cow::Owned(message))
    }
}

/// The columns and states that may count from the end, each with the name of its field.
fn positions(message: &mut Message) -> impl Iterator<Item = (&'static str, &mut u32)> {
    let fields: Vec<(_, &mut [u32])> = match message {
        Message::Descent(descent) => vec![
            ("start_col", descent.start_col.as_mut_slice()),
            ("end_col", descent.end_col.as_mut_slice()),
        ],
        Message::Harvest(harvest) => vec![("start_cols", &mut harvest.start_cols)],
        Message::Trellis(trellis) => vec![
            ("start_states", &mut trellis.start_states),
            ("end_states", &mut trellis.end_states),
        ],
        Message::Booster(_) | Message::Ridges(_) => Vec::new(),
    };
    fields.into_iter().flat_map(|(field, list)| list.iter_mut().map(move |index| (field, index)))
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
