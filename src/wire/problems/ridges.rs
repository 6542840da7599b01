//! `Ridges` and `RidgesSolution`.

use fearless_simd::Level;

use super::descent::{read_objective, take_path, write_path};
use crate::checkpoint::Meter;
use crate::proto::job_result::Outcome;
use crate::wire::failure::JobError;
use crate::wire::long_field::LongField;
use crate::wire::numbers::{job_result, ridges_solution};
use crate::{Grid, Ridges, RidgesSolution, Stopped, proto};

pub(super) fn solve(
    message: &proto::Ridges,
    grid: &Grid,
    with_path: bool,
    meter: &mut Meter,
) -> Result<Option<Outcome>, JobError> {
    let proto::Ridges { objective, count, min_gap, max_gap, max_step, step_penalty } = *message;
    let ridges = Ridges::new()
        .objective(read_objective("ridges.objective", objective)?)
        .count(count)
        .min_gap(min_gap.unwrap_or(1))
        .max_gap(max_gap)
        .max_step(max_step.unwrap_or(1))
        .step_penalty(step_penalty)
        .with_path(with_path);
    Ok(ridges.run(grid, Level::new(), meter)?.map(|RidgesSolution { total, ridges }| {
        Outcome::Ridges(proto::RidgesSolution {
            total: Some(total.to_f64()),
            exact_total: total.exact(),
            ridges: ridges.into_iter().map(write_path).collect(),
        })
    }))
}

pub(super) fn path_steps(solution: &proto::RidgesSolution) -> usize {
    solution.ridges.iter().map(|ridge| ridge.cols.len()).sum()
}

pub(super) fn take(
    solution: &mut proto::RidgesSolution,
    meter: &mut Meter,
) -> Result<LongField, Stopped> {
    let ridges = std::mem::take(&mut solution.ridges).into_iter();
    let ridges = ridges.map(|ridge| take_path(ridges_solution::RIDGES, ridge, meter));
    Ok(LongField::message(job_result::RIDGES, solution, ridges.collect::<Result<_, _>>()?))
}
