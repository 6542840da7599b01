//! Rows of sums, each with a dead lane on both sides, so that kernels need no edge cases.

use std::ops::Range;
use std::slice::ChunksExact;

use super::lanes::Sum;
use crate::Error;
use crate::checkpoint::Meter;

const CACHE_LINE: usize = 64;
const PAGE: usize = 4096;
const OVERRUN: usize = super::narrow_bytes::WIDEST;

pub(super) struct Table<S> {
    sums: Vec<S>,
    /// Where the first sum of the first row is.
    origin: usize,
    pitch: usize,
    width: usize,
    /// Maps a row's number to its place.
    row_mask: usize,
}

impl<S: Sum> Table<S> {
    /// Keeps only the last two rows written.
    pub fn rolling(width: usize, meter: &mut Meter) -> Result<Self, Error> {
        // A load waits for an earlier store to the same place in another page, so long rows lie half
        // a page out of step.
        let page = PAGE / size_of::<S>();
        let room = if width < page / 2 {
            width + 2
        } else {
            (width + 2).next_multiple_of(page) + page / 2
        };
        Ok(Self { row_mask: 1, ..Self::with_room(2, width, room, meter)? })
    }

    /// Keeps all of its `rows`.
    pub fn full(rows: usize, width: usize, meter: &mut Meter) -> Result<Self, Error> {
        Self::with_room(rows, width, width + 2, meter)
    }

    fn with_room(rows: usize, width: usize, room: usize, meter: &mut Meter) -> Result<Self, Error> {
        let alignment = if width < CACHE_LINE { 1 } else { CACHE_LINE / size_of::<S>() };
        let pitch = room.next_multiple_of(alignment);
        let sums = meter.filled(alignment + rows * pitch + OVERRUN, S::DEAD)?;
        let origin = 1 + sums[1..].as_ptr().align_offset(CACHE_LINE) % alignment;
        Ok(Self { sums, origin, pitch, width, row_mask: usize::MAX })
    }

    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[S] {
        &self.sums[self.start(row)..][..self.width]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [S] {
        let start = self.start(row);
        &mut self.sums[start..][..self.width]
    }

    /// A narrow row and what follows it. Dead sums may be written there, if rows come in order.
    #[inline(always)]
    pub fn overrunning_row(&mut self, row: usize) -> &mut [S] {
        let start = self.start(row);
        &mut self.sums[start..start + OVERRUN]
    }

    /// The rows of a full table from `first` on, each after one dead lane and before at least one.
    #[inline(always)]
    pub fn padded_rows(&self, first: usize) -> ChunksExact<'_, S> {
        self.sums[self.start(first) - 1..].chunks_exact(self.pitch)
    }

    /// Writes the `rows` of a narrow table in order, as far as the table keeps them.
    #[inline(always)]
    pub fn fill<const WIDTH: usize>(
        &mut self,
        rows: Range<usize>,
        sums: impl Iterator<Item = [S; WIDTH]>,
    ) {
        if self.row_mask == usize::MAX {
            let start = self.start(rows.start);
            for (row, sums) in self.sums[start..].chunks_exact_mut(WIDTH + 2).zip(sums) {
                row[..WIDTH].copy_from_slice(&sums);
            }
        } else if let Some(last) = sums.last() {
            self.row_mut(rows.end - 1).copy_from_slice(&last);
        }
    }

    /// The padded row above `row`, and `row` itself.
    #[inline(always)]
    pub fn above_and_row(&mut self, row: usize) -> (&[S], &mut [S]) {
        let (above, here) = (self.start(row - 1) - 1, self.start(row));
        let ranges = [above..above + self.width + 2, here..here + self.width];
        let [above, here] = self.sums.get_disjoint_mut(ranges).expect("rows do not overlap");
        (above, here)
    }

    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        self.origin + (row & self.row_mask) * self.pitch
    }
}
