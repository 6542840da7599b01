//! What each of harvest's methods is given, and what it returns.

use std::ops::Range;

use fearless_simd::Level;

use crate::Grid;
use crate::checkpoint::Meter;
use crate::grid::{Accept, Cells, Number};
use crate::solve::attempt::AttemptError;
use crate::solve::blame::blame_cell;
use crate::solve::total::Total;

/// The most that the robots collect, and one way to do it. Where several ways tie, another release
/// may return another.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HarvestSolution {
    /// The sum of the cells that at least one robot visits.
    pub total: Total,
    /// Each robot's column in each row, in the order of the starts. Empty unless asked for.
    pub paths: Vec<Vec<u32>>,
}

/// A harvest whose starts are known to lie in its grid.
pub(super) struct HarvestJob<'a> {
    pub grid: &'a Grid<'a>,
    pub level: Level,
    pub starts: &'a [u32],
    pub with_path: bool,
}

impl HarvestJob<'_> {
    /// The most cells that the robots can visit.
    pub fn most_cells(&self) -> usize {
        self.grid.rows() * self.starts.len().min(self.grid.cols())
    }

    /// Converts `cells`, which lie in `rows`. A wall becomes `wall`. Lanes with no value for a wall
    /// are outgrown by one.
    pub fn load<Lane: Number>(
        &self,
        cells: Cells,
        rows: Range<usize>,
        (greatest, wall): (Lane, Option<Lane>),
        lanes: &mut [Lane],
        meter: &mut Meter,
    ) -> Result<(), AttemptError> {
        let accept = Accept {
            least: Lane::default(),
            greatest,
            wall: wall.unwrap_or_default(),
            refused_infinity: Some(f64::INFINITY),
        };
        let found = cells.convert(self.level, accept, lanes);
        if found.invalid {
            let rule = "harvest needs cells of 0 or more";
            return Err(blame_cell(self.grid, rows, |cell| cell >= 0.0, rule, meter).into());
        }
        if found.too_large || (found.wall && wall.is_none()) {
            return Err(AttemptError::Outgrown);
        }
        Ok(meter.tick(10 + lanes.len())?)
    }
}
