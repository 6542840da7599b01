//! `Trellis`, `StepTable` and `TrellisSolution`.

use fearless_simd::Level;

use super::descent::read_objective;
use crate::checkpoint::Meter;
use crate::proto::job_result::Outcome;
use crate::wire::failure::JobError;
use crate::wire::long_field::LongField;
use crate::wire::numbers::{job_result, trellis_solution};
use crate::{Error, Grid, StepTable, Stopped, Trellis, TrellisSolution, proto};

impl proto::Trellis {
    /// The message for [`Trellis::ctc`].
    pub fn ctc(tokens: &[u32], blank: u32) -> Result<Self, Error> {
        Trellis::ctc(tokens, blank).map(Self::of_highest)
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

pub(super) fn solve(
    message: &proto::Trellis,
    grid: &Grid,
    with_path: bool,
    meter: &mut Meter,
) -> Result<Option<Outcome>, JobError> {
    let proto::Trellis { objective, state_cols, steps, state_steps, start_states, end_states } =
        message;
    let mut tables = meter.with_capacity(steps.len())?;
    for proto::StepTable { first, penalties } in steps {
        tables.push(StepTable::new(*first, copy(penalties, meter)?));
        meter.tick(10)?;
    }
    let trellis = Trellis::new()
        .objective(read_objective("trellis.objective", *objective)?)
        .state_cols(copy(state_cols, meter)?)
        .steps(tables)
        .state_steps(copy(state_steps, meter)?)
        .start_states(copy(start_states, meter)?)
        .end_states(copy(end_states, meter)?)
        .with_path(with_path);
    Ok(trellis.run(grid, Level::new(), meter)?.map(|TrellisSolution { total, states }| {
        let (total, exact_total) = (Some(total.to_f64()), total.exact());
        Outcome::Trellis(proto::TrellisSolution { total, exact_total, states })
    }))
}

pub(super) fn take(
    solution: &mut proto::TrellisSolution,
    meter: &mut Meter,
) -> Result<LongField, Stopped> {
    let states = LongField::path(trellis_solution::STATES, &mut solution.states, meter)?;
    Ok(LongField::message(job_result::TRELLIS, solution, vec![states]))
}

fn copy<T: Copy + Default>(list: &[T], meter: &mut Meter) -> Result<Vec<T>, Error> {
    let mut copy = meter.filled(list.len(), T::default())?;
    meter.copy(list, &mut copy)?;
    Ok(copy)
}
