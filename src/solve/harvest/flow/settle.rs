//! Brings the totals of one tile up to date, for tightening.
//!
//! Its stale rows are swept upwards, and its robots are followed downwards, by turns until no total
//! rises. A tile fits the first-level cache, so the turns are cheap. Its neighbours are then told
//! which of their rows lie above a total that rose.

use super::back_arcs::BackArcs;
use super::gain::Gain;
use super::network::Flow;
use super::potentials::with_best_below;
use super::tiles::{TILE_COLS, Tile, Tiles};
use crate::Stopped;
use crate::checkpoint::Meter;
use crate::hints::{CACHE_LINE, prefetch};

/// The estimated nanoseconds to sweep one row of a tile, and to follow one arc.
const ROW_NANOS: usize = 15;
const ARC_NANOS: usize = 3;
/// How many rows ahead cells are asked for. The processor does not see the pattern itself.
const PREFETCH_ROWS: usize = 6;

impl<G: Gain> Flow<'_, G> {
    /// Returns false if that takes more than `nanos_left`.
    #[inline(always)]
    pub(super) fn settle(
        &mut self,
        tile: &Tile,
        tiles: &mut Tiles,
        arcs: &BackArcs<G>,
        nanos_left: &mut usize,
        meter: &mut Meter,
    ) -> Result<bool, Stopped> {
        let old_top = &mut [G::DEAD; TILE_COLS][..tile.cols.len()];
        let corner = self.cell(tile.top, tile.cols.start);
        old_top.copy_from_slice(&self.distances[corner..][..tile.cols.len()]);
        let (mut stale, mut risen_sides) = (tiles.take_stale_rows(tile), [0; 2]);
        while stale != 0 {
            let swept = self.sweep_tile(tile, stale, &mut risen_sides);
            let (raised, followed) = self.follow_robots(tile, swept, tiles, arcs);
            let nanos = swept.count_ones() as usize * ROW_NANOS + followed * ARC_NANOS;
            meter.tick(50 + nanos)?;
            let Some(left) = nanos_left.checked_sub(nanos) else { return Ok(false) };
            *nanos_left = left;
            stale = raised | tiles.take_stale_rows(tile);
        }
        tiles.remove(tile);
        if tile.top > 0 {
            self.mark_above(tile, old_top, tiles);
        }
        let [left, right] = risen_sides;
        if tile.cols.start > 0 {
            self.mark_beside(tile, left, tile.cols.start, tile.cols.start - 1, tiles);
        }
        if tile.cols.end < self.pitch - 1 {
            self.mark_beside(tile, right, tile.cols.end - 1, tile.cols.end, tiles);
        }
        meter.tick(500)?;
        Ok(true)
    }

    /// Sweeps the `stale` rows, and each row above one that rose. Returns all those rows, and adds
    /// to `risen_sides` the ones whose first or last total rose.
    #[inline(always)]
    fn sweep_tile(&mut self, tile: &Tile, mut stale: u64, risen_sides: &mut [u64; 2]) -> u64 {
        let corner = self.cell(tile.top, tile.cols.start);
        let width = tile.cols.len();
        let mut swept = 0;
        while stale != 0 {
            let row = stale.ilog2();
            stale ^= 1 << row;
            let first = corner + row as usize * self.pitch;
            if first >= self.bottom {
                continue;
            }
            swept |= 1 << row;
            let ahead = first.saturating_sub(PREFETCH_ROWS * self.pitch);
            for line in 0..=TILE_COLS * size_of::<G>() / CACHE_LINE {
                prefetch(self.gains, ahead + line * CACHE_LINE / size_of::<G>());
                prefetch(self.distances, ahead + line * CACHE_LINE / size_of::<G>());
            }
            let sides = [first, first + width - 1];
            let old_sides = [self.distances[sides[0]], self.distances[sides[1]]];
            let gains = &self.gains[first..];
            // A constant width lets the compiler unroll the loop.
            let rose = match width {
                TILE_COLS => raise(self.distances, self.pitch, first, &gains[..TILE_COLS]),
                _ => raise(self.distances, self.pitch, first, &gains[..width]),
            };
            // A branch lets the next row begin before this one's result is known.
            if rose {
                stale |= 1 << row >> 1;
                for side in 0..2 {
                    let rose = self.distances[sides[side]] > old_sides[side];
                    risen_sides[side] |= u64::from(rose) << row;
                }
            }
        }
        swept
    }

    /// Follows the arcs from the first of the `swept` rows to the last, and on for as long as
    /// totals rise. Returns the rows just above those totals, and the number of arcs.
    #[inline(always)]
    fn follow_robots(
        &mut self,
        tile: &Tile,
        swept: u64,
        tiles: &mut Tiles,
        arcs: &BackArcs<G>,
    ) -> (u64, usize) {
        let mut raised = 0;
        let mut followed = 0;
        for arc in arcs.in_tile(tile, swept.trailing_zeros() as usize) {
            if (swept | raised << 1) >> arc.row == 0 {
                break;
            }
            let (target, total) = arc.follow(self.distances, self.pitch);
            let old = self.distances[target];
            let rises = total.beats(old);
            self.distances[target] = if rises { total } else { old };
            raised |= u64::from(rises) << arc.row;
            followed += 1;
            if arc.at_border && rises {
                let (row, col) = self.position(target);
                let key = self.shortfall(target, total);
                tiles.mark(row - 1, col.saturating_sub(1), key);
                tiles.mark(row - 1, (col + 1).min(self.pitch - 2), key);
                tiles.mark(row, col, key);
            }
        }
        (raised, followed)
    }

    /// Marks the tile above, if a total of this one's top row has risen from `old_top`.
    #[inline(always)]
    fn mark_above(&self, tile: &Tile, old_top: &[G], tiles: &mut Tiles) {
        let corner = self.cell(tile.top, tile.cols.start);
        let cells = old_top.iter().zip(&self.distances[corner..]).zip(&self.potentials[corner..]);
        let mut least = u64::MAX;
        for ((&old, &total), &potential) in cells {
            let shortfall = G::reduced_cost(potential, G::default(), total).key();
            least = least.min(if total > old { shortfall } else { u64::MAX });
        }
        if least != u64::MAX {
            tiles.mark(tile.top - 1, tile.cols.start, least);
        }
    }

    /// Marks the cells of the column `beside` that can gain from the `risen` rows of `col`.
    #[inline(always)]
    fn mark_beside(
        &self,
        tile: &Tile,
        mut risen: u64,
        col: usize,
        beside: usize,
        tiles: &mut Tiles,
    ) {
        while risen != 0 {
            let row = tile.top + risen.trailing_zeros() as usize;
            risen &= risen - 1;
            let cell = self.cell(row, col);
            let above = self.cell(row, beside) - self.pitch;
            let total = self.distances[cell];
            let gain = self.gains[above];
            // A cell with no gain may hold a robot, and then its exit can rise on its own.
            let may_hold_robot = gain == G::default();
            if !gain.is_dead() && (may_hold_robot || total.plus(gain) > self.distances[above]) {
                tiles.mark(row - 1, beside, self.shortfall(cell, total));
            }
        }
    }

    /// How far `total` lies below the potential of `cell`, as a key.
    #[inline(always)]
    pub(super) fn shortfall(&self, cell: usize, total: G) -> u64 {
        G::reduced_cost(self.potentials[cell], G::default(), total).key()
    }
}

/// Raises the totals of the cells from `first` that have these `gains`, by the arcs that lead down.
/// Returns whether any rose.
#[inline(always)]
fn raise<G: Gain>(totals: &mut [G], pitch: usize, first: usize, gains: &[G]) -> bool {
    let nodes = with_best_below(totals, pitch, first..first + gains.len());
    let mut rose = false;
    for ((total, below), &gain) in nodes.zip(gains) {
        let offered = if gain.is_dead() { G::DEAD } else { below.plus(gain) };
        rose |= offered > *total;
        *total = offered.greater(*total);
    }
    rose
}
