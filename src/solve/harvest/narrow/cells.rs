//! A narrow grid's cells as `f64`, and their sum.

use super::robots::Robots;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Bands, pieces};
use crate::solve::attempt::AttemptError;
use crate::solve::harvest::job::HarvestJob;
use crate::solve::total::{EXACT_LIMIT, REAL_LIMIT, Total};

/// The value of a wall, and the total of a cell from which walls bar the way down.
pub(super) const DEAD: f64 = f64::NEG_INFINITY;
/// The greatest total of one path for which whole cells are summed exactly.
pub(super) const GREATEST_WHOLE: f64 = (1u64 << 52) as f64;

/// The cells, in rows of `pitch` that end in dead ones.
pub(super) struct Cells {
    pub pitch: usize,
    pub values: Vec<f64>,
    /// The most that one more robot can add from each cell on.
    pub totals: Vec<f64>,
}

impl Cells {
    pub fn load(&mut self, job: &HarvestJob, meter: &mut Meter) -> Result<(), AttemptError> {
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
    pub fn round_values(&mut self, greatest: f64, meter: &mut Meter) -> Result<(), AttemptError> {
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
    pub fn sum(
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
