//! One file a problem: its message to its solver, and its solution to its message.
//!
//! Each file takes its messages apart without `..`, and no match here has a wildcard arm, so a new
//! field or problem fails to compile until it is handled.

mod booster;
mod descent;
mod harvest;
mod ridges;
mod trellis;

use super::failure::JobError;
use super::long_field::LongField;
use crate::checkpoint::Meter;
use crate::proto::NoPath;
use crate::proto::job::Problem;
use crate::proto::job_result::Outcome;
use crate::{Grid, Stopped};

/// For the labels of metrics.
pub(crate) const PROBLEM_NAMES: [&str; 6] =
    ["unknown", "booster", "descent", "harvest", "trellis", "ridges"];

/// The problem's place in [`PROBLEM_NAMES`].
pub(super) fn index(problem: Option<&Problem>) -> usize {
    match problem {
        None => 0,
        Some(Problem::Booster(_)) => 1,
        Some(Problem::Descent(_)) => 2,
        Some(Problem::Harvest(_)) => 3,
        Some(Problem::Trellis(_)) => 4,
        Some(Problem::Ridges(_)) => 5,
    }
}

/// What else than a larger budget would make a job fit that needs too much memory.
pub(super) fn smaller_job(problem: &Problem) -> &'static str {
    match problem {
        Problem::Booster(_) | Problem::Descent(_) | Problem::Trellis(_) => {
            "a smaller grid, or no with_path"
        }
        Problem::Harvest(_) => "a smaller grid",
        Problem::Ridges(_) => {
            "fewer rows or columns, fewer ridges, a lower min_gap, no max_gap, or with a step_penalty a lower max_step"
        }
    }
}

pub(crate) fn solve(
    problem: &Problem,
    grid: &Grid,
    with_path: bool,
    meter: &mut Meter,
) -> Result<Outcome, JobError> {
    let solution = match problem {
        Problem::Booster(message) => booster::solve(message, grid, with_path, meter)?,
        Problem::Descent(message) => descent::solve(message, grid, with_path, meter)?,
        Problem::Harvest(message) => harvest::solve(message, grid, with_path, meter)?,
        Problem::Trellis(message) => trellis::solve(message, grid, with_path, meter)?,
        Problem::Ridges(message) => ridges::solve(message, grid, with_path, meter)?,
    };
    Ok(solution.unwrap_or(Outcome::NoPath(NoPath {})))
}

/// The numbers in the paths of an outcome. Encoded, each takes at least a byte.
pub(crate) fn path_steps(outcome: &Outcome) -> usize {
    match outcome {
        Outcome::Booster(solution) => booster::path_steps(solution),
        Outcome::Descent(solution) => descent::path_steps(solution),
        Outcome::Harvest(solution) => harvest::path_steps(solution),
        Outcome::Trellis(solution) => solution.states.len(),
        Outcome::Ridges(solution) => ridges::path_steps(solution),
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
        Outcome::Trellis(solution) => trellis::take(solution, meter)?,
        Outcome::Ridges(solution) => ridges::take(solution, meter)?,
        Outcome::NoPath(_) | Outcome::Error(_) => return Ok(None),
    }))
}
