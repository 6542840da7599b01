//! With a robot in every column and no walls, going straight down collects every cell.
//!
//! Summing the grid is 13 times as fast as the table of pairs on two columns, and 800 times as fast
//! as the flow on eight.

use super::job::{HarvestJob, HarvestSolution};
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Bands, pieces};
use crate::solve::attempt::AttemptError;
use crate::solve::total::{EXACT_LIMIT, Total};

pub(super) fn suits(job: &HarvestJob) -> bool {
    (0..job.grid.cols() as u32).all(|col| job.starts.contains(&col))
}

pub(super) fn solve(
    job: &HarvestJob,
    meter: &mut Meter,
) -> Result<Option<HarvestSolution>, AttemptError> {
    let rows = job.grid.rows();
    let cols = job.grid.cols();
    let band_rows = rows.min(STRIDE / cols);
    let mut bands = Bands::new(job.grid, band_rows, meter)?;
    let mut cells = meter.filled(band_rows * cols, 0)?;
    let greatest = EXACT_LIMIT / job.most_cells() as i64;
    let mut total = 0;
    for band in pieces(0..rows, band_rows) {
        let cells = &mut cells[..band.len() * cols];
        job.load(bands.read(band.clone(), meter)?, band, (greatest, None), cells, meter)?;
        total += cells.iter().sum::<i64>();
    }
    let starts = if job.with_path { job.starts } else { &[] };
    let paths = starts.iter().map(|&start| meter.filled(rows, start)).collect::<Result<_, _>>()?;
    Ok(Some(HarvestSolution { total: Total::Exact(total), paths }))
}
