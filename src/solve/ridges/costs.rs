//! Turns cells and penalties into whole numbers, whose lowest sum is sought.
//!
//! A flow in floats can leave crumbs of capacity that move the cut, or that it never uses up. So
//! reals are scaled to integers with more bits than a float has, and the flow is always exact.

use crate::checkpoint::Meter;
use crate::grid::Number;
use crate::{Error, Grid};

/// A cost, or an amount of flow. One node may gather the costs of a whole grid, which can pass 64
/// bits even where every total fits.
pub(super) type Amount = i128;

/// Scaled reals stay below twice this. 2^32 nodes with a few such costs each still fit an
/// [`Amount`].
const REAL_SCALE: f64 = (1u128 << 87) as f64;

/// A term that is at least this fraction of the largest keeps all of its 53 bits when scaled.
pub(super) const REAL_RANGE: f64 = 1.0 / (1u64 << 32) as f64;

pub(super) struct Costs<'a> {
    grid: &'a Grid<'a>,
    scale: Scale<'a>,
    /// The cost of a step of one column.
    pub penalty: Amount,
}

enum Scale<'a> {
    Exact {
        sign: i64,
    },
    /// `unit` is a power of two, with the sign, so dividing by it rounds nothing.
    Real {
        unit: f64,
        largest: f64,
    },
    /// The costs of a single row, as they are.
    Given(&'a [Option<Amount>]),
}

impl<'a> Costs<'a> {
    /// For whole cells and a whole `penalty`. A `sign` of -1 makes the highest total the lowest.
    pub fn exact(grid: &'a Grid<'a>, sign: i64, penalty: f64) -> Self {
        Self { grid, scale: Scale::Exact { sign }, penalty: penalty as Amount }
    }

    /// For reals, where no penalty is above `largest`. Cells of a greater magnitude become walls.
    pub fn real(grid: &'a Grid<'a>, sign: i64, penalty: f64, largest: f64) -> Self {
        let exponent = largest.to_bits() & f64::INFINITY.to_bits();
        let unit = f64::from_bits(exponent).greater(f64::MIN_POSITIVE);
        let scale = Scale::Real { unit: unit * sign as f64, largest };
        Self { grid, scale, penalty: (penalty / unit * REAL_SCALE) as Amount }
    }

    /// One row that holds each column's sum, kept in `sums`. A column with a wall is a wall.
    pub fn summed<'s>(
        &'s self,
        sums: &'s mut [Option<Amount>],
        meter: &mut Meter,
    ) -> Result<Costs<'s>, Error> {
        for row in 0..self.grid.rows() {
            for (col, sum) in sums.iter_mut().enumerate() {
                let above = if row == 0 { Some(0) } else { *sum };
                *sum = above.zip(self.at(row, col)).map(|(above, cost)| above + cost);
                meter.tick(15)?;
            }
        }
        Ok(Costs { grid: self.grid, scale: Scale::Given(sums), penalty: 0 })
    }

    /// The cost of standing on a cell, or `None` for a wall.
    #[inline]
    pub fn at(&self, row: usize, col: usize) -> Option<Amount> {
        match self.scale {
            Scale::Exact { sign } => Some(Amount::from(self.grid.get::<i64>(row, col)? * sign)),
            Scale::Given(costs) => costs[col],
            Scale::Real { unit, largest } => {
                let cell = self.grid.get::<f64>(row, col).filter(|cell| cell.abs() <= largest)?;
                Some((cell / unit * REAL_SCALE) as Amount)
            }
        }
    }
}
