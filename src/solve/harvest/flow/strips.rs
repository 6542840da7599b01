//! The columns that the robots can reach, which on a wide grid are few.
//!
//! A robot stays in the cone below its start. Cones that overlap form one *strip* of columns, and
//! robots in different strips never meet, so each strip is a flow of its own. Walls aside, the
//! cones cover at least half of a strip.

use std::ops::Range;

use super::gain::Gain;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Bands, Cells, pieces};
use crate::solve::attempt::AttemptError;
use crate::solve::harvest::job::HarvestJob;

/// The job's strips, from left to right.
pub(super) fn strips(job: &HarvestJob) -> impl Iterator<Item = Range<usize>> + Clone {
    let reach = job.grid.rows() - 1;
    let cols = job.grid.cols();
    let starts = job.starts.iter().map(|&start| start as usize);
    let mut end = 0;
    std::iter::from_fn(move || {
        let first = starts.clone().filter(|&start| start >= end).min()?;
        let mut last = first;
        let meets = |last: usize, start: usize| start > last && start - last <= 2 * reach;
        while let Some(further) = starts.clone().filter(|&start| meets(last, start)).max() {
            last = further;
        }
        end = cols.min(last + reach + 1);
        Some(first.saturating_sub(reach)..end)
    })
}

/// Converts the cells of `strip` into the rows of `gains`, which begin `pitch` apart.
pub(super) fn load<G: Gain>(
    job: &HarvestJob,
    strip: Range<usize>,
    gains: &mut [G],
    pitch: usize,
    meter: &mut Meter,
) -> Result<(), AttemptError> {
    let accept = (G::greatest_cell(job.most_cells()), Some(G::DEAD));
    read(job, strip.clone(), meter, |cells, rows, cols, meter| {
        let first = (rows.end - 1) * pitch + cols.start - strip.start;
        job.load(cells, rows, accept, &mut gains[first..][..cols.len()], meter)
    })
}

/// Checks every cell of the grid, since a bad one is an error even where no robot can go.
pub(super) fn check_grid<G: Gain>(job: &HarvestJob, meter: &mut Meter) -> Result<(), AttemptError> {
    let accept = (G::greatest_cell(job.most_cells()), Some(G::DEAD));
    let mut gains = meter.filled(job.grid.cols().min(STRIDE), G::DEAD)?;
    read(job, 0..job.grid.cols(), meter, |cells, rows, cols, meter| {
        job.load(cells, rows, accept, &mut gains[..cols.len()], meter)
    })
}

/// Passes the cells of `cols` to `take`, a piece of a row at a time, with their rows and columns.
/// The cells lie in the last of those rows, and the others have not been passed in full.
fn read(
    job: &HarvestJob,
    cols: Range<usize>,
    meter: &mut Meter,
    mut take: impl FnMut(Cells, Range<usize>, Range<usize>, &mut Meter) -> Result<(), AttemptError>,
) -> Result<(), AttemptError> {
    /// The most cells by which a window's rows are padded.
    const PADDING: usize = 64;
    let band_rows = (STRIDE / cols.len()).max(64).min(job.grid.rows());
    // A transposed grid is copied a window at a time, which takes the room of this many whole rows.
    let window_cells = band_rows * (cols.len().min(STRIDE) + PADDING);
    let whole_rows = window_cells.div_ceil(job.grid.cols()).min(band_rows);
    meter.scope(|meter| {
        let mut bands = Bands::new(job.grid, whole_rows, meter)?;
        for band in pieces(0..job.grid.rows(), band_rows) {
            for window in pieces(cols.clone(), STRIDE) {
                let (cells, pitch) = bands.read_window(band.clone(), window.clone(), meter)?;
                for (index, row) in band.clone().enumerate() {
                    let cells = cells.slice(index * pitch..index * pitch + window.len());
                    take(cells, band.start..row + 1, window.clone(), meter)?;
                }
            }
        }
        Ok(())
    })
}
