//! `Ridges` and `RidgesSolution`.

use fearless_simd::Level;

use super::answer::{Answer, Route, Score};
use super::definition::{Definition, Positions, Solved, read_objective, write_path};
use crate::checkpoint::Meter;
use crate::{Error, Grid, Ridges, RidgesSolution, proto};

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
    type Solution = proto::RidgesSolution;

    fn cost_per_cell(&self) -> u64 {
        500 * u64::from(self.count.clamp(1, 64))
    }

    fn smaller_job(&self) -> &'static str {
        "fewer rows or columns, fewer ridges, a lower min_gap, no max_gap, or with a step_penalty a lower max_step"
    }

    fn validate(&self, _: &mut Meter) -> Result<(), Error> {
        solver(self)?.validate()
    }

    fn positions(&mut self) -> Vec<Positions<'_>> {
        Vec::new()
    }

    fn solve(
        &self,
        grid: &Grid,
        with_path: bool,
        meter: &mut Meter,
    ) -> Result<Solved<Self::Solution>, Error> {
        let solver = solver(self)?.with_path(with_path);
        let Some(RidgesSolution { total, ridges }) = solver.run(grid, Level::new(), meter)? else {
            return solver.why_no_path(grid, meter).map(Err);
        };
        let ridges = ridges.into_iter().map(write_path).collect();
        Ok(Ok(Self::Solution { total: Some(total.to_f64()), exact_total: total.exact(), ridges }))
    }

    fn answer(&self, solution: &Self::Solution) -> Answer {
        let is_min = self.objective() == proto::Objective::Min;
        let routes = (1..).zip(&solution.ridges).map(|(number, ridge)| {
            Route::down(format!("ridge {number}"), &ridge.cols, self.step_penalty)
        });
        Answer::new(Score::total(solution.exact_total, solution.total, is_min), routes)
    }

    fn clear_paths(solution: &mut Self::Solution) {
        solution.ridges.iter_mut().for_each(|ridge| ridge.cols.clear());
    }
}
