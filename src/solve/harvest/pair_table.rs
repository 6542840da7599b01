//! Two robots, by a table of the best total for each pair of columns, one grid row at a time.
//!
//! The best of nine moves is taken as three along the table and three across it. Only the pairs
//! that the robots can have reached, with the left one further left, are computed.
//!
//! Pairs that cannot occur need no special value. A robot is credited with nothing where it cannot
//! be: outside the cone below its start, or on the wrong side of the other. So no entry, even a
//! stale one, is higher than a total that real robots can collect.

use fearless_simd::{SimdIntElement, dispatch, prelude::*};

use super::job::{HarvestJob, HarvestSolution};
use crate::Stopped;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Bands, Number, pieces};
use crate::hints::CACHE_LINE;
use crate::solve::attempt::AttemptError;
use crate::solve::total::{EXACT_LIMIT, Total};

/// The table's cost per cell grows with the bytes in its rows, and past these the flow is quicker.
const LONGEST_ROW: usize = 192;

type Vector<Lane, S> = <Lane as SimdIntElement>::Native<S>;

/// Whether the table in these lanes applies, and is quicker than the flow.
pub(super) fn suits<Lane>(job: &HarvestJob) -> bool {
    // On a short wide grid, clearing the table would cost more than the flow.
    let widest = (LONGEST_ROW / size_of::<Lane>()).min(4 * job.grid.rows().max(8));
    job.starts.len() == 2 && (2..=widest).contains(&job.grid.cols()) && !job.with_path
}

pub(super) fn solve<Lane: Number + SimdIntElement>(
    job: &HarvestJob,
    meter: &mut Meter,
) -> Result<Option<HarvestSolution>, AttemptError> {
    let rows = job.grid.rows();
    let cols = job.grid.cols();
    let first = job.starts[0];
    let second = job.starts[1];
    let greatest = match size_of::<Lane>() {
        2 => 255,
        4 => 1 << 20,
        _ => EXACT_LIMIT / job.most_cells() as i64,
    };
    let starts = [first.min(second) as usize, first.max(second) as usize];
    let mut table = PairTable::<Lane>::new(cols, starts, greatest, meter)?;

    let band_rows = rows.min(STRIDE / cols);
    let mut bands = Bands::new(job.grid, band_rows, meter)?;
    // A vector may read past the last cell.
    let mut cells = meter.filled(band_rows * cols + CACHE_LINE, Lane::default())?;
    for band in pieces(0..rows, band_rows) {
        let lanes = &mut cells[..band.len() * cols];
        job.load(
            bands.read(band.clone(), meter)?,
            band.clone(),
            (Lane::from_i64(greatest), None),
            lanes,
            meter,
        )?;
        dispatch!(job.level, simd => table.descend(simd, band, &cells, meter))?;
    }
    let total = table.base + dispatch!(job.level, _ => table.best());
    Ok(Some(HarvestSolution { total: Total::Exact(total), paths: Vec::new() }))
}

struct PairTable<Lane> {
    /// Two tables, for even and odd grid rows, indexed by the left robot's column and then the
    /// right one's. Each has a border of zeros.
    totals: Vec<Lane>,
    origin: usize,
    pitch: usize,
    cols: usize,
    starts: [usize; 2],
    /// What has been taken off every total.
    base: i64,
    /// No total is larger than this.
    ceiling: i64,
    /// The most that one row adds to a total.
    row_gain: i64,
}

impl<Lane: Number + SimdIntElement> PairTable<Lane> {
    fn new(
        cols: usize,
        starts: [usize; 2],
        greatest_cell: i64,
        meter: &mut Meter,
    ) -> Result<Self, AttemptError> {
        let line = CACHE_LINE / size_of::<Lane>();
        // An odd number of cache lines spreads a table's column over all cache sets.
        let pitch = ((cols + 1).div_ceil(line) | 1) * line;
        let totals = meter.filled(2 * ((cols + 2) * pitch + 2 * line), Lane::default())?;
        let origin = totals.as_ptr().align_offset(CACHE_LINE) % line;
        Ok(Self {
            totals,
            origin,
            pitch,
            cols,
            starts,
            base: 0,
            ceiling: 0,
            row_gain: 2 * greatest_cell,
        })
    }

