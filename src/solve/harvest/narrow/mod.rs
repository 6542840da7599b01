//! Any number of robots on a grid of a few columns, where they are always in each other's way.
//!
//! It adds robots one at a time, as the [flow](super::flow) does, and over the same graph. But a
//! search would see most of so narrow a grid. Instead, vector sweeps find every cell's best total
//! ([`totals`]), and the robot's [`way`] follows those. The flow itself is just the sorted columns
//! of the [`robots`] in each row.
//!
//! All of it runs in `f64`, and yet no sum is rounded, so that no cycle can seem to gain: whole
//! cells must be small enough, and reals are first rounded to the last place of the best total.

mod cells;
mod robots;
mod totals;
mod way;

use self::cells::{Cells, DEAD, GREATEST_WHOLE};
use self::robots::Robots;
use self::way::Way;
use super::job::{HarvestJob, HarvestSolution};
use crate::checkpoint::Meter;
use crate::solve::attempt::AttemptError;

/// A set of columns fits one `u32`.
const WIDEST: usize = u32::BITS as usize;

pub(super) fn suits(job: &HarvestJob) -> bool {
    job.grid.cols() <= WIDEST
}

pub(super) fn solve(
    job: &HarvestJob,
    meter: &mut Meter,
) -> Result<Option<HarvestSolution>, AttemptError> {
    let rows = job.grid.rows();
    let pitch = job.grid.cols().next_power_of_two().max(totals::LANES);
    let len = rows.saturating_mul(pitch);
    // The cells' space is reserved before any is touched, so that a job too large fails at once.
    meter.scope(|meter| meter.hold(len.saturating_mul(2 * size_of::<f64>())))?;
    let mut cells =
        Cells { pitch, values: meter.filled(len, DEAD)?, totals: meter.filled(len, DEAD)? };
    cells.load(job, meter)?;
    let mut robots = Robots::new(rows, job.starts.len(), meter)?;
    cells.find_totals(job.level, &robots, meter)?;

    let first_totals = job.starts.iter().map(|&start| cells.totals[start as usize]);
    if first_totals.clone().any(|total| total == DEAD) {
        return Ok(None);
    }
    let greatest = first_totals.fold(0.0, f64::max);
    let is_exact = job.grid.is_exact();
    if is_exact && greatest > GREATEST_WHOLE {
        return Err(AttemptError::Outgrown);
    }
    if !is_exact {
        cells.round_values(greatest, meter)?;
    }

    // The first robot from each column goes before any second one, which may then find nothing left.
    let is_first = |robot: usize| !job.starts[..robot].contains(&job.starts[robot]);
    let firsts = (0..job.starts.len()).filter(|&robot| is_first(robot));
    let others = (0..job.starts.len()).filter(|&robot| !is_first(robot));
    let mut way = Way::new(rows, meter)?;
    let mut are_totals_stale = !is_exact;
    for robot in firsts.chain(others) {
        let start = job.starts[robot] as usize;
        if std::mem::take(&mut are_totals_stale) {
            cells.find_totals(job.level, &robots, meter)?;
        }
        // What a robot can add only falls as others come, so one that adds nothing is left out.
        if is_first(robot) || cells.totals[start] > 0.0 {
            way.find(&cells, &robots, start, meter)?;
            robots.add(way.crossings(), meter)?;
            are_totals_stale = true;
        }
    }

    if !is_exact {
        cells.load(job, meter)?;
    }
    let total = cells.sum(&robots, is_exact, meter)?;
    let paths = if job.with_path { robots.paths(job.starts, meter)? } else { Vec::new() };
    Ok(Some(HarvestSolution { total, paths }))
}
