//! Finds the ridges' columns, in memory that is allocated once.

use super::costs::{Amount, Costs};
use super::limits::Limits;
use super::stages::Stages;
use crate::Error;
use crate::checkpoint::Meter;

pub(super) struct Search {
    stages: Stages,
    /// For ridges that cannot move.
    column_sums: Vec<Option<Amount>>,
}

impl Search {
    /// Ridges that cannot move are those of one row, which holds the sums of the columns. A flow
    /// would take far longer to add them up.
    fn shape(limits: Limits) -> Limits {
        Limits { rows: if limits.max_step == 0 { 1 } else { limits.rows }, ..limits }
    }

    pub fn bytes(limits: Limits, has_penalty: bool) -> u128 {
        let sums = limits.cols as u128 * size_of::<Option<Amount>>() as u128;
        Stages::bytes(Self::shape(limits), has_penalty) + sums
    }

    pub fn new(limits: Limits, has_penalty: bool, meter: &mut Meter) -> Result<Self, Error> {
        let stages = Stages::new(Self::shape(limits), has_penalty, meter)?;
        Ok(Self { stages, column_sums: meter.filled(limits.cols, None)? })
    }

    /// The column of each line. If the ridges cannot move, only the top row's lines are given.
    pub fn find(
        &mut self,
        limits: Limits,
        costs: &Costs,
        meter: &mut Meter,
    ) -> Result<Option<&[u32]>, Error> {
        if limits.max_step > 0 {
            return self.stages.solve(limits, costs, meter);
        }
        let costs = costs.summed(&mut self.column_sums, meter)?;
        self.stages.solve(Self::shape(limits), &costs, meter)
    }
}
