//! What each problem's file must say, and the parts of messages that several problems share.

use super::answer::{Answer, StepPenalties};
use crate::checkpoint::Meter;
use crate::proto::job_result::Outcome;
use crate::{Error, Grid, Objective, ScoredPath, proto};

/// It is implemented by a problem's message.
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command shows answers"))]
pub(crate) trait Definition {
    /// Roughly the nanoseconds that a cell of hard input takes. It never changes a result.
    fn cost_per_cell(&self) -> u64;

    /// What would make a job fit that needs too much memory.
    fn smaller_job(&self, with_path: bool) -> &'static str;

    fn validate(&self, meter: &mut Meter) -> Result<(), Error>;

    /// Its fields that may count from the end.
    fn positions(&mut self) -> Vec<Positions<'_>>;

    fn solve(&self, grid: &Grid, with_path: bool, meter: &mut Meter) -> Result<Outcome, Error>;

    /// Leaves `outcome` as it would be without paths. `None` if it is no solution of this problem.
    fn take_answer(&self, outcome: &mut Outcome) -> Option<Answer>;

    /// `None` if no step of a path has a penalty.
    fn penalties(&self) -> Option<StepPenalties<'_>>;
}

pub(crate) struct Positions<'a> {
    pub field: &'static str,
    /// How many there are to choose from, if they are not the grid's columns.
    pub states: Option<usize>,
    pub indexes: &'a mut [u32],
}

impl<'a> Positions<'a> {
    pub fn of_columns(field: &'static str, indexes: &'a mut [u32]) -> Self {
        Self { field, states: None, indexes }
    }
}

/// The advice for a problem none of whose options changes its memory much.
pub(super) fn smaller_grid(with_path: bool) -> &'static str {
    if with_path { "a smaller grid, or no path" } else { "a smaller grid" }
}

pub(super) fn no_path(reason: String) -> Outcome {
    Outcome::NoPath(proto::NoPath { reason })
}

pub(super) fn unknown_value(field: &str, value: i32, last: impl Into<i32>) -> Error {
    let cause =
        format!("is {value}, which this version does not know; it knows 0 to {}", last.into());
    Error::InvalidOption { field: field.into(), cause }
}

pub(super) fn read_objective(field: &str, value: i32) -> Result<Objective, Error> {
    match proto::Objective::try_from(value) {
        Ok(proto::Objective::Unspecified) => Ok(Objective::Both),
        Ok(proto::Objective::Max) => Ok(Objective::Max),
        Ok(proto::Objective::Min) => Ok(Objective::Min),
        Err(_) => Err(unknown_value(field, value, proto::Objective::Min)),
    }
}

pub(super) fn write_path(ScoredPath { total, cols }: ScoredPath) -> proto::ScoredPath {
    proto::ScoredPath { total: Some(total.to_f64()), exact_total: total.exact(), cols }
}

pub(super) fn copy<T: Copy + Default>(list: &[T], meter: &mut Meter) -> Result<Vec<T>, Error> {
    let mut copy = meter.filled(list.len(), T::default())?;
    meter.copy(list, &mut copy)?;
    Ok(copy)
}
