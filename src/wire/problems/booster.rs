//! `Booster` and `BoosterSolution`.

use fearless_simd::Level;

use crate::checkpoint::{Meter, STRIDE};
use crate::proto::job_result::Outcome;
use crate::wire::failure::JobError;
use crate::wire::long_field::LongField;
use crate::wire::numbers::{booster_solution, job_result};
use crate::{Booster, BoosterSolution, Grid, Stopped, proto};

pub(super) fn solve(
    proto::Booster {}: &proto::Booster,
    grid: &Grid,
    with_path: bool,
    meter: &mut Meter,
) -> Result<Option<Outcome>, JobError> {
    let solution = Booster::new().with_path(with_path).run(grid, Level::new(), meter)?;
    let Some(BoosterSolution { jumps, path }) = solution else { return Ok(None) };
    let (mut rows, mut cols) = (meter.with_capacity(path.len())?, meter.with_capacity(path.len())?);
    for piece in path.chunks(STRIDE) {
        rows.extend(piece.iter().map(|stop| stop.0));
        cols.extend(piece.iter().map(|stop| stop.1));
        meter.tick(4 * piece.len())?;
    }
    Ok(Some(Outcome::Booster(proto::BoosterSolution { jumps: Some(jumps), rows, cols })))
}

pub(super) fn path_steps(solution: &proto::BoosterSolution) -> usize {
    solution.rows.len() + solution.cols.len()
}

pub(super) fn take(
    solution: &mut proto::BoosterSolution,
    meter: &mut Meter,
) -> Result<LongField, Stopped> {
    let paths = vec![
        LongField::path(booster_solution::ROWS, &mut solution.rows, meter)?,
        LongField::path(booster_solution::COLS, &mut solution.cols, meter)?,
    ];
    Ok(LongField::message(job_result::BOOSTER, solution, paths))
}
