//! `Descent` and `DescentSolution`, with the `Objective` and `ScoredPath` that others share.

use fearless_simd::Level;

use crate::checkpoint::Meter;
use crate::proto::job_result::Outcome;
use crate::wire::failure::{JobError, Malformed};
use crate::wire::long_field::LongField;
use crate::wire::numbers::{descent_solution, job_result, scored_path};
use crate::{Descent, DescentSolution, Grid, Objective, ScoredPath, Stopped, proto};

pub(super) fn solve(
    message: &proto::Descent,
    grid: &Grid,
    with_path: bool,
    meter: &mut Meter,
) -> Result<Option<Outcome>, JobError> {
    let proto::Descent { objective, max_step, step_penalty, start_col, end_col } = *message;
    let descent = Descent::new()
        .objective(read_objective("descent.objective", objective)?)
        .max_step(max_step.unwrap_or(1))
        .step_penalty(step_penalty)
        .start_col(start_col)
        .end_col(end_col)
        .with_path(with_path);
    Ok(descent.run(grid, Level::new(), meter)?.map(|DescentSolution { max, min }| {
        Outcome::Descent(proto::DescentSolution {
            max: max.map(write_path),
            min: min.map(write_path),
        })
    }))
}

pub(super) fn path_steps(solution: &proto::DescentSolution) -> usize {
    solution.max.iter().chain(&solution.min).map(|path| path.cols.len()).sum()
}

pub(super) fn take(
    solution: &mut proto::DescentSolution,
    meter: &mut Meter,
) -> Result<LongField, Stopped> {
    let mut paths = Vec::new();
    for (number, path) in
        [(descent_solution::MAX, solution.max.take()), (descent_solution::MIN, solution.min.take())]
    {
        paths.extend(path.map(|path| take_path(number, path, meter)).transpose()?);
    }
    Ok(LongField::message(job_result::DESCENT, solution, paths))
}

pub(super) fn read_objective(field: &'static str, value: i32) -> Result<Objective, Malformed> {
    match proto::Objective::try_from(value) {
        Ok(proto::Objective::Unspecified) => Ok(Objective::Both),
        Ok(proto::Objective::Max) => Ok(Objective::Max),
        Ok(proto::Objective::Min) => Ok(Objective::Min),
        Err(_) => Err(Malformed::UnknownEnum { field, value, last: proto::Objective::Min as i32 }),
    }
}

pub(super) fn write_path(ScoredPath { total, cols }: ScoredPath) -> proto::ScoredPath {
    proto::ScoredPath { total: Some(total.to_f64()), exact_total: total.exact(), cols }
}

pub(super) fn take_path(
    number: u32,
    mut path: proto::ScoredPath,
    meter: &mut Meter,
) -> Result<LongField, Stopped> {
    let cols = LongField::path(scored_path::COLS, &mut path.cols, meter)?;
    Ok(LongField::message(number, &path, vec![cols]))
}
