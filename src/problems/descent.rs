//! `Descent` and `DescentSolution`.

use fearless_simd::Level;

use super::answer::{Answer, Route, Score, StepPenalties};
use super::definition::{Definition, Positions, no_path, read_objective, smaller_grid, write_path};
use crate::checkpoint::Meter;
use crate::proto::job_result::Outcome;
use crate::{Descent, DescentSolution, Error, Grid, proto};

pub(super) const SCORES: &[&str] = &["max", "min"];

fn solver(message: &proto::Descent) -> Result<Descent, Error> {
    let proto::Descent { objective, max_step, step_penalty, start_col, end_col } = *message;
    Ok(Descent::new()
        .objective(read_objective("descent.objective", objective)?)
        .max_step(max_step.unwrap_or(1))
        .step_penalty(step_penalty)
        .start_col(start_col)
        .end_col(end_col))
}

impl Definition for proto::Descent {
    fn cost_per_cell(&self) -> u64 {
        if self.max_step.is_some_and(|step| step > 1) { 20 } else { 3 }
    }

    fn smaller_job(&self, with_path: bool) -> &'static str {
        smaller_grid(with_path)
    }

    fn validate(&self, _: &mut Meter) -> Result<(), Error> {
        solver(self)?.validate()
    }

    fn positions(&mut self) -> Vec<Positions<'_>> {
        vec![
            Positions::of_columns("start_col", self.start_col.as_mut_slice()),
            Positions::of_columns("end_col", self.end_col.as_mut_slice()),
        ]
    }

    fn solve(&self, grid: &Grid, with_path: bool, meter: &mut Meter) -> Result<Outcome, Error> {
        let descent = solver(self)?.with_path(with_path);
        let Some(DescentSolution { max, min }) = descent.run(grid, Level::new(), meter)? else {
            return descent.why_no_path(grid, meter).map(no_path);
        };
        Ok(Outcome::Descent(proto::DescentSolution {
            max: max.map(write_path),
            min: min.map(write_path),
        }))
    }

    fn take_answer(&self, outcome: &mut Outcome) -> Option<Answer> {
        let Outcome::Descent(solution) = outcome else { return None };
        let mut answer = Answer::default();
        for (&name, path) in SCORES.iter().zip([&mut solution.max, &mut solution.min]) {
            let Some(proto::ScoredPath { total, exact_total, cols }) = path else { continue };
            answer.scores.push(Score { name, label: name, ..Score::total(*exact_total, *total) });
            answer.routes.extend((!cols.is_empty()).then(|| Route::down(name, cols)));
        }
        Some(answer)
    }

    fn penalties(&self) -> Option<StepPenalties<'_>> {
        StepPenalties::squared(self.step_penalty, self.objective)
    }
}
