//! The robots' moves, which a later robot may undo, sorted by tile and row for tightening.

use super::gain::Gain;
use super::network::Flow;
use super::tiles::{TILE_COLS, TILE_ROWS, Tile, Tiles};
use crate::Error;
use crate::checkpoint::Meter;

/// The arc that leads back along a robot's move.
#[derive(Clone, Copy, Default)]
pub(super) struct BackArc<G> {
    /// The cell that the robot leaves, which decides the arc's tile.
    pub cell: u32,
    step: u8,
    /// The cell's row within its tile.
    pub row: u8,
    /// Whether the robot arrives in the tile's first or last column, or in another tile.
    pub at_border: bool,
    refund: G,
}

impl<G: Gain> BackArc<G> {
    /// The cell in which the robot arrives, and that cell's total by way of this arc: back to the
    /// exit above, and from there down another way or back through its cell.
    #[inline(always)]
    pub fn follow(&self, totals: &[G], pitch: usize) -> (usize, G) {
        let cell = self.cell as usize;
        let first_below = self.cell as usize + pitch - 1;
        let below = &totals[first_below..][..3];
        let down = below[0].greater(below[1]).greater(below[2]);
        (first_below + usize::from(self.step), down.greater(totals[cell].plus(self.refund)))
    }
}

pub(super) struct BackArcs<G> {
    arcs: Vec<BackArc<G>>,
    /// Where the arcs of each row of each tile begin.
    firsts: Vec<u32>,
}

impl<G: Gain> BackArcs<G> {
    /// Collects the arcs by a counting sort.
    pub fn new(flow: &Flow<G>, tiles: &Tiles, meter: &mut Meter) -> Result<Self, Error> {
        let bucket = |(row, col)| tiles.index(row, col) * TILE_ROWS + row % TILE_ROWS;
        let mut firsts = meter.filled(tiles.count() * TILE_ROWS + 1, 0u32)?;
        for visit in &flow.visits[1..] {
            firsts[bucket(flow.position(visit.cell as usize))] += visit.steps().count_ones();
            meter.tick(10)?;
        }
        let mut count = 0;
        for first in &mut firsts {
            count += *first;
            *first = count;
            meter.tick(1)?;
        }
        let mut arcs = meter.filled(count as usize, BackArc::default())?;
        for visit in &flow.visits[1..] {
            let (row, col) = flow.position(visit.cell as usize);
            let first = &mut firsts[bucket((row, col))];
            let mut steps = visit.steps();
            while steps != 0 {
                let step = steps.trailing_zeros() as usize;
                steps &= steps - 1;
                let arrival_col = (col % TILE_COLS + step).wrapping_sub(1);
                let inside = (1..TILE_COLS - 1).contains(&arrival_col);
                *first -= 1;
                arcs[*first as usize] = BackArc {
                    cell: visit.cell,
                    step: step as u8,
                    row: (row % TILE_ROWS) as u8,
                    at_border: !inside || (row + 1).is_multiple_of(TILE_ROWS),
                    refund: visit.refund(),
                };
            }
            meter.tick(20)?;
        }
        Ok(Self { arcs, firsts })
    }

    pub fn all(&self) -> &[BackArc<G>] {
        &self.arcs
    }

    /// The arcs of `tile`, from its row `first_row` downwards.
    #[inline(always)]
    pub fn in_tile(&self, tile: &Tile, first_row: usize) -> &[BackArc<G>] {
        let firsts = &self.firsts[tile.index * TILE_ROWS..];
        &self.arcs[firsts[first_row] as usize..firsts[TILE_ROWS] as usize]
    }
}
