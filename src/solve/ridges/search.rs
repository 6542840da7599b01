//! Finds the ridges' columns, in memory that is allocated once.

use super::costs::{Amount, Costs};
use super::rules::Rules;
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
    fn shape(rules: Rules) -> Rules {
        Rules { rows: if rules.max_step == 0 { 1 } else { rules.rows }, ..rules }
    }

    pub fn bytes(rules: Rules, has_penalty: bool) -> u128 {
        let sums = rules.cols as u128 * size_of::<Option<Amount>>() as u128;
        Stages::bytes(Self::shape(rules), has_penalty) + sums
    }

    pub fn new(rules: Rules, has_penalty: bool, meter: &mut Meter) -> Result<Self, Error> {
        let stages = Stages::new(Self::shape(rules), has_penalty, meter)?;
        Ok(Self { stages, column_sums: meter.filled(rules.cols, None)? })
    }

    /// The column of each line. If the ridges cannot move, only the top row's lines are given.
    pub fn find(
        &mut self,
        rules: Rules,
        costs: &Costs,
        meter: &mut Meter,
    ) -> Result<Option<&[u32]>, Error> {
        if rules.max_step > 0 {
            return self.stages.solve(rules, costs, meter);
        }
        let costs = costs.summed(&mut self.column_sums, meter)?;
        self.stages.solve(Self::shape(rules), &costs, meter)
    }
}
