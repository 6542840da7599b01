//! Hands out cells in the type that a kernel works in, and converts them only where it has to.

use fearless_simd::Level;

use super::job::SweepJob;
use super::lanes::Lanes;
use crate::checkpoint::Meter;
use crate::grid::{Accept, Cells, pieces};
use crate::solve::attempt::AttemptError;

pub struct Converter<L: Lanes> {
    level: Level,
    accept: Accept<L::Cell>,
    /// Empty if the stored cells serve as they are.
    converted: Vec<L::Cell>,
}

impl<L: Lanes> Converter<L> {
    #[inline(always)]
    pub fn new(job: &SweepJob, most_cells: usize, meter: &mut Meter) -> Result<Self, AttemptError> {
        let accept = L::accept(job).ok_or(AttemptError::Outgrown)?;
        let converts = !(L::TAKES_ANY_CELL && job.grid.holds_plain::<L::Cell>());
        let converted = meter.filled(if converts { most_cells } else { 0 }, L::Cell::default())?;
        Ok(Self { level: job.level, accept, converted })
    }

    /// Whether some cell of the grid might not fit the lanes.
    pub fn can_fail(&self) -> bool {
        !self.converted.is_empty()
    }

    /// Takes `rows` rows of `width` cells, which begin `pitch` cells apart. Returns them as the
    /// bytes of `L::Cell`, with their new pitch in bytes.
    #[inline]
    pub fn convert<'a>(
        &'a mut self,
        cells: Cells<'a>,
        rows: usize,
        width: usize,
        pitch: usize,
    ) -> Result<(&'a [u8], usize), AttemptError> {
        let size = size_of::<L::Cell>();
        if self.converted.is_empty() {
            return Ok((&cells.bytes()[..((rows - 1) * pitch + width) * size], pitch * size));
        }
        let converted = &mut self.converted[..rows * width];
        let at_once = if pitch == width { converted.len() } else { width };
        for (row, lanes) in pieces(0..converted.len(), at_once).enumerate() {
            let cells = cells.slice(row * pitch..row * pitch + at_once);
            let found = cells.convert(self.level, self.accept, &mut converted[lanes]);
            if !found.all_in_range() || (found.wall && L::REBASED) {
                return Err(AttemptError::Outgrown);
            }
        }
        Ok((bytemuck::cast_slice(converted), width * size))
    }
}
