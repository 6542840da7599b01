//! `Warp` and `WarpSolution`.

use fearless_simd::Level;

use super::answer::{Answer, Route, Score, StepPenalties};
use super::definition::{Definition, Positions, no_path, read_objective, unknown_value};
use crate::checkpoint::Meter;
use crate::proto::job_result::Outcome;
use crate::{Error, Grid, Warp, WarpSolution, WarpSteps, proto};

pub(super) const SCORES: &[&str] = &["total"];

fn solver(message: &proto::Warp) -> Result<Warp, Error> {
    let proto::Warp { objective, steps, band, subsequence } = *message;
    let steps = match proto::WarpSteps::try_from(steps) {
        Ok(proto::WarpSteps::Unspecified) => WarpSteps::Diagonal,
        Ok(proto::WarpSteps::NoDiagonal) => WarpSteps::NoDiagonal,
        Ok(proto::WarpSteps::DoubleDiagonal) => WarpSteps::DoubleDiagonal,
        Err(_) => return Err(unknown_value("warp.steps", steps, proto::WarpSteps::DoubleDiagonal)),
    };
    Ok(Warp::new()
        .objective(read_objective("warp.objective", objective)?)
        .steps(steps)
        .band(band)
        .subsequence(subsequence))
}

impl Definition for proto::Warp {
    fn cost_per_cell(&self) -> u64 {
        3
    }

    fn smaller_job(&self, with_path: bool) -> &'static str {
        if with_path {
            "a smaller grid, a narrower band, or no path"
        } else {
            "a smaller grid, or a narrower band"
        }
    }

    fn validate(&self, _: &mut Meter) -> Result<(), Error> {
        solver(self)?.validate()
    }

    fn positions(&mut self) -> Vec<Positions<'_>> {
        Vec::new()
    }

    fn solve(&self, grid: &Grid, with_path: bool, meter: &mut Meter) -> Result<Outcome, Error> {
        let warp = solver(self)?.with_path(with_path);
        let Some(WarpSolution { total, rows, cols }) = warp.run(grid, Level::new(), meter)? else {
            return warp.why_no_path(grid, meter).map(no_path);
        };
        let exact_total = total.exact();
        let total = Some(total.to_f64());
        Ok(Outcome::Warp(proto::WarpSolution { total, exact_total, rows, cols }))
    }

    fn take_answer(&self, outcome: &mut Outcome) -> Option<Answer> {
        let Outcome::Warp(solution) = outcome else { return None };
        let route = Route::through(&mut solution.rows, &mut solution.cols);
        Some(Answer::new(Score::total(solution.exact_total, solution.total), [route]))
    }

    fn penalties(&self) -> Option<StepPenalties<'_>> {
        None
    }
}
