//! `Trellis`, `StepTable` and `TrellisSolution`.

use fearless_simd::Level;

use super::answer::{Answer, Route, Score, StepPenalties};
use super::definition::{Definition, Positions, copy, no_path, read_objective};
use crate::checkpoint::Meter;
use crate::proto::job_result::Outcome;
use crate::{Error, Grid, StepTable, Trellis, TrellisSolution, proto};

pub(super) const SCORES: &[&str] = &["total"];

impl proto::Trellis {
    /// The message for [`Trellis::ctc`].
    pub fn ctc(tokens: &[u32], blank: u32) -> Result<Self, Error> {
        Trellis::ctc(tokens, blank).map(Self::of_highest)
    }

    /// The message for [`Trellis::from_matrix`].
    pub fn from_matrix(log_transitions: &Grid) -> Result<Self, Error> {
        Trellis::from_matrix(log_transitions).map(Self::of_highest)
    }

    /// The message for the highest total by the lists of `trellis`.
    pub(crate) fn of_highest(trellis: Trellis) -> Self {
        let table = |StepTable { first, penalties }| proto::StepTable { first, penalties };
        Self {
            objective: proto::Objective::Max.into(),
            state_cols: trellis.state_cols,
            steps: trellis.steps.into_iter().map(table).collect(),
            state_steps: trellis.state_steps,
            start_states: trellis.start_states,
            end_states: trellis.end_states,
        }
    }
}

fn solver(message: &proto::Trellis, meter: &mut Meter) -> Result<Trellis, Error> {
    let proto::Trellis { objective, state_cols, steps, state_steps, start_states, end_states } =
        message;
    let mut tables = meter.with_capacity(steps.len())?;
    for proto::StepTable { first, penalties } in steps {
        tables.push(StepTable::new(*first, copy(penalties, meter)?));
        meter.tick(10)?;
    }
    Ok(Trellis::new()
        .objective(read_objective("trellis.objective", *objective)?)
        .state_cols(copy(state_cols, meter)?)
        .steps(tables)
        .state_steps(copy(state_steps, meter)?)
        .start_states(copy(start_states, meter)?)
        .end_states(copy(end_states, meter)?))
}

impl Definition for proto::Trellis {
    /// Where states share columns, there tend to be a few dozen of those.
    fn cost_per_cell(&self) -> u64 {
        let steps = self.steps.first().map_or(0, |table| table.penalties.len());
        (1 + self.state_cols.len() as u64 / 32) * (1 + steps as u64 / 4)
    }

    fn smaller_job(&self, with_path: bool) -> &'static str {
        if with_path {
            "a smaller grid, fewer states or steps, or only the total"
        } else {
            "a smaller grid, or fewer states or steps"
        }
    }

    fn validate(&self, meter: &mut Meter) -> Result<(), Error> {
        solver(self, meter)?.validate()
    }

    fn positions(&mut self) -> Vec<Positions<'_>> {
        let states = Some(self.state_cols.len()).filter(|&count| count > 0);
        vec![
            Positions { field: "start_states", states, indexes: &mut self.start_states },
            Positions { field: "end_states", states, indexes: &mut self.end_states },
        ]
    }

    fn solve(&self, grid: &Grid, with_path: bool, meter: &mut Meter) -> Result<Outcome, Error> {
        let trellis = solver(self, meter)?.with_path(with_path);
        let Some(TrellisSolution { total, states }) = trellis.run(grid, Level::new(), meter)?
        else {
            return trellis.why_no_path(grid, meter).map(no_path);
        };
        let exact_total = total.exact();
        let total = Some(total.to_f64());
        Ok(Outcome::Trellis(proto::TrellisSolution { total, exact_total, states }))
    }

    fn take_answer(&self, outcome: &mut Outcome) -> Option<Answer> {
        let Outcome::Trellis(solution) = outcome else { return None };
        let mut route = Route::down("path", &mut solution.states);
        if !self.state_cols.is_empty() {
            let col = |&state: &u32| self.state_cols.get(state as usize).copied().unwrap_or(state);
            let cols = route.cols.iter().map(col).collect();
            route.states = Some(std::mem::replace(&mut route.cols, cols));
        }
        Some(Answer::new(Score::total(solution.exact_total, solution.total), [route]))
    }

    fn penalties(&self) -> Option<StepPenalties<'_>> {
        let of_step = |from: u32, to: u32| {
            let place = self.state_steps.get(to as usize).map_or(0, |&place| place as usize);
            let table = self.steps.get(place)?;
            let step = i64::from(to) - i64::from(from);
            table.penalties.get(usize::try_from(step - i64::from(table.first)).ok()?).copied()
        };
        let mut all = self.steps.iter().flat_map(|table| &table.penalties);
        all.any(|penalty| penalty.is_normal())
            .then(|| StepPenalties { objective: self.objective, of_step: Box::new(of_step) })
    }
}
