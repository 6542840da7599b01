//! Rows of sums with a margin of dead lanes on both sides, so that kernels need no edge cases.

use std::ops::Range;

use super::sum::Sum;
use crate::Error;
use crate::checkpoint::Meter;
use crate::hints::CACHE_LINE;

const PAGE: usize = 4096;
/// The lanes that may be read or written from the start of any row, however narrow it is.
pub const OVERRUN: usize = 16;

pub struct Table<S> {
    sums: Vec<S>,
    /// Where the first sum of the first row is.
    origin: usize,
    /// From one row to the next. Neighbouring rows share the margin between them.
    pitch: usize,
    width: usize,
    margin: usize,
    /// Maps a row's number to its place.
    row_mask: usize,
}

impl<S: Sum> Table<S> {
    /// Keeps only the last two rows written.
    pub fn rolling(width: usize, margin: usize, meter: &mut Meter) -> Result<Self, Error> {
        // The processor delays a load that follows a store to the same offset in another page ("4K
        // aliasing"). So long rows begin half a page apart, modulo the page size.
        let page = PAGE / size_of::<S>();
        let len = width + margin;
        let pitch = if width < page / 2 { len } else { len.next_multiple_of(page) + page / 2 };
        Ok(Self { row_mask: 1, ..Self::with_pitch(2, width, margin, pitch, meter)? })
    }

    /// Keeps all of its `rows`.
    pub fn full(
        rows: usize,
        width: usize,
        margin: usize,
        meter: &mut Meter,
    ) -> Result<Self, Error> {
        Self::with_pitch(rows, width, margin, width + margin, meter)
    }

    fn with_pitch(
        rows: usize,
        width: usize,
        margin: usize,
        least_pitch: usize,
        meter: &mut Meter,
    ) -> Result<Self, Error> {
        let alignment = if width < CACHE_LINE { 1 } else { CACHE_LINE / size_of::<S>() };
        let pitch = least_pitch.next_multiple_of(alignment);
        let len = rows.saturating_mul(pitch).saturating_add(margin + alignment + OVERRUN);
        let sums = meter.filled(len, S::DEAD)?;
        let origin = margin + sums[margin..].as_ptr().align_offset(CACHE_LINE) % alignment;
        Ok(Self { sums, origin, pitch, width, margin, row_mask: usize::MAX })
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

    /// A row with its margins.
    #[inline(always)]
    pub fn padded_row(&self, row: usize) -> &[S] {
        &self.sums[self.start(row) - self.margin..][..self.width + 2 * self.margin]
    }

    /// Writes the `rows` of a narrow table with a margin of 1, as far as the table keeps them.
    #[inline(always)]
    pub fn fill<const WIDTH: usize>(
        &mut self,
        rows: Range<usize>,
        sums: impl Iterator<Item = [S; WIDTH]>,
    ) {
        if !self.is_rolling() {
            let start = self.start(rows.start);
            for (row, sums) in self.sums[start..].chunks_exact_mut(WIDTH + 1).zip(sums) {
                row[..WIDTH].copy_from_slice(&sums);
            }
        } else if let Some(last) = sums.last() {
            // One store of them all would have the compiler pack and unpack vectors in every row.
            for (slot, sum) in self.row_mut(rows.end - 1).iter_mut().zip(last) {
                *slot = std::hint::black_box(sum);
            }
        }
    }

    /// The row above `row` with its margins, and `row` itself.
    #[inline(always)]
    pub fn above_and_row(&mut self, row: usize) -> (&[S], &mut [S]) {
        let above = self.start(row - 1) - self.margin;
        let here = self.start(row);
        let ranges = [above..above + self.width + 2 * self.margin, here..here + self.width];
        let [above, here] = self.sums.get_disjoint_mut(ranges).expect("rows do not overlap");
        (above, here)
    }

    /// The `cols` of the row above `row`, with one more on both sides, and those of `row` and the
    /// next. A rolling table gives only the first, since the last has the same place.
    #[inline(always)]
    pub fn above_and_pair(
        &mut self,
        row: usize,
        cols: Range<usize>,
    ) -> (&mut [S], Option<[&mut [S]; 2]>) {
        let start = self.start(row - 1) + cols.start - 1;
        let is_rolling = self.is_rolling();
        let (above, rest) = self.sums[start..].split_at_mut(cols.len() + 2);
        if is_rolling {
            return (above, None);
        }
        let (upper, lower) = rest[self.pitch - cols.len() - 1..].split_at_mut(self.pitch);
        (above, Some([&mut upper[..cols.len()], &mut lower[..cols.len()]]))
    }

    /// Lets `cols` of `row` be restored, as long as only every second row below it is written.
    pub fn back_up(&mut self, row: usize, cols: Range<usize>) {
        self.copy_if_rolling(row, row + 1, cols);
    }

    pub fn restore(&mut self, row: usize, cols: Range<usize>) {
        self.copy_if_rolling(row + 1, row, cols);
    }

    fn copy_if_rolling(&mut self, from: usize, to: usize, cols: Range<usize>) {
        if self.is_rolling() {
            let [from, to] = [self.start(from), self.start(to)];
            self.sums.copy_within(from + cols.start..from + cols.end, to + cols.start);
        }
    }

    #[inline(always)]
    fn is_rolling(&self) -> bool {
        self.row_mask != usize::MAX
    }

    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        self.origin + (row & self.row_mask) * self.pitch
    }
}