    #[inline(always)]
    fn descend<S: Simd>(
        &mut self,
        simd: S,
        band: std::ops::Range<usize>,
        cells: &[Lane],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        for (index, row) in band.enumerate() {
            if self.ceiling + self.row_gain > Lane::GREATEST.to_i64() {
                self.rebase();
            }
            self.ceiling += self.row_gain;
            self.step(simd, row, &cells[index * self.cols..]);
            meter.tick(20 + self.cols * self.cols * size_of::<Lane>() / 32)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, row: usize, cells: &[Lane]) {
        let (pitch, lanes) = (self.pitch, Vector::<Lane, S>::LEN);
        let [left_cone, right_cone] =
            self.starts.map(|start| start.saturating_sub(row)..self.cols.min(start + row + 1));
        // Both slices begin with the border row, and `before` one lane early, to look left.
        let line = CACHE_LINE / size_of::<Lane>();
        let (even, odd) =
            self.totals[self.origin + line - 1..].split_at_mut((self.cols + 2) * pitch + line);
        let (before, after) = if row.is_multiple_of(2) { (odd, even) } else { (even, odd) };
        let zero = Vector::<Lane, S>::splat(simd, Lane::default());
        let lane_numbers = Vector::<Lane, S>::from_fn(simd, |lane| Lane::from_i64(lane as i64));

        for first in (right_cone.start / lanes * lanes..right_cone.end).step_by(lanes) {
            let rights = lane_numbers + Lane::from_i64(first as i64);
            let in_cone = rights.simd_ge(Lane::from_i64(right_cone.start as i64))
                & rights.simd_lt(Lane::from_i64(right_cone.end as i64));
            let right_gains = in_cone
                .select(Vector::<Lane, S>::from_slice(simd, &cells[first..first + lanes]), zero);

            let mut at = left_cone.start * pitch + first;
            let mut from_left = best_of_three::<Lane, S>(simd, &before[at..]);
            let mut from_above = best_of_three::<Lane, S>(simd, &before[at + pitch..]);
            let mut left = Vector::<Lane, S>::splat(simd, Lane::from_i64(left_cone.start as i64));
            for &left_gain in
                cells.iter().take(left_cone.end.min(first + lanes)).skip(left_cone.start)
            {
                at += pitch;
                let from_right = best_of_three::<Lane, S>(simd, &before[at + pitch..]);
                let gains = rights.simd_gt(left).select(right_gains, zero) + left_gain;
                (from_left.max(from_above).max(from_right) + gains)
                    .store_slice(&mut after[at + 1..at + 1 + lanes]);
                from_left = from_above;
                from_above = from_right;
                left += Lane::from_i64(1);
            }
        }
    }

    #[inline(always)]
    fn best(&self) -> i64 {
        self.totals.iter().fold(Lane::default(), |best, &total| best.greater(total)).to_i64()
    }

    /// Takes the same amount off every total, so that dozens more rows fit the lanes.
    #[inline(always)]
    fn rebase(&mut self) {
        // Within `cols` rows the best pair can move to wherever another pair will be. A pair that
        // trails by more than those rows can gain never wins, so its exact total does not matter.
        let widest_gap = self.row_gain * self.cols as i64;
        self.ceiling = self.best();
        if self.ceiling > widest_gap {
            let drop = Lane::from_i64(self.ceiling - widest_gap);
            for total in &mut self.totals {
                *total = total.greater(drop) - drop;
            }
            self.base += drop.to_i64();
            self.ceiling = widest_gap;
        }
    }
}

/// For each lane, the best of the three totals from it onwards.
#[inline(always)]
fn best_of_three<Lane: SimdIntElement, S: Simd>(simd: S, totals: &[Lane]) -> Vector<Lane, S> {
    let lanes = Vector::<Lane, S>::LEN;
    let totals = &totals[..lanes + 2];
    Vector::<Lane, S>::from_slice(simd, &totals[..lanes])
        .max(Vector::<Lane, S>::from_slice(simd, &totals[1..=lanes]))
        .max(Vector::<Lane, S>::from_slice(simd, &totals[2..]))
}
