//! Recognises the trellises of CTC, and hands them to the [search](crate::solve::ctc) that prunes.
//!
//! A trellis arrives as plain lists, from any client, so it is known by its shape.

use crate::checkpoint::Meter;
use crate::grid::GREATEST_EXACT_REAL;
use crate::solve::attempt::AttemptError;
use crate::solve::ctc::{Chain, FrameCosts, RowReader, Search, Tuning};
use crate::solve::sweep::{Side, Steps, SweepJob};
use crate::solve::total::{REAL_LIMIT, ScoredPath, Total};
use crate::{CellType, Error};

/// With fewer states, the general sweep is the quicker.
pub(super) const FEWEST_STATES: usize = 64;

/// The job's chain, if it seeks the highest total over blanks and tokens by turns.
pub(super) fn recognise(job: &SweepJob, meter: &mut Meter) -> Result<Option<Chain>, Error> {
    let states = job.state_cols.len() as u32;
    let is_pair =
        |listed: &[u32], first: u32| listed == [first, first + 1] || listed == [first + 1, first];
    let has_shape = job.sides == [Side::Max]
        && states >= 3
        && states % 2 == 1
        && is_pair(job.starts, 0)
        && is_pair(job.ends, states - 2);
    if !has_shape {
        return Ok(None);
    }
    // The longest step to a state, if the steps are those from 0 up, and free.
    let longest_step = |state: usize| match job.steps_to(state) {
        Steps::Listed { first: 0, penalties: [0.0, 0.0], .. } => Some(1),
        Steps::Listed { first: 0, penalties: [0.0, 0.0, 0.0], .. } => Some(2),
        _ => None,
    };
    let blank = job.state_cols[0];
    for (state, &col) in job.state_cols.iter().enumerate() {
        match (state % 2, longest_step(state)) {
            (0, Some(1)) if col == blank => meter.tick(5)?,
            (1, Some(_)) => meter.tick(5)?,
            _ => return Ok(None),
        }
    }
    let mut chain = Chain::new(job.grid.cols(), blank, job.states / 2, 1, meter)?;
    for state in (1..job.states).step_by(2) {
        chain.push_token(Some(job.state_cols[state]), longest_step(state) == Some(2));
        meter.tick(10)?;
    }
    chain.end_phrase(f64::INFINITY);
    Ok(Some(chain))
}

/// The best path, and its cost. Cells too large for the search's floats outgrow it.
pub(super) fn best_path(
    job: &SweepJob,
    chain: &Chain,
    tuning: Tuning,
    meter: &mut Meter,
) -> Result<Option<(ScoredPath, f64)>, AttemptError> {
    let found = meter.scope(|meter| search(job, chain, tuning, meter)?.best_path(meter))?;
    let Some((cost, path)) = found else { return Ok(None) };
    let states: Vec<u32> = path.into_iter().map(|state| state.0).collect();
    meter.hold(size_of_val(&states[..]))?;
    // Summed from the cells, in the general sweep's order, so that it is rounded alike.
    let mut sum = 0.0;
    for (row, &state) in states.iter().enumerate() {
        sum += job.grid.get(row, job.state_cols[state as usize] as usize).unwrap_or(0.0);
        meter.tick(10)?;
    }
    let total = if job.exact { Total::Exact(sum as i64) } else { Total::Real(sum) };
    Ok(Some((ScoredPath { total, cols: if job.with_path { states } else { Vec::new() } }, cost)))
}

fn search<'a>(
    job: &'a SweepJob,
    chain: &'a Chain,
    tuning: Tuning,
    meter: &mut Meter,
) -> Result<Search<'a>, AttemptError> {
    meter.scope(|meter| check_range(job, meter))?;
    let costs = FrameCosts::new(job.grid, job.level, chain, &[], meter)?;
    Ok(Search::new(chain, costs, job.level, tuning, meter)?)
}

/// Checks every cell, in the columns of no token too, as the general sweep does.
fn check_range(job: &SweepJob, meter: &mut Meter) -> Result<(), AttemptError> {
    let grid = job.grid;
    if grid.cell_type() == CellType::F32 && !job.exact {
        return grid.find(f64::INFINITY, meter)?.map_or(Ok(()), |_| Err(AttemptError::Outgrown));
    }
    // A cost is the difference of two cells.
    let limit = if job.exact { (GREATEST_EXACT_REAL / 4) as f64 } else { REAL_LIMIT };
    let mut reader = RowReader::new(grid, job.level, &[], limit / grid.rows() as f64, meter)?;
    (0..grid.rows()).try_for_each(|row| reader.row(row, meter).map(drop))
}
