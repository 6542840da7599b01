//! One file a problem: its message to its solver, and its solution to its message.
//!
//! Each file takes its messages apart without `..`, and no match here has a wildcard arm, so a new
//! field or problem fails to compile until it is handled.

mod booster;
mod descent;
mod harvest;

use super::failure::JobError;
use super::long_field::LongField;
use crate::checkpoint::Meter;
use crate::proto::NoPath;
use crate::proto::job::Problem;
use crate::proto::job_result::Outcome;
use crate::{Grid, Stopped};

/// For the labels of metrics.
pub(crate) const PROBLEM_NAMES: [&str; 4] = ["unknown", "booster", "descent", "harvest"];

/// The problem's place in [`PROBLEM_NAMES`].
pub(super) fn index(problem: Option<&Problem>) -> usize {
    match problem {
        None => 0,
        Some(Problem::Booster(_)) => 1,
        Some(Problem::Descent(_)) => 2,
        Some(Problem::Harvest(_)) => 3,
    }
}

pub(super) fn solve(
    problem: &Problem,
    grid: &Grid,
    with_path: bool,
    meter: &mut Meter,
) -> Result<Outcome, JobError> {
    let solution = match problem {
        Problem::Booster(message) => booster::solve(message, grid, with_path, meter)?,
        Problem::Descent(message) => descent::solve(message, grid, with_path, meter)?,
        Problem::Harvest(message) => harvest::solve(message, grid, with_path, meter)?,
    };
    Ok(solution.unwrap_or(Outcome::NoPath(NoPath {})))
}

/// The numbers in the paths of an outcome. Encoded, each takes at least a byte.
pub(crate) fn path_steps(outcome: &Outcome) -> usize {
    match outcome {
        Outcome::Booster(solution) => booster::path_steps(solution),
        Outcome::Descent(solution) => descent::path_steps(solution),
        Outcome::Harvest(solution) => harvest::path_steps(solution),
        Outcome::NoPath(_) | Outcome::Error(_) => 0,
    }
}

/// Takes a solution apart, to encode its paths in pieces.
pub(super) fn take_solution(
    outcome: &mut Outcome,
    meter: &mut Meter,
) -> Result<Option<LongField>, Stopped> {
    Ok(Some(match outcome {
        Outcome::Booster(solution) => booster::take(solution, meter)?,
        Outcome::Descent(solution) => descent::take(solution, meter)?,
        Outcome::Harvest(solution) => harvest::take(solution, meter)?,
        Outcome::NoPath(_) | Outcome::Error(_) => return Ok(None),
    }))
}
