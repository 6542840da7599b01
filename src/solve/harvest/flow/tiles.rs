//! The order in which tightening works: tiles of cells, each with its stale rows and a key.

use std::cmp::Reverse;
use std::ops::Range;

use crate::Error;
use crate::checkpoint::Meter;

/// A set of a tile's rows fits one word.
pub(super) const TILE_ROWS: usize = u64::BITS as usize;
pub(super) const TILE_COLS: usize = 64;

/// A tile's key and index. Among equal keys the lowest tile comes first, as totals spread upwards.
type Entry = (u64, Reverse<usize>);
const NOT_QUEUED: Entry = (u64::MAX, Reverse(0));

pub(super) struct Tile {
    pub index: usize,
    /// Its first row.
    pub top: usize,
    pub cols: Range<usize>,
}

pub(super) struct Tiles {
    cols: usize,
    across: usize,
    /// For each tile, the rows that may lag behind the totals that they depend on, as a bit set.
    stale_rows: Vec<u64>,
    /// A tournament tree: node `n` holds the lesser of `2n` and `2n + 1`, and the tiles are the
    /// leaves.
    queue: Vec<Entry>,
}

impl Tiles {
    pub fn new(rows: usize, cols: usize, meter: &mut Meter) -> Result<Self, Error> {
        let across = cols.div_ceil(TILE_COLS);
        let count = rows.div_ceil(TILE_ROWS) * across;
        let stale_rows = meter.filled(count, 0)?;
        let queue = meter.filled(2 * count, NOT_QUEUED)?;
        Ok(Self { cols, across, stale_rows, queue })
    }

    pub fn count(&self) -> usize {
        self.stale_rows.len()
    }

    /// The index of the tile that holds a cell.
    #[inline(always)]
    pub fn index(&self, row: usize, col: usize) -> usize {
        row / TILE_ROWS * self.across + col / TILE_COLS
    }

    /// Marks a cell's row as stale in its tile, and lowers the tile's key to `key`.
    #[inline(always)]
    pub fn mark(&mut self, row: usize, col: usize, key: u64) {
        let index = self.index(row, col);
        self.stale_rows[index] |= 1 << (row % TILE_ROWS);
        let entry = (key, Reverse(index));
        let mut node = self.count() + index;
        while node > 0 && entry < self.queue[node] {
            self.queue[node] = entry;
            node /= 2;
        }
    }

    /// The queued tile with the least key.
    #[inline(always)]
    pub fn first(&self) -> Option<Tile> {
        let (_, Reverse(index)) = Some(self.queue[1]).filter(|&entry| entry != NOT_QUEUED)?;
        let top = index / self.across * TILE_ROWS;
        let left = index % self.across * TILE_COLS;
        Some(Tile { index, top, cols: left..self.cols.min(left + TILE_COLS) })
    }

    #[inline(always)]
    pub fn take_stale_rows(&mut self, tile: &Tile) -> u64 {
        std::mem::take(&mut self.stale_rows[tile.index])
    }

    /// Takes a tile that has no stale rows out of the queue.
    #[inline(always)]
    pub fn remove(&mut self, tile: &Tile) {
        let mut node = self.count() + tile.index;
        self.queue[node] = NOT_QUEUED;
        while node > 1 {
            self.queue[node / 2] = self.queue[node].min(self.queue[node ^ 1]);
            node /= 2;
        }
    }
}
