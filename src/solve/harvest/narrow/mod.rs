//! Any number of robots on a grid of a few columns, where they are always in each other's way.
//!
//! It adds robots one at a time, as the [flow](super::flow) does, and over the same graph. But a
//! search would see most of so narrow a grid. Instead, vector sweeps find every cell's best total
//! ([`totals`]), and the robot's [`way`] follows those. The flow itself is just the sorted columns
//! of the [`robots`] in each row.
//!
//! All of it runs in `f64`, and yet no sum is rounded, so that no cycle can seem to gain: whole
//! cells must be small enough, and reals are first rounded to the last place of the best total.

mod robots;
mod totals;
mod way;

use self::robots::Robots;
use self::way::Way;
use super::job::{HarvestJob, HarvestSolution};
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Bands, pieces};
use crate::solve::attempt::AttemptError;
use crate::solve::total::{EXACT_LIMIT, REAL_LIMIT, Total};

/// A set of columns fits one `u32`.
const WIDEST: usize = u32::BITS as usize;
/// The value of a wall, and the total of a cell from which walls bar the way down.
const DEAD: f64 = f64::NEG_INFINITY;
/// The greatest total of one path for which whole cells are summed exactly.
const GREATEST_WHOLE: f64 = (1u64 << 52) as f64;

pub(super) fn suits(job: &HarvestJob) -> bool {
    job.grid.cols() <= WIDEST
}

/// The cells, in rows of `pitch` that end in dead ones.
struct Cells {
    pitch: usize,
    values: Vec<f64>,
    /// The most that one more robot can add from each cell on.
    totals: Vec<f64>,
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

impl Cells {
    fn load(&mut self, job: &HarvestJob, meter: &mut Meter) -> Result<(), AttemptError> {
        let cols = job.grid.cols();
        let greatest = match job.grid.is_exact() {
            true => GREATEST_WHOLE.min((EXACT_LIMIT / job.most_cells() as i64) as f64),
            false => REAL_LIMIT / job.most_cells() as f64,
        };
        let band_rows = job.grid.rows().min(STRIDE / cols);
        meter.scope(|meter| {
            let mut bands = Bands::new(job.grid, band_rows, meter)?;
            let mut values = meter.filled(band_rows * cols, DEAD)?;
            for band in pieces(0..job.grid.rows(), band_rows) {
                let values = &mut values[..band.len() * cols];
                let padded = self.values[band.start * self.pitch..].chunks_exact_mut(self.pitch);
                job.load(
                    bands.read(band.clone(), meter)?,
                    band,
                    (greatest, Some(DEAD)),
                    values,
                    meter,
                )?;
                for (padded, values) in padded.zip(values.chunks_exact(cols)) {
                    padded[..cols].copy_from_slice(values);
                }
                meter.tick(5 * values.len())?;
            }
            Ok(())
        })
    }

    /// Rounds the values so that their sums up to twice `greatest` are exact.
    fn round_values(&mut self, greatest: f64, meter: &mut Meter) -> Result<(), AttemptError> {
        // A sum with this has a last place at least twice that of `greatest`.
        let offset = 2.0 * greatest;
        for piece in self.values.chunks_mut(STRIDE) {
            for value in piece {
                *value = (*value + offset) - offset;
            }
            meter.tick(STRIDE)?;
        }
        Ok(())
    }

    /// Of the cells that robots stand on.
    fn sum(
        &self,
        robots: &Robots,
        is_exact: bool,
        meter: &mut Meter,
    ) -> Result<Total, AttemptError> {
        let mut whole = 0;
        let mut real = 0.0;
        for (values, row) in self.values.chunks_exact(self.pitch).zip(&robots.rows) {
            let mut cols = row.taken;
            while cols != 0 {
                let value = values[cols.trailing_zeros() as usize];
                if is_exact {
                    whole += value as i64;
                } else {
                    real += value;
                }
                cols &= cols - 1;
            }
            meter.tick(self.pitch)?;
        }
        Ok(if is_exact { Total::Exact(whole) } else { Total::Real(real) })
    }
}
