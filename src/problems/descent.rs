//! `Descent` and `DescentSolution`.

use fearless_simd::Level;

use super::answer::{Answer, Route, Score};
use super::definition::{Definition, Positions, Solved, read_objective, write_path};
use crate::checkpoint::Meter;
use crate::{Descent, DescentSolution, Error, Grid, proto};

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
    type Solution = proto::DescentSolution;

    fn cost_per_cell(&self) -> u64 {
        if self.max_step.is_some_and(|step| step > 1) { 20 } else { 3 }
    }

    fn smaller_job(&self) -> &'static str {
        "a smaller grid, or no path"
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

    fn solve(
        &self,
        grid: &Grid,
        with_path: bool,
        meter: &mut Meter,
    ) -> Result<Solved<Self::Solution>, Error> {
        let descent = solver(self)?.with_path(with_path);
        let Some(DescentSolution { max, min }) = descent.run(grid, Level::new(), meter)? else {
            return descent.why_no_path(grid, meter).map(Err);
        };
        Ok(Ok(Self::Solution { max: max.map(write_path), min: min.map(write_path) }))
    }

    fn answer(&self, solution: &Self::Solution) -> Answer {
        let mut answer = Answer::default();
        for (name, path) in [("max", &solution.max), ("min", &solution.min)] {
            let Some(proto::ScoredPath { total, exact_total, cols }) = path else { continue };
            let total = Score::total(*exact_total, *total, name == "min");
            answer.scores.push(Score { name, label: name, ..total });
            if !cols.is_empty() {
                answer.routes.push(Route::down(name.into(), cols, self.step_penalty));
            }
        }
        answer
    }

    fn clear_paths(solution: &mut Self::Solution) {
        solution.max.iter_mut().chain(&mut solution.min).for_each(|path| path.cols.clear());
    }
}
