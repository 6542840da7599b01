//! What each problem's file must say, and the parts of messages that several problems share.

use super::answer::Answer;
use crate::checkpoint::{Meter, STRIDE};
use crate::{Error, Grid, Objective, ScoredPath, proto};

/// A solution, or else the reason why there is no path.
pub(super) type Solved<Solution> = Result<Solution, String>;

/// It is implemented by a problem's message. `mod.rs` documents the methods that it passes on.
pub(super) trait Definition {
    type Solution;

    fn cost_per_cell(&self) -> u64;

    fn smaller_job(&self) -> &'static str;

    fn validate(&self, meter: &mut Meter) -> Result<(), Error>;

    /// Its fields that may count from the end.
    fn positions(&mut self) -> Vec<Positions<'_>>;

    fn solve(
        &self,
        grid: &Grid,
        with_path: bool,
        meter: &mut Meter,
    ) -> Result<Solved<Self::Solution>, Error>;

    fn answer(&self, solution: &Self::Solution) -> Answer;

    fn clear_paths(solution: &mut Self::Solution);
}

pub(super) struct Positions<'a> {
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

/// The rows and the columns of `cells`.
pub(super) fn unzip(cells: &[(u32, u32)], meter: &mut Meter) -> Result<[Vec<u32>; 2], Error> {
    let mut rows = meter.with_capacity(cells.len())?;
    let mut cols = meter.with_capacity(cells.len())?;
    for piece in cells.chunks(STRIDE) {
        rows.extend(piece.iter().map(|cell| cell.0));
        cols.extend(piece.iter().map(|cell| cell.1));
        meter.tick(4 * piece.len())?;
    }
    Ok([rows, cols])
}

pub(super) fn copy<T: Copy + Default>(list: &[T], meter: &mut Meter) -> Result<Vec<T>, Error> {
    let mut copy = meter.filled(list.len(), T::default())?;
    meter.copy(list, &mut copy)?;
    Ok(copy)
}
