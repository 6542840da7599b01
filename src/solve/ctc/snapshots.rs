//! Rows of sums that a sweep saves at even intervals, within a budget of memory.

use super::front::{Block, Row};
use crate::Error;
use crate::checkpoint::{Meter, STRIDE};

/// So many rows are kept whatever they take, so that the intervals are shorter than the sweep.
const FEWEST_ROWS: usize = 8;

pub(super) struct Snapshots {
    /// The steps from one row to the next: a power of two, which doubles when the budget is full.
    pub interval: usize,
    most_blocks: usize,
    places: Vec<Place>,
    blocks: Vec<Block>,
}

#[derive(Clone, Copy)]
struct Place {
    /// The row's first block.
    first: usize,
    /// Where it is in `blocks`.
    offset: usize,
    len: usize,
}

impl Snapshots {
    pub fn new(interval: usize, most_bytes: usize) -> Self {
        let most_blocks = most_bytes / size_of::<Block>();
        Self { interval, most_blocks, places: Vec::new(), blocks: Vec::new() }
    }

    /// Makes room for `rows` rows of `width` blocks, which saves growing to that size.
    pub fn reserve(&mut self, rows: usize, width: usize, meter: &mut Meter) -> Result<(), Error> {
        meter.grow(&mut self.places, rows)?;
        meter.grow(&mut self.blocks, rows.saturating_mul(width).min(self.most_blocks))
    }

    /// Forgets the rows, and keeps their memory.
    pub fn clear(&mut self, interval: usize) {
        self.interval = interval;
        self.places.clear();
        self.blocks.clear();
    }

    /// Whether the row after so many `steps` is one to save.
    #[inline(always)]
    pub fn wants(&self, steps: usize) -> bool {
        steps & (self.interval - 1) == 0
    }

    pub fn save(&mut self, row: Row, meter: &mut Meter) -> Result<(), Error> {
        let is_full = self.blocks.len() + row.blocks.len() > self.most_blocks;
        // After an even number of rows, this one is still on the grid of the doubled interval.
        if is_full && self.places.len() >= FEWEST_ROWS && self.places.len().is_multiple_of(2) {
            self.drop_every_other(meter)?;
        }
        let place = Place { first: row.first, offset: self.blocks.len(), len: row.blocks.len() };
        meter.push(&mut self.places, place)?;
        let needed = place.offset + place.len;
        if needed > self.blocks.capacity() {
            let most = self.most_blocks.max(needed) + FEWEST_ROWS * place.len;
            meter.grow(&mut self.blocks, (2 * needed).min(most))?;
        }
        for piece in row.blocks.chunks(STRIDE) {
            self.blocks.extend_from_slice(piece);
            meter.tick(10 + 8 * piece.len())?;
        }
        Ok(())
    }

    #[cold]
    fn drop_every_other(&mut self, meter: &mut Meter) -> Result<(), Error> {
        let kept = self.places.len() / 2;
        let mut offset = 0;
        for index in 0..kept {
            let place = self.places[2 * index];
            self.blocks.copy_within(place.offset..place.offset + place.len, offset);
            self.places[index] = Place { offset, ..place };
            offset += place.len;
            meter.tick(10 + 8 * place.len)?;
        }
        self.places.truncate(kept);
        self.blocks.truncate(offset);
        self.interval *= 2;
        Ok(())
    }

    /// The row after so many `steps`, which are a multiple of the interval.
    #[inline]
    pub fn after(&self, steps: usize) -> Row<'_> {
        let Place { first, offset, len } = self.places[steps >> self.interval.ilog2()];
        Row { first, blocks: &self.blocks[offset..offset + len] }
    }
}
