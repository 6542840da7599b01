//! `Ridges` and `RidgesSolution`.

use fearless_simd::Level;

use super::answer::{Answer, Route, Score, StepPenalties};
use super::definition::{Definition, Positions, no_path, read_objective, write_path};
use crate::checkpoint::Meter;
use crate::proto::job_result::Outcome;
use crate::{Error, Grid, Ridges, RidgesSolution, proto};

pub(super) const SCORES: &[&str] = &["total"];

fn solver(message: &proto::Ridges) -> Result<Ridges, Error> {
    let proto::Ridges { objective, count, min_gap, max_gap, max_step, step_penalty } = *message;
    Ok(Ridges::new()
        .objective(read_objective("ridges.objective", objective)?)
        .count(count)
        .min_gap(min_gap.unwrap_or(1))
        .max_gap(max_gap)
        .max_step(max_step.unwrap_or(1))
        .step_penalty(step_penalty))
}

impl Definition for proto::Ridges {
    fn cost_per_cell(&self) -> u64 {
        500 * u64::from(self.count.clamp(1, 64))
    }

    fn smaller_job(&self, _: bool) -> &'static str {
        "fewer rows or columns, fewer ridges, a lower min_gap, no max_gap, or with a step_penalty a lower max_step"
    }

    fn validate(&self, _: &mut Meter) -> Result<(), Error> {
        solver(self)?.validate()
    }

    fn positions(&mut self) -> Vec<Positions<'_>> {
        Vec::new()
    }

    fn solve(&self, grid: &Grid, with_path: bool, meter: &mut Meter) -> Result<Outcome, Error> {
        let solver = solver(self)?.with_path(with_path);
        let Some(RidgesSolution { total, ridges }) = solver.run(grid, Level::new(), meter)? else {
            return solver.why_no_path(grid, meter).map(no_path);
        };
        let ridges = ridges.into_iter().map(write_path).collect();
        let exact_total = total.exact();
        let total = Some(total.to_f64());
        Ok(Outcome::Ridges(proto::RidgesSolution { total, exact_total, ridges }))
    }

    fn take_answer(&self, outcome: &mut Outcome) -> Option<Answer> {
        let Outcome::Ridges(solution) = outcome else { return None };
        let ridges = (1..).zip(&mut solution.ridges);
        let routes = ridges.map(|(n, ridge)| Route::down(format!("ridge {n}"), &mut ridge.cols));
        Some(Answer::new(Score::total(solution.exact_total, solution.total), routes))
    }

    fn penalties(&self) -> Option<StepPenalties<'_>> {
        StepPenalties::squared(self.step_penalty, self.objective)
    }
}
